"""Tells a source that has broken from one that has emptied, by holding a new reply against the last good one."""

from __future__ import annotations

import contextlib
import inspect
import re
from collections.abc import Callable, Sequence
from typing import Any

from ...content import media
from ...content.response import Response
from ...core.context import RuleContext, current
from ...core.errors import Failure, Suspect
from ...core.infochunk import Infochunk
from ...core.work import Result
from ..api.ambient import environment, is_believed
from ..templates.selectors import Reply, json_selector
from .outputs import Extractor, Output, Variables

MANY = 3  # matches; so many do not vanish from a page at once
_TEMPORARY = (302, 303, 307)


def _oddity(old: Response, new: Response) -> str | None:
    """What is strange about the new reply, whatever was read from it."""
    # The URL of a batch may change with its values.
    if not (old.batch or new.batch) and new.url.partition("?")[0] != old.url.partition("?")[0]:
        return f"{old.url} now redirects to {new.url}"
    if new.status == 200 and not new.dropped and not new.content.strip():
        return f"{new.url} answered with zero bytes"
    if new.status == 200 and new.media_type != old.media_type:
        return (
            f"{new.url} answered {new.media_type or 'without a media type'}, and no longer {old.media_type}"
        )
    return None


def _stored(number: int) -> Response | None:
    with contextlib.suppress(Failure, LookupError):  # its body was not kept
        response = environment().stored_response(number)
        return response if response.dropped or response.content is not None else None
    return None


def _names_in(extractor: Extractor) -> list[str]:
    is_path = extractor.language == "json" and re.fullmatch(r'[\w.\[\]*"-]+', str(extractor.expression))
    return re.findall(r"(?<![\[\w])[^\W\d][\w-]*", str(extractor.expression)) if is_path else []


def _lacks_path(output: Output, reply: Reply, scope: Variables, had: int) -> bool:
    """An empty list is no missing path, nor is a null in place of a single value."""
    if output.language != "json" or reply.format != "json" or reply.data() == []:
        return False
    names, holder = _names_in(output), str(output.expression).partition("[")[0]
    if reply.data() is None:  # some servers write an empty list so, or a thing that they do not know
        return bool(names) and had >= MANY
    is_named = bool(names) and f'"{names[-1]}"' in reply.text
    if output.select(reply, scope) is None:
        return had >= MANY or not is_named
    return bool(names and not is_named and json_selector(holder or "@")(reply))  # items, but not their field


