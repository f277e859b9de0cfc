"""Entities: the newest record wins, rules see them merged and join them, and `changes` follows `show`."""

import json
import tempfile
from collections import Counter
from itertools import pairwise
from pathlib import Path
from unittest.mock import patch

import integrity
import networkx
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, rule, run_state_machine_as_test
from support import data, failures, ifish, in_turn, rows, write

from ifish_lang import Fish, emit, joined
from ifish_lang.store.store import Store

pytestmark = pytest.mark.store
TRACKER = """
    types: {issue: {key: id}}
    services:
      issues:
        request: {url: $url/issues, query: {since: "{{ last_run }}"}}
        output: {type: issue, json: "@", fields: {id: id, state: $field}}
    rules:
      todo: {input: issue, when: "{{ input.state == 'open' }}", output: {type: todo, json: id}}
"""


def changes(*more):
    return [
        (row["change"], row["data"], row.get("before"))
        for row in ifish("changes", *more, "--format=jsonl").rows
    ]


def test_the_newest_record_wins_also_after_an_edit_and_has_a_history(server):
    states = ["open", "closed", "open", "won't"]
    versions = [[{"id": 1, "state": state, "loud": state.upper()}] for state in states]
    server["/issues"] = in_turn([*versions[0], {"id": 2, "state": "closed", "loud": "CLOSED"}], *versions[1:])
    ifish("run", write("s.yaml", TRACKER, url=server.url, field="state"))
    for old, new in pairwise(states):
        ifish("run", "--refresh")
        assert {row["data"]["id"]: (row["data"]["state"], row["conflicts"]) for row in rows("issue")} == {
            1: (new, {}),
            2: ("closed", {}),
        }
        assert data("todo") == [1] * (new == "open")
        assert changes("issue") == [("changed", {"id": 1, "state": new}, {"state": old})]
    ifish("gc", "--yes")
    told = ifish("history", 1, "--format=jsonl").rows
    assert [(r["field"], r["old"], r["new"], r["rule"]) for r in told] == [
        ("state", old, new, "issues") for old, new in pairwise(states)
    ]
    ifish("run", write("s.yaml", TRACKER, url=server.url, field="loud"))
    assert [issue["state"] for issue in data("issue", "--raw")] == ["WON'T", "CLOSED"] and len(
        server.log
    ) == 4


def test_the_newest_record_wins_in_a_refresh_that_is_cut_short(server):
    price = iter([1, 1, 2, 2])
    server["/p"] = lambda seen: [{"sku": seen.query["page"], "price": next(price)}]
    spec = """
        types: {product: {key: sku}}
        services: {s: {request: $url/p, paginate: {by: page, max-pages: 2}, output: {type: product, json: "@"}}}
    """
    ifish("run", write("s.yaml", spec, url=server.url))
    ifish("run", "--refresh")
    assert [product["price"] for product in data("product", "--raw")] == [2, 2]


@pytest.mark.parametrize("query", ["", ', query: {since: "{{ last_run }}"}'])
def test_a_change_in_a_field_that_its_child_does_not_use_asks_nothing(server, query):
    server["/issues"] = in_turn([{"id": 1, "state": "a"}], [], [{"id": 1, "state": "b"}])
    server["/comments/1"] = in_turn(["first"], ["first", "second"][bool(query) :])
    spec = TRACKER.replace(
        "        output: {type: issue", "        every: 0.01s\n        output: {type: issue"
    )
    child = 'services: {comments: {input: issue, request: {url: "$url/comments/{{ input.id }}"$query}, output: {type: comment, json: "@"}}}'
    ifish(
        "run",
        write("s.yaml", spec, url=server.url, field="state"),
        write("c.yaml", child, url=server.url, query=query),
    )
    ifish("run", "--refresh")
    while data("issue") != [{"id": 1, "state": "b"}]:
        ifish("run")
    assert data("comment") == ["first", "second"]
    assert sum("comments" in target for target in server.targets) == 2


SOURCES = """
    types: {paper: {key: doi $more}}
    services:
      a: {request: $url/a, output: {type: paper, json: "@"}}
      b: {request: $url/b, output: {type: paper, json: "@"}}
      c: {request: $url/c, output: {type: paper, json: "@"}}
"""


