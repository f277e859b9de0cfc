"""A run whose rules work on Ray's workers."""

from __future__ import annotations

from ..cluster.admission import AdmittingClient
from ..cluster.executor import Crew
from ..cluster.messages import Setup
from ..cluster.placement import is_text
from ..net.client import active_client
from ..runtime.run import Options, Run
from ..runtime.runtime import Runtime
from .progress import Summary


class RayRun(Run):
    client_class = AdmittingClient

    def __init__(self, runtime: Runtime, options: Options, started: float) -> None:
        super().__init__(runtime, options, started)
        self._crew = Crew(options.workers, self._client, runtime.around, runtime.store.responses)
        runtime.ledger.watchdog = self._crew

    async def _main(self) -> Summary:
        active_client.set(self._client)
        async with self._crew.at_work(lambda: self.loop.stopped):
            return await super()._main()

    def _adopt(self) -> None:
        program, world, build = self.runtime.program, self.runtime.world, self.runtime.build
        assert build
        sources = [spec.source for spec in program.specs if is_text(spec)]
        places = (world.seed_origins, world.named_files, world.schemes.folders)
        self._crew.adopt(program, Setup(sources, build.overrides, build.disabled, *places))
        super()._adopt()
