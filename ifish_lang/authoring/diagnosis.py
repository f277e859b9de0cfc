"""Says what a reply has instead, where a selector matches nothing."""

from __future__ import annotations

import difflib
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from ..content.html import visible_text
from ..content.response import Response
from ..core.errors import Failure
from ..core.values import Json, brief
from ..lang.compile.outputs import Extractor, Output, Variables
from ..lang.templates.selectors import Match, Reply, value_of

_SHOWN = 15
_LINKED_SCRIPT = 1000  # A linked script counts for so many characters.


def diagnose(output: Output, subject: Any, scope: Variables) -> Iterator[str]:
    try:
        matches = output.matches(subject, scope)
        if not matches:
            yield f"{output.type}: {output.language} `{output.expression}` matches nothing. {_instead(output, subject)}"
        for name, field in output.fields.items() if matches else ():
            if field.language and all(field.select(match, scope) in (None, []) for match in matches):
                yield f"{output.type}.{name}: `{field.expression}` matches nothing. {_instead(field, matches[0])}"
    except Failure:
        return  # The application has met the same, and says so.


def is_mostly_script(response: Response) -> bool:
    if response.format != "html":
        return False
    scripts = response.html.css("script")
    code = sum(_LINKED_SCRIPT if "src" in node.attributes else len(node.text()) for node in scripts)
    return code > len(visible_text(response.html))


def _instead(extractor: Extractor, subject: Any) -> str:
    if extractor.language == "regex":
        return f"The text begins: {brief(value_of(subject), 200)}"
    if isinstance(subject, Match):
        kind = "elements"
        present = _elements(subject.element)
    elif isinstance(subject, Reply) and not subject.structured and extractor.language != "json":
        tree = subject.tree()
        kind = "elements"
        present = _elements(tree.root) if tree else []
    else:
        kind = "JSON paths"
        present = list(dict.fromkeys(_paths(subject.data() if isinstance(subject, Reply) else subject)))
    if not present:
        return f"There is only: {brief(value_of(subject), 100) or 'an empty reply'}"
    close = difflib.get_close_matches(str(extractor.expression), present[:5000], 3, 0.5)
    shown = (
        sorted(present, key=lambda path: path.count("."))[:_SHOWN]
        if kind == "JSON paths"
        else present[:_SHOWN]
    )
    more = ", …" if len(present) > _SHOWN else ""
    return (f"Closest: {', '.join(close)}. " if close else "") + f"Its {kind}: {', '.join(shown)}{more}"


def _paths(value: Json, path: str = "", room: int = 6) -> Iterator[str]:
    if isinstance(value, list):
        for item in value[:3]:
            yield from _paths(item, f"{path}[]", room)
    elif isinstance(value, dict) and room:
        for key, item in value.items():
            inner = f"{path}.{key if key.isidentifier() else f'{chr(34)}{key}{chr(34)}'}".lstrip(".")
            yield inner
            yield from _paths(item, inner, room - 1)


def _elements(root: Any) -> list[str]:
    """Returns the page's elements as CSS selectors, the most frequent first."""
    names: Counter[str] = Counter()
    for element in root.iterdescendants("*"):
        tag = re.sub(r"\{.*\}", f"{element.prefix}|", element.tag)
        marks = [f".{name}" for name in element.get("class", "").split()] + (
            [f"#{element.get('id')}"] if element.get("id") else []
        )
        names.update([tag + mark for mark in marks] or [tag])
    return [name for name, _ in names.most_common() if name not in ("head", "body", "meta", "script", "link")]
