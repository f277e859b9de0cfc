"""Full-text search. The index is a temporary file of the reader's, so it costs a run nothing."""

from __future__ import annotations

import re
import sqlite3
import time
from collections import defaultdict
from collections.abc import Sequence

from ...core.values import Json, decode, leaves
from ..db.database import Database, marks
from ..tables.catalog import Catalog
from ..tables.responses import Responses
from .texts import text_of

MAX_CHARACTERS = 200_000  # of one fact or page
MAX_WORDS = 50  # of a query
_FACTS_AT_ONCE = 1000
_BEFORE_MATCH, _FROM_MATCH = 50, 120  # characters of an excerpt
_GAP, _MARK = "\u200b", "\x02"
_UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]")
_SCHEMA = """
PRAGMA journal_mode = OFF;
CREATE TABLE entry (id INTEGER PRIMARY KEY, url TEXT NOT NULL);
CREATE INDEX entry_by_url ON entry (url);
CREATE VIRTUAL TABLE words USING fts5 (text, content = '', tokenize = 'unicode61 remove_diacritics 2');
CREATE VIRTUAL TABLE texts USING fts5 (text, tokenize = 'unicode61 remove_diacritics 2');
"""


def _searchable(text: str) -> str:
    """In scripts that write no spaces, each character is a word."""
    text = text[:MAX_CHARACTERS].replace(_MARK, " ").replace("\0", " ")
    return text if text.isascii() else _UNSPACED.sub(rf"{_GAP}\g<0>{_GAP}", text)


def _url_in(value: Json) -> str | None:
    url = value.get("url") if isinstance(value, dict) else None
    return url if isinstance(url, str) else None


def _expression(query: str) -> str:
    """Every word must begin a word of the text, and what is in quotes must be there as it is."""
    terms = re.findall(r'"([^"]*)"|([^\s"]+)', _searchable(query))[:MAX_WORDS]
    return " ".join(f'"{word}"*' if word else f'"{phrase}"' for phrase, word in terms) or '""'


def _excerpt(marked: str) -> list[str]:
    """Around the first match. SQLite's `snippet` takes the square of the number of matches."""
    first = max(0, marked.find(_MARK))
    start, end = max(0, first - _BEFORE_MATCH), first + _FROM_MATCH
    if start:  # whole words, in a script that has spaces
        start = marked.find(" ", start, first) + 1 or start
    if end < len(marked):
        end = space if (space := marked.rfind(" ", first + _FROM_MATCH // 2, end)) > 0 else end
    parts = marked[start:end].split(_MARK)
    parts += [""] * (len(parts) % 2 == 0)
    parts[0] = "…" * bool(start) + parts[0]
    parts[-1] += "…" * (end < len(marked))
    return parts


class Index:
    """It indexes chunks, also the merged ones of entities. A record with a `url` is found by that page's text too."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._own = sqlite3.connect("", check_same_thread=False)
        self._own.executescript(_SCHEMA)
        self._last_chunk, self._version = 0, None
        self._read: dict[int, int] = {}  # the response that each page's text came from
        self._unread: list[tuple[int, int]] = []

    def catch_up(self, seconds: float) -> int:
        """Gives the number of facts and pages that are left."""
        deadline, version = time.monotonic() + seconds, self._db.meta("clock")
        with self._own:
            if version != self._version:
                while self._take_in_chunks() == _FACTS_AT_ONCE:
                    if time.monotonic() > deadline:
                        return self._db.next_id("chunk") - self._last_chunk
                if not self._unread:
                    self._unread, self._version = self._unread_pages(), version
            responses = Responses(self._db)
            while self._unread:
                self._take_in_page(responses, *self._unread.pop())
                if time.monotonic() > deadline:
                    break
        return len(self._unread) + int(version != self._version)

    def _take_in_chunks(self) -> int:
        rows = self._db.all(
            "SELECT id, data FROM chunk WHERE id > ? ORDER BY id LIMIT ?", (self._last_chunk, _FACTS_AT_ONCE)
        )
        values = [(number, decode(text)) for number, text in rows]
        self._own.executemany(
            "INSERT INTO entry VALUES (?, ?)", [(n, url) for n, value in values if (url := _url_in(value))]
        )
        self._own.executemany(
            "INSERT INTO words (rowid, text) VALUES (?, ?)",
            [
                (n, _searchable(" ".join(str(leaf) for leaf in leaves(value) if leaf is not None)))
                for n, value in values
            ],
        )
        self._last_chunk = rows[-1][0] if rows else self._last_chunk
        return len(rows)

    def _unread_pages(self) -> list[tuple[int, int]]:
        """It also forgets the texts of pages that are gone."""
        kinds = sorted(Catalog(self._db).types().documents - {"response"})
        pages: dict[int, int] = dict(
            self._db.stream(
                f"SELECT chunk, evidence FROM fact WHERE type IN ({marks(kinds)}) AND retired IS NULL "
                "AND evidence IS NOT NULL AND chunk <= ? ORDER BY interest",
                (*kinds, self._last_chunk),
            )
        )
        for chunk in self._read.keys() - pages.keys():
            del self._read[chunk]
            self._own.execute("DELETE FROM texts WHERE rowid = ?", (chunk,))
        return [page for page in pages.items() if self._read.get(page[0]) != page[1]]

    def _take_in_page(self, responses: Responses, chunk: int, evidence: int) -> None:
        self._read[chunk] = evidence
        text = _searchable(text_of(self._db, responses, chunk)["text"] or "")
        self._own.execute("REPLACE INTO texts (rowid, text) VALUES (?, ?)", (chunk, text))

    def matches(self, query: str) -> dict[str, list[int]]:
        """The chunks of the rows that match, by type. An entity matches as merged, or by one of its records."""
        [(chunks,)] = self._own.execute(
            "WITH pages AS (SELECT rowid AS id FROM texts(?1)) SELECT group_concat(id) FROM "
            "(SELECT rowid AS id FROM words(?1) UNION SELECT id FROM pages UNION "
            "SELECT e.id FROM pages JOIN entry p USING (id) JOIN entry e USING (url))",
            (_expression(query),),
        )
        found = defaultdict(list)
        for kind, chunk in self._db.all(
            "SELECT f.type, coalesce(e.chunk, f.chunk) FROM fact f LEFT JOIN entity e ON e.fact = f.id "
            f"WHERE f.chunk IN ({chunks or ''}) AND +f.retired IS NULL "
            f"UNION SELECT type, chunk FROM entity WHERE fact = leader AND chunk IN ({chunks or ''})"
        ):
            found[kind].append(chunk)
        return dict(found)

    def excerpts(self, query: str, values: Sequence[Json]) -> list[list[str] | None]:
        """For each value, a piece of its page's text, cut so that every second part is a match."""
        urls = list(map(_url_in, values))
        rows = self._own.execute(
            f"SELECT (SELECT url FROM entry WHERE id = texts.rowid), highlight(texts, 0, '{_MARK}', '{_MARK}') "
            f"FROM texts(?) WHERE +rowid IN (SELECT id FROM entry WHERE url IN ({marks(urls)}))",
            (_expression(query), *urls),
        )
        found = {url: _excerpt(text.replace(_GAP, "")) for url, text in rows}
        return list(map(found.get, urls))

    def close(self) -> None:
        self._own.close()
