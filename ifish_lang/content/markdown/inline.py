"""Writes the text of one paragraph, so that a Markdown parser reads the same text back."""

from __future__ import annotations

import re
from itertools import groupby
from string import punctuation
from typing import NamedTuple

_ENTITY = r"&(?=#?\w{0,32}(?:;|\Z))"
_SPECIAL = re.compile(rf"[\\`*\[\]<~]|_(?:(?<![^\W_]_)|(?![^\W_]))|{_ENTITY}")
_SPECIAL_IN_URL = re.compile(rf"[\\()<>`]|{_ENTITY}")
_OPENS_BLOCK = re.compile(r"^(\d{1,9}(?=[.)](?:\s|$))|(?=[#>+=|:-]))", re.M)
_CONTROL_CHARACTERS = "\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f"
_CONTROL = re.compile(f"[{_CONTROL_CHARACTERS}]")
_UNSEEN = re.compile(f"[{_CONTROL_CHARACTERS}\xad\u200b\u2060\ufeff]")
_SPACES = re.compile(r"\s+")
_BACKTICKS = re.compile("`+")
_MAY_BORDER_EMPHASIS = frozenset(punctuation + " \n") - {"*"}


class Style(NamedTuple):
    link: str = ""
    mark: str = ""  # It is `*`, `**`, the name of an HTML tag, or one of the three below.


CODE = "code"
READY = "ready"  # The text is Markdown already.
BREAK = "break"
Run = tuple[Style, str]


def without_controls(text: str) -> str:
    return _CONTROL.sub("", text)


def visible(text: str) -> str:
    """Returns the text without control characters, and without marks that only say where a line may break."""
    return _UNSEEN.sub("", text)


def escaped(text: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", text)


def destination(url: str) -> str:
    return _SPECIAL_IN_URL.sub(r"\\\g<0>", url.replace(" ", "%20"))


def backticks_around(text: str, least: int) -> str:
    return "`" * max(least, 1 + max(map(len, _BACKTICKS.findall(text)), default=0))


def code_span(text: str) -> str:
    ticks = backticks_around(text, 1)
    padding = " " if "`" in (text[0], text[-1]) or text[0] == text[-1] == " " else ""
    return f"{ticks}{padding}{text}{padding}{ticks}"


def as_paragraph(lines: list[str]) -> str:
    """Joins lines with hard breaks, and keeps each from starting a list, a heading or the like."""
    return _OPENS_BLOCK.sub(r"\1\\", "  \n".join(lines))


def lines_of(runs: list[Run]) -> list[str]:
    """Returns the Markdown between each two line breaks."""
    lines: list[list[Run]] = [[]]
    for run in runs:
        if run[0].mark == BREAK:
            lines.append([])
        else:
            lines[-1].append(run)
    return [_line(line) for line in lines]


def _line(runs: list[Run]) -> str:
    parts: list[str] = []
    for link, group in groupby(_folded(runs), lambda run: run[0].link):
        text = _marked(list(group))
        if link and text.strip():
            if text[0] != " " and parts and parts[-1].endswith("!"):  # It would make an image of the link.
                parts[-1] = parts[-1][:-1] + "\\!"
            text = _around(text, "[", f"]({destination(link)})")
        parts.append(text)
    return "".join(parts).strip()


def _folded(runs: list[Run]) -> list[Run]:
    """Joins the neighbours of one style, and leaves single spaces."""
    folded = []
    is_after_space = True
    for style, group in groupby((run for run in runs if visible(run[1])), lambda run: run[0]):
        text = _SPACES.sub(" ", visible("".join([text for _, text in group])))
        if is_after_space:
            text = text.lstrip()
        if text:
            folded.append((style, text))
            is_after_space = text[-1] == " "
    return folded


def _around(text: str, opening: str, closing: str) -> str:
    before = " " if text[0] == " " else ""
    after = " " if text[-1] == " " else ""
    return f"{before}{opening}{text.strip()}{closing}{after}"


def _marked(runs: list[Run]) -> str:
    parts = [_without_emphasis(style, text) for style, text in runs]
    for place, (style, _) in enumerate(runs):
        text = parts[place]
        if style.mark.startswith("*") and text != " ":
            before = parts[place - 1][-1] if place else " "
            after = parts[place + 1][0] if place + 1 < len(parts) else " "
            if _takes_emphasis(text, before, after):
                parts[place] = _around(text, style.mark, style.mark)
    return "".join(parts)


def _without_emphasis(style: Style, text: str) -> str:
    mark = style.mark
    if mark == READY or text == " ":
        return text
    if mark == CODE and style.link and "]:" in text:
        return escaped(text)  # In backticks, it would pass for the definition of a link.
    if mark == CODE:
        return text.replace(text.strip(), code_span(text.strip()), 1)
    if mark.isalpha():
        return _around(escaped(text), f"<{mark}>", f"</{mark}>")
    return escaped(text)


def _takes_emphasis(text: str, before: str, after: str) -> bool:
    """Tells whether stars around the text would count. Between a letter and a sign, they would show as stars."""
    opens = text[0] == " " or before in _MAY_BORDER_EMPHASIS or (text[0].isalnum() and before != "*")
    closes = text[-1] == " " or after in _MAY_BORDER_EMPHASIS or text[-1].isalnum()
    return opens and closes
