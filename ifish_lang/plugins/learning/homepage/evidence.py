"""Weighs the signs that a page is a person's home page, and that a link leads towards it."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable
from typing import NamedTuple
from urllib.parse import urlsplit

from . import cues
from .names import FAMILIAR, INITIAL, SURNAME, Mention, Name, someone_in
from .outline import Outline, Pointer, has_no_subject
from .site_habits import parts_of, words_in
from .spelling import keys_of, plain, words_of

_CLAUSES = re.compile(r"[|:·•»›>–—/]|\s-+\s")
_CONTACT = re.compile(r"\b(e-?mail|office|phone|tel|room|büro|raum|bureau)\b|\w@\w", re.I)
_OWN_VOICE = re.compile(r"\b(I am|I['’]m|I work|I study|I teach|my|ich|meine?|je suis|mes)\b", re.I)
_LEFT = re.compile(
    r"\b(has moved|have moved|moved to|no longer (maintained|updated)|new (home ?page|website))\b", re.I
)
_LETTERS = re.compile(
    r"\W*([a-z]{1,2})(?:\s*(?:[-–—]|to)\s*([a-z]{1,2}))?\W*$|.*\b([a-z])\s*[-–—]\s*([a-z])\W*$", re.I
)
# What leaves the name on its own in "My name is Jane Doe and I…" or "Jane Doe is a…".
_AROUND_SUBJECT = re.compile(
    r"(?<=[a-z]{3})\. |\bname is\b| (?:is|and|with|has|works|studies|joined|received) .*"
)
_COURSE = re.compile(r"[A-Z]{2,4} ?\d{2,4}\b")
ON_A_TOPIC = "but about something else"
OF_COURSES = "courses may name their assistants"
_CODE_HOSTS = ("github.com", "gitlab.com", "x.com")


class Sign(NamedTuple):
    weight: float
    reason: str


class Reading(NamedTuple):
    """Holds what one page says about one person."""

    identity: float  # It says how surely the page is about the person.
    signs: list[Sign]


def read_for(name: Name, page: Outline) -> Reading:
    title = name.mention(page.title or "")
    people = sum(someone_in(heading) is not None for heading in page.headings)
    # A list of people has headings with names too, and a page without headings has a first line.
    headings = page.headings[: 1 if people > 4 else 3]
    heading = max(map(name.mention, headings), key=_as_owner, default=Mention())
    linked = {link.label for link in page.links}
    lines = [line for line in page.text.split("\n") if line not in linked]
    if untitled := has_no_subject(page.title, page.headings) or name.is_called_in(page.title or ""):
        lines = [_AROUND_SUBJECT.sub("\n", line) for line in lines if line not in page.headings]
    opening = max(map(name.mention, lines[:2]), key=_as_owner, default=Mention())
    if untitled:
        heading = max(heading, opening, key=_as_owner)
    in_text = name.mention(page.text).strength
    own, above = url_fit(name, page.url)
    shown = max(_as_owner(title), _as_owner(heading))
    if people <= 4:
        shown = max(shown, 0.85 * _as_owner(opening))
    if not shown and any(map(name.is_called_in, [page.title or "", *headings])):
        shown = 0.7 if own >= INITIAL else 0.4
    if not (shown or (own and in_text) or in_text >= INITIAL):
        return Reading(0.0, [])
    # "J. Doe" over a text that spells the name out is the person.
    lift = in_text / shown if 0.45 <= shown <= INITIAL < in_text and title.alone and heading.alone else 1.0
    identity = shown * lift
    if own >= INITIAL:
        identity = max(identity, 0.85 * in_text)
    stranger = (
        _names_another(name, [*_CLAUSES.split(page.title or "")[:1], *page.headings[:1]]) and shown < 0.45
    )
    if not title.strength and _is_a_list(page, people):
        return Reading(0.0, [Sign(-5, "")])
    if stranger or (shown <= INITIAL and name.has_rival_in(page.text)):
        identity = min(identity, 0.2)
    signs = [Sign(6 * identity - 5, "")]
    for weight, strength, reason in [
        (0.6, _as_owner(title), "name in the title"),
        (0.6, _as_owner(heading), "name in a heading"),
        (0.6, own, "name in the URL"),
        (0.7, is_own_site(name, page.url), "a personal site"),
        (0.3, bool(_CONTACT.search(page.text)), "contact details"),
        (0.4, bool(_OWN_VOICE.search(page.text)), "first person"),
        (0.3, min(1.0, len(page.text) / 900), ""),
        (-2.5, _is_a_part(page, title, heading), "but only a part of their site"),
        (-2.0, bool(title.strength) and not own and _is_on_a_topic(name, page), ON_A_TOPIC),
        (-1.2, above > max(own, 0.45), "but below their folder"),
        (-3.0, not above and _only_mentions(page), "but among news, courses or papers"),
        (-1.0, bool((words_in(page.url) | keys_of(page.title or "")) & cues.FORMER), "but of the past"),
        (-1.5, bool(len(page.text) < 500 and _LEFT.search(page.text)), "but it has moved"),
        (-3.0, is_network(page.url), "but on a network or index"),
    ]:
        if strength:
            signs.append(Sign(weight * strength, reason))
    return Reading(identity, signs)


def total(signs: Iterable[Sign]) -> float:
    return sum(sign.weight for sign in signs)


def belief(signs: Iterable[Sign]) -> float:
    return 1 / (1 + math.exp(-0.7 * total(signs)))


def _as_owner(mention: Mention) -> float:
    if mention.alone:
        return mention.strength
    return mention.strength * (0.7 if mention.rest <= cues.ABOUT | cues.PARTS | cues.GROUPS else 0.4)


def _names_another(name: Name, texts: Iterable[str]) -> bool:
    """Tells whether someone else of the same surname is named."""
    others = ((text, someone_in(text)) for text in texts)
    return any(
        o and o.filed_under[0] == name.filed_under[0] and not name.mention(t).strength for t, o in others
    )


def _is_a_list(page: Outline, named_headings: int) -> bool:
    subject = keys_of(_CLAUSES.split(page.title or "")[0])
    end = keys_of(parts_of(page.url)[-1])
    kinds = cues.PEOPLE | cues.ROLES
    return bool(end and end <= kinds) or bool(named_headings >= 3 and subject & kinds)


def _only_mentions(page: Outline) -> bool:
    subject = _CLAUSES.split(page.title or "")[0]
    return bool((words_in(page.url) | keys_of(subject)) & cues.MENTIONS or _COURSE.match(subject))


def _topic_beside(name: Name, text: str) -> frozenset[str]:
    """Returns the rest of "Deep ponds - Jane Doe", unless it is a post or a department."""
    rest = keys_of(" ".join(part for part in _CLAUSES.split(text) if not name.mention(part).strength))
    is_a_place = rest & (cues.POSTS | cues.PEOPLE | cues.ROLES | cues.GATEWAYS)
    return frozenset() if is_a_place or len(rest - cues.ABOUT) < 2 else rest


def _is_on_a_topic(name: Name, page: Outline) -> bool:
    topic = _topic_beside(name, "".join(page.headings[:1]))
    return bool(topic) and topic <= keys_of(page.title or "") and not is_own_site(name, page.url)


def could_be_profile(name: Name, page: Outline) -> bool:
    """Tells whether the page spells the name out, gives a way to get in touch, and is headed by nobody else."""
    others = (text for text in [page.title or "", *page.headings[:1]] if not name.mention(text).strength)
    return (
        name.mention(page.text).strength >= FAMILIAR
        and bool(_CONTACT.search(page.text))
        and not (name.has_rival_in(page.text) or any(map(someone_in, others)))
    )


def _is_a_part(page: Outline, *mentions: Mention) -> bool:
    """Tells whether it is a part of a site, such as "Publications | Jane Doe"."""
    clauses = [keys_of(clause) - cues.FILLERS for clause in _CLAUSES.split(page.title or "")[:2]]
    clauses += [keys_of(heading) for heading in page.headings[:1]]
    clauses += [mention.rest - cues.ABOUT for mention in mentions]
    clauses += [keys_of(part) for part in parts_of(page.url)[1:][-1:]]
    return any(clause and clause <= cues.PARTS | cues.GROUPS for clause in clauses)


def url_fit(name: Name, url: str) -> tuple[float, float]:
    """Returns how well the URL's last part fits the name, and how well an earlier one does."""
    parts = parts_of(url)
    fits = [name.handle_fit(part) for part in parts if not part.isdecimal() or part == parts[0]]
    return fits[-1], max(fits[:-1], default=0.0)


