"""What `wide.py` holds ifish against: short programs on other libraries, over a plain SQLite file.

    python tests/bench/wide_peers.py PROGRAM ARGUMENTS

Each imports only what it needs, since its start counts too.
"""

import sys


def _papers():
    import sqlite3

    cursor = sqlite3.connect("plain.db").execute("SELECT * FROM paper")
    return [column[0] for column in cursor.description], cursor


def rows():
    import sqlite_utils

    for row in sqlite_utils.Database("plain.db")["paper"].rows:
        print(*row.values(), sep="  ")


def xlsxwriter(file):
    from xlsxwriter import Workbook

    header, papers = _papers()
    with Workbook(file, {"constant_memory": True}) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, header)
        for number, row in enumerate(papers, 1):
            sheet.write_row(number, 0, row)


def duckdb(query):
    import duckdb

    if answer := duckdb.sql(query):
        print(*answer.columns, sep=",")
        for row in answer.fetchall():
            print(*row, sep=",")


def graphml(file):
    """Writes the same nodes and edges as ifish, each with as many attributes."""
    import json

    import networkx

    header, papers = _papers()
    graph = networkx.DiGraph()
    seen = {"first_seen": "2027-01-01T00:00:00Z", "last_seen": "2027-01-01T00:00:00Z"}
    for number, row in enumerate(papers):
        paper = dict(zip(header, row, strict=True))
        label = f"{paper['title']} ({paper['year']})"
        ranks = {"depth": 0, "interest": 1.0}
        graph.add_node(f"p{number}", label=paper["title"], type="paper", data=json.dumps(paper), **ranks)
        graph.add_node(f"l{number}", label=label, type="label", data=json.dumps(label), **ranks)
        graph.add_edge(f"p{number}", f"l{number}", rule="label", **seen)
    networkx.write_graphml(graph, file)


def insert_workbook(file, database):
    import openpyxl
    import sqlite_utils

    cells = openpyxl.load_workbook(file, read_only=True).active.values
    header = next(cells)
    papers = (dict(zip(header, row, strict=True)) for row in cells)
    sqlite_utils.Database(database)["paper"].insert_all(papers, pk="doi")


def read_list(url):
    """Reads the list with selectors that somebody has written already."""
    import urllib.request

    from parsel import Selector

    page = Selector(urllib.request.urlopen(url).read().decode())
    print("doi,title,venue,year,price")
    for item in page.css("li.paper"):
        print(*item.css("span::text").getall(), sep=",")


def markdown(url):
    import urllib.request

    import trafilatura

    print(trafilatura.extract(urllib.request.urlopen(url).read().decode(), output_format="markdown"))


def get(url):
    import json
    import urllib.request

    print(json.dumps(json.load(urllib.request.urlopen(url))))


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
