"""Writes the entries of `notify` for "Watch this" in the web page. Each watched type has a spec of its own."""

from __future__ import annotations

import contextlib
import json
import math
import os
import re
from typing import TypedDict

from ...plugin import UsageError
from ...plugin.operations import Fish, Json
from ...plugin.runs import variable_of

SECRET = "alerts"
_TO = f'"{{{{ secrets.{SECRET} }}}}"'
_FAILURES = "watch.yaml"
# Each has the changes that it tells of, and a test of a field and a value.
CONDITIONS = {
    "any": ("new, changed, gone", ""),
    "new": ("new", ""),
    "gone": ("gone", ""),
    "changed": ("changed", "input[{field}] != before[{field}]"),
    "falls": ("new, changed", "input[{field}] < last[{field}]"),
    "rises": ("new, changed", "input[{field}] > last[{field}]"),
    "below": ("new, changed", "input[{field}] < {value}"),
    "above": ("new, changed", "input[{field}] > {value}"),
    "contains": ("new, changed", "({value} | lower) in (input[{field}] | string | lower)"),
}


class Condition(TypedDict):
    condition: str
    field: str | None
    value: str | None


class Watch(TypedDict):
    chosen: Condition | None
    variable: str
    is_set: bool


def _quoted(value: Json) -> str:
    """Returns JSON, which is also YAML."""
    return json.dumps(value, ensure_ascii=False)


def _constant(value: Json) -> str:
    """Returns the value as a template spells it. Its braces must not look like the template's own."""
    return _quoted(value).replace("{", r"\u007b").replace("}", r"\u007d")


def _file_of(kind: str) -> str:
    return f"watch-{re.sub(r'[^0-9A-Za-z_-]', lambda sign: f'.{ord(sign[0]):x}', kind)[:80]}.yaml"


def _number(text: str) -> float:
    with contextlib.suppress(ValueError):
        if math.isfinite(number := float(text)):
            return number
    raise UsageError(f"'{text[:60]}' is no number; write one such as 24.5")


def _text(kind: str, chosen: Condition) -> str:
    changes, test = CONDITIONS[chosen["condition"]]
    field = chosen["field"]
    value = chosen["value"]
    if ("{field}" in test and not field) or ("{value}" in test and not value):
        raise UsageError(f"the condition '{chosen['condition']}' needs a {'value' if field else 'field'}")
    constant = _number(value or "") if chosen["condition"] in ("below", "above") else value
    when = "{{ " + test.format(field=_constant(field), value=_constant(constant)) + " }}"
    lines = [
        f"x-watch: {_quoted(chosen)}  # The web page has written this file from these choices.",
        "notify:",
        f"  {_quoted(f'watch-{kind}')}:",
        f"    input: {_quoted(kind)}",
        f"    changes: [{changes}]",
        *([f"    when: {_quoted(when)}"] if test else []),
        f"    to: {_TO}",
    ]
    return "\n".join(lines) + "\n"


def _chosen_in(kind: str, text: str) -> Condition | None:
    """Returns the choices from which this very text was written."""
    with contextlib.suppress(ValueError, KeyError, TypeError, UsageError):
        chosen: Condition = json.JSONDecoder().raw_decode(text.removeprefix("x-watch: "))[0]
        if _text(kind, chosen) == text:
            return chosen
    return None


def watch(fish: Fish, type: str) -> Watch:
    loaded = (spec["source"] for spec in fish.specs() if spec["name"] == f"./{_file_of(type)}")
    variable = variable_of(SECRET)
    return Watch(
        chosen=_chosen_in(type, next(loaded, "")), variable=variable, is_set=bool(os.environ.get(variable))
    )


def set_watch(fish: Fish, type: str, condition: str | None, field: str | None, value: str | None) -> None:
    """Writes and loads the type's spec, or unloads it if there is no condition. Failures are told too."""
    file = _file_of(type)
    before = fish.draft(file).text
    if before and not _chosen_in(type, before):
        raise UsageError(f"{file} has been edited by hand, so change it in the workbench")
    if condition is None:
        if watch(fish, type)["chosen"]:
            fish.unload(fish.draft(file).name)
        return
    fish.draft(file, _text(type, Condition(condition=condition, field=field, value=value))).save(before)
    if not fish.draft(_FAILURES).text:
        fish.draft(_FAILURES, f"notify:\n  watch-failures: {{input: failure, to: {_TO}}}\n").save()
