"""Compiles an entry of `notify`: which changes it tells of, and in what words."""

from __future__ import annotations

import re
from typing import NamedTuple

from ...plugin.spec_keys import Entry, Json, Node, Templates, Variables, as_text

FAILURE = "failure"  # An entry may have this input in place of a type.
_SEEN = ("input", "before", "last", "change", "vars", "now")
_SECRET = re.compile(r"""\s*\{\{\s*secrets(?:\.(\w+)|\[["']([\w-]+)["']\])\s*\}\}\s*""")
_CHANGES = ["new", "changed", "gone"]
_KEYS = {
    "description": {"type": ["string"], "description": "What it tells, for people."},
    "input": {
        "type": ["string", "array"],
        "description": "The type whose rows it watches, or `failure`.",
        "items": {"type": "string", "minLength": 1},
        "minLength": 1,
    },
    "changes": {
        "type": ["string", "array"],
        "description": "Which of new, changed and gone; all by default.",
        "pattern": f"^({'|'.join(_CHANGES)})$",
        "items": {"enum": _CHANGES},
    },
    "when": {
        "type": ["string", "boolean", "function"],
        "description": "A template over `input`, `before`, `last`, `change` and `vars`.",
    },
    "to": {
        "type": ["string"],
        "description": "A secret that holds Apprise URLs, as in `{{ secrets.alerts }}`.",
    },
    "text": {
        "type": ["string", "function"],
        "description": "A template for one change's line. By default, its old and new values.",
    },
}
_SCHEMA = {
    "type": ["object"],
    "description": "A message about what has changed.",
    "properties": _KEYS,
    "additionalProperties": False,
    "required": ["input", "to"],
}


class News(NamedTuple):
    """Holds one change, as an entry's templates see it."""

    change: str
    row: Json
    before: Json
    last: Json  # This is the row with each field's last value that was not null.
    words: str  # This is its line, unless the entry has a `text`.


class Notification(Entry):
    noun = "notification"
    description = "Whom to tell of what."
    schema = _SCHEMA

    def __init__(self, name: str, node: Node, templates: Templates) -> None:
        super().__init__(name, node, templates)
        self.inputs = [part for part in node["input"].each() if part.value != FAILURE]
        self.types = [part.value for part in node["input"].each()]
        self.changes = {part.value for part in node["changes"].each()} or set(_CHANGES)
        self._when = self.templates.condition(node["when"], _SEEN)
        self._text = self.templates.value(node["text"], _SEEN) if node["text"] else None
        self.reads_last = self.templates.uses("last")
        named = _SECRET.fullmatch(node["to"].value or "")
        self.secret = named[1] or named[2] if named else ""
        self.secrets.add(self.secret)
        if node["to"] and not named:
            node["to"].complain(
                "`to` must be a secret, so that a spec alone can send nothing anywhere",
                'write "{{ secrets.alerts }}", and put the URL into IFISH_SECRET_ALERTS',
            )

    def line(self, news: News) -> str | None:
        """Returns the line for a change, or None if this entry does not report it."""
        scope = Variables(
            input=news.row, before=news.before, last=news.last, change=news.change, vars=self.templates.vars
        )
        if news.change not in self.changes or (self._when and not self._when(scope)):
            return None
        text = self._text(scope) if self._text else None  # It is null if it names a missing value.
        return news.words if text is None else as_text(text).strip()
