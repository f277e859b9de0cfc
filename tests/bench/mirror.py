"""Mirrors a paged list beside dlt, refreshes it, and seeds a sheet beside sqlite-utils.

python tests/bench/mirror.py SHARED --peers FOLDER [--records 100000] [--rounds 3]

FOLDER has the programs of an environment with dlt[duckdb], pyarrow and sqlite-utils.
"""

import argparse
import csv
import json
import os
import random
import statistics
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path

from harness import IFISH, measure, nginx, warm_up

PAGE_SIZE = 500
MIRROR = """
types:
  issue: {key: id}
services:
  issues:
    request: "{{ vars.base }}/0.json"
    paginate: {by: next, json: next}
    output: {type: issue, json: results}
"""
SEEDED = """
types:
  order: {key: id}
rules:
  town:
    input: order
    output: {type: town, value: "{{ input.city | lower }}"}
"""
WORDS = "crash slow parser login export cache timeout unicode proxy layout".split()


def issue(number, edition=0):
    chance = random.Random(number)
    return {
        "id": number + 1,
        "title": " ".join(chance.choices(WORDS, k=6)),
        "state": chance.choice(["open", "closed"]),
        "author": f"user{chance.randrange(5000)}",
        "comments": chance.randrange(40) + edition,
        "score": chance.randrange(1000) / 8,
        "locked": chance.random() < 0.1,
        "updated": f"2026-{chance.randint(1, 12):02}-{chance.randint(1, 28):02}T10:00:00Z",
    }


def write_page(folder, origin, page, records, edition=0):
    numbers = range(page * PAGE_SIZE, min(records, (page + 1) * PAGE_SIZE))
    following = f"{origin}/{page + 1}.json" if numbers.stop < records else None
    file = folder / f"{page}.json"
    file.write_text(json.dumps({"next": following, "results": [issue(n, edition) for n in numbers]}))
    os.utime(file, (1e9 + edition, 1e9 + edition))  # nginx makes its ETag from the time and the size.


def write_orders(file, count):
    with file.open("w", newline="") as stream:
        writer = csv.writer(stream)
        writer.writerow(["id", "name", "city", "qty", "price"])
        for n in range(1, count + 1):
            writer.writerow([n, f"Customer {n}", f"Town {n % 999}", n % 50, f"{n % 1000}.25"])


def answer(fish, query):
    printed = subprocess.check_output([*IFISH, "sql", query, "--fish", fish, "--format", "csv"], text=True)
    return [int(cell) for cell in printed.splitlines()[1].split(",")]


def mirror_round(folder, given):
    site = folder / "site"
    site.mkdir()
    spec = folder / "mirror.yaml"
    spec.write_text(MIRROR)
    fish = folder / "mirror.fish"
    pages = range(-(-given.records // PAGE_SIZE))
    with nginx(site) as origin:
        for page in pages:
            write_page(site, origin, page, given.records)
        run = [*IFISH, "run", spec, "--fish", fish, "--var", f"base={origin}"]
        peer = [given.peers / "python", given.shared / "peers/dlt_peer.py", origin]
        costs = {
            "mirror": measure(run),
            "dlt": measure([*peer, folder / "dlt"]),
            "hot dlt": measure([*peer, folder / "hot", "--hot"]),
        }
        changed = pages[len(pages) // 3 % 100 :: 100]
        for page in changed:
            write_page(site, origin, page, given.records, edition=1)
        costs["refresh"] = measure([*run, "--refresh"])
    comments = sum(issue(n, int(n // PAGE_SIZE in changed))["comments"] for n in range(given.records))
    assert answer(fish, "select count(*), sum(comments) from issue") == [given.records, comments]
    return costs


def seeding_round(folder, given):
    sheet = folder / "orders.csv"
    write_orders(sheet, given.records)
    spec = folder / "seeded.yaml"
    spec.write_text(SEEDED)
    fish = folder / "seeded.fish"
    insert = [given.peers / "sqlite-utils", "insert", folder / "orders.db", "orders", sheet]
    costs = {
        "seeding": measure([*IFISH, "run", spec, "--fish", fish, "--seeds", f"order={sheet}"]),
        "sqlite-utils": measure([*insert, "--csv", "--pk", "id"]),
    }
    counts = 'select (select count(*) from "order"), (select count(*) from town)'
    assert answer(fish, counts) == [given.records, min(999, given.records)]
    return costs


def main(given):
    warm_up()
    costs = defaultdict(list)
    for _ in range(given.rounds):
        with tempfile.TemporaryDirectory() as folder:
            for name, cost in (
                mirror_round(Path(folder), given) | seeding_round(Path(folder), given)
            ).items():
                costs[name].append(cost)
    for name, each in costs.items():
        seconds = statistics.median(cost.seconds for cost in each)
        print(f"{name}: {seconds:.2f} s, {statistics.median(cost.megabytes for cost in each):.0f} MB")
    pairs = [("dlt", "mirror"), ("hot dlt", "mirror"), ("refresh", "mirror"), ("seeding", "sqlite-utils")]
    for one, other in pairs:
        rounds = list(zip(costs[one], costs[other], strict=True))
        wall = statistics.median(a.seconds / b.seconds for a, b in rounds)
        processor = statistics.median(a.processor / b.processor for a, b in rounds)
        print(f"{one} takes {wall:.2f} times as long as {other} ({processor:.2f} in CPU time)")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("shared", type=Path)
    parser.add_argument("--peers", type=Path, required=True)
    parser.add_argument("--records", type=int, default=100_000)
    parser.add_argument("--rounds", type=int, default=3)
    main(parser.parse_args())
