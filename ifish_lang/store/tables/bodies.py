"""Stores response bodies. Each is kept once unless it is tiny, compressed on another core, and written in a batch."""

from __future__ import annotations

from concurrent.futures import Future, ThreadPoolExecutor

import zstandard

from ..db.database import Database
from .bloom import BloomFilter

_BATCH_BYTES = 256 * 1024
_MOST_BATCHES = 8
_TINY = 128  # For a body of so few bytes, finding an equal one would cost more than a second copy.


def _compress(bodies: list[bytes]) -> list[bytes]:
    compressor = zstandard.ZstdCompressor(level=1)
    if not all(bodies):
        return [compressor.compress(body) for body in bodies]
    # One call, so that the thread takes the interpreter's lock once and not for every body.
    packed = compressor.multi_compress_to_buffer(bodies)  # type: ignore[arg-type]
    return [packed[index].tobytes() for index in range(len(bodies))]


class Bodies:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._next_id = db.next_id("body")
        self._unwritten: dict[bytes, int] = {}
        self._digests = BloomFilter(db, "body", "digest")
        self._gathered: list[tuple[int, bytes, bytes]] = []
        self._gathered_bytes = 0
        self._batches: list[tuple[list[tuple[int, bytes, int]], Future[list[bytes]]]] = []
        self.unpack = zstandard.ZstdDecompressor().decompress
        self._thread = ThreadPoolExecutor(1)

    def add(self, digest: bytes, content: bytes) -> int:
        if len(content) <= _TINY:
            # It is longer than a digest, and goes to the index's end.
            digest = b"\xff" * 8 + self._next_id.to_bytes(9)
            return self._gather(digest, content)
        known = self._unwritten.get(digest)
        if not known and self._digests.add([digest]):
            known = self._db.value("SELECT id FROM body WHERE digest = ?", (digest,))
        if known:
            return int(known)
        self._unwritten[digest] = self._next_id
        return self._gather(digest, content)

    def _gather(self, digest: bytes, content: bytes) -> int:
        number = self._next_id
        self._next_id += 1
        self._gathered.append((number, digest, content))
        self._gathered_bytes += len(content)
        if self._gathered_bytes >= _BATCH_BYTES:
            self._hand_over()
            if len(self._batches) > _MOST_BATCHES:
                self._batches[-_MOST_BATCHES][1].result()
        return number

    def _hand_over(self) -> None:
        rows = [(number, digest, len(content)) for number, digest, content in self._gathered]
        contents = [content for _, _, content in self._gathered]
        try:
            packed = self._thread.submit(_compress, contents)
        except RuntimeError:  # Python is exiting, with a fish still running
            packed = Future()
            packed.set_result(_compress(contents))
        self._batches.append((rows, packed))
        self._gathered = []
        self._gathered_bytes = 0

    def flush(self) -> None:
        with self._db.writing():
            if self._gathered:
                self._hand_over()
            batches = self._batches
            self._batches = []
            self._unwritten = {}
            for rows, packed in batches:
                self._db.insert(
                    "body",
                    [(*row, data) for row, data in zip(rows, packed.result(), strict=True)],
                )

    def read(self, body_id: int | None) -> bytes | None:
        self.flush()
        packed = self._db.value("SELECT data FROM body WHERE id = ?", (body_id,))
        return None if packed is None else self.unpack(packed)

    def delete(self, body_id: int | None) -> None:
        self.flush()
        self._db.write("DELETE FROM body WHERE id = ?", (body_id,))
