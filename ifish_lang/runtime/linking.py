"""Makes facts of seeds that the user has just given, without going over the old ones as the seed rule would."""

from __future__ import annotations

import math
from dataclasses import dataclass

from ..core.context import RuleContext
from ..core.infochunk import ROOT
from ..core.loop import Loop
from ..core.rule import LOCAL
from ..core.values import batches
from ..core.work import Job, Task
from ..engine.record.recorder import Recorder
from ..engine.schedule.scheduler import Scheduler
from ..store.store import Store
from ..store.tables.entities import SEED_RULE
from . import seeding
from .environment import Environment
from .wants import Wanting, Wants


@dataclass(frozen=True)
class SeedLinker:
    store: Store
    environment: Environment
    scheduler: Scheduler
    recorder: Recorder
    loop: Loop
    wants: Wants

    def link(self, seeds: seeding.AllSeeds, wanting: Wanting | None) -> list[str]:
        """Links the seeds as findings of the seed rule, and returns warnings about those that are not valid."""
        rule = self.scheduler.index.named(SEED_RULE)
        self.environment.types.normal_forms.clear()
        job = Job(rule, self.store.facts.get(ROOT), Task(ROOT, rule.id, LOCAL, 0), started=math.inf)
        context = RuleContext(job, self.environment, lambda *_: None)
        with self.recorder.importing():
            for batch in batches(seeds, seeding.BATCH):
                with context.activated():
                    forms = seeding.emit_each(context, batch)
                self.store.seeds.set_forms([form for form in forms if form[1] != form[2] or form[3]])
                self.wants.give(forms, wanting)
                self.recorder.link(self.store.facts.get(ROOT), rule.id, context.result.emissions[ROOT])
                context.discard()
                self.loop.settle()
                self.scheduler.flush()
                self.store.make_room()
        self.loop.settle()
        # A seed that is given again may be the user's latest word on something, so observers should look.
        self.store.facts.changes.update(seeds.kinds())
        self.scheduler.note_reads(job, context.result)
        self.recorder.reject((ROOT, rule.id), context.result.rejects)
        return [
            f"{count:,} of the seeds left out, such as '{example}': not a valid {type_name} ({reason})"
            for type_name, (count, example, reason) in context.result.rejects.items()
        ]
