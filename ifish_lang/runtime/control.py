"""Handles the requests that change a fish. They are JSON, so that they can come through the inbox as well."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

from ..core.errors import FishError, Problem, SpecError, StoreError, UsageError, did_you_mean
from ..core.rule import Rule
from ..core.spool import Spool
from ..core.values import Json
from ..lang.spec.model import YAML, Source
from ..net.guard import allowed_name
from ..store.queries.reports import USER_RULE
from . import answers, rulings
from .environment import installed_source
from .loader import Loader
from .messages import with_rows_as
from .opinions import record_opinion, record_visit, withdraw_opinion
from .runtime import Runtime
from .unloading import remove_seeds, unload
from .wants import Wanting

MAX_INSTALLED = 1000


def sources_of(loader: Loader, message: Json) -> list[Source]:
    library = loader.library
    library.working_folder = Path(message["folder"])
    return [library.read(library.find(reference, library.working_folder)) for reference in message["specs"]]


def _change(runtime: Runtime, message: Json) -> Json:
    sources = sources_of(runtime.loader, message)
    allowed = [allowed_name(host) for host in message["allow_hosts"]]
    wanting = Wanting(**message["wanting"]) if message.get("wanting") else None
    warnings = runtime.change(
        sources,
        (),
        message["vars"],
        message["seeds"],
        lists=message.get("lists", ()),
        is_sample=message.get("is_sample", False),
        prune=message.get("prune", False),
        wanting=wanting,
        by_agent=message.get("by_agent", False),
    )
    if sources and message.get("runs"):
        runtime.wants.name_specs(wanting)
    if unpinned := {f"{name}{ending}" for name in message.get("unpin", ()) for ending in ("", "-token")}:
        runtime.catalog["pins"] = {
            name: origin for name, origin in runtime.catalog["pins"].items() if name not in unpinned
        }
    if allowed:
        runtime.catalog["allowed"] = sorted({*runtime.catalog["allowed"], *allowed})
        runtime.on_change()
    return warnings


def _install(runtime: Runtime, message: Json) -> Json:
    """Installs a spec together with those in `more`, since each change goes over all specs anyway."""
    installed = {spec.name: spec.source for spec in runtime.catalog.specs() if spec.origin}
    sources = {source.name: source for source in map(installed_source, (message, *message.get("more", ())))}
    if len(installed.keys() | sources.keys()) > MAX_INSTALLED:
        raise UsageError(f"rules may install {MAX_INSTALLED:,} specs at most")
    if changed := [source for name, source in sources.items() if installed.get(name) != source.text]:
        runtime.change(changed)
    for source in changed:
        runtime.events.notice(f"{source.origin['rule']} installed {source.name.partition(':')[2]}")


def _answer(runtime: Runtime, message: Json) -> Json:
    """Gives an answer, or takes one back."""
    reader = runtime.environment.reader
    reply = answers.Reply(**{name: value for name, value in message.items() if name != "do"})
    sheet = reader.read(answers.AnswerSheet, runtime.store, runtime.recorder, reader.findings, reply.id)
    return sheet.give(reply) if message["do"] == "answer" else sheet.take_back(reply)


def _answer_all(runtime: Runtime, message: Json) -> Json:
    reader = runtime.environment.reader
    return reader.read(answers.give_all, runtime.store, runtime.recorder, reader.findings, message["replies"])


def _merge(runtime: Runtime, message: Json) -> Json:
    reader = runtime.environment.reader
    given = (message["ids"], message["apart"])
    reader.read(rulings.merge, runtime.store, runtime.recorder, reader.findings, *given)
    runtime.loop.settle()


def _opinion(runtime: Runtime, message: Json) -> Json:
    if message["opinion"] is None:
        withdraw_opinion(runtime.store, runtime.recorder, runtime.scheduler, message["facts"])
    else:
        record_opinion(
            runtime.store, runtime.recorder, runtime.scheduler, message["opinion"], message["facts"]
        )
    runtime.register()


def rule_named(runtime: Runtime, name: str) -> Rule:
    if name not in (rules := runtime.program.rules):
        hint = did_you_mean(name, rules) or f"there are: {', '.join(rules)}"
        raise UsageError(f"there is no rule '{name}'; {hint}")
    return rules[name]


def _retry(runtime: Runtime, message: Json) -> Json:
    name = message["rule"]
    count = runtime.scheduler.retries.retry_failed(only=None if name is None else rule_named(runtime, name))
    runtime.loop.settle()
    return count


def _define(runtime: Runtime, message: Json) -> Json:
    return runtime.change([Source(*source) for source in message["sources"]])


def _draft(runtime: Runtime, message: Json) -> Json:
    warnings = runtime.change([Source(message["name"], YAML, message["text"], message["file"])])
    for name, before in message.get("outdated", {}).items():
        runtime.scheduler.refreshes.outdate(runtime.program.rules[name], before)
    return warnings


HANDLERS: dict[str, Callable[[Runtime, Json], Json]] = {
    "change": _change,
    "draft": _draft,
    "define": _define,
    "retry": _retry,
    "remove": lambda runtime, message: remove_seeds(runtime, message["seeds"]),
    "calm": lambda runtime, _: runtime.scheduler.has_nothing_to_do,
    "install": _install,
    "answer": _answer,
    "unanswer": _answer,
    "answer-all": _answer_all,
    "catch-up": lambda *_: None,
    "merge": _merge,
    "unload": lambda runtime, message: unload(
        runtime, message["names"], message["retract"], Path(message["folder"])
    ),
    "visit": lambda runtime, message: record_visit(
        runtime.store, runtime.recorder, runtime.scheduler.index.named(USER_RULE), message["facts"]
    ),
    "opinion": _opinion,
}


def handle(runtime: Runtime, message: Json) -> Json:
    if message["do"] not in HANDLERS:
        raise UsageError(f"the ifish that runs this fish is too old to {message['do']}; restart it")
    if message["do"] not in ("change", "draft", "define", "unload") and runtime.build is None:
        runtime.change()  # A fish that is not running has no rules in force yet.
    return HANDLERS[message["do"]](runtime, message)


def apply(runtime: Runtime, change: Json) -> None:
    """Makes a change, and tells the listeners of its warnings."""
    for warning in handle(runtime, change):
        runtime.events.notice(warning)


def reply_to(runtime: Runtime, message: Json) -> Json:
    return reply_of(lambda: handle(runtime, with_rows_as(Spool, message)))


def reply_of(action: Callable[[], Json]) -> Json:
    try:
        return {"result": action()}
    except StoreError:
        raise
    except SpecError as error:
        return {"problems": [asdict(problem) for problem in error.problems]}
    except FishError as error:
        return {"error": str(error)}


def result_of(reply: Json) -> Json:
    if "problems" in reply:
        raise SpecError(Problem(**problem) for problem in reply["problems"])
    if "error" in reply:
        raise UsageError(reply["error"])
    return reply["result"]
