"""The focus benchmark: how much of a subject the finder gets for a budget, beside a breadth-first crawl.

python tests/bench/focus.py SHARED [--semantic] [--others | --tuning | --manual FOLDER | --cost] [--wiki FOLDER]
"""

import argparse
import contextlib
import resource
import statistics
import tempfile
from pathlib import Path

from harness import IFISH, measure, nginx, shown, warm_up
from wiki import Manual, Wiki, add_arguments, path_of


def cpu_seconds():
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def crawl(base, examples, budget, spec, *flags):
    """The paths fetched, the results in their order, and the CPU seconds."""
    seed, result = ("url", "page") if spec == "web" else ("example", "related")
    with tempfile.TemporaryDirectory() as folder:
        fish, before = Path(folder, "f.fish"), cpu_seconds()
        seeds = [f"--seed={seed}={base}{path}" for path in examples]
        measure([*IFISH, "run", spec, "--fish", fish, *seeds, "--max-requests", budget, *flags])
        seconds = cpu_seconds() - before
        fetched, ranked = ([path_of(row["url"]) for row in shown(fish, kind)] for kind in ("page", result))
    return fetched, ranked, seconds


def breadth_first(wiki, task):
    """`web` is no baseline: it prefers the pages that many link to."""
    order = wiki.breadth_first(task.examples)[: task.budget]
    return order, order


def scores(task, fetched, ranked):
    first = [path for path in ranked if path not in task.examples][: len(task.targets)]
    return [len(task.targets.intersection(found)) / len(task.targets) for found in (fetched, first)]


def compare(wiki, base, tasks, semantic):
    crawlers = {
        "breadth first": lambda task: breadth_first(wiki, task),
        "finder": lambda task: crawl(base, task.examples, task.budget, "finder")[:2],
    }
    if semantic:
        flags = ("finder", "--var", "semantic=true")
        crawlers["semantic"] = lambda task: crawl(base, task.examples, task.budget, *flags)[:2]
    print(f"{'recall, R-precision':42}", *(f"{name:14}" for name in crawlers))
    table = []
    for task in tasks:
        table.append([scores(task, *run(task)) for run in crawlers.values()])
        print(f"{task.subject[-42:]:42}", *(f"{r:.2f} {p:.2f}     " for r, p in table[-1]), flush=True)
    means = [
        [statistics.mean(values) for values in zip(*column, strict=True)]
        for column in zip(*table, strict=True)
    ]
    print(f"{'mean':42}", *(f"{r:.2f} {p:.2f}     " for r, p in means))


def cost(base, task):
    for budget in (250, 1000, 4000):
        (fetched, _, learning), (_, _, plain) = (
            crawl(base, task.examples, budget, s) for s in ("finder", "web")
        )
        print(
            f"{len(fetched)} pages: learning adds {(learning - plain) / len(fetched) * 1000:.1f} ms of CPU a page"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    add_arguments(parser)
    parser.add_argument("--semantic", action="store_true")
    parser.add_argument("--tuning", action="store_true", help="the subjects that chose the defaults")
    parser.add_argument("--cost", action="store_true", help="measure CPU instead")
    parser.add_argument("--manual", type=Path, help="a folder of HTML to crawl instead")
    arguments = parser.parse_args()
    warm_up()
    web = contextlib.nullcontext(Manual(arguments.manual)) if arguments.manual else Wiki.built(arguments)
    with web as wiki, nginx(wiki.site) as base:
        if arguments.cost:
            cost(base, wiki.tasks()[0])
        else:
            tasks = wiki.tasks_for_tuning() if arguments.tuning else wiki.tasks(arguments.others)
            compare(wiki, base, tasks, arguments.semantic)
