"""Recognises what surrounds a page's content, by its tag, its role and the names that its author gave it."""

from __future__ import annotations

import re
from functools import lru_cache

from .nodes import BLOCKS, HEADINGS, Node

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_ROLES = frozenset("navigation banner contentinfo search dialog alertdialog menu menubar toolbar".split())
_CONTROLS = frozenset(
    """headerlink linenos lineno linenodiv gutter line-numbers-rows ln lnt sr-only visually-hidden visuallyhidden
    screen-reader-text mw-editsection viewcode-link skip-link md-content__button copybutton katex-html""".split()
)
_NAVIGATION = frozenset(
    """nav navbar navigation navheader navfooter navpath subnav topnav sidenav menu breadcrumb breadcrumbs
    pagination pager sphinxsidebar cookie cookies consent skip""".split()
)
_MARGINS = frozenset("header footer sidebar masthead topbar".split())
_COMMENTS = frozenset("comments comment commentlist disqus respond replies kommentare kommentar".split())
_PROMOTION = frozenset(
    """share sharing sharedaddy social related relatedposts promo newsletter subscribe ad ads advert advertisement
    sponsor sponsored outbrain taboola popup feedback""".split()
)
_NEVER_IN_MANUAL = _NAVIGATION | _COMMENTS | _PROMOTION
_CLUTTER = _PROMOTION | frozenset(
    """footer sidebar aside rail widget recommended recommendations popular trending teaser subscription signup
    login banner modal overlay byline author bio meta metadata postmeta postmetadata tags categories date timestamp
    dateline toolbar tools caption credit credits gallery slideshow carousel copyright disclaimer cta nocontent
    noprint button btn rating vote donate donation mostread readmore cookie cookies consent""".split()
)
# These classes tell of a post's tags or of the layout, as `tag-social`, `has-sidebar` and `elementor-widget` do.
_STATE = re.compile(r"(?:tag|category|has|with|no|is|format|status|type|elementor)[-_]|.*[:\[]")
_SUMMARY = frozenset(
    "lead lede intro standfirst subtitle subhead subheadline dek deck excerpt summary".split()
)
_NOTES = frozenset("admonition note warning caution danger important tip footnote footnotes".split())
_PERMALINK_SIGNS = "¶#§🔗\u200b \n\t"


@lru_cache(4096)
def _words(names: str) -> frozenset[str]:
    telling = (name for name in names.split() if not _STATE.match(name))
    return frozenset(word.lower() for name in telling for word in _WORD.findall(name))


def _names(node: Node) -> frozenset[str]:
    """Returns the words of an element's classes and id. The id of a section only repeats its heading."""
    if not node.attributes:
        return frozenset()
    words = _words(node.get("class"))
    is_section = node.tag in HEADINGS or node.tag in ("section", "dt", "a", "span") or "section" in words
    return words if is_section else words | _words(node.get("id"))


def is_permalink(node: Node) -> bool:
    if node.tag != "a" or node.size > 4 or "#" not in node.get("href"):
        return False
    text = node.text()
    return bool(text) and not text.strip(_PERMALINK_SIGNS) and node.get("href").startswith("#")


def is_control(node: Node) -> bool:
    """Tells whether the element is never content, wherever it stands."""
    if node.tag == "nav" or is_permalink(node):
        return True
    if not node.attributes:
        return False
    return node.get("role") in _ROLES or not _CONTROLS.isdisjoint(node.get("class").split())


def _is_side_box(node: Node) -> bool:
    """Tells whether the element is an `aside` that is no warning, footnote or other note to the text."""
    return node.tag == "aside" and node.get("role") != "note" and _NOTES.isdisjoint(_names(node))


def is_around_manual(node: Node, is_in_main: bool) -> bool:
    """Tells whether the element is navigation or the like. Within the main element, a sidebar is the text's own."""
    if node.tag == "footer" or (not is_in_main and (node.tag == "header" or _is_side_box(node))):
        return True
    if node.tag not in BLOCKS:
        return False
    # An id in a manual mostly names a topic, such as comments or cookies.
    is_plain_box = node.tag == "div" and not node.get("class") and len(_words(node.get("id"))) == 1
    names = _names(node) if is_plain_box or node.linked > node.size / 2 else _words(node.get("class"))
    return bool(names & _NEVER_IN_MANUAL or (names & _MARGINS and not is_in_main))


def is_summary(node: Node) -> bool:
    """Tells whether the element is named as the short text that follows a headline."""
    return not _SUMMARY.isdisjoint(_names(node))


def is_comments(node: Node) -> bool:
    if node.tag not in BLOCKS:
        return False
    return not (_COMMENTS.isdisjoint(_names(node)) and node.get("id") != "comments")


def signs_of_clutter(node: Node) -> frozenset[str]:
    """Returns the tag and the names by which the element seems to be no part of an article."""
    names = _names(node)
    signs = names & _CLUTTER
    if node.linked > node.size / 5:
        signs |= names & _NAVIGATION
    if node.tag in ("footer", "form", "button") or _is_side_box(node) or node.get("role") == "complementary":
        return signs | {f"<{node.tag}>"}
    return signs
