"""What the views of results are told by the fish, without a server or a browser."""

import io
import json
import threading
import time
from pathlib import Path

import pytest
from support import ifish, in_turn, reply, until, write

from ifish_lang import Fish
from ifish_lang.operations import registry
from ifish_lang.operations.answers import as_data
from ifish_lang.operations.params import values_of
from ifish_lang.runtime.progress import Progress
from ifish_lang.ui.downloads import write_download

PRICES = """
types: {ware: {key: id, prefer: [price]}, count: {is: integer}}
services:
  price:
    input: id
    request: "$url/price/{{ input }}"
    output: {type: ware, fields: {id: "{{ input }}", price: price}}
"""
MAKER = """
  maker:
    input: id
    request: "$url/maker/{{ input }}"
    output: {type: ware, fields: {id: "{{ input }}", price: price, maker: maker}}
"""
FOLLOW = """
  detail:
    input: ware
    merged: true
    request: "$url/detail/{{ input.id }}"
    output: {type: ware, fields: {id: "{{ input.id }}", weight: weight}}
"""


def ask(fish, route, **given):
    operation = registry.routes()[route]
    return as_data(
        operation.load(operation.route.answer or operation.function)(fish, **values_of(operation, given))
    )


def download(**given):
    file = io.BytesIO()
    write_download("s.fish", values_of(registry.routes()["export"], {"format": "csv", **given}), file)
    return file.getvalue().decode().splitlines()


@pytest.fixture
def fish():
    with Fish("s.fish") as fish:
        yield fish


def priced(server, fish, ids="12345678", more=""):
    server["/price/*"] = {"price": 1}
    fish.run(write("s.yaml", PRICES + more, url=server.url), seeds=[("id", each) for each in ids])


@pytest.mark.parametrize("second", ["refresh", "stop and run"])
def test_a_refresh_that_is_ordered_twice_or_stopped_has_all_its_changes(server, fish, second):
    priced(server, fish)
    release = threading.Event()
    server["/price/*"] = lambda seen: (int(seen.last) <= 5 or release.wait(30)) and {"price": 2}
    fish.start()
    fish.refresh()
    until(lambda: ask(fish, "change-totals", since="work")["changed"] == 5)
    if second == "refresh":
        fish.refresh()
    else:
        fish.stop()
        fish.start()
    release.set()
    fish.wait()
    assert ask(fish, "change-totals", since="work") == {"new": 0, "changed": 8, "gone": 0}
    assert [each["is_refresh"] for each in ask(fish, "refreshes")] == [True, False]


def test_a_refresh_ends_no_pause(server, fish):
    priced(server, fish, "1")
    fish.start()
    fish.pause()
    fish.refresh()
    assert fish.step()[0] == "price"  # The request has waited until now.
    until(lambda: fish.status()["state"] == "paused")
    assert fish.step() is None


@pytest.mark.store
def test_each_past_refresh_keeps_its_own_changes_and_totals(server):
    server["/"] = in_turn(
        *([{"id": 1, "price": n}, {"id": n + 1}] + [{"id": k} for k in range(10, 20)] for n in (1, 2, 3))
    )
    spec = "types: {ware: {key: id}}\nservices: {s: {request: $url/, output: [{type: ware, json: '@'}, {type: n, json: '[].id'}]}}"
    with Fish("s.fish") as fish:
        fish.run(write("s.yaml", spec, url=server.url))
        fish.run(refresh=True)
        fish.run()
        fish.run(refresh=True)
        _, middle, first = (
            {"since": str(each["since"]), "until": each["until"] and str(each["until"])}
            for each in ask(fish, "refreshes")
        )
        rows = ask(fish, "changes", **middle)["rows"]
        assert sorted((row["change"], json.dumps(row["data"]), row.get("before")) for row in rows) == [
            ("changed", '{"id": 1, "price": 2}', {"price": 1}),
            ("gone", "2", None),
            ("gone", '{"id": 2}', None),
            ("new", "3", None),
            ("new", '{"id": 3}', None),
        ]
        assert ask(fish, "change-totals", **middle) == {"new": 2, "changed": 1, "gone": 2}
        assert ask(fish, "change-totals", **first) == {"new": 24, "changed": 0, "gone": 0}


