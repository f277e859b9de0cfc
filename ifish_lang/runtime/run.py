"""One run: the loop with its client and its inbox."""

from __future__ import annotations

import asyncio
import contextlib
import math
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from typing import Any

import uvloop

from ..content import urls
from ..core.errors import StoreError
from ..core.loop import PATIENCE, Loop
from ..core.units import timestamp
from ..core.values import Json, encode
from ..lang.spec.limits import overridden
from ..net.client import Client, active_client
from ..net.guard import Guard
from ..net.middleware.politeness import Hosts
from ..net.middleware.secrets import Secrets
from ..runtime.progress import Summary
from ..store.db.locks import Inbox
from . import control
from .environment import fulfil
from .progress import Progress
from .runtime import Runtime
from .watcher import Watcher


@dataclass(frozen=True)
class Options:
    limits: Mapping[str, object] = field(default_factory=dict)
    offline: bool = False
    refresh: bool = False
    retry_failed: bool = False
    stay: bool = False
    ray: bool | str = False  # or the address of a cluster
    workers: int | None = None


class Run:
    client_class = Client

    def __init__(self, runtime: Runtime, options: Options, started: float) -> None:
        self.runtime, self._options, self._started = runtime, options, started
        self._inbox = Inbox(runtime.db)
        self._hosts = Hosts(runtime.ledger.limits, options.offline, runtime.db.meta("parked", {}))
        self._client = self.client_class(runtime.store.responses, self._hosts, runtime.events.notice)
        pins = runtime.db.meta("pins", {})
        self._client.secrets = Secrets(pins, lambda: runtime.db.set_meta("pins", pins))
        self.loop = Loop(runtime.ledger, self._control, options.stay, timers=not options.offline)
        self._calls: deque[tuple[Future[Any], Callable[[], Any]]] = deque()
        self._calls_lock = threading.Lock()
        self._over = False
        self._progress = Progress(runtime, self.loop, self._hosts, started)
        self._budgets = 1  # resuming a run that has spent its requests grants as many again
        self._watcher = Watcher(runtime) if options.stay else None

    def execute(self) -> Summary:
        with asyncio.Runner(loop_factory=uvloop.new_event_loop) as runner, self._stopping_on_signals():
            world = self.runtime.world
            world.event_loop, world.thread = runner.get_loop(), threading.get_ident()
            try:
                return runner.run(self._main())
            finally:
                with self._calls_lock:
                    self._over, world.thread = True, None
                for future, _ in self._calls:
                    future.cancel()

    def submit(self, function: Callable[[], Any]) -> Future[Any]:
        """Has the loop call the function between two turns. Cancelled if the run ends first."""
        future: Future[Any] = Future()
        with self._calls_lock:
            if self._over:
                future.cancel()
                return future
            self._calls.append((future, function))
            if self.runtime.world.thread:
                self.runtime.world.event_loop.call_soon_threadsafe(self.loop.poll_now)
        return future

    @contextlib.contextmanager
    def _stopping_on_signals(self) -> Iterator[None]:
        def stop(number: int, _: object) -> None:
            if self.loop.stopped and number == signal.SIGINT:
                raise KeyboardInterrupt
            self.loop.stopped = "interrupted"  # seen within one poll

        in_main = threading.current_thread() is threading.main_thread()
        before = {
            number: signal.signal(number, stop) for number in (signal.SIGINT, signal.SIGTERM) if in_main
        }
        try:
            yield
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)

    async def _main(self) -> Summary:
        runtime, db = self.runtime, self.runtime.db
        active_client.set(self._client)
        number = db.next_id("run")
        db.write("INSERT INTO run VALUES (?, ?, NULL, NULL)", (number, self._started))
        runtime.ledger.agenda.gate, runtime.on_change = self._hosts, self._adopt
        self._adopt()
        self._order_extra_work()
        for name in runtime.build.dormant if runtime.build else ():
            runtime.events.notice(
                f"{name} lies dormant: it was made of objects in an earlier process. Define it again to wake it"
            )
        for place, until in self._hosts.parked().items():
            if until > time.time() + PATIENCE:
                runtime.events.notice(f"{place} is parked until {timestamp(until)}, as it asked")
        try:
            await self.loop.run()
        finally:
            runtime.on_change = lambda: None
            await self._client.close()
        summary = self._progress.record(self.loop.stopped or "done")
        if self.loop.stopped == "done":
            runtime.store.responses.drop_fleeting(self.loop.settled_until)
        db.set_meta("parked", self._hosts.parked())
        db.write(
            "UPDATE run SET ended = ?, summary = ? WHERE id = ?",
            (time.time(), encode(asdict(summary)), number),
        )
        runtime.commit()
        return summary

    def _adopt(self) -> None:
        """Brings the loop and the client in line with the program."""
        runtime, ledger = self.runtime, self.runtime.ledger
        program, rules = runtime.program, ledger.book.rules
        self.loop.recall(lambda rule: rule.id not in rules or rules[rule.id].version != rule.version)
        limits = overridden(program.limits, self._options.limits)
        if limits.max_requests is not None:
            limits = replace(limits, max_requests=limits.max_requests * self._budgets)
        ledger.limits = self._hosts.limits = limits
        ledger.agenda.favour_yield = (
            ledger.limits.max_requests is not None or ledger.limits.duration is not None
        )
        self._client.guard = Guard(runtime.db.meta("allowed", []), runtime.world.seed_origins)
        self._client.schemes = runtime.world.schemes
        self._client.introduce(str(program.vars.get("contact") or ""))
        self._hosts.forget_rules()
        for definition in program.definitions.values():
            if place := definition.request and urls.endpoint(definition.request.origin or ""):
                self._hosts.expect(definition.rule, place)
        for rule in rules.values():
            runtime.store.tasks.release(rule, ledger.limits)
        ledger.agenda.load()

    def _order_extra_work(self) -> None:
        store, ledger = self.runtime.store, self.runtime.ledger
        if self._options.refresh:
            store.db.set_meta("refreshed", store.now())
            store.tasks.put_overdue_first()
            ledger.agenda.load()
            for rule in ledger.book.rules.values():
                if rule.service:
                    ledger.book.states[rule.id].fresh = store.now()
                    store.rescan(ledger.book.states[rule.id])
        if self._options.retry_failed:
            for fact_id, rule_id in store.records.failed():
                fact = store.facts.get(fact_id)
                if rule_id in ledger.book.rules and fact.retired is None:
                    ledger.offer(
                        ledger.book.rules[rule_id], fact, store.records.get(fact_id, rule_id), store.now()
                    )

    def _control(self) -> bool:
        """True if anything came."""
        messages = self._inbox.unanswered()
        heard = bool(self._calls or messages)
        while self._calls:
            future, function = self._calls.popleft()
            fulfil(future, partial(self._committed, function))
            if isinstance(error := future.exception(), StoreError):
                raise error
        for ticket, posted, message in messages:
            self._answer(ticket, posted, message)
        if self._watcher:
            self._watcher.poll()
        if self._options.stay and self._hosts.spent and self._hosts.requests:
            self.runtime.events.notice(
                "the budget is spent, so no more requests are made; --max-requests none lifts it"
            )
        self.runtime.store.responses.drop_fleeting(self.loop.settled_until)
        self._progress.report_if_due(self._options.stay)
        return heard

    def _answer(self, ticket: str, posted: float, message: Json) -> None:
        if message["do"] == "stop":
            self._inbox.answer(ticket, {"result": True})
            if posted >= self._started:  # an older one was meant for a run that has ended
                self.loop.stop("stopped")
        elif message["do"] in ("pause", "resume"):
            self._inbox.answer(ticket, {"result": True})
            if posted >= self._started:
                self.set_paused(message["do"] == "pause")
        elif message.get("own"):
            if "result" not in (reply := control.reply_to(self.runtime, message)):
                reason = reply.get("error") or reply["problems"][0]["message"]
                self.runtime.events.notice(f"a rule could not {message['do']}: {reason}")
            self._inbox.withdraw(ticket)
        else:
            self._inbox.answer(ticket, control.reply_to(self.runtime, message))

    def set_paused(self, paused: bool) -> None:
        if not paused and self.loop.allowance == math.inf and self._hosts.spent:
            self._budgets += 1
            self._adopt()
            self.loop.idle = False
        self.loop.allowance = 0 if paused else math.inf
        self._progress.report_soon()

    def _committed(self, function: Callable[[], Any]) -> Any:
        result = function()
        self.runtime.commit()
        return result
