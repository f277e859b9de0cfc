"""Ends a service's read of a list: gathers the evidence, and does what the verdict says."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

from ...core.errors import suspect_advice
from ...core.infochunk import Fact
from ...core.listing import Doubt, Listing, ListRead, share_read
from ...core.reasons import SUSPECT, Reason
from ...core.storage import OutLink, Store
from ...core.values import decode
from ...core.work import CUT, DOUBTED, FAILED, ApplicationRow, Job, Pair, Result
from . import absence, equal_rows
from .absence import Evidence, Verdict
from .equal_rows import Counts
from .graph import Graph
from .newest import superseded
from .oldest import are_oldest
from .pages import Page, Pass

_FULL_PASS = 3  # A list that has changed under so many passes is read again as a whole.
_MOST_PASSES = 5


class Lists:
    def __init__(self, store: Store, graph: Graph, notice: Callable[[str], None]) -> None:
        self._store = store
        self._graph = graph
        self._notice = notice
        self._passes: dict[Pair, Pass] = {}

    def page_of(self, job: Job, result: Result) -> Page:
        assert result.row
        own = self._passes.get(job.pair)
        if own is None or own.started != result.row.started or len(result.responses) == 1:
            is_first = len(result.responses) == 1
            own = self._passes[job.pair] = Pass(
                result.row.started, is_in_order=is_first, is_disjoint=is_first
            )
        for response in result.unchanged_pages[len(own.unchanged) :]:
            own.add_unchanged(response, result.responses.index(response) + 1)
        return Page(own, result.responses)

    def forget(self, job: Job) -> None:
        self._passes.pop(job.pair, None)

    def fail(self, job: Job, result: Result) -> None:
        """Gives equal rows their counts back. The next read then starts over, or it would add to those."""
        assert result.row
        own = self._passes.get(job.pair)
        if own and (fallen := equal_rows.fallen(self._store, job.pair, own.counts)):
            self._store.links.set_counts(*job.pair, fallen)
            result.row = result.row._replace(cursor=None)

    def end(self, job: Job, result: Result, fact: Fact, stale: Sequence[OutLink], counts: Counts) -> None:
        """Ends a read of a list, which may change the result's status.

        `stale` are the links that it has not asserted. A read of one page gives the `counts` from before it.
        """
        read = result.read
        assert read
        assert result.row
        if read.total and not read.cut and not self._had_exact_total(result, read):
            self._compare_total(job, result, read)
        if result.paged:
            self._discount_repeats(job, read)
            own = self._passes.get(job.pair)
            read.has_plain_pages &= bool(own and own.is_disjoint)
        if job.previous is None and not read.has_shifted:
            self._believe(result, read, Listing())
        else:
            own = self._passes.get(job.pair) or Pass(result.row.started, is_in_order=False, counts=counts)
            ListEnd(self._store, self._graph, job, result, fact, stale, own).settle()

    def _discount_repeats(self, job: Job, read: ListRead) -> None:
        """Counts a keyed row once if two pages had it, as after an insertion or under an unstable order."""
        own = self._passes.get(job.pair)
        keyed = self._graph.types.keys.keys() & read.rows.keys()
        repeats = {kind: own.repeats[kind] for kind in keyed} if own else {}
        read.rows = {kind: count - repeats.get(kind, 0) for kind, count in read.rows.items()}
        read.repeats = sum(repeats.values())
        rows = max(read.matches, default=0)
        if read.total is not None and not read.cut:
            # If only the repeats make up the total, they stand in the place of other rows.
            read.has_shifted |= rows - read.repeats < read.total <= rows

    def _had_exact_total(self, result: Result, read: ListRead) -> bool:
        row = result.row
        return read.had_exact_total or bool(row and row.listing and row.listing.total_is_exact)

    def _compare_total(self, job: Job, result: Result, read: ListRead) -> None:
        assert result.row
        rows = max(read.matches, default=0)
        if absence.is_capped(read):
            read.cut = Reason.CAPPED
            detail = (
                f"it has read {share_read(rows, read.total)}, and the server gives no more; narrow the search, "
                "or add `total: none` to its `paginate` if that total is an estimate"
            )
            result.status = CUT
            result.row = result.row._replace(
                status=CUT, asked=job.last_completed, reason=read.cut, detail=detail
            )
        elif job.rule.counted and read.total and rows < read.total and not job.previous:
            advice = "check its `paginate`, unless that total is an estimate"
            self._notice(f"{job.rule.name}: it has read {share_read(rows, read.total)}; {advice}")

    def _believe(self, result: Result, read: ListRead, listing: Listing) -> None:
        assert result.row
        result.row = result.row._replace(listing=listing_after(read, listing, result.row))


def listing_after(read: ListRead, before: Listing, row: ApplicationRow) -> Listing:
    """Returns what a read that is believed has established."""
    if read.cut == Reason.STOPPED:
        return before
    agrees = read.total is not None and read.total in read.matches and not read.repeats
    stays_exact = before.total_is_exact and not (read.is_accepted or read.cut)
    is_synced = read.is_full and read.is_refresh
    return Listing(
        rows=read.rows,
        pages=read.pages,
        ending=read.ending,
        is_even=read.is_even or (before.is_even and read.pages < 2),
        has_plain_pages=read.has_plain_pages,
        total_is_exact=agrees or stays_exact,
        synced=row.started if is_synced else before.synced,
        is_full=read.is_full,
    )


class ListEnd:
    """Handles the end of one read of a list that has been read before."""

    def __init__(
        self,
        store: Store,
        graph: Graph,
        job: Job,
        result: Result,
        fact: Fact,
        stale: Sequence[OutLink],
        own_pass: Pass,
    ) -> None:
        assert result.read and result.row
        self._store = store
        self._graph = graph
        self._job = job
        self._result = result
        self._fact = fact
        self._stale = stale
        self._read = result.read
        self._row = result.row
        self._baseline = job.previous.last_good if job.previous else ()
        self._last_listing = job.previous.listing if job.previous else None
        self._listing = result.row.listing or Listing()
        if result.read.had_exact_total:
            self._listing = replace(self._listing, total_is_exact=True)
        self._doubt = result.row.doubt or Doubt()
        self._pass = own_pass
        self._fallen = equal_rows.fallen(store, job.pair, own_pass.counts)

    def settle(self) -> None:
        read = self._read
        result = self._result
        if read.cut and (read.is_refresh or not self._job.edited):
            self._spare_rows_out_of_view()
        before = self._rows_before()
        is_news = self._is_news()
        pages = len(set(result.responses))
        needs_rows = is_news and not result.keeps and (pages > 1 or read.is_full)
        lacking = self._lacking(before) if needs_rows else []
        is_accepted_as_stored = read.is_accepted and not (result.requests or self._doubt.passes)
        verdict = absence.judge(
            Evidence(
                read=read,
                listing=self._listing,
                doubt=self._doubt,
                before=before,
                is_news=is_news and not is_accepted_as_stored,
                keeps=result.keeps,
                has_siblings=self._job.rule.inputs != (),
                pages=pages,
                lacking=len(lacking) + (len(self._fallen) if needs_rows else 0),
                stale=0 if read.is_refresh else self._stale_rows(),
                lacks_oldest=bool(lacking) and read.is_full and self._are_oldest(lacking),
            )
        )
        if verdict.reason == Reason.CONFIRMING:
            self._confirm(lacking, verdict, pages)
        elif verdict.reason:
            self._withhold(verdict, self._doubt_for(verdict))
        elif self._pass.has_overlap:  # The stored pages suffice, so this counts as no pass.
            self._withhold(
                Verdict(Reason.CONFIRMING, "its pages share rows, so it goes over them again"), self._doubt
            )
        else:
            self._believe()

    def _unlink(self, links: Sequence[OutLink]) -> None:
        self._graph.unlink(self._fact, self._job.rule.id, [link.target for link in links])

    def _is_news(self) -> bool:
        result = self._result
        if result.keeps:  # Its links are not gathered, so only a read without rows is worth a look.
            has_findings = bool(self._baseline) and self._read.is_missing
            has_findings = has_findings and bool(self._links())
        else:
            has_findings = bool(self._stale or self._fallen)
        # A run that was cut short may have fetched the replies that this one reads.
        previous = self._job.previous
        is_fresh = previous is not None and self._read.oldest > previous.started
        has_asked = result.requests or self._doubt.is_alone or is_fresh
        if not (self._read.is_refresh or has_asked):
            return False
        is_unstored = bool(result.requests) and not result.responses
        is_other = is_unstored or not {*result.responses} <= {*self._baseline}
        return has_findings and (is_other or self._doubt.short_rows is not None)

    def _links(self) -> list[OutLink]:
        return self._store.links.older(self._fact.id, self._job.rule.id, float("inf"))

    def _types_of(self, links: Sequence[OutLink]) -> list[str]:
        self._store.facts.read_ahead(link.target for link in links)
        return [self._store.facts.get(link.target).type for link in links]

    def _stale_rows(self) -> int:
        """Counts the stale links to the most frequent type, since one row may give findings of several types."""
        return max(Counter(self._types_of(self._stale)).values(), default=0)

    def _rows_before(self) -> dict[str, int]:
        read = self._read
        if not (self._stale or self._fallen):
            return {}
        if read.rows_before is not None and read.is_refresh and not read.is_full:
            return read.rows_before
        if self._listing.rows is not None and not read.is_full:
            return self._listing.rows
        self._retire_superseded()
        counted = self._job.rule.counted
        if read.is_full:
            rows = Counter(self._types_of(self._links()))
        else:
            rows = Counter(self._store.links.types_at(self._fact.id, self._job.rule.id, self._row.started))
        return {kind: count for kind, count in rows.items() if not counted or kind in counted}

    def _retire_superseded(self) -> None:
        """Retires each record that has a new version, whatever else the read lacks."""
        emissions = self._result.emissions.get(self._fact.id)
        if emissions and self._stale and self._graph.types.keys and not self._result.keeps:
            types = self._graph.types
            rule = self._job.rule.id
            older = superseded(self._store, types, self._fact, rule, emissions, self._row.started)
            self._unlink([link for link in self._stale if link.target in older])
            self._stale = [link for link in self._stale if link.target not in older]

    def _lacking(self, before: dict[str, int]) -> list[OutLink]:
        """Returns the links to rows that the read lacks. A single value that has changed is no such row."""
        self._retire_superseded()
        read = self._read
        if before:
            kinds = {kind for kind, count in before.items() if count > 1 or read.ending}
        else:  # After an edit, only a key tells whether a row is the same.
            kinds = {kind for kind in read.rows if kind in self._graph.types.keys}
        return [
            link for link, kind in zip(self._stale, self._types_of(self._stale), strict=True) if kind in kinds
        ]

    def _are_oldest(self, lacking: Sequence[OutLink]) -> bool:
        facts = self._store.facts
        kind = self._types_of(lacking)[0]
        gone = {link.target for link in lacking}
        links = self._links()
        rows = [
            facts.get(link.target)
            for link, own in zip(links, self._types_of(links), strict=True)
            if own == kind
        ]
        return are_oldest(
            [decode(fact.text) for fact in rows if fact.id in gone],
            [decode(fact.text) for fact in rows if fact.id not in gone],
            self._graph.types.key(kind),
        )

    def _spare_rows_out_of_view(self) -> None:
        """Keeps the rows that may have slid beyond the last page of a read that stopped early."""
        self._retire_superseded()
        is_scope = self._read.cut == Reason.SCOPE
        passed = [link for link in self._stale if is_scope and self._pass.has_passed(link)]
        earlier = [
            link for link in self._stale if is_scope and self._doubt.passes and link.position is not None
        ]
        kept = {link.target: link for link in (*passed, *earlier)}
        spared = [
            link.target for link in self._stale if link.target not in kept and link.position is not None
        ]
        self._store.links.forget_positions(self._fact.id, self._job.rule.id, spared)
        self._stale = list(kept.values())
        if not is_scope:
            self._restore_counts()

    def _restore_counts(self) -> None:
        self._store.links.set_counts(*self._job.pair, self._fallen)
        self._fallen = {}

    def _believe(self) -> None:
        self._unlink(self._stale)
        listing = listing_after(self._read, self._listing, self._row)
        self._result.row = self._row._replace(listing=listing, doubt=None)

    def _doubt_for(self, verdict: Verdict) -> Doubt:
        read = self._read
        doubt = self._doubt.for_new_read()
        doubt.is_missing = read.is_missing or bool(read.oddity)
        if verdict.reason == Reason.SHRUNK:
            is_same_read = doubt.short_rows is not None and read.oldest <= doubt.short_at
            short_at = doubt.short_at if is_same_read else self._store.now()
            return Doubt(read.rows, short_at, read.null_pages, is_missing=doubt.is_missing)
        if verdict.reason in (Reason.MISSING, Reason.EMPTIED):
            doubt.waits_since = doubt.waits_since or self._row.started
            doubt.is_odd = bool(read.oddity)
        return doubt

    def _withhold(self, verdict: Verdict, doubt: Doubt) -> None:
        """Keeps the rows that the read lacks, and all that the last good read had established."""
        self._retire_superseded()
        self._restore_counts()
        assert verdict.reason
        is_suspect = verdict.reason in SUSPECT
        # The mended rule cannot read the old replies, so later ones are held against these.
        is_new_design = (
            self._read.is_new_design and verdict.reason == Reason.SHRUNK and not self._read.null_pages
        )
        cause = verdict.cause
        if self._row.reason == Reason.SKIPPED and self._row.detail:
            cause = "; ".join(filter(None, (self._row.detail, cause)))
        self._result.status = FAILED if is_suspect else DOUBTED
        self._result.row = self._row._replace(
            status=self._result.status,
            asked=self._job.last_completed,
            reason=verdict.reason,
            detail=suspect_advice(cause, verdict.reason) if is_suspect else cause,
            baseline=self._row.evidence if is_new_design else self._baseline,
            listing=self._listing if verdict.reason == Reason.CONFIRMING else self._last_listing,
            doubt=doubt,
        )

    def _confirm(self, lacking: Sequence[OutLink], verdict: Verdict, pages: int) -> None:
        """Believes a pass that lacks the same rows as the one before, and otherwise orders another."""
        doubt = self._doubt
        newly_lacking = [link for link in lacking if doubt.passes and link.seen >= doubt.last_pass]
        if doubt.passes and not newly_lacking and len(lacking) == doubt.missing:
            self._believe()
            return
        if (
            doubt.passes + 1 >= _MOST_PASSES
        ):  # The list never stands still, so only rows that no pass had are gone.
            self._stale = [link for link in self._stale if link.seen < doubt.first_pass]
            self._believe()
            return
        again = None
        if lacking and not self._fallen:  # Of equal rows, only one has a place.
            again = self._pass.pages_for(newly_lacking if doubt.passes else lacking, pages)
        if doubt.passes and again is not None:
            is_full = doubt.pages is None or doubt.passes + 1 == _FULL_PASS
            again = None if is_full else sorted({*again, *(doubt.pages or ())})
        next_pass = replace(
            doubt,
            passes=doubt.passes + 1,
            first_pass=doubt.first_pass or self._row.started,
            last_pass=self._row.started,
            missing=len(lacking),
            pages=again,
            ask_after=self._store.now(),
        )
        self._withhold(verdict, next_pass)
