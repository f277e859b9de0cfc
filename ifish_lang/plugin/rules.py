"""Offers what the Python half of a plug-in's rules may import.

It has the functions that a Hy spec has without an import, where a pack needs them in Python too, and those that
only a pack needs. Most of them work only while a rule runs.
"""

from ..content import markup, urls
from ..content.html import visible_text
from ..content.page import Page
from ..content.response import Response
from ..core.decisions import Decision, Terms
from ..core.errors import Failure, InvalidValue, Retry, Skip, did_you_mean
from ..core.infochunk import Infochunk
from ..core.letters import UNDECOMPOSED
from ..core.values import Json, as_text, brief, digest
from ..engine.record.interest import DECAY
from ..lang.api.crawling import normal_url, read_page, read_page_untracked, seed_origins
from ..lang.api.observing import (
    answers_to,
    ask,
    asked,
    chunks,
    counts,
    decide,
    decisions_of,
    find_chunk,
    paths_to_asked,
    rank_questions,
    reapply,
    record_sources,
    set_interest,
    set_interests,
    set_state,
    state,
    states,
)
from ..lang.api.rules import emit, fetch, memory, reject, secret, setting, var
from ..lang.spec.fingerprint import fingerprint

__all__ = [
    "DECAY",
    "UNDECOMPOSED",
    "Decision",
    "Failure",
    "Infochunk",
    "InvalidValue",
    "Json",
    "Page",
    "Response",
    "Retry",
    "Skip",
    "Terms",
    "answers_to",
    "as_text",
    "ask",
    "asked",
    "brief",
    "chunks",
    "counts",
    "decide",
    "decisions_of",
    "did_you_mean",
    "digest",
    "emit",
    "fetch",
    "find_chunk",
    "fingerprint",
    "markup",
    "memory",
    "normal_url",
    "paths_to_asked",
    "rank_questions",
    "read_page",
    "read_page_untracked",
    "reapply",
    "record_sources",
    "reject",
    "secret",
    "seed_origins",
    "set_interest",
    "set_interests",
    "set_state",
    "setting",
    "state",
    "states",
    "urls",
    "var",
    "visible_text",
]
