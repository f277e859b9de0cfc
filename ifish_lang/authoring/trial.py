"""Applies one rule to one value in a scratch fish, against real servers or the replies of an example."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial, wraps
from typing import ParamSpec

from ..content import urls
from ..content.response import Response
from ..core.context import RuleContext
from ..core.errors import Postponed, UsageError, did_you_mean
from ..core.infochunk import ROOT
from ..core.rule import ANY_HOST
from ..core.threads import outside_event_loop
from ..core.values import Json, canonical, decode
from ..core.work import CUT, DECLINED, DONE, PARTIAL, WAITING, Job, Result, Task
from ..lang.compile.outputs import Variables
from ..lang.compile.program import Program
from ..lang.compile.rules import Definition
from ..lang.spec.model import AGENT
from ..lang.templates.selectors import Reply
from ..net.client import Client
from ..net.guard import AddressGuard
from ..net.middleware.forms import ANSWERED_AT
from ..net.middleware.politeness import Hosts
from ..net.own_links import origins_in
from ..net.request import Request, Send
from ..runtime.loader import Loader
from ..runtime.runtime import Runtime
from ..runtime.scratch import scratch_runtime
from .diagnosis import diagnose, is_mostly_script

P = ParamSpec("P")
_PARTS_OF_A_PAGE = 500  # A rendered page may make so many requests of its own.
_LOGIN_REQUESTS = 5
LIVE_REQUESTS = 3  # So many are enough to see that paging works.


@dataclass
class Outcome:
    definition: Definition
    input: Json
    exchanges: list[tuple[Request, Response]] = field(default_factory=list)
    found: dict[str, list[Json]] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)
    error: str | None = None
    requests: int = 0  # These went to a server, be it for a login, a form or a redirect.
    pages: int = 0  # So many pages gave a value that no earlier one had.
    has_more: bool = False  # Further pages follow, which were not read.


def _watching(outcome: Outcome, replies: Sequence[Response] | None, most: int, send: Send) -> Send:
    """Returns a step of the client that notes each exchange, and answers from the replies if there are any."""
    left = list(replies or ())

    async def watched(request: Request, context: RuleContext) -> Response:
        has_parts = request.options.render or request.filling
        if replies is None and has_parts and request.stored and len(outcome.exchanges) >= most:
            raise Postponed(None)
        if replies is None or not urls.is_web(request.url):
            response = await send(request, context)
        elif request.free:  # It asks for robots.txt.
            response = Response(request.url, 404, {}, b"")
        elif left:
            given = left.pop(0)
            context.requests += 1
            answered_at = given.headers.get(ANSWERED_AT, "") if request.filling else ""
            url = urls.resolve(answered_at, request.url) or request.url
            response = Response(url, given.status, given.headers, given.content, request.method)
            if url == given.url:  # A large page takes long to parse again.
                response.parsed.update(given.parsed)
        else:
            raise Postponed(None)
        if request.stored and not request.free:  # The user is shown neither robots.txt nor a token.
            outcome.exchanges.append((request, response))
        return response

    return watched


def _on_one_thread(function: Callable[P, Outcome]) -> Callable[P, Outcome]:
    """Runs a trial on one thread with its fish.

    In a notebook it needs another thread, and a rule would wait for the fish.
    """

    @wraps(function)
    def call(*arguments: P.args, **keywords: P.kwargs) -> Outcome:
        return outside_event_loop(partial(function, *arguments, **keywords))

    return call


@_on_one_thread
def attempt(
    loader: Loader,
    program: Program,
    variables: Mapping[str, Json],
    name: str,
    value: Json,
    replies: Sequence[Response] | None = None,
    pins: Mapping[str, str] | None = None,
    allowed: Sequence[str] = (),
    requests: int = LIVE_REQUESTS,
    budget: int | None = None,
) -> Outcome:
    """Applies the named rule to the value. `pins` and `allowed` come from the fish that the rule is for.

    `requests` leaves out those for a login or a form, and `budget` counts them all.
    """
    if name not in program.definitions:
        hint = did_you_mean(name, program.definitions) or f"there are: {', '.join(program.definitions)}"
        raise UsageError(f"there is no rule '{name}'; {hint}")
    inputs = program.definitions[name].rule.inputs
    kind = "value" if inputs is None else next(iter(inputs), None)
    if kind and value is None:
        raise UsageError(f"{name} takes a {kind}; give one")
    by_agent = program.definitions[name].node.spec.source.kind == AGENT
    with scratch_runtime(loader) as runtime:
        sources = [spec.source for spec in program.specs if spec.source.kind in ("file", "bundled", AGENT)]
        runtime.change(sources, variables=variables, seeds=[(kind, value)] if kind else [], by_agent=by_agent)
        store = runtime.store
        types = runtime.environment.types
        fact = (
            store.facts.intern([(kind, types.normalize(kind, value))])[0] if kind else store.facts.get(ROOT)
        )
        definition = runtime.program.definitions[name]
        hosts = _hosts(runtime.program, name, requests if replies is None else None, budget)
        outcome = Outcome(definition, decode(fact.text))
        client = Client(
            store.responses,
            hosts,
            lambda _: None,
            dict(pins or {}),
            lambda _: None,
            partial(_watching, outcome, replies, requests),
        )
        own_links = runtime.program.own_links()
        seeded = runtime.trusted_origins
        if (
            not by_agent
        ):  # The value stands for one that a service has given, so its links may lead back there.
            seeded |= origins_in(value) & own_links.origins
        guard = AddressGuard(allowed, seeded, own_links)
        contact = runtime.program.vars.get("contact")
        client.configure(guard, runtime.environment.schemes, str(contact or ""))
        task = Task(fact.id, definition.rule.id, ANY_HOST, 1.0)
        job = Job(definition.rule, fact, task, started=store.now())
        results = asyncio.run(_apply(runtime, client, job))
    outcome.found = _distinct_values(results)
    outcome.pages = _pages_with_news(results)
    outcome.requests = len(outcome.exchanges) if definition.node["render"].value else hosts.requests
    for result in results:
        _report(result, outcome)
    return outcome


def _hosts(program: Program, name: str, requests: int | None, budget: int | None) -> Hosts:
    """Returns hosts that allow the rule so many requests, besides those that it needs to log in or to render."""
    most = requests
    node = program.definitions[name].node
    if most is not None:
        if node["auth"]["token"]:
            most += 1
        if node["auth"]["login"]:
            most += _LOGIN_REQUESTS
        if node["render"].value or node["request"]["submit"] or program.vars.get("render") is True:
            most += _PARTS_OF_A_PAGE
        if budget is not None and not node["render"].value:
            most = min(most, budget)
    return Hosts(replace(program.limits, max_requests=most), False, {})


async def _apply(runtime: Runtime, client: Client, job: Job) -> list[Result]:
    """Runs the job, and returns a result for each page."""
    runtime.environment.event_loop = asyncio.get_running_loop()
    runtime.environment.client = client
    delivered: asyncio.Queue[Result] = asyncio.Queue()
    async with contextlib.aclosing(client):
        runtime.loop.executor.start(job, lambda _, result: delivered.put_nowait(result))
        results = [await delivered.get()]
        while results[-1].status == PARTIAL:
            results.append(await delivered.get())
    return results


def _distinct_values(results: Sequence[Result]) -> dict[str, list[Json]]:
    found: dict[str, dict[str, Json]] = {}
    for group in (group for result in results for group in result.emissions.values()):
        for type_name, value, *_ in group:
            found.setdefault(type_name, {}).setdefault(canonical(value), value)
    return {type_name: list(values.values()) for type_name, values in found.items()}


def _pages_with_news(results: Sequence[Result]) -> int:
    seen: set[str] = set()
    pages = 0
    for result in results:
        own = {canonical(value) for group in result.emissions.values() for _, value, *_ in group}
        if not own <= seen:
            pages += 1
        seen |= own
    return pages


def _report(result: Result, outcome: Outcome) -> None:
    detail = result.row and result.row.sentence
    if result.paging and result.status == DONE:
        outcome.remarks.append(f"paging stopped: {result.paging}")
    if result.status in (DONE, CUT) and detail:
        outcome.remarks.append(detail)
    for type_name, (count, example, reason) in result.rejects.items():
        outcome.remarks.append(f"{count} × not a valid {type_name}, such as '{example}': {reason}")
    if result.status == DECLINED:
        outcome.remarks.append("its `when` is false for this input, so it does not run")
    elif result.status == WAITING and outcome.exchanges:
        outcome.has_more = True
        outcome.remarks.append(f"more pages follow; this stops after {len(outcome.exchanges)}")
    elif result.status == WAITING:
        outcome.error = "it makes a request, but the example has no `response`"
    elif result.status not in (DONE, CUT, PARTIAL):
        outcome.error = detail


def diagnosis(outcome: Outcome, variables: Mapping[str, Json]) -> list[str]:
    """Returns lines that say why an output or a field gave nothing."""
    definition = outcome.definition
    scope = Variables(input=outcome.input, vars=variables)
    if definition.joins:
        return ["its joins find nothing here, since a trial has no fish; `ifish why-not` explains a real run"]
    good = next((response for _, response in outcome.exchanges if response.status < 300), None)
    scope.reply = Reply(good, definition.node["format"].value) if good else None
    if good and definition.batch and not definition.node["request"]:
        return []  # The outputs read a part of this reply, and the remarks say if there was none.
    if good or not (definition.rule.service or definition.node["ask"]):
        subject = scope.reply or outcome.input
        lines = [line for output in definition.outputs for line in diagnose(output, subject, scope)]
        if lines and good and not definition.node["render"].value and is_mostly_script(good):
            lines.append(
                "This page is mostly script. Add `render: true` to the service, and a browser will run that."
            )
        return lines
    if not (outcome.exchanges or outcome.remarks or outcome.error) and definition.request:
        return ["no request is made: its URL is null for this input"]
    return []
