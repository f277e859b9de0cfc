"""Writes the export formats that hold a whole fish."""

from __future__ import annotations

from typing import BinaryIO

from ..store.queries import exports
from .reader import Reader


def write_warc(reader: Reader, stream: BinaryIO) -> None:
    exports.write_warc(reader._db, stream, compressed=False)


def write_compressed_warc(reader: Reader, stream: BinaryIO) -> None:
    exports.write_warc(reader._db, stream, compressed=True)


def write_graphml(reader: Reader, stream: BinaryIO) -> None:
    exports.write_graphml(reader._db, stream)


def write_prov(reader: Reader, stream: BinaryIO) -> None:
    exports.write_prov(reader._db, stream)
