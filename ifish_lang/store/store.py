"""Gives the owner of a fish all the tables that it writes."""

from __future__ import annotations

import time
from collections.abc import Collection, Sequence

from ..core.infochunk import Fact
from ..core.values import Json
from ..core.work import ApplicationRow
from .db.database import Database, marks
from .tables.applications import Applications
from .tables.catalog import Catalog
from .tables.entities import Entities
from .tables.facts import SELECT_FACT, Facts
from .tables.inbox import Inbox
from .tables.links import Links
from .tables.outbox import Outbox
from .tables.paths import Paths
from .tables.reads import Reads
from .tables.responses import Responses
from .tables.rules import Rules
from .tables.seeds import Seeds
from .tables.tasks import Tasks
from .tables.wants import Needs, Searches, Wants


class Store:
    def __init__(self, db: Database) -> None:
        self.db = db
        self.facts = Facts(db, self.now)
        self.links = Links(db, self.facts.flush)
        self.tasks = Tasks(db)
        self.applications = Applications(db)
        self.reads = Reads(db)
        self.rules = Rules(db, self.facts, self.tasks, self.applications)
        self.responses = Responses(db)
        self.catalog = Catalog(db)
        self.inbox = Inbox(db)
        self.entities = Entities(db, self.facts, self.links)
        self.seeds = Seeds(db)
        self.outbox = Outbox(db)
        self.mark_suspect = self.responses.mark_suspect
        self.note_revision = self.responses.note_revision
        self.set_state = self.catalog.set_state
        self.set_seed_forms = self.seeds.set_forms
        self.wants = Wants(db)
        self.needs = Needs(db)
        self.searches = Searches(db)
        self.paths = Paths(db, lambda: self.facts.changes, self._flush_graph)
        self._clock: float = db.meta("clock", 0.0)
        self._closing_writes = 0  # So many rows were written only to close a transaction.

    @property
    def open_since(self) -> float | None:
        return self.db.open_since

    def now(self) -> float:
        now = time.time()
        self._clock = now if now > self._clock else self._clock + 1e-6
        return self._clock

    def post(self, message: Json) -> None:
        """Posts a rule's request to the inbox, so that it commits with the rule's result."""
        self.inbox.post(message | {"own": True})

    def scan(
        self, rule: int, version: str, types: Collection[str] | None, low: int, high: int
    ) -> list[tuple[Fact, ApplicationRow | None]]:
        """Returns live facts in (low, high] that have one of the types, or that the rule was applied to."""
        self.facts.flush_liveness(high)
        rows = self.applications.between(rule, low, high)
        names = list(types or ())
        wanted = "1 = 1" if types is None else f"+f.type IN ({marks(names)})"
        sql = f"{SELECT_FACT} WHERE f.id > ? AND f.id <= ? AND +f.retired IS NULL"
        is_applied = "EXISTS (SELECT 1 FROM application a WHERE a.fact = f.id AND a.rule = ?)"
        facts = self.db.all(f"{sql} AND ({wanted} OR {is_applied}) ORDER BY f.id", (low, high, *names, rule))
        found = [(self.facts.remember(Fact(*columns)), rows.get(columns[0])) for columns in facts]
        self.tasks.being_refreshed({fact.parent for fact, row in found if row and row.version == version})
        # A refresh replays nothing, and reads ahead only when its tasks have their turn.
        if applied := [(fact, row) for fact, row in found if row and row.version != version]:
            self.facts.read_ahead(self.links.read_ahead(rule, [fact.id for fact, _ in applied]))
            self.responses.read_ahead([row.evidence[0] for _, row in applied if row.evidence])
        return found

    def read_ahead(self, rule: int, facts: Sequence[int]) -> None:
        """Reads with one query for each table what a refresh of the facts will ask for, one by one."""
        self.facts.read_ahead(facts)
        parents = {fact: self.facts.get(fact).parent for fact in facts}
        awaited = self.tasks.being_refreshed(set(parents.values()))
        rows = self.applications.read_ahead(rule, [fact for fact in facts if parents[fact] not in awaited])
        self.responses.read_ahead([row.evidence[0] for row in rows if row.evidence])

    def flush(self) -> None:
        """Lets SQL on this connection see what is still in memory: rows are written in batches."""
        for table in (
            self.facts,
            self.links,
            self.applications,
            self.responses,
            self.reads,
            self.tasks,
            self.entities,
            self.rules,
            self.needs,
        ):
            table.flush()

    def _flush_graph(self) -> None:
        self.facts.flush()
        self.links.flush()
        self.entities.flush()

    def make_room(self) -> None:
        if self.facts.crowded:
            self.flush()
            self.facts.clear_cache()

    @property
    def writes(self) -> int:
        """Counts the rows that were written, without those that every commit writes."""
        return self.db.writes - self._closing_writes

    def commit(self) -> None:
        self.flush()
        if self.db.open_since is not None:
            before = self.db.writes
            # An open web page knows by the clock that it has something new to show.
            self.db.set_meta("clock", self.now())
            self.db.set_meta("changes", self.facts.changes)
            self.db.commit()
            self._closing_writes += self.db.writes - before
            self.make_room()
