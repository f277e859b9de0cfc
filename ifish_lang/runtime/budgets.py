"""Works out the limits of a run. Its flags come first, then the flags that the fish remembers, and then its specs."""

from __future__ import annotations

import math
from dataclasses import replace

from ..core.limits import Limits
from ..lang.spec.limits import FOR_ONE_RUN, READERS, flag_name, overridden
from ..net.middleware.politeness import Hosts
from .options import Options
from .runtime import Runtime


class Budgets:
    def __init__(self, runtime: Runtime, hosts: Hosts, options: Options) -> None:
        self._runtime = runtime
        self._hosts = hosts
        self._flags = {flag_name(name): value for name, value in options.limits.items()}
        self._began = math.inf
        self._grants = 1  # The run may spend its budgets of requests so many times.

    def start(self, now: float) -> None:
        """Starts the run's clock, and stores the flags that hold for later runs too."""
        self._began = now
        lasting = {name: str(value) for name, value in self._flags.items() if name not in FOR_ONE_RUN}
        self._runtime.catalog["limits"] |= lasting

    def grant_again(self) -> None:
        """Allows as many requests again, from the next call of `apply`."""
        self._grants += 1

    def apply(self) -> Limits:
        """Gives the hosts the limits that hold under the current program, and returns them."""
        program = self._runtime.program
        catalog = self._runtime.catalog
        given = catalog["limits"] | self._flags
        limits = overridden(program.limits, given)
        catalog["own vars"] = sorted(program.own_vars)
        catalog["own limits"] = sorted(READERS[name][0] for name in {*given, *program.own_limits})
        if limits.max_requests is not None:
            limits = replace(limits, max_requests=limits.max_requests * self._grants)
        if limits.crawl_budget is not None:
            limits = replace(limits, crawl_budget=limits.crawl_budget * self._grants)
        self._hosts.limits = limits
        self._hosts.deadline = math.inf if limits.duration is None else self._began + limits.duration
        return limits
