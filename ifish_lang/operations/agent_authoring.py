"""Implements the tools with which an agent writes specs."""

from __future__ import annotations

from typing import cast

from ..authoring.agent_drafts import AgentDraft, agent_lesson
from ..authoring.sources.options import TeachOptions, as_texts
from ..core.values import Json
from ..fish import Fish
from .authoring import CheckedDraft, Trial
from .lessons import FoundValues, Taught, as_data
from .teaching import input_of

_VALUES_SHOWN = 10


class LoadedDraft(CheckedDraft):
    name: str


def _first_values(found: dict[str, FoundValues]) -> dict[str, FoundValues]:
    return {kind: {**each, "values": each["values"][:_VALUES_SHOWN]} for kind, each in found.items()}


def teach(
    fish: Fish,
    url: str,
    values: dict[str, Json],
    rows: str | None,
    follow: bool,
    input: str | None,
    form: int | None,
) -> Taught:
    input_type, input_value = input_of(input)
    options = TeachOptions(url, as_texts(values), rows, follow, input_type, input_value, form)
    taught = as_data(agent_lesson(fish._drafts, options))
    return {**taught, "found": _first_values(taught["found"])}


def check(fish: Fish, name: str, text: str) -> CheckedDraft:
    return cast(CheckedDraft, AgentDraft(fish._drafts, name, text).check())


def attempt(fish: Fish, name: str, text: str, rule: str, value: Json) -> Trial:
    trial = cast(Trial, AgentDraft(fish._drafts, name, text).attempt(rule, value))
    return {**trial, "found": _first_values(trial["found"])}


def load(fish: Fish, name: str, text: str) -> LoadedDraft:
    draft = AgentDraft(fish._drafts, name, text)
    checked = cast(CheckedDraft, draft.check())
    draft.save()
    return {"name": draft.name, **checked}
