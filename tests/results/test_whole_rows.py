"""Equal rows are counted, a list comes back line for line, and no limit cuts in silence."""

import csv
import json
import sqlite3
from contextlib import closing
from pathlib import Path

import duckdb
import pytest
from python_calamine import CalamineWorkbook
from support import data, failures, ifish, rows, write
from xlsxwriter import Workbook

from ifish_lang import Fish, UsageError
from ifish_lang.core.entities import Index

BUS = {"what": "Bus", "price": 3.25}
TEA = {"what": "Tea", "price": 2}
TRIPS = """
services:
  costs: {input: day, request: "$url/{{ input }}", output: {type: cost, json: "@", fields: {what: what, price: price}}}
"""
PEOPLE = """
rules:
  name: {input: id, when: "{{ input != '3' }}", output: {type: name, value: "n{{ input }}"}}
  town: {input: name, when: "{{ input == 'n1' }}", output: {type: town, value: Rome}}
"""
JOIN = """
types: {list: {key: name}, order: {key: id}}
rules:
  check:
    input: order
    with: {hit: {type: list, where: $where}}
    output: {type: verdict, fields: {id: id, hit: "{{ with.hit.name }}"}}
"""


def alter(*statements):
    with Fish("s.fish") as fish, fish._db.transaction():
        for sql in statements:
            fish._db.write(sql)


def table(*types):
    return ifish("table", *types, "--format", "jsonl").rows


@pytest.fixture
def trips(server):
    server["/mon"] = [BUS, TEA, BUS, BUS]
    server["/tue"] = [BUS]
    ifish("run", write("s.yaml", TRIPS, url=server.url), "--seed", "day=mon", "--seed", "day=tue")


def test_equal_records_are_one_fact_with_a_count(trips):
    assert {row["data"]["what"]: row["count"] for row in rows("cost", "--sort", "what")} == {
        "Bus": 3,
        "Tea": 1,
    }
    assert ifish("show", "cost", "--fields", "what").out.split() == ["what", "count", "Bus", "3", "Tea"]
    assert [row["cost.what"] for row in table("day", "cost")] == [["Bus", "Bus", "Bus", "Tea"], "Bus"]
    ifish("remove", "day", "mon")
    assert [row["count"] for row in rows("cost")] == [1]


def test_sums_are_right_in_every_table(trips):
    assert ifish("sql", "select sum(price) total from cost", "--format", "jsonl").rows == [{"total": 11.75}]
    assert ifish("show", "cost", "--format", "csv").out.count("Bus") == 3
    for ending in "csv", "jsonl", "parquet", "sqlite", "xlsx":
        ifish("export", f"out.{ending}", "--type", "cost")
    for ending in "csv", "jsonl", "parquet":
        assert duckdb.sql(f"select sum(price) from 'out.{ending}'").fetchall() == [(11.75,)]
    with closing(sqlite3.connect("out.sqlite")) as db:
        assert db.execute("select sum(price) from cost").fetchall() == [(11.75,)]
    assert len(CalamineWorkbook.from_path("out.xlsx").get_sheet_by_index(0).to_python()) == 5
    with Fish("s.fish") as fish:
        assert fish.frame("cost")["price"].sum() == 11.75


def test_equal_records_of_one_seed_file_count_but_values_and_keyed_records_do_not():
    write("s.yaml", "types: {item: {key: what}}")
    write("a.json", json.dumps([BUS, BUS, TEA]))
    write("b.json", json.dumps([BUS, TEA]))
    write("words.txt", "a\na\n")
    lists = ("cost=a.json", "cost=b.json", "item=a.json", "word=words.txt")
    ifish("run", "s.yaml", *(f"--seeds={name}" for name in lists))
    assert {row["data"]["what"]: row["count"] for row in rows("cost")} == {"Bus": 2, "Tea": 1}
    alter("UPDATE link SET count = 5 WHERE target IN (SELECT id FROM fact WHERE type <> 'cost')")
    query = (
        "select (select count(*) from cost) c, (select count(*) from item) i, (select count(*) from word) w"
    )
    assert ifish("sql", query, "--format", "jsonl").rows == [{"c": 3, "i": 2, "w": 1}]
    assert {row["count"] for row in rows("item") + rows("word")} == {1}


@pytest.mark.parametrize("file", ["ids.txt", "ids.csv", "wide.csv", "ids.xlsx"])
def test_a_blank_row_stays_blank_and_a_half_found_one_is_partial(file):
    write("ids.txt", "1\n\n2\n3\n\n")
    write("ids.csv", "id\n1\n\n2\n3\n")
    write("wide.csv", "Staff,\n\nid,note\n1,a\n,\n2,b\n3,c\n,\n")
    with Workbook("ids.xlsx") as book:
        book.add_worksheet().write_column(0, 0, ["id", 1, None, 2, 3])
    ifish("run", write("s.yaml", PEOPLE), "--seeds", f"id={file}", "--strict")
    found = table("id", "name", "town")
    assert [row["_status"] for row in found] == ["found", None, "partial", "nothing"]
    assert set(found[1].values()) == {None}
    assert "1 blank" in ifish("table", "id", "name", "-o", "out.csv").err
    assert not any(list(csv.reader(Path("out.csv").read_text().splitlines()))[2])
    assert "n2" in ifish("why-not", "town", "--row", "4").out
    assert [row["status"] for row in ifish("records", "id", "--format", "jsonl").rows] == ["kept"] * 3


