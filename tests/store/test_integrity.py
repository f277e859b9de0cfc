"""The soak's judge must itself notice damage."""

import sqlite3
from contextlib import closing

import integrity
import pytest
from support import ifish, write

pytestmark = pytest.mark.files
RULE = "rules: {r: {input: a, output: {type: b, value: '{{ input }}!'}}}"


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        ("UPDATE fact SET support = 2 WHERE type = 'b'", "support"),
        ("UPDATE fact SET distance = 9 WHERE type = 'b'", "distance"),
        ("UPDATE link SET retired = 1 WHERE source = 0", "live, but has no path"),
        ("UPDATE fact SET retired = 1 WHERE type = 'b'", "retired, but has a path"),
        ("DELETE FROM fact WHERE type = 'b'", "link.target"),
        ("INSERT INTO agenda VALUES (99, 1, '', 1, 1, 0, 0, 0, 'ready')", "agenda.fact"),
    ],
)
def test_damage_is_found(damage, words):
    ifish("run", write("s.yaml", RULE), "--seed", "a=x")
    assert not integrity.problems("s.fish")
    with closing(sqlite3.connect("s.fish")) as db, db:
        db.execute(damage)
    assert words in "\n".join(integrity.problems("s.fish"))
