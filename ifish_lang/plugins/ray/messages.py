"""Defines what travels between the owner and its workers, beside results."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields
from operator import attrgetter
from typing import Any, NamedTuple

from ...content.response import Response
from ...core.infochunk import Fact
from ...core.values import Json
from ...core.work import ApplicationRow, Task
from ...lang.spec.model import Source

_of_fact = attrgetter(*(field.name for field in fields(Fact)))
_OF_RESPONSE = (
    "id",
    "fetched",
    "checked",
    "dropped",
    "stored_body",
    "sets_cookie",
    "new_cookies",
    "asked_with",
)


class Setup(NamedTuple):
    """Holds all that a worker needs to compile the fish's rules. It reads no file of the owner's."""

    sources: Sequence[Source]
    overrides: Mapping[str, Json]
    disabled: Sequence[str]
    seed_origins: frozenset[str]
    asked_origins: frozenset[str]
    named_files: frozenset[str]
    folders: Sequence[str]
    accepts: bool | str


class Order(NamedTuple):
    """Holds a job, with its rule by name."""

    rule: str
    rule_version: str
    fact: Fact
    task: Task
    previous: ApplicationRow | None
    version: str
    started: float

    def __reduce__(self) -> tuple[Any, ...]:
        """Gives plain tuples, which are pickled several times as fast."""
        rule, rule_version, fact, task, *rest = self
        return _order, (rule, rule_version, _of_fact(fact), tuple(task), *rest)


def _order(rule: str, rule_version: str, fact: tuple[Any, ...], task: tuple[Any, ...], *rest: Any) -> Order:
    return Order(rule, rule_version, Fact(*fact), Task(*task), *rest)


class Opinion(NamedTuple):
    """Holds what a request's checks make of a response."""

    verdict: str | BaseException
    wants_body: bool


class Head(NamedTuple):
    """Holds a response without its body, which travels only to where it is missing."""

    url: str
    status: int
    headers: dict[str, str]
    method: str
    fields: dict[str, Any]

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


Reply = tuple[Head, bytes, Opinion]
