"""What the formats with a tag on each line share."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property

from .placeholders import is_placeholder

_PLAIN = str.maketrans("\xa0–—", " --")  # as a word processor or a web page leaves them


class Tags(list[tuple[str, str]]):
    """A record's tags with their values, in order. A value that ran over several lines keeps its line breaks."""

    @cached_property
    def _by_tag(self) -> dict[str, list[str]]:
        values: dict[str, list[str]] = {}
        for tag, value in self:
            if value:
                values.setdefault(tag, []).append(value)
        return values

    def every(self, tags: str) -> list[str]:
        return [value for tag in tags.split() for value in self._by_tag.get(tag, ())]

    def of_first(self, tags: str) -> list[str]:
        """Returns all the values of the first of these tags that has more than placeholders."""
        for tag in filter(self._by_tag.__contains__, tags.split()):
            if values := [value for value in self._by_tag[tag] if not is_placeholder(value)]:
                return values
        return []

    def first(self, tags: str) -> str:
        by_tag = self._by_tag
        for tag in tags.split():
            for value in by_tag.get(tag, ()):
                if not is_placeholder(value):
                    return value
        return ""


def records(text: str, tagged_line: re.Pattern[str], start: str) -> Iterator[tuple[int, Tags]]:
    """Returns each record with its line. Text between two records is a header, and is skipped.

    rispy's parser is of no use here. It knows no line numbers, skips a record that lacks its first tag, and joins
    one that lacks its last to the next.
    """
    fields: list[tuple[str, list[str]]] = []
    first_line = 0
    has_started = False

    def finished() -> tuple[int, Tags]:
        return first_line, Tags((tag, "\n".join(lines).strip()) for tag, lines in fields)

    for number, line in enumerate(text.split("\n"), 1):
        if line.isascii():
            match = tagged_line.match(line)
        else:
            line = line.lstrip("\ufeff")
            match = tagged_line.match(line[:6].translate(_PLAIN) + line[6:])
        tag, value = (match[1], match[2].strip()) if match else ("", "")
        if not tag or (
            tag == "ER" and value[:1].isalpha() and fields
        ):  # as in a line "ER - positive tumours"
            if fields:
                fields[-1][1].append(line.strip())
            continue
        if tag == start and (has_started or len(fields) > 3):
            yield finished()
            fields = []
        if not fields:
            first_line = number
            has_started = False
        if tag == "ER":
            if fields:
                fields.append((tag, []))
                yield finished()
            fields = []
            has_started = False
        else:
            fields.append((tag, [value]))
            has_started |= tag == start
    if fields:
        yield finished()
