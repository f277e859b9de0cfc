"""Reads the words and letters that multiply a number, as in `3 million` and `$1.2B`."""

from __future__ import annotations

import re
from functools import lru_cache

_SIGNS = "$¢-¥֏؋৳฿៛\u20a0-\u20c0﷼＄￡￥円元원"
_CODES = "USD|EUR|GBP|CHF|JPY|CNY|RMB|INR|CAD|AUD|NZD|HKD|SGD|SEK|NOK|DKK|PLN|CZK|HUF|RON|RUB|BRL|MXN|ZAR"
_NAMES = "(?i:euros?|dollars?|kr|zł|kč|lei|fr|rs|руб|грн)"
CURRENCY = rf"(?:[{_SIGNS}]|(?<![A-Za-z])(?:{_CODES}|{_NAMES})(?![^\W\d]))"
_CURRENCY_BEFORE = re.compile(rf"{CURRENCY}\.?\s?[-−]?$")
_CURRENCY_AFTER = re.compile(rf"\.?\s?(?:de |d['’])?{CURRENCY}")

# Each power of ten has its spellings.
_WORDS = {
    2: r"hundreds?",
    3: r"thousands?|tsd|tausend|duizend|tusen|tusind|tys|tis|тыс\w*|тис|ألف|آلاف"
    r"|ribu|nghìn|tkr|[kt](?:eur|usd|chf|sek)",
    5: r"lakhs?|lacs?",
    6: r"mill?i[oó]n\w*|mill[oó]n\w*|milh(?:ão|ões)|milj(?:oen|on)\w*|mio|mill?n|mln|mill|milj|مليون|ملايين"
    r"|млн|миллион\w*|milyon|juta|triệu|mn?kr|m(?:eur|usd|chf|sek|nok)",
    7: r"crores?",
    9: r"mill?iard\w*|miljard\w*|mrd|mld|mds|mia|bn|bln|bilh(?:ão|ões)|млрд|миллиард\w*|مليار|milyar|miliar|mdkr",
    12: r"billionen|bill[oó]n(?:es)?|tn|trn|трлн|trilh(?:ão|ões)",
}
_ENGLISH_WORDS = {9: r"billions?", 12: r"trillions?"}  # Other languages mean a higher power by them.
_CHARACTERS = {"百": 2, "千": 3, "천": 3, "万": 4, "萬": 4, "만": 4, "亿": 8, "億": 8, "억": 8, "조": 12}
_LETTERS = {"k": 3, "m": 6, "mm": 6, "mn": 6, "mi": 6, "cr": 7, "b": 9, "md": 9, "bi": 9, "t": 12}
_UNCLEAR = re.compile(r"mil|mila|mille|bill?|bio|(?:bil|tril|quadril)l?[ij][oó]\w*|dozens?|兆.*", re.I)
_COUNTED = re.compile(
    r"\+?\s(?:view|follower|subscriber|like|download|install|star|user|member|vote|review|rating|comment)s\b",
    re.I,
)
_NEXT_WORD = re.compile(r"([\s-]?)([^\W\d_⁰¹²³⁴-⁹]++)(?![\d&])")
_PART_OF_WORD = re.compile(r"-?[^\W⁰¹²³⁴-⁹]")
_RUPEES_BEFORE = re.compile(r"(?:₹|Rs\.?|INR)\s?$")
_LAKH = 5
_REMEDY = "take the digits with `regex`, and multiply"


def read_scale(before: str, after: str, is_english: bool) -> int:
    """Returns the power of ten by which the text around a number multiplies it.

    It raises ValueError if the text may mean either a scale or something else.
    """
    power = 0
    rest = after
    while found := _NEXT_WORD.match(rest):
        word = found[2]
        if word[0] in _CHARACTERS and not word.startswith(("千米", "千克", "千瓦")):
            power += _CHARACTERS[word[0]]
            rest = rest[found.start(2) + 1 :]
        elif (own := _power_of_word(word, is_english)) is not None:
            power += own
            rest = rest[found.end() :]
        elif word == "L" and _RUPEES_BEFORE.search(before):
            return _LAKH
        elif not power and word.lower() in _LETTERS and not _PART_OF_WORD.match(rest, found.end()):
            return _power_of_letter(word, before, rest[found.end() :], is_attached=not found[1])
        else:
            break
    return power


@lru_cache(1000)
def _power_of_word(word: str, is_english: bool) -> int | None:
    for table in (_WORDS, _ENGLISH_WORDS) if is_english else (_WORDS,):
        for power, spellings in table.items():
            if re.fullmatch(spellings, word, re.I):
                return power
    if _UNCLEAR.fullmatch(word):
        raise ValueError(f"it is abbreviated, and '{word}' has several meanings; {_REMEDY}")
    return None


def _power_of_letter(letter: str, before: str, after: str, is_attached: bool) -> int:
    """Returns the power of ten that a letter stands for in money or a count.

    Elsewhere it may be a unit, as in `5 m`.
    """
    if (
        letter == "m"
        and after.startswith(("²", "³"))
        and not (is_attached and _CURRENCY_BEFORE.search(before))
    ):
        return 0
    stands_by_number = is_attached or not re.match(r"\s?[^\W⁰¹²³⁴-⁹]", after)
    is_money = _CURRENCY_AFTER.match(after) or (stands_by_number and _CURRENCY_BEFORE.search(before))
    # In German, T€ is a thousand euros.
    is_unclear = letter.lower() == "t" and not _CURRENCY_BEFORE.search(before)
    if (is_money or _COUNTED.match(after) or (is_attached and letter == "k")) and not is_unclear:
        return _LETTERS[letter.lower()]
    is_unit = letter in ("mm", "MM", "mi", "t") or (letter == "m" and not is_attached)
    if is_unit and not is_money:
        return 0
    raise ValueError(f"it may be abbreviated, since '{letter}' is a scale or a unit; {_REMEDY}")
