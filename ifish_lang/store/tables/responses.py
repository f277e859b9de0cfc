"""Stores responses. Equal bodies are kept once, compressed, and read when first asked for."""

from __future__ import annotations

import hashlib
from collections import deque
from collections.abc import Callable, Collection
from typing import Any
from weakref import WeakValueDictionary

import orjson

from ...content.response import Headers, InBatch, Response
from ...core.errors import Failure
from ...core.values import batches, encode
from ..db.database import Database, Row, marks
from .bloom import BloomFilter
from .bodies import Bodies

# A small body comes along: a second query would cost more than reading it in vain.
_TABLES = "response r LEFT JOIN body b ON b.id = r.body AND b.size < 4096"
_COLUMNS = "r.id, method, url, status, headers, body, r.digest, fetched, checked, b.data, suspect"
_SELECT = f"SELECT {_COLUMNS} FROM {_TABLES}"
_RECENT = 4
_MOST_AHEAD = 200
_CREDENTIALS = ("authorization", "cookie")  # A spec may hold them without a secret.


def _part(place: InBatch) -> Response:
    whole = place.reply
    part = Response(whole.url, whole.status, whole.headers, lambda: whole.content, whole.method)
    part.batch = place
    part.stored_body = True
    part.fetched = whole.fetched
    part.checked = whole.checked
    return part


