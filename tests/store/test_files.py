"""Files are replaced whole or not at all, and a fish is private."""

import os
import sqlite3
from pathlib import Path

import pytest

from ifish_lang import Fish
from ifish_lang.cli import execute
from ifish_lang.core.errors import UsageError
from ifish_lang.core.files import replacing, write_file
from ifish_lang.store.db import copying

pytestmark = pytest.mark.files


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    before = os.umask(0o022)
    yield
    os.umask(before)


@pytest.fixture
def fish():
    Path("s.yaml").write_text("types: {item: {key: id}}\n")
    Path("items.csv").write_text("id,name\n1,Ann\n2,Bo\n")
    with Fish("s.fish") as made:
        made.run("s.yaml", seed_files=[("item", "items.csv")])
        yield made


def mode(name):
    return Path(name).stat().st_mode & 0o777


def test_a_write_that_fails_leaves_the_old_file_and_no_draft():
    write_file(Path("a"), "old")
    with pytest.raises(KeyboardInterrupt), replacing(Path("a")) as draft:
        draft.write_text("new")
        raise KeyboardInterrupt
    assert Path("a").read_text() == "old"
    assert os.listdir() == ["a"]


def test_a_file_keeps_its_mode_and_its_link():
    write_file(Path("a"), "old")
    assert mode("a") == 0o644
    Path("a").chmod(0o660)
    Path("link").symlink_to("a")
    write_file(Path("link"), "new")
    assert (Path("a").read_text(), mode("a"), Path("link").is_symlink()) == ("new", 0o660, True)


def test_a_file_that_must_be_new_does_not_replace_one_that_came_meanwhile():
    with pytest.raises(FileExistsError), replacing(Path("a"), must_be_new=True):
        Path("a").write_text("other")
    assert Path("a").read_text() == "other"


def test_a_stream_is_written_in_place():
    with open("a", "w+") as stream:
        write_file(Path(f"/dev/fd/{stream.fileno()}"), "text")
        assert stream.read() == "text"


def test_a_protected_file_is_refused(fish, capsys):
    Path("out.csv").write_text("old")
    Path("out.csv").chmod(0o444)
    assert execute(["export", "out.csv", "--type", "item"]) == 1
    assert "cannot write out.csv: Permission denied" in capsys.readouterr().err
    assert Path("out.csv").read_text() == "old"


@pytest.mark.parametrize(
    "words",
    [
        ["export", "out.csv", "--type", "nothing"],
        ["export", "out.csv", "other.csv", "--type", "item"],
        ["sql", "SELECT name::INTEGER FROM item", "-o", "out.csv"],
        ["table", "nothing", "item", "-o", "out.csv"],
    ],
)
def test_an_export_that_fails_leaves_the_old_file(fish, words):
    Path("out.csv").write_text("old")
    assert execute(words) == 2
    assert Path("out.csv").read_text() == "old"


@pytest.mark.parametrize(
    ("name", "role"),
    [
        ("items.csv", "a seed file"),
        ("link.csv", "a seed file"),
        ("s.yaml", "a spec"),
        ("s.fish", "the fish itself"),
        ("s.fish-wal", "a part of the fish"),
        ("c.fish", "another fish"),
    ],
)
def test_an_export_does_not_replace_what_a_fish_is_made_of(fish, capsys, name, role):
    Path("link.csv").symlink_to("items.csv")
    fish.copy("c.fish")
    before = Path(name).stat()
    assert execute(["sql", "FROM item", "--format", "csv", "-o", name, "--fish", "s.fish"]) == 2
    assert f"{name} is {role}" in capsys.readouterr().err
    assert (Path(name).stat().st_ino, Path(name).stat().st_size) == (before.st_ino, before.st_size)


def test_a_new_fish_and_its_side_files_are_private(fish):
    fish.index()
    fish.start()
    modes = {path.name: mode(path) for path in Path().glob("s.fish*")}
    assert {"s.fish", "s.fish-wal", "s.fish-shm", "s.fish-lock"} <= modes.keys()
    assert set(modes.values()) == {0o600}


@pytest.mark.parametrize("given", [0o600, 0o640, 0o664])
def test_a_copy_keeps_the_mode(fish, given):
    Path("s.fish").chmod(given)
    Path("empty.fish").touch()
    for name in ("c.fish", "empty.fish"):
        fish.copy(name)
        assert mode(name) == given
        with Fish(name) as copy:
            assert copy.counts() == {"item": 2}


def test_a_copy_is_not_there_until_it_is_whole(fish, monkeypatch):
    def interrupted(source, target):
        assert not Path("c.fish").exists()
        raise KeyboardInterrupt

    before = sorted(os.listdir())
    monkeypatch.setattr(copying, "_copy_tables", interrupted)
    with pytest.raises(KeyboardInterrupt):
        fish.copy("c.fish")
    assert sorted(os.listdir()) == before


def test_a_copy_does_not_take_up_the_log_of_a_deleted_fish(fish):
    db = sqlite3.connect("other.db")
    db.executescript("PRAGMA page_size = 8192; PRAGMA journal_mode = WAL; CREATE TABLE other (a)")
    Path("c.fish-wal").write_bytes(Path("other.db-wal").read_bytes())
    db.close()
    fish.copy("c.fish")
    with Fish("c.fish") as copy:
        assert copy.counts() == {"item": 2}


def test_sql_can_pivot_but_changes_nothing(fish):
    pivot = "PIVOT item ON name USING count(*) GROUP BY id"
    counts = [{"Ann": 1, "Bo": 1}]
    assert fish.sql("PIVOT (SELECT name FROM item) ON name USING count(*); -- all") == counts
    assert fish.sql(f"SELECT sum(Ann) AS Ann, sum(Bo) AS Bo FROM ({pivot})") == counts
    for change in (f"CREATE TABLE wide AS {pivot}", f"INSERT INTO item SELECT id, Ann FROM ({pivot})"):
        with pytest.raises(UsageError, match="only reads"):
            list(fish.sql(change))
    with pytest.raises(UsageError):
        list(fish.sql(f"COPY ({pivot}) TO 'wide.csv'"))
    assert not Path("wide.csv").exists()
