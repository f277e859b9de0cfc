"""Offers the fish to a rule's context on a worker. What it lacks, it asks of the owner."""

from __future__ import annotations

import asyncio
import contextlib
import threading
from collections.abc import Sequence
from functools import partial
from typing import Any

from ...content.read_ahead import read_pdf_ahead
from ...content.response import Response
from ...core.context import Timeouts, reading_types
from ...core.errors import UsageError
from ...core.infochunk import Fact, Infochunk, Link
from ...core.rule import ErrorHandler
from ...core.types import Types
from ...lang.api.threaded import LoopThread
from ...lang.compile.parsing import parse
from ...lang.compile.program import Program
from ...lang.spec.model import Source, Spec
from ...net.schemes import Schemes
from .channel import Channel, OwnerNeeded
from .fetching import Fetches
from .messages import Head, Setup

KEPT_RESPONSES = 200
_KEPT_BYTES = 64 * 2**20


class WorkerEnvironment(LoopThread):
    types: Types

    def __init__(self, channel: Channel, timeouts: Timeouts, nearby: bool) -> None:
        super().__init__(timeouts)
        self._channel = channel
        self.event_loop = asyncio.get_running_loop()
        self.fetches = Fetches(channel, nearby, self.keep)
        self.send = self.fetches.send
        self.program = Program([], {})
        self._specs: dict[Source, Spec] = {}
        self._kept: dict[int, tuple[Response, int]] = {}  # Each has its size, and the oldest is first.
        self._kept_bytes = 0
        self._keeping = threading.Lock()

    def __getattr__(self, name: str) -> Any:
        """Sends a rule to the owner if it wants anything else, such as a secret or the whole fish."""
        raise OwnerNeeded

    def load(self, setup: Setup) -> list[str]:
        """Compiles the specs, and returns why any did not load. Their rules are then missing here."""
        self._specs = {source: self._specs.get(source) or parse(source) for source in setup.sources}
        specs = self._specs.values()
        self.program = Program([], {})
        with contextlib.suppress(UsageError):
            self.program = Program([s for s in specs if not s.problems], setup.overrides, (), setup.disabled)
        for rule in self.program.rules.values():
            rule.error_handler = partial(_unless_missing, rule.error_handler)
        self.types = self.program.types.types
        self.vars = self.program.vars
        self.media = self.program.extensions.media
        self.seed_origins = setup.seed_origins
        self.asked_origins = setup.asked_origins
        self.named_files = setup.named_files
        self.accepts = setup.accepts
        self.schemes = Schemes(self.program.extensions.schemes, setup.folders)
        return [f"{p.file}:{p.line}: {p.message}" for spec in specs for p in spec.problems[:1]]

    def _ask(self, name: str, *arguments: Any) -> Any:
        return self._channel.begin(name, *arguments).result()

    def notice(self, text: str) -> None:
        self._channel.tell("notice", text)

    async def read_ahead(self, response: Response) -> None:
        """Reads only PDFs ahead, which would hold up the loop. With one core, a worker gains nothing else."""
        await read_pdf_ahead(response, self.media)

    def keep(self, response: Response) -> Response:
        """Keeps the response, so that the rules on it share one parse."""
        if response.id is not None:
            size = 0 if response.dropped else len(response.content)
            with self._keeping:
                self._kept_bytes += size - self._kept.pop(response.id, (None, 0))[1]
                self._kept[response.id] = (response, size)
                while len(self._kept) > KEPT_RESPONSES or self._kept_bytes > _KEPT_BYTES:
                    self._kept_bytes -= self._kept.pop(next(iter(self._kept)))[1]
        return response

    def response(self, head: Head) -> Response:
        number = head.fields["id"]
        if kept := self._kept.get(number):
            return head.onto(kept[0])
        return head.with_body(lambda: self._ask("body", number))

    def stored_response(self, number: int) -> Response:
        if kept := self._kept.get(number):
            return kept[0]
        response = self.response(self._ask("head", number))
        return self.keep(response) if response.stored_body else response

    def chunk(self, fact: Fact) -> Infochunk:
        return Infochunk._of(fact, self)

    def types_of(self, fact: Fact) -> Sequence[str]:
        return list(self._ask("types", fact.chunk, reading_types(fact)))

    def applied_to(self, fact: Fact) -> dict[str, float]:
        return dict(self._ask("applied", fact))

    def links_into(self, fact: Fact) -> Sequence[Link]:
        return self._links(fact, True)

    def links_out_of(self, fact: Fact) -> Sequence[Link]:
        return self._links(fact, False)

    def _links(self, fact: Fact, inward: bool) -> list[Link]:
        return [
            Link(source and self.chunk(source), rule, self.chunk(target), *rest)
            for source, rule, target, *rest in self._ask("links", fact, inward)
        ]

    def responses_of(self, fact: Fact) -> Sequence[Response]:
        if fact.evidence is None:
            return []
        if fact.type in self.program.types.types.documents:
            return [self.stored_response(fact.evidence)]
        return list(map(self.response, self._ask("heads", fact)))


def _unless_missing(handler: ErrorHandler, error: Exception, chunk: Infochunk) -> str | None:
    if isinstance(error, (FileNotFoundError, ImportError)):  # The owner's machine may have it.
        raise OwnerNeeded
    return handler(error, chunk)
