"""Lists in and out: seed files, `table`, `why-not`, views, `sql` and exports."""

import csv
import datetime
import io
import json
import re
import sqlite3
from pathlib import Path

import duckdb
import openpyxl
import pytest
from support import data, ifish, reply, write

from ifish_lang import Fish

LOOKUP = """
    types: {isbn: {normalize: "{{ input | replace('-', '') }}", pattern: '^[0-9]+$'}, book: {key: isbn}, year: {is: integer}}
    services:
      shop:
        input: isbn
        when: "{{ input != '6' }}"
        request: "$url/{{ input }}"
        output: [{type: book, json: "book", when: "{{ item.title }}"}, {type: year, json: year}, {type: isbn, json: see}]
"""


def workbook(name, *rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(name)
    return name


def cells(name, sheet=0):
    return [list(row) for row in openpyxl.load_workbook(name).worksheets[sheet].iter_rows(values_only=True)]


@pytest.fixture
def listed(server):
    server["/9780000000001"] = {
        "book": {"isbn": "1", "title": "=Tides", "tags": ["sea", "moon"]},
        "year": 2001,
    }
    server["/3"], server["/4"] = reply("no", 403), {"see": "9780000000001"}
    server["/5"], server["/7"] = (
        {"book": {"isbn": "5"}, "year": "soon"},
        {"book": [{"isbn": n, "title": n} for n in "ab"]},
    )
    isbns = [9780000000001, 2, "n/a", "978-0000000001", 3, None, 4, 5, 6, 7]
    workbook(
        "list.xlsx", ["My books"], [], ["Shelf", "ISBN"], *([f"s{n}", isbn] for n, isbn in enumerate(isbns))
    )
    for _ in range(2):
        ifish("run", write("s.yaml", LOOKUP, url=server.url), "--seeds", "isbn=list.xlsx")


@pytest.mark.store
def test_the_list_comes_back_with_its_findings(listed):
    assert "3 found" in ifish("table", "isbn", "book", "-o", "out.xlsx").err
    header, *rows = cells("out.xlsx")
    assert header == ["Shelf", "ISBN", "book.isbn", "book.title", "book.tags", "_status"]
    assert [row[0] for row in rows] == [f"s{n}" for n in range(10)]
    assert [
        row[-1] for row in rows
    ] == "found nothing invalid found failed invalid nothing nothing nothing found".split()
    assert rows[0][1:5] == [9780000000001, "1", "=Tides", "sea; moon"] and rows[-1][3] == "a; b"
    assert openpyxl.load_workbook("out.xlsx").active["D2"].data_type == "s"
    with Fish("s.fish") as fish:
        assert fish.table("isbn", "year", "book")[-1] == {
            "Shelf": "s9",
            "ISBN": 7,
            "year": None,
            "book.isbn": ["a", "b"],
            "book.title": ["a", "b"],
            "book.tags": None,
            "_status": "partial",
        }
    for flags, title in (([], "'=Tides"), (["--verbatim"], "=Tides")):
        assert (
            next(csv.DictReader(io.StringIO(ifish("table", "isbn", "book", "--format=csv", *flags).out)))[
                "book.title"
            ]
            == title
        )


@pytest.mark.store
def test_a_changed_file_replaces_its_list_and_other_seeds_follow(listed):
    ifish("run", "--seeds", f"isbn={workbook('list.xlsx', ['isbn'], [8], [7])}", "--max-requests=0")
    ifish("add", "isbn", 9, 9)
    told = ifish("table", "isbn", "book", "--format=jsonl").rows
    assert [(row["isbn"], row["_status"]) for row in told] == [
        ("8", "waiting"),
        ("7", "found"),
        *[("9", "waiting")] * 2,
    ]


@pytest.mark.parametrize(
    ("kind", "value", "rule", "reason", "detail"),
    [
        ("book", 2, "shop", "skipped", "answered 404"),
        ("book", "n/a", "seed", "invalid", "does not fit the pattern"),
        ("book", 3, "shop", "failed", "answered 403"),
        ("book", 4, "shop", "no-match", "it gave only: isbn"),
        ("book", 6, "shop", "when", "input != '6'"),
        ("year", 5, "shop", "invalid", "'soon' is not a valid year"),
        ("year", 2001, None, "no-rule", "no rule leads from year to year"),
    ],
)
def test_why_not(listed, kind, value, rule, reason, detail):
    [row] = ifish("why-not", kind, value, "--format=jsonl").rows
    assert (row["rule"], row["reason"]) == (rule, reason) and detail in row["detail"]


@pytest.mark.store
def test_why_not_follows_a_chain_to_where_it_ends(server):
    server["/*"] = {"next": "x"}
    spec = """
        services:
          one: {input: a, request: "$url/1", output: {type: b, json: next}}
          two: {input: b, request: "$url/2", output: {type: c, json: next, when: "{{ item != 'x' }}"}}
    """
    write("s.yaml", spec, url=server.url)
    for flags, told in (
        ("--max-requests=0", "one waiting"),
        ("--max-depth=0", "two beyond-depth"),
        ("--max-depth=1", "two when"),
    ):
        ifish("run", "s.yaml", "--seed=a=start", flags)
        assert [
            f"{r['rule']} {r['reason']}" for r in ifish("why-not", "c", "start", "--format=jsonl").rows
        ] == [told]
    assert "it has its b" in ifish("why-not", "b", "start").err


THINGS = [
    {
        "id": 1,
        "name": "Ärger",
        "price": 2.5,
        "on": "2026-01-05",
        "at": "2026-01-05T10:00:00+02:00",
        "ok": True,
        "tags": ["a", "b"],
    },
    {
        "id": 2,
        "name": "zebra",
        "price": 10,
        "on": None,
        "at": "2026-01-06T00:00:00Z",
        "ok": False,
        "tags": "a",
        "big": 2**70,
    },
    {"id": 3, "name": "<r>x</r>", "Name": {"deep": 1}, "big": 1},
]


@pytest.fixture
def things():
    write("things.jsonl", "\n".join(map(json.dumps, THINGS)))
    ifish(
        "run",
        write("s.yaml", "types: {my-thing: {key: id}}"),
        "--seeds=my-thing=things.jsonl",
        "--seed=word=x",
    )


def test_a_view_filters_sorts_and_narrows(things):
    def view(*flags):
        return [row["data"] for row in ifish("show", "my-thing", "--format=jsonl", *flags).rows]

    assert view("--where", "item.price >= 2", "--sort", "-price", "--fields=id") == [{"id": 2}, {"id": 1}]
    assert [row["id"] for row in view("--sort=name")] == [3, 1, 2]
    assert (
        ifish("show", "my-thing", "--fields=name,id", "--format=csv", "--limit=1").out == "name,id\nÄrger,1\n"
    )
    for flag, said in (
        ("--where=price > 1", "item.NAME"),
        ("--sort=prize", "did you mean 'price'"),
        ("--where=item.name > 1", "| number"),
    ):
        assert said in ifish("show", "my-thing", flag, status=2).err


@pytest.mark.store
def test_sql_has_typed_columns_and_touches_no_file(things):
    told = {
        row["column_name"]: row["column_type"]
        for row in ifish("sql", "describe my_thing", "--format=jsonl").rows
    }
    assert list(told.values()) == [
        "BIGINT",
        "VARCHAR",
        "DOUBLE",
        "DATE",
        "TIMESTAMP",
        "BOOLEAN",
        "VARCHAR[]",
        "VARCHAR",
        "JSON",
    ]
    query = 'select tag, count(*) n, min("at") earliest from "my-thing", unnest(tags) t(tag) group by 1 order by 1'
    with Fish("s.fish") as fish:
        assert fish.sql(query) == [
            {"tag": t, "n": n, "earliest": "2026-01-05T08:00:00"} for t, n in (("a", 2), ("b", 1))
        ]
        assert fish.sql("select big, Name_2 from my_thing where id > 1 order by id") == [
            {"big": str(2**70), "Name_2": None},
            {"big": "1", "Name_2": {"deep": 1}},
        ]
        assert fish.sql("select value from word") == [{"value": "x"}]
        assert fish.frame("my-thing")["price"].sum() == 12.5
    for query in (
        "from read_text('s.yaml')",
        "copy word to 'x.csv'",
        "attach 'x.db'",
        "set enable_external_access = true",
        "from nowhere",
    ):
        ifish("sql", query, status=2)
    assert not list(Path().glob("x.*"))


def test_exports_keep_numbers_dates_and_booleans(things):
    first = [1, "Ärger", 2.5, datetime.datetime(2026, 1, 5), datetime.datetime(2026, 1, 5, 8), True]
    for file in ("t.xlsx", "t.sqlite", "t.parquet"):
        ifish("export", file, *["--type=my-thing"] * file.endswith("parquet"))
    _, one, two, three = cells("t.xlsx")
    assert (one[:7], two[7], three[1]) == ([*first, "a; b"], str(2**70), "<r>x</r>")
    assert cells("t.xlsx", 1) == [["value"], ["x"]]
    assert duckdb.connect().execute("from 't.parquet'").fetchone()[:7] == (
        *first[:3],
        first[3].date(),
        *first[4:],
        ["a", "b"],
    )
    row = sqlite3.connect("t.sqlite").execute('select * from "my-thing"').fetchone()
    assert row[:7] == (1, "Ärger", 2.5, "2026-01-05", "2026-01-05 08:00:00", 1, '["a","b"]')
    assert (
        "--type" in ifish("export", "t.parquet", status=2).err
        and duckdb.connect().execute("from 't.parquet'").fetchone()
    )


def test_a_sheet_past_excels_limits_is_refused_or_says_what_was_cut(monkeypatch):
    ifish("run", write("s.yaml", "{}"), f"--seed=a={'x' * 40_000}", "--seed=a=y")
    assert "1 of the cells in a's column 'value' were cut" in ifish("export", "t.xlsx").err
    monkeypatch.setattr("ifish_lang.results.workbooks.SHEET_ROWS", 2)
    assert "a sheet holds 1 of" in ifish("export", "t.xlsx", status=2).err


ORDERS = (
    'types: {order: {key: id}}\nrules: {r: {input: order, output: {type: n, value: "{{ input.unitPrice }}"}}}'
)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("o.csv", "id,unitPrice,note\n17,3,x\n"),
        ("o.csv", "Orders;;\n;;\nID;UNIT PRICE;NOTE\n\n17;3;x\n;;\n"),
        ("o.txt", "Id\tUnitprice\tNote\r\n17\t3\tx\r\n"),
        ("o.json", '{"orders": [{"id": "17", "unitPrice": 3, "note": "x"}]}'),
        ("o.jsonl", '\ufeff{"id": "17", "unitPrice": 3, "note": "x"}\n\n'),
        ("o.xlsx", [["Orders"], [None, "id", "unitPrice", "note"], [None, 17.0, "3", "x"]]),
    ],
)
def test_each_row_is_a_record_of_a_type_with_a_key(name, content):
    workbook(name, *content) if isinstance(content, list) else write(name, content)
    ifish("run", write("s.yaml", ORDERS), "--seeds", f"order={name}")
    assert data("order") == [{"id": "17", "unitPrice": 3, "note": "x"}]


