"""Seeds a small and a large file of each kind, and compares their peak memory. Usage: seeding.py [ROWS]"""

import json
import sys
import tempfile
from pathlib import Path

from harness import IFISH, measure

GROWTH = 4  # The large file has this many times the rows of the small one.
MOST = 1.5  # Its peak may be this many times as high, since SQLite's cache grows up to its own limit.
KINDS = {
    "csv": (
        "id,name,city,qty,price\n",
        lambda n: f"{n},Customer {n},Town {n % 999},{n % 50},{n % 1000}.50\n",
    ),
    "jsonl": ("", lambda n: json.dumps({"id": n, "name": f"Customer {n}", "qty": n % 50}) + "\n"),
    "txt": ("", lambda n: f"Customer {n}\n"),
}


def cost(ending, count):
    header, row = KINDS[ending]
    with tempfile.TemporaryDirectory() as folder:
        spec = Path(folder, "s.yaml")
        spec.write_text("{}" if ending == "txt" else "types: {order: {key: id}}")
        seeds = Path(folder, f"orders.{ending}")
        with seeds.open("w") as file:
            file.write(header)
            file.writelines(map(row, range(count)))
        return measure([*IFISH, "run", spec, "--fish", Path(folder, "s.fish"), "--seeds", f"order={seeds}"])


def main(count):
    ratios = []
    for ending in KINDS:
        small = cost(ending, count // GROWTH)
        large = cost(ending, count)
        ratios.append(large.megabytes / small.megabytes)
        print(
            f"{ending}: {small.megabytes:.0f} MB, and {large.megabytes:.0f} MB for {GROWTH} times the rows: "
            f"ratio {ratios[-1]:.2f}; {count / large.processor:,.0f} rows for each second of CPU"
        )
    assert max(ratios) <= MOST


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1_000_000)
