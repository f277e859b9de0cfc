"""Measures how papers are merged: how the time grows, and the recall on labelled search results.

python tests/bench/duplicates.py [RECORDS]    imports a tenth of so many made-up records, and then all of them
python tests/bench/duplicates.py FOLDER       scores each NAME.ris.xz there by NAME.papers, a number for each record
"""

import json
import lzma
import random
import subprocess
import sys
import tempfile
from itertools import accumulate
from pathlib import Path

from harness import IFISH, measure

GROWTH = 10
MOST = 13  # The large import may take this many times as long as the small one.


def made_up(count):
    """Yields a paper's number and a record, in RIS. Words and names are as unevenly common as real ones."""
    chance = random.Random(1)
    syllables = [
        first + second for first in "bcdfghklmnprstvz" for second in ("a", "e", "i", "o", "ur", "an")
    ]
    words = ["".join(chance.choices(syllables, k=chance.randint(2, 4))) for _ in range(20_000)]
    weights = list(accumulate(1 / (rank + 10) for rank in range(len(words))))

    def some(number):
        return chance.choices(words, cum_weights=weights, k=number)

    venues = [f"Journal of {' '.join(some(2)).title()}" for _ in range(2000)]
    records = []
    while len(records) < count:
        number = len(records)
        first = chance.randint(1, 2000)
        opening = chance.choice(["", "", "The effect of ", "A comparison of "])
        ending = chance.choice(["", "", "", ": a systematic review and meta-analysis"])
        paper = {
            "TI": opening + " ".join(some(chance.randint(5, 14))) + ending,
            "AU": "\nAU  - ".join(f"{name.title()}, {chance.choice('ABCJLM')}." for name in some(4)),
            "PY": chance.randint(2000, 2024),
            "T2": chance.choice(venues),
            "VL": chance.randint(1, 80),
            "IS": chance.randint(1, 12),
            "SP": f"{first}-{first + chance.randint(2, 14)}",
            "DO": f"10.5555/{number}",
            "AB": " ".join(some(120)),
        }
        flaws = [
            {"TI": paper["TI"].upper()},
            {"TI": paper["TI"] + ". [Review] [31 refs]"},
            {"TI": paper["TI"][:-2] + paper["TI"][-1]},
            {"PY": paper["PY"] + 1},
            {"T2": paper["T2"].replace("Journal of", "J"), "AB": ""},
        ]
        copies = [paper | flaw | {"DO": ""} for flaw in chance.sample(flaws, chance.choice([0, 0, 0, 1, 2]))]
        records += [(number, record) for record in (paper, *copies)]
    chance.shuffle(records)
    for number, record in records[:count]:
        yield number, "TY  - JOUR\n" + "".join(f"{t}  - {v}\n" for t, v in record.items() if v) + "ER  - \n\n"


def scored(name, text, papers):
    """Imports the RIS, prints the score, and returns the seconds of CPU that the import took."""
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "papers.ris")
        source.write_text(text)
        fish = ["--fish", Path(folder, "s.fish")]
        seconds = measure([*IFISH, "run", "scholarly", *fish, "--seeds", f"paper={source}"]).processor

        def rows(*command):
            done = subprocess.run(
                [*IFISH, *command, *fish, "--format=jsonl"], capture_output=True, check=True
            )
            return list(map(json.loads, done.stdout.splitlines()))

        listed = zip(papers, rows("records", "paper"), strict=True)
        kept = [paper for paper, row in listed if row["status"] == "kept"]
        recall = 1 - (len(kept) - len(set(kept))) / (len(papers) - len(set(papers)))
        lost = len(set(papers) - set(kept))
        questions = len(rows("questions"))
    print(
        f"{name}: {len(papers):,} records, recall {recall:.3f}, {lost} lost, {questions} asked, {seconds:.1f} s"
    )
    assert recall >= 0.99 and not lost and questions < len(papers) / 100
    return seconds


def main(given):
    if not given.isdigit():
        for labels in sorted(Path(given).glob("*.papers")):
            text = lzma.decompress(labels.with_suffix(".ris.xz").read_bytes()).decode()
            scored(labels.stem, text, labels.read_text().split())
        return
    seconds = []
    for count in (int(given) // GROWTH, int(given)):
        papers, texts = zip(*made_up(count), strict=True)
        seconds.append(scored("made up", "".join(texts), papers))
    print(f"ratio {seconds[1] / seconds[0]:.1f}")
    assert seconds[1] <= MOST * seconds[0]


if __name__ == "__main__":
    main(sys.argv[1] if sys.argv[1:] else "100000")
