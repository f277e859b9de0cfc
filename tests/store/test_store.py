import resource
import sqlite3
from contextlib import closing
from pathlib import Path

import model
import pytest
from support import data, ifish, service, until, write

from ifish_lang import Fish
from ifish_lang.store.db import schema

SEEDED = "seeds: [a: x]"


def sql(path, statement):
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        return db.execute(statement).fetchall()


@pytest.mark.files
def test_a_newer_format_is_refused_and_left_untouched():
    ifish("run", write("s.yaml", SEEDED))
    sql("s.fish", "PRAGMA user_version = 999")
    before = Path("s.fish").read_bytes()
    for command in ("run", "show"):
        assert "Upgrade ifish" in ifish(command, status=1).err
    assert Path("s.fish").read_bytes() == before


@pytest.mark.parametrize("content", [b"my notes\n" * 100, b"x", None])
@pytest.mark.files
def test_a_file_that_is_not_a_fish_is_left_untouched(content):
    if content:
        Path("s.fish").write_bytes(content)
    else:
        sql("s.fish", "CREATE TABLE theirs (a)")
    before = Path("s.fish").read_bytes()
    assert "not a fish" in ifish("run", write("s.yaml", SEEDED), status=1).err
    assert Path("s.fish").read_bytes() == before


@pytest.mark.files
def test_a_missing_folder_is_named():
    assert "folder exists" in ifish("run", write("s.yaml", SEEDED), "--fish", "no/s.fish", status=1).err


@pytest.mark.files
def test_a_migration_runs_once_and_a_failing_one_changes_nothing(monkeypatch):
    ifish("run", write("s.yaml", SEEDED))
    current = list(schema.MIGRATIONS)
    monkeypatch.setattr(schema, "MIGRATIONS", [*current, ("DELETE FROM fact; nonsense", None)])
    ifish("show", status=1)
    monkeypatch.setattr(schema, "MIGRATIONS", [*current, ("CREATE TABLE later (a)", None)])
    assert data("a") == data("a") == ["x"]
    assert sql("s.fish", "PRAGMA user_version") == [(len(current) + 1,)]


COUNTING = """
    types: {n: {is: integer}}
    seeds: [n: 0]
    limits: {max-depth: none, max-requests: none}
    services:
      s: {input: n, request: "$url/{{ input }}", output: [{type: n, json: next}, {type: text, json: text}]}
"""


@pytest.mark.files
def test_a_full_disk_is_a_clear_error_and_nothing_is_lost(server, processes):
    server["/*"] = lambda seen: {"next": min(300, int(seen.last) + 1), "text": seen.last + "." * 5000}
    write("s.yaml", COUNTING, url=server.url)
    ifish("run", "s.yaml", "--max-requests", 10)
    process = processes(
        "run", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (600_000, 600_000))
    )
    said = process.communicate()[1]
    assert process.returncode == 1 and "disk full" in said and "Traceback" not in said
    assert 10 <= len(data("text")) < 301
    ifish("run")
    assert len(model.stored("s.fish")[0]) == 602


@pytest.mark.files
def test_sqlites_own_full_error_is_explained():
    with Fish("s.fish") as fish:
        fish._db.all("PRAGMA max_page_count = 1")
        with pytest.raises(Exception, match="the disk is full"):
            fish._db.set_meta("big", "x" * 100_000)


def test_others_can_read_and_add_while_the_loop_writes_but_not_run(server, processes):
    server["/*"] = lambda seen: {"next": int(seen.last) + 1, "text": seen.last}
    process = processes("run", write("s.yaml", COUNTING, url=server.url))
    until(lambda: len(server.log) > 20)
    with Fish("s.fish") as fish:
        for number in range(5):
            fish.add("note", number)
            assert fish.counts()["note"] == number + 1
    assert f"process {process.pid}" in ifish("run", status=1).err
    assert process.poll() is None


@pytest.mark.files
def test_equal_bodies_are_stored_once_and_compressed(server):
    server["/r"] = {"x": "a" * 100_000}
    service(server, {"type": "x", "json": "y"}, "--seed", "q=y", request=server.url + "/r?q={{ input }}")
    assert sql("s.fish", "SELECT count(*) FROM response") == [(2,)]
    assert sql("s.fish", "SELECT length(data) < 1000 FROM body") == [(1,)]
