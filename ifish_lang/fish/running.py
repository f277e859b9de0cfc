"""Starts, steers and stops the run of a fish."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, cast

from ..core.errors import UsageError
from ..core.infochunk import Infochunk
from ..core.values import Json
from ..results.shapes import Status
from ..runtime.messages import first_rows, with_wants
from ..runtime.progress import Summary
from ..store.queries import reports
from .base import FishBase, SpecName

if TYPE_CHECKING:
    from ..runtime.background import BackgroundRun
    from ..seeds.frames import GivenSeeds


class Running(FishBase):
    def run(
        self,
        *specs: SpecName,
        seeds: GivenSeeds = (),
        seed_files: Iterable[tuple[str, SpecName]] = (),
        encoding: str | None = None,
        prune: bool = False,
        limit: int | None = None,
        want: str | Sequence[str] = (),
        first: bool = False,
        vars: Mapping[str, Json] | None = None,
        allow_hosts: Sequence[str] = (),
        unpin: Sequence[str] = (),
        offline: bool = False,
        refresh: bool = False,
        full: bool = False,
        retry_failed: bool = False,
        accept: bool | str = False,
        stay: bool = False,
        workers: int | None = None,
        **limits: str | float | None,
    ) -> Summary:
        """Loads what is given, then works until nothing is left or a budget is spent.

        A keyword that names a plug-in's executor is no limit. It chooses that executor, with true or an address.
        """
        from ..runtime.executors import take_executor_choice
        from ..runtime.options import Options

        executor = take_executor_choice(limits, workers)
        if full and not refresh:
            raise UsageError("--full is for a refresh; add --refresh")
        self._take_over()
        options = Options(limits, offline, refresh, full, retry_failed, accept, stay, executor)
        change = self._change(specs, seeds, vars, allow_hosts) | {"unpin": list(unpin), "prune": prune}
        change["lists"] += self._read_lists(change, list(seed_files), encoding)
        change = with_wants(first_rows(change, limit), want, first)
        return self._access.execute(change | {"runs": True}, options)

    async def run_async(self, *specs: SpecName, **options: Any) -> Summary:
        """Works as `run` does, while the caller's event loop goes on. Cancelling it stops the run."""
        import asyncio

        work = asyncio.ensure_future(asyncio.to_thread(self.run, *specs, **options))
        try:
            return await asyncio.shield(work)
        except asyncio.CancelledError:
            while not work.done():  # The run may not have begun yet.
                if run := self._access.run:
                    run.requests.submit(partial(run.stop, "stopped"))
                await asyncio.wait([work], timeout=0.05)
            raise

    def start(self, *specs: SpecName, **options: Any) -> None:
        """Starts a run that stays on a thread of its own, and returns once the fish is running."""
        from ..runtime.background import BackgroundRun

        self._take_over()
        self._background = BackgroundRun(
            self._location, self._access, self._events, lambda: self.run(*specs, stay=True, **options)
        )

    def stop(self) -> bool:
        """Ends the run, in this process or another. False if there was none."""
        was_running = self._access.stop()
        if self._background:
            self._background.end()
        return was_running

    @property
    def running(self) -> bool:
        return self._access.is_running()

    def status(self) -> Status:
        """Returns whether the fish is running, and how its latest run is going."""
        return cast(Status, reports.status(self._db, self.running))

    def _background_run(self) -> BackgroundRun:
        if not (self._background and self._access.run):
            raise UsageError("the fish is not running in this process; call start(), or (swim) in Hy")
        return self._background

    def pause(self) -> None:
        """Starts no more applications and makes no more requests, not even for a next page."""
        self._steer({"do": "pause"})

    def resume(self) -> None:
        """Goes on after a pause. After a spent budget of requests, it grants as many again."""
        self._steer({"do": "resume"})

    def refresh(self) -> None:
        """Has the services ask again for all that they have. A stopped fish is run."""
        if not self._access.steer({"do": "refresh"}):
            self.run(refresh=True)

    def accept(self, rule: str) -> None:
        """Accepts the suspect replies of a service. A stopped fish is run."""
        if not self._access.steer({"do": "accept", "rule": rule}):
            self.run(accept=rule)

    def _steer(self, order: Json) -> None:
        if not self._access.steer(order):
            raise UsageError("the fish is not running; start it with `ifish run`, start(), or (swim) in Hy")

    def step(self) -> tuple[str, Infochunk] | None:
        """Pauses, runs one application, and gives its rule and chunk. None if nothing can run now."""
        stepped = self._background_run().step()
        return (stepped.rule.name, self._reader().chunk(stepped.fact)) if stepped else None

    def wait(self) -> None:
        """Returns when nothing more can be done for now, and all that was done is committed."""
        if self._access.run or not self.running:
            self._background_run().wait()
        else:
            self._access.wait_for_owner()
