"""Which findings the overview shows."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import islice

from ..core.values import Json
from ..fish import Fish

_TYPES, _ROWS, _LOOKED_AT = 3, 5, 25
_SAID = ("question", "like", "dislike", "visit")  # by the user, or to them


def highlights(fish: Fish, counts: Mapping[str, int], rules: Sequence[Json]) -> dict[str, list[Json]]:
    """The best rows of the types that look most like results: records with a title, and the ends of chains."""
    taken = {kind for rule in rules for kind in rule["inputs"] or ()}

    def workaday(kind: str) -> tuple[bool, ...]:
        data = next((row.data for row in fish.show(kind, raw=True)), None)
        return not (isinstance(data, dict) and data.keys() & {"title", "name"}), kind in taken

    internal = {*_SAID, *(kind for kind, about in fish.types().items() if about["internal"])}
    found: dict[str, list[Json]] = {}
    for kind in sorted((kind for kind in counts if kind not in internal), key=workaday):
        news = (vars(row) for row in islice(fish.show(kind), _LOOKED_AT) if "seed" not in row.sources)
        if len(found) < _TYPES and (rows := list(islice(news, _ROWS))):
            found[kind] = rows
    return found
