"""Implements the route `sources`, which says of each service when it was last read, and what it lacks."""

from typing import TypedDict

from ..core.completeness import Gap
from ..core.units import timestamp
from ..fish import Fish
from ..results.shapes import Trouble


class ServiceState(TypedDict):
    rule: str
    service: bool
    outputs: list[str]
    spec: str | None
    where: str | None
    last_read: str | None
    inputs_read: int
    complete: bool
    reasons: list[Gap]
    troubles: list[Trouble]


def sources(fish: Fish) -> list[ServiceState]:
    """Lists the services, and any other rule that leaves the fish incomplete. The incomplete ones come first."""
    gaps = fish.completeness().reasons
    troubles = fish.troubles()
    reads = fish._last_reads()
    found: list[ServiceState] = []
    for rule in fish.rules():
        name = rule["rule"]
        reasons = [gap for gap in gaps if gap.rule == name]
        if not (reasons or (rule["service"] and rule["state"] != "unloaded")):
            continue
        last_read, inputs_read = reads.get(name, (None, 0))
        found.append(
            {
                "rule": name,
                "service": bool(rule["service"]),
                "outputs": rule["outputs"] or [],
                "spec": rule["spec"],
                "where": rule["where"],
                "last_read": timestamp(last_read) if last_read else None,
                "inputs_read": inputs_read,
                "complete": not reasons,
                "reasons": reasons,
                "troubles": [trouble for trouble in troubles if trouble["rule"] == name],
            }
        )
    return sorted(
        found, key=lambda source: (source["complete"], not source["troubles"], not source["last_read"])
    )
