"""Reads titles, and says how two of them differ."""

from __future__ import annotations

import re
from collections.abc import Sequence
from enum import Enum, auto
from itertools import accumulate
from typing import NamedTuple

from ....plugin.judges import words_of
from .numerals import ROMAN
from .spelling import are_variants

SMALL_WORDS = frozenset("a an and de der et for in la of on or the to".split())
_ANY_PAPER = SMALL_WORDS | frozenset(
    "abstract abstracts acknowledgements acknowledgments announcement announcements article author authors book "
    "books brief case chair chairs comment commentary comments conclusion conclusions contents correction "
    "correspondence corrigendum discussion editor editorial editors erratum foreword from guest highlights index "
    "introduction invited issue letter letters message news note notes obituary overview preface president "
    "presidents report response reply review reviews s section special this untitled update welcome "
    "available citation no not process title".split()
)
# Databases add these to a title.
_NOTE = re.compile(
    r"(?i)^(?:retracted(?: article)?|withdrawn|original (?:article|paper|research)) ?:"
    r"|\[(?:published )?(?:erratum|corrections?) appears? in[^\[\]]*\]?|\[corrected\]"
    r"|\((?:(?:structured|provisional) abstract|brief record|retracted article[^()]*|review|in press)\)[ .]*$"
)
_BRACKETED_END = re.compile(r"\[([^\[\]]*)\]?[ .]*$")
# A notice or a letter often has the title of the paper that it is about.
_SIDE_NOTES = {
    "correction": r"^(?:\w+ )?(?:errat(?:um|a)|corrigend(?:um|a)|addendum)\b|^(?:\w+ )?correction(?: to\b| for\b| ?:)"
    r"|[(\[:.–-] ?(?:erratum|corrigendum|correction)[)\]. ]*$|\(vol\.? \w+, (?:pg|art)",
    "retraction": r"^(?:retraction|notice of retraction|expression of concern)\b|\(retraction of",
    "reply": r"^(?:the )?(?:authors?\W*s?\W* )?(?:in )?(?:reply|response|rejoinder)(?: to\b| ?:)"
    r"|[(\[:.?–-] ?(?:the )?(?:authors?\W*s?\W* )?(?:in |a )?(?:reply|response|rejoinder)(?: to .*)?[)\]. ]*$",
    "comment": r"^(?:re ?:|(?:a |editorial |invited )?comment(?:ary|s)?(?: on\b| ?:))"
    r"|^letter (?:to the editor|regarding)"
    r"|[(\[:.?–-] ?(?:editorial |invited |a )?(?:comment(?:ary)?|discussion)[)\]. ]*$",
}
_SIDE_NOTE = re.compile("|".join(f"(?P<{name}>{pattern})" for name, pattern in _SIDE_NOTES.items()))
_HINT_OF_SIDE_NOTE = re.compile(
    r"errat|corr|addend|\(vol|concern|re(ply|spons|join|tract| ?:)|comment|letter|discus"
)
_ANSWER = frozenset("reply replies respond responds response rejoinder".split())
_PART = re.compile(
    r"\b(?:part|pt|teil|partie|parte|chapter|volume|vol) (\d+|[ivxl]+|one|two|three|four|[a-d])\b"
)
_ORDINALS = ROMAN | {
    word: str(number)
    for words in (
        "one two three four five six seven eight nine ten",
        "a b c d",
    )
    for number, word in enumerate(words.split(), 1)
}
# With one of these added, a title is that of another paper, often on the same work.
_OF_ANOTHER_REPORT = frozenset(
    "appendix dataset extended extension follow followup interim non not preliminary protocol rationale reanalysis "
    "replication revisited secondary supplement supplemental supplementary update updated".split()
)
# With one of these before or after it, a title is that of a notice or letter about the paper, however it is worded.
_ABOUT_ANOTHER = _ANSWER | frozenset(
    "addendum comment commentary comments concern correction corrections corrigendum errata erratum regarding "
    "responses retraction antwort comentario commentaire erwiderung kommentar leserbrief reponse respuesta".split()
)
_COUNTING = frozenset("first second third fourth edition plus".split())
_OPPOSITES = (
    "hyper hypo inter intra micro macro endo ecto exo ante anti uni non ab ad in im un ex de re a".split()
)
_FOREIGN = frozenset(
    "aus avec bei chez con da dans das degli dei del della dem den der des die du ein eine einer el em en et för "
    "für fur het im la las le les los mit nach och og para por pour sur um uma und une van von voor y zum zur".split()
)
_ENGLISH = frozenset("and as for from of the to with".split())
_LATIN_ENDS = "\u0250"
_IDEOGRAPHS_BEGIN = "\u0e00"  # From Thai on, most scripts have no spaces or a sign for each syllable.
_CUT_ANYWHERE = 100  # A database may cut a title of more letters in the middle of a word.
_LONGEST_LABEL = 5  # More words after a title are a subtitle, in which "response" is an ordinary word.
_MISSPELT = 0.1  # At most this share of the letters differs by spelling.
_SIMILAR = 0.75  # Similar titles share so much of the words of the longer one.