def test_a_third_source_changes_the_row_and_prefer_overrules_it(server):
    server["/a"], server["/b"] = (
        {"doi": "d", "year": 1990, "by": "Okafor"},
        {"doi": "d", "year": 1991, "in": "Nature"},
    )
    server["/c"] = in_turn([], {"doi": "d", "year": 1991, "in": "Nature"})
    ifish("run", write("s.yaml", SOURCES, url=server.url, more=""))
    ifish("run", "--refresh")
    assert [(kind, before) for kind, _, before in changes()] == [("changed", {"year": 1990})]
    with Fish("s.fish") as fish:
        found = fish.browse("paper", search="okafor nature")
        assert (len(found["rows"]), found["matches"], fish.counts()) == (1, {"paper": 1}, {"paper": 1})
    ifish("run", write("s.yaml", SOURCES, url=server.url, more=", prefer: [a]"))
    [row] = rows("paper")
    assert (row["data"]["year"], row["conflicts"]) == (
        1990,
        {"year": [{"value": 1991, "sources": ["b", "c"]}]},
    )
    history = ifish("history", "d", "--format=jsonl").rows  # whichever source answered first in the first run
    assert [(r["field"], r["new"], r["rule"]) for r in history] == [("year", 1991, "b"), ("year", 1990, "a")]


def test_changes_show_where_a_long_value_differs(server):
    server["/a"] = in_turn(*({"doi": "d", "text": "word " * 100 + end} for end in ("before", "after")))
    ifish("run", write("s.yaml", SOURCES, url=server.url, more=""))
    ifish("run", "--refresh")
    assert "text: …word word word before → …word word word after" in ifish("changes").out


SHOP = """
    types: {order: {key: id}, product: {key: sku}}
    services:
      stock: {request: $url/stock, output: {type: product, json: "@"}}
      names: {request: $url/names, output: {type: product, json: "@"}}
    rules:
      shortfall:
        input: order
        merged: true
        with: {product: {type: product, where: {sku: "{{ input.sku }}"}}}
        when: "{{ with.product.stock < input.quantity }}"
        output: {type: shortfall, fields: {order: "{{ input.id }}", of: "{{ with.product.name }}"}}
"""


def test_a_join_follows_both_sides_and_why_shows_every_parent(server):
    server["/stock"] = in_turn(*([{"sku": "17", "stock": n}, {"sku": "18", "stock": 0}] for n in (1, 9, 2)))
    server["/names"] = [{"sku": "17", "name": "Kettle"}]
    orders = [{"id": 1, "sku": 17}, {"id": 1, "quantity": 5}, {"id": 2, "sku": "18", "quantity": 1}]
    ifish(
        "run",
        write("s.yaml", SHOP, url=server.url),
        *(f"--seed=order:={json.dumps(order)}" for order in orders),
    )
    both = [{"order": 1, "of": "Kettle"}, {"order": 2, "of": None}]
    assert data("shortfall") == both
    told = json.loads(ifish("why", json.dumps(both[0]), "--format=json").out)
    assert [fact["type"] for fact in told["facts"]] == ["shortfall", "order", "order", "product", "product"]
    assert "shortfall, also with product" in ifish("why", json.dumps(both[0])).out
    ifish("export", "f.graphml")
    edges = networkx.read_graphml("f.graphml").edges(data=True)
    assert [edge["rule"] for *_, edge in edges if edge.get("with") == "product"] == ["shortfall"] * 2
    runs = ifish("stats", "--format=jsonl").rows[1]["runs"]
    ifish("run", "--refresh")
    assert data("shortfall") == both[1:]
    ifish("run", "--refresh")
    assert data("shortfall") == both and ifish("stats", "--format=jsonl").rows[1]["runs"] == runs + 1


