"""Learns how a site makes its people's URLs, such as /~login/login.html, and how it makes a login from a name."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from .names import HANDLES, Name
from .spelling import plain, spelt_out

SLOT = "\0"  # It stands where a login or a page's number goes in a URL.
_BEFORE = r"(?:(?<=[/~=])|(?<=%7[eE]))"
_AFTER = r"(?=$|[/&]|\.\w+$|\.\w+\.)"
_TILDE = re.compile(r"/(?:~|%7[eE])([\w.-]+)")
# What sites do at large. It counts as much as one person seen.
_USUAL = {
    "{surname}": 0.4,
    "{g}{surname:.7}": 0.25,
    "{given}": 0.15,
    "{given}{s}": 0.1,
    "{given}-{surname}": 0.1,
}
_LEAST_CHANCE = 0.008
_AFTER_FAILURE = 0.85
_FAILURES_FORGIVEN = 5  # So many are forgiven for each guess that gave a page.
_MOST_FOLDERS = 6


class Guess(NamedTuple):
    chance: float
    url: str
    source: str  # It is a page that shows such a URL.
    reason: str


@dataclass
class _Folder:
    """Holds the URLs that are the same up to the login."""

    source: str
    templates: Counter[str] = field(default_factory=Counter)
    people: dict[Name, frozenset[str]] = field(
        default_factory=dict
    )  # They come with the patterns that give their login.
    guessed: set[str] = field(default_factory=set)

    def patterns(self) -> dict[str, float]:
        """Returns each pattern's share.

        A login that several explain goes mostly to the one that explains most others.
        """
        shares = dict.fromkeys(HANDLES, 1.0)
        kinds = Counter(self.people.values())
        for _ in range(4):
            counts = defaultdict(float, _USUAL)
            for fitting, people in kinds.items():
                total = sum(shares[pattern] for pattern in fitting)
                for pattern in fitting:
                    counts[pattern] += people * shares[pattern] / total
            shares = {pattern: count / (len(self.people) + 1) for pattern, count in counts.items()}
        return shares


class Guesser:
    def __init__(self) -> None:
        self._folders: dict[str, _Folder] = {}

    def learn(self, url: str, name: Name, source: str) -> None:
        patterns: dict[str, set[str]] = defaultdict(set)
        for pattern, login in _logins(name):
            if login in url:
                patterns[_template(url, login)].add(pattern)
        if tilde := _TILDE.search(url):  # It is a login, though it may have nothing of the name.
            template = _template(url, tilde[1])
            patterns = {template: patterns[template]}
        if template := min((t for t in patterns if SLOT in t), key=lambda t: (t.index(SLOT), t), default=""):
            folder = self._folders.setdefault(template.partition(SLOT)[0], _Folder(source))
            if name not in folder.people:
                folder.people[name] = frozenset(patterns[template])
                folder.templates[template] += 1

    def login_in(self, url: str) -> str | None:
        if tilde := _TILDE.search(url):
            return tilde[1]
        known = (start for start, folder in self._folders.items() if len(folder.people) > 1)
        start = max(filter(url.startswith, known), key=len, default=url.rstrip("/").rpartition("/")[0] + "/")
        login = re.match(r"[a-z][\w-]+", url[len(start) :])
        return login[0] if login else None

    def guesses(
        self, name: Name, logins: Collection[str], tried: Collection[str], failed: Collection[str]
    ) -> list[Guess]:
        """Returns guesses, the likeliest first. `logins` have been seen beside the name."""
        found: list[Guess] = []
        usable = [f for start, f in self._folders.items() if len(f.people) > 1 or start.endswith("~")]
        most = max((len(folder.people) for folder in usable), default=0)
        for folder in sorted(usable, key=lambda folder: -len(folder.people))[:_MOST_FOLDERS]:
            seen = len(folder.people)
            asked = folder.guessed.intersection(tried)
            failures = len(asked.intersection(failed))
            excess = max(0, failures - _FAILURES_FORGIVEN * (len(asked) - failures))
            # Subjects such as "Machine Learning" look like names too, but there are far fewer of them.
            trust = seen / (seen + 0.5) * min(1, 2 * seen / most) ** 2 * _AFTER_FAILURE**excess
            chances = defaultdict(float, dict.fromkeys(logins, 0.9))
            for pattern, share in folder.patterns().items():
                for login, likelihood in name.handles(pattern).items():
                    chances[login] += (
                        share * likelihood**3 * (0.4 if "-" in login and "-" not in pattern else 1)
                    )
            for template, count in folder.templates.most_common(4):
                for login, chance in chances.items():
                    if (chance := trust * min(chance, 1) * count / seen) >= _LEAST_CHANCE:
                        folder.guessed.add(url := template.replace(SLOT, login))
                        found.append(
                            Guess(
                                chance, url, folder.source, f"a guess, from {count} such URLs of other people"
                            )
                        )
        return sorted(found, reverse=True)


def _template(url: str, login: str) -> str:
    return re.sub(_BEFORE + re.escape(login) + _AFTER, SLOT, url)


def _logins(name: Name) -> Iterator[tuple[str, str]]:
    for spell in (plain, spelt_out) if name.given else ():
        given = spell(name.given[0])
        surname = spell("".join(name.surname))
        middle = plain("".join(name.given[1:]))[:1]
        for pattern in HANDLES:
            login = pattern.format(given=given, surname=surname, g=given[:1], m=middle, s=surname[:1])
            if len(login) > 2 and not (len(given) == 1 and "{given" in pattern):
                yield pattern, login
