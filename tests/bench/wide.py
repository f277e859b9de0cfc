"""Times features through each interface, beside a peer or a bare floor, and prints the worst ratio first.

    python tests/bench/wide.py --peers FOLDER [WORD ...] [--rows 20 40000] [--rounds 1]

FOLDER has `sqlite-utils`, and a `python` with openpyxl and trafilatura. A WORD chooses the cases that have it in
their names. It needs nginx. Programs are compared by CPU time, and calls to a running server by the clock.
"""

import argparse
import contextlib
import http.client
import json
import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

import wide_inputs as inputs
from anyio.from_thread import start_blocking_portal
from harness import IFISH, measure, nginx, warm_up
from mcp import ClientSession, StdioServerParameters, stdio_client

from ifish_lang import Fish

FISH = "papers.fish"
FEW_ROWS = 1000  # With fewer, a program mostly starts. That is quick, so it has more rounds.
CALLS = 15


class Program(NamedTuple):
    """Two command lines. Each writes to the file `out` with an ending, or else to its standard output."""

    name: str
    ours: str
    peer: str
    theirs: str
    read: Callable | None = None  # It reads the rows that either has written. Without it, size plays no part.
    read_theirs: Callable | None = None


SHOW = f"ifish show paper --limit none --fish {FISH}"
EXPORT = f"ifish export --fish {FISH}"
ROWS = "sqlite-utils rows plain.db paper"
READING = "argparse, hashlib, orjson, pathlib, pluggy, sqlite3"
CHECKING = f"{READING}, asyncio, jinja2, ruamel.yaml"
BY_VENUE = "SELECT venue, count(*) AS n, max(year) AS latest FROM {} GROUP BY 1 ORDER BY 1"
LABELLED = "SELECT * FROM paper JOIN label USING (doi)"
IN_PYTHON = f"""from ifish_lang import Fish
for row in Fish('{FISH}').show('paper'): print(*row.data.values(), sep='  ')"""
IN_HY = f"""(import ifish_lang [Fish])
(for [row (.show (Fish "{FISH}") "paper")] (print #* (.values row.data) :sep "  "))"""

