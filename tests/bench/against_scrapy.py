"""Times ifish against Scrapy on the same pages, and checks that both found the same.

    python tests/bench/against_scrapy.py SHARED --scrapy PYTHON [--rounds 3] [WORK…]

SHARED holds peers/scrapy_peer.py and webs/. PYTHON has the peer's packages. It needs nginx, and for the
manuals Debian's postgresql-doc-15 and python3.11-doc.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median
from urllib.parse import unquote

from harness import IFISH, RECORD_SPEC, UNLIMITED, measure, nginx, shown, warm_up, write_records

MANUALS = {"postgresql": "/usr/share/doc/postgresql-doc-15/html", "python": "/usr/share/doc/python3.11/html"}


def pages(records):
    """Scrapy leaves a title's whitespace as it is, and spells some URLs differently."""
    return {(unquote(record["url"]), " ".join((record["title"] or "").split())) for record in records}


def compare(work, arguments, scratch):
    if work == "crawl":
        subprocess.run(
            [sys.executable, arguments.shared / "webs/build_wiki.py", scratch],
            check=True,
            stdout=subprocess.DEVNULL,
        )
        root, start = scratch / "site", "/wiki/United_States.html"
    elif work == "chain":
        root, start = scratch / "records", "/0.json"
        write_records(root, 10_000)
        (scratch / "chain.yaml").write_text(RECORD_SPEC)
    else:
        root, start = MANUALS[work], "/index.html"
    costs = {"ifish": [], "tuned": [], "hot": []}
    with nginx(root) as base:
        task = (
            [scratch / "chain.yaml", "--var", f"base={base}", "--seed", "id=0"]
            if work == "chain"
            else ["web", "--seed", f"url={base}{start}"]
        )
        peer = [
            arguments.scrapy,
            arguments.shared / "peers/scrapy_peer.py",
            "chain" if work == "chain" else "crawl",
        ]
        for round_number in range(arguments.rounds):
            fish, output = scratch / f"{round_number}.fish", scratch / "peer.jsonl"
            costs["ifish"].append(measure([*IFISH, "run", *task, "--fish", fish, *UNLIMITED]))
            ours = pages(shown(fish, "record" if work == "chain" else "page"))
            for name, flags in (("tuned", []), ("hot", ["--hot"])):
                costs[name].append(measure([*peer, base + start, output, 16, *flags]))
                theirs = pages(map(json.loads, output.read_text().splitlines()))
                assert ours == theirs, (name, sorted(ours - theirs)[:5], sorted(theirs - ours)[:5])
    print(
        f"{work}: the same {len(ours):,} URLs and titles; the fish has {fish.stat().st_size / 2**20:.0f} MB"
    )
    for name, runs in costs.items():
        pairs = list(zip(runs, costs["ifish"], strict=True))
        print(
            f"  {name:6} {median(run.seconds for run in runs):5.1f} s",
            f"CPU {median(run.processor for run in runs):5.1f} s",
            f"{max(run.megabytes for run in runs):4.0f} MB",
            f"ifish is {median(run.seconds / own.seconds for run, own in pairs):.2f} times as fast,",
            f"{median(run.processor / own.processor for run, own in pairs):.2f} by CPU",
            flush=True,
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path)
    parser.add_argument("works", nargs="*", default=["crawl", "chain", *MANUALS])
    parser.add_argument("--scrapy", required=True)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_intermixed_args()
    warm_up()
    for work in arguments.works:
        with tempfile.TemporaryDirectory() as scratch:
            compare(work, arguments, Path(scratch))


if __name__ == "__main__":
    main()
