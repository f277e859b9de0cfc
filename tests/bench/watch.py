"""Times a refresh in which nothing has changed against the first run, and `render` against bare Playwright.

    python tests/bench/watch.py [refresh] [crawl] [render] [--refreshes 50] [--shared SHARED]

It needs nginx and Chromium. `crawl` needs SHARED, which holds webs/.
"""

import argparse
import re
import sys
import tempfile
from pathlib import Path
from statistics import median

from harness import IFISH, RECORD_SPEC, UNLIMITED, measure, nginx, shown, warm_up, write_records
from wiki import Wiki

from ifish_lang.plugins.browser.chromium import TABS

RECORDS, PAGES = 10_000, 100
PAGE = """<body><script>fetch('/%d.json').then(reply => reply.json()).then(record =>
    document.body.insertAdjacentHTML('beforeend', `<p class=name>${record.name}</p>`))</script>"""
RENDERING = """
services:
  page: {input: id, request: "{{ vars.base }}/{{ input }}.html", render: {wait: .name}, output: {type: name, css: .name}}
"""
BARE = f"""
import asyncio, shutil, sys
from playwright.async_api import async_playwright

async def work(browser, numbers, found):
    page = await browser.new_page()
    for number in numbers:
        await page.goto(f"{{sys.argv[1]}}/{{number}}.html", wait_until="domcontentloaded")
        await page.wait_for_selector(".name", state="attached")
        found.append(await page.content())

async def main():
    async with async_playwright() as playwright:
        flags = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--disable-gpu"]
        browser = await playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        numbers, found = iter(range({PAGES})), []
        await asyncio.gather(*(work(browser, numbers, found) for _ in range({TABS})))
        assert len(found) == {PAGES}

asyncio.run(main())
"""


def against_the_first_run(name, scratch, task):
    """Returns the command for the last of three fish, that fish, and its size before the refresh."""
    ratios = []
    for number in range(3):
        fish = scratch / f"{name}{number}.fish"
        run = [*IFISH, "run", "--fish", fish, *UNLIMITED]
        first = measure([*run, *task])
        size, again = fish.stat().st_size, measure([*run, "--refresh"])
        requests = re.findall(r"[\d,]+ requests", first.said)[-1]
        assert f"{requests}, 0 new facts" in again.said, again.said
        ratios.append(again.seconds / first.seconds)
    print(
        f"{name}: a refresh of {requests} takes {median(ratios):.2f} of the first run ({first.seconds:.1f} s)"
    )
    return run, fish, size


def crawl(scratch, _, options):
    with Wiki.built(options) as wiki, nginx(wiki.site) as base:
        against_the_first_run("crawl", scratch, ["web", f"--seed=url={base}/wiki/United_States.html"])


def refresh(scratch, base, options):
    (spec := scratch / "chain.yaml").write_text(RECORD_SPEC)
    run, fish, size = against_the_first_run("chain", scratch, [spec, f"--var=base={base}", "--seed=id=0"])
    for _ in range(options.refreshes - 1):
        measure([*run, "--refresh"])
    print(f"{options.refreshes} of them grow the file by {fish.stat().st_size / size - 1:.1%}")


def render(scratch, base, _):
    (spec := scratch / "pages.yaml").write_text(RENDERING)
    (seeds := scratch / "ids.txt").write_text("\n".join(map(str, range(PAGES))))
    for number in range(PAGES):
        (scratch / f"records/{number}.html").write_text(PAGE % number)
    ratios = []
    for number in range(3):
        fish = scratch / f"pages{number}.fish"
        ours = measure(
            [
                *IFISH,
                "run",
                spec,
                "--fish",
                fish,
                "--var",
                f"base={base}",
                "--seeds",
                f"id={seeds}",
                *UNLIMITED,
            ]
        )
        assert len(shown(fish, "name")) == PAGES
        ratios.append(ours.seconds / measure([sys.executable, "-c", BARE, base]).seconds)
    print(
        f"{PAGES} rendered pages take {ours.seconds:.1f} s, {median(ratios):.2f} times a bare script with {TABS} tabs"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("works", nargs="*", default=["refresh", "render"])
    parser.add_argument("--refreshes", type=int, default=50)
    parser.add_argument("--shared", type=Path)
    parser.set_defaults(wiki=None)
    options = parser.parse_args()
    warm_up()
    with tempfile.TemporaryDirectory() as folder:
        write_records(Path(folder, "records"), RECORDS)
        with nginx(Path(folder, "records")) as address:
            for work in options.works:
                {"refresh": refresh, "crawl": crawl, "render": render}[work](Path(folder), address, options)