class Title(NamedTuple):
    text: str  # It is in lower case, and keeps its punctuation.
    words: tuple[str, ...]
    letters: str
    size: int  # It counts the words, or what would be words in a script that has no spaces.
    aside: (
        str  # These letters stood in brackets at its end. They are a note, or the title in another language.
    )
    fits_any_paper: bool

    # Most titles are never compared with one that differs, so these are worked out only when needed.

    @property
    def side_note(self) -> str | None:
        """Returns "correction", "reply" or the like, if the title is about another paper."""
        found = _SIDE_NOTE.search(self.text.lstrip("[")) if _HINT_OF_SIDE_NOTE.search(self.text) else None
        return found.lastgroup if found else None

    @property
    def part(self) -> str:
        found = _PART.search(" ".join(self.words))
        return _ORDINALS.get(found[1], found[1]) if found else ""

    @property
    def is_translated(self) -> bool:
        return self.text.startswith("[")


class Likeness(Enum):
    EQUAL = auto()
    MISSPELT = auto()
    CUT = auto()  # One lacks the other's beginning or end, such as a subtitle.
    SIMILAR = auto()  # A few words differ.
    SIBLING = auto()  # A few words differ, and they tell papers apart: a number, an opposite, or "protocol".
    TRANSLATED = auto()  # They differ, and seem to be in two languages.
    OTHER = auto()


