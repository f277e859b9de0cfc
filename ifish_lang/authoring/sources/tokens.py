"""Tells the credentials in a copied request from its other values, and names a secret for each."""

from __future__ import annotations

import re
from collections.abc import Mapping
from itertools import count
from urllib.parse import unquote, urlsplit

from ...net.jar import site_of
from ...net.login_cookies import looks_random, words_of
from ...net.middleware.secrets import variable_of
from .request_fields import Expression, Pieces

# These are matched against a name's words, in lower case and joined by hyphens.
_CREDENTIAL = re.compile(
    r"(?:token|secret|passw(?:or)?d|pwd|passphrase|auth|authorization|authentication|cookie|jwt|bearer|credentials?"
    r"|signature|csrf|xsrf|nonce|sess(?:ion)?-?(?:id|key)|(?:^|-)(?:pass|sig|hmac|otp)"
    r"|(?:api|access|auth|app|application|client|secret|private|subscription|user|consumer|license|service)-?key)"
    r"(?:-?v?-?\d)?$"
)
_PERHAPS_A_CREDENTIAL = re.compile(
    r"\bkey$|\b\w?sid$|session$|app-?id$|client-?id$|^pin$|token|secret|auth(?!or)|csrf|xsrf"
)
_OF_PAGING = re.compile(
    r"(?!.*(?:access|auth|api|secret|pass|srf)).*(?:pag[ei]|next|cursor|continu|after|before|sync|scroll|marker)"
)
_OF_DATA = re.compile(
    r"(?:^|-)(?:\w*ids?|hash|sha|md|checksum|digest|etag|version|v|build|ref|commit|rev|q|query|search|filter|slug"
    r"|trace\w*|baggage|name|type|address|url|referer|origin|agent|accept|sort|partition)(?:-|$)"
)
_KNOWN_SHAPE = re.compile(
    r"eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*|\b(?:[sr]k_(?:live|test)_|sk-|gh[pousr]_|github_pat_|glpat-|xox[abp]-|AIza)"
    r"(?=[\w-]*\d)[\w-]{16,}|(?<=bot)\d{6,}:[\w-]{30,}"
)
_ONE_WORD = re.compile(r"[\w.+/=~-]{20,}")
# In a header, letters and digits that mingle are a token, however short. `v2` and `utf8` only end in a digit.
_SHORT_CODE = re.compile(r"(?=.*[A-Za-z])(?=.*\d[-_]?[A-Za-z]|.*\d{3})[\w+=-]{5,}", re.ASCII)
_OF_THE_CLIENT = re.compile(
    r"lang|locale|platform|device|model|region|zone|date|time|range|encoding|charset|screen|requested-with|^content-"
)
_WORD_OR_DATE = re.compile(r"[A-Za-z]{,15}|[a-z]+_[a-z]+|.{,5}|\d{4}[-/][\d/-]{2,5}")
_ID = re.compile(r"(?i)[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}|[\da-f]{24}|0x[\da-f]+")
_BEFORE_A_KEY = re.compile(r"(?:v\d+|api|keys?|tokens?|api-?key)/")
_FLAGS = ("true", "false", "null", "none", "undefined", "0", "1")
_SHORTEST_ELSEWHERE = 8  # A shorter value may turn up in another field by chance.


def names_a_credential(name: str) -> bool:
    return bool(_CREDENTIAL.search(words_of(name)))


def is_credential(name: str, value: str, is_header: bool = False) -> bool:
    """Judges a value by its name and its looks. The name of a path's segment ends with a slash."""
    if not value or value.lower() in _FLAGS:
        return False
    is_random = bool(_ONE_WORD.fullmatch(value)) and looks_random(value)
    if name.endswith("/"):
        return is_random and bool(_BEFORE_A_KEY.fullmatch(name.lower()))
    words = words_of(name)
    if _OF_PAGING.match(words):
        return False
    if names_a_credential(name):
        return True
    if _PERHAPS_A_CREDENTIAL.search(words):
        # A word, as in `sort_key=name`, would be masked in every reply.
        is_usual_place = is_header or words in ("key", "appid", "app-id")
        return not _WORD_OR_DATE.fullmatch(value) or (is_usual_place and len(value) > 7)
    if (
        is_header
        and may_be_a_credential(name, value)
        and (_SHORT_CODE.fullmatch(value) or _is_no_word(value))
    ):
        return True
    return is_random and not _OF_DATA.search(words) and (is_header or not _ID.fullmatch(value))


