"""What travels between the owner and its workers."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from ..content.response import Response
from ..core.context import Application
from ..core.infochunk import Fact
from ..core.storage import ApplicationRow, Task
from ..core.values import Json
from ..lang.spec.model import Source

_PROGRESS = ("started", "asked", "since", "cursor", "evidence", "detail", "paging", "cut_short")
_FINDINGS = ("emissions", "ratings", "rejects")
_OF_RESPONSE = ("id", "fetched", "checked", "dropped", "stored_body", "sets_cookie")

Fields = dict[str, Any]


class Setup(NamedTuple):
    """All that a worker needs to compile the fish's rules. It reads no file of the owner's."""

    sources: Sequence[Source]
    overrides: Mapping[str, Json]
    disabled: Sequence[str]
    seed_origins: frozenset[str]
    named_files: frozenset[str]
    folders: Sequence[str]


class Job(NamedTuple):
    number: int
    rule: str
    version: str
    fact: Fact
    task: Task
    previous: ApplicationRow | None
    progress: Fields
    requests: int


class Opinion(NamedTuple):
    """What a request's own functions make of a response."""

    verdict: str | BaseException
    size: int | None


def progress_of(application: Application) -> Fields:
    return {name: getattr(application, name) for name in _PROGRESS}


def findings_of(application: Application) -> Fields:
    return progress_of(application) | {name: getattr(application, name) for name in _FINDINGS}


class Head(NamedTuple):
    """A response without its body, which travels only to where it is missing."""

    url: str
    status: int
    headers: dict[str, str]
    method: str
    fields: Fields

    @classmethod
    def of(cls, response: Response) -> Head:
        fields = {name: getattr(response, name) for name in _OF_RESPONSE}
        return cls(response.url, response.status, dict(response.headers), response.method, fields)

    def with_body(self, content: bytes | Callable[[], bytes]) -> Response:
        return self.onto(Response(self.url, self.status, self.headers, content, self.method))

    def onto(self, response: Response) -> Response:
        response.headers.update(self.headers)
        vars(response).update(self.fields)
        return response
