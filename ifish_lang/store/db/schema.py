"""Defines the format of a fish. Migration N turns format N-1 into format N; a released one never changes."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

from .format_2 import to_format_2
from .format_3 import to_format_3

APPLICATION_ID = 0x69666973  # "ifis"

_FORMAT_1 = """
    CREATE TABLE meta (name TEXT PRIMARY KEY, value TEXT NOT NULL);
    CREATE TABLE spec (name TEXT PRIMARY KEY, position INTEGER NOT NULL, language TEXT NOT NULL,
        source TEXT NOT NULL, top INTEGER NOT NULL, origin TEXT);
    CREATE TABLE seed (type TEXT NOT NULL, digest BLOB NOT NULL, data TEXT NOT NULL, position INTEGER NOT NULL,
        PRIMARY KEY (type, digest));
    CREATE TABLE type (name TEXT PRIMARY KEY, definition TEXT NOT NULL);
    CREATE TABLE rule (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, version TEXT NOT NULL,
        signature TEXT NOT NULL, about TEXT NOT NULL, tally TEXT NOT NULL, scanned INTEGER NOT NULL,
        scan_end INTEGER NOT NULL, fresh REAL NOT NULL, mark INTEGER NOT NULL);

    CREATE TABLE chunk (id INTEGER PRIMARY KEY, digest BLOB NOT NULL UNIQUE, data TEXT NOT NULL);
    CREATE TABLE fact (id INTEGER PRIMARY KEY, chunk INTEGER NOT NULL, type TEXT NOT NULL,
        distance INTEGER NOT NULL, parent INTEGER NOT NULL, base REAL NOT NULL, tier INTEGER NOT NULL,
        interest REAL NOT NULL, support INTEGER NOT NULL, evidence INTEGER, retired REAL, born REAL NOT NULL,
        UNIQUE (chunk, type));
    CREATE INDEX fact_by_interest ON fact (type, interest DESC) WHERE retired IS NULL;
    CREATE TABLE liveness (fact INTEGER NOT NULL, at REAL NOT NULL, live INTEGER NOT NULL,
        PRIMARY KEY (fact, at)) WITHOUT ROWID;
    CREATE TABLE entity_key (digest BLOB NOT NULL, fact INTEGER NOT NULL, PRIMARY KEY (digest, fact)) WITHOUT ROWID;
    CREATE TABLE link (source INTEGER NOT NULL, rule INTEGER NOT NULL, target INTEGER NOT NULL,
        stride INTEGER NOT NULL, evidence INTEGER, note TEXT, first_seen REAL NOT NULL, last_seen REAL NOT NULL,
        retired REAL, PRIMARY KEY (source, rule, target)) WITHOUT ROWID;
    CREATE INDEX link_by_target ON link (target);

    CREATE TABLE application (fact INTEGER NOT NULL, rule INTEGER NOT NULL, version TEXT NOT NULL,
        status TEXT NOT NULL, started REAL NOT NULL, asked REAL, since REAL, resume TEXT, detail TEXT,
        evidence TEXT, finished REAL NOT NULL, PRIMARY KEY (fact, rule)) WITHOUT ROWID;
    CREATE INDEX application_unfinished ON application (status, rule) WHERE status <> 'done';
    CREATE TABLE agenda (fact INTEGER NOT NULL, rule INTEGER NOT NULL, host TEXT NOT NULL, priority REAL NOT NULL,
        boost REAL NOT NULL, due REAL NOT NULL, attempts INTEGER NOT NULL, fresh REAL NOT NULL,
        PRIMARY KEY (fact, rule)) WITHOUT ROWID;
    CREATE INDEX agenda_by_lane ON agenda (due, rule, host, priority DESC, fact);
    CREATE INDEX agenda_retries ON agenda (due) WHERE attempts > 0;
    CREATE TABLE reject (rule INTEGER NOT NULL, type TEXT NOT NULL, count INTEGER NOT NULL, example TEXT NOT NULL,
        reason TEXT NOT NULL, PRIMARY KEY (rule, type));

    CREATE TABLE body (id INTEGER PRIMARY KEY, digest BLOB NOT NULL UNIQUE, size INTEGER NOT NULL, data BLOB NOT NULL);
    CREATE TABLE response (id INTEGER PRIMARY KEY, request BLOB NOT NULL, method TEXT NOT NULL, url TEXT NOT NULL,
        status INTEGER NOT NULL, headers TEXT NOT NULL, body INTEGER, digest BLOB, fetched REAL NOT NULL,
        checked REAL NOT NULL, fleeting INTEGER NOT NULL);
    CREATE INDEX response_fleeting ON response (checked) WHERE fleeting = 1;
    CREATE INDEX response_by_request ON response (request, checked);

    CREATE TABLE state (name TEXT PRIMARY KEY, value TEXT NOT NULL);
    CREATE TABLE answer (question INTEGER PRIMARY KEY, value TEXT NOT NULL, at REAL NOT NULL);
    CREATE TABLE run (id INTEGER PRIMARY KEY, started REAL NOT NULL, ended REAL, summary TEXT);
    CREATE TABLE inbox (id TEXT PRIMARY KEY, at REAL NOT NULL, message TEXT NOT NULL, reply TEXT);

    INSERT INTO chunk VALUES (0, '', 'null');
    INSERT INTO fact VALUES (0, 0, '', 0, -1, 1, 0, 1, 0, NULL, NULL, 0)
