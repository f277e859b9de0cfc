"""Replays real reviews through the `screen` pack, and times its step beside ASReview's.

    python tests/bench/screening.py SHARED [terms] [semantic] [step] [--asreview PYTHON]

SHARED/reviews holds the reviews, and its README the protocol. PYTHON is an interpreter that has ASReview.
"""

import argparse
import csv
import json
import lzma
import math
import random
import shutil
import subprocess
import tempfile
import time
from itertools import islice
from pathlib import Path
from statistics import mean, median

from ifish_lang import Fish

ANSWERS = 200  # before a step is timed
PEER_STEP = f"""
import sys, time, statistics, asreview, pandas
from asreview.models.models import get_ai_config
table = pandas.read_csv(sys.argv[1]).fillna("")
cycle = asreview.ActiveLearningCycle.from_meta(get_ai_config("elas_u4")["value"])
features, labels, times = cycle.transform(table[["title", "abstract"]]), table["included"].to_numpy(), []
for known in range({ANSWERS}, {ANSWERS} + 20):
    began = time.perf_counter()
    cycle.fit(features[:known], labels[:known])
    cycle.rank(features[known:])
    times.append(time.perf_counter() - began)
print(statistics.median(times))
"""


def records_of(file):
    with lzma.open(file, "rt", newline="") as text:
        return list(csv.DictReader(text))


def saved(records, path, columns):
    with path.open("w", newline="") as file:
        table = csv.DictWriter(file, columns, extrasaction="ignore")
        table.writeheader()
        table.writerows(records)
    return path


def about_papers(fish):
    """Leaves out the questions about likely duplicates."""
    return (row for row in fish.questions() if "screen/ask" in row["sources"])


def prepare(records, path, semantic=False):
    """Gives the ids of the questions in the order of the records, and the right answer to each."""
    seeds = saved(records, path.with_suffix(".csv"), ["doi", "title", "abstract"])
    with Fish(path) as fish:
        fish.run("screen", seed_files=[("paper", seeds)], vars={"semantic": semantic})
        ids = {row["about"]["doi"]: row["id"] for row in about_papers(fish)}
    return {ids[row["doi"].lower()]: "include" if row["included"] == "1" else "exclude" for row in records}


def share_read(fish, truth, start):
    wanted, read, found = math.ceil(0.95 * list(truth.values()).count("include")), 0, 0
    batch = [list(truth)[row] for row in start]
    while True:
        for question in batch:
            fish.answer(question, truth[question], wait=question == batch[-1])
            read, found = read + 1, found + (truth[question] == "include")
            if found == wanted:
                return read / len(truth)
        batch = [row["id"] for row in islice(about_papers(fish), 10)]


def quality(folder, scratch, semantic):
    shares = {}
    for name, task in json.loads((folder / "tasks.json").read_text()).items():
        path, each = scratch / f"{name}{semantic}.fish", []
        truth = prepare(records_of(folder / f"{name}.csv.xz"), path, semantic)
        for start in task["starts"]:
            with Fish(shutil.copy(path, scratch / "copy.fish")) as fish:
                each.append(share_read(fish, truth, start))
        shares[name] = mean(each)
    print(f"semantic={semantic}:", *(f"{name} {share:.3f}," for name, share in shares.items()), end=" ")
    print(f"mean {mean(shares.values()):.3f}")


def step(folder, scratch, peer):
    """From an answer to the next question, on the reviews' records mixed and repeated."""
    real = [row for file in sorted(folder.glob("*.xz")) for row in records_of(file)]
    random.Random(0).shuffle(real)
    for count in (1_000, 10_000):
        records = [real[n % len(real)] | {"doi": f"10.1/{n}"} for n in range(count)]
        truth, times = prepare(records, path := scratch / f"{count}.fish"), []
        with Fish(path) as fish:
            for number, (question, answer) in enumerate(islice(truth.items(), ANSWERS + 20)):
                began = time.perf_counter()
                fish.answer(question, answer, wait=number >= ANSWERS)
                next(fish.questions())
                times.append(time.perf_counter() - began)
        print(f"a step with {count:,} records: {(ours := median(times[ANSWERS:])) * 1000:.0f} ms")
    if peer:
        table = saved(records, scratch / "peer.csv", ["title", "abstract", "included"])
        theirs = float(subprocess.check_output([peer, "-c", PEER_STEP, table]))
        print(f"ASReview's training and ranking: {theirs * 1000:.0f} ms; ratio {ours / theirs:.2f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path)
    parser.add_argument("works", nargs="*", default=["terms", "semantic", "step"])
    parser.add_argument("--asreview")
    options = parser.parse_args()
    for work in options.works:
        with tempfile.TemporaryDirectory() as temporary:
            if work == "step":
                step(options.shared / "reviews", Path(temporary), options.asreview)
            else:
                quality(options.shared / "reviews", Path(temporary), work == "semantic")
