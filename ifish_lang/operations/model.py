"""Defines how an operation is declared. This module is quick to import, since every command starts with it."""

from __future__ import annotations

import pkgutil
from collections.abc import Callable, Mapping, Sequence
from enum import Enum
from typing import Any, NamedTuple, get_type_hints

from ..core.errors import UsageError

# A function, or a text such as "module:name" that is imported when the function is first needed.
Reference = str | Callable[..., Any]
MAX_PAGE_ROWS = 1000


class Effect(Enum):
    """Says what an operation does to a fish. A route that only reads is a GET, and any other is a POST."""

    READS = "reads"
    CHANGES = "changes"
    RUNS = "runs"  # It runs rules or asks servers, or it starts or ends a run.


class Kind(Enum):
    """Names the type of a parameter."""

    TEXT = "text"
    NUMBER = "whole number"
    FLAG = "true or false"
    FLAG_OR_TEXT = "true, false or text"
    VALUE = "any value"  # It is text on the command line, and any JSON in a request.
    LIST = "JSON list"
    RECORD = "JSON object"


class Front(Enum):
    """Names a way in which a user reaches an operation."""

    COMMAND = "command"
    ROUTE = "route"


class Parameter(NamedTuple):
    """Declares one input of an operation. Its function gets it as a keyword, with `_` for each `-` of the name."""

    name: str
    description: str
    kind: Kind = Kind.TEXT
    required: bool = False
    default: Any = None
    many: bool = False  # It is a list. A request gives texts as a JSON list, and other values one at a time.
    choices: Sequence[str] | Callable[[], Sequence[str]] = ()
    bounds: range | None = None
    only: Front | None = None  # Through the other front, the function's own default holds.
    positional: bool = False
    placeholder: str | None = None  # It stands for the value in a command's help.
    short_flag: str | None = None
    pattern: str | None = None  # A word after the flag that matches this is the flag's value.
    greedy: bool = False  # The flag takes all the words that follow it, up to one that names a file.
    route_name: str | None = None

    @property
    def keyword(self) -> str:
        return self.name.replace("-", "_")

    @property
    def request_name(self) -> str:
        return self.route_name or self.name

    @property
    def shown_value(self) -> str:
        return self.placeholder or self.name.upper()

    @property
    def spelling(self) -> str:
        """Returns the parameter as it is typed in a command, such as `TYPE` or `--limit N`."""
        if self.positional:
            return self.shown_value
        if self.kind is Kind.FLAG:
            return f"--{self.name}"
        if self.kind is Kind.FLAG_OR_TEXT:
            return f"--{self.name} [{self.shown_value}]"
        return f"--{self.name} {self.shown_value}"

    @property
    def allowed(self) -> Sequence[str]:
        """Returns the texts that it may be, or none if any will do."""
        return self.choices() if callable(self.choices) else self.choices

    @property
    def absent(self) -> Any:
        """Returns the value that it has when it is not given."""
        if self.many or self.kind is Kind.LIST:
            return []
        if self.kind is Kind.RECORD:
            return {}
        if self.kind in (Kind.FLAG, Kind.FLAG_OR_TEXT):
            return bool(self.default)
        return self.default

    def check_bounds(self, value: object, name: str) -> None:
        """Raises an error that calls the parameter by this name, if the value is a number out of bounds."""
        if self.bounds and isinstance(value, int) and value not in self.bounds:
            raise UsageError(f"{name} is from {self.bounds[0]} to {self.bounds[-1]}")


def argument(name: str, description: str, kind: Kind = Kind.TEXT, **more: Any) -> Parameter:
    """Returns a parameter that a command takes by its position. It is required unless `required` is false."""
    return Parameter(name, description, kind, positional=True, **{"required": True, **more})


def flag(name: str, description: str, **more: Any) -> Parameter:
    """Returns a parameter that is true or false."""
    return Parameter(name, description, Kind.FLAG, **more)


FISH = Parameter("fish", "a file or postgresql:// URL (the only *.fish here)", placeholder="PATH")
START = Parameter("start", "how many rows to pass over", Kind.NUMBER, default=0, only=Front.ROUTE)
PAGE_LIMIT = Parameter(
    "limit", "the most rows", Kind.NUMBER, default=50, bounds=range(1, MAX_PAGE_ROWS + 1), only=Front.ROUTE
)
FORMAT = Parameter("format", "how to print it", default="table", choices=("table", "jsonl", "csv"))
LIMIT = Parameter("limit", "at most so many rows (50 in a table, else all; none lifts it)", placeholder="N")
VERBATIM = flag("verbatim", "in CSV, put no apostrophe before a text that looks like a formula")
OUTPUT = Parameter(
    "output", "where to write; its ending can name the format", placeholder="FILE", short_flag="-o"
)
ROW_OPTIONS = (FORMAT, LIMIT, VERBATIM)


