"""Finds the fields that an edit has failed to mend after a broken read.

The last good reply cannot show that such a field was filled, since the edited rule finds it there no more than in
the new reply. The rows that still stand can.
"""

from __future__ import annotations

from ...content.response import Response
from ...core.context import current
from .outputs import Output, Variables
from .suspects import Found, SuspectCheck, null_field, seeing


class UnmendedFields:
    """Serves one read of a list, and looks at the old replies and rows at most once for each field."""

    def __init__(self, check: SuspectCheck, scope: Variables) -> None:
        self._check = check
        self._scope = scope
        self._verdicts: dict[tuple[Output, str], bool] = {}

    def among(self, new: Response, found: Found) -> dict[str, str]:
        """Returns each field that is null in all these matches and that most standing rows have, with the cause."""
        previous = current().job.previous
        if not (previous and previous.baseline and self._check.is_to_compare(new)):
            return {}
        return {
            name: null_field(name, output.type)
            for output, matches in zip(self._check.outputs, found, strict=True)
            for name in self._check.null_fields(output, matches, self._scope)
            if self._was_lost_by_edit(output, name)
        }

    def _was_lost_by_edit(self, output: Output, name: str) -> bool:
        if output.fields[name].is_lost:
            return False
        if (output, name) not in self._verdicts:
            is_lost = not self._is_in_old_replies(output, name) and _is_in_most_rows(output.type, name)
            self._verdicts[output, name] = is_lost
        return self._verdicts[output, name]

    def _is_in_old_replies(self, output: Output, name: str) -> bool:
        for reply in filter(None, map(self._check.reply_of, current().baseline)):
            scope = seeing(reply, self._scope)
            if self._check.filled_share(output, name, self._check.matches(output, reply, scope), scope):
                return True
        return False


def _is_in_most_rows(type_name: str, name: str) -> bool:
    context = current()
    targets = [link.target for link in context.chunk.links_out if link.rule == context.rule.name]
    rows = [target.data for target in targets if target.type == type_name and isinstance(target.data, dict)]
    filled = [row for row in rows if row.get(name) is not None]
    return 2 * len(filled) > len(rows)
