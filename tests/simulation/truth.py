"""The rows that a source really has, and the ways in which they change."""

from dataclasses import dataclass
from itertools import count

FIELDS = {"item": ("id", "name", "price"), "detail": ("id", "stock")}
CHANGES = ("price", "stock", "prepend", "append", "delete", "truncate", "turn over")


@dataclass(frozen=True)
class Change:
    """It touches `rows` rows. Those that it edits or deletes begin at the place `at`."""

    kind: str
    at: int = 0
    rows: int = 1


class Truth:
    """No id and no value comes twice, so a stale row or a repeated message is plain to see."""

    def __init__(self, rows):
        self._fresh = count(100)
        self.rows = []
        self._append(rows)

    @property
    def ids(self):
        return {row["id"] for row in self.rows}

    def snapshot(self):
        """The rows of each type by their ids, as a fish would show them."""
        return {
            kind: {row["id"]: {name: row[name] for name in names} for row in self.rows}
            for kind, names in FIELDS.items()
        }

    def apply(self, change):
        start = change.at % max(len(self.rows), 1)
        span = slice(start, start + change.rows)
        if change.kind in ("price", "stock"):
            for row in self.rows[span]:
                row[change.kind] = str(next(self._fresh))
        elif change.kind == "prepend":
            self._prepend(change.rows)
        elif change.kind == "append":
            self._append(change.rows)
        elif change.kind == "delete":
            del self.rows[span]
        elif change.kind == "truncate":
            del self.rows[-change.rows :]
        else:
            length = len(self.rows)
            self._prepend(change.rows)
            del self.rows[length:]

    def _prepend(self, number):
        for _ in range(number):
            self.rows.insert(0, self._new_row(sign=-1))

    def _append(self, number):
        for _ in range(number):
            self.rows.append(self._new_row(sign=1))

    def _new_row(self, sign):
        """The ranks rise along the list, so that a cursor can name a place that no deletion shifts."""
        number = next(self._fresh)
        return {
            "id": f"r{number}",
            "name": f"Thing {number}",
            "price": str(next(self._fresh)),
            "stock": str(next(self._fresh)),
            "rank": sign * number,
        }
