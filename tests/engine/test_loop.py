"""Merging, interest, budgets, and the protection of rules from one another."""

import asyncio
import time

import pytest
from support import data, failures, ifish, reply, rows, service, write

from ifish_lang import Fish, Retry, SpecError, UsageError, emit, fetch


@pytest.fixture
def fish():
    with Fish("f.fish") as opened:
        yield opened


def test_equal_data_is_one_chunk(fish):
    fish.add("v", {"a": 1, "b": 2}, {"b": 2.0, "a": 1}, 1, 1.0, "1", True)
    fish.add("w", 1)
    assert [(row.data, row.types) for row in fish.show("v")] == [
        ({"a": 1, "b": 2}, ["v"]),
        (1, ["v", "w"]),
        ("1", ["v"]),
        (True, ["v"]),
    ]


def test_one_type_of_a_chunk_lends_nothing_to_another(server):
    server["/r"] = ["Paris"]
    service(server, {"type": "surname", "json": "@"}, "--seed", "city=Paris")
    [city], [surname] = rows("city"), rows("surname")
    assert city["id"] == surname["id"]
    assert (city["depth"], city["sources"], surname["depth"], surname["sources"]) == (0, ["seed"], 1, ["s"])


def test_interest_decays_rises_with_support_and_can_be_stated(fish):
    @fish.rule("n")
    def spread(chunk):
        emit("x", "by all")
        emit("x", f"by {chunk.data}")
        emit("x", "stated", interest=0.1)

    fish.run(seeds=[("n", i) for i in range(4)])
    interest = {row.data: row.interest for row in fish.show("x")}
    assert 1 > interest["by all"] > interest["by 0"] > interest["stated"] == 0.1


def test_the_most_interesting_work_goes_first_within_the_budget(server):
    server["/list"] = [{"id": i, "score": (i * 7 % 10) / 10} for i in range(10)]
    server["/item/*"] = {}
    write(
        "s.yaml",
        """
        services:
          list: {request: $url/list, output: {type: item, json: "@", interest: "{{ item.score }}"}}
          get: {input: item, request: "$url/item/{{ input.score }}", output: {type: x, json: x}}
    """,
        url=server.url,
    )
    result = ifish("run", "s.yaml", "--max-requests", 4, "--concurrency", 1)
    assert server.targets == ["/list", "/item/0.9", "/item/0.8", "/item/0.7"]
    assert "Budget spent" in result.err and "7 tasks still waiting" in result.err


def test_a_rule_that_feeds_itself_ends_at_max_steps():
    assert (
        "--max-steps" in ifish("run", write("s.hy", "(seed n 0) (defrule next [i n] (emit n (+ i 1)))")).err
    )
    assert max(data("n")) == 100
    ifish("run", "--max-steps", 150)
    assert max(data("n")) == 150


def test_a_time_budget_ends_even_endless_local_work():
    write("s.hy", "(seed n 1) (defrule split [i n] (emit n (* 2 i)) (emit n (+ (* 2 i) 1)))")
    assert "Time is up" in ifish("run", "s.hy", "--for", "0.3s").err


def spin(_):
    while True:
        try:
            sum(range(100))
        except Exception:
            continue


async def spin_async(chunk):
    await asyncio.sleep(0)
    spin(chunk)


async def sleep_async(_):
    await asyncio.sleep(600)


@pytest.mark.parametrize(
    ("body", "options", "complaint"),
    [
        (lambda _: 1 / 0, {}, "ZeroDivisionError"),
        (lambda _: exit(3), {}, "SystemExit"),
        (lambda _: emit("x", float("nan")), {}, "not a JSON number"),
        (lambda _: emit("x", "v", interest="high"), {}, "must be a number"),
        (lambda _: fetch("http://127.0.0.1:9/"), {"precondition": lambda _: [][0]}, "IndexError"),
        (spin, {}, "still running"),
        (spin, {"thread": True}, "still running"),
        (spin_async, {}, "still running"),
        (sleep_async, {}, "still running"),
        (lambda _: time.sleep(600), {}, "still running"),
        (lambda _: time.sleep(600), {"thread": True}, "still running"),
    ],
)
def test_a_rule_that_raises_or_hangs_harms_no_other(fish, body, options, complaint):
    fish.rule("n", name="bad", timeout=0.3, **options)(body)
    fish.rule("n", name="good")(lambda chunk: emit("ok", chunk.data))
    assert fish.run(seeds=[("n", 1), ("n", 2)]).reason == "done"
    assert [row.data for row in fish.show("ok")] == [1, 2]
    assert {(row["rule"], complaint in row["error"]) for row in fish.failures()} == {("bad", True)}