# fmt: off
PROGRAMS = [
    Program("start: --help", "ifish --help", "imports", "python -c 'import argparse, pluggy'"),
    Program("start: import Fish", "python -c 'from ifish_lang import Fish'", "imports", f"python -c 'import {READING}'"),
    Program("start: show", f"ifish show paper --fish {FISH}", "imports", f"python -c 'import {READING}'"),
    Program("start: check", "ifish check papers.yaml", "imports", f"python -c 'import {CHECKING}'"),
    Program("start: an idle run", f"ifish run --fish {FISH}", "imports", f"python -c 'import {CHECKING}, pycurl, uvloop'"),
    Program("show as a table", SHOW, "sqlite-utils", f"{ROWS} --table", inputs.as_table),
    Program("show as CSV", f"{SHOW} --format csv", "sqlite-utils", f"{ROWS} --csv", inputs.as_csv),
    Program("show as JSON Lines", f"{SHOW} --format jsonl", "sqlite-utils", f"{ROWS} --nl", inputs.as_jsonl),
    Program("show sorted", f"{SHOW} --format csv --sort=-year", "sqlite-utils", f"{ROWS} --csv -o 'year DESC, rowid'", inputs.as_csv),
    Program("show filtered", f"{SHOW} --format csv --where 'item.year > 2010'", "sqlite-utils", f"{ROWS} --csv --where 'year > 2010'", inputs.as_csv),
    Program("table", f"ifish table paper label --format csv --fish {FISH}", "sqlite-utils", f"sqlite-utils plain.db --csv '{LABELLED}'", inputs.as_whole_csv),
    Program("changes", f"ifish changes paper --since 1d --format jsonl --fish {FISH}", "sqlite-utils", f"{ROWS} --nl", inputs.as_jsonl),
    Program("why", f"ifish why 10.5555/7 --fish {FISH}", "sqlite-utils", f"{ROWS} --where \"doi = '10.5555/7'\"", inputs.as_dois),
    Program("sql", f"ifish sql '{BY_VENUE.format('paper')}' --format csv --fish {FISH}", "DuckDB", f"""own duckdb '{BY_VENUE.format('"papers.jsonl"')}'""", inputs.as_whole_csv),
    Program("export as xlsx", f"{EXPORT} out.xlsx --type paper", "XlsxWriter", "own xlsxwriter out.xlsx", inputs.as_workbook),
    Program("export as CSV", f"{EXPORT} out.csv --type paper", "sqlite-utils", f"{ROWS} --csv", inputs.as_csv),
    Program("export as JSON Lines", f"{EXPORT} out.jsonl --type paper", "sqlite-utils", f"{ROWS} --nl", inputs.as_jsonl),
    Program("export as SQLite", f"{EXPORT} out.db --type paper", "sqlite-utils", "sqlite-utils insert out.db paper papers.jsonl --nl", inputs.as_database),
    Program("export as Parquet", f"{EXPORT} out.parquet --type paper", "DuckDB", """own duckdb 'COPY (FROM "papers.jsonl") TO "out.parquet"'""", inputs.as_parquet),
    Program("export as GraphML", f"{EXPORT} out.graphml", "NetworkX", "own graphml out.graphml", inputs.as_graph),
    Program("seed from JSON Lines", "ifish run keyed.yaml --fish out.fish --seeds paper=papers.jsonl", "sqlite-utils", "sqlite-utils insert out.db paper papers.jsonl --nl --pk doi", inputs.as_fish, inputs.as_database),
    Program("seed from xlsx", "ifish run keyed.yaml --fish out.fish --seeds paper=papers.xlsx", "openpyxl, sqlite-utils", "peer insert_workbook papers.xlsx out.db", inputs.as_fish, inputs.as_database),
    Program("rows in Python", f"python -c {shlex.quote(IN_PYTHON)}", "sqlite-utils", "peer rows", inputs.as_lines),
    Program("rows in Hy", f"python -m hy -c {shlex.quote(IN_HY)}", "sqlite-utils", "peer rows", inputs.as_lines),
    Program("teach a list", "ifish teach BASE/list.html --export out.csv -o out-spec.yaml", "parsel, given the selectors", "own read_list BASE/list.html", inputs.as_dois),
    Program("Markdown of a page", "ifish get markdown url=BASE/article.html --use web --format jsonl --fish out-web.fish", "trafilatura", "peer markdown BASE/article.html", inputs.as_dois),
    Program("get", "ifish get found code=a --use papers.yaml --var base=BASE --format jsonl --fish out-get.fish", "urllib", "own get BASE/one.json", inputs.as_jsonl),
]
# fmt: on


class Call(NamedTuple):
    """A call to a running server. Its floor is the same call in Python, and both give the ids of the same rows."""

    name: str
    request: str | tuple[str, dict]  # It is a route of the web page, or a tool with its arguments.
    floor: Callable[[Fish], list[int]]


def browsed(**options):
    return lambda fish: [row["id"] for row in fish.browse("paper", **options)["rows"]]


def changed(fish):
    return [change.finding.id for change, _ in zip(fish.changes("paper", "1d"), range(50), strict=False)]


def explained(fish):
    return [fact["id"] for fact in fish.why("10.5555/7").facts]


def got(fish):
    return [row.id for row in fish.get("found", code="a")]


ROUTES = [
    Call("page: findings", "findings?type=paper&limit=50", browsed()),
    Call("page: findings sorted", "findings?type=paper&limit=50&sort=-data.year", browsed(sort="-data.year")),
    Call("page: why", "why?value=10.5555/7", explained),
]
TOOLS = [
    Call(
        "MCP: search", ("search", {"query": "zürich", "type": "paper", "limit": 50}), browsed(search="zürich")
    ),
    Call("MCP: changes", ("changes", {"type": "paper", "since": "1d", "limit": 50}), changed),
    Call("MCP: why", ("why", {"value": "10.5555/7"}), explained),
    Call("MCP: get, stored", ("get", {"type": "found", "given": {"code": "a"}}), got),
]


class Result(NamedTuple):
    name: str
    rows: int
    peer: str
    ours: float
    theirs: float

    def __str__(self):
        return (
            f"{self.ours / self.theirs:6.2f}  {self.name:<24}{self.rows:>8,} rows {1000 * self.ours:8.1f} ms "
            f" against {1000 * self.theirs:7.1f} ms of {self.peer}"
        )