def test_a_new_page_is_one_change_and_a_like_is_none(server, fish):
    server["/"] = in_turn("<title>Home</title>one", "<title>Home</title>two", "<title>Home</title>three")
    fish.run("web", seeds=[("url", server.url)])
    fish.like(f"{server.url}/")
    assert [row["type"] for row in ask(fish, "changes")["rows"]] == ["page"]
    assert len(ask(fish, "changes", type="url")["rows"]) == 1
    fish.run(refresh=True)
    fish.run(refresh=True)
    span = {name: str(value) for name, value in ask(fish, "refreshes")[1].items()}
    assert ask(fish, "changes", **span)["rows"][0]["lines"] == ["- one", "+ two"]
    assert ask(fish, "change-totals", **span)["changed"] == 1


@pytest.mark.store
def test_sources_and_a_row_say_who_gave_what(server, fish):
    server["/maker/1"] = {"price": 9, "maker": "Acme"}
    server["/maker/2"] = reply("no", 403)
    priced(server, fish, "12", MAKER)
    maker, price = ask(fish, "sources")
    assert (maker["rule"], maker["complete"], maker["inputs_read"]) == ("maker", False, 1)
    assert [reason["kind"] for reason in maker["reasons"]] == ["failed"]
    assert price["complete"] and price["last_read"] and price["inputs_read"] == 2
    assert fish.status()["failures"] == 1
    [ware] = fish.show("ware", where={"id": "1"})
    server["/price/*"] = {"price": 2}
    fish.run(refresh=True)
    details = ask(fish, "row", id=ware.id, type="ware")
    assert details["row"]["data"] == {"id": "1", "price": 2, "maker": "Acme"}
    assert details["winners"] == {"id": "price", "price": "price", "maker": "maker"}
    assert [(change["old"], change["new"]) for change in details["history"]] == [(1, 2)]


def test_an_unset_secret_is_a_trouble_until_it_is_set(server, fish, monkeypatch):
    fish.load(write("s.yaml", PRICES.replace("{{ input }}", "{{ secrets.shop }}", 1), url=server.url))
    assert [(each["kind"], each["example"]) for each in fish.troubles()] == [("secret", "IFISH_SECRET_SHOP")]
    monkeypatch.setenv("IFISH_SECRET_SHOP", "sesame")
    assert fish.troubles() == []


@pytest.mark.store
def test_an_invalid_value_is_a_failure_only_while_its_source_gives_it(server, fish):
    server["/a"] = in_turn([1, "many", "few"], [1, 2, "few"], [1, 2, 3])
    server["/b"] = ["none", 4]
    spec = "types: {n: {is: integer}}\nservices: {s: {input: id, request: '$url/{{ input }}', output: {type: n, json: '[]'}}}"

    def invalid():
        return [(row["count"], row["input"]) for row in fish.failures()]

    fish.run(write("s.yaml", spec, url=server.url), seeds=[("id", "a"), ("id", "b")])
    assert invalid() == [(3, "many")]
    fish.run(refresh=True)
    assert invalid() == [(2, "few")]
    fish.remove("id", "b")
    fish.run(refresh=True)
    assert invalid() == []


def test_a_mended_rule_waits_and_has_no_failure(server, fish):
    server["/maker/*"] = reply("no", 403)
    priced(server, fish, "1", MAKER)
    fish.load(write("s.yaml", PRICES + MAKER.replace("/maker/", "/price/"), url=server.url))
    assert not list(fish.failures()) and not fish.troubles()
    assert [reason.kind for reason in fish.completeness().reasons] == ["waiting"]
    assert fish.status()["has_work"]
    fish.run()
    assert fish.completeness().complete and not fish.status()["has_work"]


def test_an_idle_run_leaves_the_version_alone(fish, monkeypatch):
    turns, before_turn = [], Progress.before_turn

    def report_at_once(self):
        self.report_soon()
        before_turn(self)
        turns.append(self._runtime.db.meta("clock"))

    monkeypatch.setattr(Progress, "before_turn", report_at_once)
    fish.start(write("s.yaml", "seeds: [word: a]"))
    until(lambda: fish.status()["state"] == "idle")
    turns.clear()
    assert until(lambda: len(turns) >= 4 and len(set(turns[-4:])) == 1)


