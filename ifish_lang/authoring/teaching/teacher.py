"""Leads a draft through inference, paging and following, to a lesson."""

from __future__ import annotations

import contextlib
from dataclasses import replace
from urllib.parse import urlsplit

from ...content.forms.logins import is_login_page
from ...content.response import Response
from ...core.errors import Failure, UsageError
from ...core.values import Json, as_text, brief
from ...lang.templates.selectors import Reply
from ..infer.paging_links import goes_on
from ..infer.proposal import Proposal
from ..infer.records import propose
from ..infer.search import Search
from ..infer.texts import key
from ..sources import shells
from ..sources.draft import ServiceDraft
from ..sources.fetcher import Fetcher, literal_url
from ..sources.options import TeachOptions
from ..sources.table import draft_for
from ..sources.walls import how_to_log_in
from ..trial import Outcome
from .following import Follower, link_field
from .from_fish import lesson_from_fish
from .lesson import Lesson
from .names import ColumnNames, list_name, service_name
from .pages import Paging, find_paging
from .row_keys import ROW_KEY, add_row_key, telling_fields

NO_NEXT_PAGE = "It found no next page."
_FORMATS = {"csv": "csv", "tsv": "csv", "jsonl": "jsonl", "ndjson": "jsonl"}


def lesson_for(options: TeachOptions, fetcher: Fetcher | None = None) -> Lesson:
    """Asks the site, and returns the spec for what the options say. Raises UsageError or Failure."""
    if options.fish and options.input_type and options.input_value is None:
        return lesson_from_fish(options)
    fetcher = fetcher or Fetcher()
    return Teacher(draft_for(options, fetcher), fetcher).lesson(options)


