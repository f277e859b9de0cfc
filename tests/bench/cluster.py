"""PDF text through `web` on one Ray worker and on two, and the owner's ceiling.

    python tests/bench/cluster.py [PDFS]

Each run is timed from its first request to its last finding, so without the start of Ray.
"""

import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness import nginx

from ifish_lang import Fish
from ifish_lang.plugins.ray.connection import local_instance

TARGET = 1.5
PAGES = 200
RECORDS = 10_000
LIMITS = {"max_requests": "none", "max_depth": "none", "concurrency": 32, "per_host": 32}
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


def workers_cpu():
    """The CPU seconds of each Ray worker that works in this folder."""
    seconds = {}
    for process in Path("/proc").glob("[0-9]*"):
        try:
            if (process / "cmdline").read_bytes().startswith(b"ray::Worker") and (process / "cwd").samefile(
                "."
            ):
                fields = (process / "stat").read_text().rpartition(")")[2].split()
                seconds[process.name] = (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
        except OSError:
            continue
    return seconds


def measure(spec, base, count, workers, address):
    """In a process of its own. It prints seconds, the owner's CPU seconds, and each worker's."""
    count, workers = int(count), int(workers)
    kind, wanted = ("url", "page") if spec == "web" else ("id", "name")
    values = [f"{base}/{n}.pdf" if spec == "web" else n for n in range(count + 8)]
    with Fish(f"{wanted}-{workers}.fish") as fish:
        fish.start(spec, **LIMITS, **({"ray": address, "workers": workers} if workers else {}))
        while len(workers_cpu()) < workers:
            time.sleep(0.1)
        for value in values[count:]:  # until each worker has started, and compiled the specs
            fish.add(kind, value)
            fish.wait()
            time.sleep(0.2 * bool(workers))
        before, began, owner = workers_cpu(), time.perf_counter(), time.process_time()
        fish.add(kind, *values[:count])
        fish.wait()
        seconds, owner = time.perf_counter() - began, time.process_time() - owner
        print(seconds, owner, *(after - before.get(pid, 0) for pid, after in workers_cpu().items()))
        assert len(list(fish.show(wanted))) == len(values)


def run(label, *arguments):
    command = [sys.executable, __file__, "measure", *map(str, arguments)]
    seconds, owner, *workers = map(float, subprocess.check_output(command, timeout=100).split())
    each = " + ".join(f"{cpu:.1f}" for cpu in workers) or "0"
    print(f"{label:22} {seconds:5.1f} s   CPU: owner {owner:.1f} s, workers {each} s", flush=True)
    return seconds, owner, workers


def main(count=48):
    count = int(count)
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for number in range(count + 8):
            Path(f"{number}.pdf").write_text(pdf(number))
        for number in range(RECORDS + 8):
            Path(f"{number}.json").write_text(f'{{"name": "record {number}"}}')
        with nginx(folder) as base, local_instance(2) as address:
            Path("records.yaml").write_text(RECORD_SPEC % base)
            one = run("PDFs, one worker", "web", base, count, 1, address)
            two = run("PDFs, two workers", "web", base, count, 2, address)
            alone = run("records, one process", "records.yaml", base, RECORDS, 0, address)
            records = run("records, one worker", "records.yaml", base, RECORDS, 1, address)
    print(f"Two workers are {one[0] / two[0]:.2f} times as fast as one (target: {TARGET}).")
    print(f"By the CPU time of the busiest worker: {max(one[2]) / max(two[2]):.2f} times.")
    print(f"The owner's ceiling: {RECORDS / records[1]:,.0f} applications for each second of its CPU.")
    print(f"One process without Ray: {RECORDS / alone[1]:,.0f}.")
    return one[0] / two[0] < TARGET


if __name__ == "__main__":
    sys.exit(measure(*sys.argv[2:]) if sys.argv[1:2] == ["measure"] else main(*sys.argv[1:]))
