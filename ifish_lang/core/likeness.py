"""Brings texts, years and names into forms on which databases agree, to tell whether records are alike."""

from __future__ import annotations

import html
import re
import unicodedata
from collections.abc import Callable, Mapping
from functools import lru_cache
from itertools import product
from typing import NamedTuple

from .letters import UNDECOMPOSED
from .values import Json, digest

_MARKUP = re.compile(r"</?[A-Za-z][\w:-]*(\s[^<>=]*=[^<>]*)?\s*/?>")
_LATEX_STYLE = re.compile(r"\\(text(it|bf|sc|rm|tt|su\w+)|math\w\w|emph|it|em|bf|rm|[bcdHkruv])\b")
_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi omicron pi rho sigma sigma tau"
)
# Unicode does not take these letters apart, and some databases spell these signs out.
_SPELT_OUT = str.maketrans(
    UNDECOMPOSED
    | {ord("&"): "and"}
    | {ord("α") + n: name for n, name in enumerate(f"{_GREEK} upsilon phi chi psi omega".split())}
)
_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ø": "oe", "å": "aa"})
_NO_LETTERS = re.compile(r"[\W_ʹ-ˑ]+")
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\ufe00-\ufe0f]")
_LANGUAGE = (
    "afrikaans arabic bosnian bulgarian catalan chinese croatian czech danish dutch english estonian farsi finnish "
    "french georgian german greek hebrew hindi hungarian icelandic indonesian italian japanese korean latvian "
    "lithuanian macedonian malay norwegian persian polish portuguese romanian russian serbian serbocroatian slovak "
    "slovene slovenian spanish swedish thai turkish ukrainian vietnamese"
).replace(" ", "|")
# Databases add these to a title. Other words in brackets, such as "[Part 2]", may tell two papers apart.
_NOTE = re.compile(
    rf"(?i)(?<=[^\s\[])\s*\[(?:review|\d+ refs?|references|see comments?|(?:(?:article )?in )?(?:(?:{_LANGUAGE})[, ]*)+"
    r"|(?:published )?(?:erratum|correction) appears in[^\[\]]*|(?:retraction|republished|reprint) in [^\[\]]*)\]"
)
_YEAR = re.compile(r"(?<!\d)\d{4}(?!\d)")
_NEXT_AUTHOR = re.compile(r"[;|\n]|\s(?:and|AND|&)\s|\bet\.? al\b")
_ASIDE = re.compile(r"\([^()]*\)|(?<=[\s,])(?:Jn?r|Sr|JR(?=,)|II|III|2nd|3rd|4th)\b\.?")
_PARTICLES = frozenset(
    "al bin da das de del della den der di do dos du el la le st ten ter van von zu".split()
)
_ORGANISATION = re.compile(
    r"(?i)\s(group|team|consortium|collaborat\w+|committee|investigators|network|society|association|organi[sz]ation)\b"
)
# Most names are given names or initials before one word, as in "Ada B. Marsh", with no particle and no suffix.
_PLAIN_NAME = re.compile(
    rf"(?!.*\b(?i:{'|'.join(sorted(_PARTICLES))}|and|jn?r|sr)\b)"
    r"(?=([A-Z]))(?:(?:[A-Z][a-z]+|[A-Z]\.?) )+([A-Z][a-z]+)"
)
_NOBODY = frozenset({"anon", "anonymous", "na", "unknown", "noauthornameavailable", "noauthorslisted"})
_LONGEST_NAME = 300
REMEMBERED_RECORDS = 12_000  # A record is read when it is filed and when it is merged, 5,000 seeds at a time.
_REMEMBERED_YEARS = 200
_LONGEST_REMEMBERED = 1000

# This table turns ASCII into lower case, and all but letters and digits into spaces.
_ASCII_LETTERS = bytes(
    ord(chr(code).lower() if code < 128 and chr(code).isalnum() else " ") for code in range(256)
)


class Form(NamedTuple):
    text: str
    initial: str = ""  # It begins a given name. Where it is not known, any will do.


def _without_markup(text: str) -> str:
    """Returns the text without HTML or LaTeX styles. Some databases escape their markup, and some do so twice."""
    if not ("<" in text or "&" in text or "\\" in text):
        return text
    return _LATEX_STYLE.sub("", _MARKUP.sub("", html.unescape(html.unescape(text))))


def _spaced(text: str) -> str:
    """Returns the letters and digits, with spaces for the rest. Marks stay, since they are vowels in many scripts."""
    if text.isascii():
        return text.replace("&", "and").encode().translate(_ASCII_LETTERS).decode()
    plain = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold().translate(_SPELT_OUT))
    return _NO_LETTERS.sub(lambda signs: "".join(filter(_is_mark, signs[0])) or " ", plain)


def _is_mark(sign: str) -> bool:
    return unicodedata.category(sign).startswith("M")


def letters_of(text: str) -> str:
    return _spaced(text).replace(" ", "")


def bare_text(text: str) -> str:
    """Returns the text without markup or a database's notes."""
    return _without_markup(_NOTE.sub("", text) if "[" in text else text)


