"""Makes a run on Ray wait for its workers, and send them every rule that can move, however light.

As a script, it is the command `ifish` with that change.
"""

import asyncio

from ifish_lang.cli import main
from ifish_lang.plugins.ray.costs import Costs
from ifish_lang.plugins.ray.executor import RayExecutor

apply = RayExecutor.apply


async def apply_when_workers_are_there(self, context):
    self._pool.start()
    context.waiting += 1
    while len(self._pool.workers) < (self._pool._size or 2):
        await asyncio.sleep(0.05)
    context.waiting -= 1
    return await apply(self, context)


Costs.is_heavy = lambda self, rule: True
RayExecutor.runs_inline = lambda self, context: context.rule.inline and context.rule not in self._movable
RayExecutor.apply = apply_when_workers_are_there

if __name__ == "__main__":
    main()
