"""The web page on 100,000 facts: how soon each view is drawn, and how much an open page slows a crawl.

python tests/bench/page.py SHARED [views] [crawl] [--wiki FOLDER] [--keep FOLDER]
"""

import argparse
import contextlib
import json
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness import IFISH, UNLIMITED, measure, nginx, warm_up
from wiki import Wiki, add_arguments

from ifish_lang import Fish

sys.path.append(str(Path(__file__).parents[1]))
from support import chromium

SHELVES, ROUNDS = 60, 5
# 30,000 books, each with a key and two records that disagree.
SPEC = """
types: {book: {key: [isbn]}}
services:
  shop:
    input: shelf
    request: "{{ vars.base }}/shop-{{ input }}.json"
    output: {type: book, json: "@", fields: {isbn: {json: isbn, type: isbn}, title: title, year: year}}
  library:
    input: shelf
    request: "{{ vars.base }}/library-{{ input }}.json"
    output: {type: book, json: "@", fields: {isbn: isbn, year: year}}
rules:
  read:
    input: isbn
    when: "{{ input | regex('[012]$') }}"
    ask: {text: "Have you read {{ input }}?", choices: [yes, no]}
    output: {type: read, value: "{{ input }}"}
"""
VIEWS = (
    "overview",
    "findings?type=book",
    "findings?type=book&sort=data.title",
    "findings?type=book&sort=-data.year",
    "findings?type=book&search=river",
    'findings?type=book&filters=[["year","at-least","2000"]]',
    'list?seeds=shelf&types=["read"]',
    'list?seeds=shelf&types=["book"]',
    'list?seeds=url&types=["page"]',
    "sql",
    "sql?query=select year, count(*) from book group by 1",
    "teach?response=200",
    "screening",
    "findings?type=url",
    "findings?type=page&search=river",
    "why?value=978-20000",
    "why?value={france}",
    "questions",
    "changes?since=1d",
    "row?id=5000",
    "sources",
    "rules",
    "workbench",
    "topics",
    "start",
    "fill",
    "bundled",
    "bundled?spec=papers",
    "ask",
    "watch?type=book",
    "review",
)
MOST_MILLISECONDS = 200
_DRAWN = """async (view) => {
  const old = document.querySelector(".view"), began = performance.now();
  location.hash = `#/${view}`;
  while (old.isConnected || !document.querySelector(".view[aria-busy=false]")) {
    if (performance.now() > began + 30000) throw new Error(`${view} stays busy`);
    await new Promise((go) => setTimeout(go));
  }
  const complaint = document.querySelector(".banner").textContent;
  if (complaint) throw new Error(`${view} says: ${complaint}`);
  document.body.offsetHeight;
  return performance.now() - began;
}"""
_COUNTING = """() => {
  const send = fetch;
  window.underWay = 0;
  window.fetch = (...request) => (underWay++, send(...request).finally(() => underWay--));
}"""
_QUIET = """async () => {
  do await new Promise((go) => setTimeout(go, 20));
  while (underWay);
}"""


def write_books(folder):
    chance, words = random.Random(1), "river stone night garden winter letter house road fire glass".split()
    for shelf in range(SHELVES):
        for source in ("shop", "library"):
            books = [
                {
                    "isbn": f"978-{n}",
                    "title": " ".join(chance.sample(words, 3)),
                    "year": chance.randint(1900, 2020),
                }
                for n in range(shelf * 500, (shelf + 1) * 500)
            ]
            (folder / f"{source}-{shelf}.json").write_text(json.dumps(books))


def write_papers(folder):
    chance, words = random.Random(1), [f"word{n}" for n in range(3000)]
    rows = (
        f"{' '.join(chance.sample(words, 9))},{' '.join(chance.sample(words, 150))}\n" for _ in range(2000)
    )
    (path := folder / "papers.csv").write_text("title,abstract\n" + "".join(rows))
    return path


