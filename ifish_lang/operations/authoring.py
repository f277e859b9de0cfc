"""Implements the operations with which the page writes specs."""

from __future__ import annotations

from typing import TYPE_CHECKING, TypedDict, cast
from weakref import WeakKeyDictionary

from ..core.errors import UsageError
from ..core.values import Json, encode
from ..fish import Fish
from ..results.shapes import LoadedSpec
from .lessons import FoundValues, as_data

if TYPE_CHECKING:
    from ..authoring.teaching.sample import Sample

# This is the latest sample of each fish, with what was asked for, so that teaching does not fetch it again.
_latest_sample: WeakKeyDictionary[Fish, tuple[str, Sample]] = WeakKeyDictionary()


class ListedSpec(TypedDict):
    name: str
    language: str
    editable: bool


class SpecText(LoadedSpec):
    loaded: bool


class SavedSpec(TypedDict):
    name: str


class CheckedDraft(TypedDict):
    rules: dict[str, list[str] | None]
    warnings: list[dict[str, Json]]


class Exchange(TypedDict):
    method: str
    url: str
    status: int
    type: str | None
    body: str


class Trial(TypedDict):
    exchanges: list[Exchange]
    found: dict[str, FoundValues]
    remarks: list[str]
    error: str | None


class SampledPage(TypedDict):
    url: str
    parts: Json


class TaughtSpec(TypedDict):
    text: str
    found: dict[str, FoundValues]
    pages: int
    notes: list[str]
    matches: Json


class RepairProposal(TypedDict):
    rule: str
    file: str
    replies: int
    doubt: str | None
    diff: str
    old_values: int
    found_again: int
    notes: list[str]
    left: list[dict[str, str]]
    before: list[dict[str, Json]]
    after: list[dict[str, Json]]


class ProposedRepair(TypedDict):
    repair: RepairProposal | None


def _is_editable(spec: LoadedSpec) -> bool:
    return spec["language"] == "yaml" and spec["name"].startswith((".", "/"))


def specs(fish: Fish) -> list[ListedSpec]:
    return [
        {"name": each["name"], "language": each["language"], "editable": _is_editable(each)}
        for each in fish.specs()
    ]


def spec(fish: Fish, name: str) -> SpecText:
    """Returns a spec with the text of its file, which may differ from the text that is loaded."""
    for loaded in fish.specs():
        if loaded["name"] == name:
            text = fish.draft(name).text if _is_editable(loaded) else loaded["source"]
            return {**loaded, "source": text, "loaded": text == loaded["source"]}
    raise UsageError(f"this fish has no spec '{name}'")


def check_draft(fish: Fish, name: str, text: str) -> CheckedDraft:
    return cast(CheckedDraft, fish.draft(name, text).check())


def try_draft(fish: Fish, name: str, text: str, rule: str, value: Json) -> Trial:
    return cast(Trial, fish.draft(name, text).attempt(rule, value))


def save_draft(fish: Fish, name: str, text: str, replaces: str | None) -> SavedSpec:
    draft = fish.draft(name, text)
    draft.save(replaces)
    return {"name": draft.name}


def _sample_of(fish: Fish, url: str | None, response: int | None, input: list[str], render: bool) -> Sample:
    if len(input) not in (0, 2):
        raise UsageError("`input` is a list of a type and a value")
    page = (url or "") if response is None else response
    asked = encode([page, input, render])
    if fish not in _latest_sample or _latest_sample[fish][0] != asked:
        given = (input[0], input[1]) if input else None
        _latest_sample[fish] = (asked, fish.sample(page, input=given, render=render))
    return _latest_sample[fish][1]


def sample(fish: Fish, response: int | None, url: str | None, input: list[str], render: bool) -> SampledPage:
    _latest_sample.pop(fish, None)
    page = _sample_of(fish, url, response, input, render)
    return {"url": page.url, "parts": page.parts}


def teach_sample(
    fish: Fish,
    response: int | None,
    url: str | None,
    input: list[str],
    render: bool,
    values: dict[str, Json],
    rows: str | None,
    name: str | None,
) -> TaughtSpec | SavedSpec:
    """Returns the spec that finds these values. With a name, it saves and loads the spec."""
    page = _sample_of(fish, url, response, input, render)
    if name is not None:
        saved = page.load(name, values, rows)
        if input:
            fish.add(*input)
        return SavedSpec(name=saved)
    lesson = page.lesson(values, rows)
    taught = as_data(lesson)
    return TaughtSpec(
        text=taught["text"],
        found=taught["found"],
        pages=taught["pages"],
        notes=taught["notes"],
        matches=page.matches(lesson),
    )


def repair(fish: Fish, rule: str, values: dict[str, Json] | None, diff: str | None) -> ProposedRepair:
    """Returns the repair of a service, and applies it if it is still the one whose diff the user has seen."""
    found = next(fish.repair(rule, values), None)
    if diff is not None:
        if not found or found.diff != diff:
            raise UsageError("the spec or the replies have changed meanwhile; look at the repair again")
        found.apply()
    if not found:
        return {"repair": None}
    public = {name: getattr(found, name) for name in RepairProposal.__annotations__}
    return {"repair": cast(RepairProposal, public)}
