"""The public face of a fish."""

from __future__ import annotations

import contextlib
import os
import time
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import astuple
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar, cast

from .core.completeness import IncompleteWarning
from .core.errors import InvalidValue, UsageError
from .core.infochunk import Infochunk
from .core.plugins import provided
from .core.values import Json, decode, plain
from .engine.record.events import Events, Listener
from .results.reader import Reader
from .results.shapes import AnswersRead, Status
from .runtime.messages import first_rows, with_wants
from .runtime.progress import Summary
from .store.db.places import PlaceName, home_of, open_database, place_of
from .store.db.temporary import MEMORY, TemporaryPlace
from .store.queries import reports
from .store.queries.findings import Finding, Findings
from .store.queries.inputs import role_of
from .store.queries.seed_links import count_seeds
from .store.tables.catalog import Catalog

if TYPE_CHECKING:
    from concurrent.futures import Future

    from .authoring.drafts import Draft, Drafts
    from .authoring.repair.repair import Repair
    from .authoring.teaching.sample import Sample
    from .lang.spec.staging import Form
    from .runtime.access import OwnerConnection
    from .runtime.background import BackgroundRun
    from .runtime.gets import StoredAnswers
    from .seeds.frames import GivenSeeds
    from .store.db.gc import Garbage
    from .store.queries.answers import Answer
    from .store.queries.plans import Plan

Body = TypeVar("Body", bound=Callable[[Infochunk], Any])
SpecName = str | os.PathLike[str]
Given = Mapping[str, Json] | Sequence[tuple[str, Json]]


