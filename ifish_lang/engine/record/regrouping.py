"""Tells the user what has changed when a new release, or another judge, merges stored records in another way."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from ...core.infochunk import Fact
from ...core.storage import Membership


class Regrouping:
    def __init__(self) -> None:
        self.types: set[str] = set()  # The records of these are being compared anew.
        self._united: Counter[str] = Counter()
        self._parted: Counter[str] = Counter()

    def note(
        self, entities: Iterable[Sequence[Fact]], old: Iterable[Membership], was_live: Mapping[int, bool]
    ) -> None:
        """Counts the rows that have joined another, and those that have left one."""
        if not self.types:
            return
        leaders = {row.fact: row.leader for row in old}
        parts: dict[str, Counter[int]] = defaultdict(Counter)
        for members in entities:
            rows = {leaders.get(fact.id, fact.id) for fact in members if was_live.get(fact.id, True)}
            if rows:
                self._united[members[0].type] += len(rows) - 1
                parts[members[0].type].update(rows)
        for type_name, counts in parts.items():
            self._parted[type_name] += counts.total() - len(counts)

    def take_notices(self) -> list[str]:
        notices = [
            f"The records of {name} are now compared in another way: {self._united[name]:,} more united with "
            f"others, and {self._parted[name]:,} parted from them. Every answer is kept. "
            f"`ifish changes {name}` lists the rows, and `ifish records {name}` says why each was merged."
            for name in sorted(self.types)
            if self._united[name] or self._parted[name]
        ]
        self.types.clear()
        self._united.clear()
        self._parted.clear()
        return notices
