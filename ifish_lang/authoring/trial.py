"""Applies one rule to one value in a scratch fish, against real servers or the replies of an example."""

from __future__ import annotations

import asyncio
import contextlib
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ..content.response import Response
from ..core.context import Application
from ..core.errors import Failure, Postponed, UsageError, did_you_mean
from ..core.infochunk import ROOT
from ..core.rule import ANY_HOST, Rule
from ..core.storage import Task
from ..core.values import Json
from ..engine.execute.executor import describe
from ..engine.record.events import Events
from ..lang.api.ambient import active_world
from ..lang.compile.outputs import Variables
from ..lang.compile.program import Program
from ..lang.compile.rules import Definition
from ..lang.templates.selectors import Reply
from ..net.client import Client, active_client
from ..net.guard import Guard
from ..net.middleware.politeness import Hosts
from ..net.middleware.secrets import Secrets
from ..net.request import Request
from ..net.transport import Transport
from ..runtime.loader import Loader
from ..runtime.runtime import Runtime
from ..store.db.sqlite import Sqlite
from .diagnosis import diagnose

LIVE_REQUESTS = 3  # enough to see paging work


@dataclass
class Outcome:
    definition: Definition
    input: Json
    exchanges: list[tuple[Request, Response]] = field(default_factory=list)
    found: dict[str, list[Json]] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)
    error: str | None = None


class _Replies(Transport):
    def __init__(self, replies: Sequence[Response]) -> None:
        self._left = list(replies)

    async def send(self, request: Request, *_: Any, **__: Any) -> Response:
        if request.free:  # robots.txt
            return Response(request.url, 404, {}, b"")
        if not self._left:
            raise Postponed(None)
        given = self._left.pop(0)
        return Response(request.url, given.status, given.headers, given.content, request.method)

    async def close(self) -> None:
        """There is no connection."""


class _Unhurried(Hosts):
    def expect(self, rule: Rule, host: str) -> None:
        """No server is asked, so no rate applies."""


@contextlib.contextmanager
def _scratch(loader: Loader) -> Iterator[Runtime]:
    with tempfile.TemporaryDirectory() as folder:
        runtime = Runtime(Sqlite(Path(folder, "trial.fish")), loader, Events())
        token = active_world.set(runtime.world)
        try:
            yield runtime
        finally:
            active_world.reset(token)
            runtime.db.close()


def attempt(
    loader: Loader,
    program: Program,
    variables: Mapping[str, Json],
    name: str,
    value: Json,
    replies: Sequence[Response] | None = None,
    pins: Mapping[str, str] | None = None,
    allowed: Sequence[str] = (),
) -> Outcome:
    """`pins` and `allowed` hosts are those of a fish that the rule is meant for."""
    if name not in program.definitions:
        hint = did_you_mean(name, program.definitions) or f"there are: {', '.join(program.definitions)}"
        raise UsageError(f"there is no rule '{name}'; {hint}")
    inputs = program.definitions[name].rule.inputs
    kind = "value" if inputs is None else next(iter(inputs), None)
    if kind and value is None:
        raise UsageError(f"{name} takes a {kind}; give one")
    with _scratch(loader) as runtime:
        sources = [spec.source for spec in program.specs if spec.source.kind in ("file", "bundled")]
        runtime.change(sources, variables=variables, seeds=[(kind, value)] if kind else [])
        store, types = runtime.store, runtime.ledger.book.types
        fact = store.facts.intern(kind, types.normalize(kind, value)) if kind else store.facts.get(ROOT)
        definition, chunk = runtime.program.definitions[name], runtime.ledger.chunk(fact)
        outcome = Outcome(definition, chunk.data)
        task = Task(fact.id, definition.rule.id, ANY_HOST, 1.0)
        application = Application(definition.rule, chunk, task, None, types, store.now())
        guards = Guard(allowed, runtime.world.seed_origins), Secrets(dict(pins or {}), lambda: None)
        asyncio.run(_apply(runtime, application, outcome, replies, *guards))
    for type_name, found, *_ in (emission for group in application.emissions.values() for emission in group):
        if found not in outcome.found.setdefault(type_name, []):
            outcome.found[type_name].append(found)
    outcome.remarks += filter(None, [application.detail])
    for type_name, (count, example, reason) in application.rejects.items():
        outcome.remarks.append(f"{count} × not a valid {type_name}, such as '{example}': {reason}")
    if isinstance(application.error, Postponed):
        if outcome.exchanges:
            outcome.remarks.append(f"more pages follow; this stops after {len(outcome.exchanges)}")
        else:
            outcome.error = "it makes a request, but the example has no `response`"
    elif application.error:
        outcome.error = describe(application.error, definition.rule.where)
    return outcome


def diagnosis(outcome: Outcome, variables: Mapping[str, Json]) -> list[str]:
    """Why an output or a field gave nothing."""
    definition, scope = outcome.definition, Variables(input=outcome.input, vars=variables)
    good = next((response for _, response in outcome.exchanges if response.status < 300), None)
    scope.reply = Reply(good, definition.node["format"].value) if good else None
    if good or not (definition.rule.service or definition.node["ask"]):
        subject = scope.reply or outcome.input
        return [line for output in definition.outputs for line in diagnose(output, subject, scope)]
    if not (outcome.exchanges or outcome.remarks or outcome.error) and definition.request:
        return ["no request is made: its URL is null for this input"]
    return []


async def _apply(
    runtime: Runtime,
    application: Application,
    outcome: Outcome,
    replies: Sequence[Response] | None,
    guard: Guard,
    secrets: Secrets,
) -> None:
    rule, limits, watchdog = application.rule, runtime.program.limits, runtime.ledger.watchdog
    if replies is None:
        hosts = Hosts(
            replace(limits, max_requests=LIVE_REQUESTS + bool(outcome.definition.node["auth"]["token"])),
            False,
            {},
        )
    else:
        hosts = _Unhurried(replace(limits, max_requests=None, interval=0.0), False, {})
    client = Client(
        runtime.store.responses, hosts, lambda _: None, None if replies is None else _Replies(replies)
    )
    client.guard, client.secrets, client.schemes = guard, secrets, runtime.world.schemes
    client.uses_tokens = replies is None
    client.introduce(str(runtime.program.vars.get("contact") or ""))
    # Neither robots.txt nor the reply that holds a token is part of the story.
    client.on_exchange = lambda request, response: (
        outcome.exchanges.append((request, response)) if request.stored and not request.free else None
    )
    active_client.set(client)
    runtime.world.event_loop, runtime.world.thread = asyncio.get_running_loop(), threading.get_ident()
    try:
        with watchdog.watching():
            if not _passes(rule.precondition, application):
                outcome.remarks.append("its `when` is false for this input, so it does not run")
            elif rule.inline:
                watchdog.apply_inline(application)
            else:
                await watchdog.apply_in_background(application)
    finally:
        runtime.world.thread = None
        await client.close()


def _passes(precondition: Callable[[Any], Any] | None, application: Application) -> bool:
    try:
        return precondition is None or bool(precondition(application.chunk))
    except Exception as error:
        raise Failure(describe(error, application.rule.where)) from None
