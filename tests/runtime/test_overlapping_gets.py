"""Calls of `get` that overlap, in one process and in several. A second `Fish` stands for another process."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

import hy
import pytest
from support import ifish, reply, until, write

from ifish_lang import Fish, FishError, IncompleteWarning, UsageError, emit, fetch, session
from ifish_lang.runtime import desk

SPEC = """
    limits: {per-host: 8, $LIMITS}
    services:
      ids: {input: name, request: "$URL/id/{{ input }}", output: {type: id, json: id}, $KEYS}
      addresses: {input: id, request: "$URL/address/{{ input }}", output: {type: address, json: address}}
      ages: {input: name, request: "$URL/age/{{ input }}", output: {type: age, json: age}}
"""


@pytest.fixture
def people(server):
    """Gives a function that opens the fish."""
    server["/id/*"] = lambda seen: {"id": seen.last.upper()}
    server["/address/*"] = lambda seen: {"address": f"{seen.last} Street"}
    server["/age/*"] = {"age": 1}
    opened = []

    def open_fish(keys="", limits=""):
        opened.append(Fish("people.fish"))
        if len(opened) == 1:
            opened[0].load(write("people.yaml", SPEC, URL=server.url, KEYS=keys, LIMITS=limits))
        return opened[-1]

    yield open_fish
    for fish in opened:
        fish.close()


def address(fish, name, **options):
    return [row.data for row in fish.get("address", name=name, **options)]


def meet(server, count):
    """Has the server answer only when so many requests are open at once."""
    barrier = threading.Barrier(count, timeout=20)
    server["/id/*"] = lambda seen: (barrier.wait(), {"id": seen.last.upper()})[1]


def hold(server, name):
    """Has the server answer for the name only once the event is set."""
    event = threading.Event()
    server[f"/id/{name}"] = lambda seen: (event.wait(20), {"id": name.upper()})[1]
    return event


@pytest.mark.store
def test_threads_overlap_their_requests_and_share_equal_ones(people, server):
    fish = people()
    meet(server, 3)
    with ThreadPoolExecutor(6) as pool:
        found = list(pool.map(lambda name: address(fish, name), "abcabc"))
    assert found == [["A Street"], ["B Street"], ["C Street"]] * 2
    assert len(server.log) == len(set(server.targets)) == 6


@pytest.mark.parametrize("first", [False, True])
def test_coroutines_overlap_and_a_plain_get_works_inside_an_event_loop(people, server, first):
    fish = people()

    async def main():
        assert address(fish, "z") == ["Z Street"]
        if not first:
            meet(server, 3)
        return await asyncio.gather(*(fish.get_async("address", first=first, name=name) for name in "abc"))

    assert [rows[0].data for rows in asyncio.run(main())] == ["A Street", "B Street", "C Street"]


def test_a_slow_or_wrong_get_holds_up_no_other(people, server):
    fish = people()
    slow = hold(server, "slow")
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(address, fish, "slow")
        until(lambda: server.log)
        with pytest.raises(UsageError, match="no rule leads"):
            fish.get("name", address="x")
        assert address(fish, "a") == ["A Street"]
        assert not waiting.done()
        slow.set()
        assert waiting.result() == ["SLOW Street"]


def test_a_cancelled_get_starts_no_more_requests_and_spares_the_others(people, server):
    fish = people()
    slow = hold(server, "slow")

    async def main():
        cancelled = asyncio.ensure_future(fish.get_async("address", name="slow"))
        await asyncio.to_thread(until, lambda: server.log)
        cancelled.cancel()
        await asyncio.wait([cancelled])
        assert await fish.get_async("address", name="a")
        slow.set()
        await asyncio.to_thread(until, lambda: fish.counts()["id"] == 2)
        assert await fish.get_async("address", name="b")

    asyncio.run(main())
    assert "/address/SLOW" not in server.targets
    assert address(fish, "slow") == ["SLOW Street"]
    assert server.targets.count("/id/slow") == 1


def test_gets_in_a_row_keep_to_the_rate_though_each_has_its_own_run(people, server):
    people("rate: 5/s")
    for name in "abc":
        with Fish("people.fish") as fish:
            fish.get("id", name=name)
    assert server.log[-1].at - server.log[0].at > 0.2


@pytest.mark.store
def test_two_processes_ask_at_once(people, server):
    both = [people(), people()]
    meet(server, 2)
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(address, both, "ab")) == [["A Street"], ["B Street"]]
    with pytest.raises(UsageError, match="no rule leads"):
        both[1].get("name", address="x")


@pytest.mark.store
def test_a_fish_that_is_running_answers_its_own_process_and_others(people, server):
    running = people()
    other = people()
    running.start()
    assert address(running, "a") == ["A Street"]
    assert address(other, "b") == ["B Street"]
    assert "C Street" in ifish("get", "address", "name=c").out
    with pytest.raises(FishError, match="would ask the servers"):
        other.ask("address", {"name": "d"}, offline=True)
    assert running.running
    assert len(server.log) == 6


def test_a_get_goes_before_the_list_of_a_run(people, server):
    running = people("per-host: 1, rate: 50/s")
    running.start(seeds={"name": [f"n{number}" for number in range(300)]})
    assert address(people(), "a") == ["A Street"]
    assert len(server.log) < 300


def test_an_idle_fish_lets_others_run_and_change_it(people, monkeypatch):
    monkeypatch.setattr(desk, "LINGER_SECONDS", 3600)
    fish = people()
    assert address(fish, "a") == ["A Street"]
    assert not fish.running
    ifish("run", "people.yaml", "--seed", "name=b")
    assert address(fish, "c") == ["C Street"]
    fish.add("name", "d")
    assert fish.run().requests == 3


def test_an_open_get_goes_on_in_the_run_that_takes_over(people, server):
    fish = people()
    other = people()
    slow = hold(server, "slow")
    with ThreadPoolExecutor(2) as pool:
        waiting = pool.submit(address, fish, "slow")
        until(lambda: server.log)
        starting = pool.submit(other.start)
        slow.set()
        starting.result()
        assert waiting.result() == ["SLOW Street"]
    assert server.targets == ["/id/slow", "/address/SLOW"]


def test_a_process_with_the_functions_answers_itself(people, server):
    fish = people()
    url = server.url

    @fish.rule("name", gives="nick")
    def nicks(chunk):
        emit("nick", fetch(f"{url}/id/{chunk.data}").json()["id"])

    address(people(), "a")
    assert [row.data for row in fish.get("nick", name="b")] == ["B"]


def test_each_get_has_the_budget_or_its_own_limits(people, server):
    fish = people(limits="max-requests: 2")
    assert [address(fish, name) for name in "ab"] == [["A Street"], ["B Street"]]
    assert not fish.ask("address", {"name": "c"}, offline=True).completeness.complete
    assert not fish.ask("address", {"name": "d"}, max_requests=1).rows
    assert server.targets[4:] == ["/id/d"]
    assert address(fish, "d") == ["D Street"]


@pytest.mark.soak
def test_what_has_come_due_is_asked_again(people, server):
    fish = people("every: 1s")
    address(fish, "a")
    server["/id/a"] = {"id": "Z"}
    until(lambda: address(fish, "a") == ["Z Street"])


def test_a_failure_is_a_warning_and_a_get_sees_past_an_open_loop(people, server):
    fish = people()
    server["/id/bad"] = reply("no", 400)
    with pytest.warns(IncompleteWarning):
        assert address(fish, "bad") == []
    fish.add("name", *(f"n{number}" for number in range(300)))
    rows = fish.show("name")
    next(rows)
    assert address(fish, "n1") == ["N1 Street"]


def test_closing_ends_the_wait(people, server):
    fish = people()
    slow = hold(server, "slow")
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(address, fish, "slow")
        until(lambda: server.log)
        fish.close()
        with pytest.raises(UsageError, match="closed"):
            waiting.result()
    slow.set()


def test_a_listener_may_change_the_fish_but_not_wait_for_it(people):
    fish = people()
    fish.on("fact", lambda chunk: chunk.type == "id" and fish.add("seen", chunk.data))
    fish.on("fact", lambda chunk: chunk.type == "id" and fish.get("age", name="z"))
    assert address(fish, "a") == ["A Street"]
    until(lambda: "seen" in fish.counts())
    assert "cannot wait for its own fish" in next(fish.failures())["error"]


def test_hy_has_get_facts(people):
    people()
    session.open_fish("people.fish")
    try:
        [row] = hy.eval(hy.read_many("""(import ifish-lang *) (get-facts 'address :name "jo")"""), {})
    finally:
        session.close_fish()
    assert row.data == "JO Street"


def test_stop_ends_a_get_with_what_it_has(people, server):
    fish = people()
    slow = hold(server, "slow")
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(fish.ask, "address", {"name": "slow"})
        until(lambda: server.log)
        assert people().stop()
        assert not waiting.result().completeness.complete
        slow.set()
    assert address(fish, "a") == ["A Street"]
    assert "/address/SLOW" not in server.targets
    assert not people().stop()


def test_a_resting_run_leaves_a_get_to_the_process_that_asks(people, monkeypatch):
    resting, asking = people(), people()
    assert address(resting, "a")
    monkeypatch.setattr(desk, "SHARING_SECONDS", 0.2)
    threading.Event().wait(0.25)
    found = []
    resting.on("fact", found.append)
    assert address(asking, "b") == ["B Street"]
    assert not found
