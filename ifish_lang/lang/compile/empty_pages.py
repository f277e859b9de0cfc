"""Tells a reply whose list is empty from one that is not that list at all, by holding it against the old reply."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from ...content.markup import Element, fold
from ...content.response import Response
from ...core.listing import MANY
from ..templates.selectors import Match, Reply, json_selector
from .outputs import Extractor, Output, Variables

_IN_EVERY_PAGE = ("html", "head", "body", "tbody", "meta", "link", "script", "style")
_KEPT_SHARE = 0.6  # Of a page's kinds of elements, so many are still there when only its list has emptied.
_EMPTY_WORDS = re.compile(
    r"(?i)^(sorry\W+)?(there (are|is) )?(no|0|nothing|keine?|aucune?|ning[uú]n|nessun|geen)\b|\bempty\b"
)
Kind = tuple[str, str, str]


def _address(url: str) -> str:
    """Returns the address without its scheme and www, since a site stays the same when those change."""
    return url.partition("?")[0].partition("://")[2].removeprefix("www.").rstrip("/")


def is_moved(old: Response, new: Response, asked: str) -> bool:
    """Tells whether the request was redirected to another place than before."""
    if old.batch or new.batch or not asked:
        return False
    return _address(new.url) not in (_address(asked), _address(old.url))


def oddity(old: Response, new: Response, asked: str) -> str | None:
    """Returns what is strange about the new reply, whatever was read from it."""
    if is_moved(old, new, asked):
        return f"{asked} now redirects to {new.url}"
    if new.status == 200 and not new.dropped and not new.content.strip():
        return f"{new.url} answered with zero bytes"
    if new.status == 200 and new.media_type != old.media_type:
        return (
            f"{new.url} answered {new.media_type or 'without a media type'}, and no longer {old.media_type}"
        )
    return None


def has_end(page: Response) -> bool:
    """Tells whether the page has its closing tags. A script that dies while it writes a page leaves them out."""
    return page.content.rfind(b"</html") >= 0 or page.content.rfind(b"</HTML") >= 0


def names_in(extractor: Extractor) -> list[str]:
    """Returns the keys that a plain JSON path goes through."""
    is_path = extractor.language == "json" and re.fullmatch(r'[\w.\[\]*"-]+', str(extractor.expression))
    return re.findall(r"(?<![\[\w])[^\W\d][\w-]*", str(extractor.expression)) if is_path else []


def lacks_path(output: Output, reply: Reply, scope: Variables, had: int) -> bool:
    """Tells whether the output's JSON path is missing.

    An empty list is not, nor is a null in place of a single value.
    """
    if output.language != "json" or reply.format != "json" or reply.data() == []:
        return False
    names = names_in(output)
    if reply.data() is None:  # Some servers answer so for a thing that they do not know.
        return had >= MANY
    is_named = bool(names) and f'"{names[-1]}"' in reply.text
    if output.select(reply, scope) is None:
        return had >= MANY or not is_named
    holder = str(output.expression).partition("[")[0]
    has_items = bool(names and json_selector(holder or "@")(reply))
    return has_items and not is_named


def is_empty_page(old: Reply, matches: Sequence[Any], new: Reply) -> bool:
    """Tells whether a page in which nothing matches is the old page without its rows."""
    if old.format == new.format == "csv":  # An empty table still has its header.
        header = _first_line(new)
        return header == _first_line(old) or bool(_EMPTY_WORDS.search(header))
    old_tree = old.tree()
    new_tree = new.tree()
    if old.format not in ("html", "xml") or not (old_tree and new_tree):
        return True
    rows = _whole_rows([match.element for match in matches if isinstance(match, Match)])
    inside = {element for row in rows for element in row.iter()}
    outside = [element for element in _elements(old_tree.root) if element not in inside]
    if not _keeps_frame(outside, new_tree.root):
        return False
    row_texts = _texts(inside) - _texts(outside) if rows else {fold(str(match)) for match in matches}
    if 2 * len(row_texts & _texts(_elements(new_tree.root))) > len(row_texts):
        return False
    new_texts = _texts(_elements(new_tree.root)) - _texts(outside)
    says_empty = len(new_texts) <= MANY and any(map(_EMPTY_WORDS.search, new_texts))
    return len(rows) < MANY or says_empty or _has_empty_holder(rows, new_tree.root)


def _first_line(reply: Reply) -> str:
    return reply.text.lstrip().partition("\n")[0].strip()


def _whole_rows(matches: Sequence[Element]) -> list[Element]:
    """Returns the row of each match, which is the largest element that holds no other match."""
    holders = Counter(ancestor for match in matches for ancestor in match.iterancestors())
    if len(matches) < 2:
        return list(matches)
    return [
        [match, *(ancestor for ancestor in match.iterancestors() if holders[ancestor] == 1)][-1]
        for match in matches
    ]


def _elements(root: Element) -> Iterator[Element]:
    return (element for element in root.iter() if isinstance(element.tag, str))


def _kind(element: Element) -> Kind:
    title = fold(element.text or "") if element.tag == "title" else ""
    return element.tag, element.get("id", title), element.get("class", "")


def _texts(elements: Any) -> set[str]:
    return {text for element in elements if (text := fold(element.text or ""))}


def _keeps_frame(old: Sequence[Element], root: Element) -> bool:
    """Tells whether the page still has its frame, which is all but its rows: its title, its navigation and so on."""
    frame = {_kind(element) for element in old if element.tag not in _IN_EVERY_PAGE}
    if not frame:
        return not _texts(_elements(root))
    return len(frame & set(map(_kind, _elements(root)))) >= _KEPT_SHARE * len(frame)


def _has_empty_holder(rows: Sequence[Element], root: Element) -> bool:
    """Tells whether the element that held the rows is still there, with one message at most in their place."""
    holder = rows[0].getparent()
    while holder.getparent() is not None and not _holds(holder, rows[-1]):
        holder = holder.getparent()
    others = len(holder) - len(rows) if holder is rows[0].getparent() else 0
    if holder.tag == "tbody" and not any(element.tag == "tbody" for element in _elements(root)):
        holder = holder.getparent()
        others = len(holder)
    twins = (element for element in _elements(root) if _kind(element) == _kind(holder))
    return any(len(twin) <= others + 1 for twin in twins)


def _holds(holder: Element, row: Element) -> bool:
    return any(ancestor is holder for ancestor in row.iterancestors())
