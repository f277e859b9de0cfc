"""What has failed is kept until the user retries it."""

import time

import pytest
from support import data, failures, ifish, reply, service, until, write

from ifish_lang import Fish

NAME = {"type": "name", "json": "name"}


SPEC = "services: {s: {input: q, request: '$url/{{ input }}', every: 1d, output: {type: name, json: name}}}"


@pytest.mark.parametrize("running", [False, True])
def test_retry_asks_again_for_what_failed_and_for_nothing_else(server, processes, running):
    server["/a"], server["/b"] = {"name": "Ann"}, reply("no", 403)
    ifish("run", write("s.yaml", SPEC, url=server.url), "--seed=q=a", "--seed=q=b")
    if running:
        processes("run", "--stay").stderr.readline()
    server["/b"] = {"name": "Bob"}
    assert "no rule 't'" in ifish("retry", "t", status=2).err
    assert "1 application" in ifish("retry", "s").err
    until(lambda: data("name") == ["Ann", "Bob"])
    assert sorted(server.targets) == ["/a", "/b", "/b"] and "Nothing has failed" in ifish("retry").err


def test_a_stored_refusal_keeps_its_time_through_an_edit(server):
    server["/r"] = reply("no", 403)
    service(server, NAME, status=1)
    [before] = failures()
    time.sleep(1.1)
    service(server, NAME | {"json": "other"}, status=None)
    assert failures()[0]["time"] <= before["time"] and len(server.log) == 1
    server["/r"] = {"other": "Ann"}
    with Fish("s.fish") as fish:
        assert fish.retry() == 1
    assert data("name") == ["Ann"]
