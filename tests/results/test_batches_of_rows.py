"""Rows are read and written in batches, and no row depends on its place in one."""

import csv
import datetime
import json
from pathlib import Path

import networkx
import openpyxl
import pytest
from python_calamine import CalamineWorkbook
from support import ifish, write

from ifish_lang import Fish

AWKWARD = [" lead", "trail ", "=1+1", "a&b<c>", "<r>x</r>", "a\r\nb", "\x01", "_x0041_", "日本語"]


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
