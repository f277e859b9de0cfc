"""Declares the operations for writing specs. The commands work on files, and the routes on a fish's drafts."""

from __future__ import annotations

from ..model import OUTPUT, Command, Effect, Front, Kind, Operation, Parameter, Route, argument, flag
from .groups import Group
from .shared import SPECS, VAR, formats

_DRAFT = (argument("name", "the spec's file"), argument("text", "the spec, in YAML"))
_RULE = argument("rule", "the rule to apply")
_INPUT = argument("value", "text, or JSON for a record", Kind.VALUE, required=False)
_ROWS = Parameter("rows", "the names are fields of a repeating record of this type", placeholder="TYPE")
_RENDER = flag("render", "load the page in a browser")
_SAMPLE = (
    Parameter("response", "the id of a stored response", Kind.NUMBER),
    Parameter("url", "the page to fetch"),
    Parameter("input", "a type, and the value in the URL that becomes the input", many=True),
    _RENDER,
)


def _command(name: str, description: str, handler: str, effect: Effect, *parameters: Parameter) -> Operation:
    command = Command(handler=f"ifish_lang.cli.{handler}")
    return Operation(
        name, description, None, parameters, command, effect=effect, group=Group.AUTHORING, on_fish=False
    )


def _route(name: str, route: str, description: str, effect: Effect, *parameters: Parameter) -> Operation:
    function = f"ifish_lang.operations.authoring:{name.replace('-', '_')}"
    return Operation(name, description, function, parameters, None, Route(route), effect, Group.AUTHORING)


TEACH = Operation(
    "teach",
    "Write a spec from a URL, a form or a browser's request.",
    "ifish_lang.operations.teaching:teach_spec",
    (
        argument("url", "the page", required=False),
        argument(
            "values",
            "give a name twice for all values like those",
            required=False,
            many=True,
            placeholder="NAME=VALUE",
        ),
        _ROWS,
        Parameter(
            "follow",
            "also read each row's own page, whose link is in this field",
            Kind.FLAG_OR_TEXT,
            placeholder="FIELD",
            pattern=r"^[\w][\w-]*$",
        ),
        Parameter(
            "input",
            "a value in the request or for a search form becomes the input; with --fish, give only TYPE",
            placeholder="TYPE=VALUE",
        ),
        Parameter("form", "which form to fill in, where there are several", Kind.NUMBER, placeholder="N"),
        Parameter(
            "curl", "a request from a browser's Copy as cURL, or - for standard input", placeholder="COMMAND"
        ),
        Parameter("har", "a browser's log of requests, of which one holds the values", placeholder="FILE"),
        _RENDER,
        Parameter("login", "the page that has the login form", placeholder="URL"),
        Parameter("user", "the name to log in with", placeholder="NAME"),
        Parameter("password", "the name of the secret that holds the password", placeholder="SECRET"),
        Parameter(
            "fish",
            "learn from what this fish knows of the input's type; --export runs in it",
            placeholder="PATH",
        ),
    ),
    Command(
        options=(
            Parameter("export", "also run the spec, and write its rows to this file", placeholder="FILE"),
            OUTPUT._replace(
                description="where to write the spec, with an example (standard output, or beside the export)"
            ),
        ),
        handler="ifish_lang.cli.teaching:teach",
    ),
    effect=Effect.RUNS,
    group=Group.AUTHORING,
    on_fish=False,
)
OPERATIONS = (
    _command(
        "list",
        "List the bundled specs, or the plug-ins.",
        "authoring:list_bundled",
        Effect.READS,
        flag("plugins", "list the plug-ins, with where they are from and the hooks that they use"),
    )._replace(group=Group.STARTING),
    TEACH,
    _command(
        "import-openapi",
        "Write a spec from an OpenAPI or Swagger document.",
        "importing:import_openapi",
        Effect.RUNS,
        argument("document", "a file, a URL, or - for standard input"),
        argument(
            "operations",
            "an operationId or a path (every GET)",
            required=False,
            many=True,
            placeholder="OPERATION",
        ),
        Parameter("base", "the base URL, in place of the document's", placeholder="URL"),
        OUTPUT._replace(description="where to write (standard output)"),
        flag("list", "only list the operations"),
    ),
    _command(
        "check",
        "Check specs without running them.",
        "authoring:check",
        Effect.RUNS,
        SPECS,
        VAR,
        formats("text", "dot"),
    ),
    _command(
        "try",
        "Apply one rule to one value, and show every step.",
        "trying:try_rule",
        Effect.RUNS,
        SPECS._replace(name="spec", many=False),
        _RULE,
        _INPUT,
        VAR,
        flag("record", "save it in the spec as an example"),
    ),
    _command(
        "test",
        "Replay the examples of specs.",
        "trying:test",
        Effect.RUNS,
        SPECS,
        VAR,
        flag("live", "ask the real services, and report drift"),
    ),
    Operation(
        "repair",
        "Mend the selectors of a service whose site was redesigned.",
        "ifish_lang.operations.authoring:repair",
        (
            argument("rule", "only this service", required=False, only=Front.COMMAND),
            argument("rule", "the service", only=Front.ROUTE),
            argument(
                "values",
                "a value that the site shows for a field; with no value, the field is removed",
                required=False,
                many=True,
                placeholder="NAME=VALUE",
                only=Front.COMMAND,
            ),
            Parameter("values", "values that the site shows, by their fields", Kind.RECORD, only=Front.ROUTE),
            Parameter("diff", "apply the repair if it still has this diff", Kind.VALUE, only=Front.ROUTE),
        ),
        Command(
            options=(flag("apply", "edit the spec's file, and load it"),),
            handler="ifish_lang.cli.repairing:repair",
        ),
        Route(),
        Effect.CHANGES,
        Group.AUTHORING,
    ),
    _command("schema", "Print the JSON Schema of a spec, for editors.", "authoring:schema", Effect.READS),
    _route("specs", "specs", "List the specs that the fish has loaded.", Effect.READS),
    _route("spec", "spec", "Give the text of one spec.", Effect.READS, argument("name", "the spec's name")),
    _route("check-draft", "check", "Check a YAML spec against the fish.", Effect.RUNS, *_DRAFT),
    _route(
        "try-draft", "try", "Apply one rule of a YAML spec to one value.", Effect.RUNS, *_DRAFT, _RULE, _INPUT
    )._replace(route=Route("try", apart=True)),
    _route(
        "save-draft",
        "load",
        "Load a YAML spec, and save it.",
        Effect.CHANGES,
        *_DRAFT,
        Parameter("replaces", "the text that the file has now", Kind.VALUE),
    ),
    _route("sample", "sample", "Fetch a page to teach from.", Effect.RUNS, *_SAMPLE)._replace(
        one_of=("response", "url")
    ),
    _route(
        "teach-sample",
        "teach",
        "Write a spec from a page and values that you see there.",
        Effect.RUNS,
        *_SAMPLE,
        Parameter("values", "the values, by their names", Kind.RECORD),
        _ROWS,
        Parameter("name", "save and load the spec as this file"),
    )._replace(one_of=("response", "url")),
)