"""

_FORMAT_2 = """
    ALTER TABLE rule ADD COLUMN generation INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE rule ADD COLUMN settings TEXT NOT NULL DEFAULT '[{}, {}]';
    CREATE TABLE read (key TEXT NOT NULL, fact INTEGER NOT NULL, rule INTEGER NOT NULL,
        PRIMARY KEY (key, fact, rule)) WITHOUT ROWID;
    CREATE TABLE rule_source (rule INTEGER NOT NULL, fact INTEGER NOT NULL, PRIMARY KEY (rule, fact)) WITHOUT ROWID;
    ALTER TABLE application ADD COLUMN joined TEXT;
    ALTER TABLE application ADD COLUMN baseline TEXT;
    ALTER TABLE answer ADD COLUMN changed REAL;
    ALTER TABLE response ADD COLUMN suspect INTEGER NOT NULL DEFAULT 0;
    CREATE TABLE request (response INTEGER PRIMARY KEY, headers TEXT NOT NULL, body BLOB NOT NULL);
    CREATE TABLE part (response INTEGER PRIMARY KEY, batch INTEGER NOT NULL, position INTEGER NOT NULL,
        size INTEGER NOT NULL);
    CREATE TABLE revision (at REAL NOT NULL, fact INTEGER NOT NULL, response INTEGER NOT NULL,
        PRIMARY KEY (at, fact)) WITHOUT ROWID;
    CREATE TABLE outbox (id INTEGER PRIMARY KEY, entry TEXT NOT NULL, secret TEXT NOT NULL, title TEXT NOT NULL,
        message TEXT NOT NULL, created REAL NOT NULL, sent REAL, attempts INTEGER NOT NULL, reached TEXT NOT NULL,
        error TEXT);

    CREATE TABLE entity (fact INTEGER PRIMARY KEY, leader INTEGER NOT NULL, type TEXT NOT NULL, chunk INTEGER NOT NULL,
        conflicts TEXT);
    CREATE INDEX entity_by_leader ON entity (leader);
    CREATE TABLE history (at REAL NOT NULL, chunk INTEGER NOT NULL, type TEXT NOT NULL, live INTEGER NOT NULL,
        fact INTEGER NOT NULL, key BLOB, rules TEXT, PRIMARY KEY (at, chunk, type, live)) WITHOUT ROWID;
    CREATE INDEX history_by_key ON history (key) WHERE key IS NOT NULL;
    CREATE TABLE join_key (digest BLOB NOT NULL, fact INTEGER NOT NULL, chunk INTEGER NOT NULL,
        PRIMARY KEY (digest, fact)) WITHOUT ROWID;

    ALTER TABLE seed ADD COLUMN normal BLOB;
    ALTER TABLE seed ADD COLUMN problem TEXT;
    CREATE INDEX seed_by_position ON seed (position);
    CREATE TABLE seed_list (type TEXT NOT NULL, name TEXT NOT NULL, columns TEXT NOT NULL, first INTEGER NOT NULL,
        last INTEGER NOT NULL, added INTEGER NOT NULL, PRIMARY KEY (type, name));
    CREATE TABLE seed_row (position INTEGER PRIMARY KEY, type TEXT NOT NULL, digest BLOB NOT NULL, cells TEXT,
        problem TEXT);
    CREATE INDEX seed_row_by_seed ON seed_row (digest);
    INSERT INTO seed_row (position, type, digest) SELECT position, type, digest FROM seed
