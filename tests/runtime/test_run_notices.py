"""A run tells the user what is amiss, and how long it will take."""

import pytest
from support import ifish, reply, write

from ifish_lang import Fish, emit

SPEC = "services: {s: {input: q, request: '$url/{{ input }}', every: 1d, output: {type: name, json: name}}}"


def test_a_failed_service_without_input_is_not_nothing_to_start_from(server):
    spec = write("s.yaml", "services: {s: {request: $url, output: {type: t, css: p}}}", url=server.url)
    server["/"] = reply("no", 403)
    assert "nothing to start" not in ifish("run", spec, status=1).err + ifish("run").err


@pytest.mark.parametrize("given", [["--seed", "name=Ann"], ["--seeds", "name=names.txt"], ["seeds.yaml"]])
def test_seeds_that_no_rule_takes_get_a_word(given):
    write("names.txt", "Ann")
    write("seeds.yaml", "seeds: [name: Ann]")
    spec = write("s.yaml", "rules: {r: {input: NAME, output: {type: t, value: x}}}")
    said = ifish("run", spec, *given).err
    assert "no rule takes" in said and "NAME" in said


def test_a_python_rule_that_returns_or_yields_is_told_to_emit():
    notices = []
    with Fish("f.fish") as fish:
        fish.on("notice", notices.append)

        @fish.rule("q")
        def gives(chunk):
            return [chunk.data]

        @fish.rule("q")
        def makes(chunk):
            yield chunk.data

        @fish.rule("q")
        def emits(chunk):
            return emit("t", chunk.data)

        fish.run(seeds=[("q", "a"), ("q", "b")])
    assert sorted(notice.split(" values")[0] for notice in notices) == ["gives returns", "makes yields"]
    assert all("emit(" in notice for notice in notices)


def test_a_long_run_estimates_the_time_left(server):
    server["/*"], left = {"name": "Ann"}, []
    with Fish("s.fish") as fish:
        fish.on("progress", lambda summary: summary.seconds_left and (left.append(summary), fish.stop()))
        fish.run(write("s.yaml", SPEC, url=server.url), seeds=[("q", n) for n in range(900)], rate="5/s")
    assert left[0].seconds_left >= 0.9 * left[0].waiting / 5 > 100
