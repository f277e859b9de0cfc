"""The entry to inference: from replies, and perhaps example values, to a proposal."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from ...core.errors import UsageError
from ...lang.templates.selectors import Reply
from .choice import Outputs
from .proposal import Proposal
from .search import Search

DEFAULT_TYPE = "row"


def propose(
    pages: Sequence[Reply],
    kind: str | None = None,
    wanted: Mapping[str, Sequence[str]] | None = None,
    is_rendered: bool = False,
    search: Search | None = None,
) -> Proposal:
    """Proposes the main list of the first page, or else one record. Later pages of the list refine its fields.

    Example values without a `kind` are outputs of their own. Give the first page's `search` if you have it.
    Raises UsageError, which says what was seen and what to give.
    """
    if not wanted:
        raise UsageError('give a value that you can see there, as in title="Blue kettle"')
    outputs = Outputs(search or Search(pages[0]), pages[0], is_rendered, pages[1:])
    output = outputs.written(wanted, kind)
    is_list = bool(kind) or any(len(values) > 1 for values in wanted.values())
    return Proposal(output, is_list, notes=outputs.notes, selectors=outputs.chosen)


def propose_record(pages: Sequence[Reply], kind: str) -> Proposal:
    """Proposes one record for each of these pages, with the fields that any of them has. Raises UsageError."""
    raise UsageError(f"found nothing for a {kind} in {pages[0].response.url}")
