"""A fish can be run from async code, a notebook and the REPL."""

import asyncio
import subprocess

import pytest
from support import COMMAND, data, write

from ifish_lang import Fish, UsageError, emit

SPEC = "services: {s: {input: q, request: '$url/{{ input }}', every: 1d, output: {type: name, json: name}}}"


def test_a_run_can_be_awaited_and_cancelled(server):
    server["/a"] = {"name": "Ann"}

    async def main(fish):
        summary = await fish.run_async(write("s.yaml", SPEC, url=server.url), seeds=[("q", "a")])
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(fish.run_async(stay=True), 0.3)
        return summary

    with Fish("s.fish") as fish:
        assert asyncio.run(main(fish)).requests == 1 and not fish.running


def test_a_notebooks_cell_can_run_again():
    def cell(word):
        fish = Fish("f.fish")
        fish.rule("q", name="r")(lambda chunk: emit("t", word))
        fish.start(seeds=[("q", "a")])
        fish.wait()
        return fish

    with cell("one"), cell("two") as fish:
        fish.start()
        assert fish.run().reason == "done" and data("t") == ["two"]


@pytest.mark.soak
def test_the_repl_attaches_to_a_running_fish(processes):
    running = processes("run", write("s.yaml", "seeds: [name: Ann]"), "--stay")
    running.stderr.readline()
    write("more.yaml", "rules: {low: {input: loud, output: {type: soft, value: '{{ input | lower }}'}}}")
    typed = '(defrule shout [who name] (emit loud (.upper who)))\n(use "more.yaml")\n(wait)\n(show \'soft)\n'
    said = subprocess.run([*COMMAND, "repl"], input=typed, text=True, capture_output=True, check=True)
    assert "ann" in said.stdout and running.poll() is None
    with Fish("s.fish") as fish, pytest.raises(UsageError, match="cannot take objects"):
        fish.rule("name", name="r")(lambda chunk: None)
