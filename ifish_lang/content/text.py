"""Finds the text that a reader sees in an element, and the part of it that states a number."""

from __future__ import annotations

import re
import unicodedata
from enum import Enum, auto
from functools import lru_cache
from typing import Any

from .numbers import LONGEST, RAISED_DIGITS, PricedText, count_numbers
from .scales import CURRENCY

HIDDEN = frozenset(["script", "style", "template", "head"])
BLOCKS = frozenset(
    """address article aside blockquote br caption dd details div dl dt fieldset figcaption figure footer form
    h1 h2 h3 h4 h5 h6 header hr legend li main nav ol option p pre section summary table td th tr ul""".split()
)
_UNSEEN = re.compile("[\xad\u200b\u2060\ufeff]")
_DIGIT = re.compile(r"\d")
_RAISE = str.maketrans("0123456789-−", RAISED_DIGITS + "⁻⁻")
_TWO_DIGITS = re.compile(rf"\s*\d\d\s*(?:{CURRENCY}\s*)?")
_STRUCK_CLASS = re.compile(r"line-?through|(?<![a-z])(?:strike(?:d|-?through|out)?|struck)(?![a-z])", re.I)
_CENTS_CLASS = re.compile(r"(?<![a-z])(?:cents?|fraction|decimals?|sup|super(?:script)?)(?![a-z])", re.I)
_NOTE_CLASS = re.compile(r"(?<![a-z])(?:(?:foot)?note|fn|ref(?:erence)?)(?![a-z])", re.I)
_PERCENTAGE = re.compile(r"[-−–]?\s?\d[\d.,]*\s?%")
_SAVING = re.compile(r"\b(?:save|saving|off|discount|spar\w+|rabatt|économi\w+|ahorr\w+)\b", re.I)


class Role(Enum):
    """Says what the markup says of a piece of text."""

    PLAIN = auto()
    HIDDEN = auto()
    STRUCK = auto()
    INSERTED = auto()
    RAISED = auto()
    SMALL = auto()  # It holds cents if it is two digits after a number.
    FOOTNOTE = auto()


Piece = tuple[str, Role]
_BREAK: Piece = (" ", Role.PLAIN)
_ROLES = {
    **dict.fromkeys(HIDDEN, Role.HIDDEN),
    **dict.fromkeys(("del", "s", "strike"), Role.STRUCK),
    "ins": Role.INSERTED,
    "sup": Role.RAISED,
    "small": Role.SMALL,
}


def fold(text: str) -> str:
    """Returns the text with single spaces, and without the marks that only say where a line may break."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", _UNSEEN.sub("", text))
    return " ".join(text.split())


def _declarations(style: str) -> dict[str, str]:
    declared = {}
    for declaration in style.lower().split(";"):
        name, _, value = declaration.partition(":")
        declared[name.strip()] = value.partition("!")[0].strip()
    return declared


def style_hides(style: str) -> bool:
    """Tells whether a `style` attribute hides its element."""
    declared = _declarations(style)
    return declared.get("display") == "none" or declared.get("visibility") in ("hidden", "collapse")


@lru_cache(4096)
def _role_of(tag: Any, classes: str, style: str) -> Role:
    declared = _declarations(style)
    role = _ROLES.get(tag, Role.PLAIN)
    if role is Role.HIDDEN or style_hides(style):
        return Role.HIDDEN
    decoration = declared.get("text-decoration", "") + declared.get("text-decoration-line", "")
    if "line-through" in decoration or _STRUCK_CLASS.search(classes):
        return Role.STRUCK
    if role is Role.RAISED or declared.get("vertical-align") == "super":
        return Role.FOOTNOTE if _NOTE_CLASS.search(classes) else Role.RAISED
    if role is Role.PLAIN and _CENTS_CLASS.search(classes):
        return Role.SMALL
    return role


def role_of(element: Any) -> Role:
    """Returns what the tag and attributes of an HTML element say of its text."""
    if element.get("hidden") is not None:
        return Role.HIDDEN
    role = _role_of(element.tag, element.get("class", ""), element.get("style", ""))
    if role is Role.RAISED and (element.find("a") is not None or _is_link_to_note(element.getparent())):
        return Role.FOOTNOTE
    return role


def _is_link_to_note(element: Any) -> bool:
    return element is not None and element.tag == "a" and not element.text and len(element) == 1


def visible_text(element: Any, is_html: bool) -> str:
    """Returns the text of an lxml element. The element's own role is ignored, since a selector has named it."""
    if not len(element):
        return fold(element.text or "")
    pieces = _pieces(element, is_html)
    text = fold("".join([piece for piece, _ in pieces]))
    if not is_html or not _DIGIT.search(text):
        return text
    figured = [piece for piece, _ in pieces if _DIGIT.search(piece)]
    if len(figured) == 1 and all(role is Role.PLAIN for _, role in pieces):
        return text  # Its digits stand in one piece, of which the markup says nothing.
    text = _shown(pieces)
    figures = _current_figures(pieces) if len(text) <= LONGEST else text
    return text if figures == text else PricedText(text, figures)


