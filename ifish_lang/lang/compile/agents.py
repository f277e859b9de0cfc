"""Holds the specs and values from an agent to what cannot widen the reach of the user's own specs and seeds."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable

from ...content import urls
from ...core.values import Json, brief, leaves
from ...net.masks import names_a_secret
from ..spec.model import Node

_OWN_KEYS = ("ifish", "description", "use", "vars", "types", "services", "rules")


def objection_to(value: Json, schemes: Iterable[str], named_files: Collection[str] = ()) -> str | None:
    """Returns why an agent may not give a value to the user's rules. `schemes` have handlers of the user's."""
    closed = tuple(f"{scheme}:" for scheme in ("file", *schemes))
    for text in (leaf for leaf in leaves(value) if isinstance(leaf, str)):
        url = (":" in text and urls.resolve(text)) or ""
        # Words such as "File: a report" are a title, though they parse as a URL.
        if url.startswith(closed) and url not in named_files and not re.fullmatch(r"\w+: [^/\\]*", text):
            return f"an agent cannot open {brief(text)}; give an http or https URL"
        if names_a_secret(text):
            return f"'{brief(text)}' stands for a secret; give a plain value"
    return None


def check_agent_spec(root: Node) -> None:
    """Complains of each part that only the user may write."""
    for key, node in root.entries():
        if key not in _OWN_KEYS and not key.startswith("x-"):
            fix = "remove it, and give the values to `get`" if key == "seeds" else "remove it"
            node.complain(f"an agent's spec cannot have `{key}`", fix, key=True)
    for _, definition in root["types"].entries():
        # It would rewrite the user's seeds, whose origins are trusted.
        if definition["normalize"]:
            definition["normalize"].complain(
                "an agent's spec cannot have `normalize`", "use a filter in the request or output", key=True
            )
    for _, service in root["services"].entries():
        # Services with the same login or token share it, so this one could take over the user's.
        for key in ("login", "token"):
            if service["auth"][key]:
                service["auth"][key].complain(
                    f"an agent's spec cannot have a `{key}`", "ask the user to load this service", key=True
                )
