"""One history: a source, a fish, and the steps that they go through. The steps are plain data, and can be replayed."""

import contextlib
import os
import shutil
import signal
import tempfile
import time
import traceback
import warnings
from dataclasses import MISSING, dataclass, fields, is_dataclass, replace
from pathlib import Path
from unittest.mock import patch

from ifish_lang import Fish
from ifish_lang.engine.record import recorder

from .faults import BREAKAGES, EXPIRED, Fault
from .oracle import Oracle, View, Violation
from .source import Source, Visit
from .specs import SECRET, Shape, spec_text
from .truth import Change

MEMORY = "/dev/shm" if os.access("/dev/shm", os.W_OK) else None


@dataclass(frozen=True)
class Run:
    """The truth changes, the user may edit the spec, and the fish runs."""

    changes: tuple[Change, ...] = ()
    edit: str | None = (
        None  # The user edits the "selectors" or the "request", or mends "by hand" or by "repair".
    )
    refresh: bool = True
    fault: Fault | None = None
    meanwhile: tuple[int, Change] | None = None
    budget: int | None = None
    kill_at: int | None = None


@dataclass(frozen=True)
class Redesign:
    """The source renames its "rows", a "field" or its "link" for good, and a refresh meets that."""

    part: str
    changes: tuple[Change, ...] = ()


@contextlib.contextmanager
def surroundings():
    """Retries do not wait, the login has its password, and no proxy stands before the loopback server."""
    kept = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
    with (
        patch.dict(os.environ, kept | {SECRET: "a password"}, clear=True),
        patch("ifish_lang.engine.schedule.setbacks._FIRST_BACKOFF", 0.0001),
    ):
        yield