def may_be_a_credential(header: str, value: str) -> bool:
    """Tells whether a header has one word, under a name that does not say what it is."""
    words = words_of(header)
    is_explained = _OF_THE_CLIENT.search(words) or _OF_DATA.search(words) or _OF_PAGING.match(words)
    return bool(re.fullmatch(r"[\w+=.-]{4,}", value)) and value.lower() not in _FLAGS and not is_explained


def _is_no_word(value: str) -> bool:
    """Tells whether letters are random, in that they change their case too often or have too few vowels."""
    if not re.fullmatch("[A-Za-z]{6,}", value):
        return False
    changes = len(re.findall("[a-z][A-Z](?![a-z]{2})", value))
    return changes > 1 or 7 * len(re.findall("(?i)[aeiouy]", value)) < len(value) - 2


class Tokens:
    """Finds the credentials of one request. `values` holds them by the names of their secrets."""

    def __init__(self, url: str, known: Mapping[str, str]) -> None:
        # A secret is pinned to one origin, so two sites in one fish need two names.
        site = site_of(urlsplit(url).hostname or "").partition(".")[0]
        self._prefix = f"{words_of(site).replace('-', '_')}_" if re.match("[a-z][^:]*$", site) else ""
        self.values = dict(known)
        self._places = {name: f"the command's ${name.upper()}" for name in known}
        self._cookies: dict[str, str] = {}
        self.used: set[str] = set()

    def secret(self, name: str, value: str, place: str) -> Expression:
        """Returns the secret that holds this value. `place` tells the user where it came from."""
        value = value.strip()
        known = next((secret for secret, held in self.values.items() if held == value), None)
        if known is None:
            stem = self._prefix + re.sub(r"^x_|^(?=\d|$)", "", words_of(name).replace("-", "_"))
            stem = stem if stem[:1].isalpha() else f"token_{stem}".rstrip("_")
            names = (stem if number == 1 else f"{stem}_{number}" for number in count(1))
            known = next(each for each in names if each not in self.values)
            self.values[known] = value
            self._places[known] = place
        self.used.add(known)
        return Expression(f"secrets.{known}")

    def note_cookies(self, header: str) -> None:
        """Notes the cookies that a script may have copied into other fields."""
        for name, _, value in (pair.strip().partition("=") for pair in header.split(";")):
            if looks_random(value) and (is_credential(name, value) or len(value) >= 16):
                self._cookies[unquote(value)] = name

    def within(self, text: str) -> Pieces:
        """Returns the text with a secret in the place of each credential that is known, or plainly is one."""
        known = {
            value for value in self.values.values() if len(value) >= _SHORTEST_ELSEWHERE or value == text
        }
        known |= {*self._cookies, *_KNOWN_SHAPE.findall(text)}
        present = sorted((value for value in known if value in text), key=len, reverse=True)
        if not present:
            return [text]
        pieces: list[str | Expression] = []
        for number, piece in enumerate(re.split(f"({'|'.join(map(re.escape, present))})", text)):
            if number % 2:
                cookie = self._cookies.get(piece)
                place = (
                    f"the value of the cookie {cookie}"
                    if cookie
                    else f"the token that starts with {piece[:3]}"
                )
                pieces.append(self.secret(cookie or "token", piece, place))
            elif piece:
                pieces.append(piece)
        return pieces

    def advice(self) -> list[str]:
        """Returns a note that names the variables to set."""
        lines = [f"  {variable_of(name)}: {self._places[name]}" for name in self.values if name in self.used]
        heading = (
            "The request's credentials are written nowhere. Before you run the spec, set these variables:"
        )
        return ["\n".join([heading, *lines])] if lines else []