def test_a_request_that_is_due_counts_as_work(server, fish, monkeypatch):
    server["/"] = {"n": 1}
    spec = "services: {s: {request: $url/, every: 1d, output: {type: n, json: n}}}"
    fish.run(write("s.yaml", spec, url=server.url))
    due = fish.status()["next_due"]
    assert due == pytest.approx(time.time() + 86400, abs=3600) and not fish.status()["has_work"]
    monkeypatch.setattr(time, "time", lambda: due + 1)
    assert fish.status()["has_work"]


@pytest.mark.soak
def test_feedback_on_topics_is_told_at_once_and_a_solved_problem_goes(server, fish):
    server["/*"] = lambda seen: (
        f"<title>{seen.last}</title><p>{seen.last * 3} {seen.last} words about {seen.last}"
    )
    fish.run("topics", seeds=[("topic", f"Birds: {server.url}/heron"), ("ban-feature", "Boats: oar")])
    assert "there is no topic 'Boats'" in ask(fish, "topics")["problems"][0]["error"]
    fish.add("junk", f"{server.url}/spam")
    assert ask(fish, "topics")["feedback"] == [("junk", f"{server.url}/spam")]
    fish.run(seeds=[("topic", f"Boats: {server.url}/yacht")])
    assert ask(fish, "topics")["problems"] == ask(fish, "topics")["feedback"] == []


def test_an_export_lacks_only_the_hidden_column_and_has_a_header_without_rows(fish):
    records = [{"name": "a", "size": 1}, {"name": "b", "size": 2, "rare": "x"}]
    fish.run(
        write("s.yaml", "types: {thing: {}, none: {key: code}}"), seeds=[("thing", each) for each in records]
    )
    assert download(type="thing", without=["size"])[0] == "id,name,rare,interest,depth,sources"
    assert download(type="thing", without=["size"], filters=[["name", "is", "z"]]) == ['"name","rare"']
    assert download(type="none") == ['"code"']
    ifish("export", "none.csv", "--type", "none")
    assert Path("none.csv").read_text() == '"code"\n'


@pytest.mark.store
def test_the_users_list_is_searched_filtered_sorted_counted_and_seen_by_sql(server, fish):
    server["/price/*"] = lambda seen: reply("no", 404) if seen.last == "b" else {"price": ord(seen.last)}
    write("ids.csv", "id,Owner\na,Zoë\nb,Ben\n\nc,Zoe\n")
    fish.run(write("s.yaml", PRICES, url=server.url), seed_files=[("id", "ids.csv")])
    table = {"seeds": "id", "types": ["ware"]}
    assert ask(fish, "table-summary", **table)["statuses"] == {"found": 2, "nothing": 1}
    assert ask(fish, "table", **table, search="zoe", sort="-data.ware.price")["numbers"] == [5, 2]
    assert ask(fish, "table", **table, filters=[["_status", "is", "nothing"]])["rows"][0]["Owner"] == "Ben"
    assert [line.split(",")[1] for line in download(**table, search="zoe")] == ["Owner", "Zoë", "Zoe"]
    query = "select Owner, price from id_list l left join ware w on w.id = l._seed order by 1"
    assert [tuple(row.values()) for row in fish.sql(query)] == [("Ben", None), ("Zoe", 99), ("Zoë", 97)]
    assert "in the table id_list" in ifish("sql", "select Owner from id", status=2).err
    fish.add("id", "d")
    assert ask(fish, "table-summary", **table)["statuses"]["waiting"] == 1


def test_a_type_from_which_nothing_follows_changes_no_status(server, fish):
    server["/shelf/*"] = lambda seen: [{"title": f"{seen.last}{n}"} for n in range(300)]
    server["/owner/*"] = lambda seen: reply("no", 403) if seen.last == "d" else {"name": seen.last}
    spec = """
        services:
          shelf: {input: id, request: "$url/shelf/{{ input }}", output: {type: book, json: "@"}}
          owner: {input: id, request: "$url/owner/{{ input }}", output: {type: name, json: name}}
        rules:
          loud: {input: name, output: {type: call, value: "{{ input }}!"}}
    """
    fish.run(write("s.yaml", spec, url=server.url), seeds=[("id", each) for each in "abcd"])
    rows = [(row["call"], row["_status"]) for row in fish.table("id", "call")]
    assert rows == [("a!", "found"), ("b!", "found"), ("c!", "found"), (None, "failed")]


