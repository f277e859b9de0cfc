"""Runs drafts in a scratch fish, so that teaching asks a site just as a run will."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from ...content import urls
from ...content.forms.logins import is_login_page
from ...content.response import Response
from ...core.errors import Failure, UsageError
from ...core.values import Json, brief, decode, encode
from ...lang.compile.program import Program
from ...lang.spec.model import AGENT, YAML, Source
from ...net.middleware.secrets import variable_of
from ...runtime.loader import Loader
from ..trial import Outcome, attempt
from ..writer import write_yaml
from .draft import ServiceDraft
from .walls import how_to_log_in

HOPS = 12  # One page may take so many requests, with its redirects.
_SERVICE = "page"
_ANY_OUTPUT = {"output": {"type": "page", "value": "."}}


class Fetcher:
    """Fetches pages for teaching.

    `access` holds the keys that every service of the site needs, such as a login's `auth`.
    """

    def __init__(
        self, allowed: Sequence[str] = (), budget: int | None = None, by_agent: bool = False
    ) -> None:
        self._spec_name = f"{AGENT}:taught" if by_agent else "./taught.yaml"
        self.requests = 0
        self._budget = budget  # It limits the requests of all drafts together.
        self.access: dict[str, Json] = {}
        self.allowed = list(allowed)
        self._loader = Loader(Path.cwd())
        self._last_replay: tuple[tuple[str, list[Response]], Outcome] | None = None

    def page(self, url: str) -> Response:
        """Returns the reply to a plain GET, after any redirects."""
        return self.fetch(ServiceDraft({"request": literal_url(url)}))[-1]

    def last_reply(self, url: str) -> Response:
        """Returns the reply to a plain GET, even if that is an error. Raises Failure if there is none."""
        outcome = self.attempt(ServiceDraft({"request": literal_url(url), "paginate": "none", **_ANY_OUTPUT}))
        if not outcome.exchanges or outcome.exchanges[-1][1].location:
            raise Failure(outcome.error or "there was no answer")
        return outcome.exchanges[-1][1]

    def fetch(self, draft: ServiceDraft) -> list[Response]:
        """Returns the draft's first page, after the replies that led to it. Raises Failure if there is none."""
        outcome = self.attempt(draft.with_keys({"paginate": "none", **_ANY_OUTPUT}))
        replies = [response for _, response in outcome.exchanges]
        is_refused = bool(replies) and replies[-1].status in (401, 403)
        if is_refused and draft.secrets:
            raise Failure(
                f"{replies[-1].summary()}\nIts token or cookie may have expired; copy the request again."
            )
        if is_refused and "auth" not in self.access | draft.keys:
            raise Failure(f"{replies[-1].summary()}\nIt may want a login. {how_to_log_in()}")
        if outcome.error or not replies or replies[-1].status >= 300:
            raise Failure(outcome.error or (replies[-1].summary() if replies else "there was no answer"))
        return replies

    def is_refused(self, draft: ServiceDraft) -> bool:
        """Tells whether the server answers the draft's request with a demand for credentials."""
        outcome = self.attempt(draft.with_keys({"paginate": "none", **_ANY_OUTPUT}))
        return any(reply.status in (401, 403) or is_login_page(reply) for _, reply in outcome.exchanges[-1:])

    def attempt(
        self, draft: ServiceDraft, replies: Sequence[Response] | None = None, requests: int = HOPS
    ) -> Outcome:
        """Applies a draft that has an `output` to its input. Given replies, it asks no server."""
        if replies is None:
            return self._attempt(draft, None, requests)
        # Several steps of teaching read the first page with the same output, and a large page takes long to read.
        keys = {name: value for name, value in draft.keys.items() if (name, value) != ("paginate", "none")}
        asked = (encode([self.access | keys, draft.input]), list(replies))
        if self._last_replay is None or self._last_replay[0] != asked:
            self._last_replay = (asked, self._attempt(draft, replies, requests))
        outcome = self._last_replay[1]
        return replace(outcome, found=decode(encode(outcome.found)))

    def _attempt(self, draft: ServiceDraft, replies: Sequence[Response] | None, requests: int) -> Outcome:
        program = self.program({"services": {_SERVICE: self.access | draft.keys}})
        with holding(draft.secrets):
            return self.apply(program, _SERVICE, draft.input, replies, requests)

    def program(self, spec: dict[str, Json]) -> Program:
        """Compiles the data of a spec. Raises SpecError."""
        source = Source(self._spec_name, YAML, write_yaml(spec), "taught.yaml")
        return self._loader.build([], {}, [source]).program

    def apply(
        self,
        program: Program,
        name: str,
        value: Json,
        replies: Sequence[Response] | None,
        requests: int = HOPS,
    ) -> Outcome:
        """Applies one service of a program."""
        left = None if self._budget is None else max(self._budget - self.requests, 0)
        outcome = attempt(self._loader, program, {}, name, value, replies, None, self.allowed, requests, left)
        self.requests += outcome.requests if replies is None else 0
        return outcome


def literal_url(url: str) -> str:
    """Returns a web address in normal form, as a template that gives just that address."""
    normal = urls.resolve_link(url.strip(), None)
    if not (normal and urls.is_web(normal)):
        raise UsageError(f"'{brief(url)}' is no web address; it must start with http:// or https://")
    return normal.replace("{", "%7B").replace("}", "%7D")


def literal_text(text: str) -> str:
    """Returns a template that gives just this text."""
    return text.replace("{", "{{ '{' }}")


@contextlib.contextmanager
def holding(secrets: Mapping[str, str]) -> Iterator[None]:
    """Sets the secrets for this process, for as long as the block lasts."""
    variables = {variable_of(name): value for name, value in secrets.items()}
    earlier = {name: os.environ[name] for name in variables if name in os.environ}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in variables:
            del os.environ[name]
        os.environ.update(earlier)
