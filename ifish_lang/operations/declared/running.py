"""Declares the operations that start, steer and end a run."""

from __future__ import annotations

from ..model import FISH, Command, Effect, ExecutorOption, Kind, Operation, Parameter, Route, argument, flag
from .groups import Group
from .shared import OPTIONAL_SPECS, PORT, VAR

LIMITS = (
    Parameter(
        "max-requests",
        "all requests of this run (by default only a crawl's new inputs are limited, to 1000; none lifts it)",
        placeholder="N",
    ),
    Parameter("max-depth", "services run on facts up to this depth (10; none lifts it)", placeholder="N"),
    Parameter("max-steps", "local derivations in a row (100; none lifts it)", placeholder="N"),
    Parameter("for", "stop after this long, as in 30s, 10m or 2h", placeholder="TIME"),
    Parameter("concurrency", "requests at one time (32)", placeholder="N"),
    Parameter("per-host", "requests to one host at one time (4)", placeholder="N"),
    Parameter("rate", "requests to each host (5/s, and none on loopback; none lifts it)"),
    Parameter("timeout", "the deadline of a whole request (30s)", placeholder="TIME"),
    Parameter("max-size", "the most bytes of a decoded reply (32MB)", placeholder="SIZE"),
)
ALLOW_HOST = Parameter(
    "allow-host", "let every rule reach this private or link-local host", many=True, placeholder="HOST[:PORT]"
)
OFFLINE = flag("offline", "work from stored responses alone")
FIRST = flag("first", "stop at the first answer for each value, and try the cheapest way to one first")
PLAN = flag("plan", "print the ways, and the requests and cost to expect, and ask nothing")
_RUN = (
    OPTIONAL_SPECS,
    VAR,
    Parameter(
        "seed", "a value to start from; TYPE:=JSON gives a record", many=True, placeholder="TYPE=VALUE"
    ),
    Parameter(
        "seeds",
        "values from a text, CSV, Excel or JSON file; FILE:COLUMN names the column",
        many=True,
        placeholder="TYPE=FILE",
    ),
    Parameter("encoding", "of the text files of --seeds, as in cp1252 (UTF-8)", placeholder="NAME"),
    flag("prune", "remove the seeds that their files no longer have"),
    Parameter("limit", "take only the first rows of each list", Kind.NUMBER, placeholder="N"),
    Parameter(
        "want",
        "run only what leads from the seeds to these types",
        many=True,
        placeholder="TYPE",
        greedy=True,
    ),
    FIRST,
    PLAN,
    *LIMITS,
    ALLOW_HOST,
    Parameter(
        "unpin", "let a secret go to another origin than it first went to", many=True, placeholder="SECRET"
    ),
    OFFLINE,
    flag("refresh", "ask the servers again for everything"),
    flag("full", "with --refresh, services that use last_run read everything, so that deletions arrive"),
    flag("retry-failed", "try again what has failed"),
    flag("accept", "accept the replies that are suspect, stored or new"),
    flag("strict", "exit with 3 if anything failed, or while any type is incomplete"),
    flag("stay", "keep running when nothing is left, and reload specs when they are saved"),
    flag("serve", "also serve the fish's web page, and stay"),
    PORT,
)


def executor_flags() -> list[Parameter]:
    """Returns a flag for each executor that a plug-in provides."""
    from ...core.plugins import blaming, provided

    offered = provided("executors")
    taken = {"workers", *(parameter.name for parameter in (*_RUN, FISH))}
    flags = []
    for name, option in offered.items():
        with blaming(offered.plugin_of[name]):
            if not isinstance(option, ExecutorOption):
                raise TypeError(f"its executor '{name}' is not an ExecutorOption")
            if name in taken:
                raise ValueError(f"`ifish run` has --{name} already")
        # Only a word with a port can be the address. Any other is a spec.
        flags.append(
            Parameter(
                name, option.description, Kind.FLAG_OR_TEXT, placeholder="ADDRESS", pattern=r":\d+/?$|^auto$"
            )
        )
    return flags


def _executor_options() -> list[Parameter]:
    """Returns the flags of the executors, and `--workers` if there are any."""
    flags = executor_flags()
    if not flags:
        return []
    names = " or ".join(f"--{each.name}" for each in flags)
    description = f"with {names}, how many workers (one for each CPU)"
    return [*flags, Parameter("workers", description, Kind.NUMBER, placeholder="N")]


def _steering(name: str, description: str, function: str, *parameters: Parameter) -> Operation:
    """Returns an operation for a button of the page, which waits for no other change."""
    return Operation(
        name,
        description,
        function,
        parameters,
        route=Route(alone=True),
        effect=Effect.RUNS,
        group=Group.RUNNING,
    )


OPERATIONS = (
    Operation(
        "demo",
        "See it work, on two made-up phone directories.",
        parameters=(
            flag("serve", "only serve the directories, for the tutorial"),
            PORT._replace(description="with --serve, the port (8642)", default=8642),
        ),
        command=Command(handler="ifish_lang.cli.demo:demo"),
        effect=Effect.RUNS,
        group=Group.STARTING,
        on_fish=False,
    ),
    Operation(
        "run",
        "Load specs, then work until nothing is left or a budget is spent.",
        parameters=_RUN,
        command=Command(handler="ifish_lang.cli.running:run", late_options=_executor_options),
        effect=Effect.RUNS,
        group=Group.RUNNING,
    ),
    _steering("start", "Start a run that stays.", "ifish_lang.operations.running:start"),
    _steering("pause", "Pause the run.", "ifish_lang.fish:Fish.pause"),
    _steering("resume", "Go on after a pause or a spent budget.", "ifish_lang.fish:Fish.resume"),
    _steering("refresh", "Ask the servers again for everything.", "ifish_lang.operations.running:refresh"),
    _steering(
        "accept",
        "Accept the suspect replies of a service.",
        "ifish_lang.operations.running:accept",
        argument("rule", "the service"),
    ),
    Operation(
        "stop",
        "End the run of a fish.",
        "ifish_lang.fish:Fish.stop",
        command=Command(printer="ifish_lang.cli.steering:print_stopped"),
        route=Route(alone=True),
        effect=Effect.RUNS,
        group=Group.RUNNING,
    ),
    Operation(
        "retry",
        "Ask again for what has failed or was skipped for a 404.",
        "ifish_lang.operations.running:retry",
        (argument("rule", "only this rule's failures", required=False),),
        Command(printer="ifish_lang.cli.running:run_retried"),
        Route(),
        Effect.RUNS,
        Group.RUNNING,
    ),
    Operation(
        "serve",
        "Serve a web page on a fish, whether it is running or not.",
        parameters=(OPTIONAL_SPECS, VAR, PORT),
        command=Command(handler="ifish_lang.cli.serving:serve"),
        effect=Effect.RUNS,
        group=Group.RUNNING,
    ),
    Operation(
        "repl",
        "Open a Hy prompt, with the fish working in the background.",
        parameters=(OPTIONAL_SPECS, VAR),
        command=Command(handler="ifish_lang.cli.repl:repl"),
        effect=Effect.RUNS,
        group=Group.RUNNING,
    ),
    Operation(
        "status",
        "Say whether the fish is running, and how its latest run is going.",
        "ifish_lang.fish:Fish.status",
        route=Route(),
        group=Group.RUNNING,
    ),
    Operation(
        "about",
        "Give the fish's name and the languages of the page.",
        route=Route(handler="ifish_lang.ui.server:Server.about"),
        group=Group.RUNNING,
    ),
)
