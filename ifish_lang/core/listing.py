"""What is known of the list that a service reads for one input, from one read to the next."""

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
    """What the last read that was believed has established."""

    rows: dict[str, int] | None = None  # The number of each type; None where that is not known.
    pages: int = 0  # How many had rows, if the service pages.
    ending: str | None = None  # Why paging stopped.
    is_even: bool = False  # All pages but the last had the same number of rows.
    total_is_exact: bool = False  # The total that the replies state has agreed with the rows.
    synced: float | None = None  # When a mirror last read everything.
    is_full: bool = False  # The mirror's replies are those of a full read, and of no later one.


@dataclass(slots=True)
class Doubt:
    """What the reads since then have shown, while none of them is believed."""

    # A well-formed read that was suspect, and is believed if a later one finds the same.
    short_rows: dict[str, int] | None = None
    short_at: float = 0.0
    null_pages: list[int] = field(default_factory=list)  # Those on which a field was null in all rows.

    # A read that waits for those of the service's other inputs.
    waits_since: float = 0.0
    is_missing: bool = False  # It got a 404, or a page that is not what it was.
    is_odd: bool = False  # It is the latter, which only a later read can confirm.
    is_alone: bool = False  # They have shown that the source as a whole is sound.

    # A read that is being confirmed.
    passes: int = 0
    first_pass: float = 0.0  # When each began.
    last_pass: float = 0.0
    missing: int = 0  # The rows that the last pass lacked.
    pages: list[int] | None = None  # Those to ask for again; None stands for all.
    ask_after: float = 0.0

    def for_new_read(self) -> Doubt:
        """Returns what still counts when the server is asked afresh."""
        return Doubt(self.short_rows, self.short_at, self.null_pages, self.waits_since, self.is_missing)

    def asks_again(self, page: int) -> bool:
        return self.passes > 0 and (self.pages is None or page in self.pages)


@dataclass(slots=True)
class ListRead:
    """What a service has seen of its list in one pass, for the recorder to judge."""

    rows: dict[str, int] = field(default_factory=dict)  # By type, with those that a `when` left out.
    rows_before: dict[str, int] | None = None  # After an edit, what today's rule finds in the old replies.
    matches: list[int] = field(default_factory=list)  # By output.
    total: int | None = None  # As the reply states it.
    pages: int = 0  # Those that have rows.
    last_page_is_full: bool = True
    is_even: bool = False
    ending: str | None = None
    # Its last page is empty although the one before leads to it, and used to have rows.
    ends_oddly: bool = False
    has_shifted: bool = False  # Its total shows that rows have moved between the pages while they were read.
    is_null: bool = False  # The reply has null in place of its records.
    cut: Reason | None = None  # Why the list goes on beyond what was read.
    null_pages: list[int] = field(default_factory=list)
    null_cause: str | None = None
    is_missing: bool = False  # The first page answered 404 or 410.
    oddity: str | None = None  # Why a page without rows does not look like an empty one.

    believes_all: bool = False  # The spec says `min-matches: 0`.
    is_accepted: bool = False
    is_refresh: bool = False  # It asks the same question as the read before.
    is_full: bool = False  # It is a mirror's read of everything.
    oldest: float = 0.0  # When the server last confirmed the oldest of its replies.
    is_new_design: bool = False  # It has rows, and the rule can no longer read the last good replies.
    has_same_selectors: bool = False  # An edit has left what the rule finds in the old replies as it was.
