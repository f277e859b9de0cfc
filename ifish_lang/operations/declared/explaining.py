"""Declares the operations that say how a fish knows something, and what it lacks."""

from __future__ import annotations

from ..model import PAGE_LIMIT, ROW_OPTIONS, Command, Front, Kind, Operation, Parameter, Route, argument, flag
from .groups import Group
from .shared import ID, SHEET_OPTIONS, VALUE, VALUE_OR_ID, formats

_RESPONSE = argument("id", "the response's id, from a link of `why`", Kind.NUMBER)
_ROW = Parameter("row", "the row of `table`'s sheet; the header is row 1", Kind.NUMBER, placeholder="N")


def _route(name: str, description: str, function: str, *parameters: Parameter) -> Operation:
    return Operation(name, description, function, parameters, route=Route(), group=Group.EXPLAINING)


OPERATIONS = (
    Operation(
        "why",
        "Show how the fish knows something, back to the seeds.",
        "ifish_lang.fish:Fish.why",
        (
            VALUE,
            ID,
            flag("all", "every derivation, however many", only=Front.COMMAND),
            PAGE_LIMIT._replace(name="sources", description="the most sources", route_name="limit"),
        ),
        Command(options=(formats("tree", "json", "dot"),), printer="ifish_lang.cli.reading:print_why"),
        Route(),
        group=Group.EXPLAINING,
        one_of=VALUE_OR_ID,
    ),
    Operation(
        "why-not",
        "Say why a value has led to no fact of a type.",
        "ifish_lang.operations.reading:why_not",
        (
            argument("type", "the type that is missing"),
            VALUE._replace(only=Front.COMMAND),
            ID._replace(only=Front.COMMAND),
            _ROW._replace(only=Front.COMMAND),
            argument("value", "the type of the seeds", only=Front.ROUTE, route_name="seeds"),
            _ROW._replace(required=True, only=Front.ROUTE),
        ),
        Command(options=ROW_OPTIONS, printer="ifish_lang.cli.reading:print_why_not"),
        Route(),
        group=Group.EXPLAINING,
    ),
    Operation(
        "history",
        "List how the fields of an entity have changed.",
        "ifish_lang.fish:Fish.history",
        (VALUE, ID),
        Command(options=ROW_OPTIONS, printer="ifish_lang.cli.reading:print_history"),
        Route(),
        group=Group.EXPLAINING,
        one_of=VALUE_OR_ID,
    ),
    Operation(
        "records",
        "Say of each record read whether it was kept, and if not, why.",
        "ifish_lang.fish:Fish.records",
        (
            argument("type", "the type of the records"),
            flag("summary", "count them for each file", only=Front.COMMAND),
        ),
        Command(options=SHEET_OPTIONS, printer="ifish_lang.cli.sheets:print_records"),
        Route(alone=True, answer="ifish_lang.operations.reading:record_counts"),
        group=Group.EXPLAINING,
    ),
    Operation(
        "failures",
        "List what failed, and why.",
        "ifish_lang.fish:Fish.failures",
        (Parameter("rule", "only this rule's failures", only=Front.ROUTE),),
        Command(options=ROW_OPTIONS, printer="ifish_lang.cli.reading:print_failures"),
        Route(paged=True),
        group=Group.EXPLAINING,
    ),
    Operation(
        "stats",
        "Show each rule's work and yield.",
        "ifish_lang.fish:Fish.stats",
        command=Command.of_rows("This fish has no rules."),
        group=Group.EXPLAINING,
    ),
    _route(
        "rules", "Give each rule's work and yield, with its types and source.", "ifish_lang.fish:Fish.rules"
    ),
    _route(
        "row",
        "Give one row, with the source of each field and its history.",
        "ifish_lang.operations.one_row:row",
        argument("id", "the row's id", Kind.NUMBER),
        Parameter("type", "its type, where the same value has several"),
    ),
    _route(
        "sources",
        "Say of each service when it was last read, and whether it is complete.",
        "ifish_lang.operations.service_states:sources",
    ),
    _route("troubles", "List what stands in the way of each rule.", "ifish_lang.fish:Fish.troubles"),
    _route(
        "completeness",
        "Say whether all the work that leads to a type is done.",
        "ifish_lang.fish:Fish.completeness",
        Parameter("type", "without one, the whole fish"),
    ),
    _route("response", "Describe a stored response.", "ifish_lang.operations.reading:response", _RESPONSE),
    Operation(
        "stored",
        "Give a stored response as an inert HTML page.",
        parameters=(_RESPONSE,),
        route=Route(handler="ifish_lang.ui.server:Server.stored"),
        group=Group.EXPLAINING,
    ),
)
