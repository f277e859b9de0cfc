"""Compiles an entry of `notify`: which changes it tells of, and in what words."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import NamedTuple

from ...core.errors import Problem
from ...core.values import Json, as_text
from ...lang.compile.outputs import Variables
from ...lang.spec.model import Node
from ...lang.templates.template import Templates

FAILURE = "failure"  # in place of a type
_SEEN = ("input", "before", "last", "change", "vars", "now")
_SECRET = re.compile(r"""\s*\{\{\s*secrets(?:\.(\w+)|\[["']([\w-]+)["']\])\s*\}\}\s*""")


class News(NamedTuple):
    """One change, as an entry's templates see it."""

    change: str
    row: Json
    before: Json
    last: Json  # the row with each field's last value that was not null
    words: str  # its line, unless the entry has a `text`


class Notification:
    def __init__(self, name: str, node: Node, variables: Mapping[str, Json], warnings: list[Problem]) -> None:
        self.name, self.node, self.templates = name, node, Templates(variables, warnings)
        self.types = [part.value for part in node["input"].each()]
        self.changes = {part.value for part in node["changes"].each()} or {"new", "changed", "gone"}
        self._when = self.templates.condition(node["when"], _SEEN)
        self._text = self.templates.value(node["text"], _SEEN) if node["text"] else None
        self.reads_last = self.templates.uses("last")
        named = _SECRET.fullmatch(node["to"].value or "")
        self.secret = named[1] or named[2] if named else ""
        if node["to"] and not named:
            node["to"].complain(
                "`to` must be a secret, so that a spec alone can send nothing anywhere",
                'write "{{ secrets.alerts }}", and put the URL into IFISH_SECRET_ALERTS',
            )

    def line(self, news: News) -> str | None:
        """None if it does not tell of this change."""
        scope = Variables(
            input=news.row, before=news.before, last=news.last, change=news.change, vars=self.templates.vars
        )
        if news.change not in self.changes or (self._when and not self._when(scope)):
            return None
        text = self._text(scope) if self._text else None  # null where it names a value that is missing
        return news.words if text is None else as_text(text).strip()
