"""Rows are read and written in batches, and no row depends on its place in one."""

import csv
import datetime
import json
import sqlite3
from contextlib import closing
from pathlib import Path

import networkx
import openpyxl
import pytest
from python_calamine import CalamineWorkbook
from support import ifish, write

from ifish_lang import Fish
from ifish_lang.core.values import digest, digests

AWKWARD = [
    " lead",
    "trail ",
    "=1+1",
    "a&b<c>",
    "<r>x</r>",
    "a\r\nb",
    "\x01",
    "_x0041_",
    "_x0041\x01",
    "日本語",
]


def seed(records, spec="types: {thing: {key: n}}"):
    write("things.jsonl", "\n".join(map(json.dumps, records)))
    ifish("run", write("s.yaml", spec), "--seeds=thing=things.jsonl")


def test_a_late_column_and_a_late_formula_are_treated_as_early_ones_are():
    seed([*({"n": n, "text": "a"} for n in range(1001)), {"n": 1001, "text": "\xa0=1", "late": "日本語"}])
    ifish("export", "t.csv", "--type=thing")
    first, *_, last = csv.DictReader(Path("t.csv").read_text(encoding="utf-8").splitlines())
    assert first == {"n": "0", "text": "a", "late": ""}
    assert last == {"n": "1001", "text": "'\xa0=1", "late": "日本語"}
    lines = ifish("show", "thing", "--limit=none", "--fields=late,n").out.splitlines()
    assert (lines[0], lines[1], lines[-1]) == ("late       n", "           0", "日本語  1001")
    ifish("export", "t.xlsx")
    sheet = openpyxl.load_workbook("t.xlsx", read_only=True).active
    assert list(sheet.values)[-2:] == [(1000, "a", None), (1001, "\xa0=1", "日本語")]


def test_a_workbook_and_a_graph_keep_awkward_texts():
    seed({"n": n, "name": text} for n, text in enumerate(AWKWARD))
    ifish("export", "t.xlsx")
    cells = CalamineWorkbook.from_path("t.xlsx").get_sheet_by_index(0).to_python()
    assert [name for _, name in cells[1:]] == AWKWARD
    assert {cell.data_type for cell in openpyxl.load_workbook("t.xlsx").active["B"]} == {"s"}
    ifish("export", "t.graphml")
    labels = [label for _, label in networkx.read_graphml("t.graphml").nodes(data="label")]
    assert labels == [text.replace("\x01", "\ufffd") for text in AWKWARD]


def test_a_workbook_has_exact_numbers_and_only_the_dates_that_excel_knows():
    seed([{"n": 0.1 + 0.2, "day": "1900-03-01"}, {"n": 10**15, "day": "1900-02-28"}])
    ifish("export", "t.xlsx")
    sheet = openpyxl.load_workbook("t.xlsx").active
    assert list(sheet.values)[1:] == [(0.1 + 0.2, datetime.datetime(1900, 3, 1)), (str(10**15), "1900-02-28")]
    assert sheet["A1"].font.bold and sheet["B2"].number_format == "yyyy-mm-dd"


def test_a_workbook_has_carriage_returns_and_the_last_moment_for_every_reader():
    seed([{"n": "a\r\nb", "until": "9999-12-31T23:59:59.9999999"}])
    ifish("export", "t.xlsx")
    assert list(openpyxl.load_workbook("t.xlsx").active.values)[1] == (
        "a\r\nb",
        "9999-12-31T23:59:59.9999999",
    )


def test_no_number_loses_or_gains_digits_in_a_column_with_fractions():
    late = {"n": 1001, "long": 2**53 + 1, "longer": 10**30 + 1, "mass": 5.972e24}
    seed([*({"n": n, "long": 0.5, "longer": 0.5, "mass": 0.5} for n in range(1001)), late])
    expected = ("9007199254740993", str(10**30 + 1), 5.972e24)
    query = "select long, longer, mass from thing where n = 1001"
    assert tuple(ifish("sql", query, "--format=jsonl").rows[0].values()) == expected
    ifish("export", "t.sqlite")
    with closing(sqlite3.connect("t.sqlite")) as db:
        assert db.execute(query).fetchone() == expected
    query = "select 1234567890123456789::decimal(20) a, 12345678901234567.89 b, 1.10 c"
    assert ifish("sql", query, "--format=jsonl").rows == [
        {"a": 1234567890123456789, "b": "12345678901234567.89", "c": 1.1}
    ]
    assert digests([5.972e24]) == [digest(5.972e24)]


def test_a_csv_file_keeps_marks_of_direction_and_if_verbatim_every_character():
    def exported(*flags):
        ifish("export", "t.csv", "--type=thing", *flags)
        with Path("t.csv").open(encoding="utf-8", newline="") as file:
            return [row["text"] for row in csv.DictReader(file)]

    texts = ["\u202bשלום\u202c", "a\rb", *AWKWARD]
    seed({"n": n, "text": text} for n, text in enumerate(texts))
    assert exported()[:2] == [texts[0], "a\\u000db"]
    assert exported("--verbatim") == texts


def test_a_test_that_fails_on_a_row_does_not_hold_back_those_before_it():
    seed([{"n": 1, "size": 1}, {"n": 2, "size": {"a": 1}}])
    words = ("show", "thing", "--where=item.size + 1 > 0", "--format=jsonl")
    assert len(ifish(*words, "--limit=1").rows) == 1
    assert len(ifish(*words, status=2).rows) == 1


@pytest.mark.store
@pytest.mark.parametrize("most_links", [1, 7, 8, 5000])
def test_a_table_is_the_same_however_much_is_read_ahead(monkeypatch, most_links):
    spec = """
        types: {thing: {key: n}, shop: {key: id}}
        rules:
          shops: {input: thing, when: "{{ input.n % 4 }}", output: {type: shop, fields: {id: "{{ input.n // 2 }}", last: n}}}
          tags: {input: thing, output: {type: tag, json: tags}}
          mails: {input: shop, output: {type: mail, value: "{{ input.id }}@example.org"}}
    """
    seed(({"n": n, "tags": [f"a{n}", f"b{n}"]} for n in range(40)), spec)
    monkeypatch.setattr("ifish_lang.store.queries.nearby._MOST_LINKS", most_links)
    with Fish("s.fish") as fish:
        found = [(row["tag"], row["mail"], row["_status"]) for row in fish.table("thing", "tag", "mail")]
    assert found == [
        ([f"a{n}", f"b{n}"], *((f"{n // 2}@example.org", "found") if n % 4 else (None, "partial")))
        for n in range(40)
    ]
