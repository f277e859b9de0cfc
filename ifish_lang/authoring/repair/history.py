"""Picks from a fish's stored replies those that show a redesign."""

from __future__ import annotations

from collections.abc import Sequence

from ...core.values import Json
from ...lang.compile.rules import Definition
from ...lang.templates.selectors import Reply
from ...store.queries.versions import versions_for
from ..drafts import Drafts
from .cases import Case
from .findings import findings
from .links import has_lost_link

_INPUTS = 300  # This many are looked at.
_BROKEN = 8
_WORKING = 4


def stored_cases(
    drafts: Drafts, definition: Definition, variables: Json, values: Sequence[str]
) -> tuple[list[Case], list[Case]]:
    """Gives the requests whose latest reply lacks something, and recent others: first those with these values."""
    broken: list[Case] = []
    working: list[Case] = []
    for value, responses in versions_for(drafts.db, definition.rule.name, _INPUTS):
        new, *older = (Reply(response, definition.node["format"].value) for response in responses)
        cases = [Case(old, new, {"input": value, "vars": variables}) for old in (new, *older)]
        case = max(cases, key=lambda case: _fullness(definition, case)) if older else cases[0]
        if case.old is new:
            case = next((each for each in cases[1:] if has_lost_link(definition, each)), case)
        if case.old is not new and new.response.status < 300:
            broken.append(case)
        elif case.old is new and len(working) < _WORKING * 10:
            working.append(case)
        if len(broken) == _BROKEN:
            break
    since = min((case.new.response.fetched for case in broken), default=0)
    recent = (case for case in working if case.new.response.checked >= since and _fullness(definition, case))
    return broken, sorted(recent, key=lambda case: not any(map(case.search.find, values)))[:_WORKING]


def _fullness(definition: Definition, case: Case) -> int:
    return len(findings(definition.outputs, case.old, case.scope(case.old)))