def test_a_failed_application_commits_nothing_and_a_rule_cannot_change_data_for_others(fish):
    @fish.rule("r")
    def spoil(chunk):
        chunk.data["a"] = "spoilt"
        emit("half", 1)
        raise ValueError("no")

    fish.rule("r", name="copy")(lambda chunk: emit("copy", chunk.data["a"]))
    fish.run(seeds=[("r", {"a": "clean"})])
    assert fish.counts() == {"r": 1, "copy": 1}
    assert next(fish.show("copy")).data == "clean"


def test_an_error_handler_can_emit_skip_or_retry(fish, quick_retries):
    tries = []

    def flaky(_):
        tries.append(1)
        if len(tries) < 3:
            raise Retry
        emit("x", "third time")

    def stand_in(error, _):
        emit("x", type(error).__name__)
        return "skip"

    fish.rule("n")(flaky)
    fish.rule("n", name="broken", on_error=stand_in)(lambda _: 1 / 0)
    assert fish.run(seeds=[("n", 1)]).failures == 0
    assert {row.data for row in fish.show("x")} == {"third time", "ZeroDivisionError"}


def test_sync_and_async_bodies_fetch_and_see_their_responses(fish, server):
    server["/a"] = {"v": 1}
    url = f"{server.url}/a"

    @fish.rule("q")
    def blocking(_):
        emit("v", fetch(url).json()["v"])

    @fish.rule("q")
    async def awaiting(_):
        emit("v", (await fetch(url)).json()["v"] + 1)

    @fish.rule("v", thread=True)
    def trace(chunk):
        [link] = chunk.links_in
        emit("trace", [link.source.data, link.rule, chunk.responses[0].url, list(link.source.applied) != []])

    fish.run(seeds=[("q", "x")])
    assert sorted(row.data for row in fish.show("trace")) == [
        ["x", "awaiting", url, True],
        ["x", "blocking", url, True],
    ]
    assert len(server.log) == 1


def test_python_rules_sleep_after_a_restart_and_lose_nothing(fish):
    fish.rule("n", name="double")(lambda chunk: emit("d", chunk.data * 2))
    fish.run(seeds=[("n", 1)])
    assert "double cannot run" in ifish("run", "--seed", "n=a").err
    assert data("d") == [2]
    with Fish("f.fish") as again:
        again.rule("n", name="double")(lambda chunk: emit("d", chunk.data * 2))
        again.run()
    assert data("d") == ["aa", 2]


def test_define_takes_spec_data_with_functions(fish):
    fish.define({"rules": {"r": {"input": "a", "output": {"type": "b", "value": lambda input: input * 2}}}})
    seen = []
    fish.on("fact", lambda chunk: seen.append(chunk.data))
    fish.run(seeds=[("a", 4)])
    assert seen == [4, 8]
    with pytest.raises(SpecError, match="unknown key 'ouput'"):
        fish.define({"rules": {"r": {"input": "a", "ouput": {}}}})
    with pytest.raises(UsageError, match="max-depth"):
        fish.run(max_deph=1)


@pytest.mark.soak
def test_a_stalled_and_a_rate_limited_host_do_not_hold_up_a_third(servers):
    stalled, slow, fast = servers(), servers(), servers()
    fast["/*"] = lambda seen: (len(fast.log) == 100 and stalled.closing.set(), {"v": seen.last})[1]
    stalled["/*"] = lambda _: stalled.closing.wait() and {}
    slow["/*"] = {}
    write(
        "s.yaml",
        """
        services:
          stalled: {input: q, request: "$a/{{ input }}", output: {type: v, json: v}}
          slow: {input: q, request: "$b/{{ input }}", rate: 1/1h, output: {type: v, json: v}}
          fast: {input: q, request: "$c/{{ input }}", output: {type: v, json: v}}
    """,
        a=stalled.url,
        b=slow.url,
        c=fast.url,
    )
    write("q.txt", "\n".join(map(str, range(100))))
    result = ifish("run", "s.yaml", "--seeds", "q=q.txt", "--concurrency", 4)
    assert len(data("v")) == 100 and len(slow.log) == 1 and not failures()
    assert "99 tasks still waiting" in result.err


def test_a_run_in_which_every_request_fails_exits_with_1(server):
    server["/r"] = reply("no", 403)
    assert "Every request failed" in service(server, {"type": "x", "json": "x"}, status=1).err
    server["/r"] = {"x": 1}
    ifish("run")
    assert not data("x")
    ifish("run", "--retry-failed")
    assert data("x") == [1] and not failures()


def test_a_runaway_regex_is_interrupted_every_time():
    write("s.yaml", "rules: {r: {input: k, timeout: 0.2s, output: {type: o, regex: '^(a+)+$'}}}")
    ifish("run", "s.yaml", *(f"--seed=k={'a' * 50}{end}" for end in "bc"))
    assert len(failures()) == 2


def test_it_runs_inside_another_event_loop_as_in_a_notebook():
    async def cell():
        with Fish("f.fish") as fish:
            return fish.run(seeds=[("a", "x")]).reason, fish.counts()

    assert asyncio.run(cell()) == ("done", {"a": 1})
