"""The default budget guards only open-ended work, one of the user's own counts all, and limits are remembered."""

import time
from collections import Counter

import pytest
from support import data, ifish, reply, until, write

from ifish_lang import Fish

TWO_STEPS = """
    services:
      owner: {input: id, request: "$first/owner/{{ input }}", output: {type: owner, json: owner}}
      mail: {input: $second_input, request: "$second/mail/{{ input }}", output: {type: mail, json: mail}}
"""
WATCH = """
    types: {product: {key: sku}}
    services:
      prices: {input: sku, every: $every, request: "$url/p/{{ input }}", output: {type: product, json: "@"}}
"""


def listed(name, count):
    return f"--seeds={name}={write('list.txt', chr(10).join(f'K{n}' for n in range(count)))}"


def two_steps(first, second, second_input="owner"):
    first["/owner/*"] = lambda seen: {"owner": f"owner-{seen.last}"}
    second["/mail/*"] = lambda seen: {"mail": f"{seen.last}@example.org"}
    return write("s.yaml", TWO_STEPS, first=first.url, second_input=second_input, second=second.url)


def test_a_list_goes_through_two_services_in_one_run(server):
    ifish("run", two_steps(server, server), listed("id", 1100), "--strict")
    assert len(data("mail")) == 1100


@pytest.mark.parametrize("second_input", ["owner", "id"])
@pytest.mark.parametrize("is_slow", [False, True])
def test_under_a_budget_whole_rows_finish_first(servers, second_input, is_slow):
    first, second = servers(), servers()
    spec = two_steps(first, second, second_input)
    if is_slow:
        second["/mail/*"] = lambda seen: time.sleep(0.01) or {"mail": f"{seen.last}@example.org"}
    ifish("run", spec, listed("id", 200), "--max-requests", 100, "--strict", status=3)
    statuses = Counter(row["_status"] for row in ifish("table", "id", "owner", "mail", "--format=jsonl").rows)
    assert len(first.log) + len(second.log) == 100 and statuses["found"] >= 48


@pytest.mark.soak
def test_a_crawl_stops_at_the_default_budget_but_is_refreshed_whole(server):
    server["/n/*"] = lambda seen: [str(int(seen.last) * 10 + n) for n in range(1, 11)]
    spec = "services: {s: {input: node, request: '$url/n/{{ input }}', output: {type: node, json: '@'}}}"
    said = ifish("run", write("s.yaml", spec, url=server.url), "--seed=node=0", "--strict", status=3).err
    assert "Budget spent" in said and len(server.log) == 1001
    ifish("run", "--refresh")
    assert len(server.log) == 1001 + 1001 + 1000


@pytest.mark.parametrize("flags", [[], ["--refresh"]])
def test_under_a_budget_the_input_that_has_waited_longest_goes_next(server, flags):
    server["/p/*"] = lambda seen: {"sku": seen.last}
    spec = write("s.yaml", WATCH, url=server.url, every="1d" if flags else "0.01s")
    for _ in range(6):
        ifish("run", spec, listed("sku", 30), "--max-requests", 10, *flags)
    assert Counter(Counter(server.targets).values()) == {2: 30}


def test_a_watch_that_stays_outlasts_the_default_budget(server):
    server["/p/*"] = lambda seen: {"sku": seen.last}
    with Fish("s.fish") as fish:
        fish.start(
            write("s.yaml", WATCH, url=server.url, every="0.05s"), seeds=[("sku", str(n)) for n in range(200)]
        )
        assert until(lambda: len(server.log) > 1300, 60)


def test_limits_are_remembered_but_budgets_are_not(server):
    server["/*"] = lambda seen: f"<a href=/{seen.last}a>a</a><a href=/{seen.last}b>b</a>"
    ifish("run", "web", f"--seed=url={server.url}/", "--max-depth", 1, "--rate", "20/s", "--max-requests", 2)
    ifish("run", "--strict")
    with Fish("web.fish") as fish:
        fish.refresh()
    assert Counter(server.targets) == {"/": 2, "/a": 2, "/b": 2}
    assert server.log[-1].at - server.log[-2].at > 0.03
    ifish("run", "--max-depth", 2)
    assert len(set(server.targets)) == 7


def test_a_retry_ends_a_rest_at_once(server, quick_retries):
    server["/p/*"] = reply("down", 500)
    with Fish("s.fish") as fish:
        fish.start(
            write("s.yaml", WATCH, url=server.url, every="1d"), seeds=[("sku", str(n)) for n in range(60)]
        )
        until(lambda: any(row["kind"] == "resting" for row in fish.troubles()))
        server["/p/*"] = lambda seen: {"sku": seen.last}
        fish.retry()
        assert until(lambda: fish.counts().get("product") == 60)


def test_an_input_that_was_skipped_for_a_404_can_be_retried(server):
    ifish("run", write("s.yaml", WATCH, url=server.url, every="1d"), "--seed=sku=a")
    server["/p/a"] = {"sku": "a"}
    ifish("retry")
    assert data("product") == [{"sku": "a"}]