class Responses:
    def __init__(self, db: Database) -> None:
        self._db = db
        # So that the rules on one response share one parse.
        self._in_use: WeakValueDictionary[int, Response] = WeakValueDictionary()
        self._recent: deque[Response] = deque(maxlen=_RECENT)
        self._next_id = db.next_id("response")
        self._unwritten: dict[bytes, Row] = {}  # They are kept by request.
        self._unwritten_parts: list[Row] = []
        self._unwritten_requests: list[Row] = []
        self._confirmed: dict[bytes, Row] = {}
        self._requests = BloomFilter(db, "response", "request")
        self._ahead: dict[bytes, Row] = {}
        self._bodies = Bodies(db)
        # How a rule's code gets to the store, as when it reads a body.
        self.call: Callable[..., Any] = lambda function, *arguments: function(*arguments)

    def _remember(self, response: Response) -> Response:
        assert response.id is not None
        self._in_use[response.id] = response
        self._recent.append(response)
        return response

    def _build(self, row: Row) -> Response:
        number, method, url, status, headers, body, digest, fetched, checked, small, response_is_suspect = row
        response = Response(
            url,
            status,
            Headers(orjson.loads(headers)),
            self._bodies.unpack(small) if small else lambda: self.call(self._body, body, url),
            method,
        )
        response.dropped = digest is None
        response.stored_body = body is not None
        if not url:  # A part has nothing but its place in another response.
            [(batch, *place)] = self._db.all(
                "SELECT batch, position, size FROM part WHERE response = ?", (number,)
            )
            response = _part(InBatch(self.get(batch), *place))
        response.id = number
        response.fetched = fetched
        response.checked = checked
        response.suspect = bool(response_is_suspect)
        return response

    def _body(self, body_id: int | None, url: str) -> bytes:
        content = self._bodies.read(body_id)
        if content is None:
            raise Failure(f"the body of {url} is not stored; --refresh fetches it again")
        return content

    def get(self, response_id: int) -> Response:
        if response := self._in_use.get(response_id):
            return response
        self.flush()
        return self._remember(self._build(self._db.all(f"{_SELECT} WHERE r.id = ?", (response_id,))[0]))

    def find(self, response_id: int) -> Response | None:
        row = self._db.one(f"{_SELECT} WHERE r.id = ?", (response_id,))
        return self._build(row) if row else None

    def read_ahead(self, ids: Collection[int]) -> None:
        """Reads in one go those that are about to be asked for, where no later reply has replaced them."""
        self.flush()
        if len(self._ahead) > _MOST_AHEAD:
            self._ahead = {}
        self._ahead |= {
            row[-1]: row[:-1]
            for batch in batches(ids)
            for row in self._db.all(
                f"SELECT {_COLUMNS}, r.request FROM {_TABLES} WHERE r.id IN ({marks(batch)}) "
                "AND fleeting + suspect = 0 "
                "AND NOT EXISTS (SELECT 1 FROM response n WHERE n.request = r.request AND n.checked > r.checked)",
                batch,
            )
        }

    def _latest_row(self, request: bytes, suspects: bool = False) -> Row | None:
        # It is given once, since whoever asks may go on to replace it.
        if row := self._ahead.pop(request, None):
            return row
        if not self._requests.add([request]):
            return None
        if request in self._unwritten or request in self._confirmed:
            self.flush()
        return self._db.one(
            f"{_SELECT} WHERE request = ? AND suspect <= ? ORDER BY checked DESC LIMIT 1", (request, suspects)
        )

    def latest(self, request: bytes, suspects: bool = False) -> Response | None:
        row = self._latest_row(request, suspects)
        return (self._in_use.get(row[0]) or self._remember(self._build(row))) if row else None

    def confirm(self, request: bytes, response: Response, now: float) -> None:
        """Notes that the server has confirmed a stored response."""
        self._db.begin()
        self._ahead.pop(request, None)
        response.checked = now
        self._confirmed[request] = (now, response.id)

    def mark_suspect(self, responses: Collection[int], suspect: bool = True) -> None:
        """Sets whether the responses are suspect. A suspect one is kept, but no longer answers its request."""
        self.flush()
        self._ahead = {}
        self._db.write_many(
            "UPDATE response SET suspect = ? WHERE id = ?", [(int(suspect), n) for n in responses]
        )
        for response in filter(None, map(self._in_use.get, responses)):
            response.suspect = suspect

    def note_revision(self, now: float, fact: int, before: int) -> None:
        """Notes that a document is now read from another response than `before`."""
        self._db.write("INSERT INTO revision VALUES (?, ?, ?)", (now, fact, before))

    def _new_id(self) -> int:
        self._next_id += 1
        return self._next_id - 1

    def put(self, request: bytes, response: Response, keep_body: bool, previous: Response | None) -> None:
        """Gives the response its id. One that repeats the last keeps that id, so nothing is derived twice."""
        digest = None if response.dropped else hashlib.sha256(response.content).digest()[:16]
        response.stored_body = digest is not None
        self._ahead.pop(request, None)
        headers = encode(response.headers)
        row = self._latest_row(request) if previous else None
        whole = row and (row[5] is not None or digest is None)
        if row and previous and whole and row[6] == digest and response.repeats(previous):
            response.id = row[0]
            response.fetched = row[7]
            self._db.write(
                "UPDATE response SET headers = ?, checked = ? WHERE id = ?",
                (headers, response.checked, response.id),
            )
        else:
            response.id = self._new_id()
            if request in self._unwritten:
                self.flush()
            # A body that is not to be kept is shared with no other response, so it can simply go.
            filed_under = digest if keep_body or digest is None else digest + b"%d" % response.id
            body = filed_under and self._bodies.add(filed_under, response.content)
            about = (response.method, response.url, response.status, headers, body, digest)
            self._unwritten[request] = (
                response.id,
                request,
                *about,
                response.fetched,
                response.checked,
                int(not keep_body),
                0,
            )
            if response.asked_with:
                sent = {
                    name: "" if name in _CREDENTIALS else text
                    for name, text in response.asked_with[0].items()
                }
                self._unwritten_requests.append((response.id, encode(sent), response.asked_with[1]))
            self._requests.add([request])
            self._db.begin()
        self._remember(response)

    def put_part(self, request: bytes, place: InBatch) -> Response:
        """Stores a response for one value of a batch, so that it can be refreshed, or suspect, by itself."""
        whole = place.reply
        part = self.latest(request)
        if part and part.batch and (part.batch.reply.id, part.batch.position) == (whole.id, place.position):
            self.confirm(request, part, whole.checked)
            return part
        part = _part(place)
        part.id = self._new_id()
        about = (whole.method, "", whole.status, "{}", None, None)
        self._unwritten[request] = (part.id, request, *about, whole.fetched, whole.checked, 0, 0)
        self._unwritten_parts.append((part.id, whole.id, place.position, place.size))
        self._requests.add([request])
        self._db.begin()
        return self._remember(part)

    def flush(self) -> None:
        with self._db.writing():
            self._bodies.flush()
            rows = self._unwritten
            self._unwritten = {}
            self._db.insert("response", list(rows.values()))
            parts = self._unwritten_parts
            self._unwritten_parts = []
            self._db.insert("part", parts)
            requests = self._unwritten_requests
            self._unwritten_requests = []
            self._db.insert("request", requests)
            confirmed = self._confirmed
            self._confirmed = {}
            self._db.write_many("UPDATE response SET checked = ? WHERE id = ?", list(confirmed.values()))

    def drop_temporary(self, before: float) -> None:
        """Bodies that are not to be kept stay until their rules have run, so that a crash loses nothing."""
        rows = self._db.all("SELECT id, body FROM response WHERE fleeting = 1 AND checked < ?", (before,))
        for response_id, body in rows:
            self._bodies.delete(body)
            self._db.write("UPDATE response SET body = NULL, fleeting = 0 WHERE id = ?", (response_id,))


def url_of(db: Database, response: int) -> str | None:
    found = "coalesce((SELECT batch FROM part WHERE response = ?1), ?1)"
    url: str | None = db.value(f"SELECT url FROM response WHERE id = {found}", (response,))
    return url
