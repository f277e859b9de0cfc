"""Declares the operations that tell a fish things, or look after its data."""

from __future__ import annotations

from ..model import (
    FORMAT,
    LIMIT,
    VERBATIM,
    Command,
    Effect,
    Front,
    Kind,
    Operation,
    Parameter,
    Route,
    argument,
    flag,
)
from .groups import Group
from .shared import ID, OPTIONAL_SPECS, VALUE, VALUE_OR_ID, VAR

_TYPE = argument("type", "the type of the seeds")
_SEEDS = argument("values", "a seed", Kind.VALUE, many=True, placeholder="VALUE", route_name="value")
_QUESTION = argument("id", "the question's id", Kind.NUMBER)
_WAIT = flag("wait", "wait for the rules that learn from it", default=True, only=Front.ROUTE)
_BY = Parameter("by", "the reviewer's name", placeholder="NAME")
_FINAL = flag("final", "as the decision that ends a conflict")
_UNDO = flag("undo", "take back a like or dislike", only=Front.COMMAND)


def _opinion(name: str, description: str, function: str, *more: Parameter) -> Operation:
    return Operation(
        name,
        description,
        function,
        (VALUE, ID, *more),
        Command(printer="ifish_lang.cli.steering:print_opinion"),
        Route(),
        Effect.CHANGES,
        Group.CHANGING,
        one_of=VALUE_OR_ID,
    )


OPERATIONS = (
    Operation(
        "load",
        "Load or update specs, whether the fish is running or not.",
        parameters=(OPTIONAL_SPECS, VAR),
        command=Command(handler="ifish_lang.cli.steering:load"),
        effect=Effect.CHANGES,
        group=Group.CHANGING,
    ),
    Operation(
        "unload",
        "Remove a spec or a rule.",
        "ifish_lang.operations.changing:unload",
        (
            argument(
                "names", "a spec's file or bundled name, or a rule's name", many=True, placeholder="NAME"
            ),
            flag("retract", "also retire what it found"),
        ),
        Command(printer="ifish_lang.cli.steering:print_unloaded"),
        effect=Effect.CHANGES,
        group=Group.CHANGING,
    ),
    Operation(
        "retract",
        "Remove a rule, and retire what it found.",
        "ifish_lang.operations.changing:retract",
        (argument("rule", "the rule's name"),),
        route=Route(),
        effect=Effect.CHANGES,
        group=Group.CHANGING,
    ),
    Operation(
        "add",
        "Add seeds.",
        "ifish_lang.operations.changing:add",
        (_TYPE, _SEEDS),
        Command(printer="ifish_lang.cli.steering:print_added"),
        Route("seed"),
        Effect.CHANGES,
        Group.CHANGING,
    ),
    Operation(
        "remove",
        "Take back seeds, and what only they led to.",
        "ifish_lang.operations.changing:remove",
        (_TYPE, _SEEDS, ID._replace(only=Front.ROUTE)),
        Command(printer="ifish_lang.cli.steering:print_removed"),
        Route(),
        Effect.CHANGES,
        Group.CHANGING,
        one_of=("values", "id"),
    ),
    Operation(
        "questions",
        "List the fish's questions; on a terminal, answer them.",
        "ifish_lang.fish:Fish.questions",
        (
            flag("all", "the answered ones too"),
            flag("answered", "only the answered ones, in the order of their answers"),
            flag("conflicts", "only those whose answers decide nothing"),
            _BY,
        ),
        Command(
            options=(
                FORMAT._replace(default=None),
                LIMIT,
                VERBATIM,
            ),
            handler="ifish_lang.cli.questions:questions",
        ),
        Route(paged=True),
        group=Group.CHANGING,
    ),
    Operation(
        "answer",
        "Answer a question, or change an answer.",
        "ifish_lang.fish:Fish.answer",
        (
            _QUESTION._replace(only=Front.ROUTE),
            _QUESTION._replace(only=Front.COMMAND, required=False),
            VALUE._replace(description="the answer"),
            _BY,
            Parameter("reason", "the reason for the answer", placeholder="TEXT"),
            Parameter("note", "a note to keep with the answer", placeholder="TEXT"),
            _FINAL,
            flag("replace", "change the same person's earlier answer", default=True, only=Front.ROUTE),
            _WAIT,
        ),
        Command(
            options=(
                flag("undo", "take the answer back, so that the question is open again"),
                Parameter("from", "read the answers from a file that `questions` wrote", placeholder="FILE"),
                Parameter("encoding", "of that file, as in cp1252 (UTF-8)", placeholder="NAME"),
            ),
            handler="ifish_lang.cli.questions:answer",
        ),
        Route(),
        Effect.CHANGES,
        Group.CHANGING,
    ),
    Operation(
        "answer-from",
        "Store the answers in rows of `questions`, which may come from another fish.",
        "ifish_lang.operations.changing:answer_from",
        (Parameter("rows", "the rows", Kind.LIST, required=True), _BY),
        route=Route(alone=True),
        effect=Effect.CHANGES,
        group=Group.CHANGING,
    ),
    Operation(
        "unanswer",
        "Take an answer back, so that the question is open again.",
        "ifish_lang.fish:Fish.unanswer",
        (_QUESTION, _BY, _FINAL, _WAIT),
        route=Route(),
        effect=Effect.CHANGES,
        group=Group.CHANGING,
    ),
    Operation(
        "merge",
        "Decide that records are one entity, or that they are not.",
        "ifish_lang.operations.changing:merge",
        (
            ID._replace(description="a record's id, as show gives it with --raw", many=True, required=True),
            flag("apart", "keep them apart; with one id, take that record out of its entity"),
        ),
        Command(printer="ifish_lang.cli.steering:print_merged"),
        Route(),
        Effect.CHANGES,
        Group.CHANGING,
    ),
    _opinion(
        "like", "Put a fact, and the work under it, first.", "ifish_lang.operations.changing:like", _UNDO
    ),
    _opinion(
        "dislike", "Put a fact, and the work under it, last.", "ifish_lang.operations.changing:dislike", _UNDO
    ),
    _opinion("unlike", "Take back a like or dislike.", "ifish_lang.fish:Fish.unlike")._replace(command=None),
    _opinion("visit", "Record that you opened a page, or any other fact.", "ifish_lang.fish:Fish.visit"),
    Operation(
        "gc",
        "Delete retired data and old responses, after showing what that frees.",
        parameters=(
            Parameter("older-than", "spare what is younger, as in 30d", default="0", placeholder="TIME"),
            flag("yes", "delete without asking"),
        ),
        command=Command(handler="ifish_lang.cli.steering:gc"),
        effect=Effect.CHANGES,
        group=Group.KEEPING,
    ),
    Operation(
        "copy",
        "Copy a whole fish, even while it runs.",
        parameters=(
            argument("source", "a file or postgresql:// URL", placeholder="FROM"),
            argument("target", "another, which holds nothing yet", placeholder="TO"),
        ),
        command=Command(handler="ifish_lang.cli.steering:copy"),
        effect=Effect.CHANGES,
        group=Group.KEEPING,
        on_fish=False,
    ),
)
