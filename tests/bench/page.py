"""The web page on 100,000 facts: how soon each view is drawn, and how much an open page slows a crawl.

python tests/bench/page.py SHARED [--wiki FOLDER]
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
    "sql?query=select year, count(*) from book group by 1",
    "teach?response=200",
    "screening",
    "findings?type=url",
    "findings?type=page&search=river",
    "why?value=978-20000",
    "why?value={wiki}/wiki/France.html",
    "questions",
    "changes?since=1d",
    "row?id=5000",
    "sources",
    "rules",
    "workbench",
    "topics",
)
_DRAWN = """async (view) => {
  const old = document.querySelector(".view"), began = performance.now();
  location.hash = `#/${view}`;
  while (old.isConnected || !document.querySelector(".view[aria-busy=false]")) await new Promise((go) => setTimeout(go));
  document.body.offsetHeight;
  return performance.now() - began;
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


def wait_for_the_index(page):
    began = time.monotonic()
    page.evaluate(_DRAWN, "findings?type=page&search=river")
    page.wait_for_selector(".note", state="detached", timeout=600_000)
    return time.monotonic() - began


def views(browser, fish, wiki):
    with opened(browser, fish) as page:
        print(f"the search index is whole after {wait_for_the_index(page):.0f} s")
        times = [[page.evaluate(_DRAWN, view.format(wiki=wiki)) for view in VIEWS] for _ in range(ROUNDS)]
    for view, taken in zip(VIEWS, zip(*times, strict=True), strict=True):
        print(f"{view:42} first {taken[0]:4.0f} ms, median {statistics.median(taken):4.0f} ms")


def slowdown(browser, books, fish, wiki):
    def crawl(watched):
        shutil.copy(books, fish)
        with opened(browser, fish) if watched else contextlib.nullcontext() as page:
            if page:
                wait_for_the_index(page)
                page.evaluate(_DRAWN, "overview")
            return measure(
                [*IFISH, "run", "web", "--fish", fish, f"--seed=url={wiki}/wiki/Bird.html", *UNLIMITED]
            ).seconds

    ratios = [crawl(True) / crawl(False) for _ in range(ROUNDS)]
    print(
        f"with the overview open, a crawl takes {statistics.median(ratios):.2f} times as long",
        *(f"{r:.2f}" for r in ratios),
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    add_arguments(parser)
    warm_up()
    with (
        Wiki.built(parser.parse_args()) as wiki,
        tempfile.TemporaryDirectory() as name,
        chromium() as browser,
    ):
        folder = Path(name)
        books, fish, spec = folder / "books.fish", folder / "all.fish", folder / "books.yaml"
        write_books(folder)
        spec.write_text(SPEC)
        with nginx(folder) as base, nginx(wiki.site) as site:
            seeds = [f"--seed=shelf={shelf}" for shelf in range(SHELVES)]
            measure([*IFISH, "run", spec, "--fish", books, f"--var=base={base}", *seeds])
            slowdown(browser, books, fish, site)
            measure(
                [
                    *IFISH,
                    "run",
                    "screen",
                    "--fish",
                    fish,
                    f"--seeds=paper={write_papers(folder)}",
                    "--max-requests=0",
                ]
            )
            views(browser, fish, site)
