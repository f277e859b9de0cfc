"""What a user meets when something has gone wrong, and the ways back."""

import asyncio
import os
import subprocess
import time
from pathlib import Path

import pytest
from support import COMMAND, data, failures, ifish, reply, rows, service, until, write

from ifish_lang import Fish, UsageError, emit

NAME = {"type": "name", "json": "name"}
SPEC = "services: {s: {input: q, request: '$url/{{ input }}', every: 1d, output: {type: name, json: name}}}"


def test_an_unset_secret_is_named_before_any_request(server):
    server["/r"] = reply("no", 401)
    said = service(server, NAME, auth={"bearer": "{{ secrets.shop }}"}, status=1).err
    assert said.startswith("IFISH_SECRET_SHOP is not set") and "nothing to start" not in said


def test_a_failure_is_mentioned_until_it_is_mended_and_setting_its_secret_mends_it(server, monkeypatch):
    server["/r"] = lambda seen: {"name": "Ann"} if seen.headers.get("authorization") else reply("no", 401)
    service(server, NAME, auth={"bearer": "{{ secrets.shop }}"}, status=1)
    assert "1 failure left from an earlier run" in ifish("run").err and len(server.log) == 1
    monkeypatch.setenv("IFISH_SECRET_SHOP", "sesame")
    said = ifish("run").err
    assert data("name") == ["Ann"] and "earlier run" not in said and "`ifish changes`" in said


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


def test_a_like_can_be_taken_back():
    ifish(
        "run",
        write(
            "s.yaml",
            "types: {t: {key: id}}\nrules: {r: {input: q, output: {type: t, value: {id: '{{ input }}'}}}}",
        ),
        "--seed=q=abc",
    )
    [before] = rows("t")
    ifish("like", "--id", before["id"])
    ifish("like", "--id", before["id"], "--undo")
    ifish("run")
    assert rows("t") == [before] and not data("like")
    assert "no like or dislike" in ifish("dislike", "--id", before["id"], "--undo", status=2).err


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


def test_the_repl_attaches_to_a_running_fish(processes):
    running = processes("run", write("s.yaml", "seeds: [name: Ann]"), "--stay")
    running.stderr.readline()
    write("more.yaml", "rules: {low: {input: loud, output: {type: soft, value: '{{ input | lower }}'}}}")
    typed = '(defrule shout [who name] (emit loud (.upper who)))\n(use "more.yaml")\n(wait)\n(show \'soft)\n'
    said = subprocess.run([*COMMAND, "repl"], input=typed, text=True, capture_output=True, check=True)
    assert "ann" in said.stdout and running.poll() is None
    with Fish("s.fish") as fish, pytest.raises(UsageError, match="cannot take objects"):
        fish.rule("name", name="r")(lambda chunk: None)


def test_a_long_run_estimates_the_time_left(server):
    server["/*"], left = {"name": "Ann"}, []
    with Fish("s.fish") as fish:
        fish.on("progress", lambda summary: summary.seconds_left and (left.append(summary), fish.stop()))
        fish.run(write("s.yaml", SPEC, url=server.url), seeds=[("q", n) for n in range(900)], rate="5/s")
    assert left[0].seconds_left >= 0.9 * left[0].waiting / 5 > 100


def as_a_user(*words):
    """Root may write anywhere, unless it gives that up."""
    plain = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] * (os.geteuid() == 0)
    return subprocess.run([*plain, *COMMAND, *map(str, words)], text=True, capture_output=True)


@pytest.mark.files
@pytest.mark.parametrize("protected", ["kept", "kept/s.fish"])
def test_a_write_protected_fish_is_read_and_left_as_it_is(protected):
    Path("kept").mkdir()
    fish = "--fish=kept/s.fish"
    ifish("run", write("s.yaml", "seeds: [name: Ann]"), fish)
    Path(protected).chmod(0o555)
    for command in (
        ["show", "name", fish],
        ["why", "Ann", fish],
        ["export", "a.xlsx", fish],
        ["copy", "kept/s.fish", "b.fish"],
    ):
        assert (result := as_a_user(*command)).returncode == 0, result.stderr
    assert "permissions" in as_a_user("run", fish).stderr and os.listdir("kept") == ["s.fish"]
    Path(protected).chmod(0o755)
    assert as_a_user("run", fish).returncode == 0


@pytest.mark.files
def test_a_fish_that_lacks_its_end_is_refused():
    ifish("run", write("s.yaml", "seeds: [name: Ann]"))
    os.truncate("s.fish", os.path.getsize("s.fish") - 100)
    before = Path("s.fish").read_bytes()
    assert "damaged" in ifish("run", status=1).err and Path("s.fish").read_bytes() == before