def words_of(text: str) -> tuple[str, ...]:
    """Returns the words of the bare text. A plus counts, since HER2+ is not HER2-."""
    return tuple(_spaced(bare_text(text).replace("+", " plus ").replace("⁺", " plus ")).split())


def is_organisation(name: str) -> bool:
    return bool(_ORGANISATION.search(name))


def _text(value: Json) -> list[Form]:
    text = str(value) if type(value) in (str, int, float) else ""
    return _remembered_forms(text) if len(text) <= _LONGEST_REMEMBERED else _forms_of_text(text)


def _forms_of_text(text: str) -> list[Form]:
    letters = "".join(words_of(text))
    return [Form(letters)] if letters else []


_remembered_forms = lru_cache(REMEMBERED_RECORDS)(_forms_of_text)


def _year(value: Json) -> list[Form]:
    return _forms_of_year(value) if type(value) in (str, int) else []


@lru_cache(_REMEMBERED_YEARS)
def _forms_of_year(value: str | int) -> list[Form]:
    found = _YEAR.search(str(value))
    return [Form(found[0])] if found else []


def _author(value: Json) -> list[Form]:
    """Returns the forms of the first name in a list or text. A family name of several words also goes by its last."""
    first = value[0] if isinstance(value, list) and value else value
    if isinstance(first, dict):
        first = first.get("literal") or f"{first.get('family') or ''}, {first.get('given') or ''}"
    return _forms_of_name(first.strip()[:_LONGEST_NAME]) if isinstance(first, str) else []


@lru_cache(2 * REMEMBERED_RECORDS)
def _forms_of_name(text: str) -> list[Form]:
    plain = _PLAIN_NAME.fullmatch(text)
    if plain and not _ORGANISATION.search(text) and letters_of(text) not in _NOBODY:
        return [Form(plain[2].lower(), plain[1].lower())]
    whole = unicodedata.normalize("NFC", _without_markup(text))
    name = _ASIDE.sub("", _NEXT_AUTHOR.split(whole)[0])
    if _ORGANISATION.search(head := name.partition(",")[0]):
        return [Form(letters_of(head).removeprefix("the"))]
    if letters_of(name) in _NOBODY:
        return []
    readings = [_parts(name)]
    # In capitals, "JIAN WU" looks like "MARSH AB", so either word may be the family name.
    if re.fullmatch(r"[^\s,]+ [^\W\d]{2,3}", name.strip()) and name.isupper():
        first_word, last_word = name.split()
        readings = [(first_word, last_word), (last_word, first_word)]
    return [form for family, given in readings for form in _spellings(family.lower(), given)]


def _spellings(family: str, given: str) -> list[Form]:
    last = re.split(r"[\s'’‐‑–-]+", family.strip(" .-"))[-1]
    texts = {text for part in (family, last) for text in (part, part.translate(_UMLAUTS))}
    spellings = set(map(letters_of, texts))
    return [Form(text, letters_of(given)[:1]) for text in sorted(spellings) if text]


def _are_initials(word: str) -> bool:
    return word.isupper() and (len(letters_of(word)) <= 3 or bool(re.fullmatch(r"(\w[.-]+)+\w?", word)))


def _parts(name: str) -> tuple[str, str]:
    """Returns the family and given names of "Marsh, Ada", "Marsh AB" or "Ada Marsh". More names may follow."""
    head, *rest = [part.split() for part in name.split(",") if part.strip()] or [[""]]
    end = len(head)
    while end > 1 and _are_initials(head[end - 1]):
        end -= 1
    # In capitals, the LEE of "ADA LEE" and the LI of "X. LI" are no initials.
    in_capitals = head[0].isupper() and (len(letters_of(head[0])) == 1 or re.fullmatch(".[AEIOU].", head[-1]))
    if end < len(head) and not in_capitals and not (rest and all(map(_are_initials, rest[0]))):
        return " ".join(head[:end]), head[end]
    start = len(head) - 1
    while start and head[start - 1].lower().rstrip(".") in _PARTICLES:
        start -= 1
    if rest and (not start or len(rest[0]) == 1 or all(map(_are_initials, rest[0]))):
        return " ".join(head), rest[0][0]
    # "Ada Marsh, Bo Reed" cannot be told from "García Márquez, Gabriel José".
    return " ".join(head[start:]), head[0] if start and not rest else ""


COMPARISONS: Mapping[str, Callable[[Json], list[Form]]] = {"text": _text, "year": _year, "author": _author}


def likenesses(type_name: str, alike: Mapping[str, str], value: Json) -> dict[bytes, str]:
    """Returns the digests that alike records share, each with its initials, or nothing if a field is missing."""
    if not (alike and isinstance(value, dict)) or None in map(value.get, alike):
        return {}
    found = {}
    for forms in product(*[COMPARISONS[alike[name]](value[name]) for name in sorted(alike)]):
        texts, initials = zip(*forms, strict=True)
        found[digest((type_name, texts))] = "".join(initials)
    return found
