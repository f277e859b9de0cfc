"""Finds the signs of a broken source in one reply of a YAML service, by holding it against the last good one.

Whether rows that a sound reply lacks are gone is for the recorder to say.
"""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from ...content.response import Response
from ...core.context import RuleContext, current
from ...core.errors import Failure, Suspect
from ...core.listing import MANY, ListRead, has_shrunk
from ...core.reasons import Reason
from ...core.values import Json, canonical, plain
from ...core.work import Result
from ..api.rules import environment
from ..templates.selectors import Reply, value_of
from .empty_pages import has_end, is_empty_page, is_moved, lacks_path, names_in, oddity
from .outputs import Output, Variables
from .refusals import is_refusal

Found = Sequence[Sequence[Any]]  # The matches of each output.


def stored(number: int) -> Response | None:
    """Returns None if the response, or its body, was not kept."""
    with contextlib.suppress(Failure, LookupError):
        response = environment().stored_response(number)
        return response if response.dropped or response.content is not None else None
    return None


def suspect(cause: str, reason: Reason = Reason.BROKEN) -> Suspect:
    del current().responses[-1:]  # No edit is to go over this reply.
    return Suspect(cause, reason)


def check_count(count: int, least: int | None) -> None:
    if count < (least or 0) and not current().is_accepted:
        matches = "1 match" if count == 1 else f"{count:,} matches"
        raise suspect(f"it has {matches}, and min-matches is {least}")


def null_field(name: str, type_name: str) -> str:
    return f"the field {name} was filled before, and is now null in every {type_name}"


def require_field(cause: str, rows: int) -> None:
    """Raises for a lost field. A few rows may all lose one, as when sold out, but not those of most inputs at once."""
    doubt = current().doubt
    if rows >= MANY:
        raise suspect(cause)
    if not (doubt and doubt.is_alone):
        raise Suspect(cause, Reason.MISSING)


def spelling(match: Any) -> str:
    """Returns a text that is equal for matches that say the same."""
    return canonical(plain(match.response.text if isinstance(match, Reply) else value_of(match)))


