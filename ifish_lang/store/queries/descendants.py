"""Finds the work that waits under a fact, which a like or a dislike steers."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from ...core.infochunk import USER_RATED
from ...core.values import batches
from ..db.database import Database, marks

_CHILDREN = (
    "SELECT DISTINCT t.id, t.interest, EXISTS (SELECT 1 FROM agenda WHERE fact = t.id) "
    "FROM fact s CROSS JOIN link l CROSS JOIN fact t WHERE s.id IN ({}) AND l.source = s.id "
    f"AND l.retired IS NULL AND t.id = l.target AND t.distance > s.distance AND t.tier <> {USER_RATED}"
)


def waiting_under(db: Database, facts: Collection[int]) -> Iterator[tuple[int, float]]:
    """Gives each fact that has a task, with its interest. It stops at a fact with an opinion of its own.

    It goes only away from the seeds: on the web, everything is under everything else.
    """
    seen = set(facts)
    wave = list(seen)
    while wave:
        following = []
        for some in batches(wave):
            for fact, interest, has_task in db.all(_CHILDREN.format(marks(some)), some):
                if fact not in seen:
                    seen.add(fact)
                    following.append(fact)
                    if has_task:
                        yield fact, interest
        wave = following