@contextlib.contextmanager
def opened(browser, fish):
    command = [*IFISH, "serve", "--fish", fish]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        page = browser.new_page()
        try:
            page.goto(server.stdout.readline().strip() + "#/why")
            page.wait_for_selector(".view[aria-busy=false]")
            yield page
        finally:
            page.close()
            server.terminate()


def index(fish):
    with Fish(fish) as opened_fish:
        opened_fish.index()


def address_of_france(fish):
    with Fish(fish) as opened_fish:
        return next(row.data for row in opened_fish.show("url") if row.data.endswith("/wiki/France.html"))


def time_of(page, view):
    """Times a view, and lets the server end what follows later, such as totals."""
    taken = page.evaluate(_DRAWN, view)
    page.evaluate(_DRAWN, "why")
    page.evaluate(_QUIET)
    return taken


def views(browser, fish):
    france = address_of_france(fish)
    slow = []
    with opened(browser, fish) as page:
        page.evaluate(_COUNTING)
        for view in VIEWS:
            taken = [time_of(page, view.format(france=france)) for _ in range(ROUNDS)]
            print(f"{view:60} first {taken[0]:4.0f} ms, median {statistics.median(taken):4.0f} ms")
            slow += [view] if taken[0] > MOST_MILLISECONDS else []
    print(
        f"{len(slow)} of {len(VIEWS)} views take over {MOST_MILLISECONDS} ms on their first visit",
        *slow,
        sep="\n  ",
    )


def crawl(fish, wiki):
    return measure([*IFISH, "run", "web", "--fish", fish, f"--seed=url={wiki}/wiki/Bird.html", *UNLIMITED])


def slowdown(browser, books, wiki):
    def seconds(is_watched):
        with tempfile.TemporaryDirectory() as folder:
            fish = shutil.copy(books, folder)
            index(fish)
            with opened(browser, fish) if is_watched else contextlib.nullcontext() as page:
                if page:
                    page.evaluate(_DRAWN, "overview")
                return crawl(fish, wiki).seconds

    ratios = [seconds(True) / seconds(False) for _ in range(ROUNDS)]
    print(
        f"with the overview open, a crawl takes {statistics.median(ratios):.2f} times as long",
        *(f"{r:.2f}" for r in ratios),
    )


def build_books(books):
    folder = books.parent
    write_books(folder)
    (spec := folder / "books.yaml").write_text(SPEC)
    seeds = [f"--seed=shelf={shelf}" for shelf in range(SHELVES)]
    with nginx(folder) as base:
        cost = measure([*IFISH, "run", spec, "--fish", books, f"--var=base={base}", *seeds])
    print(f"the books are gathered after {cost.seconds:.0f} s")


def build_all(books, fish, wiki):
    shutil.copy(books, fish)
    print(f"the pages are crawled after {crawl(fish, wiki).seconds:.0f} s")
    papers = f"--seeds=paper={write_papers(fish.parent)}"
    cost = measure([*IFISH, "run", "screen", "--fish", fish, papers, "--max-requests=0"])
    print(f"the papers are ranked after {cost.seconds:.0f} s")
    began = time.monotonic()
    index(fish)
    print(f"the search index is whole after {time.monotonic() - began:.0f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    add_arguments(parser)
    parser.add_argument("parts", nargs="*", help="views or crawl, to time only that")
    parser.add_argument("--keep", type=Path, help="a folder that keeps the fish for the next time")
    arguments = parser.parse_args()
    parts = arguments.parts or ["views", "crawl"]
    sys.stdout.reconfigure(line_buffering=True)
    warm_up()
    with (
        Wiki.built(arguments) as wiki,
        nginx(wiki.site) as site,
        tempfile.TemporaryDirectory() as scratch,
        chromium() as browser,
    ):
        folder = arguments.keep or Path(scratch)
        folder.mkdir(exist_ok=True)
        books, fish = folder / "books.fish", folder / "all.fish"
        if not fish.exists():
            build_books(books)
            build_all(books, fish, site)
        if "views" in parts:
            views(browser, fish)
        if "crawl" in parts:
            slowdown(browser, books, site)
