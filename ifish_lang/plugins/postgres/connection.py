"""Connects to PostgreSQL, so that values come and go as they do with SQLite."""

from __future__ import annotations

import json
import logging
import os
from typing import Any

import psycopg
from psycopg.abc import Buffer
from psycopg.adapt import Dumper, Loader
from psycopg.types.numeric import Int8BinaryDumper, Int8Dumper

from ...store.db.database import LOCK_PATIENCE, Row
from .dialect import escaped, unescaped
from .options import Settings

# Either side gives the other up after about a minute of silence.
_DEFAULTS = {
    "keepalives_idle": 30,
    "keepalives_interval": 10,
    "keepalives_count": 3,
    "tcp_user_timeout": 60_000,
}
_SESSION = f"""
SET tcp_keepalives_idle = 30; SET tcp_keepalives_interval = 10; SET tcp_keepalives_count = 3;
SET lock_timeout = '{LOCK_PATIENCE:g}s'; SET default_transaction_isolation = 'read committed';
SET standard_conforming_strings = on; SET extra_float_digits = 3; SET client_min_messages = error;
SET jit = off; SET enable_seqscan = off; SET enable_bitmapscan = off
"""  # A plan made while a table was small must still be good when it has grown.


# It warns of the errors that follow from a first one, which is reported.
logging.getLogger("psycopg").addHandler(logging.NullHandler())


class _TextDumper(Dumper):
    def dump(self, obj: str) -> bytes:
        return escaped(obj).encode()


class _BooleanDumper(Int8Dumper):
    def dump(self, obj: bool) -> bytes:
        return b"1" if obj else b"0"


class _TextLoader(Loader):
    def load(self, data: Buffer) -> str:
        return unescaped(str(data, "utf-8"))


class _JsonLoader(Loader):
    def load(self, data: Buffer) -> Any:
        value = json.loads(bytes(data))
        return unescaped(value) if isinstance(value, str) else value


def open_connection(url: Settings) -> psycopg.Connection[Row]:
    settings: dict[str, Any] = {"connect_timeout": os.environ.get("PGCONNECT_TIMEOUT", "10")} | _DEFAULTS
    settings |= url.for_driver | {"client_encoding": "utf8", "application_name": "ifish"}
    connection = psycopg.connect(
        psycopg.conninfo.make_conninfo(**settings),
        autocommit=True,
        cursor_factory=psycopg.RawCursor,
        prepare_threshold=2,
    )
    connection.prepared_max = 512
    adapters = connection.adapters
    adapters.register_dumper(str, _TextDumper)
    adapters.register_dumper(int, Int8Dumper)
    adapters.register_dumper(int, Int8BinaryDumper)
    adapters.register_dumper(bool, _BooleanDumper)
    adapters.register_loader("text", _TextLoader)
    for kind in ("jsonb", "numeric"):  # A sum of integers is numeric.
        adapters.register_loader(kind, _JsonLoader)
    connection.execute(f'SET search_path = "{url.schema}"; {_SESSION}')
    return connection
