"""Runs a rule's outputs on what it read earlier. Nothing is asked or saved."""

from __future__ import annotations

from collections.abc import Sequence

from ..core.context import APPLYING, RuleContext
from ..core.errors import StoreError
from ..core.infochunk import Fact
from ..core.rule import LOCAL
from ..core.values import Json
from ..core.work import ApplicationRow, Job, Task
from ..lang.compile.rules import Definition
from ..lang.templates.selectors import Reply
from .environment import Environment


def reread(
    environment: Environment,
    definition: Definition,
    fact: Fact,
    row: ApplicationRow | None,
    value: Json,
    responses: Sequence[int],
) -> list[tuple[str, Json]] | None:
    """Returns the types and values that the rule finds for this input, or None if that is unknown."""
    rule = definition.rule
    if (
        not definition.outputs
        or definition.node["run"]
        or definition.node["ask"]
        or rule.joins
        or rule.merged
    ):
        return None
    context = RuleContext(Job(rule, fact, Task(fact.id, rule.id, LOCAL, 0)), environment, lambda *_: None)
    context.phase = APPLYING
    context.chunk.data = value
    if row:  # A template that reads the time must give what it gave for the new reply.
        context.now = min(row.asked or row.started, row.started)
        context.since = row.since
    try:
        with context.activated():
            environment.timeouts.limit(rule.timeout, _emit, environment, definition, context, responses)
    except StoreError:
        raise
    except Exception:  # The rule does not fit the old reply, or the body was not kept.
        return None
    return [(emission[0], emission[1]) for emission in context.result.emissions[fact.id]]


def _emit(
    environment: Environment, definition: Definition, context: RuleContext, responses: Sequence[int]
) -> None:
    scope = definition.scope(context.chunk)
    is_service = definition.rule.service
    if not (is_service or responses):
        for output in definition.outputs:
            output.emit(output.matches(context.chunk.data, scope), scope, context)
    for stored in map(environment.stored_response, responses):
        if stored.status >= 300:
            continue
        for part in definition.batch.splitter.parts(stored, context) if definition.batch else [stored]:
            reply = scope.reply = Reply(part, definition.node["format"].value)
            for output in definition.outputs:
                reads_reply = is_service or (
                    output.language and (output.language != "json" or reply.structured)
                )
                output.emit(
                    output.matches(reply if reads_reply else context.chunk.data, scope), scope, context
                )