def run_program(line, read, given, base):
    """Returns the cost of a command line, and the rows that it has written."""
    peers = str(Path(__file__).with_name("wide_peers.py"))
    launchers = {
        "ifish": IFISH,
        "python": [sys.executable],
        "own": [sys.executable, peers],
        "peer": [given.peers / "python", peers],
        "sqlite-utils": [given.peers / "sqlite-utils"],
    }
    for old in Path().glob("out*"):
        old.unlink()
    program, *words = shlex.split(line.replace("BASE", base))
    cost = measure([*launchers[program], *words], "printed")
    written = [path.name for path in Path().glob("out.*") if path.stem == "out" and path.name in line]
    return cost, read and read(written[0] if written else "printed")


def time_program(case, count, given, base):
    ours, theirs = [], []
    for _ in range(given.rounds if count >= FEW_ROWS else 3 * given.rounds):
        cost, rows = run_program(case.ours, case.read, given, base)
        ours.append(cost)
        cost, their_rows = run_program(case.theirs, case.read_theirs or case.read, given, base)
        theirs.append(cost)
        assert rows == their_rows and (rows or not case.read), f"{case.name}: the rows differ"
    least = [min(cost.processor for cost in costs) for costs in (ours, theirs)]
    return Result(case.name, count, case.peer, *least)


def quickest(function, argument):
    """Returns the least time of several calls, and their answer."""
    times = []
    for _ in range(CALLS):
        began = time.perf_counter()
        answer = function(argument)
        times.append(time.perf_counter() - began)
    return min(times), answer


def time_calls(cases, server, count):
    if not cases:
        return
    with server() as ask, Fish(FISH) as fish:
        for case in cases:
            theirs, their_ids = quickest(case.floor, fish)
            ours, answer = quickest(ask, case.request)
            ids = [row["id"] for row in answer.get("rows") or answer["facts"]]
            assert ids == their_ids, f"{case.name}: the rows differ"
            yield Result(case.name, count, "the call in Python", ours, theirs)


@contextlib.contextmanager
def web_page():
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
    with subprocess.Popen([*IFISH, "serve", "--fish", FISH], **pipes) as server:
        address = urlsplit(server.stdout.readline().strip())
        connection = http.client.HTTPConnection(address.netloc)

        def ask(route):
            connection.request("GET", f"/api/{route}&{address.query}")
            return json.load(connection.getresponse())

        try:
            yield ask
        finally:
            server.terminate()


@contextlib.contextmanager
def agent():
    command = StdioServerParameters(command=IFISH[0], args=[*IFISH[1:], "mcp", "--fish", FISH])
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(stdio_client(command)) as streams,
        portal.wrap_async_context_manager(ClientSession(*streams)) as session,
    ):
        portal.call(session.initialize)
        yield lambda call: portal.call(session.call_tool, *call).structured_content


def results_for(count, given):
    def chosen(cases):
        return [case for case in cases if not given.words or any(word in case.name for word in given.words)]

    with tempfile.TemporaryDirectory() as folder, nginx(folder) as base, contextlib.chdir(folder):
        inputs.write_inputs(count, base)
        for case in chosen(PROGRAMS):
            if case.read or count == min(given.rows):
                yield time_program(case, count, given, base)
        yield from time_calls(chosen(ROUTES), web_page, count)
        yield from time_calls(chosen(TOOLS), agent, count)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--peers", type=lambda name: Path(name).absolute(), required=True)
    parser.add_argument("--rows", type=int, nargs="+", default=[20, 40_000])
    parser.add_argument("--rounds", type=int, default=1)
    given = parser.parse_args()
    os.environ.pop("PYTHONUNBUFFERED", None)  # It would add a system call to every line, on both sides.
    warm_up()
    results = []
    for count in given.rows:
        for result in results_for(count, given):
            print(result, file=sys.stderr)
            results.append(result)
    print("Times the peer's time, the worst first:")
    print(*sorted(results, key=lambda result: -result.ours / result.theirs), sep="\n")


if __name__ == "__main__":
    main()
