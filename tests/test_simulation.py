"""A fish is right or says that it is not, through random histories. tests/soak/histories.py runs thousands."""

from functools import partialmethod
from types import SimpleNamespace

import pytest
from simulation.history import parsed, written
from simulation.machine import simulate
from simulation.shrinking import claim_of

from ifish_lang import Fish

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


def test_the_simulation_fails_if_every_reply_is_believed(server, monkeypatch):
    monkeypatch.setattr(Fish, "run", partialmethod(Fish.run, accept=True))
    assert "2" in broken_invariants(server)


def test_the_simulation_fails_if_every_type_is_called_complete(server, monkeypatch):
    monkeypatch.setattr(Fish, "completeness", lambda *_: SimpleNamespace(complete=True, reasons=[]))
    assert "1" in broken_invariants(server)
