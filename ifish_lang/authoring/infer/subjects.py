"""Tells a list that only belongs to a page's subject, as comments and ingredients do, from the page's own list."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice, takewhile

from ...content.markup import Element, visible_text
from .repeats import Repeats

_OF_OTHERS = re.compile(
    r"(?i)(?<![a-z])(?:comments?|commentlist|responses|replies|feedback|reviews|kommentare|bewertungen|commentaires"
    r"|coment[aá]rios|commenti|reacties|related|similar|also (?:bought|like|viewed)|ähnliche)(?![a-z])"
    r"|コメント|レビュー|関連"
)
_BESIDE_A_SUBJECT = re.compile(
    rf"{_OF_OTHERS.pattern}|(?<![a-z])(?:ingr[eé]di[eë]n\w+|zutaten|składniki|hozzávalók|instructions|directions"
    r"|zubereitung)(?![a-z])|材料|作り方"
)
# Each group names one part that the page of a single thing has.
_PARTS = re.compile(
    r"(?i)(?:(ingr[eé]di[eë]n\w+|zutaten|składniki|hozzávalók|材料)"
    r"|(instructions|directions|method|pr[eé]para\w+|zubereitung|作り方|(?:step|[eé]tape|schritt|paso) 1)"
    r"|((?:product |job )?description|beschreibung|descripción)"
    r"|(specifications?|technical details|technische daten|caractéristiques)"
    r"|(requirements|qualifications)|(responsibilities))\W*"
)
_TITLE_OF_A_THING = re.compile(r"(?i)(?:^| )(?:product|recipe)[-_]{0,2}(?:title|name)(?: |$)")
_RESULTS = (
    r"(?:search )?results?|rows?|records?|entries|hits|matches|treffer|ergebnisse?|r[eé]sulta\w+|risultat[io]"
)
_OWN_TEXT = 150  # A subject has at least so many characters beside the list.
_LEVELS = 4
_LEADS_AWAY = "(ancestor::a | .//a)[@href][not(starts-with(@href, '#'))]"


def says_it_is_one_thing(root: Element) -> bool:
    """Reads Open Graph's type. Some sites give `article` to their lists too."""
    return bool(
        re.search("article|product$|recipe|book", root.xpath("string(//meta[@property='og:type']/@content)"))
    )


def about_others(root: Element) -> Iterator[Element]:
    """Yields what stands under a heading such as "Comments" or "You may also like"."""
    for heading in root.iter("h2", "h3", "h4"):
        text = visible_text(heading, True)
        if len(text) < 40 and _OF_OTHERS.search(text):
            ends = [f"h{level}" for level in range(1, int(heading.tag[1]) + 1)]
            for sibling in heading.itersiblings("*"):
                if sibling.tag in ends or sibling.find(".//h1") is not None:
                    break
                yield sibling


def belongs_to_a_subject(repeats: Repeats, elements: Sequence[Element], other_text: float) -> bool:
    """Tells whether the list is named as a part of something else, or is the running text under a title."""
    titles = [visible_text(title, True) for title in repeats.document.tree.root.iter("h1")]
    if not titles or any(map(_BESIDE_A_SUBJECT.search, titles)):
        return False
    return _are_sections(elements) or (other_text >= _OWN_TEXT and _is_named_as_a_part(elements[0]))


def shows_one_thing(repeats: Repeats) -> bool:
    """Tells whether the title is marked as that of one thing, or two parts of a thing have one heading each."""
    document = repeats.document
    headings = document.tree.root.iter("h2", "h3", "h4")
    texts = (
        visible_text(each, True) for each in headings if repeats.prominence[document.numbers[each]] > 0.1
    )
    counts = Counter(found.lastindex for found in map(_PARTS.fullmatch, texts) if found)
    titles = [title.get("class", "") for title in document.tree.root.iter("h1")]
    is_named = len(titles) == 1 and _TITLE_OF_A_THING.search(titles[0])
    return bool(is_named) or list(counts.values()).count(1) > 1


def states_the_count(repeats: Repeats, count: int) -> bool:
    """Tells whether the content says that it has just so many results, however short they are."""
    document = repeats.document
    stated = re.compile(rf"(?i)(?<![\d.,]){count}\s+(?:{_RESULTS})\b")
    texts = (
        element.text or ""
        for element, prominence in zip(document.elements, repeats.prominence, strict=True)
        if prominence > 0.45
    )
    return any(map(stated.search, texts))


def _is_named_as_a_part(row: Element) -> bool:
    heading = row.xpath("preceding::*[self::h1 or self::h2 or self::h3 or self::h4][1]")
    # The last heading of a sidebar may also come before the list.
    own = [each for each in heading if _is_above(each, row)]
    names = [text for each in own if len(text := visible_text(each, True)) < 60]
    # A class of what also holds the title, such as `comments-open`, is about the whole page.
    around = (each for each in islice(row.iterancestors(), _LEVELS) if each.find(".//h1") is None)
    names += [f"{each.get('class')} {each.get('id')}" for each in around]
    return any(map(_BESIDE_A_SUBJECT.search, names)) or "comment" in row.get("class", "").split()


def _is_above(heading: Element, row: Element) -> bool:
    """Tells whether a heading is above a row: it stands beside what holds the rows, perhaps in a wrapper."""
    holders = set(row.iterancestors())
    wrapper = next(
        (each for each in (heading, *heading.iterancestors()) if each.getparent() in holders), heading
    )
    return len(visible_text(wrapper, True)) < len(visible_text(heading, True)) + 60


def _are_uneven(elements: Sequence[Element]) -> bool:
    """Tells whether the headings have long runs of blocks under them, and hardly two the same."""
    headings = [each for each in elements if each.tag == elements[0].tag]
    shapes = [
        tuple(
            takewhile(lambda tag: tag != elements[0].tag, (block.tag for block in heading.itersiblings("*")))
        )
        for heading in headings[:40]
    ]
    is_long = sum(map(len, shapes)) > 3 * len(shapes)
    return (
        is_long
        and len(set(shapes)) > 0.7 * len(shapes)
        and not any(each.xpath(_LEADS_AWAY) for each in headings)
    )


def _are_sections(elements: Sequence[Element]) -> bool:
    """Tells whether these are an article's sections: a few headings with paragraphs, and no pages of their own."""
    paragraphs = [len(visible_text(each, True)) for element in elements[:40] for each in element.iter("p")]
    headings = [each for element in elements[:40] for each in element.iter("h2", "h3", "h4")]
    long = [length for length in paragraphs if length > 150]
    is_flat = elements[0] in headings and not elements[0].get("class")  # So Markdown writes a document.
    if is_flat and _are_uneven(elements):
        return True
    if len(elements) > 40 or len(long) < (0.7 if is_flat else 1.5) * max(len(headings), 2):
        return False
    is_prose = sum(long) > (0.6 if is_flat else 0.85) * sum(
        len(visible_text(element, True)) for element in elements
    )
    is_titled = bool(headings) or elements[0].tag == "p"
    return is_prose and is_titled and not any(heading.xpath(_LEADS_AWAY) for heading in headings)
