"""Learns from a site's lists of people how it makes their URLs, and which page of a list holds a name."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote, urlsplit

from . import cues
from .guesses import SLOT, Guesser
from .names import Name, someone_in
from .outline import Outline, Pointer
from .spelling import keys_of

_SAMPLED = 100  # So many people of one page show its conventions.
_ENDING = re.compile(r"\.(s?html?|php|aspx?|jsp|cfm)$", re.I)
_FRONT_PAGES = frozenset(["index", "home", "homepage", "default", "main", "welcome", "www", "en"])
_LAST_NUMBER = re.compile(r"\d{1,6}(?=[^\d:]*$)")


@lru_cache(50_000)
def parts_of(url: str) -> tuple[str, ...]:
    """Returns the host's first label, the path's segments and the query's values, without a closing `index.html`.

    In /~jdoe/jdoe.html, the file is such a front page too.
    """
    split = urlsplit(url)
    parts = [_ENDING.sub("", unquote(part)) for part in split.path.split("/") if part]
    parts += [value for _, value in parse_qsl(split.query)]
    while parts and (
        parts[-1].lower() in _FRONT_PAGES or parts[-1:] == [p.lstrip("~") for p in parts[-2:-1]]
    ):
        parts.pop()
    return ((split.hostname or "").removeprefix("www.").partition(".")[0], *parts)


@lru_cache(50_000)
def words_in(url: str) -> frozenset[str]:
    return keys_of(" ".join(parts_of(url)[1:]))


@lru_cache(50_000)
def shape_of(url: str) -> str:
    """Returns a shape of the URL that is the same for the pages of one section."""
    parts = parts_of(url)
    return re.sub(r"\d+", "0", "/".join([parts[0], re.sub("~.*", "~", "".join(parts[1:2])), str(len(parts))]))


def owner_of(link: Pointer) -> Name | None:
    """Returns whose link it seems to be, in a list of people."""
    if words_in(link.url) & (cues.MENTIONS | cues.GROUPS) and not words_in(link.url) & cues.PEOPLE:
        return None
    if keys_of(link.label) <= cues.ABOUT:
        # Without a record of its own, its entry began after the last such link.
        entry = link.before if link.record == link.label and link.label not in ("", "Home") else link.record
        lines = (re.split(r" [-–—|(\[]|:", line.replace(link.label, ""))[0] for line in entry.split("\n"))
        return next(filter(None, map(someone_in, lines)), None)
    return someone_in(link.label.partition("\n")[0])


class Series(NamedTuple):
    """Holds the numbered pages of one list."""

    source: str
    numbers: set[int]  # Links lead to these.
    spans: dict[int, tuple[str, str]]  # It has the first and last surname of each page that is in order.


class Habits:
    def __init__(self) -> None:
        self.guesser = Guesser()
        self.people: set[str] = set()  # These are the URLs of all that are linked by name.
        self.series: dict[str, Series] = {}

    def learn(self, page: Outline) -> int:
        """Gives the number of people that the page links to."""
        owned = {link.url: name for link in page.links if (name := owner_of(link))}
        examples = list(owned.items())[:_SAMPLED]
        self.people.update(owned)
        if owner := next(filter(None, map(someone_in, [*page.headings[:1], page.title or ""])), None):
            examples.append((page.url, owner))
            examples += [(link.url, owner) for link in page.links if keys_of(link.label) <= cues.ABOUT][
                :_SAMPLED
            ]
        is_of_people = (words_in(page.url) | keys_of(page.title or "")) & (cues.PEOPLE | cues.ROLES)
        for url, name in examples:
            # At the top of a site, "Machine Learning" at /learning/ is likelier than a person.
            if is_of_people or len(parts_of(url)) != 2 or "~" in parts_of(url)[1]:
                self.guesser.learn(url, name, page.url)
        if len(owned) >= 3:
            self._learn_series(page, list(dict.fromkeys(owned.values())))
        return len(owned)

    def _learn_series(self, page: Outline, people: list[Name]) -> None:
        for link in filter(turns_page, page.links):
            if numbered := _numbered(link.url):
                self.series.setdefault(numbered[0], Series(page.url, set(), {})).numbers.add(numbered[1])
        own = _numbered(page.url)
        surnames = [name.filed_under[0] for name in people]
        if sum(a <= b for a, b in pairwise(surnames)) < 0.75 * (len(surnames) - 1):
            return
        span = min(surnames[:2]), max(surnames[-2:])
        if own and own[0] in self.series:
            self.series[own[0]].spans[own[1]] = span
        else:  # The first page often has no number.
            for series in self.series.values():
                if series.source == page.url:
                    series.spans[max(0, min(series.numbers) - _step(series))] = span

    def pages_for(self, name: Name, tried: set[str]) -> Iterator[tuple[str, str]]:
        """Finds for each list in alphabetical order the page that should hold the name, and a page of that list."""
        for template, series in self.series.items():
            for surname in name.filed_under:
                beyond = [
                    n
                    for url in tried
                    if (found := _numbered(url)) and found[0] == template
                    for n in found[1:]
                ]
                number = _interpolate(series, surname, set(map(int, beyond)))
                numbers = [] if number is None else [number]
                # People of one surname may run over the edge of a page.
                numbers += [
                    n - _step(series)
                    for n, span in series.spans.items()
                    if span[0] == surname and n > min(series.spans)
                ]
                numbers += [n + _step(series) for n, span in series.spans.items() if span[1] == surname]
                for number in numbers:
                    yield template.replace(SLOT, str(number)), series.source

    def is_in_order(self, url: str) -> bool:
        numbered = _numbered(url)
        return bool(numbered and numbered[0] in self.series and self.series[numbered[0]].spans)


def turns_page(link: Pointer) -> bool:
    words = keys_of(link.label) - {"page"}
    return (
        all(word.isdecimal() or word in cues.ONWARD for word in words)
        and bool(words or link.label)
        and not (owner_of(link) and not words & (cues.ONWARD - cues.ABOUT))
    )


@lru_cache(50_000)
def _numbered(url: str) -> tuple[str, int] | None:
    found = _LAST_NUMBER.search(url, url.find("/", len("https://")))
    return (url[: found.start()] + SLOT + url[found.end() :], int(found[0])) if found else None


def _step(series: Series) -> int:
    """Returns the step between pages, which are counted by ones or by the offset of their first entry."""
    if min(series.numbers) <= 2 and len(series.numbers) == 1:
        return 1
    return min(b - a for a, b in pairwise(sorted({0, *series.numbers}))) if max(series.numbers) else 1


def _interpolate(series: Series, surname: str, tried: set[int]) -> int | None:
    spans = series.spans
    step = _step(series)
    if not spans or any(first <= surname <= last for first, last in spans.values()):
        return None
    low = max((number for number, (_, last) in spans.items() if last < surname), default=None)
    if low is None:
        return None
    later = [number for number in (*spans, *tried) if number > low]
    start = _position(spans[low][1])
    goal = _position(surname)
    if later:
        high = min(later)
        end = _position(spans[high][0]) if high in spans else 1.0
        pages = (high - low) // step - 1
        ahead = min(pages - 1, int(pages * (goal - start) / max(end - start, 1e-9)))
    else:
        ahead = min(50, int((goal - start) * ((low - min(spans)) / step + 1) / max(start, 0.02)))
        if max(series.numbers) > low + 3 * step:  # There is a link to the last page.
            ahead = min(ahead, (max(series.numbers) - low) // step - 1)
    return low + step * (ahead + 1) if ahead >= 0 else None


def _position(surname: str) -> float:
    """Returns the position in the alphabet, from 0 to 1."""
    return sum(
        min(25, max(0, ord(letter) - ord("a"))) / 26.0 ** (at + 1) for at, letter in enumerate(surname[:3])
    )
