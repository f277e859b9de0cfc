"""Reads a person's name, and measures how well a text or a part of a URL fits it."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise, product
from typing import NamedTuple

from . import cues
from .nicknames import nickname_pairs
from .spelling import Word, key, keys_of, plain, spelt_out, words_of

FULL = 1.0
FAMILIAR = 0.9
INITIAL = 0.6
SURNAME = 0.3
_LONGEST_SURNAME = 4  # A surname has at most so many words.
_MOST_GIVEN = 4
_ASIDE = re.compile(r"\([^)]*\)|[\"“][^\"”]*[\"”]")
_NICKNAME = re.compile(r"(?<=\w) [(\"“](\w+)[)\"”](?= \w)")
# Degrees and honours: what may be one after a known name, and what cannot be part of any name.
_LETTERS = re.compile(r"[BCDFMO][a-z]?[A-Z]")
_HONOURS = re.compile(
    r"(?<=\s)(?:[BCDFM][A-Z][a-z]+[A-Z]*|[CMO]BE|FR[A-Z]{2}|FBA|MBA|MPH|MD)\b(?! [A-Z][a-z]{2})"
)
# How sites make a user name or a slug, and how well each tells one person from another.
HANDLES = {
    **{f"{{given}}{joint}{{surname}}": 1.0 for joint in ("-", ".", "_", "")},
    **{f"{{surname}}{joint}{{given}}": 1.0 for joint in ("-", ".", "_", "")},
    **{f"{{g}}{joint}{{surname}}": 0.8 for joint in ("", ".", "-", "_")},
    **{f"{{surname}}{joint}{{g}}": 0.8 for joint in ("", "-", "_")},
    "{g}{m}{surname}": 0.8,
    "{surname}": 0.65,
    "{surname:.8}": 0.6,
    "{g}{surname:.7}": 0.7,
    "{g}{m}{surname:.6}": 0.7,
    "{given}{s}": 0.5,
    "{given}": 0.4,
    "{given:.8}": 0.35,
    "{g}{m}{s}": 0.25,
}
_SPELLINGS: tuple[Callable[[str], str], ...] = (plain, spelt_out, key)
_OTHER_FORMS: dict[str, list[str]] = {}
for _formal, _familiar in nickname_pairs():
    _OTHER_FORMS.setdefault(key(_formal), []).append(_familiar)
    _OTHER_FORMS.setdefault(key(_familiar), []).append(_formal)


class Mention(NamedTuple):
    strength: float = 0.0
    rest: frozenset[str] = frozenset()  # These are the other words of its clause.

    @property
    def alone(self) -> bool:
        return self.rest <= cues.ABOUT


@dataclass(frozen=True)
class Name:
    given: tuple[str, ...]
    surname: tuple[str, ...]  # It comes with its particles.

    @cached_property
    def core(self) -> tuple[str, ...]:
        return tuple(word for word in self.surname if key(word) not in cues.PARTICLES) or self.surname

    @cached_property
    def keys(self) -> frozenset[str]:
        return frozenset(map(key, (*self.given, *self.surname, *self._other_forms)))

    @cached_property
    def filed_under(self) -> tuple[str, ...]:
        """Returns where a list may file the name. Van der Berg may stand under B or under V."""
        return tuple(dict.fromkeys(plain("".join(words)) for words in (self.core, self.surname)))

    @cached_property
    def _surnames(self) -> dict[str, float]:
        # Half of a double surname may stand for it, and the first half may look like a middle name.
        halves = [word for word in (*self.core, *self.given[1:][-1:]) if len(word) > 2]
        return dict.fromkeys(map(key, halves), 0.65) | dict.fromkeys(map(key, self.filed_under), 1.0)

    @cached_property
    def _other_forms(self) -> list[str]:
        return _OTHER_FORMS.get(key(self.given[0]), []) if self.given else []

    def mention(self, text: str) -> Mention:
        """Returns the best mention of the name in the text."""
        flat = _letters(text)
        if not any(_letters(surname) in flat for surname in self._surnames):
            return Mention()
        words = words_of(_NICKNAME.sub(r" \1", text))
        found = [
            Mention(strength, _rest_of_clause(words, start, end))
            for strength, start, end in self._occurrences(words)
        ]
        return max(found, key=lambda mention: (mention.strength, mention.alone), default=Mention())

    def has_rival_in(self, text: str) -> bool:
        """Tells whether the first to be spelt out with this initial and surname is someone else."""
        initial = plain("".join(self.given))[:1]
        for one, other in pairwise(words_of(text)):
            if other.key == key(self.core[0]) and len(one.plain) > 1 and one.plain[0] == initial:
                return (
                    one.key not in cues.VOCABULARY and not self.mention(f"{one.text} {other.text}").strength
                )
        return False

    def is_called_in(self, text: str) -> bool:
        """Tells whether the text has the given name alone, as in "Jane's corner"."""
        forms = set(map(key, [*self.given[:1], *self._other_forms]))
        rest = keys_of(text) - cues.ABOUT
        owners = set(map(key, re.findall(r"(\w+)['’]s\b", text)))
        return bool(rest and rest <= forms) or bool(owners & forms)

    def _occurrences(self, words: Sequence[Word]) -> Iterator[tuple[float, int, int]]:
        for start, length in product(range(len(words)), range(1, _LONGEST_SURNAME + 1)):
            end = start + length
            weight = self._surnames.get(key("".join(word.plain for word in words[start:end])))
            if not weight or end > len(words):
                continue
            joined = [
                at - (at == start) for at in (start, end) if 0 < at < len(words) and words[at].gap == "-"
            ]
            if any(words[at].key not in cues.PARTICLES | self.keys for at in joined):
                weight *= 0.6  # It is half of someone else's double surname.
            first = start
            particles = cues.PARTICLES - keys_of(" ".join(self.given[:1]))  # Van and Al are given names too
            while first > 0 and not words[first].opens_clause and words[first - 1].key in particles:
                first -= 1
            before = _name_words(words, first, -1, self.keys)
            for count in range(1, len(before) + 1):
                outer = before[count] if count < len(before) else None
                hidden = outer and (
                    len(outer.plain) == 1 or outer.key in _OTHER_FORMS or before[count - 1].gap == "-"
                )
                fit = self._given_fit(before[:count][::-1]) * (0.7 if hidden else 1)
                if fit:
                    yield weight * fit, first - count, end
            if before:
                continue
            after = _name_words(words, end - 1, 1, self.keys)
            if fit := self._given_fit(after):
                yield weight * fit, first, end + len(after)
            elif not self.given or (not after and weight == 1):
                yield SURNAME if self.given else FAMILIAR * weight, first, end

    def _given_fit(self, words: Sequence[Word]) -> float:
        seen = [word.plain for word in words if word.key not in cues.PARTICLES or word is words[0]]
        own = [plain(word) for word in self.given]
        if not seen or not own:
            return FAMILIAR if seen else 0.0
        if (
            len(seen[0]) <= 3
            and words[0].text.isupper()
            and seen[0] != own[0]
            and words[0].key not in _OTHER_FORMS
        ):
            seen[:1] = seen[0]  # Doe JA
        if key("".join(seen)) == key("".join(own)):
            return FULL
        fit = self._first_fit(seen[0], own[0])
        if not fit:
            return 0.75 if len(own) > 1 and len(own[0]) == 1 and key(seen[0]) == key(own[1]) else 0.0
        if len(seen) > 1 and len(own) > 1:
            short, long = sorted((key(seen[1]), key(own[1])), key=len)
            return fit * (1 if long.startswith(short) else 0.5)
        return fit * (0.96 if len(seen) > 1 or len(own) > 1 else 1)

    def _first_fit(self, seen: str, own: str) -> float:
        if key(seen) == key(own):
            return FULL
        if len(own) == 1:
            return FAMILIAR if seen.startswith(own) else 0.0
        if len(seen) == 1:
            familiar = any(form.startswith(seen) for form in self._other_forms)
            return INITIAL if own.startswith(seen) else 0.5 * familiar
        if key(seen) in map(key, self._other_forms):
            return FAMILIAR
        short, long = sorted((seen, own), key=len)
        return 0.7 if len(short) >= 3 and len(long) - len(short) >= 3 and long.startswith(short) else 0.0

    def handles(self, pattern: str) -> dict[str, float]:
        """Returns the name in one of the `HANDLES`, in each likely spelling, and how likely that is."""
        return self._handles[pattern]

    @cached_property
    def _handles(self) -> dict[str, dict[str, float]]:
        return {pattern: self._spell(pattern) for pattern in HANDLES}

    def _spell(self, pattern: str) -> dict[str, float]:
        found: dict[str, float] = {}
        firsts = [
            (self.given[:1], 1.0),
            (self.given, 0.8),
            *(((form,), 0.85) for form in self._other_forms[:3]),
        ]
        lasts = [(self.surname, 1.0), (self.core, 0.95), (self.core[:1], 0.7), (self.core[-1:], 0.7)]
        joints = ("-", "") if "-" in pattern else ("", "-")
        for (first, one), (last, other), spell, joint in product(firsts, lasts, _SPELLINGS, joints):
            given, surname = (joint.join(map(spell, words)) for words in (first, last))
            middle = plain("".join(self.given[1:]))[:1]
            handle = pattern.format(given=given, surname=surname, g=given[:1], m=middle, s=surname[:1])
            likelihood = one * other * (1 if spell is plain else 0.98) * (1 if joint == joints[0] else 0.9)
            found[handle] = max(found.get(handle, 0), likelihood)
        return found

    @cached_property
    def _handle_keys(self) -> dict[str, float]:
        found = [
            (weight * likelihood, key(handle))
            for pattern, weight in HANDLES.items()
            for handle, likelihood in self.handles(pattern).items()
        ]
        return {handle: strength for strength, handle in sorted(found) if len(handle) > 1}

    def handle_fit(self, segment: str) -> float:
        """Rates how well one part of a URL, such as ~jdoe2 or 17-jane-a-doe, fits the name."""
        letters = re.sub(r"\d+", "", segment)
        fit = self._handle_keys.get(key(letters), 0.0)
        if not fit and self.given:
            mention = self.mention(re.sub(r"[\W_]+", " ", letters).title())
            return mention.strength if mention.alone and mention.strength > SURNAME else 0.0
        return fit


@lru_cache(20_000)
def _letters(text: str) -> str:
    """Returns the letters that no spelling changes, for a quick look."""
    return re.sub("[ae]", "", "".join(word.plain for word in words_of(text)))


def _name_words(words: Sequence[Word], at: int, step: int, own: frozenset[str]) -> list[Word]:
    """Returns the words next to a surname that may be given names, going outward. A comma may follow the surname."""
    found: list[Word] = []
    while len(found) < _MOST_GIVEN and 0 <= at + step < len(words):
        word = words[at + step]
        later = words[max(at, at + step)]
        at += step
        if later.opens_clause and not (step > 0 and not found and later.gap.strip(" \n") == ","):
            break
        if step > 0 and not found and word.key in cues.TITLES:
            continue  # Doe, Prof. Jane
        if word.text.isdecimal() or (
            word.key in cues.VOCABULARY and word.key not in own and len(word.text) > 1
        ):
            break
        if word.text.islower() and word.gap != "-" and not words[at - step].text.islower():
            break
        found.append(word)
    return found


def _rest_of_clause(words: Sequence[Word], start: int, end: int) -> frozenset[str]:
    left = start
    right = end
    while left > 0 and not words[left].opens_clause:
        left -= 1
    while right < len(words) and not words[right].opens_clause and words[right].key != "at":
        right += 1
    after = [
        word for word in words[end:right] if word.key in cues.VOCABULARY or not _LETTERS.match(word.text)
    ]
    rest = frozenset(word.key for word in (*words[left:start], *after)) - cues.PARTICLES
    return rest - {"research", "teaching"} if rest & cues.POSTS else rest


def parse_name(text: str) -> Name | None:
    """Reads a name from "Prof. Jane A. Doe", "Doe, Jane", "DOE Jane" and the like."""
    parts = [
        [chunk for chunk in re.split(r"[\s.]+", part) if keys_of(chunk) - cues.TITLES]
        for part in _HONOURS.sub("", _ASIDE.sub(" ", text)).split(",")
    ]
    parts = [part for part in parts if part]
    if not parts or not any(map(str.isalpha, text)):
        return None
    chunks = parts[0]
    if len(parts) > 1:
        given = parts[1]
        surname = chunks
        while len(given) > 1 and key(given[-1]) in cues.PARTICLES:
            surname.insert(0, given.pop())
    elif len(chunks) > 1 and (len(chunks[-1]) == 1 < len(chunks[0]) or _shouted(chunks)):
        given = chunks[1:]
        surname = chunks[:1]
    else:
        cut = next((at for at in range(1, len(chunks)) if key(chunks[at]) in cues.PARTICLES), len(chunks) - 1)
        given = chunks[:cut]
        surname = chunks[cut:]
    first, last = (tuple(word.text for word in words_of(" ".join(side))) for side in (given, surname))
    return Name(first, last)


def _shouted(chunks: Sequence[str]) -> bool:
    return len(chunks[0]) > 2 and chunks[0].isupper() and not chunks[-1].isupper()


@lru_cache(20_000)
def someone_in(text: str) -> Name | None:
    """Returns the name that a short text seems to be."""
    words = [
        word for word in words_of(_HONOURS.sub("", text)) if word.key not in cues.TITLES | cues.PARTICLES
    ]
    fits = all(
        word.text[0].isupper() and (len(word.text) == 1 or word.key not in cues.VOCABULARY) for word in words
    )
    return parse_name(text) if fits and 2 <= len(words) <= 4 and max(len(w.text) for w in words) > 1 else None
