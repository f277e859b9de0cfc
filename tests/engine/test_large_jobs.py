"""Work that many inputs share is done once, and gives what doing it for each of them would."""

import csv

import pytest
from support import data, ifish, reply, rows, write

from ifish_lang import Fish
from ifish_lang.core import loop
from ifish_lang.engine.record import entities
from ifish_lang.engine.record.recorder import Recorder
from ifish_lang.engine.schedule import backfill, scheduler
from ifish_lang.runtime import seeding
from ifish_lang.store.queries import reaches

SHOPS = """
types: {shop: {key: id}}
rules:
  shop: {input: sku, output: {type: shop, fields: {id: "{{ input[0] }}", last: "{{ input }}"}}}
  own: {input: sku, when: "{{ input[-1] == '7' }}", output: {type: tag, value: "{{ input }}"}}
  near: {input: tag, output: {type: mail, value: "{{ input }}@tag"}}
  nearer: {input: sku, when: "{{ input[-1] == '3' }}", output: {type: mail, value: "{{ input }}@sku"}}
  mail: {input: shop, when: "{{ input.id != 'C' }}", output: {type: mail, value: "{{ input.id }}@shop"}}
  phone: {input: shop, output: {type: phone, value: "{{ 1 / 0 if input.last == 'C5' else null }}"}}
"""


def test_a_table_shares_what_follows_from_a_large_entity(monkeypatch):
    skus = [f"{shop}{n}" for shop, count in (("A", 25), ("B", 3), ("C", 25)) for n in range(count)]
    ifish("run", write("s.yaml", SHOPS), "--seeds", f"sku={write('k.txt', chr(10).join(skus))}", status=None)

    def table(*wanted):
        return ifish("table", "sku", *wanted, "--format", "csv", status=None).out

    questions = [["mail"], ["shop", "mail"], ["mail", "phone"]]
    shared = [table(*wanted) for wanted in questions]
    found = {row["sku"]: (row["mail"], row["_status"]) for row in csv.DictReader(shared[0].splitlines())}
    assert found["A1"] == ("A@shop", "found")
    assert found["A3"] == ("A3@sku", "found")
    assert found["A7"] == ("A@shop; A7@tag", "found")
    assert found["C1"] == ("", "nothing")
    assert "C1,,,failed" in shared[2]
    monkeypatch.setattr(reaches, "LARGE_ENTITY", 1000)
    assert [table(*wanted) for wanted in questions] == shared


def test_the_best_match_follows_new_and_removed_rows():
    spec = """
    types: {product: {key: sku}}
    rules:
      pick:
        input: order
        with: {p: {type: product, where: {cat: "{{ input.cats }}"}}}
        output: {type: pick, value: "{{ input.id }} {{ with.p.sku }}"}
    """
    products = [{"sku": sku, "cat": cat} for sku, cat in ("cx", "dx", "ey", "fy")]
    orders = [{"id": 1, "cats": "x"}, {"id": 2, "cats": "x"}, {"id": 3, "cats": ["y", "x"]}]
    with Fish("f.fish") as fish:
        fish.add("product", *products)
        fish.add("order", *orders)
        fish.start(write("s.yaml", spec))

        def picks():
            fish.wait()
            return sorted(row.data for row in fish.show("pick"))

        assert picks() == ["1 c", "2 c", "3 c"]
        fish.add("product", {"sku": "a", "cat": "x"})
        assert picks() == ["1 a", "2 a", "3 a"]
        fish.like(id=next(row.id for row in fish.show("product") if row.data["sku"] == "f"))
        assert picks() == ["1 a", "2 a", "3 f"]
        fish.remove("product", {"sku": "a", "cat": "x"})
        assert picks() == ["1 c", "2 c", "3 f"]


def test_requests_go_on_while_the_merging_of_a_large_entity_is_put_off(server, monkeypatch):
    monkeypatch.setattr(entities, "_MANY_RECORDS", 1)
    monkeypatch.setattr(entities, "_PAUSE_PER_SECOND", 1e5)
    server["/sku/*"] = lambda request: reply({"id": "S", request.path.rpartition("/")[2]: 1})
    spec = """
    types: {shop: {key: id}}
    services:
      shop: {input: sku, request: "$url/sku/{{ input }}", output: {type: shop, json: "@"}}
    rules:
      joined:
        input: sku
        with: {shop: {type: shop, where: {id: S}}}
        output: {type: seen, value: "{{ with.shop | length }}"}
      size: {input: shop, merged: true, output: {type: size, value: "{{ input | length }}"}}
    """
    seeds = write("k.txt", "\n".join(f"k{n}" for n in range(40)))
    ifish("run", write("s.yaml", spec, url=server.url), "--seeds", f"sku={seeds}")
    assert [len(row["data"]) for row in rows("shop")] == [41]
    assert data("size") == data("seen") == [41]


TOWNS = """
types: {order: {key: id}, town: {key: name}}
rules:
  town: {input: order, when: "{{ input.id % 10 }}", output: {type: town, fields: {name: "T{{ input.id % 7 }}"}}}
  line:
    input: order
    with: {town: {type: town, where: {name: "T{{ input.id % 7 }}"}}}
    output: {type: line, value: "{{ input.id }} {{ with.town.name }}"}
"""


@pytest.fixture
def few_are_many(monkeypatch):
    monkeypatch.setattr(backfill, "MANY_SEEDS", 10)
    monkeypatch.setattr(backfill, "_SCAN_STEP", 8)
    monkeypatch.setattr(seeding, "BATCH", 20)
    monkeypatch.setattr(scheduler, "_BACKFILL_IN_FOCUS", 5)


def test_many_seeds_wait_for_the_back_fill_and_are_counted(few_are_many):
    with Fish("f.fish") as fish:
        fish.load(write("s.yaml", TOWNS))
        fish.add("order", *({"id": n} for n in range(1, 41)))
        fish.add("order", *({"id": n} for n in range(36, 71)))
    assert {row["rule"]: row["waiting"] for row in ifish("stats", "--format", "jsonl").rows} == {
        "line": 70,
        "town": 70,
    }
    assert {
        row["_status"] for row in ifish("table", "order", "line", "--format", "jsonl", status=None).rows
    } == {"waiting"}
    with Fish("f.fish") as fish:
        assert [row.data for row in fish.get("town", order={"id": 3})] == [{"name": "T3"}]
        assert fish.run().waiting == 0
        assert {row["rule"]: row["runs"] for row in fish.stats()}["town"] == 63
    assert data("line") == sorted(f"{n} T{n % 7}" for n in range(1, 71))


def test_a_run_that_breaks_off_loses_no_work_on_many_seeds(few_are_many, monkeypatch):
    monkeypatch.setattr(Recorder, "commit_in", lambda _: 0.0)
    monkeypatch.setattr(loop, "TURN_SECONDS", 0.001)
    save = Recorder.save
    saved = []

    def save_a_few(recorder, results):
        saved.extend(job for job, _ in results if job.rule.name == "town")
        if len(saved) > 30:
            raise KeyboardInterrupt
        return save(recorder, results)

    orders = [("order", {"id": n}) for n in range(1, 71)]
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt), Fish("f.fish") as fish:
        patch.setattr(Recorder, "save", save_a_few)
        fish.run(write("s.yaml", TOWNS), seeds=orders)
    ifish("run")
    assert data("line") == sorted(f"{n} T{n % 7}" for n in range(1, 71))
    assert {row["rule"]: row["runs"] for row in ifish("stats", "--format", "jsonl").rows}["town"] == 63
