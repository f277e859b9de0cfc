"""Reads a number however it is spelt: in digits, in Roman numerals or as an English word."""

from __future__ import annotations

import re

_CARDINALS = "one two three four five six seven eight nine ten eleven twelve".split()
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth".split()
_ROMAN_UNITS = ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")
_ROMAN_TENS = ("", "x", "xx", "xxx", "xl", "l", "lx", "lxx", "lxxx", "xc")
# A lone C or L is more often the letter of a series, and most that has a D or an M is a word.
ROMAN = {
    numeral: str(number)
    for number in range(1, 400)
    if (numeral := "c" * (number // 100) + _ROMAN_TENS[number // 10 % 10] + _ROMAN_UNITS[number % 10])
    not in ("c", "l")
}
_SPELT = ROMAN | {
    word: str(number) for words in (_CARDINALS, _ORDINALS) for number, word in enumerate(words, 1)
}
_WORD = re.compile(r"[^\W\d_]+")


def in_digits(text: str) -> str:
    """Returns a text in lower case with each of its numbers in digits."""
    return _WORD.sub(lambda word: _SPELT.get(word[0], word[0]), text)