class Fish(Reader):
    """A fish in a file or in PostgreSQL, created if it is not there. Reading it runs none of its code.

    The fish `":memory:"` lasts until it is closed.
    """

    def __init__(self, path: PlaceName) -> None:
        self._temporary = TemporaryPlace() if str(path) == MEMORY else None
        self.path = self._temporary.path if self._temporary else place_of(path)
        self._location = self.path.absolute() if isinstance(self.path, Path) else self.path
        self.name = self.path.stem
        super().__init__(open_database(self.path), self._location)
        self._events = Events()
        self._background: BackgroundRun | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Fish {self.path}>"

    def close(self) -> None:
        if self._background:
            self._background.end()
        if "_access" in vars(self):
            self._access.asker.close()
        if "_stored_answers" in vars(self):
            self._stored_answers.close()
        self._browser.close()
        self._db.close()
        if self._temporary:
            self._temporary.remove()

    @cached_property
    def _access(self) -> OwnerConnection:
        from .runtime.access import (
            OwnerConnection,  # the language is slow to import, and readers never need it
        )

        return OwnerConnection(self._location, self._db, self._events)

    @cached_property
    def _stored_answers(self) -> StoredAnswers:
        from .runtime.gets import StoredAnswers

        return StoredAnswers(self._location)

    def _role_of(self, file: Path) -> str | None:
        """Returns what a file is to the fish, if an export must not replace it."""
        return role_of(file, self._db, self.path)

    def _stored_entries(self, key: str) -> dict[str, Json]:
        return dict(Catalog(self._db)[key])

    def _allowed_hosts(self) -> list[str]:
        return list(Catalog(self._db)["allowed"])

    def _count_seeds(self, type: str) -> int:
        return count_seeds(self._db, type)

    # Telling it things

    def load(
        self, *specs: SpecName, vars: Mapping[str, Json] | None = None, allow_hosts: Sequence[str] = ()
    ) -> None:
        """Loads or updates specs, by path or bundled name. Raises SpecError, and then changes nothing."""
        self._send_change(self._change(specs, variables=vars, allow_hosts=allow_hosts))

    def add(self, type: str, *values: Json) -> None:
        """Adds seeds. A DataFrame, a Series or an array gives one for each row."""
        self._send_change(self._change(seeds=[(type, value) for value in values]))

    def remove(self, type: str, *values: Json, id: int | None = None) -> int:
        """Takes back seeds, or those of the row with this id, and retires what only they led to. Gives their number."""
        findings = self._reader().findings
        facts = [] if id is None else findings.entities(self._find(findings, None, id))
        seeds = [(type, value) for value in values] + [(fact.type, decode(fact.text)) for fact in facts]
        change = self._change(seeds=seeds)
        listed = [(kind, row[0]) for kind, *_, rows in change["lists"] for row in rows if row[0] is not None]
        return int(self._access.send({"do": "remove", "seeds": change["seeds"] + listed}) or 0)

    def sample(
        self, url: str | int | None = None, *, input: tuple[str, str] | None = None, **flags: Any
    ) -> Sample:
        """Returns a page to teach a service from, fetched from a URL, or stored under a response's id.

        The flags are those of `teach` that say how to ask: `render`, `form`, `curl`, `har`, `login` and so on.
        """
        from .authoring.sources.options import TeachOptions
        from .authoring.teaching.sample import Sample

        stored = self.response(url) if isinstance(url, int) else None
        address = stored.url if stored else cast(str | None, url)
        input_type, input_value = input or (None, None)
        options = TeachOptions(address, input_type=input_type, input_value=input_value, **flags)
        return Sample(self._drafts, options, stored)

    def draft(self, name: str, text: str | None = None) -> Draft:
        """Returns a YAML spec to check, try and save. Without a text, it has that of its file."""
        return self._drafts.open(name, text)

    def repair(self, rule: str | None = None, values: Mapping[str, Json] | None = None) -> Iterator[Repair]:
        """Looks for new selectors for each service, or for one, that has stopped finding what it used to.

        `values` gives for a field a value that the site shows now. An empty text removes the field.
        """
        from .authoring.repair.repair import repairs
        from .authoring.sources.options import as_texts

        return repairs(self._drafts, rule, as_texts(values))

    @cached_property
    def _drafts(self) -> Drafts:
        from .authoring.drafts import Drafts

        return Drafts(self._db, home_of(self._location, self._db), self._send_change)

    def unload(self, *names: SpecName, retract: bool = False) -> list[str]:
        """Removes specs or single rules, and gives the rules' names. `retract` also retires what they found."""
        message = {
            "do": "unload",
            "names": [os.fspath(name) for name in names],
            "retract": retract,
            "folder": os.getcwd(),
        }
        return list(self._access.send(message) or ())

    def answer(
        self,
        id: int,
        value: Json,
        *,
        by: str | None = None,
        reason: str | None = None,
        note: str | None = None,
        final: bool = False,
        replace: bool = True,
        wait: bool = True,
    ) -> bool:
        """Gives or corrects an answer. True if the fish is not running, and its rules with `at-once` have run.

        A `final` answer ends a conflict. Without `replace`, it is an error if the same person has answered
        differently. Without `wait`, the rules are left for later. In a fish that runs, it never waits for them.
        """
        reply = {"id": id, "value": value, "by": by, "reason": reason, "note": note}
        return self._respond({"do": "answer", **plain(reply), "final": final, "replace": replace}, wait)

    def unanswer(self, id: int, *, by: str | None = None, final: bool = False, wait: bool = True) -> bool:
        """Takes an answer back, so that the question is open again. Otherwise as `answer`."""
        return self._respond({"do": "unanswer", "id": id, "by": by, "final": final}, wait)

    def answer_from(
        self,
        source: SpecName | Iterable[Mapping[str, Json]],
        *,
        by: str | None = None,
        encoding: str | None = None,
    ) -> AnswersRead:
        """Stores the answers in a file, or in rows such as `answers` gives. They may come from another fish.

        `by` is the name for rows that have none.
        """
        from .seeds.answer_files import answers_in, rows_in_file
        from .seeds.answer_matching import AnswerImport

        def send(message: Json) -> Json:
            result = self._access.send(message)
            self._access.send_and_catch_up({"do": "catch-up"})
            return result

        rows = rows_in_file(os.fspath(source), encoding) if isinstance(source, str | os.PathLike) else source
        done = AnswerImport(self._db, send)
        done.store(answers_in(rows), by)
        return {
            "stored": done.stored,
            "unchanged": done.unchanged,
            "unmatched": done.unmatched,
            "refused": done.refused,
        }

    def merge(self, *ids: int, apart: bool = False, wait: bool = True) -> bool:
        """Decides that the records with these ids are one entity, or with `apart` that they are not.

        One id with `apart` takes that record out of its entity. The ruling lasts. Otherwise as `answer`.
        """
        return self._respond({"do": "merge", "ids": list(map(int, ids)), "apart": apart}, wait)

    def _respond(self, message: Json, wait: bool) -> bool:
        if wait:
            return self._access.send_and_catch_up(message)
        self._access.send(message)
        return False

    def like(self, value: Json = None, *, id: int | None = None) -> list[Infochunk]:
        """Puts a fact, and the work that waits under it, first. Gives the chunks that it took you to mean."""
        return self._send_opinion({"do": "opinion", "opinion": "like"}, value, id)

    def dislike(self, value: Json = None, *, id: int | None = None) -> list[Infochunk]:
        return self._send_opinion({"do": "opinion", "opinion": "dislike"}, value, id)

    def unlike(self, value: Json = None, *, id: int | None = None) -> list[Infochunk]:
        """Takes back a like or a dislike."""
        return self._send_opinion({"do": "opinion", "opinion": None}, value, id)

    def retry(self, rule: str | None = None, *, run: bool = True) -> int:
        """Asks again for what has failed or was skipped, and returns how much. A stopped fish is `run`."""
        count = int(self._access.send({"do": "retry", "rule": rule}) or 0)
        if count and run and not self.running:
            self.run()
        return count

    def visit(self, value: Json = None, *, id: int | None = None) -> list[Infochunk]:
        """Records that you opened it. That changes no interest."""
        return self._send_opinion({"do": "visit"}, value, id)

    def _send_opinion(self, message: dict[str, Json], value: Json, chunk: int | None) -> list[Infochunk]:
        reader = self._reader()
        facts = reader.findings.kin(self._find(reader.findings, value, chunk))
        if not facts:
            raise UsageError("that fact is retired")
        self._access.send(message | {"facts": [fact.id for fact in facts]})
        return list(map(reader.chunk, facts))

    def test_notifications(self) -> dict[str, str | None]:
        """Sends a trial message for each entry of `notify`. Gives what went wrong with each, or None."""
        problems: dict[str, str | None] = self._from_plugin("test-notifications", "notifications")
        return problems

    def gc(self, older_than: float = 0, delete: bool = False) -> Garbage:
        """Counts, or deletes, what has been retired or unused for so many seconds."""
        return self._access.collect(time.time() - older_than, delete)

    def copy(self, to: PlaceName) -> None:
        """Copies the fish as it is at this moment, even while it runs, to a place that holds nothing."""
        from .store.db.copying import copy

        with contextlib.closing(open_database(self._location)) as source:
            copy(source, home_of(self._location, source), place_of(to))

    def define(self, spec: Mapping[str, Any]) -> None:
        """Loads spec data, in which a function may stand for a template or selector."""
        from .lang.spec.staging import Form

        forms = []
        for section, content in spec.items():
            has_names = section in ("services", "rules", "types", *provided("spec_keys"))
            if has_names and isinstance(content, Mapping):
                forms += [Form(section, name, entry) for name, entry in content.items()]
            else:
                forms.append(Form(section, None, content))
        self._define(forms, "python", "<python>")

    def rule(
        self, input: str | Sequence[str] = (), *, name: str | None = None, **options: Any
    ) -> Callable[[Body], Body]:
        """Makes a rule of a function that takes a chunk. The options are a spec's keys, with `_` for `-`."""
        from .lang.spec.staging import Form

        def register(body: Body) -> Body:
            data = {key.rstrip("_").replace("_", "-"): value for key, value in options.items()} | {
                "input": input,
                "run": body,
            }
            code = body.__code__
            form = Form("rules", name or body.__name__, data, [((), code.co_firstlineno, 1, False)])
            self._define([form], "python", code.co_filename)
            return body

        return register

    def setting(self, name: str, function: Callable[..., Any]) -> None:
        """Defines a function that a plug-in lets the user replace for the whole fish."""
        self._extend({"kind": name, "key": "", "function": function})

    def classifier(self, train: Callable[[Any, Any, Any], Any]) -> None:
        """Replaces the SVM of `topics`. From features, labels and weights, `train` gives a function that scores."""
        self._extend({"kind": "classifier", "key": "topics", "function": train})

    def media(self, type: str, handler: Callable[[Any], Any], max_size: str | int = "10MB") -> None:
        """Has crawls read a media type. The handler takes a response, and gives title, text, links and language."""
        self._extend({"kind": "media", "key": type, "function": handler, "max-size": max_size})

    def scheme(self, name: str, handler: Callable[[str], Any]) -> None:
        """Has the fish open URLs of a scheme. The handler takes one, and gives a Response, text or bytes."""
        self._extend({"kind": "scheme", "key": name, "function": handler})

    def _extend(self, extension: dict[str, Any]) -> None:
        from .lang.spec.staging import Form

        self._define([Form("extensions", None, extension)], "python", "<python>")

    def on(self, event: str, listener: Listener) -> None:
        """Calls the listener on each `fact`, `retired`, `failure`, `notice` or `progress` in this process."""
        self._events.on(event, listener)

    def _define(self, forms: Sequence[Form], kind: str, file: str) -> None:
        from .lang.spec.model import LIVE
        from .runtime.definitions import spec_of

        specs = [spec_of(form, kind, file) for form in forms]
        message: Json = {"do": "define", "sources": [astuple(spec.source) for spec in specs]}
        if any(spec.source.language == LIVE for spec in specs):  # no other owner can be given these
            message = None
            if not self._access.run:
                self._take_over()
        self._warn(self._access.call(lambda runtime: runtime.change(specs), message))

    def _take_over(self) -> None:
        """Ends a run that this process started before, as when a notebook's cell runs again."""
        from .runtime.background import background_run_at

        if earlier := background_run_at(self._location):
            earlier.end()
            self._events.send(
                "notice", f"{self.name} was still running in this process, and has been stopped"
            )

    def _change(
        self,
        specs: Iterable[SpecName] = (),
        seeds: GivenSeeds = (),
        variables: Mapping[str, Json] | None = None,
        allow_hosts: Sequence[str] = (),
    ) -> Json:
        """Returns the message that asks the owner for a change."""
        from .seeds.frames import seeds_and_lists
        from .seeds.grids import Wanted

        def wanted_as(kind: str) -> Wanted:
            program = self._access.program_after(change)
            return Wanted(kind, program.types.types.key(kind), program.fields_read(kind))

        names = [os.fspath(spec) for spec in specs]
        change: Json = {
            "do": "change",
            "specs": names,
            "folder": os.getcwd(),
            "allow_hosts": list(allow_hosts),
        }
        try:
            change["vars"] = plain(variables or {})
            change["seeds"], change["lists"] = seeds_and_lists(seeds, wanted_as)
        except InvalidValue as error:
            raise UsageError(str(error)) from None
        return change

    def _send_change(self, message: Json) -> None:
        self._warn(self._access.send(message))

    def _warn(self, warnings: Sequence[str] | None) -> None:
        for warning in warnings or ():
            self._events.send("notice", warning)

    # Running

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
        from .runtime.executors import take_executor_choice
        from .runtime.options import Options

        executor = take_executor_choice(limits, workers)
        if full and not refresh:
            raise UsageError("--full is for a refresh; add --refresh")
        self._take_over()
        options = Options(limits, offline, refresh, full, retry_failed, accept, stay, executor)
        change = self._change(specs, seeds, vars, allow_hosts) | {"unpin": list(unpin), "prune": prune}
        change["lists"] += self._read_lists(change, list(seed_files), encoding)
        change = with_wants(first_rows(change, limit), want, first)
        return self._access.execute(change | {"runs": True}, options)

    def plan(
        self,
        *specs: SpecName,
        seeds: GivenSeeds = (),
        seed_files: Iterable[tuple[str, SpecName]] = (),
        encoding: str | None = None,
        limit: int | None = None,
        want: str | Sequence[str] = (),
        first: bool = False,
        vars: Mapping[str, Json] | None = None,
        refresh: bool = False,
        only_seeds: bool = False,
    ) -> Plan:
        """Returns the ways, requests and cost that such a `run` expects, or with `only_seeds` such a `get`.

        It asks no server, and changes nothing.
        """
        from .runtime.planning import plan_of

        change = self._change(specs, seeds, vars)
        change["lists"] += self._read_lists(change, list(seed_files), encoding)
        change = with_wants(first_rows(change, limit), want, first, is_question=only_seeds)
        program = self._access.program_after(change)
        with self._db.snapshot():
            return plan_of(Findings(self._db), self._access.loader, program, change, refresh)

    def get(self, type: str, /, first: bool = False, **given: Json) -> list[Finding]:
        """Runs only what leads from the given values to the type, and returns what followed from them.

        A keyword names the type of its value, with `_` for `-`. It warns if the answer is incomplete.
        """
        return _rows_of(self.ask(type, self._given(given), first=first))

    async def get_async(self, type: str, /, first: bool = False, **given: Json) -> list[Finding]:
        """Works as `get` does, while the caller's event loop goes on. Cancelling it starts no more of its work."""
        return _rows_of(await self.ask_async(type, self._given(given), first=first))

    def _given(self, keywords: Mapping[str, Json]) -> list[tuple[str, Json]]:
        return [(self._type_of(name), value) for name, value in keywords.items()]

    def _type_of(self, keyword: str) -> str:
        hyphenated = keyword.replace("_", "-")
        known = self.types() if hyphenated != keyword else {}
        return hyphenated if hyphenated in known and keyword not in known else keyword

    def ask(self, type: str, given: Given, **options: Any) -> Answer:
        """Works as `get` does, and also returns the completeness of the rows, or why there are none.

        The options are `first`, `use`, `vars`, `allow_hosts`, `offline` and the limits of a run.
        With `by_agent`, the values are not the user's own, and so open no file or private address.
        """
        answer = self._future_answer(type, given, **options)
        try:
            return answer.result()
        finally:
            answer.cancel()  # After a Ctrl-C, nobody waits for it.

    async def ask_async(self, type: str, given: Given, **options: Any) -> Answer:
        import asyncio

        return await asyncio.wrap_future(self._future_answer(type, given, **options))

    def _future_answer(
        self,
        type: str,
        given: Given,
        *,
        first: bool = False,
        use: Sequence[SpecName] = (),
        vars: Mapping[str, Json] | None = None,
        allow_hosts: Sequence[str] = (),
        offline: bool = False,
        by_agent: bool = False,
        **limits: str | float | None,
    ) -> Future[Answer]:
        from .runtime.gets import Get
        from .runtime.options import Options

        change = self._change(
            use, list(given.items() if isinstance(given, Mapping) else given), vars, allow_hosts
        )
        if change["lists"] or (first and not change["seeds"]):
            raise UsageError(f"give a single value to start from, as in: get {type} name=Jane")
        change["by_agent"] = by_agent
        get = Get(with_wants(change, type, first, is_question=True), Options(limits, offline, has_focus=True))
        if not self._stored_answers.give(get):
            self._access.ask(get)
        return get.future

    async def run_async(self, *specs: SpecName, **options: Any) -> Summary:
        """Works as `run` does, while the caller's event loop goes on. Cancelling it stops the run."""
        import asyncio

        work = asyncio.ensure_future(asyncio.to_thread(self.run, *specs, **options))
        try:
            return await asyncio.shield(work)
        except asyncio.CancelledError:
            while not work.done():  # the run may not have begun yet
                if run := self._access.run:
                    run.requests.submit(partial(run.stop, "stopped"))
                await asyncio.wait([work], timeout=0.05)
            raise

    def _read_lists(
        self, change: Json, files: Sequence[tuple[str, SpecName]], encoding: str | None
    ) -> list[Json]:
        """Reads the seed files, as the specs that the fish is about to have want them."""
        if not files:
            return []
        from .seeds.files import RowsWithProblems, read_seeds
        from .seeds.grids import Wanted

        program = self._access.program_after(change)
        lists = []
        for kind, reference in files:
            wanted = Wanted(kind, program.types.types.key(kind), program.fields_read(kind))
            name, listed = read_seeds(wanted, os.fspath(reference), encoding)
            self._warn([listed.doubt] if listed.doubt else [])
            rows = RowsWithProblems(listed)
            lists.append((kind, self._access.loader.library.name_of(Path(name)), listed.columns, rows))
        return lists

    def start(self, *specs: SpecName, **options: Any) -> None:
        """Starts a run that stays on a thread of its own, and returns once the fish is running."""
        from .runtime.background import BackgroundRun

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


def _rows_of(answer: Answer) -> list[Finding]:
    if not answer.completeness.complete:
        warnings.warn(answer.completeness.sentence(), IncompleteWarning, stacklevel=3)
    return answer.rows
