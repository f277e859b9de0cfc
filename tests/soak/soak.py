"""Runs a paged chain and a crawl through faults, and holds each fish against a clean run's. See docs/internals/faults.md."""

import argparse
import contextlib
import gzip
import os
import random
import re
import resource
import signal
import socket
import struct
import subprocess
import sys
import tempfile
import threading
import time
import traceback
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))
import integrity
import postgres
from support import COMMAND, Server, failures, reply, write

SPEC = """
    use: [web]
    limits: {max-requests: none, max-depth: none, timeout: 2s, max-size: 1MB}
    types: {item: {key: id}}
    seeds: [shelf: $SHELVES, url: "$SITE/page/0"]
    services:
      items:
        input: shelf
        request: "$API/shelf/{{ input }}"
        paginate: {by: cursor, json: next, param: after}
        output: {type: item, json: items, fields: {id: id, maker: {json: maker, type: maker}}}
      maker:
        input: maker
        request: "$API/maker/{{ input }}"
        output: [{type: town, json: town}, {type: maker, json: partner}]
"""
SHELVES = 4
BOMB = gzip.compress(bytes(2**24)) * 64  # a gigabyte
FAULTS = ("reset", "stall", "drip", "slow drip", "too short", "too long", "cut chunks", "429", "500", "bomb")


