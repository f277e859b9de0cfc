"""Teaches a table as the user has shaped it, and asks the site for nothing twice while they do."""

from __future__ import annotations

from dataclasses import replace

from ...content import urls
from ...content.response import Response
from ...core.columns import distinct_names
from ...core.errors import UsageError
from ...core.values import as_text, brief, encode
from ...lang.templates.selectors import Reply, value_of
from ..infer import pointing
from ..infer.proposal import Proposal
from ..infer.records import DEFAULT_TYPE, propose_record
from ..infer.search import Search
from ..infer.texts import key
from ..sources.draft import ServiceDraft
from ..sources.fetcher import Fetcher, literal_text
from ..sources.options import TeachOptions
from .lesson import Lesson
from .names import list_name
from .pages import Paging, find_paging
from .table_choices import LIST, NO_NEXT, RECORD, TEXT, TableChoices
from .teacher import NO_NEXT_PAGE, Teacher

MOST_PAGES = 10  # A preview reads so many. The run reads them all.


class RememberingFetcher(Fetcher):
    """Fetches the page of each request only once."""

    def __init__(self, allowed: list[str]) -> None:
        super().__init__(allowed)
        self._fetched: dict[str, list[Response]] = {}

    def fetch(self, draft: ServiceDraft) -> list[Response]:
        asked = encode([self.access | draft.keys, draft.input])
        if asked not in self._fetched:
            self._fetched[asked] = super().fetch(draft)
        return list(self._fetched[asked])


class TableTeacher(Teacher):
    """Teaches from the user's choices. `is_list` tells whether the latest lesson is about a list or one record."""

    def __init__(self, draft: ServiceDraft, fetcher: Fetcher, options: TeachOptions) -> None:
        super().__init__(draft, fetcher)
        self._options = options
        self._search = Search(self._reply)
        self._choices = TableChoices()
        self._kind = DEFAULT_TYPE
        self._pagings: dict[str, Paging] = {}
        self.is_list = False

    def table(self, choices: TableChoices, kind: str) -> Lesson:
        """Returns the lesson. The user's names are only in the service that follows the rows, as yet."""
        self._choices = choices
        self._kind = kind
        self._names = choices.column_names
        rows = DEFAULT_TYPE if choices.take == LIST else None
        lesson = self.lesson(replace(self._options, rows=rows, follow=choices.follow or False))
        lesson.notes = [note for note in lesson.notes if note != NO_NEXT_PAGE]
        lesson._selectors = pointing.selectors_of(lesson._drafts[lesson.service].keys["output"])
        return lesson

    def _proposal_for_shell(self, options: TeachOptions, search: Search | None) -> Proposal:
        """Takes what the user has chosen for the page's data, however little it is, since they have seen the page."""
        if self._choices.take or self._choices.list_with:
            return self._proposal([self._reply], options, search)
        return super()._proposal_for_shell(options, search)

    def _proposal(self, pages: list[Reply], options: TeachOptions, search: Search | None) -> Proposal:
        proposal = self._inferred(pages, options)
        fields = proposal.output["fields"]
        for value in self._choices.added:
            name = distinct_names([*fields, pointing.name_for(self._search, value)])[-1]
            fields[name] = pointing.field_for(self._search, pages, proposal, name, value)
            proposal.links += [name] * urls.is_web(value)
        if not (proposal.is_list or proposal.key or options.input_type):
            # With a key, another value on the page is a change of its one row.
            proposal.key = distinct_names([*fields, "page"])[-1]
            fields[proposal.key] = {"value": literal_text(list_name(self._draft))}
        if self._choices.key is not None:
            proposal.key = self._choices.key if self._choices.key in fields else None
        if not proposal.is_list:
            proposal.notes.clear()  # They name flags of the command.
        proposal.output["type"] = self._kind
        self.is_list = proposal.is_list
        return proposal

    def _inferred(self, pages: list[Reply], options: TeachOptions) -> Proposal:
        if self._choices.take == TEXT:
            if self._reply.format != "html":
                raise UsageError("only a web page has a text to take, and this is none")
            return Proposal({"type": self._kind, "css": "html", "fields": {"text": "body"}}, False)
        if self._choices.take == RECORD:
            return propose_record(pages[:1], DEFAULT_TYPE)
        if self._choices.list_with:
            return pointing.list_with(self._search, pages, self._choices.list_with)
        proposal = super()._proposal(pages, options, self._search)
        if options.input_value and not proposal.is_list:
            return self._single_hit(pages, options) or proposal
        return proposal

    def _single_hit(self, pages: list[Reply], options: TeachOptions) -> Proposal | None:
        """Proposes a list whose only row shows the input, since another input may have several hits."""
        try:
            listed = super()._proposal(pages, replace(options, rows=DEFAULT_TYPE), self._search)
        except UsageError:
            return None
        selector = pointing.selector_in(listed.output) if listed.is_list else None
        rows = selector.matches(pages[0]) if selector else []
        wanted = key(options.input_value or "")
        return listed if len(rows) == 1 and wanted in key(as_text(value_of(rows[0]))) else None

    def _paging(self, proposal: Proposal) -> Paging:
        rows = {name: part for name, part in proposal.output.items() if name not in ("type", "fields")}
        asked = encode([rows, self._choices.next])
        if asked not in self._pagings:
            self._pagings[asked] = self._read_on(self._chosen_paging(proposal), proposal)
        return self._pagings[asked]

    def _chosen_paging(self, proposal: Proposal) -> Paging:
        link = self._choices.next
        if link is None:
            return super()._paging(proposal)
        if link == NO_NEXT:
            return Paging("none", self._draft.replies)
        ways = pointing.ways_to_link(self._search, self._reply, link)
        if not ways:
            raise UsageError(
                f"nothing tells the link to {brief(link, 200)} from the others; point at another"
            )
        paging = find_paging(self._draft, self._fetcher, proposal.output, 1, ways)
        if not paging.paginate:
            raise UsageError(f"{brief(link, 200)} gave no further rows of this table; point at another link")
        return paging

    def _read_on(self, paging: Paging, proposal: Proposal) -> Paging:
        """Returns the paging with the replies of up to `MOST_PAGES` pages."""
        paginate = paging.paginate or self._draft.keys.get("paginate")
        if paginate in (None, "none"):
            return paging
        draft = self._draft.with_keys({"paginate": paginate, "output": paging.fitted(proposal.output)})
        outcome = self._fetcher.attempt(draft, None, len(self._draft.replies) - 1 + MOST_PAGES)
        if outcome.error:
            return replace(paging, notes=[*paging.notes, f"A later page failed: {outcome.error}"])
        return replace(paging, paginate=paginate, replies=[response for _, response in outcome.exchanges])