class Teacher:
    """Writes specs for one draft, which has the replies of its first page."""

    def __init__(self, draft: ServiceDraft, fetcher: Fetcher) -> None:
        self._draft = draft
        self._fetcher = fetcher
        if named := _format_by_name(draft.replies[-1]):
            draft.keys["format"] = named
        self._reply = Reply(draft.replies[-1], named)
        self._names = ColumnNames()

    def lesson(self, options: TeachOptions, may_ask: bool = True) -> Lesson:
        """Returns the lesson. Unless it `may_ask` the server, it keeps to the first page."""
        search = Search(self._reply) if options.values else None
        proposal = self._first_proposal(options, search)
        if options.follow and options.values and options.rows and not proposal.links:
            options = self._with_link(options, search)
            proposal = self._proposal([self._reply], options, search)
        self._check_the_search(proposal)
        paging = Paging(None, self._draft.replies)
        if proposal.is_list and may_ask:
            paging = self._paging(proposal)
        elif may_ask and not options.values and goes_on(self._reply):
            # A list may show one record on each page, as a long article does.
            paging = find_paging(self._draft, self._fetcher, proposal.output, guesses=1)
        pages = self._pages(paging)
        if len(pages) > 1:  # The next page may show further fields, or that one is no number after all.
            proposal = self._proposal(pages, options, search)
        keys = {"paginate": paging.paginate} if paging.paginate else {}
        draft = self._draft.with_keys(keys | {"output": paging.fitted(proposal.output)})
        draft.notes = [*draft.notes, *proposal.notes, *paging.notes]
        if self._draft.form_page and not (proposal.is_list or options.values):
            draft.notes.append("If a search can have several results, teach it with a value that has.")
        lesson = self._lesson(draft, proposal, self._replayed(draft, paging))
        if options.follow and may_ask:
            self._follow(lesson, proposal, options.follow, paging)
        return lesson

    def _first_proposal(self, options: TeachOptions, search: Search | None) -> Proposal:
        page = self._reply.response
        if not is_login_page(page):
            if "render" not in self._draft.keys and shells.is_empty_shell(page):
                return self._proposal_for_shell(options, search)
            return self._proposal([self._reply], options, search)
        try:
            proposal = self._proposal([self._reply], options, search)
            if options.values or proposal.is_list:
                return proposal
        except UsageError:
            pass
        asked = self._draft.replies[0].url
        seen = "shows only a login" if asked == page.url else f"was redirected to a login, {page.url}"
        raise Failure(f"{asked} {seen}. {how_to_log_in(page)}")

    def _proposal_for_shell(self, options: TeachOptions, search: Search | None) -> Proposal:
        """Looks for a shell's data in its scripts. Any list that it shows may be only its menu."""
        with contextlib.suppress(UsageError):
            proposal = self._proposal([self._reply], options, search)
            if options.values or (proposal.is_list and "json" in proposal.output):
                return proposal
            if proposal.is_list or len(proposal.output.get("fields", ())) > 2:
                proposal.notes.append(f"If this is not the page's data: {shells.ADVICE}")
                return proposal
        raise UsageError(f"{self._reply.response.url} does not have the data itself. {shells.ADVICE}")

    def _proposal(self, pages: list[Reply], options: TeachOptions, search: Search | None) -> Proposal:
        if self._draft.sample and options.values:
            with contextlib.suppress(UsageError):
                return propose([Reply(self._draft.sample), *pages], options.rows, options.values)
        return propose(pages, options.rows, options.values, "render" in self._draft.keys, search)

    def _check_the_search(self, proposal: Proposal) -> None:
        """Checks that the form has searched.

        One may ignore its field unless others are set, and then gives the whole list.
        """
        before = self._draft.form_page
        if before is None or not proposal.is_list:
            return
        draft = self._draft.with_keys({"paginate": "none", "output": proposal.output})
        found = self._fetcher.attempt(draft, draft.replies, 0).found
        wanted = key(as_text(draft.input))
        if all(wanted in key(as_text(row)) for rows in found.values() for row in rows):
            return
        unsent = ServiceDraft({"request": literal_url(before.url), "output": proposal.output})
        if self._fetcher.attempt(unsent, [before], 0).found == found:
            raise UsageError(
                f"the form gave for '{brief(draft.input)}' just the rows that the page has without a search. "
                "Choose another with --form N, or search in your browser and give the URL of the results"
            )

    def _with_link(self, options: TeachOptions, search: Search | None) -> TeachOptions:
        """Adds the link of the row that the values are from, so that the user need not copy it."""
        try:
            whole = self._proposal([self._reply], replace(options, values={}), search)
        except UsageError:
            return options
        name = options.follow if isinstance(options.follow, str) else next(iter(whole.links), None)
        if name not in whole.links or name in options.values:
            return options
        draft = self._draft.with_keys({"paginate": "none", "output": whole.output})
        rows = self._fetcher.attempt(draft, draft.replies, 0).found.get(whole.output["type"], [])
        wanted = {key(texts[0]) for texts in options.values.values()}
        linked = [row for row in rows if row.get(name)]
        row = max(
            linked, key=lambda row: len(wanted & {key(as_text(cell)) for cell in row.values()}), default=None
        )
        return replace(options, values={**options.values, name: [row[name]]}) if row else options

    def _paging(self, proposal: Proposal) -> Paging:
        render = self._draft.keys.get("render")
        loads_more = isinstance(render, dict) and render.keys() & {"click", "scroll"}
        if loads_more or "paginate" in self._draft.keys:
            return Paging(None, self._draft.replies)
        paging = find_paging(self._draft, self._fetcher, proposal.output)
        if not (paging.paginate or paging.notes):
            paging.notes.append(NO_NEXT_PAGE)
        return paging

    def _pages(self, paging: Paging) -> list[Reply]:
        """Returns the pages of the list, without the redirects and forms that led to them."""
        later = paging.replies[len(self._draft.replies) :] if paging.paginate else []
        return [
            self._reply,
            *(Reply(response, self._reply.format) for response in later if response.status < 300),
        ]

    def _replayed(self, draft: ServiceDraft, paging: Paging) -> Outcome:
        outcome = self._fetcher.attempt(draft, paging.replies, 0)
        if outcome.error:
            raise Failure(f"the service that was written fails on its own reply: {outcome.error}")
        return outcome

    def _lesson(self, draft: ServiceDraft, proposal: Proposal, outcome: Outcome) -> Lesson:
        found = {output.type: outcome.found.get(output.type, []) for output in outcome.definition.outputs}
        pages = max(outcome.pages, 1)
        gives = next(iter(proposal.selectors or found))
        gives_records = isinstance(proposal.output, dict) and "fields" in proposal.output
        if gives_records:
            gives = proposal.output["type"]
        name = service_name(draft, gives, gives_records)
        lesson = Lesson(
            name, found, pages, list(draft.notes), {name: draft}, self._fetcher, proposal.selectors
        )
        lesson._has_more = outcome.has_more
        if gives_records:
            identity = {"key": proposal.key} if proposal.key else {}
            lesson._types[gives] = identity | {"scope": list_name(draft)}
        return lesson

    def _follow(self, lesson: Lesson, proposal: Proposal, follow: bool | str, paging: Paging) -> None:
        kind = next(iter(lesson._types), None)
        if kind is None or not lesson.found[kind]:
            raise UsageError("--follow adds to the rows of a list, and there are none; add --rows TYPE")
        rows = lesson.found[kind]
        if not (proposal.is_list or proposal.links):
            raise UsageError(
                f"--follow found no list and no link in {self._reply.response.url}, but only {brief(rows[0], 200)}. "
                "If the site is out of order, try again later"
            )
        link = link_field(follow, rows, proposal.links)
        key_field = proposal.key or _distinct_field(rows, [link, *proposal.links])
        listing = lesson._drafts[lesson.service]
        if key_field is None:
            key_field = ROW_KEY
            add_row_key(listing.keys["output"], telling_fields(rows, link))
            rows = lesson.found[kind] = self._replayed(listing, paging).found[kind]
        draft = Follower(listing, self._fetcher, kind, key_field, link, self._names).draft(rows)
        lesson._types[kind] = {"key": key_field} | lesson._types[kind]
        lesson._drafts[f"{lesson.service}-page"] = draft
        lesson.notes += draft.notes


def _format_by_name(response: Response) -> str | None:
    """Returns the format that a file's name tells, since many servers send a file as plain text."""
    ending = urlsplit(response.url).path.rpartition(".")[2].lower()
    return _FORMATS.get(ending) if response.format == "text" else None


def _distinct_field(rows: list[dict[str, Json]], links: list[str]) -> str | None:
    """Returns a link that no two rows share, by which a page's fields can find their row."""
    for name in links:
        values = [row[name] for row in rows if isinstance(row.get(name), str)]
        is_on_all = len(values) == len(rows) or name == links[0]
        if is_on_all and len(set(values)) == len(values):
            return name
    return None