class History:
    def __init__(self, server, shape):
        self.steps = [shape]
        self.trace = []  # It has a few lines for each run, for whoever studies a failure.
        self._shape = shape
        self._folder = Path(tempfile.mkdtemp(prefix="ifish-simulation-", dir=MEMORY))
        self._spec = self._folder / "shop.yaml"
        self._path = self._folder / "shop.fish"
        self._source = Source(server, shape)
        self._oracle = Oracle(self._source)
        self._edits = {"selectors": 0, "request": 0}
        self._redesigns = 0
        self._shows_redesign = False  # The latest replies have the new design, and no fault.
        self._may_rest = False
        self._view = None
        self._write_spec()

    def close(self):
        shutil.rmtree(self._folder)

    def take(self, step):
        self.steps.append(step)
        if isinstance(step, Run):
            self._run(step)
        else:
            self._redesign(step)

    def settle(self):
        """The trouble ends. One run finishes old work, one may doubt a short list, and one more must believe it."""
        if self._source.is_redesigned:
            self._run(Run(edit="by hand"))
        for _ in range(3):
            if self._is_right():
                return
            self._run(Run())
        if not self._is_right():
            raise Violation("3: the source is sound again, but the fish stays wrong", self._view.reasons)

    def _is_right(self):
        truth = self._source.truth.snapshot()
        view = self._view
        is_whole = all(view.is_complete(kind) and rows == truth[kind] for kind, rows in view.rows.items())
        return is_whole and not self._oracle.has_work_left

    # The spec

    def _write_spec(self):
        source = self._source
        self._is_repaired = False
        self._spec.write_text(spec_text(self._shape, source.url, source.names_in_spec, **self._edits))

    def _redesign(self, step):
        """Only a fish that knows the old design can tell that it has gone."""
        source = self._source
        if not (self._oracle.is_settled or source.is_redesigned):
            self._run(Run())
        if self._oracle.is_settled and not source.is_redesigned:
            self._redesigns += 1
            source.names = replace(source.names, **{step.part: f"design{self._redesigns}"})
        self._run(Run(step.changes))

    def _edit(self, edit):
        """Gives whether the spec has changed."""
        source = self._source
        if edit in self._edits:
            self._edits[edit] += 1
            if self._is_repaired:
                # A repaired selector may survive a later redesign, and an edit is not to break it.
                source.names_in_spec = replace(source.names_in_spec, field=source.names.field)
                if edit == "selectors" and self._view.is_complete("item"):
                    source.names_in_spec = replace(source.names_in_spec, rows=source.names.rows)
        elif not (edit and source.is_redesigned):
            return False
        elif edit == "repair":
            return self._repair()
        else:
            source.names_in_spec = source.names
        self._write_spec()
        return True

    def _repair(self):
        if not self._shows_redesign:
            return False
        with Fish(self._path) as fish:
            # What a repair cannot mend as a whole, this user mends by hand.
            sure = [repair for repair in fish.repair("list") if not (repair.doubt or repair.left)]
            for repair in sure:
                repair.apply()
                self.trace.append(repair.diff)
        if sure:
            self._is_repaired = True
            self._source.names_in_spec = self._source.names
        return bool(sure)

    # Running

    def _run(self, step):
        source, oracle = self._source, self._oracle
        for change in step.changes:
            source.truth.apply(change)
        self.trace.append(f"{written(step)}\n  truth: {' '.join(row['id'] for row in source.truth.rows)}")
        is_edit = self._edit(step.edit)
        source.visit = Visit(self._fair_fault(step), step.meanwhile)
        self._may_rest = (
            source.visit.fault is not None
        )  # A service that keeps failing is left alone for a while.
        asks_again = step.refresh or self._shape.every
        oracle.before_run(asks_again, may_die=bool(step.kill_at))
        options = {"refresh": step.refresh and not self._shape.every}
        if step.budget:
            options["max_requests"] = step.budget
        is_cut_short = self._run_and_kill(options, step.kill_at) if step.kill_at else self._run_fish(options)
        with Fish(self._path) as fish:
            self._view = View.of(fish, self._shape.types)
        self._note_outcome(is_cut_short)
        has_read_plainly = source.visit.pages and not (is_cut_short or step.fault)
        self._shows_redesign = source.is_redesigned and has_read_plainly
        oracle.after_run(self._view, is_cut_short, is_edit, step.edit == "request")
        if source.is_redesigned and not self._view.rows["item"]:
            source.names = source.names_in_spec  # A fish without rows no longer knows the old design.

    def _fair_fault(self, step):
        """The step's fault as it fits this source, or None."""
        fault, shape = step.fault, self._shape
        if not fault:
            return None
        if fault.kind == EXPIRED and not shape.login:
            return None
        if not shape.child or (fault.kind != EXPIRED and BREAKAGES[fault.kind].is_for_lists):
            fault = replace(fault, target="item")
        if fault.kind == "field renamed" and fault.target == "item":
            # A field that is null in only some rows is believed, so the whole of one read must lack it.
            is_whole_read = step.refresh and not (step.budget or step.kill_at or step.edit)
            return Fault(fault.kind) if is_whole_read and self._oracle.is_settled else None
        if fault.at is None:
            return fault
        places = len(self._source.truth.rows)
        if fault.target == "item":
            places = 1 if shape.paging == "none" else -(-places // shape.page_size)
        return replace(fault, at=fault.at % max(places, 1))

    def _run_fish(self, options):
        """Gives whether the run was cut short."""
        with Fish(self._path) as fish:
            summary = fish.run(self._spec, **options)
        may_stop_early = "max_requests" in options or self._may_rest
        return may_stop_early and (summary.reason != "done" or summary.waiting > 0)

    def _run_and_kill(self, options, kill_at):
        """Runs the fish in a process of its own, which dies while it waits for the reply to that request."""
        visit = self._source.visit
        child = None

        def kill(number):
            if number == kill_at:
                time.sleep(0.003)
                os.kill(child, signal.SIGKILL)

        visit.before_request = kill
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            child = os.fork()
        if not child:
            self._be_the_child(options)
        os.waitid(os.P_PID, child, os.WEXITED | os.WNOWAIT)  # Its id stays taken until no kill can come.
        self._source.end_visit()
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        if status not in (0, 2, -signal.SIGKILL):
            raise Violation("the run crashed", f"its exit status is {status}")
        return status != 0

    def _be_the_child(self, options):
        status = 1
        try:
            # These runs are so short that the usual groups would leave nothing committed.
            recorder.COMMIT_SECONDS = recorder._LONGEST_GROUP = 0.001
            status = 2 if self._run_fish(options) else 0
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(status)

    def _note_outcome(self, is_cut_short):
        view = self._view
        self.trace.append(f"  asked: {', '.join(self._source.visit.log)}{' (cut short)' * is_cut_short}")
        for kind, rows in view.rows.items():
            self.trace.append(f"  {kind}: {' '.join(sorted(rows))}; {view.reasons[kind] or 'complete'}")
        self.trace.append(f"  messages: {[message['title'] for message in view.messages]}")


def replay(server, steps, trace=None):
    """Goes through a shape and its steps, and raises Violation if an invariant breaks."""
    with contextlib.closing(History(server, steps[0])) as history:
        try:
            for step in steps[1:]:
                history.take(step)
            history.settle()
        finally:
            if trace is not None:
                trace += history.trace


def written(value):
    """Steps as Python, without the arguments that have their defaults."""
    if isinstance(value, list):
        return f"[{', '.join(map(written, value))}]"
    if isinstance(value, tuple):
        return f"({', '.join(map(written, value))}{',' * (len(value) == 1)})"
    if not is_dataclass(value):
        return f'"{value}"' if isinstance(value, str) else repr(value)
    arguments = [
        f"{each.name}=" * (each.default is not MISSING) + written(getattr(value, each.name))
        for each in fields(value)
        if getattr(value, each.name) != each.default
    ]
    return f"{type(value).__name__}({', '.join(arguments)})"


def parsed(text):
    """The steps that `written` has given."""
    return eval(text, {kind.__name__: kind for kind in (Shape, Run, Redesign, Change, Fault)})