class Guard:
    """For a service in YAML. It reads the old reply as the rule now would, so an edit compares like with like."""

    def __init__(self, outputs: Sequence[Output], format_name: str | None, least: int | None) -> None:
        self._outputs, self._format, self.least = outputs, format_name, least
        # What outputs read of a stored response: of one from a batch, the parts of the context's value.
        self.parts: Callable[[Response, RuleContext], list[Response]] = lambda stored, _: [stored]

    def _first_part(self, stored: Response | None) -> Response | None:
        with contextlib.suppress(Failure):
            return stored and next(iter(self.parts(stored, current())), None)
        return None

    def check_count(self, count: int) -> None:
        if count < (self.least or 0) and not is_believed():
            raise self._suspect(
                f"it has {count:,} match{'es' * (count != 1)}, and min-matches is {self.least}"
            )

    def _suspect(self, cause: str) -> Suspect:
        del current().responses[-1:]  # so that no edit goes over it
        return Suspect(cause)

    def before(self, context: RuleContext, new: Response | None, page: int) -> Response | None:
        """The reply that the last completed run had for this page, if there is reason to compare them."""
        baseline = context.baseline[-1:] if context.rule.keep and page == 1 else context.baseline
        if page > len(baseline) or (context.rule.keep and page > 1) or self.least == 0 or is_believed():
            return None
        if new and new.id in context.baseline:
            return None
        old = self._first_part(_stored(baseline[page - 1]))
        is_asked = context.requests or (new and new.batch and new.checked >= context.job.started)
        # An edit may ask something else, and is not held to what came before, unless a refresh is due too.
        is_edit = context.job.edited and not (old and context.task.not_before > old.checked and is_asked)
        return old if old and old.status < 300 and not is_edit else None

    def check(
        self, new: Reply, found: Sequence[Sequence[Any]], scope: Variables, page: int, expected: bool
    ) -> None:
        """`found` has each output's matches. An `expected` page is the first, or one that another pointed to."""
        context = current()
        if not context.baseline or not (old := self.before(context, new.response, page)):
            return
        nulls = [
            (output, self._null_fields(output, matches, scope))
            for output, matches in zip(self._outputs, found, strict=True)
        ]
        if any(found) and not any(names for _, names in nulls):
            return
        earlier, old_scope = Reply(old, self._format), Variables(scope)
        old_scope.reply = earlier
        had = {output: self._matches(output, earlier, old_scope) for output in self._outputs}
        most = max(map(len, had.values()))
        # A `value` or `fields` without a selector matches any reply, so there its fields tell.
        is_empty = all(
            not matches or {*names} == {*output.fields} != set()
            for (output, names), matches in zip(nulls, found, strict=True)
        )
        if is_empty and (most or context.rule.keep):
            cause = _oddity(old, new.response)
            if not (cause or any(found)):
                cause = self._why_empty(new, scope, had, most >= MANY and expected and not context.rule.keep)
            if cause:
                raise self._suspect(cause)
        for (output, names), matches in zip(nulls, found, strict=True):
            for name in names if had[output] and (len(matches) >= MANY or not context.rule.keep) else ():
                said_null = new.structured and any(
                    f'"{word}"' in new.text for word in _names_in(output.fields[name])[-1:]
                )
                if not (said_null and len(matches) < MANY) and all(
                    self._values(output, name, had[output], old_scope)
                ):
                    raise self._suspect(
                        f"the field {name} was filled in every {output.type}, and is now null in all"
                    )

    def _why_empty(
        self, new: Reply, scope: Variables, had: dict[Output, list[Any]], had_many: bool
    ) -> str | None:
        for output, matches in had.items():
            if matches and _lacks_path(output, new, scope, len(matches)):
                return f"the reply of {new.response.url} lacks the JSON path `{output.expression}`"
        if had_many and not new.structured:
            output = max(had, key=lambda output: len(had[output]))
            return f"`{output.expression}` had {len(had[output]):,} matches at {new.response.url}, and now has none"
        return None

    def fits(self, response: Response, scope: Variables) -> bool:
        """Whether the outputs find something in the response, and each field is filled somewhere."""
        if not (part := self._first_part(response)):
            return False
        own = Variables(scope)
        own.reply = reply = Reply(part, self._format)
        found = [(output, self._matches(output, reply, own)) for output in self._outputs]
        return all(matches and not self._null_fields(output, matches, own) for output, matches in found)

    def check_unreadable(self, error: Failure, new: Response, page: int) -> None:
        if str(error).startswith("expected ") and (old := self.before(current(), new, page)):
            raise self._suspect(_oddity(old, new) or str(error))

    def check_missing(self, scope: Variables, new: Response | None) -> None:
        """Of a first page that was skipped, as after a 404. One thing may go, but a whole list seldom does."""
        self.check_count(0)
        if new and new.status == 404 and (old := self.before(current(), new, 1)):
            most = self._most_matches(reply := Reply(old, self._format), scope)
            if most and (cause := _oddity(old, new)):
                raise self._suspect(cause)
            if most >= MANY and not reply.structured:
                raise self._suspect(f"{new.url} had {most:,} matches, and now answers 404")

    def check_left_out(self, scope: Variables, new: Response, trouble: str | None) -> None:
        """Of a value that has no part in its batch's reply."""
        self.check_count(0)
        old = self.before(current(), new, 1)
        if (
            old
            and (cause := _oddity(old, new) or trouble)
            and self._most_matches(Reply(old, self._format), scope)
        ):
            raise self._suspect(cause)

    def _most_matches(self, reply: Reply, scope: Variables) -> int:
        own = Variables(scope)
        own.reply = reply
        return max(len(self._matches(output, reply, own)) for output in self._outputs)

    def _matches(self, output: Output, reply: Reply, scope: Variables) -> list[Any]:
        with contextlib.suppress(Failure):
            return output.matches(reply, scope)
        return []

    def _values(self, output: Output, name: str, matches: Sequence[Any], scope: Variables) -> Any:
        """Whether the field is filled, for each record in turn. What its filters refuse is not counted twice."""
        context = current()
        for match in output.page_items(list(matches), scope) if output.has_value else matches:
            kept, context.result = (context.result, context.remark), Result()
            try:
                value = output.fields[name].read(match, scope, context, [])
            except Failure:
                value = None
            finally:
                context.result, context.remark = kept
            yield value is not None

    def _null_fields(self, output: Output, matches: Sequence[Any], scope: Variables) -> list[str]:
        return [
            name for name in output.fields if matches and not any(self._values(output, name, matches, scope))
        ]


def guarded(
    function: Callable[[Infochunk], Any], least: int | None, gives_pages: bool
) -> Callable[[Infochunk], Any]:
    """For a service in code, which cannot be run on the old reply. It holds its last reply against the one before."""

    def check(chunk: Infochunk) -> None:
        context = current()
        count = sum(map(len, context.result.emissions.values()))
        Guard((), None, least).check_count(count)
        if not (context.baseline and context.responses) or context.responses[-1] in context.baseline:
            return
        if least == 0 or is_believed() or context.job.edited:
            return
        old, new = (
            environment().stored_response(numbers[-1]) for numbers in (context.baseline, context.responses)
        )
        cause = _page_oddity(old, new) if gives_pages else None if count else _oddity(old, new)
        if old.status < 300 and (cause or (not count and new.format == "html")):
            had = sum(link.rule == context.rule.name for link in chunk.links_out)
            if had and (cause or had >= MANY):
                del context.responses[-1:]
                raise Suspect(cause or f"it found {had:,} things at {new.url}, and now finds none")

    def transducer(chunk: Infochunk) -> None:
        function(chunk)
        check(chunk)

    async def asynchronous(chunk: Infochunk) -> None:
        await function(chunk)
        check(chunk)

    return asynchronous if inspect.iscoroutinefunction(function) else transducer


def _page_oddity(old: Response, new: Response) -> str | None:
    """In a crawl, all that a page links to hangs on it."""
    if new.status in _TEMPORARY and new.location:
        return f"{old.url} now redirects to {new.location}"
    if new.status != 200 or new.dropped or old.dropped:
        return None
    if not new.content.strip():
        return f"{new.url} answered with zero bytes" if not old.stored_body or old.content.strip() else None
    now = media.read(new, environment().media) if old.stored_body and old.format == "html" else None
    if (
        now
        and not now.links
        and (before := media.read(old, environment().media))
        and len(before.links) >= MANY
    ):
        return f"{new.url} had {len(before.links):,} links, and now has none"
    return None
