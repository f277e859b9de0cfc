"""Writes a plan for the terminal."""

from __future__ import annotations

from ..core.units import counted
from ..store.queries.plans import Plan, PlannedService, PlannedWay
from .text import harmless


def plan_as_text(plan: Plan, first: bool) -> str:
    lines = ["Ways, the cheapest for an answer first:" if first else "Ways:"]
    lines += dict.fromkeys(f"  {_way(way)}" for way in plan["ways"])
    if plan["services"]:
        width = max(len(service["rule"]) for service in plan["services"])
        lines += ["Services:", *(f"  {each['rule']:{width}}  {_service(each)}" for each in plan["services"])]
    lines.append(f"Expected: {counted(plan['requests'], 'request')}, at a cost of {_amount(plan['cost'])}.")
    if plan["open_ended"]:
        lines.append(
            f"That is only the start: what {' and '.join(plan['open_ended'])} finds can lead back to it, "
            "so the count is open-ended. --max-requests limits it."
        )
    if any(service["share"] is None for service in plan["services"]):
        guess = "answer half of its inputs" if first else "give one value for each input"
        lines.append(f"A service that has not run in this fish is taken to {guess}.")
    return "\n".join(map(harmless, lines))


def _way(way: PlannedWay) -> str:
    purpose = ", for a join" if way["for_join"] else ""
    return f"{' → '.join(way['types'])}  by {', '.join(way['rules'])}{purpose}"


def _service(service: PlannedService) -> str:
    share = "" if service["share"] is None else f", has answered {service['share']:.0%}"
    return f"{counted(service['requests'], 'request')}, cost {_amount(service['cost'])}{share}"


def _amount(cost: float) -> str:
    return f"{cost:,.6f}".rstrip("0").rstrip(".")
