"""Teaches a source from what a fish knows: it sends known values, and recognises their facts in the replies."""

from __future__ import annotations

import contextlib
import re
from dataclasses import replace
from urllib.parse import unquote_plus

from ...core.errors import Failure, UsageError
from ...core.units import counted
from ...core.values import Json, as_text, brief
from ...lang.templates.selectors import Reply
from ...store.db.places import exists, open_database, place_of
from ...store.queries.findings import Findings
from ...store.tables.catalog import Catalog
from ..infer.known import Knowledge, Subject, knowledge_of
from ..infer.known_columns import other_columns
from ..infer.known_layouts import Layout, Probe, best_layout
from ..infer.known_outputs import OutputWriter
from ..sources.draft import ServiceDraft
from ..sources.fetcher import Fetcher
from ..sources.options import TeachOptions
from ..sources.places import values_in, with_value
from ..sources.table import first_draft
from ..sources.walls import check_for_login
from .agreement import agreement_notes
from .lesson import Lesson
from .names import service_name
from .pages import find_paging

MOST_REQUESTS = 20
_ENOUGH_ANSWERS = 6
_MOST_FAULTS = 3
_UNKNOWN = re.compile(r"\b(?:404|410)\b")  # This is how a source says that it does not know a value.
_FOR_PAGING = 5  # So many requests are kept for the trial of a next page.


def lesson_from_fish(options: TeachOptions) -> Lesson:
    """Returns a service whose outputs have the fish's types. It only reads the fish."""
    return FishTeacher(options).lesson()


