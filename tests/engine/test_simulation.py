"""A fish is right or says that it is not, through random histories. tests/soak/histories.py runs thousands."""

from types import SimpleNamespace

import pytest
from simulation.history import parsed, replay, surroundings, written
from simulation.machine import simulate
from simulation.shrinking import claim_of

from ifish_lang import Fish
from ifish_lang.engine.record import absence

pytestmark = pytest.mark.files


def broken_invariants(server):
    outcomes = simulate(server, histories=20, seed=1)
    return {claim_of(error).partition(":")[0] for _, error in outcomes if error}


def test_the_invariants_hold_in_random_histories(server):
    outcomes = simulate(server, histories=60, seed=1)
    failures = [f"--replay '{written(steps)}'\n{error!r}" for steps, error in outcomes if error]
    assert not failures, "\n".join(failures)
    assert len(outcomes) == 60
    assert all(parsed(written(steps)) == steps for steps, _ in outcomes)


RARE_HISTORIES = {
    "an edit of both selectors and request finds nothing": """[
        Shape(media="html", rows=8, page_size=4, past_the_end="404", login=True), Run(refresh=False),
        Redesign("rows", changes=(Change("price", at=2), Change("turn over", at=10))),
        Run(edit="repair", refresh=False), Redesign("rows", changes=(Change("turn over", at=10),)),
        Run(changes=(Change("turn over", at=6, rows=2),), edit="request")]""",
    "a list turns over before it was ever read whole": """[
        Shape(paging="page", page_size=4), Run(refresh=False, budget=2), Run(fault=Fault("bare []", at=3, once=True)),
        Run(changes=(Change("truncate", at=8), Change("turn over", at=7, rows=5)))]""",
    "a row came twice in the read before": """[
        Shape(paging="page", rows=10, page_size=5), Run(refresh=False), Run(meanwhile=(1, Change("prepend"))),
        Run(changes=(Change("delete", at=8, rows=9), Change("turn over", at=9)))]""",
    "an edit interrupts a refresh": """[
        Shape(paging="offset", rows=5), Run(refresh=False), Run(changes=(Change("append", rows=30),), budget=4),
        Run(edit="selectors", refresh=False, budget=2), Run(refresh=False)]""",
}


@pytest.mark.parametrize("name", RARE_HISTORIES)
def test_the_invariants_hold_in_rare_histories(server, name):
    trace = []
    with surroundings():
        replay(server, parsed(RARE_HISTORIES[name]), trace)
    assert "complete" in trace[-2]


def test_the_simulation_fails_if_every_reply_is_believed(server, monkeypatch):
    monkeypatch.setattr(absence, "judge", lambda _: absence.Verdict())
    assert "2" in broken_invariants(server)


def test_the_simulation_fails_if_every_type_is_called_complete(server, monkeypatch):
    monkeypatch.setattr(Fish, "completeness", lambda *_: SimpleNamespace(complete=True, reasons=[]))
    assert "1" in broken_invariants(server)