class SuspectCheck:
    """Compares a new reply with the old one. It reads the old one as the rule now would, to compare like with like."""

    def __init__(self, outputs: Sequence[Output], format_name: str | None, least: int | None) -> None:
        self.outputs = outputs
        self._format = format_name
        self.least = least
        # Outputs read all of a stored response, but of a batch's only the parts of the context's value.
        self.parts: Callable[[Response, RuleContext], list[Response]] = lambda response, _: [response]

    def reply_of(self, number: int) -> Reply | None:
        """Returns a stored response as outputs read it, if that is still possible."""
        response = stored(number)
        with contextlib.suppress(Failure):
            if response and response.status < 300 and (parts := self.parts(response, current())):
                return Reply(parts[0], self._format)
        return None

    def matches_in(self, reply: Reply, scope: Variables) -> list[list[Any]]:
        return [self.matches(output, reply, seeing(reply, scope)) for output in self.outputs]

    def before(self, new: Response, page: int) -> Reply | None:
        """Returns the reply that the last completed run had for this page, if there is reason to compare them."""
        context = current()
        baseline = context.baseline[-1:] if context.rule.keep else context.baseline
        if page > len(baseline) or not self.is_to_compare(new):
            return None
        return self.reply_of(baseline[page - 1])

    def is_to_compare(self, new: Response) -> bool:
        """Tells whether the reply is a new one, and the user has not said to believe it."""
        context = current()
        return not (new.id in context.baseline or self.least == 0 or context.is_accepted)

    def check(self, new: Reply, found: Found, scope: Variables, page: int, read: ListRead) -> dict[str, str]:
        """Raises Suspect for a broken page. Returns each field that is now null in all its rows, with the cause."""
        context = current()
        if not context.baseline:
            return {}
        nulls = [
            self.null_fields(output, matches, scope)
            for output, matches in zip(self.outputs, found, strict=True)
        ]
        is_redirected = new.response.url != context.asked_url and not new.response.batch
        lacks_end = new.format == "html" and not has_end(new.response)
        if all(found) and not (any(nulls) or is_redirected or lacks_end):
            return {}
        old = self.before(new.response, page)
        if lacks_end and any(found) and old and has_end(old.response):
            raise suspect(f"{new.response.url} breaks off before its end")
        if all(found) and not (any(nulls) or is_redirected):
            return {}
        had = self.matches_in(old, scope) if old else []
        if not any(had) and page > 1:  # The list has grown by this page.
            old = self.before(new.response, 1)
            had = self.matches_in(old, scope) if old else []
        if not old:
            return {}
        # A `value` or `fields` without a selector matches any reply, so there its fields tell.
        is_empty = all(
            not matches or (output.fields and len(names) == len(output.fields))
            for output, matches, names in zip(self.outputs, found, nulls, strict=True)
        )
        if is_empty and not (page > 1 and self._ends_as_before(old, had, scope)):
            self._check_empty(old, had, new, found, scope, read if page == 1 else None)
        elif not is_empty:
            self._check_moved(old, had, new, found)
            if page == 1 and not context.keeps:
                self._check_outputs(old, had, new, found, scope)
        if not context.is_refresh or read.oddity:
            return {}
        return dict(self._lost_fields(old, had, new, found, nulls, scope))

    def _check_empty(
        self, old: Reply, had: Found, new: Reply, found: Found, scope: Variables, read: ListRead | None
    ) -> None:
        context = current()
        most = max(map(len, had))
        if (most or context.rule.keep) and (cause := oddity(old.response, new.response, context.asked_url)):
            raise suspect(cause)
        for output, old_matches, matches in zip(self.outputs, had, found, strict=True):
            if old_matches and not matches and lacks_path(output, new, scope, len(old_matches)):
                raise suspect(f"the reply of {new.response.url} lacks the JSON path `{output.expression}`")
        if not most or context.rule.keep:
            return
        output, matches = max(zip(self.outputs, had, strict=True), key=lambda pair: len(pair[1]))
        if any(found):
            has_rows = any(
                self.filled_share(output, name, matches, seeing(old, scope)) for name in output.fields
            )
            cause = f"{new.response.url} has none of the fields of a {output.type}" if has_rows else None
        elif new.format == "json":
            cause = None
            if read and isinstance(matches[0], dict):
                read.is_null = new.data() is None or output.select(new, scope) is None
        else:
            cause = None if is_empty_page(old, matches, new) else _no_match(output, most, new)
        if cause and (most >= MANY or not read):
            raise suspect(cause)
        if cause and read:
            read.oddity = cause

    def _ends_as_before(self, old: Reply, had: Found, scope: Variables) -> bool:
        """Tells whether the page after the last has always been unlike a page of the list."""
        end = stored(current().baseline[-1])
        if not end or end.status >= 300:
            return False
        reply = Reply(end, self._format)
        if oddity(old.response, end, "") or not is_empty_page(old, had[0], reply):
            return not self.matches_in(reply, scope)[0]
        with contextlib.suppress(Failure):
            return lacks_path(self.outputs[0], reply, seeing(reply, scope), len(had[0]))
        return False

    def _check_moved(self, old: Reply, had: Found, new: Reply, found: Found) -> None:
        """Checks that a list which redirects still has nearly all its rows. A home page may have a few matches too."""
        context = current()
        was_redirected = is_moved(new.response, old.response, context.asked_url)
        if was_redirected or not is_moved(old.response, new.response, context.asked_url):
            return
        known = {spelling(match) for matches in had for match in matches}
        kept = len(known & {spelling(match) for matches in found for match in matches})
        if known and (not kept or has_shrunk(len(known), kept)):
            require_field(f"{context.asked_url} now redirects to {new.response.url}", max(map(len, had)))

    def _check_outputs(self, old: Reply, had: Found, new: Reply, found: Found, scope: Variables) -> None:
        """Checks that none of several outputs has lost its list."""
        for output, old_matches, matches in zip(self.outputs, had, found, strict=True):
            if matches or len(old_matches) < MANY:
                continue
            if lacks_path(output, new, scope, len(old_matches)):
                raise suspect(f"the reply of {new.response.url} lacks the JSON path `{output.expression}`")
            if not is_empty_page(old, old_matches, new):
                raise suspect(_no_match(output, len(old_matches), new))

    def _lost_fields(
        self, old: Reply, had: Found, new: Reply, found: Found, nulls: Sequence[list[str]], scope: Variables
    ) -> Iterator[tuple[str, str]]:
        for output, old_matches, matches, names in zip(self.outputs, had, found, nulls, strict=True):
            for name in names:
                keys = names_in(output.fields[name])[-1:]
                says_null = new.structured and any(f'"{key}"' in new.text for key in keys)
                if len(matches) < MANY and (says_null or current().keeps):
                    continue
                if self.filled_share(output, name, old_matches, seeing(old, scope)) > 0.5:
                    yield name, null_field(name, output.type)

    def fits(self, reply: Reply, scope: Variables) -> bool:
        """Tells whether the outputs find something in the reply, and each field is filled somewhere."""
        found = zip(self.outputs, self.matches_in(reply, scope), strict=True)
        own = seeing(reply, scope)
        return all(matches and not self.null_fields(output, matches, own) for output, matches in found)

    def check_refusal(self, new: Response) -> None:
        """Checks a reply that has given nothing, also a first one, since a spent quota must not pass for a miss."""
        if self.least != 0 and not current().is_accepted and is_refusal(new):
            raise suspect(f"the server has refused: {new.summary()}")

    def check_unreadable(self, error: Failure, new: Response, page: int) -> None:
        if str(error).startswith("expected ") and (old := self.before(new, page)):
            raise suspect(oddity(old.response, new, current().asked_url) or str(error))

    def check_left_out(self, scope: Variables, new: Response, trouble: str | None = None) -> None:
        """Checks a reply that is skipped, or a batch's reply that has no part for the value."""
        old = self.before(new, 1)
        cause = old and (oddity(old.response, new, current().asked_url) or trouble)
        if old and cause and any(self.matches_in(old, scope)):
            raise suspect(cause)

    def matches(self, output: Output, reply: Reply, scope: Variables) -> list[Any]:
        with contextlib.suppress(Failure):
            return output.matches(reply, scope)
        return []

    def _values(self, output: Output, name: str, matches: Sequence[Any], scope: Variables) -> Iterator[Json]:
        """Yields the field of each record in turn. What its filters refuse is not counted twice."""
        context = current()
        for match in output.items(matches, scope):
            if match is None:
                continue
            result = context.result
            remark = context.remark
            context.result = Result()
            try:
                value = output.fields[name].read(match, scope, context, [])
            except Failure:
                value = None
            finally:
                context.result = result
                context.remark = remark
            yield value

    def filled_share(self, output: Output, name: str, matches: Sequence[Any], scope: Variables) -> float:
        filled = [value is not None for value in self._values(output, name, matches, scope)]
        return sum(filled) / len(filled) if filled else 0.0

    def null_fields(self, output: Output, matches: Sequence[Any], scope: Variables) -> list[str]:
        return [
            name
            for name in output.fields
            if matches and all(value is None for value in self._values(output, name, matches, scope))
        ]


def seeing(reply: Reply, scope: Variables) -> Variables:
    own = Variables(scope)
    own.reply = reply
    return own


def _no_match(output: Output, had: int, new: Reply) -> str:
    matches = "1 match" if had == 1 else f"{had:,} matches"
    return f"`{output.expression}` had {matches} at {new.response.url}, and now has none"
