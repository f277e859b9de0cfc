"""Times this checkout against an earlier commit, in turn, and checks that both find the same facts and links.

    python tests/bench/against_release.py SHARED COMMIT [--rounds 5] [crawl] [chain] [papers]

SHARED holds webs/ and services/. It needs nginx.
"""

import argparse
import contextlib
import sqlite3
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

from harness import IFISH, RECORD_SPEC, UNLIMITED, measure, nginx, warm_up, write_records
from recorded import DOI, Recordings

CHECKOUT = Path(__file__).parents[2]


def installed(commit, scratch):
    """The command of that commit."""
    (source := scratch / "source").mkdir()
    subprocess.run(
        ["tar", "-xC", source], input=subprocess.check_output(["git", "archive", commit], cwd=CHECKOUT)
    )
    pip = [
        sys.executable,
        "-m",
        "pip",
        "install",
        "--quiet",
        "--no-deps",
        "--target",
        scratch / "release",
        source,
    ]
    subprocess.run(pip, check=True, stderr=subprocess.DEVNULL)
    command = ["env", f"PYTHONPATH={scratch / 'release'}", sys.executable, "-P", *IFISH[1:]]
    subprocess.run([*command, "check", "web"], check=True, stdout=subprocess.DEVNULL)
    return command


def contents(fish):
    """Without opening it as a fish, which would migrate it."""
    with contextlib.closing(sqlite3.connect(fish)) as db:
        live = db.execute(
            "SELECT f.id, type, data FROM fact f JOIN chunk c ON c.id = chunk WHERE retired IS NULL"
        )
        facts = {number: fact for number, *fact in live}
        links = db.execute(
            "SELECT source, name, target FROM link JOIN rule r ON r.id = rule WHERE retired IS NULL"
        )
        return {(*facts[source], rule, *facts[target]) for source, rule, target in links if source in facts}


@contextlib.contextmanager
def task(work, shared, scratch):
    if work == "papers":
        with Recordings(shared / "services").served() as bases:
            yield ["papers", f"--seed=doi={DOI}", "--max-depth=0", *bases]
    elif work == "crawl":
        subprocess.run(
            [sys.executable, shared / "webs/build_wiki.py", scratch], check=True, stdout=subprocess.DEVNULL
        )
        with nginx(scratch / "site") as base:
            yield ["web", f"--seed=url={base}/wiki/United_States.html", *UNLIMITED]
    else:
        write_records(scratch / "records", 10_000)
        (scratch / "chain.yaml").write_text(RECORD_SPEC)
        with nginx(scratch / "records") as base:
            yield [scratch / "chain.yaml", f"--var=base={base}", "--seed=id=0", *UNLIMITED]


def compare(work, commands, arguments, scratch):
    seconds, found = {name: [] for name in commands}, {}
    with task(work, arguments.shared, scratch) as words:
        for number in range(arguments.rounds):
            for name in sorted(commands, reverse=number % 2):
                fish = scratch / f"{work}-{name}-{number}.fish"
                seconds[name].append(measure([*commands[name], "run", *words, "--fish", fish]).seconds)
                found[name] = found.get(name) or contents(fish)
    ratios = [then / now for then, now in zip(seconds["then"], seconds["now"], strict=True)]
    differing = found["then"] ^ found["now"]
    print(
        f"{work}: {len(found['now']):,} links, of which {len(differing):,} differ; {median(seconds['then']):.2f} s then, "
        f"{median(seconds['now']):.2f} s now: {median(ratios):.2f} times as fast ({min(ratios):.2f} to {max(ratios):.2f})",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path)
    parser.add_argument("commit")
    parser.add_argument("works", nargs="*", default=["crawl", "chain", "papers"])
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_intermixed_args()
    warm_up()
    with tempfile.TemporaryDirectory() as scratch:
        commands = {"then": installed(arguments.commit, Path(scratch)), "now": IFISH}
        for work in arguments.works:
            compare(work, commands, arguments, Path(scratch))


if __name__ == "__main__":
    main()