def test_a_blank_row_among_records_is_no_record():
    write("orders.csv", "id,n\n1,5\n,\n2,6\n")
    ifish("run", write("s.yaml", JOIN, where='{ids: "{{ input.n }}"}'), "--seeds", "order=orders.csv")
    assert data("order") == [{"id": "1", "n": 5}, {"id": "2", "n": 6}]
    assert [row["_status"] for row in table("order", "verdict")] == ["found", None, "found"]


@pytest.mark.parametrize(
    ("status", "reason", "told", "row"),
    [
        ("doubted", "missing", "waiting", "waiting"),
        ("cut", "capped", "cut", "cut"),
        ("cut", "scope", "scope", "nothing"),
    ],
)
def test_why_not_tells_of_doubts_and_cuts(server, status, reason, told, row):
    server["/mon"] = []
    ifish("run", write("s.yaml", TRIPS, url=server.url), "--seed", "day=mon")
    alter(f"UPDATE application SET status = '{status}', reason = '{reason}' WHERE fact > 0")
    assert [row["reason"] for row in ifish("why-not", "cost", "mon", "--format", "jsonl").rows] == [told]
    assert table("day", "cost")[0]["_status"] == row


def test_table_follows_any_number_of_facts(server):
    server["/a"] = list(range(10_500))
    spec = """
        services: {all: {input: shop, request: "$url/{{ input }}", output: {type: n, json: "@"}}}
        rules:
          last: {input: n, when: "{{ input == 10499 }}", output: {type: last, value: "{{ input }}"}}
          end: {input: last, output: {type: end, value: reached}}
    """
    ifish("run", write("s.yaml", spec, url=server.url), "--seed", "shop=a")
    assert table("shop", "end") == [{"shop": "a", "end": "reached", "_status": "found"}]
    assert ifish("why-not", "end", "a").out == ""


def join(where, lists, orders):
    write("lists.json", json.dumps(lists))
    write("orders.json", json.dumps([{"id": number} | order for number, order in enumerate(orders)]))
    ifish("run", write("s.yaml", JOIN, where=where), "--seeds=list=lists.json", "--seeds=order=orders.json")
    return hits()


def hits():
    return {verdict["id"]: verdict["hit"] for verdict in data("verdict")}


LONG = list(range(12_000))
BY_ONE = '{ids: "{{ input.ids }}"}'
LISTS = [{"name": "long", "ids": LONG}, {"name": "short", "ids": "x"}]
ORDERS = [{"ids": 11_999}, {"ids": -1}, {"ids": [*range(20_000, 32_000), "x"]}]


def test_a_join_takes_a_list_of_any_length_on_either_side():
    assert join(BY_ONE, LISTS, ORDERS) == {0: "long", 1: None, 2: "short"}


def test_a_join_that_an_earlier_release_cut_becomes_right(monkeypatch):
    whole = Index._texts

    def cut(index, value):
        ids = value["ids"]
        return whole(index, {"ids": ids[:10_000] if isinstance(ids, list) else ids})

    with monkeypatch.context() as earlier:
        earlier.setattr(Index, "_texts", cut)
        assert join(BY_ONE, LISTS, ORDERS) == {0: None, 1: None, 2: None}
    alter("DELETE FROM meta WHERE name = 'whole joins'")
    ifish("run", "--strict")
    assert hits() == {0: "long", 1: None, 2: "short"}


def test_only_a_lookup_of_too_many_combinations_fails_and_it_names_the_limit():
    many = list(range(400))
    orders = [{"a": 399, "b": 399}, {"a": 399, "b": 400}, {"a": many, "b": many}]
    where = '{a: "{{ input.a }}", b: "{{ input.b }}"}'
    assert join(where, [{"name": "wide", "a": many, "b": many}], orders) == {0: "wide", 1: None}
    [failure] = failures()
    assert "400 × 400 combinations" in failure["error"]
    assert "limit of a join is 100,000" in failure["error"]
    assert join(where, [{"name": "wide", "a": many, "b": [*many, 400]}], orders) == {0: "wide", 1: "wide"}


def test_a_search_reads_all_of_a_text_and_refuses_too_many_words():
    with Fish("s.fish") as fish:
        fish.add("text", "reed " * 50_000 + "heron")
        assert len(fish.browse("text", search="heron")["rows"]) == 1
        with pytest.raises(UsageError, match="50 words"):
            fish.browse("text", search="reed " * 50 + "stork")


def test_a_value_that_too_many_records_hold_is_refused():
    write("r.json", json.dumps([{"n": n, "town": "Rome" if n < 60 else "Oslo"} for n in range(1100)]))
    ifish("run", write("s.yaml", PEOPLE), "--seeds", "r=r.json")
    assert len(json.loads(ifish("why", "Rome", "--format", "json").out)["subjects"]) == 60
    assert "more than 1,000 records" in ifish("like", "Oslo", status=2).err
