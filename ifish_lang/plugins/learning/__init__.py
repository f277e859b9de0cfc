"""Specs that learn where to look: the finder, home pages, topics and advisors."""

import os

from ...plugin import Group, Operation, Route, by_name, hookimpl


@hookimpl
def spec_folders() -> list[str]:
    return [os.path.join(os.path.dirname(__file__), "specs")]  # pathlib would slow `ifish --help` down.


@hookimpl
def settings() -> dict[str, list[str]]:
    return {"classifier": ["own-classifier"]}


@hookimpl
def seed_readers() -> dict[str, str]:
    return {"bookmark folders": f"{__name__}.topics.bookmarks:READER"}


@hookimpl
def views() -> dict[str, str]:
    return {"topics": f"{__name__}.web_page:TOPICS"}


@hookimpl
def operations() -> dict[str, Operation]:
    return by_name(
        Operation(
            "topics",
            "Give the tree of topics, and what the advisors have found.",
            f"{__name__}.handlers:topics",
            route=Route(),
            group=Group.READING,
        )
    )