@pytest.mark.parametrize(
    ("name", "content", "flags", "outcome"),
    [
        ("f.csv", b"Names,\nid,name\n1,Ann\n", [], ["Ann"]),
        ("f.txt", b"id\tFull name\tcity\n1\tAnn\tUlm\n", [], ["Ann"]),
        ("f.csv", "name\nJosé\n".encode("cp1252"), ["--encoding=cp1252"], ["José"]),
        ("f.csv", "name\nJosé\n".encode("utf-16"), ["--encoding=utf-16"], ["José"]),
        ("f.json", b'[{"Name": "Ann", "age": 3}]', [], ["Ann"]),
        ("f.csv", "name\nJosé\n".encode("cp1252"), [], "f.csv:2: this is not UTF-8 text.*--encoding"),
        ("f.csv", b"name\nAnn\n", ["--encoding=klingon"], "no encoding 'klingon'"),
        ("f.csv", b'name\n"Jo Lee\nBob', [], "f.csv:2: a quote is left open"),
        ("f.jsonl", b'"Ann"\n{oops', [], "f.jsonl:2: this is not JSON"),
        ("f.csv", b'name,n\n="007",1\n"=""08""",2', [], ["007", "08"]),
        ("f.csv", b"name;n\n9,78031E+12;1", [], "has rounded a number"),
        ("f.xls", b"<table><tr><th>name<tr><td>Ann</table>", [], "is HTML or XML"),
        ("f.xlsx", b"PK\x03\x04 cut short", [], "cannot be read as a workbook"),
    ],
)
def test_a_seed_file_gives_its_seeds_or_names_the_cause(name, content, flags, outcome):
    Path(name).write_bytes(content)
    result = ifish("run", write("s.yaml", "{}"), "--seeds", f"name={name}", *flags, status=None)
    assert data("name") == outcome if isinstance(outcome, list) else re.search(outcome, result.err)