def read_title(text: str) -> Title:
    text = text.lower()
    bare = _NOTE.sub(" ", text).strip(" .") if "[" in text or "(" in text or ":" in text else text
    words = words_of(bare)
    if len(words) > 2 and words[0] in ("a", "an", "the"):
        words = words[1:]
    letters = "".join(words)
    has_no_spaces = not letters.isascii() and max(letters) >= _IDEOGRAPHS_BEGIN
    size = max(len(words), len(letters) // 2) if has_no_spaces else len(words)
    bracketed = _BRACKETED_END.search(bare, 1) if "[" in bare else None
    aside = "".join(words_of(bracketed[1])) if bracketed else ""
    fits_any_paper = _ANY_PAPER.issuperset(words) or (len(words) < 6 and words[-1] in _ANSWER)
    return Title(bare, words, letters, size, aside, fits_any_paper)


def compare_titles(one: Title, other: Title) -> Likeness | None:
    """Returns None if a title is missing."""
    if not (one.letters and other.letters):
        return None
    if one.letters == other.letters:
        return Likeness.EQUAL
    shorter, longer = sorted((one, other), key=lambda title: (len(title.letters), title.letters))
    if one.part != other.part:
        return Likeness.SIBLING if shares_most_words(shorter, longer, _SIMILAR / 2) else Likeness.OTHER
    if longer.aside and shorter.letters == longer.aside and shorter.size > 3:
        return Likeness.EQUAL
    changes = changed_words(shorter.words, longer.words)
    if _is_misspelt(changes, shorter, longer):
        return Likeness.MISSPELT
    if _is_cut(shorter, longer):
        return _likeness_by_addition(shorter, longer)
    if shares_most_words(shorter, longer, _SIMILAR):
        return Likeness.SIBLING if any(_tells_apart(*change) for change in changes) else Likeness.SIMILAR
    is_translated = one.is_translated != other.is_translated or _is_foreign(one) != _is_foreign(other)
    return Likeness.TRANSLATED if is_translated else Likeness.OTHER


def _likeness_by_addition(shorter: Title, longer: Title) -> Likeness:
    """Tells whether the words that only the longer title has are a mere subtitle, or may make another paper of it."""
    added = {*longer.words} - {*shorter.words}
    if added in (set(), {"1"}):  # A lone 1 is often the sign of a footnote.
        return Likeness.CUT
    is_sequel = all(word.isdigit() or word in _ORDINALS for word in added)
    is_label = len(added) <= _LONGEST_LABEL or longer.letters.endswith(shorter.letters)
    if is_sequel or added & _OF_ANOTHER_REPORT or (is_label and added & _ABOUT_ANOTHER):
        return Likeness.SIBLING
    return Likeness.SIMILAR if any(map(_counts, added)) else Likeness.CUT


def _counts(word: str) -> bool:
    return word in _COUNTING or (word in _ORDINALS and word != "a") or any(map(str.isdigit, word))


def shares_most_words(one: Title, other: Title, share: float) -> bool:
    own = {*one.words}
    theirs = {*other.words}
    return len(own & theirs) >= share * max(len(own), len(theirs))


def is_latin(letters: str) -> bool:
    return letters.isascii() or sum(letter < _LATIN_ENDS for letter in letters) * 2 > len(letters)


def _is_foreign(title: Title) -> bool:
    foreign = len(_FOREIGN.intersection(title.words))
    return not is_latin(title.letters) or foreign > len(_ENGLISH.intersection(title.words))


def changed_words(one: Sequence[str], other: Sequence[str]) -> list[tuple[Sequence[str], Sequence[str]]]:
    """Returns each run of words that differs, with what stands in its place."""
    from rapidfuzz.distance import Indel

    changes = []
    start = their_start = 0
    for block in Indel.editops(one, other).as_matching_blocks():
        if (block.a, block.b) != (start, their_start):
            changes.append((one[start : block.a], other[their_start : block.b]))
        start = block.a + block.size
        their_start = block.b + block.size
    return changes


def _is_misspelt(changes: Sequence[tuple[Sequence[str], Sequence[str]]], one: Title, other: Title) -> bool:
    from rapidfuzz.distance import Levenshtein

    if Levenshtein.distance(one.letters, other.letters) > max(1, _MISSPELT * len(other.letters)):
        return False
    return all(_is_respelt(own, theirs) for own, theirs in changes)


def _is_respelt(own: Sequence[str], theirs: Sequence[str]) -> bool:
    """Tells whether two runs of words are the same but for spaces, a small word, or a slip in a long word."""
    if not (own and theirs):
        return all(word in SMALL_WORDS and len(word) > 1 for word in (*own, *theirs))
    if "".join(own) == "".join(theirs) or are_variants(own, theirs):
        return True
    pairs = zip(own, theirs, strict=True) if len(own) == len(theirs) else [("".join(own), "".join(theirs))]
    return all(_is_slip(*pair) for pair in pairs) and not _tells_apart(own, theirs)


def _is_slip(one: str, other: str) -> bool:
    from rapidfuzz.distance import OSA

    length = min(len(one), len(other))
    if length < 5 or not (one + other).isalpha() or max(one + other) >= _IDEOGRAPHS_BEGIN:
        return False
    allowed = 2 if length > 8 and one[:4] == other[:4] else 1
    return one[0] == other[0] and OSA.distance(one, other) <= allowed


def _is_cut(shorter: Title, longer: Title) -> bool:
    from rapidfuzz.distance import Levenshtein

    size = len(shorter.letters)
    between_words = {*accumulate(map(len, longer.words))}
    if longer.letters.startswith(shorter.letters) and (size in between_words or size > _CUT_ANYWHERE):
        return True
    if longer.letters.endswith(shorter.letters) and len(longer.letters) - size in between_words:
        return True
    opening = longer.words[: len(shorter.words)]
    is_near = Levenshtein.distance(shorter.letters, longer.letters[:size]) <= _MISSPELT * size
    return is_near and all(_is_respelt(*change) for change in changed_words(shorter.words, opening))


def _tells_apart(own: Sequence[str], theirs: Sequence[str]) -> bool:
    if not _OF_ANOTHER_REPORT.isdisjoint({*own, *theirs}):
        return True
    if _numbers(own) and _numbers(theirs) and _numbers(own) != _numbers(theirs):
        return True
    return _are_opposites("".join(own), "".join(theirs))


def _numbers(words: Sequence[str]) -> set[str]:
    return {_ORDINALS.get(word, word) for word in words if word.isdigit() or word in _ORDINALS}


def _are_opposites(one: str, other: str) -> bool:
    def stems(word: str) -> set[str]:
        return {
            word,
            *(word[len(prefix) :] for prefix in (*_OPPOSITES, "wo", "fe") if word.startswith(prefix)),
        }

    return one != other and any(len(stem) > 2 for stem in stems(one) & stems(other))
