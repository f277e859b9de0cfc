"""Holds what the formats with a tag on each line share."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import filterfalse

from .placeholders import is_placeholder

_PLAIN = str.maketrans("\xa0–—", " --")  # A word processor or a web page leaves these characters.


class Tags:
    """Holds a record's tags with their values, in order. A value that ran over several lines keeps its line breaks."""

    def __init__(self, fields: list[tuple[str, str]]) -> None:
        self.fields = fields
        self._by_tag: dict[str, list[str]] = {}
        for tag, value in fields:
            if value:
                self._by_tag.setdefault(tag, []).append(value)

    @property
    def last(self) -> str:
        return self.fields[-1][0]

    def every(self, *tags: str) -> list[str]:
        values = []
        for tag in tags:
            if tag in self._by_tag:
                values += self._by_tag[tag]
        return values

    def of_first(self, *tags: str) -> list[str]:
        """Returns all the values of the first of these tags that has more than placeholders."""
        for tag in tags:
            if tag in self._by_tag and (values := list(filterfalse(is_placeholder, self._by_tag[tag]))):
                return values
        return []

    def first(self, *tags: str) -> str:
        for tag in tags:
            if tag in self._by_tag:
                for value in self._by_tag[tag]:
                    if not is_placeholder(value):
                        return value
        return ""


def records(text: str, tagged_line: re.Pattern[str], start: str) -> Iterator[tuple[int, Tags]]:
    """Returns each record with its line. Text between two records is a header, and is skipped.

    rispy's parser is of no use here. It knows no line numbers, skips a record that lacks its first tag, and joins
    one that lacks its last to the next.
    """
    fields: list[tuple[str, str]] = []
    further: dict[int, list[str]] = {}  # These lines go on from the field in that place.
    first_line = 0
    has_started = False

    def finished() -> tuple[int, Tags]:
        while further:
            place, lines = further.popitem()
            tag, value = fields[place]
            fields[place] = (tag, "\n".join([value, *lines]).strip())
        return first_line, Tags(fields)

    for number, line in enumerate(text.split("\n"), 1):
        if line.isascii():
            match = tagged_line.match(line)
        else:
            line = line.lstrip("\ufeff")
            match = tagged_line.match(line[:6].translate(_PLAIN) + line[6:])
        tag, value = match.groups() if match else ("", "")
        value = value.strip()
        # A line such as "ER - positive tumours" ends no record.
        if not tag or (tag == "ER" and value[:1].isalpha() and fields):
            if fields:
                further.setdefault(len(fields) - 1, []).append(line.strip())
            continue
        if tag == start and (has_started or len(fields) > 3):
            yield finished()
            fields = []
        if not fields:
            first_line = number
            has_started = False
        if tag == "ER":
            if fields:
                fields.append((tag, ""))
                yield finished()
            fields = []
            has_started = False
        else:
            fields.append((tag, value))
            has_started |= tag == start
    if fields:
        yield finished()