def test_a_first_row_that_may_be_a_header_is_mentioned():
    said = ifish("run", write("s.yaml", "{}"), "--seeds", "name=" + write("f.csv", "Full name\nAnn Lee")).err
    assert "'Full name', was read as a seed" in said and "f.csv:Full name" in said


STOCK = """
    types: {product: {key: id}}
    rules: {low: {input: product, when: "{{ input.stock < 10 }}", output: {type: low, value: "{{ input.id }}"}}}
"""


@pytest.mark.store
def test_an_edited_row_replaces_its_record_and_a_deleted_one_stays_until_pruned():
    write("s.yaml", STOCK)
    ifish("run", "s.yaml", "--seeds", "product=" + write("p.csv", "id,stock\na,9\nb,1\n"))
    ifish("run", "--seeds", "product=" + write("names.csv", "id,name,stock\nc,Cup,20\n"))
    said = ifish("run", "--seeds", "product=" + write("p.csv", "id,stock\na,90\n")).err
    assert "no longer has 1 of its seeds" in said
    assert data("low") == ["b"]
    assert [(row["old"], row["new"]) for row in ifish("history", "a", "--format", "jsonl").rows] == [(9, 90)]
    ifish("run", "--prune")
    assert data("product") == [{"id": "a", "stock": 90}, {"id": "c", "name": "Cup", "stock": 20}]
    assert data("low") == []
    ifish("run", "--seeds", "product=" + write("p.csv", "id,stock\na,9\nb,1\n"))
    assert data("low") == ["a", "b"]


