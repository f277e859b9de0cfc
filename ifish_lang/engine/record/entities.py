"""Keeps the entity table, its history and the indexes of joins equal to the live facts."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from itertools import product
from typing import NamedTuple

from ...core.clues import Clues, clues, surest_digests
from ...core.context import MATCH, RANK, RECORDS
from ...core.entities import Index, entities, entities_and_doubts, merge
from ...core.infochunk import Fact
from ...core.rule import Rule
from ...core.rulings import Ruling
from ...core.storage import HistoryRow, IndexRow, Membership, Store
from ...core.types import Types
from ...core.values import Json, batches, decode, encode
from ...core.work import ANOTHER_RECORD, Changes
from .regrouping import Regrouping
from .shared_keys import SharedKeys
from .unsure import PairQuestions

_MANY_RECORDS = 300  # An update that reads so many unchanged records again puts the next one off.
_PAUSE_PER_SECOND = 3  # It does so by this many seconds for each second that those records cost.


class Row(NamedTuple):
    """Stands for one row of `show`: a lone fact, or an entity under its leader."""

    fact: int
    type: str
    chunk: int


Rows = Mapping[Row, str | None]  # Each row has its text, if that is at hand.


class Entities:
    def __init__(self, store: Store, notice: Callable[[str], None]) -> None:
        self._shared_keys = SharedKeys(notice)
        self._store = store
        self._facts = store.facts
        self._table = store.entities
        self._types = Types()
        self._logged: Collection[str] = ()  # These types have, or once had, a key.
        self._indexes: dict[str, set[Index]] = {}
        self._rules: list[Rule] = []
        self._updated = store.now()
        self._due = 0.0  # The next update may wait until this time.
        self._behind_types: set[str] = set()  # It has to deal with facts of these types.
        self.questions = PairQuestions(store)
        self.regrouping = Regrouping()
        self._postponed: dict[int, bool] | None = None
        self.watched: set[str] = set()  # Changes to facts of these types are noted below.
        # For each fact that came or went since the last update, this says whether it was live then.
        self.was_live: dict[int, bool] = {}
        self.touched: set[int] = set()  # The support, distance or interest of these facts has changed.

    def touch(self, fact: Fact) -> None:
        """Notes that the support, distance or interest of a fact of a watched type has changed."""
        self.touched.add(fact.id)
        self._behind_types.add(fact.type)

    def note_liveness(self, fact: Fact, was_live: bool) -> None:
        self.was_live.setdefault(fact.id, was_live)
        self._behind_types.add(fact.type)

    @property
    def is_behind_for_rules(self) -> bool:
        """Tells whether the next update may change what a join or a rule with `merged` sees."""
        return any(
            kind in self._indexes or any(rule.merged for rule in self._taking(kind))
            for kind in self._behind_types
        )

    @property
    def is_behind(self) -> bool:
        return bool(self.was_live or self.touched)

    def may_wait(self) -> float:
        """Returns for how many seconds more changes had better gather for the next update.

        An entity is merged as a whole. Doing that in each turn while one grows large would take quadratic time.
        """
        return max(0.0, self._due - time.monotonic()) if self._due and self.is_behind else 0.0

    def register(self, rules: Iterable[Rule], types: Types) -> None:
        self._types = types
        self._rules = list(rules)
        self._shared_keys.services = {rule.name for rule in self._rules if rule.service}
        self._indexes = {}
        for index in (index for rule in self._rules for index in rule.joins):
            for name in types.family(index.type):
                self._indexes.setdefault(name, set()).add(index)
        reshaped, self._logged = self._table.reshape(
            types, {i for some in self._indexes.values() for i in some}
        )
        self.regrouping.types.update(self._table.judged_anew)
        self.questions.register(self._rules)
        self._due = 0.0
        self.was_live = dict.fromkeys(reshaped, True) | self.was_live
        self.watched = {*self._logged, *self._indexes}

    @contextlib.contextmanager
    def importing(self) -> Iterator[None]:
        """Puts off the merging of judged records, so that a long list is judged once and not after each batch."""
        self._postponed = {}
        try:
            yield
        finally:
            self.was_live |= self._postponed
            self._due = 0.0
            self._postponed = None

    def _postpone(self, postponed: dict[int, bool], alone: Collection[int]) -> None:
        waiting = [number for number in (*self.was_live, *self.touched) if number not in alone]
        self._facts.read_ahead(waiting)
        for fact in map(self._facts.get, waiting):
            if fact.type in self._types.judges:
                postponed.setdefault(fact.id, self.was_live.pop(fact.id, fact.retired is None))
                self.touched.discard(fact.id)

    def update(self, changes: Changes) -> None:
        began = time.monotonic()
        changed = len(self.was_live) + len(self.touched)
        unchanged = 0
        # A ruling may be older than its record, and connect it to one with which it shares no key.
        first = set() if self._table.has_rulings else self._facts.first_of_key
        self._facts.first_of_key = set()
        if self._postponed is not None and self._types.judges:
            self._postpone(self._postponed, first)
        touched = self.touched - self.was_live.keys()
        self.touched = set()
        merged = {row.fact: row for row in self._table.memberships(touched)} if touched else {}
        if RANK in self._store.reads.kinds:
            self._rank(touched, merged, changes)
        for batch in batches([*merged, *(number for number in self.was_live if number not in first)]):
            self._store.make_room()
            if waiting := [n for n in batch if n in self.was_live or n in merged]:
                for number in self._regroup(waiting, changes):
                    if self.was_live.pop(number, None) is None:
                        unchanged += 1
                    merged.pop(number, None)
        for batch in batches(self.was_live):  # The rest are new and alone, as nearly all in a crawl are.
            self._facts.read_ahead(batch)
            self._write_lone([fact for fact in map(self._facts.get, batch) if fact.retired is None], changes)
        self.was_live = {}
        self._behind_types = set()
        self._updated = self._store.now()
        self._due = 0.0
        if unchanged >= _MANY_RECORDS:
            ended = time.monotonic()
            self._due = ended + _PAUSE_PER_SECOND * (ended - began) * unchanged / (unchanged + changed)

    def _related(self, numbers: Sequence[int]) -> tuple[dict[Fact, Clues], list[Membership], set[Ruling]]:
        """Returns the clues, memberships and rulings of the facts, and of all that were or may be one with them."""
        rulings: set[Ruling] = set()
        looked_up: set[bytes] = set()
        keys: dict[Fact, Clues] = {}
        memberships: set[Membership] = set()
        wave = set(numbers)
        seen = set(numbers)
        self._facts.flush()
        while wave:
            self._facts.read_ahead(wave)
            found = {
                fact: clues(self._types, fact.type, decode(fact.text)) for fact in map(self._facts.get, wave)
            }
            keys |= found
            memberships.update(
                self._table.memberships([fact.id for fact in found if fact.type in self._logged])
            )
            rulings.update(self._table.rulings(found.values()))
            digests = {key for some in found.values() for key in some.digests}
            digests.update(mark for ruling in rulings for mark in (ruling.one, ruling.other))
            sharing = self._table.sharing(digests - looked_up, self._updated)
            looked_up |= digests
            wave = {*sharing, *(row.fact for row in memberships)} - seen
            seen |= wave
        return keys, sorted(memberships), rulings

    def _regroup(self, numbers: Sequence[int], changes: Changes) -> list[int]:
        """Works out the entities of the facts anew, and returns all the facts that it has dealt with."""
        keys, old, rulings = self._related(numbers)
        in_entity = {row.fact for row in old}
        before = {Row(*row[1:4]): None for row in old} | {
            Row(fact.id, fact.type, fact.chunk): fact.text
            for fact in keys
            if fact.id not in in_entity and self.was_live.get(fact.id, fact.retired is None)
        }
        live = {fact: own for fact, own in keys.items() if fact.retired is None}
        supports = self._table.supports([fact.id for fact in live if fact.type in self._types.keys])
        after: dict[Row, str | None] = {}
        sources: dict[Row, Json] = {}
        new: list[Membership] = []
        found, unsure = entities_and_doubts(live, rulings)
        self.questions.note(live, unsure, rulings)
        self.regrouping.note(found, old, self.was_live)
        for members in found:
            leader = min(members, key=lambda fact: (fact.distance, fact.id))
            if len(members) == 1:
                row = Row(leader.id, leader.type, leader.chunk)
                after[row] = leader.text
                sources[row] = min(supports.get(leader.id, ()), default=None)
                continue
            merged = merge(
                [(keys[fact].record, supports[fact.id]) for fact in members], self._types.prefer(leader.type)
            )
            if merged.conflicts:
                self._shared_keys.check(members, supports, self._types)
            row = Row(leader.id, leader.type, self._facts.intern_chunk(merged.data))
            after[row] = encode(merged.data)
            sources[row] = merged.sources
            new += (
                Membership(fact.id, *row, encode(merged.conflicts) if fact is leader else None)
                for fact in members
            )
        if differing := {*old} ^ {*new}:
            self._table.replace(
                [row.fact for row in old if row in differing], [row for row in new if row in differing]
            )
        leaders = {row[1:3] for row in differing} | {row[:2] for row in before.keys() ^ after.keys()}
        changes.outdated += [
            (fact, rule.id) for fact, kind in leaders for rule in self._taking(kind) if rule.merged
        ]
        if any(fact.type in self._indexes for fact in keys):
            self._table.forget_best_matches()
        self._write(before, after, sources, changes)
        self._hand_on(keys, rulings, changes)
        return [fact.id for fact in keys]

    def _taking(self, type_name: str) -> list[Rule]:
        lineage = self._types.lineage(type_name)
        return [
            rule
            for rule in self._rules
            if rule.inputs is None or any(name in lineage for name in rule.inputs)
        ]

    def _write_lone(self, facts: Sequence[Fact], changes: Changes) -> None:
        """Logs and indexes new rows. They have no past to be found by, so their events need no key."""
        now = self._store.now()
        logged = self._logged
        self._table.log([(now, f.chunk, f.type, 1, f.id, None, None) for f in facts if f.type in logged])
        self._outdate_readers({fact.type for fact in facts}, changes)
        if self._indexes:
            self._index({}, {Row(fact.id, fact.type, fact.chunk): fact.text for fact in facts}, changes)

    def _write(self, before: Rows, after: Rows, sources: Mapping[Row, Json], changes: Changes) -> None:
        """Logs and indexes the rows that went and came."""
        now = self._store.now()
        gone = {row: before[row] for row in before.keys() - after.keys()}
        come = {row: after[row] for row in after.keys() - before.keys()}
        events: list[HistoryRow] = []
        for live, rows, others in ((0, gone, after), (1, come, before)):
            shown = {row[1:] for row in others}
            for row, text in rows.items():
                if row.type in self._logged and row[1:] not in shown:
                    key = next(iter(surest_digests(self._types, row.type, self._data(row, text))), None)
                    rules = encode(sources[row]) if key and live else None
                    events.append((now, row.chunk, row.type, live, row.fact, key, rules))
        self._table.log(events)
        self._outdate_readers({row.type for row in (*before, *after)}, changes)
        self._index(gone, come, changes)

    def _data(self, row: Row, text: str | None) -> Json:
        return decode(text) if text else self._table.data_of(row.chunk)

    def _outdate_readers(self, type_names: Iterable[str], changes: Changes) -> None:
        if RECORDS in self._store.reads.kinds:
            changes.keys.update(f"{RECORDS} {name}" for name in type_names)

    def _index(self, gone: Rows, come: Rows, changes: Changes) -> None:
        old = self._index_rows(gone)
        new = self._index_rows(come)
        if old or new:
            self._table.index(old, new)
            if MATCH in self._store.reads.kinds:
                changes.keys.update(f"{MATCH} {entry[0].hex()}" for entry in (*old, *new))

    def _index_rows(self, rows: Rows) -> list[IndexRow]:
        entries: list[IndexRow] = []
        for row, text in rows.items():
            if indexes := self._indexes.get(row.type):
                data = self._data(row, text)
                entries += [(key, row.fact, row.chunk) for index in indexes for key in index.digests(data)]
        return entries

    def _rank(self, touched: Collection[int], merged: Mapping[int, Membership], changes: Changes) -> None:
        """Notes the joins whose order may have changed, since interest decides which match comes first."""
        for fact in map(self._facts.get, touched):
            for index in self._indexes.get(fact.type, ()):
                self._table.forget_best_matches()
                data = self._table.data_of(merged[fact.id].chunk) if fact.id in merged else decode(fact.text)
                changes.keys.update(f"{RANK} {key.hex()}" for key in index.digests(data))

    def _hand_on(self, keys: Mapping[Fact, Clues], rulings: set[Ruling], changes: Changes) -> None:
        """Gives a record what services with `keep` have read for its last version, so that they ask nothing again."""
        applications = self._store.applications
        kinds = {fact.type for fact in keys}
        keepers = {
            kind: [rule for rule in self._taking(kind) if rule.keep and rule.service] for kind in kinds
        }
        kept = {fact: own for fact, own in keys.items() if keepers[fact.type]}
        for versions in entities(kept, rulings):
            come = [fact for fact in versions if fact.retired is None and self.was_live.get(fact.id) is False]
            rules_of = self._table.supports([fact.id for fact in versions], ever=True) if come else {}
            for fact, rule in product(come, keepers[versions[0].type]):
                alike = (
                    v for v in versions if rule.merged or rules_of[v.id].keys() & rules_of[fact.id].keys()
                )
                rows = [(row, v) for v in alike if (row := applications.get(v.id, rule.id)) and row.evidence]
                latest, owner = max(rows, key=lambda pair: pair[0].started, default=(None, fact))
                if latest and owner is not fact:
                    applications.put(
                        fact.id, rule.id, latest._replace(version=ANOTHER_RECORD), self._store.now()
                    )
                    changes.outdated.append((fact.id, rule.id))
