"""Times whole commands with `--ray` against one process, and with two workers against one.

    python tests/bench/cluster.py [PDFS [RECORDS [ROUNDS]]]

It needs two idle cores. Each time is the best of the rounds, and includes the start of Ray.
"""

import os
import random
import sys
import tempfile
import time
from pathlib import Path

from harness import IFISH, UNLIMITED, measure, nginx, shown, warm_up

LEAST_AGAINST_ONE_PROCESS = 0.9
LEAST_AGAINST_ONE_WORKER = 1.5
PAGES = 200
SHARE_OF_FEW = 12  # So few PDFs are done about when Ray has started, which is its worst case.
SECONDS_FOR_RAY_TO_END = 3
RECORD_SPEC = (
    "services: {record: {input: id, request: '%s/{{ input }}.json', output: {type: name, json: name}}}"
)


def pdf(number):
    """Made-up words, 60 lines on each page."""
    words = random.Random(number).choices(["fish", "reef", "current", "tide", "coral", "kelp"], k=60 * 14)
    lines = "".join(f"({' '.join(words[i : i + 14])}) '\n" for i in range(0, len(words), 14))
    text = f"BT /F 9 Tf 12 TL 40 780 Td (Report {number}) Tj\n{lines}ET"
    font = "<</Font <</F <</Type /Font /Subtype /Type1 /BaseFont /Helvetica>>>>>>"
    objects = [
        "<</Type /Catalog /Pages 2 0 R>>",
        f"<</Type /Pages /Count {PAGES} /Kids [{' '.join(f'{4 + i} 0 R' for i in range(PAGES))}]>>",
        f"<</Length {len(text)}>>\nstream\n{text}\nendstream",
        *[f"<</Type /Page /Parent 2 0 R /MediaBox [0 0 595 842] /Resources {font} /Contents 3 0 R>>"] * PAGES,
    ]
    body, table = "%PDF-1.4\n", "0000000000 65535 f \n"
    for index, content in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{index} 0 obj\n{content}\nendobj\n"
    size = len(objects) + 1
    return (
        f"{body}xref\n0 {size}\n{table}trailer <</Size {size} /Root 1 0 R>>\nstartxref\n{len(body)}\n%%EOF\n"
    )


def seconds_of(job, flags):
    """Runs the job in a new fish, checks that it has found everything, and returns its wall time."""
    spec, seed_type, seeds, wanted = job
    with tempfile.TemporaryDirectory() as folder:
        fish = Path(folder, "f.fish")
        seed_file = Path(folder, "seeds.txt")
        seed_file.write_text("\n".join(seeds))
        cost = measure(
            [*IFISH, "run", spec, f"--seeds={seed_type}={seed_file}", "--fish", fish, *UNLIMITED, *flags]
        )
        assert "without Ray" not in cost.said, cost.said
        assert len(shown(fish, wanted)) == len(seeds)
    if flags:
        time.sleep(SECONDS_FOR_RAY_TO_END)
    return cost.seconds


def best_times(label, job, worker_counts, rounds):
    """Returns the best time for each number of workers, where 0 stands for a run without Ray."""
    times = {workers: [] for workers in worker_counts}
    for _ in range(rounds):
        for workers in worker_counts:
            flags = ["--ray", "--workers", workers] if workers else []
            times[workers].append(seconds_of(job, flags))
    best = {workers: min(seconds) for workers, seconds in times.items()}
    for workers, seconds in best.items():
        way = f"--ray --workers {workers}" if workers else "one process"
        print(f"{label:16} {way:18} {seconds:6.1f} s", flush=True)
    return best


def main(pdfs=240, records=20_000, rounds=2):
    warm_up()
    with tempfile.TemporaryDirectory() as folder, nginx(folder) as base:
        os.chdir(folder)
        for number in range(pdfs):
            Path(f"{number}.pdf").write_text(pdf(number))
        for number in range(records):
            Path(f"{number}.json").write_text(f'{{"name": "record {number}"}}')
        Path("records.yaml").write_text(RECORD_SPEC % base)
        ids = [str(number) for number in range(records)]
        urls = [f"{base}/{number}.pdf" for number in range(pdfs)]
        few_urls = urls[::SHARE_OF_FEW]
        light = best_times(f"{records} records", ("records.yaml", "id", ids, "name"), (0, 2), rounds)
        few = best_times(f"{len(few_urls)} PDFs", ("web", "url", few_urls, "page"), (0, 2), rounds)
        many = best_times(f"{pdfs} PDFs", ("web", "url", urls, "page"), (0, 1, 2), rounds)
    ratios = [
        ("Records, against one process", light[0] / light[2], LEAST_AGAINST_ONE_PROCESS),
        ("Few PDFs, against one process", few[0] / few[2], LEAST_AGAINST_ONE_PROCESS),
        ("Many PDFs, against one process", many[0] / many[2], LEAST_AGAINST_ONE_PROCESS),
        ("Many PDFs, against one worker", many[1] / many[2], LEAST_AGAINST_ONE_WORKER),
    ]
    for label, ratio, least in ratios:
        print(f"{label}: two workers are {ratio:.2f} times as fast (at least {least}).")
    return any(ratio < least for _, ratio, least in ratios)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