@pytest.mark.parametrize(
    ("written", "read"),
    [
        (["9", "10", ""], [9, 10, None]),
        (["9.50", "-3"], [9.5, -3]),
        (["9,50", "1,299"], [9.5, 1.299]),
        (["007", "12"], None),
        (["1.299", "12"], None),
        (["2101.00010", "12"], None),
        (["1234567890123456789", "12"], None),
        (["9", "none"], None),
        (["9", "n/a", "10,5"], [9, "n/a", 10.5]),
        (["9", "10", "B4"], None),
    ],
)
def test_a_column_of_numbers_in_a_csv_file_is_numbers_unless_that_could_be_wrong(written, read):
    write("p.csv", "id;n\n" + "".join(f"{n};{cell}\n" for n, cell in enumerate(written)))
    ifish("run", write("s.yaml", "types: {product: {key: id}}"), "--seeds", "product=p.csv")
    assert [record["n"] for record in data("product")] == (read or written)


def test_a_sheets_id_is_an_apis_number(server):
    server["/"] = {"id": 17, "price": 9.5}
    spec = "{types: {product: {key: id}}, services: {api: {request: '$url/', output: {type: product, json: '@'}}}}"
    ifish(
        "run",
        write("s.yaml", spec, url=server.url),
        "--seeds",
        "product=" + workbook("p.xlsx", ["id", "name"], [17, "Cup"]),
    )
    (row,) = ifish("show", "product", "--format", "jsonl").rows
    assert row["data"] == {"id": 17, "name": "Cup", "price": 9.5}
    assert not row.get("conflicts")