@pytest.mark.store
def test_sql_keeps_its_tables_only_while_they_equal_the_fish(server, fish):
    def answer(query):
        return list(ask(fish, "sql", query=query)["rows"][0].values())

    priced(server, fish, "12")
    total = "select sum(price) from ware"
    assert answer(total) == [2]
    assert answer("delete from ware; select count(*) from ware") == [0]
    assert answer(total) == [2]
    fish.run(seeds=[("id", "3")])
    assert answer(total) == [3]
    for owner in ("Ann", "Ben"):
        fish.run(seed_files=[("id", write("ids.csv", f"id,Owner\n1,{owner}\n"))])
        assert answer("select Owner from id_list where Owner is not null") == [owner]


@pytest.mark.parametrize("sort", [{}, {"sort": "data.shelf"}])
def test_pages_of_long_rows_end_early_and_lose_none(fish, monkeypatch, sort):
    monkeypatch.setattr("ifish_lang.operations.lists._ITEMS_ON_A_PAGE", 5)
    spec = "rules: {split: {input: shelf, output: {type: book, value: \"{{ input | split('-') }}\"}}}"
    fish.run(write("s.yaml", spec), seeds=[("shelf", f"a{n}-b{n}-c{n}") for n in range(5)])
    pages = [ask(fish, "table", seeds="shelf", types=["book"], start=start, **sort) for start in (0, 2, 4)]
    assert [(page["numbers"], page["next"]) for page in pages] == [([2, 3], 2), ([4, 5], 4), ([6], None)]


@pytest.mark.store
def test_a_past_refresh_says_that_it_failed(server, fish):
    priced(server, fish, "1")
    for answer, failures in ((reply("no", 403), [True, False]), ({"price": 1}, [False, True, False])):
        server["/price/*"] = answer
        fish.run(refresh=True)
        assert [each["has_failures"] for each in ask(fish, "refreshes")] == failures


@pytest.mark.store
def test_an_invalid_seed_counts_once_and_goes_when_it_is_removed(fish):
    write("ids.csv", "n\n1\nx\ny\n")
    for _ in range(2):
        fish.run(write("s.yaml", "types: {n: {is: integer}}"), seed_files=[("n", "ids.csv")])
    for seed, count in (("x", 2), ("y", 1)):
        assert [(each["input"], each["count"]) for each in fish.failures()] == [(seed, count)]
        fish.remove("n", seed)
    assert not list(fish.failures())


def test_a_followed_field_has_no_gap_in_the_history_of_a_run_that_stays(server, fish):
    server["/detail/*"] = {"weight": 5}
    priced(server, fish, "1", FOLLOW)
    server["/price/*"] = {"price": 2}
    fish.start(refresh=True)
    until(lambda: [row.data for row in fish.show("ware")] == [{"id": "1", "price": 2, "weight": 5}])
    assert [(each["field"], each["old"], each["new"]) for each in fish.history("1")] == [("price", 1, 2)]
    assert [source["inputs_read"] for source in ask(fish, "sources")] == [1, 1]


def test_a_followed_field_stays_with_a_new_price_until_its_page_says_otherwise(server, fish):
    server["/detail/*"] = {"weight": 5}
    priced(server, fish, "1", FOLLOW)
    server["/price/*"], server["/detail/*"] = {"price": 2}, reply("no", 403)
    fish.run(refresh=True)
    assert [row.data for row in fish.show("ware")] == [{"id": "1", "price": 2, "weight": 5}]
    assert [change.before for change in fish.changes("ware")] == [{"price": 1}]
    server["/price/*"], server["/detail/*"] = {"price": 3}, {"weight": 6}
    fish.run(refresh=True)
    assert [(row.data, row.conflicts) for row in fish.show("ware")] == [
        ({"id": "1", "price": 3, "weight": 6}, {})
    ]


def test_counts_and_sorted_rows_follow_a_merge_and_the_version_follows_gc(fish):
    fish.define({"types": {"ware": {"key": ["id"]}}})
    fish.add("ware", {"id": "a"}, {"id": "b", "price": 2})
    ids = [row["id"] for row in ask(fish, "findings", type="ware", sort="data.price")["rows"]]
    assert ask(fish, "counts")["ware"] == len(ids) == 2
    fish.merge(*ids)
    assert ask(fish, "counts")["ware"] == 1
    assert len(ask(fish, "findings", type="ware", sort="data.price")["rows"]) == 1
    version = fish.status()["version"]
    fish.gc(delete=True)
    assert fish.status()["version"] > version
