"""Serves the truth on loopback, breaks replies as it is told to, and notes what it has given away."""

import json
import re
import threading
from dataclasses import dataclass, field, replace

from support import redirect, reply

from .faults import BREAKAGES, EXPIRED, Fault, Sign
from .pages import DetailPage, ListPage
from .specs import Names
from .truth import Change, Truth

LOGIN_FORM = "<form method=post><input name=user><input name=password></form>"


@dataclass(frozen=True)
class Lie:
    """A reply that differed from the sound one."""

    kind: str
    sign: Sign
    type: str
    ids: frozenset  # The sound reply has these rows.
    start: int = 0  # This many rows come before the page.
    keeps_total: bool = False
    loses_link: bool = False


@dataclass
class Visit:
    """What is to happen during one run, and what has happened."""

    fault: Fault | None = None
    meanwhile: tuple[int, Change] | None = None  # The change comes after so many pages of the list.
    before_request: object = None  # It is called with the number of each request.
    requests: int = 0
    pages: int = 0
    lies: list = field(default_factory=list)
    served: set = field(default_factory=set)  # The fish could read these rows of the list.
    snapshots: list = field(default_factory=list)  # The truth became these during the run.
    log: list = field(default_factory=list)


class Source:
    def __init__(self, server, shape):
        self.shape = shape
        self.url = server.url
        self.truth = Truth(shape.rows)
        self.names = Names()
        self.names_in_spec = Names()
        self.visit = Visit()
        self._logins = 0
        self._session = None
        self._lock = threading.Lock()
        server.log.clear()
        server["/*"] = self._answer

    @property
    def is_redesigned(self):
        return self.names != self.names_in_spec

    def end_visit(self):
        """Waits for the request that is being answered, and calls off what was to happen at later ones."""
        with self._lock:
            self.visit.before_request = None
            self.visit.meanwhile = None

    def _answer(self, seen):
        with self._lock:
            self.visit.requests += 1
            if self.visit.before_request:
                self.visit.before_request(self.visit.requests)
            told = len(self.visit.lies)
            answer = self._route(seen)
            lies = [f"({lie.kind})" for lie in self.visit.lies[told:]]
            self.visit.log.append(" ".join([seen.target, str(answer[0]), *lies]))
            return answer

    def _route(self, seen):
        if seen.path == "/":
            return reply("<h1>Welcome</h1>")
        if seen.path == "/login":
            return self._log_in(seen)
        if self.shape.login and seen.headers.get("cookie", "") != self._session:
            return redirect("/login")
        if seen.path == "/list":
            return self._list(seen.query)
        if seen.path == "/batch":
            return self._details(seen.query["ids"].split(","), is_batch=True)
        return self._details([seen.last], is_batch=False)

    def _log_in(self, seen):
        if seen.method == "GET":
            return reply(LOGIN_FORM)
        self._logins += 1
        self._session = f"sid=session-{self._logins:08}"
        return reply(status=303, Location="/", Set_Cookie=self._session)

    # The list

    def _list(self, query):
        self._change_meanwhile()
        page = self._page(self._start_of(query), query["v"])
        page = replace(page, first=self._page(0, query["v"]))
        is_past_the_end = self.shape.is_counted and page.start > 0 and not page.rows
        if is_past_the_end and self.shape.past_the_end == "404":
            return reply("No such page", 404)
        kind = self._fault_on("item", {self._page_number(page.start)})
        if kind == EXPIRED:
            return self._expire()
        sound = replace(page, names=self.names_in_spec).written()
        answer = _spoiled(page, kind)
        readable = self._readable(answer)
        self.visit.served |= readable
        if answer != page.written():
            self._note_lie(kind, page, answer)
        if page.written() != sound:
            self._note_lie(self._redesign(), page, answer)
        return answer

    def _change_meanwhile(self):
        visit = self.visit
        if visit.meanwhile and visit.meanwhile[0] == visit.pages:
            self.truth.apply(visit.meanwhile[1])
            visit.snapshots.append(self.truth.snapshot())
        visit.pages += 1

    def _start_of(self, query):
        if "after" in query:
            rank = int(query["after"].removeprefix("c"))
            return sum(row["rank"] <= rank for row in self.truth.rows)
        if "offset" in query:
            return int(query["offset"])
        return (int(query.get("page", 1)) - 1) * self.shape.page_size

    def _page_number(self, start):
        return -(-start // self.shape.page_size)

    def _page(self, start, version):
        everything = self.truth.rows
        end = len(everything) if self.shape.paging == "none" else start + self.shape.page_size
        link = None
        if end < len(everything) and self.shape.paging == "cursor":
            link = f"c{everything[end - 1]['rank']}"
        elif end < len(everything) and not self.shape.is_counted:
            link = f"{self.url}/list?v={version}&page={self._page_number(end) + 1}"
        return ListPage(self.shape, self.names, everything[start:end], start, len(everything), link)

    def _redesign(self):
        part = next(
            name for name, value in vars(self.names).items() if value != vars(self.names_in_spec)[name]
        )
        return f"{part} renamed"

    def _readable(self, answer):
        """The ids that the spec finds in a reply."""
        status, headers, body = answer
        if status != 200 or "Connection" in headers:
            return set()
        rows = self.names_in_spec.rows
        if self.shape.media == "html":
            return set(re.findall(rf'<li class="{rows}"><span class="id">(\w+)', body.decode()))
        try:
            return {row["id"] for row in json.loads(body)[rows]}
        except (ValueError, TypeError, KeyError):
            return set()

    def _note_lie(self, kind, page, answer):
        _, headers, body = answer
        text = body.decode()
        has_total = headers.get("X-Total-Count") == page.total or f'"total": {page.total}' in text
        link = self.names_in_spec.link
        has_link = "Link" in headers or f'class="{link}"' in text or f'"{link}": "' in text
        lie = Lie(
            kind,
            BREAKAGES[kind].sign(page.media),
            "item",
            frozenset(row["id"] for row in page.rows),
            page.start,
            keeps_total=has_total,
            loses_link=bool(page.link) and not has_link,
        )
        self.visit.lies.append(lie)

    # The details

    def _details(self, ids, is_batch):
        places = {place for place, row in enumerate(self.truth.rows) if row["id"] in ids}
        if not places and not is_batch:
            return reply("No such thing", 404)
        rows = [self.truth.rows[place] for place in sorted(places)]
        page = DetailPage(self.shape.detail_media, rows, is_batch)
        kind = self._fault_on("detail", places)
        if kind == EXPIRED:
            return self._expire()
        answer = _spoiled(page, kind)
        if answer != page.written():
            self.visit.lies.append(Lie(kind, BREAKAGES[kind].sign(page.media), "detail", frozenset(ids)))
        return answer

    # Faults

    def _fault_on(self, target, places):
        """The kind of fault that strikes this request, if any does."""
        fault = self.visit.fault
        if not fault or fault.target != target:
            return None
        if fault.at is not None and fault.at not in places:
            return None
        if fault.once or fault.kind == EXPIRED:
            self.visit.fault = None
        return fault.kind

    def _expire(self):
        self._session = None
        return redirect("/login")


def _spoiled(page, kind):
    spoiled = BREAKAGES[kind].spoil(page) if kind else page
    return spoiled if isinstance(spoiled, tuple) else spoiled.written()
