"""`--first` tries one way at a time for each seed, the cheapest for an answer first."""

import threading
import time
from collections import Counter
from pathlib import Path

import pytest
from providers import companies, known, least_cost, requests, serve
from support import data, ifish, reply, until, write

from ifish_lang.core.shares import Outcomes, Shares

JOB = ("run", "providers.yaml", "--seeds", "company=list.txt", "--want", "email", "--first")
SHARES = {"a": 0.1, "b": 0.5, "c": 0.9}


def listed(count, start=0):
    rows = companies(count, start)
    write("list.txt", "\n".join(rows))
    return rows


def statuses():
    return Counter(row["_status"] for row in ifish("table", "company", "email", "--format", "jsonl").rows)


def test_it_finds_the_order_and_notices_a_change_in_a_later_run(server):
    rows = listed(150)
    knows = known(rows, SHARES)
    serve(server, knows)
    ifish(*JOB, "--strict")
    assert len(data("email")) == len(set().union(*knows.values()))
    assert len(server.targets) <= 1.15 * least_cost(rows, knows)
    best = next(row for row in ifish("stats", "--format", "jsonl").rows if row["rule"] == "c")
    assert (best["cost"], best["share"]) == (1, round(best["new"] / best["requests"], 3))
    serve(server, known(listed(150, 150), {"a": 0.9, "b": 0.5, "c": 0.1}))
    server.log.clear()
    ifish(*JOB)
    assert requests(server).most_common(1)[0][0] == "a"


def test_an_outcome_that_the_tally_has_too_counts_once():
    shares = Shares({}, lambda rule: Outcomes(answered=0, asked=3))
    for _ in range(3):
        shares.note("unlucky", "", has_answered=False)
    assert shares.expected("unlucky", "") == pytest.approx(1 / 5)


def test_batches_stay_full(server):
    rows = listed(200)
    knows = known(rows, SHARES)
    serve(server, knows, batch=10)
    ifish(*JOB, "--strict")
    assert len(data("email")) == len(set().union(*knows.values()))
    assert sum(target.count("%2C") < 9 for target in server.targets) <= 4


@pytest.mark.store
def test_a_refresh_asks_only_who_answered_until_the_answer_is_gone(server):
    knows = {"dear": {"c0"}, "cheap": set(), "fair": {"c0"}}
    serve(server, knows, {"dear": 100, "fair": 10}, **{"min-matches": 0})
    listed(2)
    ifish(*JOB)
    tried = ifish("why-not", "email", "c1", "--format", "jsonl").rows
    assert {(row["rule"], row["reason"]) for row in tried} == {(name, "skipped") for name in knows}
    assert [target for target in server.targets if "c0" in target] == ["/cheap/c0", "/fair/c0"]
    server.log.clear()
    ifish("run", "--refresh", "--strict")
    assert sorted(server.targets) == ["/cheap/c1", "/dear/c1", "/fair/c0", "/fair/c1"]
    knows["fair"].clear()
    ifish("run", "--refresh", "--strict")
    assert data("email") == ["dear@c0.example"]
    ifish(*JOB[:4])
    knows["fair"].add("c0")
    ifish("run", "--refresh")
    assert len(data("email")) == 2


def test_an_edit_and_a_due_refresh_ask_only_who_answered(server):
    serve(server, {"cheap": set(), "dear": {"c0"}}, {"dear": 100}, every="0.02s")
    listed(1)
    ifish(*JOB)
    server.log.clear()
    time.sleep(0.03)
    ifish("run", "--strict")
    assert server.targets == ["/dear/c0"]
    write("providers.yaml", Path("providers.yaml").read_text().replace("input }}", "input }}?v=2"))
    ifish(*JOB, "--strict")
    assert set(server.targets[1:]) == {"/dear/c0?v=2"}


def test_offline_it_goes_on_to_a_stored_reply(server):
    knows = {"cheap": set(), "dear": set(companies(5))}
    serve(server, {"dear": knows["dear"]})
    listed(5)
    ifish(*JOB)
    ifish("unload", "providers.yaml", "--retract")
    serve(server, knows, {"dear": 100})
    ifish(*JOB, "--offline", "--strict")
    assert len(data("email")) == len(server.targets) == 5


