"""Holds what the user has chosen for a table that is taught in the web page."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from ...core.errors import UsageError
from ..sources.options import MAX_VALUES, check_column_name
from .names import ColumnNames

LIST = "list"
RECORD = "record"
TEXT = "text"
NO_NEXT = "none"


@dataclass(frozen=True)
class TableChoices:
    """Columns are called as inference has named them, whatever the user's names for them are."""

    take: str | None = None  # It is LIST, RECORD or TEXT, or None for what the page suggests.
    list_with: str | None = None  # The list is the one that has this value.
    added: Sequence[str] = ()  # Each of these values stands for one more column.
    next: str | None = None  # It is the URL of the next page, or NO_NEXT.
    follow: str | None = None  # This column has the link to each row's own page.
    key: str | None = None  # This column identifies a row. It is "" for none, and None for the evident one.
    names: Mapping[str, object] = field(default_factory=dict)
    dropped: Sequence[str] = ()

    def __post_init__(self) -> None:
        if len(self.added) > MAX_VALUES:
            raise UsageError(f"{MAX_VALUES} columns can be added at most")
        for column, name in self.names.items():
            if not isinstance(name, str):
                raise UsageError(f"the name for the column {column} must be text")
            check_column_name(name)

    @property
    def column_names(self) -> ColumnNames:
        names = {column: str(name).strip() for column, name in self.names.items()}
        return ColumnNames({**names, **dict.fromkeys(self.dropped)})

    def check_against(self, columns: Collection[str], needed: Collection[str]) -> None:
        """Raises UsageError unless the columns that are kept make a table."""
        names = self.column_names
        kept = Counter(names.of(column) for column in columns if names.keeps(column))
        if not kept:
            raise UsageError("all columns are dropped; keep at least one")
        if twice := [name for name, count in kept.items() if count > 1]:
            raise UsageError(f"two columns are called '{twice[0]}'; rename one")
        if lost := [column for column in needed if not names.keeps(column)]:
            raise UsageError(
                f"the column '{lost[0]}' joins each row to its own page, so it cannot be dropped"
            )
