"""Sends a message to the Apprise URLs in a secret. No error that it gives holds any part of them."""

from __future__ import annotations

import logging
import os
import re
from collections.abc import Collection
from typing import Any

from .middleware.secrets import variable_of

_VERBATIM = ("mailto", "mailtos", "json", "jsons", "xml", "xmls", "form", "forms", "ntfy", "ntfys")
# A chat would make a mention or a disguised link of these.
_ACTIVE = re.compile(r"(?<![\w.])@(?=\w)|<(?=[!@#:/\w])|\](?=\()")


def deliver(
    secret: str, title: str, text: str, reached: Collection[int] = ()
) -> tuple[list[int], str | None]:
    """Blocks. Gives the places of the URLs that have the message by now, and what is wrong with the others."""
    from apprise import Apprise, NotifyFormat, OverflowMode
    from apprise.utils.parse import parse_urls

    logging.getLogger("apprise").propagate = False
    variable, done, problems = variable_of(secret), list(reached), []
    if not (value := os.environ.get(variable, "").strip()):
        return done, f"{variable} is not set"
    for place, url in enumerate(parse_urls(value) or [value]):  # type: ignore[no-untyped-call]
        if place in done:
            continue
        service: Any = Apprise.instantiate(url)
        if service is None:
            problems.append(f"URL {place + 1} in {variable} is not one that Apprise knows")
            continue
        scheme = url.partition(":")[0].lower()
        if scheme.startswith("mailto"):
            service.notify_format = NotifyFormat.TEXT
        elif scheme not in _VERBATIM:
            service.overflow_mode = OverflowMode.SPLIT
        body = text if scheme in _VERBATIM else _ACTIVE.sub("\\g<0>\u200b", text)
        if Apprise(service).notify(body, title, body_format=NotifyFormat.TEXT):
            done.append(place)
        else:
            problems.append(f"the {scheme}:// receiver in {variable} did not take it")
    return done, "; ".join(problems) or None
