"""Takes the gets of this process and of others into a run, and ends a run that was only for them."""

from __future__ import annotations

import asyncio
import math
import time
from collections.abc import Callable

from ..core.errors import FishError
from ..core.interfaces import Hook
from ..core.loop import POLL_SECONDS, TURN_SECONDS
from .answering import Answering
from .control import reply_of
from .gets import GET, GIVE_WAY, MOST_AT_ONCE, Get, GetQueue
from .options import Options
from .runtime import Runtime

LINGER_SECONDS = 600.0  # A run for gets waits so long for another, which then need not start one.
# After so long without a get, it leaves those of other processes to them, which may have other secrets.
SHARING_SECONDS = 5.0
_TICK_SECONDS = 0.005
_ALERT_SECONDS = 10.0  # After a get, the inbox is read at every tick for so long.
_PAUSE_PER_SECOND = 4  # After a second of looking after gets, the loop is left alone for so many seconds.


class Desk(Hook):
    def __init__(
        self, runtime: Runtime, options: Options, queue: GetQueue, allow: Callable[[float], None]
    ) -> None:
        self._runtime = runtime
        self._options = options
        self._queue = queue
        self._allow = allow  # It lets the run start so many more applications.
        self._answering = Answering(runtime, options.has_focus, options.offline)
        # A run with one get's own limits is for that get alone.
        self._is_private = options.has_focus and bool(options.offline or options.limits)
        self._has_taken = False
        self._tickets: dict[str, Get] = {}  # These came through the inbox.
        self._last_get = time.monotonic() if options.has_focus else -math.inf
        self._next_poll = 0.0
        self._next_check = 0.0
        self._idle_at = -1  # The run was last idle after so many writes.
        self._timer: asyncio.TimerHandle | None = None
        self.gives_way = False  # Any thread may set it. The run ends when its requests have come back.

    def before_turn(self) -> None:
        runtime = self._runtime
        if self.gives_way:
            self._allow(0)
            if not runtime.scheduler.running:
                runtime.loop.stop("stopped")
            return
        if self._answering.drop_cancelled() and self._options.has_focus and not self._answering.open:
            self._allow(0)  # A service would otherwise go on to its next page.
        self._check()
        self._take()
        self._keep_ticking()

    def on_idle(self) -> bool:
        runtime = self._runtime
        if self.gives_way:
            return True
        if self._answering.open:
            # It must be idle twice in a row, because another hook may just have brought new work.
            self._answer(is_at_rest=self._idle_at == runtime.db.writes)
            self._idle_at = runtime.db.writes
            runtime.loop.wake()
            return True
        return self._lingers() or self._take()

    def _lingers(self) -> bool:
        is_recent = time.monotonic() < self._last_get + LINGER_SECONDS
        return self._options.has_focus and is_recent and self._has_room()

    def give_up(self) -> bool:
        """Answers all gets with what they have so far, and tells whether there was any."""
        had_gets = bool(self._answering.open)
        self._answer(is_at_rest=True)
        while get := self._queue.take():
            get.fail(FishError("the fish was stopped before it came to this question"))
            had_gets = True
        return had_gets

    def close(self) -> None:
        """Leaves the open gets to the next run. Those of other processes are still in the inbox."""
        posted = set(self._tickets.values())
        self._queue.put_back([get for get in self._answering.open if get not in posted])

    def _take(self) -> bool:
        """Takes the gets that wait, and tells whether there was any."""
        if self._runtime.loop.stopped:
            return False
        has_taken = self._poll()
        deadline = time.monotonic() + TURN_SECONDS
        while self._has_room() and (get := self._queue.take(self._suits)):
            self._open(get)
            has_taken = True
            if time.monotonic() > deadline:
                break
        if self._options.has_focus and not self._is_private and (first := self._queue.first()):
            self.gives_way |= not (first.is_plain or self._answering.open)
        return has_taken

    def _has_room(self) -> bool:
        if not (self._options.has_focus and self._has_taken):
            return len(self._answering.open) < MOST_AT_ONCE
        if self._answering.open:
            return len(self._answering.open) < MOST_AT_ONCE and not self._is_private
        # Gets that overlap share a budget, but a later one must not find it half spent.
        scheduler = self._runtime.scheduler
        has_budget = scheduler.limits.max_requests is not None or scheduler.limits.duration is not None
        return not (self._is_private or has_budget or scheduler.crawl_budget.is_spent)

    def _suits(self, get: Get) -> bool:
        return get.options is self._options or (get.is_plain and not self._is_private)

    def _open(self, get: Get) -> None:
        if self._options.has_focus and not (self._answering.open or self.gives_way):
            self._allow(math.inf)
        self._has_taken = True
        self._last_get = time.monotonic()
        self._answering.take(get)
        self._runtime.loop.wake()

    def _poll(self) -> bool:
        """Reads the inbox, and tells whether it had a new get."""
        began = time.monotonic()
        if began < self._next_poll or self._is_private:
            return False
        inbox = self._runtime.store.inbox
        messages = {ticket: message for ticket, _, message in inbox.unanswered()}
        now = time.monotonic()
        self._next_poll = now + (_PAUSE_PER_SECOND * (now - began) if self._is_alert else POLL_SECONDS)
        for ticket in self._tickets.keys() - messages.keys():
            self._tickets.pop(ticket).future.cancel()
        has_taken = False
        for ticket, message in messages.items():
            if message["do"] == GIVE_WAY:
                inbox.withdraw(ticket)
                self.gives_way |= self._options.has_focus
            elif message["do"] != GET or ticket in self._tickets or not self._has_room():
                continue
            elif self._is_better_left_to_asker():
                self.gives_way |= not self._answering.open
            else:
                self._tickets[ticket] = Get(message["change"], Options())
                self._open(self._tickets[ticket])
                has_taken = True
        self._reply()
        return has_taken

    def _is_better_left_to_asker(self) -> bool:
        """Tells whether another process should run its own get. It may have the functions of dormant rules."""
        is_resting = not self._answering.open and time.monotonic() > self._last_get + SHARING_SECONDS
        return self._options.has_focus and (is_resting or bool(self._runtime.dormant_rules))

    def _check(self) -> None:
        scheduler = self._runtime.scheduler
        now = time.monotonic()
        # To commit before the local rules have run would send them through the agenda.
        due = self._next_check + (TURN_SECONDS if scheduler.pending.inline else 0)
        if self._options.has_focus and len(self._answering.open) == 1:  # Most likely, the run will fall idle.
            due = max(due, self._last_get + TURN_SECONDS)
        if self._answering.open and now >= due:
            self._answer(is_at_rest=scheduler.allowance < math.inf and not scheduler.running)

    def _answer(self, is_at_rest: bool) -> None:
        began = time.monotonic()
        self._answering.answer(is_at_rest)
        self._reply()
        self._last_get = time.monotonic()
        self._next_check = self._last_get + _PAUSE_PER_SECOND * (self._last_get - began)

    def _reply(self) -> None:
        """Tells other processes which of their gets are over. They read the rows themselves."""
        over = {ticket: get for ticket, get in self._tickets.items() if get.future.done()}
        for ticket, get in over.items():
            self._runtime.store.inbox.answer(ticket, reply_of(get.raise_if_failed))
            del self._tickets[ticket]
        if over:
            self._runtime.commit()

    @property
    def _is_alert(self) -> bool:
        return bool(self._answering.open) or time.monotonic() < self._last_get + _ALERT_SECONDS

    def _keep_ticking(self) -> None:
        if self._is_alert and not self._timer:
            self._timer = asyncio.get_running_loop().call_later(_TICK_SECONDS, self._tick)

    def _tick(self) -> None:
        """Wakes the loop only if there is cause, since an idle turn costs much more than this look."""
        self._timer = None
        if self._answering.open or self._runtime.store.inbox.has_unanswered():
            self._runtime.loop.wake()
        else:
            self._keep_ticking()