"""

_FORMAT_3 = """
    ALTER TABLE rule ADD COLUMN revision TEXT;
    ALTER TABLE link ADD COLUMN count INTEGER NOT NULL DEFAULT 1;
    ALTER TABLE link ADD COLUMN position INTEGER;
    CREATE INDEX link_repeated ON link (target) WHERE count > 1;
    ALTER TABLE seed ADD COLUMN by_agent INTEGER;
    CREATE INDEX seed_of_agent ON seed (position) WHERE by_agent = 1;

    ALTER TABLE application ADD COLUMN reason TEXT;
    ALTER TABLE application ADD COLUMN rated_input INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE application ADD COLUMN listing TEXT;
    ALTER TABLE application ADD COLUMN doubt TEXT;
    ALTER TABLE application ADD COLUMN replied REAL;
    UPDATE application SET rated_input = 1, detail = NULL WHERE detail = 'set the interest';
    UPDATE application SET reason = 'broken', detail = substr(detail, 10)
        WHERE status = 'failed' AND detail LIKE 'suspect: %';
    UPDATE application SET reason = CASE WHEN detail LIKE '%max-pages%' THEN 'scope' ELSE 'stopped' END
        WHERE status = 'cut';
    UPDATE application SET detail = NULL WHERE status = 'done' AND detail LIKE 'paging stopped: %'
        AND detail NOT LIKE '%invalid: %' AND detail NOT LIKE '%when: %';
    UPDATE application SET reason = 'invalid', detail = substr(detail, 10)
        WHERE status = 'done' AND reason IS NULL AND detail LIKE 'invalid: %';
    UPDATE application SET reason = 'when', detail = substr(detail, 7)
        WHERE status = 'done' AND reason IS NULL AND detail LIKE 'when: %';
    UPDATE application SET reason = CASE WHEN detail LIKE '%invalid: %' THEN 'invalid' ELSE 'when' END
        WHERE status = 'done' AND reason IS NULL AND detail LIKE 'paging stopped: %';
    UPDATE application SET reason = 'skipped',
        detail = CASE WHEN detail LIKE 'skipped: %' THEN substr(detail, 10) ELSE detail END
        WHERE status = 'done' AND reason IS NULL AND detail IS NOT NULL;

    ALTER TABLE agenda ADD COLUMN state TEXT NOT NULL DEFAULT 'ready';
    UPDATE agenda SET state = CASE WHEN due > 0 THEN 'sleeping' WHEN due = -1 THEN 'held' ELSE 'deferred' END
        WHERE due <> 0;
    UPDATE agenda SET due = 0 WHERE due < 0;
    DROP INDEX agenda_by_lane;
    CREATE INDEX agenda_by_lane ON agenda (state, due, rule, host, priority DESC, fact);

    ALTER TABLE answer RENAME TO nameless_answer;
    CREATE TABLE answer (question INTEGER NOT NULL, reviewer TEXT NOT NULL, final INTEGER NOT NULL,
        value TEXT NOT NULL, reason TEXT, note TEXT, at REAL NOT NULL, changed REAL,
        PRIMARY KEY (question, reviewer, final)) WITHOUT ROWID;
    INSERT INTO answer SELECT question, '', 0, value, NULL, NULL, at, changed FROM nameless_answer;
    DROP TABLE nameless_answer;

    CREATE TABLE ruling (one BLOB NOT NULL, other BLOB NOT NULL, verdict TEXT NOT NULL, at REAL NOT NULL,
        question TEXT, PRIMARY KEY (one, other)) WITHOUT ROWID;
    CREATE INDEX ruling_by_other ON ruling (other);

    ALTER TABLE reject RENAME TO summed_reject;
    CREATE TABLE reject (rule INTEGER NOT NULL, fact INTEGER NOT NULL, type TEXT NOT NULL, started REAL NOT NULL,
        count INTEGER NOT NULL, example TEXT NOT NULL, reason TEXT NOT NULL, PRIMARY KEY (rule, fact, type, started));
    INSERT INTO reject SELECT rule, 0, type, 0, count, example, reason FROM summed_reject;
    DROP TABLE summed_reject;

    CREATE TABLE want (fact INTEGER PRIMARY KEY, given TEXT NOT NULL, wants TEXT NOT NULL,
        restricts INTEGER NOT NULL);
    CREATE TABLE need (fact INTEGER NOT NULL, type TEXT NOT NULL, purpose TEXT NOT NULL, seed INTEGER NOT NULL,
        trail TEXT NOT NULL, PRIMARY KEY (fact, type, purpose, seed, trail)) WITHOUT ROWID;
    CREATE TABLE search (fact INTEGER NOT NULL, type TEXT NOT NULL, answered INTEGER NOT NULL,
        PRIMARY KEY (fact, type)) WITHOUT ROWID;
    CREATE INDEX search_unfinished ON search (type) WHERE answered = 0
"""

# Each is SQL, and perhaps a function that converts rows afterwards.
MIGRATIONS: list[tuple[str, Callable[[Any], None] | None]] = [
    (_FORMAT_1, None),
    (_FORMAT_2, to_format_2),
    (_FORMAT_3, to_format_3),
]
SQL = " ".join(sql for sql, _ in MIGRATIONS)
TABLES: list[str] = list(dict.fromkeys(re.findall(r"CREATE TABLE (\w+)", SQL)))
