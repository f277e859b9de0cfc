"""What is particular to PostgreSQL, and `copy`. `pytest --postgres` runs every other test on it too."""

import io
import json
import os
import sys
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import parse_qs, quote, urlsplit
from urllib.request import Request, urlopen

import model
import psycopg
import pytest
from postgres import PASSWORD
from support import data, ifish, rows, until, write

from ifish_lang import Fish
from ifish_lang.core.errors import StoreError
from ifish_lang.store.db import copying
from ifish_lang.store.db.locks import lock_on
from ifish_lang.store.db.places import place_of

pytestmark = pytest.mark.files
CHAIN = """
types: {n: {is: integer}}
services:
  next:
    input: n
    request: "$base/n/{{ input }}"
    output: {type: n, json: next}
seeds: {n: [0]}
limits: {max-depth: none}
"""


@pytest.fixture
def url(cluster):
    return cluster.new_fish()


@pytest.fixture
def chain(server):
    server["/n/*"] = lambda seen: {"next": min(int(seen.last) + 1, 29)}
    return write("s.yaml", CHAIN, base=server.url)


def assert_no_password(*texts):
    for text in texts:
        assert "made-up" not in text and "word?7" not in text and "word%3F7" not in text


def test_a_copy_goes_on_where_the_original_was_either_way(chain, server, url):
    Path("backups").mkdir()
    ifish("run", chain, "--max-requests", 6)
    for source, target in (("s.fish", url), (url, "backups/b.fish"), ("backups/b.fish", "c.fish")):
        ifish("copy", source, target)
        assert model.stored(target) == model.stored(source)
        assert rows("n", "--fish", target) == rows("n", "--fish", source)
        ifish("run", chain, "--fish", target, "--max-requests", 10)
    assert sorted(int(seen.last) for seen in server.log if "/n/" in seen.target) == list(range(30))
    assert sorted(data("n", "--fish", "c.fish")) == list(range(30))


@pytest.mark.soak
def test_a_running_fish_is_copied_from_one_moment(chain, url, processes, monkeypatch):
    processes("run", chain, "--fish", url, "--stay")
    until(lambda: len(ifish("show", "n", "--fish", url, "--format", "jsonl", status=None).rows) == 30)
    batch_of = copying.batches

    def add_meanwhile(*arguments):
        ifish("add", "late", os.urandom(4).hex(), "--fish", url)
        return batch_of(*arguments)

    monkeypatch.setattr(copying, "batches", add_meanwhile)
    ifish("copy", url, "b.fish")
    assert len(model.stored("b.fish")[0]) <= 31 < len(model.stored(url)[0])
    assert "in use" in ifish("copy", "b.fish", url, status=2).err
    assert "already being run by process" in ifish("run", "--fish", url, status=1).err


def test_a_copy_harms_nothing_and_is_whole_or_absent(chain, url, monkeypatch):
    ifish("run", chain)
    write("notes.txt", "mine")
    assert "already holds" in ifish("copy", "s.fish", "s.fish", status=2).err
    assert "not a fish" in ifish("copy", "s.fish", "notes.txt", status=1).err
    copy_tables = copying._copy_tables

    def interrupted(*databases):
        copy_tables(*databases)
        raise KeyboardInterrupt

    monkeypatch.setattr(copying, "_copy_tables", interrupted)
    for target in ("b.fish", url):
        ifish("copy", "s.fish", target, status=130)
        assert "no fish at" in ifish("show", "--fish", target, status=2).err
    assert (
        sorted(os.listdir()) == ["notes.txt", "s.fish", "s.yaml"] and Path("notes.txt").read_text() == "mine"
    )


def test_other_tables_are_left_alone(chain, cluster):
    with psycopg.connect(cluster.url(), autocommit=True) as db:
        db.execute("CREATE TABLE fact AS SELECT 'theirs' AS name")
        assert "other tables" in ifish("run", chain, "--fish", f"{cluster.url()}?schema=public", status=1).err
        ifish("run", write("bad.yaml", "rules: 3"), "--fish", cluster.url(), status=2)
        assert not db.execute("SELECT 1 FROM pg_namespace WHERE nspname = 'ifish'").fetchall()
        ifish("run", chain, "--fish", cluster.url())
        assert db.execute("SELECT * FROM fact").fetchall() == [("theirs",)]
        db.execute("UPDATE ifish.ifish_format SET version = 999")
    assert "newer" in ifish("show", "--fish", cluster.url(), status=1).err


