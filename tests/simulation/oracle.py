"""Holds what a fish shows and tells after each run against the five invariants."""

import json
from dataclasses import dataclass

from .excuses import Belief, Excuses, Reading, has_shrunk


class Violation(AssertionError):
    """`claim` is the same for all failures of one sort, and `detail` says what this one was."""

    def __init__(self, claim, detail):
        super().__init__(f"{claim}: {detail}")
        self.claim = claim


@dataclass(frozen=True)
class View:
    """What a user can see of a fish. Each mapping is by type."""

    rows: dict
    reasons: dict  # A complete type has none.
    messages: list

    @classmethod
    def of(cls, fish, types):
        rows = {kind: {row.data["id"]: row.data for row in fish.show(kind)} for kind in types}
        states = {kind: fish.completeness(kind) for kind in types}
        reasons = {kind: None if state.complete else str(state.reasons) for kind, state in states.items()}
        return cls(rows, reasons, fish.notifications()[::-1])

    def is_complete(self, kind):
        return self.reasons[kind] is None


def _require_none(ids, claim):
    if ids:
        raise Violation(claim, ", ".join(sorted(ids)))


class Oracle:
    def __init__(self, source):
        self._source = source
        self._types = source.shape.types
        self._excuses = Excuses(source.shape)
        self._shown = {kind: {} for kind in self._types}
        self._told = None  # The messages start from the first whole picture, which is no news.
        self._lines = set()
        self._messages_read = 0
        self._has_had_rows = False
        self._was_misled = False  # The last run left out rows that it could not know of.
        self._was_upset = False
        self._length_when_short = None
        self.reading = Reading([source.truth.snapshot()])
        self.has_work_left = False

    @property
    def is_settled(self):
        """Whether the fish has rows, and has read them all without trouble."""
        belief = self._excuses.belief
        return belief.is_true and bool(belief.ids) and self.reading.is_calm and not self.has_work_left

    def before_run(self, asks_again, may_die):
        """A refresh may go on with an unfinished run's work, and one that is killed may leave no trace."""
        snapshot = self._source.truth.snapshot()
        if asks_again:
            self.reading.served_lately = set()
        if asks_again and not (may_die or self.has_work_left):
            self.reading = Reading([snapshot])
        elif snapshot != self.reading.snapshots[-1]:
            self.reading.snapshots.append(snapshot)
            self.reading.has_moved = True
            self._excuses.belief.upsets += 1

    def after_run(self, view, is_cut_short, is_edit, is_new_request):
        visit, reading = self._source.visit, self.reading
        if is_new_request:
            reading.is_new_request = True
            reading.served_lately = set()
        if is_new_request and not self._has_had_rows:
            self._told = None  # The first rows of a request that never gave any are a first fill.
        live = self._source.truth.ids
        for snapshot in visit.snapshots:
            reading.snapshots.append(snapshot)
            reading.has_moved = True
        reading.lies += visit.lies
        reading.served |= visit.served
        reading.served_lately |= visit.served
        self._excuses.note(reading, visit, live, self._shown, view)
        for kind in self._types:
            self._check_nothing_live_is_retired(view, kind, live)
        for kind in filter(view.is_complete, self._types):
            self._check_equals_truth(view, kind)
        if not is_cut_short:
            self._check_no_alarm(view, live)
        self._check_messages(view, live, is_cut_short, is_edit)
        self._remember(view, is_cut_short)

    def _remember(self, view, is_cut_short):
        self._shown = view.rows
        self._was_misled = any(self.reading.excused.values())
        self._has_had_rows |= bool(view.rows["item"])
        self.has_work_left = is_cut_short
        self._was_upset = self._was_upset or not self.reading.is_calm
        if view.is_complete("item"):
            self._excuses.belief = Belief(frozenset(view.rows["item"]), is_true=self.reading.is_calm)
            self._length_when_short = None
        if all(map(view.is_complete, self._types)) and self.reading.is_calm:
            self._was_upset = False

    def _check_equals_truth(self, view, kind):
        states = [snapshot[kind] for snapshot in self.reading.snapshots]
        rows = view.rows[kind]
        lasting = set(states[0]).intersection(*states)
        missing = lasting - rows.keys() - self.reading.excused[kind]
        _require_none(missing, f"1: {kind} is complete, but lacks rows")
        dead = set(rows).difference(*states)
        _require_none(dead, f"1: {kind} is complete, but has rows that are gone")
        wrong = {id for id, row in rows.items() if all(row != state.get(id) for state in states)}
        if kind == "detail":
            wrong -= self.reading.may_be_null
        _require_none(wrong, f"1: {kind} is complete, but has wrong values")

    def _check_nothing_live_is_retired(self, view, kind, live):
        retired = self._shown[kind].keys() - view.rows[kind].keys()
        _require_none((retired & live) - self.reading.excused[kind], f"2: a live {kind} was retired")

    def _check_no_alarm(self, view, live):
        """A list that has shrunk may be doubted until a later run finds it as short."""
        if not self.reading.is_calm:
            self._length_when_short = None
            return
        most = max(len(self._excuses.belief.ids), len(self._shown["item"]))
        if has_shrunk(most, len(live)) and self._is_first_sight(len(live)):
            return
        claim = "3: the source is sound again" if self._was_upset else "5: the source is sound"
        for kind in self._types:
            if not view.is_complete(kind):
                raise Violation(f"{claim}, but {kind} is incomplete", view.reasons[kind])

    def _is_first_sight(self, length):
        """Whether no earlier reading has found the list at this length."""
        earlier = self._length_when_short
        if earlier and earlier[0] == length and earlier[1] is not self.reading:
            return False
        self._length_when_short = (length, self.reading)
        return True

    def _check_messages(self, view, live, is_cut_short, is_edit):
        messages = view.messages[self._messages_read :]
        self._messages_read = len(view.messages)
        is_whole = not is_cut_short and all(map(view.is_complete, self._types))
        if is_edit and (self._was_misled or any(self.reading.excused.values())):
            self._told = (
                None  # Rows that a mended selector finds in a believed reply are the edit's, and no news.
            )
        if self._told is None:
            if is_whole and self.reading.is_calm:
                self._told = {kind: dict(rows) for kind, rows in view.rows.items()}
            return
        for message in messages:
            for line in message["text"].splitlines():
                self._replay(message["entry"], line, live)
        for kind in filter(view.is_complete, () if is_cut_short else self._types):
            told, rows = self._told[kind], view.rows[kind]
            untold = {id for id in told.keys() | rows.keys() if told.get(id) != rows.get(id)}
            _require_none(untold, f"4: a change of {kind} was not told")

    def _replay(self, kind, line, live):
        change, _, text = line.partition(" ")
        row = json.loads(text)
        id, told = row["id"], self._told[kind]
        if change == "gone":
            is_repeat = id not in told
        elif change == "new":
            is_repeat = id in told
        else:
            is_repeat = told.get(id) == row or (kind, line) in self._lines
        if is_repeat:
            raise Violation(f"4: a message about {kind} came twice", line)
        self._lines.add((kind, line))
        if change != "gone":
            told[id] = row
        elif id in live and id not in self.reading.excused[kind]:
            raise Violation(f"4: a live {kind} was told as gone", line)
        else:
            del told[id]
