"""Declares the operations with which the web page starts a job."""

from __future__ import annotations

from ..model import Effect, Kind, Operation, Parameter, Route, argument, flag
from .groups import Group

_TYPE = argument("type", "the type")
_FILE = argument("file", "the name that `upload` has given")
_ENCODING = Parameter("encoding", "of a text file, as in cp1252")
_SPEC = Parameter("spec", "a bundled spec")
_SAMPLE = Parameter("sample", "what `open-page` has called the page")
_CHOICES = (
    _SAMPLE._replace(required=True),
    Parameter("take", "what the page is taken for", choices=("list", "record", "text")),
    Parameter("list-with", "take the list that has this value"),
    Parameter("added", "a value that stands for one more column", many=True),
    Parameter("next", "the URL of the next page, or none"),
    Parameter("follow", "the column that links to each row's own page"),
    Parameter("key", "the column that identifies a row"),
    flag("no-key", "no column identifies a row"),
)


def _route(
    name: str, function: str, description: str, effect: Effect, *parameters: Parameter, **how: bool
) -> Operation:
    route = Route(alone=how.get("alone", False), takes_file=how.get("takes_file", False))
    reference = f"ifish_lang.operations.{function}"
    return Operation(name, description, reference, parameters, None, route, effect, Group.STARTING)


OPERATIONS = (
    _route(
        "upload",
        "starting:upload",
        "Store the request's body as a new file in the folder `uploads`.",
        Effect.CHANGES,
        argument("name", "the file's name, in the query"),
        alone=True,
        takes_file=True,
    ),
    _route(
        "sheet",
        "starting:sheet",
        "Give the first rows of an uploaded table.",
        Effect.READS,
        _FILE,
        _ENCODING,
        alone=True,
    ),
    _route(
        "add-list",
        "starting:add_list",
        "Add the seeds of an uploaded file.",
        Effect.CHANGES,
        _TYPE,
        _FILE,
        Parameter("column", "the column that has the seeds, as `sheet` names it"),
        flag("headless", "the row of the names has a seed too"),
        _ENCODING,
        Parameter("want", "run only what leads to this type", many=True),
    ),
    _route("bundled", "starting:bundled_specs", "List the bundled specs.", Effect.RUNS, alone=True),
    _route(
        "offer",
        "starting:offer",
        "Say which types lead to which, with the vars and the secrets that are not set.",
        Effect.RUNS,
        _SPEC._replace(description="as if this bundled spec were loaded too"),
    ),
    _route(
        "use",
        "starting:use",
        "Load a bundled spec, or set vars.",
        Effect.CHANGES,
        _SPEC,
        Parameter("vars", "the values, by their names", Kind.RECORD),
    ),
    _route(
        "open-page",
        "tables:open_page",
        "Fetch a page to teach a table from, or give one that is kept.",
        Effect.RUNS,
        _SAMPLE,
        Parameter("response", "the id of a stored response", Kind.NUMBER),
        Parameter("source", "a URL, or a curl command"),
        Parameter("input", "a name, and a value for the request or its search form", many=True),
        flag("render", "load the page in a browser"),
        Parameter("form", "which form to fill in, where there are several", Kind.NUMBER),
        alone=True,
    )._replace(one_of=("sample", "response", "source")),
    _route(
        "page-table",
        "tables:page_table",
        "Give the table of a kept page.",
        Effect.RUNS,
        *_CHOICES,
        alone=True,
    ),
    _route(
        "load-table",
        "tables:load_table",
        "Save the spec for that table as a new file, and load it.",
        Effect.CHANGES,
        *_CHOICES,
        _TYPE._replace(description="the name of the rows"),
        Parameter("names", "your names for the columns, by theirs", Kind.RECORD),
        Parameter("dropped", "a column to leave out", many=True),
        alone=True,
    ),
    _route("intervals", "intervals:intervals", "List the services that lead to a type.", Effect.RUNS, _TYPE),
    _route(
        "set-interval",
        "intervals:set_interval",
        "Set how often those services ask again.",
        Effect.CHANGES,
        _TYPE,
        Parameter("every", "a time such as 1h; without it, they ask again only on a refresh"),
    ),
)
