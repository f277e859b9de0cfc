"""Times joins, de-duplication, SQL and exports, each against something else of the same run.

    python tests/bench/entities.py [joins] [shared] [duplicates] [sql] [exports] [--orders 100000] [--entities 1000000]

It needs nginx.
"""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path

from harness import IFISH, UNLIMITED, measure, nginx, warm_up

SHOP = {"types": {"order": {"key": "id"}, "product": {"key": "sku"}}}
PLAIN = {"input": "order", "output": {"type": "line", "fields": {"order": "id", "of": "quantity"}}}
JOIN = {
    "input": "order",
    "with": {"product": {"type": "product", "where": {"sku": "{{ input.sku }}"}}},
    "output": {"type": "line", "fields": {"order": "id", "of": "{{ with.product.stock }}"}},
}
PAPERS = """
types: {paper: {key: doi}}
services:
  papers:
    request: "{{ vars.base }}/0.json"
    paginate: {by: next, json: next}
    output: {type: paper, json: items}
"""


def lines(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def runs(fish):
    return json.loads(subprocess.check_output([*IFISH, "stats", "--fish", fish, "--format=jsonl"]))["runs"]


def joins(arguments, scratch):
    def run(name, rule, count):
        orders = lines(
            scratch / "o.jsonl",
            ({"id": n, "sku": f"p{n * 7 % count}", "quantity": n % 5} for n in range(count)),
        )
        products = lines(scratch / "p.jsonl", ({"sku": f"p{n}", "stock": n % 9} for n in range(count)))
        spec = lines(scratch / "shop.json", [SHOP | {"rules": {"r": rule}}])
        seeds = [f"--seeds=order={orders}", *([f"--seeds=product={products}"] if rule is JOIN else [])]
        return measure([*IFISH, "run", spec, "--fish", scratch / f"{name}.fish", *seeds]).processor

    count, fish = arguments.orders, scratch / "join.fish"
    plain, tenth, whole = (
        run("plain", PLAIN, count),
        run("tenth", JOIN, count // 10),
        run("join", JOIN, count),
    )
    before = runs(fish)
    measure([*IFISH, "run", "--fish", fish, '--seed=product:={"sku": "p7", "stock": -1}'])
    print(
        f"join of {count:,} orders and products: {whole:.1f} s of CPU, {whole / plain:.1f} times a plain rule on the orders alone, "
        f"{whole / tenth:.1f} times a tenth as many; one changed product: {runs(fish) - before} run again"
    )


def shared(arguments, scratch):
    """Many orders join the best of many products, and each gives a record of one shop."""
    rules = {
        "pick": {
            "input": "order",
            "with": {"best": {"type": "product", "where": {"kind": "{{ input.kind }}"}}},
            "output": {"type": "pick", "value": "{{ input.id }} {{ with.best.sku }}"},
        },
        "shop": {"input": "order", "output": {"type": "shop", "fields": {"id": "{{ 'S' }}", "last": "id"}}},
        "mail": {"input": "shop", "output": {"type": "mail", "value": "{{ input.id }}@example.org"}},
    }

    def run(count):
        orders = lines(scratch / "o.jsonl", ({"id": n, "kind": n % 5} for n in range(1, count + 1)))
        products = lines(scratch / "p.jsonl", ({"sku": f"p{n}", "kind": n % 5} for n in range(count)))
        types = SHOP["types"] | {"shop": {"key": "id"}}
        spec = lines(scratch / "shared.json", [{"types": types, "rules": rules}])
        fish = ["--fish", scratch / f"shared-{count}.fish"]
        running = measure(
            [*IFISH, "run", spec, *fish, f"--seeds=order={orders}", f"--seeds=product={products}"]
        )
        table = measure([*IFISH, "table", "order", "mail", "--format=csv", *fish])
        return running.processor, table.processor

    count = arguments.orders // 5
    for work, tenth, whole in zip(("run", "table"), run(count // 10), run(count), strict=True):
        print(f"{work} for {count:,} orders: {whole:.1f} s of CPU, {whole / tenth:.1f} times a tenth as many")


def duplicates(arguments, scratch):
    """Two files, of which the second has no DOIs, and repeats half of the first."""

    def run(count):
        half, fish = count // 2, ["--fish", scratch / f"{count}.fish"]
        first = (
            {"doi": f"10.5555/{n}", "title": f"On {n}", "year": 2019, "authors": ["Ada Marsh"]}
            for n in range(half)
        )
        second = ({"title": f"[ON {n * 2}].", "year": "2019", "authors": "Marsh AB"} for n in range(half))
        seeds = [
            f"--seeds=paper={lines(scratch / f'{n}.jsonl', some)}" for n, some in enumerate((first, second))
        ]
        merging = measure([*IFISH, "run", "scholarly", *fish, *seeds]).seconds
        total = subprocess.check_output([*IFISH, "records", "paper", "--summary", "--format=jsonl", *fish])
        assert json.loads(total.splitlines()[-1])["duplicates"] == count // 4
        return merging, measure([*IFISH, "records", "paper", "--format=csv", *fish]).seconds

    for work, tenth, whole in zip(
        ("merging", "listing"), run(arguments.orders // 10), run(arguments.orders), strict=True
    ):
        print(f"{work} {arguments.orders:,} papers: {whole:.1f} s, {whole / tenth:.1f} times a tenth as many")


def gather(count, scratch):
    (folder := scratch / str(count)).mkdir()
    for page in range(count // 1000):
        numbers = range(page * 1000, page * 1000 + 1000)
        items = [
            {
                "doi": f"10.5555/{n}",
                "title": f"On the number {n}",
                "venue": f"Venue {n % 97}",
                "year": 1950 + n % 70,
            }
            for n in numbers
        ]
        lines(
            folder / f"{page}.json",
            [{"items": items, "next": f"{page + 1}.json" if numbers.stop < count else None}],
        )
    (scratch / "papers.yaml").write_text(PAPERS)
    with nginx(folder) as base:
        fish = ["--fish", scratch / f"{count}.fish"]
        return fish, measure(
            [*IFISH, "run", scratch / "papers.yaml", *fish, f"--var=base={base}", *UNLIMITED]
        ).seconds


def sql(arguments, scratch):
    fish, gathering = gather(arguments.entities, scratch)
    cost = measure([*IFISH, "sql", "select venue, count(*), avg(year) from paper group by 1", *fish])
    print(
        f"group by over {arguments.entities:,}: {cost.seconds:.1f} s, 1/{gathering / cost.seconds:.0f} of gathering them ({gathering:.0f} s)"
    )


def exports(arguments, scratch):
    small, large = (gather(count, scratch)[0] for count in (arguments.orders // 5, arguments.orders * 2))
    commands = [["show", "paper", "--limit=none", *more] for more in ([], ["--format=csv"], ["--sort=-year"])]
    for command in commands + [
        ["export", scratch / f"out.{ending}", "--type=paper"] for ending in ("xlsx", "sqlite", "parquet")
    ]:
        few, many = (measure([*IFISH, *command, *fish]) for fish in (small, large))
        print(
            f"{' '.join(Path(word).name for word in command)}: {arguments.orders * 2:,} rows in {many.seconds:.1f} s and "
            f"{many.megabytes:.0f} MB, {many.megabytes / few.megabytes:.2f} times the memory of a tenth as many"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("works", nargs="*", default=["joins", "shared", "duplicates", "sql", "exports"])
    parser.add_argument("--orders", type=int, default=100_000)
    parser.add_argument("--entities", type=int, default=1_000_000)
    given = parser.parse_args()
    warm_up()
    for work in given.works:
        with tempfile.TemporaryDirectory() as folder:
            {"joins": joins, "shared": shared, "duplicates": duplicates, "sql": sql, "exports": exports}[
                work
            ](given, Path(folder))
