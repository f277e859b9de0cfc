"""Guesses from its name what a field or a parameter does in paging.

`paginate: auto`, teaching and the OpenAPI import all ask here. They differ only in what confirms a guess: the
reply's values, a trial, or the schema.
"""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from enum import Enum, auto


class Role(Enum):
    NEXT_URL = auto()
    NEXT_CURSOR = auto()
    NEXT_OFFSET = auto()
    NEXT = auto()  # It may hold a URL, a cursor or a number.
    CURSOR = auto()  # In a reply, it may be the cursor of this page or of the next.
    LAST_ID = auto()
    HAS_MORE = auto()
    PAGE = auto()
    PAGE_COUNT = auto()
    OFFSET = auto()
    TOTAL = auto()


# Names are written in plain letters, and the likeliest comes first.
_OFFSETS = "offset skip start startat startindex pageoffset"
FIELD_NAMES = {
    Role.NEXT_URL: """nexturl nexturi nextlink nexthref nextpageurl nextpageuri nextpagelink nextpagehref
        linknext linksnext odatanextlink""".split(),
    Role.NEXT_CURSOR: """nextcursor nexttoken nextmarker nextpagecursor nextpagetoken nextpagemarker
        endcursor aftercursor continuation continuationtoken""".split(),
    Role.NEXT_OFFSET: ["nextoffset"],
    Role.NEXT: ["next", "nextpage"],
    Role.CURSOR: ["cursor", "after"],
    Role.LAST_ID: ["lastid"],
    Role.HAS_MORE: "hasmore hasnext hasnextpage more".split(),
    Role.PAGE: "page currentpage pagenumber".split(),
    Role.PAGE_COUNT: "pages totalpages lastpage pagecount numpages nbpages".split(),
    Role.OFFSET: _OFFSETS.split(),
    Role.TOTAL: """count total totalcount totalresults totalitems totalelements totalentries totalrecords totalhits
        totalrows totalsize numfound nbhits hitcount odatacount resultcount recordstotal numbermatched""".split(),
}
_PARAMETER_NAMES = {
    Role.CURSOR: """cursor pagecursor nextcursor startcursor pagetoken nextpagetoken nexttoken paginationtoken
        continuation continuationtoken after pageafter marker next""".split(),
    Role.LAST_ID: "startingafter startafter afterid".split(),
    Role.PAGE: "page pagenumber pagenum pageno pageindex seite pg p".split(),
    Role.OFFSET: _OFFSETS.split(),
}
# These often mean something else, as `start` may be a time. They count only where a value or a trial confirms them.
_AMBIGUOUS = ("p", "pg", "start", "more")
# Each of these roles says where the next page is.
POINTERS = (Role.NEXT_URL, Role.NEXT_CURSOR, Role.NEXT_OFFSET, Role.NEXT)

_ONWARD = "next|cursor|after|continu"
_ONWARD_FIELD = re.compile(f"(?i){_ONWARD}")
_BACKWARD_FIELD = re.compile(r"(?i)prev|start|before")
_PAGING_PARAMETER = re.compile(
    rf"(?i){_ONWARD}|pag|^pg?$|seite|offset|start|skip|from|before|token|since|until|max_?id|updated-max"
)
_PAGE_COUNTER = re.compile(r"(?:page[dn]?|pagina|pag|page(?:no|nr|num|number|index))$")
_PAGE_SIZE = re.compile(r"(?i)per|size|total|max|count|last")
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_NO_LETTER = re.compile(r"[^a-z]")
_URL = re.compile(r"https?://|[/?]")


def _by_name(names: Mapping[Role, Sequence[str]]) -> dict[str, Role]:
    return {name: role for role in names for name in names[role]}


FIELD_ROLES = _by_name(FIELD_NAMES)
_PARAMETER_ROLES = _by_name(_PARAMETER_NAMES)


def plain_letters(name: str) -> str:
    """Returns the one spelling of `nextPage`, `next_page` and `next-page`."""
    return _NO_LETTER.sub("", name.lower())


def field_role(path: Sequence[str]) -> Role | None:
    """Returns the role of the longest usual name that the path ends in, as `meta.links.next` ends in `links.next`."""
    words = [word.lower() for key in path for word in _WORD.findall(key[:200])]
    for start in range(len(words)):
        name = "".join(words[start:])
        if name in FIELD_ROLES and name not in _AMBIGUOUS:
            role = FIELD_ROLES[name]
            leads_back = role is Role.CURSOR and _BACKWARD_FIELD.search(" ".join(words[-2:]))
            return None if leads_back else role
    return None


def parameter_role(name: str, is_confirmed: bool = False) -> Role | None:
    """Returns what a request's parameter does. `is_confirmed` admits names that may also mean something else."""
    letters = plain_letters(name)
    if re.search(r"\d", name) or (letters in _AMBIGUOUS and not is_confirmed):
        return None
    return _PARAMETER_ROLES.get(letters)


def counter_role(name: str) -> Role | None:
    """Tells whether a number in this parameter of a link counts pages or rows. Sites add prefixes to the names."""
    role = parameter_role(name, is_confirmed=True)
    if role in (Role.PAGE, Role.OFFSET):
        return role
    if _PAGE_SIZE.search(name):
        return None
    if _PAGE_COUNTER.search(plain_letters(name)):
        return Role.PAGE
    return Role.OFFSET if plain_letters(name).endswith(("offset", "limitstart", "startrow")) else None


def may_lead_on(path: Sequence[str]) -> bool:
    """Tells whether a field is worth a trial as the way to the next page."""
    written = ".".join(path)
    return bool(_ONWARD_FIELD.search(written)) and not _BACKWARD_FIELD.search(written)


def may_turn_page(parameter: str) -> bool:
    """Tells whether a link that is labelled as the next, and changes this parameter, stays in the same list."""
    return bool(_PAGING_PARAMETER.search(parameter))


def is_url(pointer: object) -> bool:
    """Tells the URL of a next page from a cursor or a number."""
    return isinstance(pointer, str) and bool(_URL.match(pointer))


def parameters_for(key: str) -> list[str]:
    """Returns the parameters for a field's value, the likeliest first, as `pageToken` for `nextPageToken`."""
    if key.lower() == "next":
        return ["cursor", "page", "offset", "next", "_next"]
    own = re.sub(r"(?i)^next[-_]?(.)", lambda found: found[1].lower(), key)
    likeliest = "after" if plain_letters(own) == "endcursor" else own
    return list(dict.fromkeys([likeliest, own, "cursor", "after", key]))
