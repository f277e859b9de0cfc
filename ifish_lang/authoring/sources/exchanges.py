"""Holds requests with their recorded replies, and what those replies hold."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from ...content.response import Response
from ...core.errors import Failure, SpecError, UsageError
from ...core.values import Json, as_text, leaves
from ...lang.templates.selectors import Reply
from ..infer.records import propose
from .captured import Captured
from .draft import ServiceDraft
from .fetcher import Fetcher, literal_url
from .options import TeachOptions

Row = tuple[str, ...]  # These are the texts of its values.
_DEEPEST = 12


@dataclass
class Exchange:
    request: Captured
    response: Response

    @property
    def only_reads(self) -> bool:
        """Tells whether it succeeded, and may be sent again as far as one can see."""
        is_mutation = "mutation" in (self.request.body or "").partition("(")[0]
        is_read = self.request.method in ("GET", "POST") and not is_mutation
        return is_read and self.response.status == 200 and bool(self.response.content.strip())

    @cached_property
    def rows(self) -> list[Row]:
        return rows_in(self.response)

    def holds(self, options: TeachOptions) -> bool:
        """Tells whether the user's values can be selected from the reply."""
        try:
            propose([Reply(self.response)], options.rows, options.values)
        except (UsageError, Failure):
            return False
        return True


def data_in(response: Response) -> Json:
    """Returns the reply's JSON, whatever its media type says, or None."""
    try:
        return response.json() if response.text.lstrip().startswith(("{", "[")) else None
    except Failure:
        return None


def rows_in(response: Response, options: TeachOptions | None = None) -> list[Row]:
    """Returns the rows of the reply's main list, or of the page's list that has the user's values."""
    data = data_in(response)
    lists = _lists_in(data) if data is not None else _proposed_lists(response, options)
    found = ([texts_in(row) for row in rows] for rows in lists)
    return max(found, key=lambda rows: sum(map(len, rows)), default=[])


def texts_in(data: Json) -> Row:
    return tuple(as_text(leaf) for leaf in leaves(data) if leaf not in (None, ""))


def _lists_in(data: Json, room: int = _DEEPEST) -> Iterator[list[Json]]:
    """Yields the lists that stand in no other. A list of one item may be a wrapper, as in a batch of queries."""
    if isinstance(data, list) and len(data) > 1:
        yield data
    elif isinstance(data, dict | list) and room:
        for inner in data.values() if isinstance(data, dict) else data:
            yield from _lists_in(inner, room - 1)


def _proposed_lists(response: Response, options: TeachOptions | None) -> list[list[Json]]:
    try:
        proposal = propose(
            [Reply(response)], options.rows if options else None, options.values if options else None
        )
        keys = {"request": literal_url(response.url), "paginate": "none", "output": proposal.output}
        return (
            list(Fetcher().attempt(ServiceDraft(keys), [response], 0).found.values())
            if proposal.is_list
            else []
        )
    except (UsageError, SpecError, Failure):
        return []