def is_own_site(name: Name, url: str) -> bool:
    parts = parts_of(url)
    return parts[-1].startswith("~") or (len(parts) == 1 and name.handle_fit(parts[0]) > 0)


def is_network(url: str) -> bool:
    host = (urlsplit(url).hostname or "").removeprefix("www.")
    return host in _CODE_HOSTS or bool(keys_of(host) & cues.NETWORKS and not host.endswith(".edu"))


def says_home(name: Name, link: Pointer) -> bool:
    """Tells whether the link is offered as someone's own site."""
    label = keys_of(link.label)
    if label & cues.NETWORKS or is_network(link.url):
        return False
    if re.match(r"https?://|www\.", link.label):
        return True
    if label & cues.HOME:
        return label <= cues.ABOUT | name.keys | {"s"} or label >= {"personal", "website"}
    lead_in = link.before.rpartition("\n")[2]
    return bool(
        _LEFT.search(lead_in) or {word.key for word in words_of(lead_in)[-3:]} & (cues.HOME - {"home"})
    )


def personal_lead(name: Name, link: Pointer) -> Sign:
    """Returns how strongly a link points to the person."""
    label = name.mention(link.label)
    words = keys_of(link.label)
    own, above = url_fit(name, link.url)
    another = not label.strength and someone_in(link.label.partition("\n")[0]) is not None
    signs = [Sign(0.85 * own * (0.4 if another else 1), "the name is in the URL")]
    if label.strength and label.alone and "\n" not in link.label and _topic_beside(name, link.label):
        signs.append(Sign(0.53, "the link mentions the name"))
    elif label.alone and label.strength:
        signs.append(Sign(0.6 + 0.35 * label.strength + 0.03 * own, "the link has the name"))
    elif label.strength:
        signs.append(
            Sign(0.52 if label.rest & cues.GROUPS else 0.4 * label.strength, "the link mentions the name")
        )
    if above >= INITIAL:
        signs.append(Sign(0.4, "the name is in the URL"))
    if not another:
        beside = max(name.mention(link.record).strength, 0.5 * name.mention(link.before).strength)
        if beside > SURNAME / 2:
            offered = says_home(name, link) or words <= cues.ABOUT
            worth = 0.55 + 0.35 * beside if offered and beside > SURNAME / 2 else 0.3 * beside
            signs.append(Sign(worth + 0.05 * own, "the name is beside the link"))
    weight, reason = max(signs)
    if is_network(link.url) or words & cues.NETWORKS:
        weight *= 0.1
    elif words_in(link.url) & cues.MENTIONS and own < FAMILIAR:
        weight *= 0.6
    return Sign(weight, reason)


