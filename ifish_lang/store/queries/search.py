"""Searches the full text of a fish. Readers keep the index in a file of their own, so it costs a run nothing."""

from __future__ import annotations

import re
import sqlite3
import time
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from ...core.errors import StoreError, UsageError
from ...core.letters import without_strokes
from ...core.values import Json, decode, digest, leaves
from ..db.database import Database, marks
from ..tables.catalog import Catalog
from ..tables.responses import Responses
from .texts import text_of

MAX_WORDS = 50  # A query may have so many.
_LONG_TEXT_CHARACTERS = 200_000
_FACTS_AT_ONCE = 1000
# An excerpt has so many characters.
_BEFORE_MATCH = 50
_FROM_MATCH = 120
_GAP = "\u200b"
_MARK = "\x02"
_UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]")
# They belong to words such as C++ and F#.
_SIGNS = re.compile(r"(?:\+\+(?<=[^\W\d_]..)|#(?<=[^\W\d_].)(?!\w))")
_FORMAT = 2
# `texts` indexes the folded form of `page.text`. Both have as many words, so an excerpt keeps the page's spelling.
_SCHEMA = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS progress (id INTEGER PRIMARY KEY, chunk INTEGER NOT NULL, mark BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS entry (id INTEGER PRIMARY KEY, url TEXT NOT NULL);
CREATE INDEX IF NOT EXISTS entry_by_url ON entry (url);
CREATE TABLE IF NOT EXISTS page (id INTEGER PRIMARY KEY, evidence INTEGER NOT NULL, text TEXT NOT NULL);
CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5 (text, content = '', tokenize = 'unicode61 remove_diacritics 2');
CREATE VIRTUAL TABLE IF NOT EXISTS texts
    USING fts5 (text, content = page, content_rowid = id, tokenize = 'unicode61 remove_diacritics 2');
"""
_EMPTYING = (
    "DELETE FROM entry",
    "DELETE FROM page",
    "INSERT INTO words (words) VALUES ('delete-all')",
    "INSERT INTO texts (texts) VALUES ('delete-all')",
)


def _searchable(text: str) -> str:
    """Returns the text with each character as a word, in the scripts that write no spaces."""
    text = text.replace(_MARK, " ").replace("\0", " ")
    return text if text.isascii() else _UNSPACED.sub(rf"{_GAP}\g<0>{_GAP}", text)


def _folded(text: str) -> str:
    """Returns the text as the index has it, but for the accents, which SQLite itself takes off."""
    text = _SIGNS.sub(lambda sign: "sharp" if sign[0] == "#" else "plusplus ", text)
    return text if text.isascii() else without_strokes(text.lower().replace("ß", "ss"))


def _opened(file: Path, mode: int) -> sqlite3.Connection:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.touch(mode)
    own = sqlite3.connect(file, timeout=60, check_same_thread=False)
    try:
        own.executescript(_SCHEMA)
    except sqlite3.Error:
        own.close()
        raise
    return own


def _url_in(value: Json) -> str | None:
    url = value.get("url") if isinstance(value, dict) else None
    return url if isinstance(url, str) else None


def _expression(query: str) -> str:
    """Returns the query for SQLite. Each word must begin a word of the text, and a quotation must be there as it is."""
    terms = re.findall(r'"([^"]*)"|([^\s"]+)', _searchable(query))
    if len(terms) > MAX_WORDS:
        raise UsageError(f"a search takes at most {MAX_WORDS} words; put a longer passage in quotes")
    return (
        " ".join(f'"{_folded(word)}"*' if word else f'"{_folded(phrase)}"' for phrase, word in terms) or '""'
    )


def _with_first_match(text: str, query: str) -> str:
    """Marks a long text, on which SQLite's `highlight` would take the square of the number of matches."""
    words = "|".join(map(re.escape, re.findall(r"\w+", query))) or "$^"
    return re.sub(rf"(?i)\b(?:{words})\w*", rf"{_MARK}\g<0>{_MARK}", text, count=1)


def _excerpt(marked: str) -> list[str]:
    """Returns the text around the first match. SQLite's `snippet` takes the square of the number of matches."""
    first = max(0, marked.find(_MARK))
    start = max(0, first - _BEFORE_MATCH)
    end = first + _FROM_MATCH
    if start:  # It keeps to whole words, in a script that has spaces.
        start = marked.find(" ", start, first) + 1 or start
    if end < len(marked):
        end = space if (space := marked.rfind(" ", first + _FROM_MATCH // 2, end)) > 0 else end
    parts = marked[start:end].split(_MARK)
    if len(parts) % 2 == 0:
        parts.append("")
    if start:
        parts[0] = "…" + parts[0]
    if end < len(marked):
        parts[-1] += "…"
    return parts


class Index:
    """Indexes chunks, also the merged ones of entities. A record with a `url` is found by that page's text too."""

    def __init__(self, db: Database, file: Path, mode: int) -> None:
        self._db = db
        self._file = file
        try:
            self._own = _opened(file, mode)
        except (OSError, sqlite3.Error) as error:
            raise self._unusable(error) from None
        self._version = None
        self._unread: list[tuple[int, int]] = []

    def _unusable(self, error: Exception) -> StoreError:
        return StoreError(f"the search index {self._file} cannot be used ({error}); it is safe to delete")

    def catch_up(self, seconds: float) -> int:
        """Gives the number of facts and pages that are left."""
        deadline = time.monotonic() + seconds
        version = self._db.meta("clock")
        if version is not None and version == self._version and not self._unread:
            return 0
        try:
            with self._own:
                self._own.execute("BEGIN IMMEDIATE")  # Another process may be at it too.
                return self._catch_up(deadline, version)
        except sqlite3.Error as error:
            raise self._unusable(error) from None

    def _catch_up(self, deadline: float, version: Json) -> int:
        if version is None or version != self._version:
            last = self._last_chunk()
            while last != (last := self._take_in_chunks(last)):
                if time.monotonic() > deadline and (left := self._db.next_id("chunk") - last - 1) > 0:
                    return left
            if not self._unread:
                self._unread = self._unread_pages(last)
                self._version = version
        responses = Responses(self._db)
        while self._unread:
            self._take_in_page(responses, *self._unread.pop())
            if time.monotonic() > deadline:
                break
        return len(self._unread) + int(version != self._version)

    def _mark(self, chunk: int) -> bytes:
        """Tells this fish from another that had its place, and from itself before a `gc` or a restored copy."""
        born = self._db.value("SELECT born FROM fact WHERE id > 0 ORDER BY id LIMIT 1")
        return digest([_FORMAT, born, self._db.value("SELECT data FROM chunk WHERE id = ?", (chunk,))])

    def _last_chunk(self) -> int:
        """Starts anew if what it has read is no longer the fish's."""
        chunk, mark = self._own.execute("SELECT chunk, mark FROM progress").fetchone() or (0, b"")
        if mark == self._mark(chunk):
            return int(chunk)
        for statement in _EMPTYING:
            self._own.execute(statement)
        self._unread.clear()
        return self._note_progress(0)

    def _note_progress(self, chunk: int) -> int:
        self._own.execute("REPLACE INTO progress VALUES (1, ?, ?)", (chunk, self._mark(chunk)))
        return chunk

    def _take_in_chunks(self, after: int) -> int:
        rows = self._db.all(
            "SELECT id, data FROM chunk WHERE id > ? ORDER BY id LIMIT ?", (after, _FACTS_AT_ONCE)
        )
        values = [(number, decode(text)) for number, text in rows]
        self._own.executemany(
            "INSERT INTO entry VALUES (?, ?)", [(n, url) for n, value in values if (url := _url_in(value))]
        )
        self._own.executemany(
            "INSERT INTO words (rowid, text) VALUES (?, ?)",
            [
                (n, _folded(_searchable(" ".join(str(leaf) for leaf in leaves(value) if leaf is not None))))
                for n, value in values
            ],
        )
        return self._note_progress(rows[-1][0]) if rows else after

    def _unread_pages(self, last_chunk: int) -> list[tuple[int, int]]:
        """Returns the pages that the index has still to read, and forgets the texts of pages that are gone."""
        kinds = sorted(Catalog(self._db).types().documents - {"response"})
        pages: dict[int, int] = dict(
            self._db.stream(
                f"SELECT chunk, evidence FROM fact WHERE type IN ({marks(kinds)}) AND retired IS NULL "
                "AND evidence IS NOT NULL AND chunk <= ? ORDER BY interest",
                (*kinds, last_chunk),
            )
        )
        read = dict(self._own.execute("SELECT id, evidence FROM page"))
        for chunk in read.keys() - pages.keys():
            self._forget_page(chunk)
        return [page for page in pages.items() if read.get(page[0]) != page[1]]

    def _forget_page(self, chunk: int) -> None:
        for (text,) in self._own.execute("DELETE FROM page WHERE id = ? RETURNING text", (chunk,)).fetchall():
            self._own.execute(
                "INSERT INTO texts (texts, rowid, text) VALUES ('delete', ?, ?)", (chunk, _folded(text))
            )

    def _take_in_page(self, responses: Responses, chunk: int, evidence: int) -> None:
        text = _searchable(text_of(self._db, responses, chunk)["text"] or "")
        self._forget_page(chunk)
        self._own.execute("INSERT INTO page VALUES (?, ?, ?)", (chunk, evidence, text))
        self._own.execute("INSERT INTO texts (rowid, text) VALUES (?, ?)", (chunk, _folded(text)))

    def matching_chunks(self, query: str) -> str:
        """Returns the ids of the chunks that match, live or not, with commas between them."""
        [(chunks,)] = self._own.execute(
            "WITH pages AS (SELECT rowid AS id FROM texts(?1)) SELECT group_concat(id) FROM "
            "(SELECT rowid AS id FROM words(?1) UNION SELECT id FROM pages UNION "
            "SELECT e.id FROM pages JOIN entry p USING (id) JOIN entry e USING (url))",
            (_expression(query),),
        )
        return chunks or ""

    def matches(self, query: str) -> dict[str, list[int]]:
        """Returns the chunks of the rows that match, by type. An entity matches as merged, or by one of its records."""
        chunks = self.matching_chunks(query)
        found = defaultdict(list)
        for kind, chunk in self._db.all(
            "SELECT f.type, coalesce(e.chunk, f.chunk) FROM fact f LEFT JOIN entity e ON e.fact = f.id "
            f"WHERE f.chunk IN ({chunks}) AND +f.retired IS NULL "
            f"UNION SELECT type, chunk FROM entity WHERE fact = leader AND chunk IN ({chunks})"
        ):
            found[kind].append(chunk)
        return dict(found)

    def excerpts(self, query: str, values: Sequence[Json]) -> list[list[str] | None]:
        """Returns, for each value, a piece of its page's text, cut so that every second part is a match."""
        urls = list(map(_url_in, values))
        is_long = f"(SELECT length(text) FROM page WHERE id = texts.rowid) > {_LONG_TEXT_CHARACTERS}"
        rows = self._own.execute(
            f"SELECT (SELECT url FROM entry WHERE id = texts.rowid), {is_long}, "
            f"CASE WHEN {is_long} THEN text ELSE highlight(texts, 0, '{_MARK}', '{_MARK}') END "
            f"FROM texts(?) WHERE +rowid IN (SELECT id FROM entry WHERE url IN ({marks(urls)}))",
            (_expression(query), *urls),
        )
        found = {
            url: _excerpt((_with_first_match(text, query) if long else text).replace(_GAP, ""))
            for url, long, text in rows
        }
        return list(map(found.get, urls))

    def close(self) -> None:
        self._own.close()