def test_joins_in_services_hy_and_python(server):
    server["/rate/*"] = lambda seen: {"rate": len(seen.last)}
    hy = """
        (deftype-info code :normalize "{{ input | upper }}")
        (defservice rate :input city :with {:land {:type land :where {:cities "{{ input }}"}}}
          :request "$url/rate/{{ with.land.name }}" :output {:type rate :json "rate"})
        (defrule listed [c city] :with {:code {:type code :where "{{ input }}"}} (emit listed (joined "code")))
    """
    with Fish("f.fish") as fish:
        fish.load(write("s.hy", hy, url=server.url))
        fish.rule("city", name="count", with_={"all": {"type": "city", "all": True}})(
            lambda _: emit("n", len(joined("all")))
        )
        fish.run(seeds=[("city", "Ulm"), ("city", "Bonn")])
        fish.run(
            seeds=[("land", {"name": "Bavaria", "cities": ["Ulm", "Hof"]}), ("code", "ulm"), ("city", "Hof")]
        )
    assert (data("rate"), data("listed"), data("n"), failures()) == ([7], ["ULM"], [3], [])
    assert server.targets == ["/rate/Bavaria"]


def test_a_merged_rule_can_add_what_its_entity_lacks(server):
    server["/abstract/d"] = {"doi": "d", "abstract": "Text"}
    spec = """
        types: {paper: {key: doi}}
        seeds: [paper: {doi: d, title: T}]
        services:
          more: {input: paper, merged: true, when: "{{ not input.abstract }}", request: "$url/abstract/{{ input.doi }}",
            output: {type: paper, json: "@"}}
    """
    assert "max-steps" not in ifish("run", write("s.yaml", spec, url=server.url)).err
    assert data("paper") == [{"doi": "d", "title": "T", "abstract": "Text"}]
    ifish("run", '--seed=paper:={"doi": "d", "abstract": "Own"}')
    assert [(row["data"]["abstract"], row["conflicts"]) for row in rows("paper")] == [("Own", {})]


@pytest.mark.parametrize(
    ("when", "status", "said"),
    [
        ("not with.seen", 2, "absence of its own output"),
        ("with.seen is none", 2, "absence of its own output"),
        ("with.seen | length == 0", 2, "absence of its own output"),
        ("with.seen", 0, "keep each other"),
        ("with.sen", 2, "did you mean 'seen'"),
    ],
)
def test_a_rule_that_joins_its_own_output(when, status, said):
    spec = """
        rules:
          r: {input: a, with: {seen: {type: c, where: "{{ input }}"}}, when: "{{ $when }}", output: {type: b, json: "@"}}
          s: {input: b, output: {type: c, json: "@"}}
    """
    assert said in ifish("check", write("s.yaml", spec, when=when), status=status).err


small = st.integers(0, 2)
FIELDS = {
    "a": small,
    "b": small,
    "v": small,
    "by": st.sampled_from(["Marsh, A.", "Ada Marsh", "Marsh B", "Marsh"]),
}
RECORDS = st.lists(st.fixed_dictionaries({}, optional=FIELDS), max_size=3)
LIKENESS = [
    {"alike": {"by": "author"}, "distinct": ["a", "b"]},
    {"alike": {"v": "text"}, "distinct": "a"},
    {},
]
READERS = {
    "whole": {"input": "thing", "merged": True, "output": {"type": "whole", "value": "{{ input }}"}},
    "pair": {
        "input": "thing",
        "merged": True,
        "with": {"others": {"type": "thing", "where": {"v": "{{ input.v }}"}, "all": True}},
        "output": {"type": "pair", "fields": {"a": "a", "n": "{{ with.others | length }}"}},
    },
    "lone": {
        "input": "thing",
        "with": {"whole": {"type": "whole", "where": {"a": "{{ input.v }}"}}},
        "when": "{{ not with.whole }}",
        "output": {"type": "lone", "json": "b"},
    },
}


class Killed(BaseException):
    pass


def shown(fish):
    return {
        (kind, json.dumps(row.data, sort_keys=True)): row.conflicts
        for kind in fish.counts()
        for row in fish.show(kind)
    }