class FishTeacher:
    def __init__(self, options: TeachOptions) -> None:
        assert options.fish and options.input_type
        if options.values or options.follow:
            raise UsageError(
                "the fish supplies the values, so give none, and no --follow; or add --input TYPE=VALUE"
            )
        place = place_of(options.fish)
        if not exists(place):
            raise UsageError(
                f"there is no fish at {place}, so give a value to try: --input {options.input_type}=VALUE"
            )
        with contextlib.closing(open_database(place)) as db:
            findings = Findings(db)
            family = findings.types.family(options.input_type)
            given = {
                text: facts
                for text in values_in(options.url or "")
                if (facts := [each for each in findings.with_value(text) if each.type in family])
            }
            self._knowledge = knowledge_of(findings, options.input_type, next(iter(given.values()), []))
            self._fetcher = Fetcher(Catalog(db)["allowed"], MOST_REQUESTS)
        self._options = _with_a_value(options, self._knowledge, next(iter(given), None))
        self._drafts: dict[str, ServiceDraft] = {}  # Each has the replies for one text that was sent.
        self._sent: list[str] = []

    def lesson(self) -> Lesson:
        probes = self._probes(self._draft())
        layout = best_layout(probes)
        if layout is None:
            raise Failure(self._nothing_recognised(probes))
        others = other_columns(layout, probes)
        written = OutputWriter(self._knowledge, layout, probes).write(self._options.rows, others)
        keys = {"output": written.output}
        records = [(probe.subject, self._records(probe, keys)) for probe in probes]
        notes = agreement_notes(self._knowledge, written, records, len(self._sent))
        if layout.echo is None and any(len(layout.all_rows(probe)) > 1 for probe in probes):
            kind = self._knowledge.input_type
            notes.append(
                f"The rows do not say which {kind} they are about, so each counts for the one that was sent."
            )
        paginate, paging_notes = self._paging(layout, probes, written.output)
        example = max(records, key=lambda each: bool(each[1]))[0]
        draft = self._drafts[example.text].with_keys(paginate | keys)
        kind = written.output["type"]
        name = service_name(draft, kind, True)
        found = {kind: [record for _, own in records for record in own]}
        return Lesson(name, found, 1, [*draft.notes, *notes, *paging_notes], {name: draft}, self._fetcher, {})

    def _draft(self) -> ServiceDraft:
        try:
            draft = first_draft(self._options, self._fetcher)
        except UsageError as error:
            kind = self._knowledge.input_type
            raise UsageError(f"{error}\nTo show where a {kind} goes, put {{}} into the URL.") from None
        if field := self._knowledge.input_field:
            draft.keys = _sending(draft.keys, field)
        return draft

    def _probes(self, draft: ServiceDraft) -> list[Probe]:
        """Sends one value after another, until enough are recognised or the requests are spent."""
        probes: list[Probe] = []
        failures = []
        cost = 1
        for subject in self._knowledge.subjects:
            answers = sum(bool(probe.anchors) for probe in probes)
            left = MOST_REQUESTS - self._fetcher.requests
            if answers > 2:
                left -= _FOR_PAGING
            if answers == _ENOUGH_ANSWERS or left < cost:
                break
            before = self._fetcher.requests
            self._sent.append(subject.text)
            try:
                probes.append(self._probe(draft, subject))
            except Failure as error:
                failures.append(str(error))
            if sum(not _UNKNOWN.search(failure) for failure in failures) == _MOST_FAULTS:
                break
            cost = max(cost, self._fetcher.requests - before)
        if not probes:
            raise Failure(f"the source answered for none of {self._those_sent()}: {failures[0]}")
        return probes

    def _probe(self, draft: ServiceDraft, subject: Subject) -> Probe:
        replies = list(draft.replies) if draft.input == subject.value else []
        own = replace(draft, input=subject.value, replies=replies)
        own.replies = own.replies or self._fetcher.fetch(own)
        check_for_login(own.replies, bool(self._fetcher.access))
        self._drafts[subject.text] = own
        return Probe(subject, Reply(own.replies[-1]))

    def _records(self, probe: Probe, keys: dict[str, Json]) -> list[Json]:
        """Returns what a run would find in the probe's reply."""
        draft = self._drafts[probe.subject.text]
        outcome = self._fetcher.attempt(draft.with_keys({"paginate": "none", **keys}), draft.replies, 0)
        return outcome.found.get(keys["output"]["type"], [])

    def _paging(self, layout: Layout, probes: list[Probe], output: Json) -> tuple[dict[str, Json], list[str]]:
        longest = max(probes, key=lambda probe: len(layout.all_rows(probe)))
        if layout.rows is None or layout.rows.expression == "body":
            return {}, []
        every_row = {key: value for key, value in output.items() if key != "when"}
        paging = find_paging(self._drafts[longest.subject.text], self._fetcher, every_row)
        output.update(paging.fitted(output))
        # Another value may fill more than one page, although none of these did.
        return {"paginate": paging.paginate or "auto"}, paging.notes

    def _those_sent(self) -> str:
        examples = ", ".join(f"'{brief(text, 40)}'" for text in self._sent[:3])
        return f"{counted(len(self._sent), 'value')} of {self._knowledge.input_type}, such as {examples}"

    def _nothing_recognised(self, probes: list[Probe]) -> str:
        slots = dict.fromkeys(str(slot) for probe in probes for slot in probe.subject.known)
        seen = "nothing of that"
        if any(probe.anchors for probe in probes):
            seen = "too little of that to tell it from chance"
        return (
            f"recognised nothing. It sent {self._those_sent()}, for which the fish knows {', '.join(list(slots)[:8])}. "
            f"The replies had {seen}. If the source knows other things, leave out --fish and give "
            f"--input {self._knowledge.input_type}=VALUE; if scripts fill its page, add --render."
        )


def _with_a_value(options: TeachOptions, knowledge: Knowledge, in_url: str | None) -> TeachOptions:
    """Returns options with a value that a source can find in the URL or the command, or else send by a form."""
    texts = [subject.text for subject in knowledge.subjects]
    written = values_in(options.url or "")
    command = unquote_plus(options.curl or "")
    lower = {text.casefold() for text in texts}
    in_url = in_url or next((each for each in written if each.casefold() in lower), None)
    url = options.url and with_value(options.url, knowledge.input_type, texts[0])
    if in_url and not (url and "{" in (options.url or "")):
        return replace(options, input_value=in_url)
    if url:
        return replace(options, url=url, input_value=texts[0])
    return replace(options, input_value=next((text for text in texts if text in command), texts[0]))


def _sending(keys: Json, field: str) -> Json:
    """Returns a draft's keys for an input that is a record, of which this field is sent."""
    if isinstance(keys, dict):
        return {name: _sending(value, field) for name, value in keys.items()}
    return as_text(keys).replace("{{ input ", f"{{{{ input.{field} ") if isinstance(keys, str) else keys