class Command(NamedTuple):
    """Says how an operation is a command. By default it prints a text as it is, and any other result as JSON."""

    name: str | None = None  # By default it is the name of the operation.
    options: Sequence[Parameter] = ()  # These are for the printer or the handler, and not for the function.
    printer: Reference | None = None  # It takes the fish, the result and the arguments.
    handler: Reference | None = None  # It takes the arguments, and does all the work itself.
    if_no_rows: str | None = None
    late_options: Callable[[], Sequence[Parameter]] = (
        tuple  # It gives the options that depend on the plug-ins.
    )

    @classmethod
    def of_rows(cls, if_none: str = "There are no rows.") -> Command:
        """Returns a command that prints a list of dicts, with `--format` and `--limit`."""
        return cls(options=ROW_OPTIONS, if_no_rows=if_none)


class Route(NamedTuple):
    """Says how an operation is a route under /api/. By default it answers with the result as JSON."""

    name: str | None = None  # By default it is the name of the operation.
    paged: bool = False  # The result is rows, of which `start` and `limit` choose a page.
    alone: bool = False  # It may take long or must never wait, so it gets a thread of its own.
    answer: Reference | None = None  # It is called in place of the function, where the route gives more.
    handler: Reference | None = None  # It is a method of the server, and makes the HTTP response itself.
    apart: bool = False  # It may hang, so it gets a process of its own, which ends if the client hangs up.
    takes_file: bool = (
        False  # The values are in the query, and the function gets the body's path as `content`.
    )


class Tool(NamedTuple):
    """Makes an operation a tool of `ifish mcp`. It takes the parameters of a route, and answers with a dict."""

    name: str | None = None  # By default it is the name of the operation.
    description: str | None = None  # A model reads it in place of the operation's.
    paged: bool = False  # The function also takes `start` and `limit`, and gives `rows` and `next`.
    answer: Reference | None = None  # It is called in place of the function.
    is_for_authors: bool = False  # It is offered only with `--author`.


class Operation(NamedTuple):
    """Declares one thing that a user can ask of a fish.

    Its function takes the fish and then the parameters as keywords. What the function is annotated to return is the
    type of the result. Only an operation whose fronts all have handlers can do without a function.
    """

    name: str
    description: str
    function: Reference | None = None
    parameters: Sequence[Parameter] = ()
    command: Command | None = None
    route: Route | None = None
    effect: Effect = Effect.READS
    group: str = "From plug-ins"
    on_fish: bool = True
    one_of: Sequence[str] = ()  # One of these parameters must be given.
    tool: Tool | None = None
    plugin: str | None = None  # This is filled in when the operation is found.

    @property
    def command_name(self) -> str | None:
        return self.command and (self.command.name or self.name)

    @property
    def route_name(self) -> str | None:
        return self.route and (self.route.name or self.name)

    @property
    def tool_name(self) -> str | None:
        return self.tool and (self.tool.name or self.name)

    @property
    def method(self) -> str:
        return "GET" if self.effect is Effect.READS else "POST"

    def parameters_of(self, front: Front) -> list[Parameter]:
        """Returns the parameters that the function gets through a front."""
        return [parameter for parameter in self.parameters if parameter.only in (None, front)]

    @property
    def command_parameters(self) -> list[Parameter]:
        """Returns all the arguments and flags of the command."""
        options = [*self.command.options, *self.command.late_options()] if self.command else []
        fish = [FISH] if self.on_fish else []
        return [*self.parameters_of(Front.COMMAND), *options, *fish]

    @property
    def route_parameters(self) -> list[Parameter]:
        """Returns all that a request may give."""
        paging = [START, PAGE_LIMIT] if self.route and self.route.paged else []
        return [*self.parameters_of(Front.ROUTE), *paging]

    def load(self, reference: Reference | None) -> Callable[..., Any]:
        """Returns one of the operation's functions. If it cannot be imported, the error names the plug-in."""
        if self.plugin is None:
            return _imported(reference)
        from ..core.plugins import blaming

        with blaming(self.plugin):
            return _imported(reference)

    def call(self, fish: object, values: Mapping[str, Any]) -> Any:
        """Returns the result of the function for these values of the parameters."""
        function = self.load(self.function)
        return function(fish, **values) if self.on_fish else function(**values)

    def result_type(self, front: Front | None = None) -> Any:
        """Returns the type of the result, or of the route's own answer. It is None without a function."""
        own_answer = self.route.answer if self.route and front is Front.ROUTE else None
        reference = own_answer or self.function
        return reference and get_type_hints(self.load(reference)).get("return", Any)


class ExecutorOption(NamedTuple):
    """Declares an option of a run that chooses another way to run rules, as the hook `executors` gives it."""

    make: Reference
    description: str  # It is shown by `ifish run --help`.


def _imported(reference: Reference | None) -> Callable[..., Any]:
    function = pkgutil.resolve_name(reference) if isinstance(reference, str) else reference
    if not callable(function):
        raise TypeError(f"{reference!r} is not a function")
    return function


def by_name(*operations: Operation) -> dict[str, Operation]:
    """Returns the operations as the hook `operations` gives them."""
    return {operation.name: operation for operation in operations}
