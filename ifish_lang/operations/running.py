"""Implements the operations that start and steer a run."""

from __future__ import annotations

from ..fish import Fish
from .answers import Count


def start(fish: Fish) -> None:
    fish.start()


def refresh(fish: Fish) -> None:
    if fish.running:
        fish.refresh()
    else:
        fish.start(refresh=True)


def accept(fish: Fish, rule: str) -> None:
    if fish.running:
        fish.accept(rule)
    else:
        fish.start(accept=rule)


def retry(fish: Fish, rule: str | None) -> Count:
    """Queues the failed work again. It starts no run."""
    return {"count": fish.retry(rule, run=False)}