def test_zeros_that_only_a_cells_format_shows_are_read():
    book = openpyxl.Workbook()
    book.active.append(["zip"])
    book.active.append([501])
    book.active["A2"].number_format = "00000"
    book.save("z.xlsx")
    ifish("run", write("s.yaml", "types: {zip: {}}"), "--seeds", "zip=z.xlsx")
    assert data("zip") == ["00501"]


def test_a_result_without_rows_is_written_with_its_columns():
    ifish("run", write("s.yaml", STOCK), "--seeds", "product=" + write("p.csv", "id,stock\na,9\n"))
    for ending in ("xlsx", "sqlite", "parquet", "csv"):
        ifish("sql", "select id from product where false", "-o", f"e.{ending}")
    assert cells("e.xlsx") == [["id"]]
    assert duckdb.sql("from 'e.parquet'").columns == duckdb.sql("from 'e.csv'").columns == ["id"]


def test_why_not_takes_the_number_of_a_row():
    write("p.csv", "id,stock\na,9\nb,50\n")
    ifish("run", write("s.yaml", STOCK), "--seeds", "product=p.csv")
    assert ifish("why-not", "low", "--row", 2, "--format", "jsonl").rows == []
    assert [row["reason"] for row in ifish("why-not", "low", "--row", 3, "--format", "jsonl").rows] == [
        "when"
    ]
    assert "no seed in row 4" in ifish("why-not", "low", "--row", 4, status=2).err


def test_a_row_waits_while_its_question_is_open():
    spec = """
        rules:
          known:
            input: name
            ask: {text: "Do you know {{ input }}?", choices: [yes, no]}
            output: {type: friend, value: "{{ input }}", when: "{{ body == 'yes' }}"}
    """

    def statuses():
        return [row["_status"] for row in ifish("table", "name", "friend", "--format=jsonl").rows]

    ifish("run", write("s.yaml", spec), "--seeds", "name=" + write("n.txt", "Ann\nBo\nCy\n"))
    assert statuses() == ["waiting"] * 3
    ids = {row["about"]: row["id"] for row in ifish("questions", "--format=jsonl").rows}
    ifish("answer", ids["Ann"], "yes")
    ifish("answer", ids["Bo"], "no")
    assert "It has 1 question for you" in ifish("run").err
    assert statuses() == ["found", "nothing", "waiting"]
    [why] = ifish("why-not", "friend", "Cy", "--format=jsonl").rows
    assert why["reason"] == "waiting" and f"question {ids['Cy']};" in why["detail"]


def test_a_bad_cell_fails_its_own_row_and_why_not_knows_a_record_by_its_key():
    spec = """
        types: {order: {key: id}}
        rules:
          large: {input: order, when: "{{ input.n > 5 }}", output: {type: large, value: "{{ input.n }}"}}
          label: {input: order, output: {type: label, value: "{{ input.id }}"}}
    """
    ifish("run", write("s.yaml", spec), "--seeds", "order=" + write("o.csv", "id,n\n1,9\n2,n/a\n3,4\n"))
    table = ifish("table", "order", "large", "--format=jsonl").rows
    assert [row["_status"] for row in table] == ["found", "failed", "nothing"]
    assert '"n/a" and 5 cannot be compared; `| number`' in ifish("why-not", "large", "2").out
    assert [row["reason"] for row in ifish("why-not", "large", "3", "--format=jsonl").rows] == ["when"]
