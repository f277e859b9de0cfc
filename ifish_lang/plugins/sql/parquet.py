"""Writes a table as a Parquet file."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from typing import BinaryIO

from ...core.columns import Table
from ...core.errors import UsageError
from ...core.values import encode
from ...results.table_files import file_for
from .copies import connect, selection


def write(tables: Sequence[Table], stream: BinaryIO) -> None:
    if len(tables) != 1:
        raise UsageError("a Parquet file holds one table; name its type with --type")
    with file_for(stream) as path:
        records = path.with_suffix(".jsonl")
        with records.open("w", encoding="utf-8") as file:
            longest = max((file.write(encode(row) + "\n") for row in tables[0]), default=0)
        source = f"read_ndjson_objects(?, maximum_object_size = {max(2**20, 4 * longest)})"
        query = selection(tables[0].types, source)
        target = str(path).replace("'", "''")
        with contextlib.closing(connect(threads=1, temp_directory=str(path.parent))) as db:
            db.execute(f"COPY ({query}) TO '{target}' (FORMAT parquet, ROW_GROUP_SIZE 20000)", [str(records)])
