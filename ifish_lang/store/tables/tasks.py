"""Keeps the agenda on disk."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any

from ...core.infochunk import DEPTH, LOOKUP
from ...core.limits import Limits
from ...core.rule import Rule
from ...core.storage import QueueHead
from ...core.values import batches
from ...core.work import OVERDUE, READY, SLEEPING, UNNEEDED, Pair, Task
from ..db.database import Database, marks

_ON_CONFLICT = "ON CONFLICT (fact, rule) DO"
_TAKE_OVER = f"{_ON_CONFLICT} UPDATE SET host = excluded.host, due = excluded.due, state = excluded.state"
# One that is there already gives way only if it is held or deferred, or sleeps until a refresh.
_PUSH = f"{_TAKE_OVER}, fresh = excluded.fresh WHERE agenda.state <> 'ready' AND agenda.attempts = 0"
_PUSH_SLEEPER = f"{_ON_CONFLICT} NOTHING"
_REPLACE = f"{_TAKE_OVER}, attempts = excluded.attempts"
_REMOVE = "DELETE FROM agenda WHERE fact = ? AND rule = ?"
_MOST_UNWRITTEN = 5000
_MOST_REMEMBERED = 100_000
# Only a sleeping task has a `due`. Naming it for the others too lets the whole index serve.
IS_READY = "state = 'ready' AND due = 0"
IS_HELD = "state = 'held' AND due = 0"
_IS_DEFERRED = "state = 'deferred' AND due = 0"
_MAKE_READY = "UPDATE agenda SET state = 'ready', due = 0"


def is_outstanding(table: str) -> str:
    """Returns the condition that a task is work to do: it is needed, and does not just sleep until a refresh."""
    return f"(+{table}.state NOT IN ('sleeping', 'unneeded') OR +{table}.attempts > 0)"


class Tasks:
    def __init__(self, db: Database) -> None:
        self._connection = db
        self._unwritten: dict[str, list[Any]] = defaultdict(list)  # They are kept by statement.
        self._pairs: set[Pair] = set()  # Each comes once in those, so that their order does not matter.
        # These have what `refresh_priority` has looked up. Only a new or woken task can begin a refresh.
        self._refreshed: dict[int, float] = {}
        self._not_refreshed: set[int] = set()
        self.edition = 0

    @property
    def _db(self) -> Database:
        self.flush()
        return self._connection

    @property
    def _changing(self) -> Database:
        """Returns the database for a statement that may remove tasks, or change their priorities."""
        self._refreshed.clear()
        return self._db

    def _write_later(self, statement: str, row: tuple[Any, ...]) -> None:
        if row[:2] in self._pairs or len(self._pairs) >= _MOST_UNWRITTEN:
            self.flush()
        if not self._pairs:
            self._connection.begin()
        self._pairs.add(row[:2])
        self._refreshed.pop(row[0], None)
        if row[0] in self._not_refreshed:
            self._not_refreshed.remove(row[0])
            self.edition += 1
        self._unwritten[statement].append(row)

    def flush(self) -> None:
        if self._pairs:
            with self._connection.writing():
                self._connection.write_many(_REMOVE, self._unwritten.pop(_REMOVE, ()))
                while self._unwritten:
                    otherwise, rows = self._unwritten.popitem()
                    self._connection.insert("agenda", rows, otherwise)
                self._pairs = set()

    def push(self, task: Task) -> None:
        self._write_later(_PUSH_SLEEPER if task.state == SLEEPING else _PUSH, task)

    def replace(self, task: Task) -> None:
        self._write_later(_REPLACE, task)

    def remove(self, fact: int, rule: int) -> None:
        self._write_later(_REMOVE, (fact, rule))

    def remove_facts(self, facts: Iterable[int]) -> None:
        for batch in batches(facts):
            self._changing.write(f"DELETE FROM agenda WHERE fact IN ({marks(batch)})", batch)

    def remove_rule(self, rule: int) -> None:
        self._changing.write("DELETE FROM agenda WHERE rule = ?", (rule,))

    def reprioritize(self, interests: Mapping[int, float]) -> list[QueueHead]:
        rows = [
            row
            for batch in batches(interests)
            for row in self._db.all(
                f"SELECT fact, rule, host, boost, state FROM agenda WHERE fact IN ({marks(batch)})", batch
            )
        ]
        self._changing.write_many(
            "UPDATE agenda SET priority = ? WHERE fact = ? AND rule = ?",
            [(interests[fact] * boost, fact, rule) for fact, rule, _, boost, _ in rows],
        )
        return [
            (rule, host, interests[fact] * boost) for fact, rule, host, boost, state in rows if state == READY
        ]

    def boost(self, fact: int, boost: float) -> bool:
        return self._changing.write("UPDATE agenda SET boost = ? WHERE fact = ?", (boost, fact)) > 0

    def best(self, rule: int, host: str, limit: int) -> list[Task]:
        rows = self._db.all(
            f"SELECT * FROM agenda WHERE {IS_READY} AND rule = ? AND host = ? ORDER BY priority DESC, fact LIMIT ?",
            (rule, host, limit),
        )
        return list(map(Task._make, rows))

    def of_facts(self, facts: Collection[int]) -> list[Task]:
        sql = "SELECT * FROM agenda WHERE fact IN ({})"
        return [
            Task._make(row) for some in batches(facts) for row in self._db.all(sql.format(marks(some)), some)
        ]

    def set_aside(self, is_unneeded: Callable[[Task], bool]) -> None:
        """Sets aside those of the restricted facts' tasks that pass the test. The needs must have been written."""
        rows = self._db.all(
            "SELECT t.* FROM need n CROSS JOIN agenda t WHERE n.type = '' AND t.fact = n.fact "
            f"AND {is_outstanding('t')}"
        )
        for task in filter(is_unneeded, map(Task._make, rows)):
            self.replace(task._replace(state=UNNEEDED, due=0.0, attempts=0))

    def _heads(self, condition: str, *parameters: object) -> list[QueueHead]:
        sql = f"SELECT rule, host, max(priority) FROM agenda WHERE {condition} GROUP BY rule, host"
        return self._db.all(sql, parameters)

    def heads(self) -> list[QueueHead]:
        return self._heads(IS_READY)

    def wake(self, until: float, retries: bool) -> list[QueueHead]:
        condition = f"{_sleeping(retries)} AND due <= ?"
        heads = self._heads(condition, until)
        if heads:
            self._not_refreshed.clear()
            self.edition += 1
            self._changing.write(f"{_MAKE_READY} WHERE {condition}", (until,))
        return heads

    def wake_deferred(self, state: str) -> list[QueueHead]:
        heads = self._heads(_IS_DEFERRED)
        if heads:
            self._changing.write(f"UPDATE agenda SET state = ? WHERE {_IS_DEFERRED}", (state,))
        return heads if state == READY else []

    def next_due(self, retries: bool) -> float | None:
        due: float | None = self._db.value(
            f"SELECT due FROM agenda WHERE {_sleeping(retries)} ORDER BY due LIMIT 1"
        )
        return due

    def release(self, rule: Rule, limits: Limits) -> None:
        """Readies the rule's held tasks, as far as the limits admit them."""
        if rule.service:
            within = "1 = 1" if limits.max_depth is None else f"f.distance / {DEPTH} <= {limits.max_depth:d}"
        else:
            within = "1 = 1" if limits.max_steps is None else f"f.distance % {LOOKUP} <= {limits.max_steps:d}"
        self._changing.write(
            f"{_MAKE_READY} WHERE {IS_HELD} AND rule = ? AND EXISTS "
            f"(SELECT 1 FROM fact f WHERE f.id = agenda.fact AND {within})",
            (rule.id,),
        )

    def release_pairs(self, pairs: Sequence[Pair]) -> list[QueueHead]:
        """Readies these tasks, if they are held."""
        wanted = set(pairs)
        rows = [
            row
            for facts in batches({fact for fact, _ in pairs})
            for row in self._db.all(
                f"SELECT fact, rule, host, priority FROM agenda WHERE fact IN ({marks(facts)}) AND +state = 'held'",
                facts,
            )
            if row[:2] in wanted
        ]
        self._db.write_many(f"{_MAKE_READY} WHERE fact = ? AND rule = ?", [row[:2] for row in rows])
        return [row[1:] for row in rows]

    def refresh_priority(self, fact: int) -> float | None:
        """Returns the highest priority with which a service has still to ask about the fact again, if one has."""
        if fact in self._not_refreshed:
            return None
        if fact not in self._refreshed:
            self.being_refreshed([fact])
        return self._refreshed.get(fact)

    def being_refreshed(self, facts: Collection[int]) -> list[int]:
        """Returns the facts that have a `refresh_priority`, and remembers that of each."""
        if len(self._not_refreshed) + len(self._refreshed) > _MOST_REMEMBERED:
            self._not_refreshed.clear()
            self._refreshed.clear()
            self.edition += 1
        if unknown := list(set(facts).difference(self._not_refreshed).difference(self._refreshed)):
            sql = f"SELECT fact, max(priority) FROM agenda WHERE fact IN ({marks(unknown)}) AND fresh > 0"
            sql += f" AND {is_outstanding('agenda')} GROUP BY fact"
            found: dict[int, float] = dict(self._db.all(sql, unknown))
            self._refreshed |= found
            self._not_refreshed |= set(unknown).difference(found)
        return [fact for fact in facts if fact in self._refreshed]

    def has_refreshes(self, rule: int, due_by: float) -> bool:
        """Tells whether the rule has still to ask again about an input that was due by then."""
        sql = "SELECT 1 FROM agenda WHERE {} AND rule = ? AND fresh > 0 AND fresh <= ? LIMIT 1"
        return any(self._db.one(sql.format(state), (rule, due_by)) for state in (IS_READY, _sleeping(True)))

    def end_back_offs(self, rule: int) -> None:
        self._changing.write(f"{_MAKE_READY} WHERE {_sleeping(True)} AND rule = ?", (rule,))

    def put_overdue_first(self, rule: Rule) -> None:
        """Puts what an earlier round did not reach before what it did. A crawl's frontier keeps its place."""
        was_asked = "EXISTS (SELECT 1 FROM application a WHERE a.fact = agenda.fact AND a.rule = agenda.rule)"
        self._changing.write(
            f"UPDATE agenda SET priority = priority + {OVERDUE} WHERE {IS_READY} AND rule = ? "
            f"AND {was_asked if rule.frontier else '1 = 1'}",
            (rule.id,),
        )

    def trim(self, rule: int, size: int) -> tuple[int, int]:
        waiting = f"{IS_READY} AND rule = ? AND attempts = 0 AND fresh = 0"
        count = self._db.value(f"SELECT count(*) FROM agenda WHERE {waiting}", (rule,))
        if count > size:
            self._changing.write(
                f"DELETE FROM agenda WHERE rule = ? AND fact IN (SELECT fact FROM agenda WHERE {waiting} "
                "ORDER BY priority, fact DESC LIMIT ?)",
                (rule, rule, count - size),
            )
        return min(count, size), max(0, count - size)


def _sleeping(retries: bool) -> str:
    """Retries are few, and have an index of their own."""
    return "attempts > 0 AND due > 0" if retries else "state = 'sleeping' AND attempts = 0"
