"""Translates the store's SQL, which is written for SQLite, for PostgreSQL."""

from __future__ import annotations

import re
from functools import lru_cache
from itertools import count

from ...store.db import schema

# PostgreSQL's text cannot hold NUL, so a Unicode noncharacter escapes it.
_ESCAPE = "\ufdd0"
_NUMBER_COLUMNS = "|".join(re.findall(r"(\w+) (?:INTEGER|REAL)", schema.SQL))
_TYPES = {"INTEGER": "bigint", "REAL": "double precision", "BLOB": "bytea", "TEXT": 'text COLLATE "C"'}
_REWRITES = (
    (r"NOT IN \(\)", "<> ALL ('{}')"),
    (r"IN \(\)", "= ANY ('{}')"),
    (r" LIKE ", " ILIKE "),
    # A unary plus keeps the planner from an index. On numbers it does so here too.
    (rf"(?<=[ (])\+((?:\w+\.)?(?!(?:{_NUMBER_COLUMNS})\b)[a-z_]+)(?![\w.])", r"(\1 || '')"),
    (r" INDEXED BY \w+", ""),
)


@lru_cache(maxsize=512)
def statement(sql: str) -> str:
    numbers = count(1)
    sql = re.sub(r"'[^']*'|\?(\d*)", lambda m: m[0] if m[1] is None else f"${m[1] or next(numbers)}", sql)
    for pattern, replacement in _REWRITES:
        sql = re.sub(pattern, replacement, sql)
    return sql


def migration(sql: str) -> str:
    return re.sub(rf"\b({'|'.join(_TYPES)})\b", lambda m: _TYPES[m[0]], sql).replace(" WITHOUT ROWID", "")


def escaped(text: str) -> str:
    return text.replace(_ESCAPE, f"{_ESCAPE}1").replace("\0", f"{_ESCAPE}0")


def unescaped(text: str) -> str:
    return text.replace(f"{_ESCAPE}0", "\0").replace(f"{_ESCAPE}1", _ESCAPE)
