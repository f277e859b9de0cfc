"""Makes a key of several fields, for rows that share their link and yet must each get the fields of its page."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from ...core.values import Json, canonical

ROW_KEY = "row_key"
Row = Mapping[str, Json]


def telling_fields(rows: Sequence[Row], link: str) -> list[str]:
    """Returns the link and what tells its rows apart: one text if that will do, since numbers change more often."""

    def count(names: Sequence[str]) -> int:
        return len({canonical([row.get(name) for name in names]) for row in rows})

    telling = [name for name in rows[0] if count([link, name]) > count([link])]
    texts = [name for name in telling if all(isinstance(row.get(name), str) for row in rows)]
    enough = [name for name in texts if count([link, name]) == count([link, *telling])]
    return [link, *(enough[:1] or telling)]


def add_row_key(output: dict[str, Json], names: Sequence[str]) -> None:
    """Adds the field that joins the values of these fields."""
    parts = {name: output["fields"][name] for name in names}
    output["fields"][ROW_KEY] = {"fields": parts, "then": "{{ item | tojson }}"}