@pytest.mark.parametrize(
    "form",
    [
        "postgres://fisher:{raw}@{at}",
        "postgresql://fisher:{quoted}@{at}",
        "postgresql://fisher@{at}&password={raw}",
    ],
)
def test_the_password_appears_nowhere(form, chain, url, cluster):
    url = form.format(raw=PASSWORD, quoted=quote(PASSWORD, safe=""), at=url.partition("@")[2])
    commands = [["show"], ["run", chain], ["run"], ["stop"], ["changes", "--since", "1d", "--format", "atom"]]
    commands += [["export", "e.warc"], ["export", "e.graphml"], ["show", "--format", url], ["stats", url]]
    said = [ifish(*words, "--fish", url, status=None) for words in commands]
    assert [result.status for result in said] == [2, 0, 0, 0, 0, 0, 0, 2, 2]
    wrong = [url.replace("made-up", "made-up-too"), url.replace("://", "x://"), url.replace("://", ":/")]
    wrong += [
        url.replace("/postgres?", "/none?"),
        url.replace(f":{cluster.port}", ":port"),
        f"{url}&sslmod=1",
    ]
    said += [ifish("run", chain, "--fish", other, status=None) for other in wrong]
    said += [
        ifish(*words, status=2) for words in ([url], ["run", url], ["check", url], ["show", f"--fsh={url}"])
    ]
    said += [ifish("copy", url, "b.fish"), ifish("copy", "b.fish", url, status=2)]
    assert all(result.status for result in said[9:15])
    with Fish(url) as fish:
        assert_no_password(repr(fish), repr(fish.path), fish.name, *(r.out + r.err for r in said))
    assert sorted(os.listdir()) == ["b.fish", "e.graphml", "e.warc", "s.yaml"]
    assert_no_password(*(path.read_text("latin-1") for path in Path().iterdir()))


@pytest.mark.soak
def test_a_restart_ends_the_run_and_neither_the_page_nor_the_work(chain, url, cluster, processes, serve):
    run = processes("run", chain, "--fish", url, "--stay", "--max-requests", 10)
    until(lambda: len(ifish("show", "n", "--fish", url, "--format", "jsonl", status=None).rows) > 5)
    address = urlsplit(serve("serve", "--fish", url))
    [[token]] = parse_qs(address.query or address.fragment).values()

    def ask(name, body=None):
        headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        with urlopen(Request(f"http://{address.netloc}/api/{name}", body, headers)) as reply:
            return json.load(reply)

    assert ask("status")["state"] != "resting"
    cluster.stop("immediate")
    try:
        assert run.wait(20) == 1
        with pytest.raises(HTTPError) as refusal:
            ask("status")
    finally:
        cluster.start()
    said = run.stderr.read()
    assert "was lost" in said and "Traceback" not in said and refusal.value.code == 503
    assert_no_password(said, refusal.value.read().decode(), str(ask("about")))
    assert ask("status")["state"] == "resting"
    ask("start", b"{}")
    until(lambda: len(rows("n", "--fish", url)) == 30)
    ask("stop", b"{}")


def test_an_owner_that_lost_its_connection_writes_no_more(url):
    first, second = lock_on(place_of(url)), lock_on(place_of(url))
    assert first.acquire("run") and not second.acquire("run")
    pid = first.database().value("SELECT pg_backend_pid()")
    second.database().all(f"SELECT pg_terminate_backend({pid})")
    until(lambda: second.acquire("run"))
    for _ in range(2):
        with pytest.raises(StoreError, match="was lost"):
            first.database().set_meta("written", True)
        first.database().rollback()
    first.release()
    second.release()


def test_odd_values_are_kept_sorted_and_found_as_in_a_file(url):
    names = ["b", "A", "É", "c\0d", "\\u0000", "\ufdd00", 10, 9.5, 2**70, True, None, ["x"]]

    def read(place):
        with Fish(place) as fish:
            fish.add("t\0", *({"name": name} for name in names), "plain", ["list"])
            fish.add("many", *range(600))
            pages = [fish.browse("t\0", sort) for sort in ("data.name", "-data.name")]
            pages += [fish.browse("t\0", where={"name": name}) for name in names[:6] if "\0" not in name]
            reading = fish.show("many")
            first = next(reading)
            fish.export("graphml", io.BytesIO())
            return pages, fish.counts(), fish.tally("t\0", "name")["É"], [first, *reading]

    assert read(url) == read("f.fish")


def test_without_the_extra_it_says_so(monkeypatch):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    assert ".[postgres]" in ifish("show", "--fish", "postgresql://127.0.0.1:1/x", status=1).err
