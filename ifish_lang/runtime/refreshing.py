"""Has a run ask its services again: to refresh, to retry what has failed, or to accept suspect replies.

After an edit, this waits until the edit's work is done. Otherwise the changes that a refresh brings could not be
told from those of the edit.
"""

from __future__ import annotations

import math
import time

from ..core.errors import UsageError
from ..core.work import DOUBTED
from ..net.middleware.secrets import placeholder
from . import control
from .options import Options
from .runtime import Runtime


class Refreshing:
    def __init__(self, runtime: Runtime, options: Options, started: float) -> None:
        self._runtime = runtime
        self._catalog = runtime.catalog
        self._scheduler = runtime.scheduler
        self._options = options
        self._refresh_from = started  # A refresh asks again for the replies that are older than this.
        self._began = math.inf
        self._rule_to_accept = None
        if isinstance(options.accept, str):
            self._rule_to_accept = control.rule_named(runtime, options.accept)
        runtime.environment.accepts = options.accept
        self.has_started = False

    def prepare(self, run: int, now: float) -> None:
        """Stores what the options of the run with this number order, so that a later run can go on with it."""
        self._began = now
        if self._options.has_focus:  # It takes up only what is due on the way to its answers.
            self._scheduler.pending.due_by = 0.0 if self._options.offline else now
            self.has_started = True
            return
        # `ifish changes` counts from the start of this run, unless it goes on with one that was cut short.
        goes_on = self._catalog["changes since"] and (
            self._catalog.was_killed(run - 1) or self._is_under_way()
        )
        if not goes_on:
            self._catalog["changes since"] = self._refresh_from
            self._catalog.note_round(self._refresh_from, self._options.refresh)
        self._catalog["refresh ordered"] |= self._options.refresh
        self._catalog["full read ordered"] |= self._options.full

    def start(self) -> None:
        """Queues the refreshes and retries that are due or were ordered."""
        options = self._options
        self.has_started = True
        if options.has_focus:
            return
        if self._catalog["refresh ordered"] and not options.offline:
            self._refresh()
        self._scheduler.refreshes.take_up(0.0 if options.offline else self._began, options.watches)
        if options.retry_failed:
            self._scheduler.retries.retry_failed()
        elif options.accept:
            self._scheduler.retries.accept_suspect(self._rule_to_accept)
        if not options.offline:
            self._retry_with_new_secrets()

    def order(self) -> None:
        """Orders a refresh in the middle of the run."""
        if self._options.offline:
            raise UsageError("this run is offline, so it cannot refresh")
        self._refresh_from = self._runtime.store.now()
        if not self._is_under_way():
            self._runtime.store.rules.note_refresh(self._refresh_from)
        self._catalog["refresh ordered"] = True
        if self.has_started:
            self._refresh()

    def accept(self, name: str) -> None:
        """Accepts the suspect replies of one service, in the middle of the run."""
        rule = control.rule_named(self._runtime, name)
        accepts_all = self._runtime.environment.accepts is True
        self._set_accepted(True if accepts_all else rule.name)
        self._scheduler.retries.accept_suspect(rule)

    def stop_accepting(self) -> None:
        """Makes later replies suspect again, since the user has accepted only those that they saw."""
        if self._runtime.environment.accepts:
            self._set_accepted(False)

    def _set_accepted(self, which: bool | str) -> None:
        self._runtime.environment.accepts = which
        self._runtime.on_change()

    def _refresh(self) -> None:
        self._scheduler.refreshes.order(self._refresh_from, self._catalog["full read ordered"])
        self._catalog["refresh ordered"] = False
        self._catalog["full read ordered"] = False

    def _is_under_way(self) -> bool:
        """Tells whether a refresh has been ordered or begun, and has not ended."""
        store = self._runtime.store
        if self._catalog["refresh ordered"] or store.applications.ended_with(DOUBTED):
            return True
        index = self._scheduler.index
        services = [index.states[rule.id] for rule in index.rules.values() if rule.service]
        return any(
            (state.not_before and state.scanned < state.scan_end)
            or store.tasks.has_refreshes(state.id, time.time())
            for state in services
        )

    def note_unset_secrets(self) -> None:
        """Adds the secrets that this run lacks to those of earlier runs, so that other processes can tell."""
        self._catalog["unset secrets"] = sorted({*self._catalog["unset secrets"], *self._unset_secrets()})

    def _unset_secrets(self) -> set[str]:
        definitions = self._runtime.program.definitions.values()
        return {name for definition in definitions for name in definition.secrets if not placeholder(name)}

    def _retry_with_new_secrets(self) -> None:
        """Retries the failures of each rule that has a secret which is set now, but was not in the last run."""
        definitions = self._runtime.program.definitions.values()
        unset = self._unset_secrets()
        newly_set = set(self._catalog["unset secrets"]) - unset
        for definition in definitions:
            if newly_set.intersection(definition.secrets):
                self._scheduler.retries.retry_failed(only=definition.rule)
        self._catalog["unset secrets"] = sorted(unset)
