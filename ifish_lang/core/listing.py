"""Keeps what is known of the list that a service reads for one input, from one read to the next."""

from __future__ import annotations

from dataclasses import dataclass, field

from .reasons import Reason

MANY = 3  # So many rows do not vanish at once without a doubt.


def has_shrunk(before: int, now: int) -> bool:
    """Tells whether a list has lost over a fifth of its rows, and at least three."""
    lost = before - now
    return lost >= MANY and 5 * lost > before


def share_read(rows: int, total: int | None) -> str:
    """Returns words such as "1,000 of 3,500"."""
    return f"{rows:,} of {total:,}" if total and total > rows else f"{rows:,} rows"


@dataclass(slots=True)
class Listing:
    """Holds what the last accepted read has established."""

    rows: dict[str, int] | None = None  # It counts the rows of each type, if that is known.
    pages: int = 0  # So many pages had rows, if the service pages.
    ending: str | None = None  # It says why paging stopped.
    is_even: bool = False  # All pages but the last had the same number of rows.
    # Each match gave one row, and no finding was on two pages. So each page can be confirmed by itself.
    has_plain_pages: bool = False
    total_is_exact: bool = False  # The total that the replies state has agreed with the rows.
    synced: float | None = None  # A mirror last read everything at this time.
    is_full: bool = False  # The mirror's replies are those of a full read, and of no later one.


@dataclass(slots=True)
class Doubt:
    """Holds what the reads since the last accepted one have shown."""

    # These describe a well-formed read that was suspect, and is accepted if a later one finds the same.
    short_rows: dict[str, int] | None = None
    short_at: float = 0.0
    null_pages: list[int] = field(default_factory=list)  # On these, a field was null in all rows.

    # These describe a read that waits for those of the service's other inputs.
    waits_since: float = 0.0
    is_missing: bool = False  # It got a 404, or a page that is not what it was.
    is_odd: bool = False  # It got such a page, which only a later read can confirm.
    is_alone: bool = False  # The other inputs have shown that the source as a whole is sound.

    # These describe a read that is being confirmed.
    passes: int = 0
    first_pass: float = 0.0  # The first pass began at this time.
    last_pass: float = 0.0
    missing: int = 0  # The last pass lacked so many rows.
    pages: list[int] | None = None  # These are to be asked for again. None stands for all.
    ask_after: float = 0.0

    def for_new_read(self) -> Doubt:
        """Returns what still counts when the server is asked afresh."""
        return Doubt(self.short_rows, self.short_at, self.null_pages, self.waits_since, self.is_missing)

    def asks_again(self, page: int) -> bool:
        return self.passes > 0 and (self.pages is None or page in self.pages)


@dataclass(slots=True)
class ListRead:
    """Holds what a service has seen of its list in one pass, for the recorder to judge."""

    rows: dict[str, int] = field(default_factory=dict)  # They count by type, with those that `when` left out.
    rows_before: dict[str, int] | None = None  # After an edit, the new rule finds these in the old replies.
    matches: list[int] = field(default_factory=list)  # They count by output.
    total: int | None = None  # The reply states this total.
    pages: int = 0  # So many pages have rows.
    last_page_is_full: bool = True
    is_even: bool = False
    has_plain_pages: bool = False
    ending: str | None = None
    # Its last page is empty although the one before leads to it, and used to have rows.
    ends_oddly: bool = False
    has_shifted: bool = False  # Its total shows that rows have moved between the pages while they were read.
    has_steady_total: bool = True  # All pages state the same total.
    repeats: int = 0  # So many keyed rows came on two pages.
    is_null: bool = False  # The reply has null in place of its records.
    cut: Reason | None = None  # It says why the list goes on beyond what was read.
    null_pages: list[int] = field(default_factory=list)
    null_cause: str | None = None
    is_missing: bool = False  # The first page answered 404 or 410.
    oddity: str | None = None  # It says why a page without rows does not look like an empty one.

    believes_all: bool = False  # The spec says `min-matches: 0`.
    is_accepted: bool = False
    is_refresh: bool = False  # It asks the same question as the read before.
    is_full: bool = False  # It is a mirror's read of everything.
    oldest: float = 0.0  # The server last confirmed the oldest of its replies at this time.
    is_new_design: bool = False  # It has rows, and the rule can no longer read the last good replies.
    had_exact_total: bool = False  # What the edited rule finds in the old replies agrees with their total.
