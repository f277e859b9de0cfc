"""Sends a message to the Apprise URLs in a secret. No error that it gives holds any part of them."""

from __future__ import annotations

import json
import logging
import os
import re
import threading
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any

from ...plugin.runs import variable_of
from .parts import Fits, in_parts

MAX_PARTS = 5
_NTFY = ("ntfy", "ntfys")
_UNLIMITED = ("mailto", "mailtos", "json", "jsons", "xml", "xmls", "form", "forms")
# A chat would make a mention or a disguised link of these.
_ACTIVE = re.compile(r"(?<![\w.])@(?=\w)|<(?=[!@#:/\w])|\](?=\()")
# ntfy makes an attachment of more than 4,096 bytes, and Apprise of more than 8,000 characters of JSON.
_NTFY_BYTES = 4000
_NTFY_JSON = 6500
_COUNTER = 14  # The characters for the number of a part, and for the line break after a title.
_LEAST_ROOM = 60
# Apprise gives a status only in its log. These of HTTP and SMTP may be about the text, and will come again.
_REFUSAL = re.compile(r"^WARNING .*error=4(?!01|04|08|29)\d\d|^DEBUG Socket Exception: \(55\d,", re.M)
_STAND_IN = "The text was refused; see `ifish notify`."
_reading_log = threading.Lock()


class _Answer(Enum):
    TAKEN = auto()
    REFUSED = auto()
    FAILED = auto()


@dataclass
class Delivery:
    """Says how far a message has come. A receiver is known by the place of its URL in the secret."""

    reached: list[int]
    parts_sent: dict[int, int]  # For the receivers that have only the start.
    down: set[int]  # These are not tried, so that they get their messages in order.
    problems: list[str] = field(default_factory=list)
    refusals: list[str] = field(default_factory=list)
    was_tried: bool = False
    is_complete: bool = False


def deliver(
    secret: str,
    title: str,
    text: str,
    reached: Collection[int] = (),
    parts_sent: Mapping[int, int] | None = None,
    down: Collection[int] = (),
) -> Delivery:
    """Blocks until each receiver that lacks the message, and is not down, has been tried."""
    from apprise.utils.parse import parse_urls

    logging.getLogger("apprise").propagate = False
    variable = variable_of(secret)
    value = os.environ.get(variable, "").strip()
    urls = parse_urls(value) or [value]  # type: ignore[no-untyped-call]
    delivery = Delivery(list(reached), dict(parts_sent or {}), set(down))
    for place, url in enumerate(urls):
        if place in delivery.reached or place in down:
            continue
        delivery.was_tried = True
        if value:
            _deliver_to(url, place, variable, title, text, delivery)
        else:
            delivery.problems.append(f"{variable} is not set")
        if place not in delivery.reached:
            delivery.down.add(place)
    delivery.is_complete = bool(value) and all(place in delivery.reached for place in range(len(urls)))
    return delivery


def _deliver_to(url: str, place: int, variable: str, title: str, text: str, delivery: Delivery) -> None:
    from apprise import Apprise

    service: Any = Apprise.instantiate(url)
    if service is None:
        delivery.problems.append(f"URL {place + 1} in {variable} is not one that Apprise knows")
        return
    scheme = url.partition(":")[0].lower()
    receiver = f"the {scheme}:// receiver in {variable}"
    _configure(service, scheme, url)
    parts = _parts(service, scheme, title, text)
    for index in range(delivery.parts_sent.get(place, 0), len(parts)):
        heading = f"{title} [{index + 1}/{len(parts)}]" if len(parts) > 1 else title
        answer = _post(service, heading, parts[index])
        # A receiver that refuses the stand-in too is wrongly set up, and so the message can still arrive.
        if answer is _Answer.REFUSED and _post(service, heading, _STAND_IN) is _Answer.TAKEN:
            delivery.refusals.append(f"{receiver} refused its text")
        elif answer is not _Answer.TAKEN:
            delivery.problems.append(f"{receiver} did not take it")
            return
        delivery.parts_sent[place] = index + 1
    delivery.parts_sent.pop(place, None)
    delivery.reached.append(place)


def _configure(service: Any, scheme: str, url: str) -> None:
    from apprise import NotifyFormat, OverflowMode

    if scheme.startswith("mailto"):
        service.notify_format = NotifyFormat.TEXT
    if scheme not in _UNLIMITED and not re.search(r"[?&;]overflow=", url, re.I):
        service.overflow_mode = OverflowMode.SPLIT


def _parts(service: Any, scheme: str, title: str, text: str) -> list[str]:
    from apprise import OverflowMode

    body = text if scheme in (*_UNLIMITED, *_NTFY) else _ACTIVE.sub("\\g<0>\u200b", text)
    if service.overflow_mode == OverflowMode.UPSTREAM:
        return [body]
    most = MAX_PARTS if service.overflow_mode == OverflowMode.SPLIT else 1
    return in_parts(body, _fits_ntfy if scheme in _NTFY else _fits(service, title), most)


def _fits_ntfy(text: str) -> bool:
    return len(text.encode()) <= _NTFY_BYTES and len(json.dumps(text)) <= _NTFY_JSON


def _fits(service: Any, title: str) -> Fits:
    room: int = service.body_maxlen
    if service.title_maxlen <= 0 or service.overflow_amalgamate_title:
        room -= len(title) + _COUNTER
    return lambda text: len(text) <= max(room, _LEAST_ROOM)


def _post(service: Any, title: str, body: str) -> _Answer:
    from apprise import Apprise, LogCapture, NotifyFormat

    capture: Any = LogCapture
    with _reading_log, capture(level=logging.DEBUG, fmt="%(levelname)s %(message)s") as log:
        if Apprise(service).notify(body, title, body_format=NotifyFormat.TEXT):
            return _Answer.TAKEN
        return _Answer.REFUSED if _REFUSAL.search(log.getvalue()) else _Answer.FAILED
