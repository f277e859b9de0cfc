"""Finds the words in which two values differ."""

from __future__ import annotations

import re
from difflib import SequenceMatcher
from itertools import takewhile

from ..core.values import Json, as_text, encode

SAME = "same"
OLD = "old"
NEW = "new"
_SHORT = 40  # Values of up to so many characters are shown whole.
_CONTEXT = 12
_LONGEST_RUN = 400
_MOST_COMPARED = 2000
_WORD_OR_GAP = re.compile(r"\w+|\s+|.", re.S)


def _shortened(words: list[str], opening: int, closing: int) -> str:
    if len(words) <= opening + closing + 2:
        return "".join(words)
    return "".join([*words[:opening], "…", *words[len(words) - closing :]])


def _in_common(first: list[str], second: list[str]) -> int:
    return len(list(takewhile(bool, map(str.__eq__, first, second))))


def word_differences(old: Json, new: Json) -> list[tuple[str, str]]:
    """Runs of text that are the `same`, only `old` or only `new`. Of long runs the middle is left out."""
    texts = ["" if value is None else as_text(value) for value in (old, new)]
    if texts[0] == texts[1]:  # They differ in their kind.
        texts = [encode(old), encode(new)]
    if max(map(len, texts)) <= _SHORT:
        return [(OLD, texts[0]), (NEW, texts[1])]
    before, after = (_WORD_OR_GAP.findall(text) for text in texts)
    head = _in_common(before, after)
    tail = _in_common(before[head:][::-1], after[head:][::-1])
    went = before[head : len(before) - tail]
    came = after[head : len(after) - tail]
    runs = [(SAME, before[:head])]
    if len(went) + len(came) > _MOST_COMPARED:
        runs += [(OLD, went), (NEW, came)]
    else:
        for kind, a, b, c, d in SequenceMatcher(str.isspace, went, came, False).get_opcodes():
            runs += [(SAME, went[a:b])] if kind == "equal" else [(OLD, went[a:b]), (NEW, came[c:d])]
    runs.append((SAME, before[len(before) - tail :]))
    return [
        (kind, _shortened(words, _CONTEXT if place > 0 else 0, _CONTEXT if place < len(runs) - 1 else 0))
        if kind == SAME
        else (kind, _shortened(words, _LONGEST_RUN, _LONGEST_RUN))
        for place, (kind, words) in enumerate(runs)
        if words
    ]