@pytest.mark.store
def test_a_failure_is_no_miss(server):
    serve(server, {"cheap": {"c0", "c1"}, "dear": {"c0"}}, {"dear": 10})
    working = server.routes["/cheap/*"]
    server["/cheap/*"] = reply("no credit", 402)
    listed(1)
    ifish(*JOB)
    assert data("email") == ["dear@c0.example"]
    assert ifish("show", "email").err == ""
    listed(2)
    ifish(*JOB)
    assert "cheap has failed on 1 input" in ifish("show", "email").err
    assert statuses() == {"found": 1, "failed": 1}
    assert [row["share"] for row in ifish("stats", "--format", "jsonl").rows] == [None, 0.5]
    server["/cheap/*"] = working
    server.log.clear()
    assert "left from an earlier run" not in ifish("retry").err
    assert server.targets == ["/cheap/c1"]
    assert ifish("show", "email").err == ""


@pytest.mark.parametrize("batch", [1, 5])
@pytest.mark.parametrize(
    ("body", "status"),
    [
        ({"error": "quota exceeded"}, "failed"),
        (
            {"success": False, "error": {"code": 104, "info": "Your monthly limit has been reached."}},
            "failed",
        ),
        ({"status": "OVER_QUERY_LIMIT", "results": []}, "failed"),
        ({"error": "not found"}, "nothing"),
        ({"message": "No match for Quota Ltd. No credits were used.", "rate_limit": 5}, "nothing"),
    ],
)
def test_a_refusal_with_the_status_200_is_no_miss(server, batch, body, status):
    serve(server, {"only": set(listed(2))}, batch=batch)
    working = server.routes["/only/*"]
    server["/only/*"] = body
    ifish(*JOB, status=None)
    assert statuses() == {status: 2}
    if status == "failed":
        server["/only/*"] = working
        ifish("retry")
        assert statuses() == {"found": 2}


def test_a_source_that_is_down_holds_up_no_row(server, quick_retries):
    rows = listed(80)
    serve(server, {"cheap": set(), "dear": set(rows)}, {"dear": 10})
    server["/cheap/*"] = reply("down", 500)
    ifish(*JOB)
    assert statuses() == {"found": 80}
    assert "incomplete" not in ifish("show", "email").err


def test_a_way_of_two_steps_is_priced_as_a_whole(server):
    server["/domain/*"] = lambda seen: {"domain": f"{seen.last}.example"}
    server["/guess/*"] = lambda seen: {"email": f"info@{seen.last}"} if seen.last != "c1.example" else {}
    server["/direct/*"] = lambda seen: {"email": f"boss@{seen.last}"}
    spec = """
    services:
      direct: {input: company, cost: $COST, request: "$URL/direct/{{ input }}", output: {type: email, json: email}}
      domain: {input: company, request: "$URL/domain/{{ input }}", output: {type: domain, json: domain}}
      guess: {input: domain, request: "$URL/guess/{{ input }}", output: {type: email, json: email}}
    """
    write("providers.yaml", spec, URL=server.url, COST=20)
    listed(3)
    ifish(*JOB)
    assert data("email") == ["boss@c1", "info@c0.example", "info@c2.example"]
    write("providers.yaml", spec, URL=server.url, COST=1.5)
    server.log.clear()
    ifish("get", "email", "company=new", "--first", "--use", "providers.yaml")
    assert server.targets == ["/direct/new"]


def test_a_budget_and_a_kill_lose_nothing(server, processes):
    rows = listed(60)
    knows = known(rows, SHARES)
    serve(server, knows)
    ifish(*JOB, "--max-requests", 10)
    assert "incomplete" in ifish("show", "email").err
    assert statuses()["waiting"] >= 50
    answer = server.routes["/c/*"]
    killed = threading.Event()
    server["/c/*"] = lambda seen: (len(server.log) < 35 or killed.wait(30)) and answer(seen)
    process = processes("run")
    until(lambda: len(server.log) >= 35 and server.log[-1].path.startswith("/c/"))
    process.kill()
    process.wait()
    killed.set()
    ifish("run", "--strict")
    assert len(data("email")) == len(set().union(*knows.values()))
