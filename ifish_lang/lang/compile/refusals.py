"""Recognises a JSON reply that has the status 200, and yet says that the server will not answer."""

from __future__ import annotations

import contextlib
import re

from ...content.response import Response
from ...core.errors import Failure
from ...core.values import encode

_LONGEST_REFUSAL = 2000
_TELLING_KEY = re.compile(r"error|^(?:message|msg|status|detail|reason|note|info|information)$", re.I)
# These are about the account or the server. Words such as "not found" are about the input, and mean a miss.
_REFUSAL = re.compile(
    r"""
    (?:quota|limit|credits?|balance) [^.,"]{0,30} (?:exceeded|reached|exhausted|used\ up)
    | (?:exceeded|reached|over) [^.,"]{0,30} (?:quota|limit\b)
    | rate.?limit | too.many.requests | "quota"
    | (?:out.of|insufficient|not.enough|no.more) . (?:credit|funds|balance|quota)
    | (?:invalid|expired|missing) . (?:api.?|access.)? (?:key|token) | unauthori[sz]ed
    | (?:service|temporarily) . unavailable | internal.(?:server.)?error | try.again.later
    """,
    re.I | re.X,
)


def is_refusal(response: Response) -> bool:
    body = None
    if response.format == "json" and len(response.content) <= _LONGEST_REFUSAL:
        with contextlib.suppress(Failure):
            body = response.json()
    fields = body.items() if isinstance(body, dict) else ()
    return any(_TELLING_KEY.search(key) and _REFUSAL.search(encode(value)) for key, value in fields)
