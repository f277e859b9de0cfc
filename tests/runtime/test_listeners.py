"""Listeners are called after the commit, and cannot harm the run."""

import re
import time

from support import failures, ifish

from ifish_lang import Fish


def values(fish, kind):
    return sorted(row.data for row in fish.show(kind))


def test_a_listener_hears_only_what_is_committed_and_its_error_is_a_failure(fish):
    heard = []

    def listener(chunk):
        with Fish("f.fish") as other:
            heard.append(chunk.data in values(other, "n"))
        raise ValueError("no")

    fish.on("fact", listener)
    assert fish.run(seeds=[("n", 1), ("n", 2)]).failures == 2
    [row] = fish.failures()
    assert heard == [True, True] and (row["kind"], row["count"]) == ("listener", 2)
    assert re.search(r"test_listeners.py:\d+: ValueError: no", row["error"])
    ifish("run")
    assert not failures()


def test_a_listener_that_hangs_is_interrupted(fish, monkeypatch):
    monkeypatch.setattr("ifish_lang.engine.execute.timeouts.INLINE_SECONDS", 0.2)
    fish.on("fact", lambda _: time.sleep(600))
    fish.run(seeds=[("n", 1)])
    assert "still running" in next(fish.failures())["error"]
