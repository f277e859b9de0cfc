"""A fish of each released format opens whole. `formats/make.py` adds those of a new one."""

import contextlib
import fcntl
import gzip
import json
import sqlite3
from pathlib import Path
from unittest.mock import patch

import integrity
import pytest
from formats.make import site
from support import ROOT, ifish, write

from ifish_lang import Fish
from ifish_lang.runtime.loader import Loader
from ifish_lang.store.db import schema
from ifish_lang.store.db.places import connect, place_of

pytestmark = pytest.mark.files
KEPT = ROOT / "tests/formats"
FORMATS = sorted(int(path.stem) for path in KEPT.glob("[0-9].json"))


class Old:
    """A kept fish, not yet opened by this release."""

    def __init__(self, name, url):
        self.said = json.loads((KEPT / f"{name}.json").read_text())
        Path("old.fish").write_bytes(gzip.decompress((KEPT / f"{name}.fish.gz").read_bytes()))
        self.place = url or "old.fish"
        if url:
            self._copy_to_postgres(int(name[0]))

    def _copy_to_postgres(self, number):
        with (
            patch.object(schema, "MIGRATIONS", schema.MIGRATIONS[:number]),
            contextlib.closing(connect(place_of(self.place))) as db,
            contextlib.closing(sqlite3.connect("old.fish")) as file,
            db.transaction(),
        ):
            for (table,) in file.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall():
                db.write(f"DELETE FROM {table}")
                rows = file.execute(f"SELECT * FROM {table}").fetchall()
                db.insert(
                    table, [[b"" if (table, cell) == ("chunk", "") else cell for cell in row] for row in rows]
                )

    def __call__(self, *words):
        return ifish(*words, "--fish", self.place)

    def data(self, kind):
        return sorted((row["data"] for row in self("show", kind, "--format=jsonl").rows), key=json.dumps)


@pytest.fixture(params=[(number, store) for number in FORMATS for store in ("file", "postgres")], ids=str)
def old(request):
    number, store = request.param
    url = request.getfixturevalue("cluster").new_fish() if store == "postgres" else None
    return lambda name="": Old(f"{number}{name}", url)


@pytest.mark.parametrize("name", ["", "-crawl"])
def test_it_says_what_it_said(old, name):
    fish = old(name)
    for command, rows in fish.said.items():
        now = fish(*command.split()).rows
        assert [{name: row[name] for name in old} for row, old in zip(now, rows, strict=True)] == rows
    assert not integrity.problems(fish.place)


def test_it_runs_on_from_its_stored_responses(old):
    fish = old()
    assert "(retired" in fish("why", "Reeds").out and "Some words" in fish("show", "page", "--text").out
    before = {kind: fish.data(kind) for kind in ("book", "page", "loud", "read")}
    assert "1 task still waiting" in fish("run", "--offline").err
    assert {kind: fish.data(kind) for kind in before} == before
    with Fish(fish.place) as opened:
        source = next(spec["source"] for spec in opened.specs() if spec["name"] == "./books.yaml")
    fish("run", write("books.yaml", source.replace("title: title", "title: title, name: title")), "--offline")
    assert len(fish.data("book")) == 2 and all(book["name"] for book in fish.data("book"))


def test_its_open_question_can_be_answered(old):
    fish = old()
    [question] = fish("questions", "--format=jsonl").rows
    fish("answer", question["id"], "yes")
    fish("run", "--offline")
    assert fish.data("read") == ["00", "01"]


def test_a_crawl_without_bodies_goes_on_and_asks_nothing_again(old, server, monkeypatch):
    fish = old("-crawl")
    site(server)
    monkeypatch.setenv("http_proxy", server.url)  # the fish knows the site under another port
    known = {page["url"] for page in fish.data("page")}
    fish("run")
    assert known and not known & set(server.targets)
    assert len(fish.data("page")) == len(fish.data("loud")) == 11
    assert not fish("failures", "--format=jsonl").rows


def test_the_bundled_rules_keep_their_released_versions():
    """A new version runs again on every stored fact, so it must be meant: then change versions.json."""
    for name, versions in json.loads((KEPT / "versions.json").read_text()).items():
        rules = Loader(Path.cwd()).check([name], {}).rules
        assert {rule: rules[rule].version for rule in versions} == versions


def test_it_is_not_migrated_under_a_run_of_its_own_release():
    Old("1", None)
    with open("old.fish-lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert "older ifish" in ifish("show", status=1).err
    assert "book" in ifish("show").out
