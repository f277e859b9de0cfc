"""Takes a fish through random histories of a source that changes and breaks, and checks it after every run.

python tests/soak/histories.py [--histories 5000] [--seed 1] [--jobs 2] [--shrink]
python tests/soak/histories.py --replay '[Shape(paging="page"), Run(), Run(fault=Fault("404", at=1))]'
"""

import argparse
import functools
import gc
import sys
import time
import traceback
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))
from simulation.history import parsed, surroundings, written
from simulation.machine import simulate
from simulation.shrinking import claim_of, error_of, shrunk
from support import Server

SHARE = 100  # A process takes this many histories at a time, with a seed of their own.


@functools.cache
def server():
    gc.set_threshold(100_000, 10, 100)  # The command does the same.
    return Server()


def run_share(histories, seed):
    """Gives the number of histories, and the claim, the steps and the error of each that failed."""
    outcomes = simulate(server(), histories, seed)
    return len(outcomes), [(claim_of(error), steps, str(error)) for steps, error in outcomes if error]


def shortened(failure):
    claim, steps, _ = failure
    with surroundings():
        error = error_of(server(), steps)
        if not error:
            return failure
        steps, error = shrunk(server(), steps, error)
    return claim, steps, str(error)


def soak(histories, seed, jobs, examples, shrink):
    began = time.monotonic()
    sizes = [min(SHARE, histories - start) for start in range(0, histories, SHARE)]
    seeds = [f"{seed}/{number}" for number in range(len(sizes))]
    total = 0
    sorts = defaultdict(list)
    with ProcessPoolExecutor(jobs) as pool:
        for number, failures in pool.map(run_share, sizes, seeds):
            total += number
            for failure in failures:
                sorts[failure[0]].append(failure)
        held = total - sum(map(len, sorts.values()))
        print(f"{held:,} of {total:,} histories held, in {time.monotonic() - began:.0f} s", flush=True)
        for claim, failures in sorted(sorts.items()):
            print(f"\n{len(failures):,} times: {claim}")
            chosen = sorted(failures, key=lambda failure: len(written(failure[1])))[:examples]
            for _, steps, error in pool.map(shortened, chosen) if shrink else chosen:
                print(f"  --replay '{written(steps)}'\n    {error[:400]}", flush=True)
    return held == total


def show(text):
    trace = []
    with surroundings():
        error = error_of(server(), parsed(text), trace)
    print("\n".join(trace))
    if error:
        traceback.print_exception(
            error, limit=0 if isinstance(error, AssertionError) else None, file=sys.stdout
        )
    return error is None


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--histories", type=int, default=5000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--jobs", type=int, default=2, help="the number of processes")
    parser.add_argument("--examples", type=int, default=1, help="how many to print of each sort of failure")
    parser.add_argument(
        "--shrink", action="store_true", help="make those as short as possible, which is slow"
    )
    parser.add_argument("--replay", metavar="STEPS", help="go through one history, and print each run")
    options = vars(parser.parse_args())
    steps = options.pop("replay")
    has_held = show(steps) if steps else soak(**options)
    sys.exit(0 if has_held else 1)
