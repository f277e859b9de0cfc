"""How time and memory grow with the job. Each line ends with its ratios to the size before.

python tests/bench/scale.py [chain] [hosts] [seeds] [entities] [specs] [--sizes 10000 100000 1000000] [--keep FOLDER]
"""

import argparse
import contextlib
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import IFISH, RECORD_SPEC, UNLIMITED, measure, warm_up

HOSTS = 200
SMALL_SPEC = (
    "types: {tag: {key: [name]}}\nrules: {small: {input: word, output: {type: tag, value: '{{ input }}!'}}}"
)
SEEDED_SPEC = (
    "types: {n: {is: integer}}\nrules: {double: {input: n, output: {type: even, value: '{{ input * 2 }}'}}}"
)
INSTALLING = """
(defrule add [n n]
  (install (str n) {:rules {f"r{n}" {:input f"in{n}" :output {:type f"out{n}" :value "{{ input }}!"}}}}))
"""
# Every two records are an entity. In `clump`, all are one.
ENTITY_SPEC = """
types: {n: {is: integer}, pair: {key: [a]}, clump: {key: [a, b]}}
rules:
  pair: {input: n, output: {type: pair, fields: {a: "{{ input // 2 }}", n: "{{ input }}"}}}
  clump: {input: n, when: "{{ input % 10 == 0 }}", output: {type: clump, fields: {a: "{{ input // 20 }}", b: "{{ (input + 10) // 20 }}"}}}
"""


@contextlib.contextmanager
def endless():
    command = [sys.executable, Path(__file__).with_name("endless.py"), str(HOSTS)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        yield [f"http://127.0.0.1:{port}" for port in server.stdout.readline().split()]


def saved(name, text):
    Path(name).write_text(text)
    return name


def chain(size, bases):
    spec, base = saved("chain.yaml", RECORD_SPEC), f"{bases[0]}/{size}"
    start = ["run", spec, "--seed=id=0", f"--var=base={base}", *UNLIMITED]
    yield "first half", [*start, "--max-requests", size // 2]
    yield "resume half-way", ["run", *UNLIMITED, "--max-requests", 1]
    yield "second half", ["run", *UNLIMITED]
    yield "resume when done", ["run", *UNLIMITED]
    yield "why", ["why", size - 1]
    yield "why, by a field", ["why", f"Record {size - 1}"]
    yield "show record", ["show", "record"]
    yield "show", ["show"]
    yield "changes", ["changes", "--since=1d"]
    yield "load a small spec", ["load", saved("small.yaml", SMALL_SPEC)]
    yield "run after that", ["run"]
    yield "show as JSONL", ["show", "record", "--format=jsonl"]
    yield "export GraphML", ["export", "--format=graphml"]
    yield "retire all", ["unload", "record", "--retract"]


def hosts(size, bases):
    pages = size // 10
    seeds = saved("hosts.txt", "\n".join(f"{base}/{pages}/{n}.html" for n, base in enumerate(bases)))
    yield (
        "a tenth as many pages",
        ["run", "web", f"--seeds=url={seeds}", "--max-requests=none", "--max-depth=none"],
    )


def numbers(size):
    with Path("numbers.txt").open("w") as file:  # line by line, since a child's peak memory starts at ours
        file.writelines(f"{number}\n" for number in range(size))
    return "--seeds=n=numbers.txt"


def seeds(size, _):
    yield "run", ["run", saved("seeded.yaml", SEEDED_SPEC), numbers(size)]
    yield "resume", ["run"]
    yield "load a small spec", ["load", saved("small.yaml", SMALL_SPEC)]


def entities(size, _):
    yield "run", ["run", saved("entities.yaml", ENTITY_SPEC), numbers(size)]
    yield "show", ["show"]
    yield "show pair", ["show", "pair"]
    yield "show pair as JSONL", ["show", "pair", "--format=jsonl"]
    yield "show the one clump", ["show", "clump"]


def specs(size, _):
    """A thousandth as many, which a rule installs."""
    yield "install", ["run", saved("installing.hy", INSTALLING), numbers(max(1, size // 1000))]


def main():
    jobs = {job.__name__: job for job in (chain, hosts, seeds, entities, specs)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", default=list(jobs))
    parser.add_argument("--sizes", nargs="+", type=int, default=[10**4, 10**5, 10**6])
    parser.add_argument("--keep", type=Path, help="an empty folder, for the fish")
    arguments, before = parser.parse_args(), {}
    warm_up()
    with (
        tempfile.TemporaryDirectory() as folder,
        contextlib.chdir(arguments.keep or folder),
        endless() as bases,
    ):
        for job in arguments.jobs:
            for size in arguments.sizes:
                for step, words in jobs[job](size, bases):
                    cost = measure([*IFISH, *words, f"--fish={job}-{size}.fish"])
                    last, before[job, step] = before.get((job, step)), cost
                    growth = (
                        f"{cost.seconds / last.seconds:5.1f} {cost.megabytes / last.megabytes:4.1f}"
                        if last
                        else ""
                    )
                    print(
                        f"{job} {size:<9,} {step:22} {cost.seconds:7.2f} s {cost.megabytes:5.0f} MB {growth}",
                        flush=True,
                    )


if __name__ == "__main__":
    main()
