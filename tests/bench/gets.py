"""Times `Fish.get` on a large fish, beside bare requests to the same nginx.

python tests/bench/gets.py FOLDER [FACTS]

The fish is built in FOLDER once, and each of its seeds has a request that waits for a run.
"""

import asyncio
import http.client
import statistics
import sys
import time
import uuid
from pathlib import Path

from harness import nginx

from ifish_lang import Fish
from ifish_lang.runtime.desk import SHARING_SECONDS

SPEC = """
vars: {base: "http://127.0.0.1:1"}
services:
  ids: {input: name, request: "{{ vars.base }}/id.json?{{ input }}", output: {type: id, fields: {of: "{{ input }}", n: n}}}
  addresses:
    input: id
    request: "{{ vars.base }}/address.json?{{ input.of }}"
    output: {type: address, fields: {of: "{{ input.of }}", street: street}}
  prices: {input: item, request: "http://127.0.0.1:1/{{ input }}", output: {type: price, json: price}}
rules:
  labels: {input: item, output: {type: label, value: "label of {{ input }}"}}
"""


def times(function, arguments):
    """Gives the milliseconds of each call, on the clock and on the CPU."""
    taken = []
    for argument in arguments:
        began = time.perf_counter()
        used = time.process_time()
        assert function(argument)
        taken.append((1000 * (time.perf_counter() - began), 1000 * (time.process_time() - used)))
    return taken


def report(what, taken):
    clock, cpu = map(statistics.median, zip(*taken, strict=True))
    print(
        f"{what:<48} median {clock:6.2f} ms, CPU {cpu:6.2f} ms, slowest {max(taken)[0]:7.2f} ms", flush=True
    )


def new_names(count):
    return [uuid.uuid4().hex for _ in range(count)]


def measure(path, base):
    connection = http.client.HTTPConnection(base.removeprefix("http://"))

    def bare(name):
        for file in ("id", "address"):
            connection.request("GET", f"/{file}.json?{name}")
            body = connection.getresponse().read()
        return body

    def reopening(name):
        with Fish(path) as fish:
            return fish.get("address", name=name)

    report("two bare requests", times(bare, new_names(200)))
    with Fish(path) as fish, Fish(path) as other:

        def get(name):
            return fish.get("address", name=name)

        async def together(names):
            return all(await asyncio.gather(*(fish.get_async("address", name=name) for name in names)))

        fish.load(vars={"base": base})
        names = new_names(200)
        report("the first get", times(get, new_names(1)))
        report("a new answer, of two requests", times(get, names))
        report("a stored answer", times(get, names))
        report(
            "a new answer, through another owner",
            times(lambda n: other.get("address", name=n), new_names(50)),
        )
        [total] = times(lambda names: asyncio.run(together(names)), [new_names(1000)])
        report("a new answer, among 1,000 at once", [[each / 1000 for each in total]])
        after_pause = []
        for name in new_names(3):
            time.sleep(SHARING_SECONDS + 1)
            after_pause += times(get, [name])
        report("a new answer, after a pause", after_pause)
    report("a new answer, with opening and closing the fish", times(reopening, new_names(5)))


def main(folder, facts="1000000"):
    folder = Path(folder)
    folder.mkdir(exist_ok=True)
    (folder / "id.json").write_text('{"n": 1}')
    (folder / "address.json").write_text('{"street": "Sample Lane"}')
    (folder / "gets.yaml").write_text(SPEC)
    path = folder / f"{facts}.fish"
    if not path.exists():
        with Fish(path) as fish:
            items = [("item", f"item {number}") for number in range(int(facts) // 2)]
            fish.run(folder / "gets.yaml", seeds=items, offline=True)
    with nginx(folder) as base:
        measure(path, base)


if __name__ == "__main__":
    main(*sys.argv[1:])
