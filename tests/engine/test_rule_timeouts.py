"""A rule that is interrupted or suspended leaves the store whole."""

import signal
import time
from types import SimpleNamespace

import integrity
import pytest
from support import data, failures, write

import ifish_lang
from ifish_lang import chunks, emit
from ifish_lang.engine.execute.timeouts import Timeouts


@pytest.mark.soak
@pytest.mark.parametrize("on_thread", [False, True])
def test_a_timeout_never_breaks_into_the_store(fish, on_thread):
    @fish.rule("start")
    def many(_):
        emit("last", 1)
        for number in range(100_000):
            emit("n", number)

    @fish.rule("last", timeout=0.01)
    def reader(_):
        while True:  # the first read writes out all that is still in memory
            chunks("last")

    fish.add("start", 1)
    if on_thread:
        fish.start()
        fish.wait()
        fish.stop()
    else:
        fish.run()
    assert [row["rule"] for row in fish.failures()] == ["reader"]
    assert fish.counts()["n"] == 100_000 and not integrity.problems("f.fish")


@pytest.mark.files
def test_an_error_amid_a_write_commits_nothing_even_if_the_rule_swallows_it(fish, monkeypatch):
    @fish.rule("a")
    def first(_):
        emit("b", 1)

    @fish.rule("b")
    def second(_):
        with monkeypatch.context() as patched, pytest.raises(ZeroDivisionError):
            patched.setattr(type(fish._db), "insert", lambda *_: 1 / 0)
            chunks("b")

    with pytest.raises(ifish_lang.StoreError, match="What was committed is safe"):
        fish.run(seeds=[("a", 1)])
    assert not integrity.problems("f.fish")


@pytest.mark.soak
@pytest.mark.parametrize("option", ["", ":thread True"])
def test_time_spent_suspended_does_not_count(processes, option):
    spec = """
        (import time)
        (defrule slow [x a] :timeout "2s" $option
          (print "begun" :flush True)
          (for [_ (range 6)] (time.sleep 0.1))
          (emit b x))
    """
    process = processes("run", write("s.hy", spec, option=option), "--seed", "a=x", stdout=-1)
    process.stdout.readline()
    process.send_signal(signal.SIGSTOP)
    time.sleep(2.3)
    process.send_signal(signal.SIGCONT)
    assert process.wait() == 0 and not failures() and data("b") == ["x"]


def test_a_tick_that_a_later_one_has_overtaken_does_not_turn_the_clock_back(monkeypatch):
    timeouts = Timeouts()
    times = iter([10.0, 10.25, 5.0])
    clocks = SimpleNamespace(monotonic=lambda: next(times), process_time=lambda: 0.0)
    monkeypatch.setattr("ifish_lang.engine.execute.timeouts.time", clocks)
    for _ in range(3):
        timeouts._tick()
    assert timeouts.clock == 0.25