class World:
    """Two made-up servers, which together take about `size` requests."""

    def __init__(self, size, seed):
        self.size, self.seed = size // 3, seed
        self.fault_share, self.faults, self.asked = 0.0, Counter(), Counter()
        self.requests, self.pace = 0, 0.0
        self._arrival = threading.Condition()
        self.api, self.site = Server(), Server()
        self.api["/shelf/*"] = lambda seen: self._answer(seen, self._shelf(seen))
        self.api["/maker/*"] = lambda seen: self._answer(seen, self._maker(int(seen.last)))
        self.site["/page/*"] = lambda seen: self._answer(seen, self._page(int(seen.last)))

    def _shelf(self, seen):
        after = int(seen.query.get("after", 0))
        first = (after * SHELVES + int(seen.last)) * 5
        items = [{"id": n, "maker": n * 7 % self.size} for n in range(first, first + 8)]
        return {"items": items, "next": after + 1 if after + 1 < self.size // SHELVES else None}

    def _maker(self, n):
        return {"town": f"town {n % 50}", "partner": (n * 3 + 1) % self.size}

    def _page(self, n):
        chance = random.Random(n)
        targets = [2 * n + 1, 2 * n + 2, *(chance.randrange(self.size) for _ in range(6))]
        links = "".join(f'<a href="/page/{to % self.size}">Page {to}</a> ' for to in targets)
        return f"<title>Page {n}</title><p>{chance.randbytes(1500).hex(' ', 4)}</p>{links}"

    def _answer(self, seen, content):
        with self._arrival:
            self.requests += 1
            self.asked[seen.target] += 1
            chance = random.Random(f"{self.seed} {seen.target} {self.asked[seen.target]}")
            fault = chance.random() < self.fault_share and chance.choice(FAULTS)
            self.faults[fault] += 1
            self._arrival.notify_all()
        time.sleep(self.pace)
        return misbehave(fault, seen, reply(content)) if fault else content

    def wait_for(self, more, process):
        """Until so many more requests have come. False if the process ends first."""
        with self._arrival:
            goal = self.requests + more
            while self.requests < goal and process.poll() is None:
                self._arrival.wait(0.05)
        return process.poll() is None


def misbehave(fault, seen, proper):
    _, headers, body = proper
    if fault in ("429", "500"):
        return reply("later", int(fault), **({"Retry_After": 1} if fault == "429" else {}))
    if fault == "bomb":
        return reply(BOMB, type=headers["Content-Type"], Content_Encoding="gzip")
    length = len(body) + 10 if fault == "too long" else len(body) // 2 if fault == "too short" else len(body)
    framing = "Transfer-Encoding: chunked" if fault == "cut chunks" else f"Content-Length: {length}"
    head = f"HTTP/1.1 200 OK\r\nContent-Type: {headers['Content-Type']}\r\n{framing}\r\n\r\n".encode()
    if fault == "stall":
        time.sleep(3)
    elif fault == "reset":
        seen.wire.write(head + body[:10])
        seen.wire._sock.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        os.close(seen.wire._sock.detach())
    elif fault == "cut chunks":
        seen.wire.write(head + b"a\r\n" + body[:10] + b"\r\n")
    elif fault.endswith("drip"):
        seen.wire.write(head)
        for part in range(10):
            time.sleep(0.3 if fault == "slow drip" else 0.02)
            seen.wire.write(body[len(body) * part // 10 : len(body) * (part + 1) // 10])
    else:
        seen.wire.write(head + body)
    return None


def start(fish, *flags, **options):
    words = [*COMMAND, "run", "soak.yaml", "--fish", str(fish), *flags]
    return subprocess.Popen(words, stderr=subprocess.PIPE, text=True, **options)


def finish(process, *statuses):
    said = process.communicate(timeout=900)[1]
    assert process.returncode in (statuses or (0,)) and "Traceback" not in said, (process.returncode, said)
    return said


def bad_servers(world, fish, options):
    world.asked, world.faults, world.fault_share = Counter(), Counter(), options.fault_share
    runs = 0
    try:
        while not runs or failures("--fish", fish):
            runs += 1
            assert runs < 30, "the failures do not end"
            finish(start(fish, "--retry-failed"), 0, 1)
    finally:
        world.fault_share = 0.0
    assert all(world.faults[fault] for fault in FAULTS), "some fault never came; raise --size"
    return f"{sum(world.faults[fault] for fault in FAULTS)} faults, {runs} runs"


def kills(world, fish, options):
    """One in ten comes during start-up, and the others at a moment after requests have begun."""
    chance = random.Random(options.seed)
    stride = max(1, options.size // options.kills)
    world.pace = 0.02  # so that a run commits, and has requests under way, without getting far
    try:
        for kill in range(options.kills):
            process = start(fish)
            if kill % 10 == 0:
                time.sleep(chance.uniform(0.05, 0.4))
            else:
                world.wait_for(chance.randint(1, stride), process)
                time.sleep(chance.uniform(0, 0.03))
            process.kill()
            finish(process, -signal.SIGKILL)
            if kill % 10 == 9:
                assert not integrity.problems(fish)
    finally:
        world.pace = 0.0
    kept = len(integrity.contents(fish)[0])
    finish(start(fish))
    return f"{options.kills} kills, with {kept:,} facts kept by the last"


def full_disk(world, fish, options):
    """The room grows by uneven steps, so that it ends at another write each time."""
    chance, room, stops = random.Random(options.seed), 4096, 0
    with small_disk(fish.parent) as (kind, limit):
        while True:
            process = start(fish, preexec_fn=limit(room))
            said = finish(process, 0, 1)
            if process.returncode == 0:
                break
            assert re.search("disk (is )?full", said), said
            stops, room = stops + 1, int(room * chance.uniform(1.3, 2))
        assert not failures("--fish", fish)
    return f"{stops} stops, on {kind}"


@contextlib.contextmanager
def small_disk(folder):
    """Gives a function that sets the room, and gives what the child must do before it starts."""
    if subprocess.run(["mount", "-t", "tmpfs", "tmpfs", folder], capture_output=True).returncode:
        yield "RLIMIT_FSIZE", lambda room: lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
        return

    def resize(room):
        subprocess.run(["mount", "-o", f"remount,size={room}", folder], check=True)

    try:
        yield "a tmpfs", resize
        files = {path: path.read_bytes() for path in folder.iterdir()}
    finally:
        subprocess.run(["umount", folder], check=True)
    for path, content in files.items():
        path.write_bytes(content)


def two_owners(world, fish, options):
    """Pairs start at one moment, the first on a fish that does not exist yet."""
    before, refused = world.requests, 0
    world.pace = 0.02
    try:
        for budget in [options.size // (options.races + 1)] * options.races:
            for process in [start(fish, "--max-requests", str(budget)) for _ in range(2)]:
                said = finish(process, 0, 1)
                assert process.returncode == 0 or "already being run by" in said, said
                refused += process.returncode
    finally:
        world.pace = 0.0
    finish(start(fish))
    assert refused, "they never met"
    assert world.requests - before == world.needed, "something was asked for twice"
    return f"{options.races} races, {refused} refusals, no request twice"


def restarts(world, fish, options):
    """The server goes away under a run, in turn cleanly and as in a crash."""
    chance = random.Random(options.seed)
    for restart in range(options.restarts):
        process = start(fish)
        assert world.wait_for(chance.randint(1, options.size // (2 * options.restarts)), process)
        options.cluster.restart("immediate" if restart % 2 else "fast")
        said = finish(process, 1)
        assert "What was committed is safe" in said, said
    finish(start(fish))
    return f"{options.restarts} restarts"


ON_A_FILE = [bad_servers, kills, full_disk, two_owners]
ON_POSTGRES = [kills, restarts, two_owners]


def judge(scenario, world, fish, options, clean):
    began = time.monotonic()
    try:
        said = scenario(world, fish, options)
    except AssertionError:
        print(f"FAILED {scenario.__name__}", traceback.format_exc(), sep="\n", flush=True)
        return False
    found = integrity.problems(fish)[:5]
    for name, wanted, got in zip(("facts", "links"), clean, integrity.contents(fish), strict=True):
        for word, odd in (("missing", wanted - got), ("extra", got - wanted)):
            found += [f"{len(odd)} {name} {word}, such as {min(odd, key=str)}"] if odd else []
    store = "PostgreSQL" if "://" in str(fish) else "file"
    verdict = "FAILED" if found else "ok"
    print(
        f"{verdict:6} {scenario.__name__} ({store}): {said}; {time.monotonic() - began:.0f} s",
        *found,
        sep="\n    ",
        flush=True,
    )
    return not found


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--size", type=int, default=6000, help="requests of a clean run")
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--postgres-kills", type=int, default=20)
    parser.add_argument("--restarts", type=int, default=4)
    parser.add_argument("--races", type=int, default=5)
    parser.add_argument("--fault-share", type=float, default=0.03, help="of the requests")
    parser.add_argument(
        "--only", default="", help="a regular expression, searched for in names such as `file kills`"
    )
    options = parser.parse_args()
    os.environ["no_proxy"] = "*"
    world = World(options.size, options.seed)
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        write("soak.yaml", SPEC, API=world.api.url, SITE=world.site.url, SHELVES=list(range(SHELVES)))
        finish(start("clean.fish"))
        clean, world.needed = integrity.contents("clean.fish"), world.requests
        assert not integrity.problems("clean.fish") and not failures("--fish", "clean.fish")
        print(
            f"A clean run: {world.needed:,} requests, {len(clean[0]):,} facts, {len(clean[1]):,} links",
            flush=True,
        )
        passed = []
        for scenario in ON_A_FILE:
            if re.search(options.only, f"file {scenario.__name__}"):
                Path(scenario.__name__).mkdir()
                passed.append(judge(scenario, world, Path(scenario.__name__, "soak.fish"), options, clean))
        chosen = [
            scenario for scenario in ON_POSTGRES if re.search(options.only, f"postgres {scenario.__name__}")
        ]
        if chosen and not postgres.PROGRAMS:
            print("skipped: PostgreSQL is not installed")
        elif chosen:
            options.kills = options.postgres_kills
            with postgres.Cluster(durable=True) as options.cluster:
                passed += [
                    judge(scenario, world, options.cluster.new_fish(), options, clean) for scenario in chosen
                ]
    return int(not all(passed))


if __name__ == "__main__":
    sys.exit(main())
