"""Declares the command that serves a fish to agents, and their tools. A model reads these texts."""

from __future__ import annotations

from ..model import Command, Effect, Kind, Operation, Parameter, Tool, argument, flag
from .groups import Group
from .running import ALLOW_HOST, FIRST
from .shared import OPTIONAL_SPECS, VALUE_OR_ID, VAR

_ONLY_TYPE = Parameter("type", "only this type")
_DRAFT = (
    Parameter("name", "a name for the spec, such as shop", default="draft"),
    argument("text", "the spec, in YAML"),
)
_EXAMPLE = """
services:
  shop/price:
    input: sku
    request: "https://shop.example/api/items/{{ input }}"
    output: {type: price, json: price}  # Or css, xpath or regex; add `fields` for records.
"""


def _asking(name: str, description: str, *parameters: Parameter) -> Operation:
    function = f"ifish_lang.operations.agents:{name}"
    return Operation(f"agent-{name}", description, function, parameters, tool=Tool(name, paged=True))


def _authoring(
    name: str, function: str, description: str, effect: Effect, *parameters: Parameter
) -> Operation:
    reference = f"ifish_lang.operations.agent_authoring:{function}"
    tool = Tool(name, is_for_authors=True)
    return Operation(f"agent-{name}", description, reference, parameters, effect=effect, tool=tool)


OPERATIONS = (
    Operation(
        "mcp",
        "Serve a fish to agents, over standard input and output.",
        parameters=(
            OPTIONAL_SPECS,
            flag("author", "also let agents teach and load YAML specs"),
            VAR,
            ALLOW_HOST,
        ),
        command=Command(handler="ifish_lang.cli.agents:mcp"),
        effect=Effect.RUNS,
        group=Group.RUNNING,
    ),
    _asking(
        "types",
        "List the types of facts, with their counts and what leads to what. "
        "`get` can find a type when it is given a value of any type in its `from`.",
    ),
    _asking(
        "get",
        "Look something up: ask only the services that lead from the given values to a type. "
        "What is stored costs no request. If nothing is found, `reasons` says why.",
        argument("type", "the type that is wanted, as `types` lists it"),
        Parameter(
            "given",
            'the values to start from, by type: {"name": "Jane Doe"}; or none, for a type that `needs_no_value`',
            Kind.RECORD,
        ),
        FIRST,
    )._replace(effect=Effect.RUNS),
    _asking(
        "search",
        "Find the stored rows that have all these words. It asks no server. "
        "Long texts are abridged, and `why` with a row's id gives them whole.",
        argument("query", "the words; put a phrase in quotes"),
        _ONLY_TYPE,
    ),
    _asking(
        "why",
        "Show how a fact is known. Each row is a fact on the way back to the given values, "
        "and `from` in its sources is the id of the fact that it came from. Give `id` or `value`.",
        Parameter("id", "the id of a row", Kind.NUMBER),
        Parameter("value", "a fact's data, or a value in a record", Kind.VALUE),
    )._replace(one_of=VALUE_OR_ID),
    _asking(
        "changes",
        "List what is new, changed or gone. It asks no server.",
        _ONLY_TYPE,
        Parameter("since", "a span such as 7d, or a time such as 2026-12-24T18:00; by default, the last run"),
    ),
    _authoring(
        "teach",
        "teach",
        "Write a YAML spec from a web page or a JSON reply, and show what it finds. Pass its `text` to `load`.",
        Effect.RUNS,
        argument("url", "the page"),
        Parameter(
            "values", 'values seen there, by name: {"title": "Blue kettle"}; or none, to guess', Kind.RECORD
        ),
        Parameter("rows", "the names are fields of a repeating record of this type"),
        flag("follow", "also read each row's own page"),
        Parameter(
            "input", "TYPE=VALUE: this value in the URL or the search form becomes the input, for `get`"
        ),
        Parameter("form", "which form to fill in, where there are several", Kind.NUMBER),
    ),
    _authoring(
        "check",
        "check",
        f"Check a YAML spec, and list its rules. It asks no server. A spec looks like this:{_EXAMPLE}",
        Effect.READS,
        *_DRAFT,
    ),
    _authoring(
        "try",
        "attempt",
        "Apply one rule of a YAML spec to one value, and show the replies and findings. It stores nothing.",
        Effect.RUNS,
        *_DRAFT,
        argument("rule", "the rule to apply"),
        Parameter("value", "the rule's input", Kind.VALUE),
    ),
    _authoring(
        "load",
        "load",
        "Load a YAML spec for `get`, in place of the one that an agent has loaded under this name. "
        "It can reach public hosts and those that the user has allowed, and has no secrets or logins.",
        Effect.CHANGES,
        _DRAFT[0]._replace(required=True, default=None),
        _DRAFT[1],
    ),
)