def letter_fit(name: Name, label: str) -> bool | None:
    """Tells whether a link such as "D" or "A-F" covers the name. Returns None for any other link."""
    match = _LETTERS.match(label)
    if not match:
        return None
    first = plain(match[1] or match[3])
    last = plain(match[2] or match[4] or match[1])
    if first == last and len(first) > 1:
        return None
    return any(first <= surname and surname[: len(last)] <= last for surname in name.filed_under)


def general_lead(link: Pointer) -> Sign:
    """Returns how likely a link leads to a list of people."""
    label = keys_of(link.label)
    path = words_in(link.url)
    end = keys_of(parts_of(link.url)[-1]) if path else frozenset()
    if someone_in(link.label) and not (path & cues.GROUPS and not path & cues.PEOPLE):
        return Sign(0.1, "it may lead on")
    if label & cues.FORMER:
        return Sign(0.3, "it may list former members")
    if label & cues.COURSES and len(label) <= 3:
        return Sign(0.33, OF_COURSES)
    if (path & cues.MENTIONS and not label & cues.PEOPLE) or len(label) > 6:
        return Sign(0.15 if len(parts_of(link.url)) <= 2 else 0.08, "it may mention people")
    for weight, words, vocabulary, reason in [
        (0.6, label, cues.PEOPLE, "it may list people"),
        (0.55, end, cues.PEOPLE, "it may list people"),
        (0.56 if path & cues.PEOPLE else 0.48, label | end, cues.ROLES, "it may list people"),
        (0.38, label | path, cues.GROUPS, "it may be a group's page"),
        (0.34, label | end, cues.GATEWAYS, "it may lead to a list of people"),
    ]:
        if words & vocabulary:
            # "Staff training" promises less than "Staff".
            return Sign(weight if label <= cues.VOCABULARY else min(weight, 0.53), reason)
    return Sign(0.2, "it may lead on")