@pytest.mark.soak
def test_any_history_gives_the_rows_of_a_clean_run_and_changes_lists_what_differs(server):
    class History(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            self.folder = Path(tempfile.mkdtemp(dir="."))
            self.records, self.type, self.readers = (
                {"x": [], "y": [], "z": []},
                {"key": ["a", "b"]} | LIKENESS[0],
                set(READERS),
            )
            server["/*"] = lambda seen: self.records[seen.last]
            self.fish = Fish(self.folder / "f.fish")
            self.fish.run(self.spec())

        def spec(self):
            services = {
                n: {
                    "request": f"{server.url}/{n}",
                    "min-matches": 0,
                    "output": {"type": "thing", "json": "@"},
                }
                for n in "xyz"
            }
            rules = {name: READERS[name] for name in self.readers}
            return write(
                self.folder / "s.yaml",
                json.dumps({"types": {"thing": self.type}, "services": services, "rules": rules}),
            )

        def run(self, before=None, **options):
            before = shown(self.fish) if before is None else before
            assert self.fish.run(self.spec(), **options).failures == 0
            told = Counter(before.keys())
            for change in self.fish.changes():
                row = change.finding.data
                told[change.type, json.dumps(row, sort_keys=True)] += -1 if change.change == "gone" else 1
                if change.before:
                    old = {name: value for name, value in (row | change.before).items() if value is not None}
                    told[change.type, json.dumps(old, sort_keys=True)] -= 1
            assert +told == Counter(shown(self.fish).keys()) and not -told
            assert sum(self.fish.counts().values()) == len(shown(self.fish))

        @rule(source=st.sampled_from("xyz"), records=RECORDS, commits=st.sampled_from([None, None, 1, 2]))
        def refresh(self, source, records, commits):
            self.records[source], left, commit = records, iter(range(commits or 0)), Store.commit

            def dying(store):
                if next(left, None) is None:
                    raise Killed
                commit(store)

            before = shown(self.fish)  # `changes` counts from the start of a refresh that is cut short.
            if commits:
                with patch.object(Store, "commit", dying), pytest.raises(Killed):
                    self.fish.run(refresh=True)
            self.run(before, refresh=True)

        @rule(
            key=st.sampled_from([["a"], ["a", "b"], ["b"], []]),
            prefer=st.sampled_from([[], ["z"], ["y", "x"]]),
            likeness=st.sampled_from(LIKENESS),
        )
        def edit_type(self, key, prefer, likeness):
            self.type = {"key": key, "prefer": prefer} | likeness if key else {}
            self.run()

        @rule(name=st.sampled_from(sorted(READERS)))
        def switch_rule(self, name):
            if name in self.readers:
                self.fish.unload(name, retract=True)
            self.readers ^= {name}
            self.run()

        @rule()
        def collect(self):
            self.fish.gc(delete=True)

        def teardown(self):
            with self.fish, Fish(self.folder / "clean.fish") as clean:
                clean.run(self.spec())
                assert shown(self.fish) == shown(clean)
            assert not integrity.problems(self.folder / "f.fish")

    run_state_machine_as_test(History, settings=settings(stateful_step_count=8))


def test_gc_leaves_no_record_that_names_a_deleted_response(server):
    server["/things"] = in_turn([{"id": 1}], [{"id": 1}, {"id": 2}])
    things = {"request": f"{server.url}/things", "output": {"type": "thing", "json": "@"}}
    with Fish("f.fish") as fish:
        fish.run(write("s.yaml", json.dumps({"services": {"things": things}})))
        fish.run(refresh=True)
        assert fish.gc(delete=True).responses == 1
    assert not integrity.problems("f.fish")


def test_a_join_on_more_records_than_are_merged_one_by_one():
    write(
        "orders.jsonl", "\n".join(json.dumps({"id": n, "sku": n % 700, "quantity": 1}) for n in range(1400))
    )
    write("stock.jsonl", "\n".join(json.dumps({"sku": n, "stock": n % 2}) for n in range(700)))
    write("s.yaml", SHOP[: SHOP.index("    services")] + SHOP[SHOP.index("    rules") :])
    ifish("run", "s.yaml", "--seeds=order=orders.jsonl")
    ifish("run", "--seeds=product=stock.jsonl")
    assert sorted(row["order"] for row in data("shortfall")) == list(range(0, 1400, 2))