def _pieces(element: Any, is_html: bool) -> list[Piece]:
    from lxml import etree

    pieces: list[Piece] = []
    roles = [Role.PLAIN]
    walk = etree.iterwalk(element, events=("start", "end", "comment", "pi"))
    for event, node in walk:
        if event == "start":
            role = role_of(node) if is_html and node is not element else Role.PLAIN
            is_inherited = role is Role.PLAIN or (roles[-1] is Role.STRUCK and role is not Role.HIDDEN)
            roles.append(roles[-1] if is_inherited else role)
            text = node.text
            if role is Role.HIDDEN:
                walk.skip_subtree()
                text = None
        else:
            if event == "end":
                roles.pop()
            text = None if node is element else node.tail
        if node.tag in BLOCKS:
            pieces.append(_BREAK)
        if text:
            pieces.append((text, roles[-1]))
    return pieces


def _are_small_cents(text: str, role: Role) -> bool:
    return role is Role.SMALL and _TWO_DIGITS.fullmatch(text) is not None


def _shown(pieces: list[Piece]) -> str:
    """Joins the pieces so that the digits of two numbers never run together."""
    parts = []
    last_text, last_role = _BREAK
    for text, role in pieces:
        if role is not last_role and last_text[-1].isdecimal() and text[0].isdecimal():
            if role in (Role.RAISED, Role.FOOTNOTE) or _are_small_cents(text, role):
                text = text.translate(_RAISE)
            elif Role.STRUCK in (role, last_role) or last_role in (Role.RAISED, Role.FOOTNOTE):
                text = " " + text
        parts.append(text)
        last_text = text
        last_role = role
    return fold("".join(parts))


def _figures(pieces: list[Piece]) -> str:
    """Joins the pieces for `number`: without footnote marks, and with raised digits in their own characters."""
    is_money = re.search(CURRENCY, "".join([text for text, _ in pieces]))
    joined = ""
    last_role = Role.PLAIN
    for text, role in pieces:
        if role is Role.FOOTNOTE:
            continue
        are_two_digits = _TWO_DIGITS.fullmatch(text)
        follows_mark = re.search(r"\d[.,]\s?$", joined[-3:])
        if follows_mark and are_two_digits and role in (Role.RAISED, Role.SMALL):
            joined = joined.rstrip()
            text = text.lstrip()
        elif role is Role.RAISED or (_are_small_cents(text, role) and not follows_mark):
            if _DIGIT.search(joined) and not re.match(r"[.,]\d", text):
                text = text.translate(_RAISE)
        elif joined[-1:].isdecimal() and text[0].isdecimal():
            # A style sheet may raise two digits that have an element of their own.
            may_be_cents = is_money and are_two_digits
            if may_be_cents or last_role is Role.RAISED:
                text = " | " + text
        joined += text
        last_role = role
    return fold(joined)


def _current_figures(pieces: list[Piece]) -> str:
    """Returns the figures without an old price, unless that is all that the element has to say."""
    struck = [number for number, (text, role) in enumerate(pieces) if role is Role.STRUCK and text.strip()]
    old = "".join(pieces[number][0] for number in struck)
    if not _DIGIT.search(old):
        return _figures(pieces)
    current = _figures([_BREAK if piece[1] is Role.STRUCK else piece for piece in pieces])
    if "%" not in old:
        current = _PERCENTAGE.sub("", current)
    inserted = [number for number, (_, role) in enumerate(pieces) if role is Role.INSERTED]
    if count_numbers(current) > 1 and inserted:
        return _figures(pieces[inserted[0] : inserted[-1] + 1])
    if _DIGIT.search(current):
        # What is saved is not the price.
        is_saving = _SAVING.search(current) and not inserted and not _PERCENTAGE.search(_figures(pieces))
        return f"{old} | {current}" if is_saving else current
    following = re.sub(CURRENCY, "", "".join(text for text, _ in pieces[struck[-1] + 1 :]))
    return current if re.search(r"\w", following) else _figures(pieces)
