"""Lists the names that a Hy spec has without importing them."""

from ...content.response import Response
from ...core.errors import Failure, Retry, Skip
from ...core.rule import default_error_handler
from .crawling import read_page, seed_origins
from .observing import (
    answers_to,
    ask,
    asked,
    chunks,
    counts,
    find_chunk,
    install,
    link,
    rank_questions,
    record_counts,
    rule_stats,
    sample,
    set_interest,
    set_interests,
    set_state,
    state,
    uninstall,
)
from .primitives import (
    announce_and_link,
    announce_new_infochunk,
    infochunk_data,
    infochunk_types,
    make_infochunk,
    simple_type_precondition,
)
from .rules import emit, fetch, joined, reject, secret, var
from .sdks import http_client

# How Hy spells infochunk/data and infochunk/types in Python.
hyx_infochunkXsolidusXdata = infochunk_data
hyx_infochunkXsolidusXtypes = infochunk_types

__all__ = [
    "Failure",
    "Response",
    "Retry",
    "Skip",
    "announce_and_link",
    "announce_new_infochunk",
    "answers_to",
    "ask",
    "asked",
    "chunks",
    "counts",
    "default_error_handler",
    "emit",
    "fetch",
    "find_chunk",
    "http_client",
    "hyx_infochunkXsolidusXdata",
    "hyx_infochunkXsolidusXtypes",
    "install",
    "joined",
    "link",
    "make_infochunk",
    "rank_questions",
    "read_page",
    "record_counts",
    "reject",
    "rule_stats",
    "sample",
    "secret",
    "seed_origins",
    "set_interest",
    "set_interests",
    "set_state",
    "simple_type_precondition",
    "state",
    "uninstall",
    "var",
]
