"""The ways in which a reply breaks, and how plainly each one shows."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import Enum

from support import redirect, reply


class Sign(Enum):
    ERROR = "Any reader can tell."
    BROKEN = "A reader that has seen the sound reply can tell."
    NONE = "The reply is well formed."


@dataclass(frozen=True)
class Fault:
    """It strikes the page or detail at the place `at`, or without one all. It passes when the run ends."""

    kind: str
    target: str = "item"
    at: int | None = None
    once: bool = False


@dataclass(frozen=True)
class Breakage:
    """`spoil` takes a page, and gives another page or a finished reply."""

    spoil: Callable
    in_json: Sign
    in_html: Sign
    is_for_lists: bool = False

    def sign(self, media):
        return self.in_json if media == "json" else self.in_html


def _always(*arguments, **keywords):
    return lambda page: reply(*arguments, **keywords)


def _renamed(part):
    return lambda page: replace(page, names=replace(page.names, **{part: "other"}))


def _cut_off(page):
    """The connection closes before the stated length has come."""
    status, headers, body = page.written()
    return status, headers | {"Content-Length": len(body), "Connection": "close"}, body[: len(body) // 2]


def _truncated(page):
    """The stated length is that of the stump. HTML ends after its first row."""
    status, headers, body = page.written()
    if page.media == "json":
        return status, headers, body[: len(body) // 2]
    head, end, _ = body.partition(b"</li>")
    return status, headers, head + end


def _other_media(page):
    return reply("<h1>Shop</h1>" if page.media == "json" else {"message": "Shop"})


def _bare(text):
    return _always(text.encode(), type="application/json")


def _null_rows(page):
    return reply({page.names.rows: None})


def _repeated(page):
    """A cache gives the first page in place of this one."""
    return page.first


ERROR, BROKEN, NONE = Sign
BREAKAGES = {
    "500": Breakage(_always("Sorry", 500), ERROR, ERROR),
    "503": Breakage(_always("Busy", 503), ERROR, ERROR),
    "403": Breakage(_always("Forbidden", 403), ERROR, ERROR),
    "cut off": Breakage(_cut_off, ERROR, ERROR),
    "404": Breakage(_always("Not found", 404), BROKEN, BROKEN),
    "to home": Breakage(lambda page: redirect("/"), BROKEN, BROKEN),
    "to login": Breakage(lambda page: redirect("/login"), BROKEN, BROKEN),
    "zero bytes": Breakage(lambda page: (*page.written()[:2], b""), BROKEN, BROKEN),
    "other media": Breakage(_other_media, BROKEN, BROKEN),
    "null": Breakage(_bare("null"), BROKEN, BROKEN),
    "bare []": Breakage(_bare("[]"), NONE, BROKEN),
    "null rows": Breakage(_null_rows, BROKEN, BROKEN),
    "error object": Breakage(_always({"error": "Try again later"}), BROKEN, BROKEN),
    "maintenance": Breakage(_always("<h1>Back soon</h1>"), BROKEN, NONE),
    "truncated": Breakage(_truncated, BROKEN, NONE),
    "rows renamed": Breakage(_renamed("rows"), BROKEN, NONE),
    "field renamed": Breakage(_renamed("field"), BROKEN, BROKEN),
    "no rows": Breakage(lambda page: replace(page, rows=[]), NONE, NONE),
    "link renamed": Breakage(_renamed("link"), NONE, NONE, is_for_lists=True),
    "no link": Breakage(lambda page: replace(page, link=None), NONE, NONE, is_for_lists=True),
    "a row short": Breakage(lambda page: replace(page, rows=page.rows[1:]), NONE, NONE, is_for_lists=True),
    "empty list": Breakage(
        lambda page: replace(page, rows=[], total=0, link=None), NONE, NONE, is_for_lists=True
    ),
    "repeated": Breakage(_repeated, NONE, NONE, is_for_lists=True),
}
EXPIRED = "session expired"  # This spoils no reply: the fish has only to log in again.
