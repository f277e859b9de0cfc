"""Compares the URLs of two pages, to tell whether the second goes on with the list of the first."""

from __future__ import annotations

import re
from enum import Enum, auto
from functools import lru_cache
from urllib.parse import parse_qsl, urlsplit

from ...content import urls
from ...core.context import active
from ...core.values import decode
from .paging_names import Role, counter_role, may_turn_page

_WORDS = "paged?|pg|seite|p[aá]gina|side|sida|strona|strana|sayfa|halaman|trang|index"
_PAGE_WORD = re.compile(rf"(?i)(?:\b|_)(?:{_WORDS}|p)[-_/:,=]?(?=\d|\.|$)")
_NAMED_PAGE = re.compile(rf"(?i)(?:(?<![a-z])(?:{_WORDS})[-_/:,=]?|[-_/]p)(\d{{1,6}})(?![\da-z])")
# A link that matches is worth a closer look, whatever its label.
MAY_NAME_PAGE = re.compile(rf"(?i)(?:{_WORDS}|page_?n[a-z]+)[-_/:,=]?\d")


class Step(Enum):
    """Says how a link changes the number of the page, or its offset."""

    BACK = auto()
    NONE = auto()  # Neither URL has such a number, or it stays.
    ONWARD = auto()  # It may be the next page, as when pages count from 0 or an offset grows.
    NEXT = auto()
    JUMP = auto()


@lru_cache(256)
def counters(url: str) -> dict[str, tuple[Role, int]]:
    """Returns the page numbers and offsets in a URL, by their parameters. That of the path has no name."""
    parts = urlsplit(url)
    found = {}
    for name, value in parse_qsl(parts.query):
        if value.isdecimal() and len(value) < 8 and (role := counter_role(name)):
            found[name] = (role, int(value))
    if named := _NAMED_PAGE.findall(parts.path):
        found[""] = (Role.PAGE, int(named[-1]))
    return found


def step_between(url: str, following: str) -> Step:
    here = counters(url)
    there = counters(following)
    steps = set()
    for name, (role, number) in there.items():
        if name in here:
            rise = number - here[name][1]
        elif role is Role.PAGE and number == 1:
            steps.add(Step.NONE if here else Step.ONWARD)
            continue
        else:
            rise = max(number - 1, 0)
        if rise < 0:
            steps.add(Step.BACK)
        elif rise and role is Role.OFFSET:
            steps.add(Step.ONWARD)
        elif rise:
            steps.add(Step.NEXT if rise == 1 else Step.JUMP)
    is_past_first = any(number > 1 for _, number in here.values())
    if is_past_first and not there and not urlsplit(following).query and _has_same_outline(url, following):
        return Step.BACK
    return next((step for step in (Step.NEXT, Step.BACK, Step.JUMP, Step.ONWARD) if step in steps), Step.NONE)


def starts_over(url: str, following: str) -> bool:
    """Tells whether a link goes from a later page straight to the first. Some lists count down, page by page."""
    is_late = any(role is Role.PAGE and number > 2 for role, number in counters(url).values())
    is_first = all(number <= 1 for role, number in counters(following).values() if role is Role.PAGE)
    return is_late and is_first and step_between(url, following) is Step.BACK


def is_same_site(url: str, following: str) -> bool:
    hosts = {urlsplit(each).netloc.removeprefix("www.") for each in (url, following)}
    return len(hosts) == 1


def _has_same_outline(url: str, following: str) -> bool:
    paths = (_PAGE_WORD.sub("", urlsplit(each).path) for each in (url, following))
    return len({re.sub(r"\.html?$|\.php$|[\d\W_]+", "", path) for path in paths}) == 1


def is_same_list(url: str, following: str) -> bool:
    """Tells whether the two paths differ at most in numbers, and in a word for "page"."""
    return urls.endpoint(following) == urls.endpoint(url) and _has_same_outline(url, following)


def changed_parameters(url: str, following: str) -> set[tuple[str, str]]:
    return set(parse_qsl(urlsplit(following).query)) - set(parse_qsl(urlsplit(url).query))


def turns_page(url: str, following: str | None, page: int) -> bool:
    """Tells whether a link turns the page.

    One from `?id=7` to `?id=8`, or from `/p/7` to `/p/8`, leads to the next thing.
    """
    if not following or following == url or urls.endpoint(following) != urls.endpoint(url):
        return False
    here = urlsplit(url)
    there = urlsplit(following)
    if here.path.rstrip("/") != there.path.rstrip("/"):
        numbers = re.findall(r"\d+", here.path)
        next_numbers = re.findall(r"\d+", there.path)
        if named := counters(following).get(""):
            return named[1] == counters(url).get("", (Role.PAGE, page))[1] + 1
        if step_between(url, following) is Step.NEXT and _repeats_input(there.query):
            return True  # The further results of a form may have another path than the first.
        if page > 1 and str(page + 1) in next_numbers:
            return True
        counts_from_zero = numbers[-1:] == [str(page - 1)] and next_numbers == [*numbers[:-1], str(page)]
        if counts_from_zero and not _has_input():
            return is_same_list(url, following)
        counts_up = next_numbers == [*numbers, "2"] or (next_numbers == ["2"] and not _has_input())
        return page == 1 and counts_up and is_same_list(url, following)
    had = dict(parse_qsl(here.query))
    return any(
        may_turn_page(name) or (value == str(page + 1) and (page > 1 or name not in had))
        for name, value in changed_parameters(url, following)
    )


def _has_input() -> bool:
    context = active.get()
    return bool(context and context.rule.inputs != ())


def _repeats_input(query: str) -> bool:
    context = active.get()
    return context is not None and decode(context.job.fact.text) in dict(parse_qsl(query)).values()
