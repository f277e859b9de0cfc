"""Measures what `--first` spends, as a multiple of what the best fixed order would: python tests/bench/waterfall.py"""

import contextlib
import sys
import tempfile
import time
from itertools import permutations
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))

from providers import companies, known, least_cost, requests, serve
from support import Server

from ifish_lang import Fish

USUAL = {"a": 0.1, "b": 0.5, "c": 0.9}
CASES = {
    "independent": {"shares": USUAL},
    "close shares": {"shares": {"a": 0.3, "b": 0.45, "c": 0.6}},
    "nested": {"shares": {"a": 0.3, "b": 0.6, "c": 0.8}, "overlap": "nested"},
    "disjoint": {"shares": {"a": 0.1, "b": 0.3, "c": 0.6}, "overlap": "disjoint"},
    "costs 1, 3 and 10": {"shares": {"a": 0.05, "b": 0.6, "c": 0.9}, "costs": {"a": 1, "b": 3, "c": 10}},
    "best and worst swap": {"shares": USUAL, "later": {"a": 0.9, "b": 0.5, "c": 0.1}},
    "batches of 10": {"shares": USUAL, "batch": 10},
    "batches of 50": {"shares": USUAL, "batch": 50},
}


def measure(count, seed, order, shares, overlap="independent", costs=None, batch=1, later=None):
    """Returns the ratio for one order of the spec. With `later`, the list is twice as long, and changes halfway."""
    rows = companies(count)
    knows = known(rows, shares, seed, overlap)
    best = least_cost(rows, knows, costs, batch)
    if later:
        more = companies(count, count)
        knows_more = known(more, later, seed + 100)
        best += least_cost(more, knows_more)
        knows = {name: knows[name] | knows_more[name] for name in knows}
        rows += more
    with (
        tempfile.TemporaryDirectory() as folder,
        contextlib.chdir(folder),
        contextlib.closing(Server()) as server,
    ):
        serve(server, {name: knows[name] for name in order}, costs, batch)
        with Fish("providers.fish") as fish:
            fish.run("providers.yaml", seeds={"company": rows}, want="email", first=True)
            assert fish.counts()["email"] == len(set().union(*knows.values()))
        return sum(n * (costs or {}).get(name, 1) for name, n in requests(server).items()) / best


if __name__ == "__main__":
    rows = int(sys.argv[1]) if sys.argv[1:] else 400
    for title, case in CASES.items():
        if any(word in title for word in sys.argv[2:] or [""]):
            began = time.process_time()
            ratios = [measure(rows, seed, order, **case) for seed, order in enumerate(permutations("abc"))]
            seconds = (time.process_time() - began) / len(ratios)
            print(
                f"{title:22} mean {sum(ratios) / len(ratios):.3f}  worst {max(ratios):.3f}  {seconds:.1f} s of CPU"
            )
