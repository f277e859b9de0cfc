"""Keeps track of what applications have read, to find those that a change concerns."""

from __future__ import annotations

from collections.abc import Collection, Mapping

from ...core.context import SETTINGS
from ...core.storage import RuleState, Store
from ...core.work import Job, Result


class Reads:
    def __init__(self, store: Store) -> None:
        self._store = store
        self.settings: Mapping[str, str] = {}  # It has the digest of each fish-wide setting.
        # It says when each key changed, for the jobs that were under way.
        self._changed: dict[str, float] = {}

    def _is_setting(self, key: str) -> bool:
        """Tells whether the key is that of a setting. A rule may also read a var that is not declared."""
        return key in self.settings or key.partition(" ")[0] in SETTINGS

    def save(self, job: Job, result: Result, state: RuleState) -> bool:
        """Saves what the job has read, and tells whether any of that has changed since it started."""
        if (
            not self._changed
            and state.reads.keys() >= result.reads
            and state.precondition_reads.keys() >= result.precondition_reads
        ):
            return False
        stale = False
        for keys, known in (
            (result.reads, state.reads),
            (result.precondition_reads, state.precondition_reads),
        ):
            stale |= any(self._changed.get(key, 0.0) > job.started for key in keys)
            if unknown := keys - known.keys():
                # A setting is stored once for the rule, so that a crawl adds no rows.
                if settings := set(filter(self._is_setting, unknown)):
                    known.update({key: self.settings.get(key, "") for key in settings})
                    self._store.rules.save_reads(state)
                self._store.reads.add(unknown - settings, job.fact.id, job.rule.id)
        return stale

    def changed(self, keys: Collection[str]) -> None:
        self._changed.update(dict.fromkeys(keys, self._store.now()))

    def forget_before(self, time: float) -> None:
        self._changed = {key: at for key, at in self._changed.items() if at > time}
