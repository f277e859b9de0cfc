"""Says why an application ended as it did. The engine reads this, and never the sentence for the user."""

from __future__ import annotations

from enum import StrEnum


class Reason(StrEnum):
    # It is done, and may have found less than expected.
    SKIPPED = "skipped"  # The server does not know the input, or the rule passed it over.
    INVALID = "invalid"  # A value did not fit its type.
    WHEN = "when"  # The condition of an output was false.

    # It is cut: the list goes on beyond what was read.
    SCOPE = "scope"  # The user's own `max-pages` is reached, so nothing is missing from the job.
    CAPPED = "capped"  # The server or a bundled spec has set the limit.
    UNPAGED = "unpaged"  # The reply has a next page, and the service has no `paginate`.
    STOPPED = "stopped"  # Paging could not go on.

    # It is doubted: it lacks rows, and the run is still finding out whether they are gone.
    CONFIRMING = "confirming"  # Some of its pages are being read again.
    MISSING = "missing"  # It got a 404 or the like, which means a broken source if most inputs do.
    EMPTIED = "emptied"  # Its reply is well formed, and has none of its rows.

    # It has failed, and its reply is suspect.
    BROKEN = "broken"  # The source or the spec must be mended.
    SHRUNK = "shrunk"  # It is accepted if a later read finds the same.


REMARKS = (Reason.SKIPPED, Reason.INVALID, Reason.WHEN)
SUSPECT = (Reason.BROKEN, Reason.SHRUNK)


def sentence(reason: str | None, detail: str | None) -> str | None:
    """Returns an application's detail as the user sees it, after a word for its kind."""
    if reason in SUSPECT:
        return f"suspect: {detail}"
    if reason in REMARKS and detail:
        return f"{reason}: {detail}"
    return detail
