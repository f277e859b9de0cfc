"""Reads the keys of a rule that say when and how it runs, such as `rate`, `every` and `cost`."""

from __future__ import annotations

import math
import re

from ...core import units
from ...core.errors import UsageError
from ...core.rule import Rule
from ..spec import limits
from ..spec.model import Node
from ..templates.template import Templates

DEFAULT_RESYNC = 7 * 86400.0
_ANY_GROWTH = 1e-18  # One change is always more than this share. A share of 0 would stand for `idle`.


def set_options(rule: Rule, node: Node, templates: Templates, is_paged: bool) -> None:
    rule.where = node.where
    rule.origins = templates.origins_in_code()
    rule.replace = bool(node["replace"].value)
    if rule.replace and rule.inputs != ():
        node["replace"].complain(
            "`replace` is for a rule without an input", "remove it, or the input", key=True
        )
    rule.depth = 1 if node["depth"].value is None else node["depth"].value
    rule.interval = node["rate"].parse(units.interval)
    # A site may remember only the latest search, so the pages of two answers must not alternate.
    pages_a_form = node["request"]["submit"] and is_paged
    rule.per_host = node["per-host"].value or (1 if pages_a_form else None)
    rule.timeout = node["timeout"].parse(units.duration)
    rule.hold = node["hold-requests"].parse(units.duration)
    rule.thread = rule.thread or (bool(node["thread"].value) and not rule.asynchronous)
    rule.at_once = bool(node["at-once"].value)
    if rule.at_once and (rule.service or rule.asynchronous):
        node["at-once"].complain(
            "`at-once` is for a rule that neither makes requests nor awaits", "remove it", key=True
        )
    rule.frontier = templates.setting(node["frontier"]).parse(limits.count)
    cost = templates.setting(node["cost"]).parse(_cost)
    rule.cost = 1.0 if cost is None else cost
    rule.on_demand = bool(templates.setting(node["on-demand"]).parse(_truth))
    rule.keep = templates.uses("last_run") if node["keep"].value is None else node["keep"].value
    if rule.service and rule.keep and node["keep"].value is None:
        rule.resync = templates.setting(node["resync"]).parse(_resync) or DEFAULT_RESYNC
    elif node["resync"]:
        message = "`resync` is for a service that uses `last_run`, and does not say `keep`"
        node["resync"].complain(message, "remove it", key=True)
    rule.every, rule.growth = templates.setting(node["every"]).parse(_schedule) or (None, None)
    if rule.service and (chosen := templates.vars.get(interval_var(rule.name))) is not None:
        rule.every = _chosen_interval(rule.name, chosen)
    rule.watches = tuple(part.value for part in node["watch"].each()) or rule.inputs or ("*",)


def _cost(written: object) -> float:
    if not re.fullmatch(r"\d{1,12}(\.\d+)?(e-\d+)?|\.\d+", str(written).strip()):
        raise ValueError(f"'{written}' is not a cost; write a number that is not negative, as in 0.02")
    return float(str(written))


def _truth(written: object) -> bool:
    if str(written).strip().lower() not in ("true", "false"):
        raise ValueError(f"'{written}' is neither true nor false")
    return str(written).strip().lower() == "true"


def _resync(written: object) -> float:
    return math.inf if str(written).strip().lower() == "none" else max(units.duration(written), 0.01)


def interval_var(service: str) -> str:
    """Returns the name of the var that replaces a service's `every`, for a spec that the user cannot edit."""
    return f"every:{service}"


def _chosen_interval(service: str, written: object) -> float | None:
    try:
        return _schedule(written)[0]
    except ValueError as error:
        raise UsageError(f"the var '{interval_var(service)}': {error}") from None


def _schedule(written: object) -> tuple[float | None, float | None]:
    """Returns the seconds between runs, or else the share of growth that calls for one."""
    text = str(written).strip().lower()
    if text in ("", "none", "idle"):
        return None, 0.0 if text == "idle" else None
    if text == "change":
        return None, _ANY_GROWTH
    if match := re.fullmatch(r"(\d{1,6}(\.\d+)?) ?%", text):
        return None, float(match[1]) / 100
    return max(units.duration(written), 0.01), None
