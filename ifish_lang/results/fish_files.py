"""The export formats that hold a whole fish."""

from __future__ import annotations

from typing import BinaryIO

from ..store.queries import exports
from .reader import Reader


def write_warc(fish: Reader, stream: BinaryIO) -> None:
    exports.write_warc(fish._db, stream, compressed=False)


def write_compressed_warc(fish: Reader, stream: BinaryIO) -> None:
    exports.write_warc(fish._db, stream, compressed=True)


def write_graphml(fish: Reader, stream: BinaryIO) -> None:
    exports.write_graphml(fish._db, stream)


def write_prov(fish: Reader, stream: BinaryIO) -> None:
    exports.write_prov(fish._db, stream)
