"""Decides whether the rows that a service's new read lacks are gone. Absence needs evidence.

It sees only numbers and flags, so it is the same for JSON and HTML, YAML and code, one page and many.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from ...core.listing import MANY, Doubt, Listing, ListRead, has_shrunk, share_read
from ...core.reasons import Reason


@dataclass(frozen=True)
class Evidence:
    read: ListRead
    listing: Listing  # Of the last read that was believed.
    doubt: Doubt
    before: dict[str, int]  # The rows that the list had, by type.
    is_news: bool  # The input has findings, and the server has said something new about it.
    keeps: bool  # The service retires nothing.
    has_siblings: bool  # The service has an input, and so may have others.
    pages: int  # The replies that the read is made of.
    stale: int = 0  # After an edit, these are the old rows that it does not have.
    lacking: int = 0  # The rows that it lacks. They are counted only for several pages, and for a mirror.
    lacks_oldest: bool = False


class Verdict(NamedTuple):
    reason: Reason | None = None  # None if the read is believed.
    cause: str = ""


def judge(evidence: Evidence) -> Verdict:
    read = evidence.read
    if read.believes_all:
        return Verdict()
    if not read.is_accepted:
        verdict = _broken(evidence) or _missing(evidence) or _shrunk(evidence) or _emptied(evidence)
        if verdict:
            return verdict
    if evidence.is_news and evidence.lacking and evidence.pages > 1:
        return Verdict(Reason.CONFIRMING, "it lacks rows, so some pages are read again")
    if read.has_shifted and not (evidence.keeps or evidence.doubt.passes):
        return Verdict(Reason.CONFIRMING, "it has changed while it was read, so it is read again")
    return Verdict()


def _broken(evidence: Evidence) -> Verdict | None:
    read = evidence.read
    rows = max(read.matches, default=0)
    if evidence.doubt.passes and read.has_steady_total:
        rows -= read.repeats  # No insertion explains them, and they have not gone on reading again.
    is_short = read.total is not None and rows < read.total
    if is_short and evidence.listing.total_is_exact and not read.cut:
        return Verdict(
            Reason.BROKEN, f"it has read {share_read(rows, read.total)} rows, by the reply's own total"
        )
    if not (evidence.is_news and read.is_full and read.is_refresh and evidence.lacking):
        return None
    had = sum(evidence.before.values())
    lack = f"a full read lacks {evidence.lacking:,} of {had:,} rows"
    advice = "If the source lists only recent rows, give the service `keep: true`"
    if has_shrunk(had, had - evidence.lacking):
        return Verdict(Reason.BROKEN, f"{lack}. {advice}")
    if evidence.lacks_oldest:
        return Verdict(Reason.BROKEN, f"{lack}, just the oldest. {advice}")
    return None


def _missing(evidence: Evidence) -> Verdict | None:
    read = evidence.read
    if evidence.is_news and (read.is_missing or read.oddity) and not evidence.doubt.is_alone:
        return Verdict(Reason.MISSING, read.oddity or "")
    return None


def _shrunk(evidence: Evidence) -> Verdict | None:
    read = evidence.read
    if read.null_cause:
        return Verdict(Reason.SHRUNK, read.null_cause)
    if not evidence.is_news or evidence.keeps or _is_as_short(evidence):
        return None
    if read.is_null:
        return Verdict(Reason.SHRUNK, "its reply has null in place of its rows")
    if not read.is_refresh:  # Another request may rightly give far fewer rows, but seldom none.
        has_emptied = evidence.stale >= MANY and not any(read.rows.values())
        return Verdict(Reason.SHRUNK, "its new request gives no rows") if has_emptied else None
    if read.cut not in (None, Reason.SCOPE):
        return None
    for kind, before in evidence.before.items():
        if has_shrunk(before, now := read.rows.get(kind, 0)):
            return Verdict(Reason.SHRUNK, f"its list of {kind} had {before:,} rows, and now has {now:,}")
    if evidence.lacking and read.ends_oddly:
        return Verdict(Reason.SHRUNK, "its last page is empty, although the one before leads to it")
    if evidence.lacking and evidence.listing.is_even and read.pages > 1 and not read.is_even:
        return Verdict(Reason.SHRUNK, "a page in the middle of its list has fewer rows than the others")
    return None


def _is_as_short(evidence: Evidence) -> bool:
    """Tells whether an earlier read, which was suspect, had about as few rows."""
    read = evidence.read
    doubt = evidence.doubt
    if doubt.short_rows is None or read.oldest <= doubt.short_at:
        return False
    counts = ((doubt.short_rows.get(kind, 0), read.rows.get(kind, 0)) for kind in evidence.before)
    return not any(has_shrunk(max(pair), min(pair)) for pair in counts)


def _emptied(evidence: Evidence) -> Verdict | None:
    """Judges a read that has no rows left. A few may go from one input, but those of most inputs seldom go at once."""
    read = evidence.read
    if not (evidence.is_news and read.is_refresh and evidence.has_siblings):
        return None
    if evidence.keeps or evidence.doubt.is_alone or _is_as_short(evidence):
        return None
    has_emptied = any(before and not read.rows.get(kind) for kind, before in evidence.before.items())
    return Verdict(Reason.EMPTIED, "its rows are gone") if has_emptied else None


def is_capped(read: ListRead) -> bool:
    """Tells a server that gives only its first hits from one whose total is an estimate.

    A cap ends on a round number or a full page, and far from the total.
    """
    rows = max(read.matches, default=0)
    if read.ending is None or read.total is None or not 0 < rows < read.total:
        return False
    is_round = read.last_page_is_full or rows % 100 == 0
    return rows % 1000 == 0 or (is_round and has_shrunk(read.total, rows))
