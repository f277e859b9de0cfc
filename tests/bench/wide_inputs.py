"""The inputs of `wide.py`, and the readers with which it compares what the two sides of a case give."""

import contextlib
import csv
import json
import re
import sqlite3
from pathlib import Path

import duckdb
import xlsxwriter
from harness import IFISH, measure
from lxml import etree
from python_calamine import CalamineWorkbook

FIELDS = ("doi", "title", "venue", "year", "price")
SPEC = """
types: {paper: {key: doi}}
rules:
  label: {input: paper, output: {type: label, value: "{{ input.title }} ({{ input.year }})"}}
services:
  lookup: {input: code, request: "{{ vars.base }}/one.json?{{ input }}", output: {type: found, json: "@"}}
"""
_LONGEST_PAGE = 1000  # rows


def paper(number):
    place = " in Zürich" if number % 10 == 0 else ""
    values = f"10.5555/{number}", f"On the number {number}{place}", f"Venue {number % 97}"
    return dict(zip(FIELDS, (*values, 1950 + number * 7 % 71, number % 800 / 4 + 0.125), strict=True))


def write_inputs(count, base):
    """Writes the same papers to the current folder as files, as web pages, as a plain database and as a fish."""
    papers = list(map(paper, range(count)))
    Path("papers.jsonl").write_text("".join(json.dumps(each) + "\n" for each in papers))
    with xlsxwriter.Workbook("papers.xlsx") as book:
        sheet = book.add_worksheet()
        for number, row in enumerate([FIELDS, *(each.values() for each in papers)]):
            sheet.write_row(number, 0, row)
    with contextlib.closing(sqlite3.connect("plain.db")) as db, db:
        db.execute("CREATE TABLE paper (doi TEXT PRIMARY KEY, title, venue, year, price)")
        db.executemany("INSERT INTO paper VALUES (:doi, :title, :venue, :year, :price)", papers)
        db.execute("CREATE TABLE label (doi TEXT PRIMARY KEY, label)")
        db.execute("INSERT INTO label SELECT doi, title || ' (' || year || ')' FROM paper")
    _write_pages(papers[:_LONGEST_PAGE])
    Path("papers.yaml").write_text(SPEC)
    Path("keyed.yaml").write_text("types: {paper: {key: doi}}")
    measure([*IFISH, "run", "papers.yaml", "--seeds=paper=papers.jsonl", f"--var=base={base}"])


def _write_pages(papers):
    def page(body):
        head = '<!doctype html><meta charset="utf-8"><title>Papers</title><nav><a href="/">Home</a></nav>'
        return f"{head}<main>{body}</main><footer>Imprint</footer>"

    cells = (
        " ".join(f'<span class="{name}">{value}</span>' for name, value in each.items()) for each in papers
    )
    items = "".join(f'<li class="paper">{row}</li>' for row in cells)
    Path("list.html").write_text(page(f"<ul>{items}</ul>"))
    paragraph = "<p>The paper {doi} is called <em>{title}</em>, and it came out at {venue} in {year}.</p>"
    paragraphs = "".join(map(paragraph.format_map, papers))
    Path("article.html").write_text(page(f"<article><h1>Papers</h1>{paragraphs}</article>"))
    Path("one.json").write_text(json.dumps(papers[0]))


def comparable(records):
    """Returns the papers' own fields as texts. Each side may add columns, and a workbook has only floats."""
    return [[str(record[name]).removesuffix(".0") for name in FIELDS if name in record] for record in records]


def _under_header(rows):
    header, *rest = rows
    return comparable(dict(zip(header, row, strict=True)) for row in rest)


def _cells(path):
    lines = Path(path).read_text().splitlines()
    return [re.split(r"\s{2,}", line.strip()) for line in lines if line.strip("- ")]


def as_table(path):
    return _under_header(_cells(path))


def as_lines(path):
    return _under_header([FIELDS, *_cells(path)])


def as_csv(path):
    with open(path, newline="") as file:
        return _under_header(csv.reader(file))


def as_whole_csv(path):
    """Returns all columns but the status that `ifish table` adds."""
    with open(path, newline="") as file:
        return [row | {"_status": None} for row in csv.DictReader(file)]


def as_jsonl(path):
    records = map(json.loads, Path(path).read_text().splitlines())
    return comparable(record.get("data", record) for record in records)


def as_workbook(path):
    return _under_header(CalamineWorkbook.from_path(path).get_sheet_by_index(0).to_python())


def as_database(path):
    with contextlib.closing(sqlite3.connect(path)) as db:
        return _under_header([FIELDS, *db.execute(f"SELECT {', '.join(FIELDS)} FROM paper")])


def as_fish(path):
    measure([*IFISH, "export", "seeded.csv", "--type=paper", "--fish", path])
    return as_csv("seeded.csv")


def as_parquet(path):
    return _under_header([FIELDS, *duckdb.read_parquet(path).select(*FIELDS).fetchall()])


def as_graph(path):
    """Returns the data of the papers and their labels, and the number of edges."""
    graph = etree.parse(path).getroot()
    data_key = graph.find("{*}key[@attr.name='data']").get("id")
    texts = (
        json.loads(each.text) for each in graph.iterfind(f"{{*}}graph/{{*}}node/{{*}}data[@key='{data_key}']")
    )
    return sorted(map(str, texts)), len(graph.findall("{*}graph/{*}edge"))


def as_dois(path):
    return list(dict.fromkeys(re.findall(r"10\.5555/\d+", Path(path).read_text())))
