"""Lets Hypothesis choose a source and the steps of its history."""

import hypothesis
from hypothesis import HealthCheck, Phase, Verbosity
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test

from .faults import BREAKAGES, EXPIRED, Fault
from .history import History, Redesign, Run, surroundings
from .specs import PAGINGS, Shape
from .truth import CHANGES, Change

STEPS = 5
EXAMPLES_FOR_A_HISTORY = 6  # Those that are passed over cost two milliseconds each.


def pick(*values):
    """A value that is listed twice comes twice as often."""
    return st.sampled_from(values)


def sometimes(strategy, one_in):
    return pick(*range(one_in)).flatmap(lambda number: strategy if number == one_in - 1 else st.none())


shapes = st.builds(
    Shape,
    media=pick("json", "html"),
    paging=pick(*PAGINGS),
    rows=pick(7, 0, 1, 2, 3, 4, 5, 6, 8, 9, 10, 12, 13, 15, 16, 20, 30),
    page_size=pick(3, 4, 5),
    total=pick(None, None, "body", "header"),
    past_the_end=pick("empty", "empty", "404"),
    login=pick(False, False, False, True),
    child=pick(None, None, None, None, "id", "row", "batch"),
    every=pick(False, False, False, False, True),
)
places = pick(*range(12))
change = st.builds(Change, pick(*CHANGES, "delete"), at=places, rows=pick(1, 1, 1, 2, 3, 5, 9, 30))
changes = st.lists(change, max_size=2).map(tuple)
small_change = st.builds(Change, pick(*CHANGES, "delete", "delete"), at=places, rows=pick(1, 1, 2))
meanwhile = st.tuples(pick(1, 1, 2, 2, 3, 4, 6), small_change)
faults = st.builds(
    Fault,
    pick(*BREAKAGES, "404", "404", "no rows", "link renamed", EXPIRED),
    target=pick("item", "detail"),
    at=st.none() | places | places,
    once=st.booleans(),
)
requests = pick(1, 2, 2, 3, 3, 4, 5, 6, 8, 12)
cuts = st.fixed_dictionaries({"budget": requests}) | st.fixed_dictionaries({"kill_at": requests})


class Machine(RuleBasedStateMachine):
    """Each rule ends in a run, which the history judges."""

    def __init__(self, server, outcomes, wanted):
        super().__init__()
        self._server = server
        self._outcomes = outcomes
        self._wanted = wanted
        self._history = None
        self._error = None

    def _attempt(self, action, *arguments):
        if self._error is None:
            try:
                action(*arguments)
            except Exception as error:
                self._error = error

    def _take(self, step):
        if self._history:
            self._attempt(self._history.take, step)

    @initialize(shape=shapes, fault=sometimes(faults, 8), cut=sometimes(cuts, 8))
    def first_run(self, shape, fault, cut):
        """Most of Hypothesis's examples are close variants of the one before, so each shape is taken once."""
        is_new = all(shape != steps[0] for steps, _ in self._outcomes)
        if is_new and len(self._outcomes) < self._wanted:
            self._history = History(self._server, shape)
        self._take(Run(refresh=False, fault=fault, **cut or {}))

    @rule(changes=changes, meanwhile=sometimes(meanwhile, 2))
    def refresh(self, changes, meanwhile):
        self._take(Run(changes, meanwhile=meanwhile))

    @rule(changes=changes, fault=faults, meanwhile=sometimes(meanwhile, 6))
    def break_pages(self, changes, fault, meanwhile):
        self._take(Run(changes, fault=fault, meanwhile=meanwhile))

    @rule(changes=changes, cut=cuts, fault=sometimes(faults, 3), later=changes, goes_on=st.booleans())
    def cut_short(self, changes, cut, fault, later, goes_on):
        self._take(Run(changes, fault=fault, **cut))
        if goes_on:
            self._take(Run(later, refresh=False))

    @rule(
        changes=changes,
        edit=pick("selectors", "request"),
        refresh=st.booleans(),
        fault=sometimes(faults, 4),
        cut=sometimes(cuts, 6),
    )
    def edit(self, changes, edit, refresh, fault, cut):
        self._take(Run(changes, edit, refresh, fault, **cut or {}))

    @rule(
        part=pick("rows", "field", "link"),
        changes=changes,
        mending=pick("repair", "repair", "by hand", "by hand", None),
        refresh=st.booleans(),
    )
    def redesign(self, part, changes, mending, refresh):
        self._take(Redesign(part, changes))
        if mending:
            self._take(Run(edit=mending, refresh=refresh))

    def teardown(self):
        if self._history:
            self._attempt(self._history.settle)
            self._history.close()
            self._outcomes.append((self._history.steps, self._error))


def simulate(server, histories, seed):
    """Gives the steps of each history, with the error that ended it or None. The same seed gives the same steps."""
    outcomes = []

    @hypothesis.seed(seed)
    def machine():
        return Machine(server, outcomes, histories)

    settings = hypothesis.settings(
        max_examples=EXAMPLES_FOR_A_HISTORY * histories,
        stateful_step_count=STEPS,
        phases=[Phase.generate],
        derandomize=False,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
        verbosity=Verbosity.quiet,
    )
    with surroundings():
        run_state_machine_as_test(machine, settings=settings)
    return outcomes
