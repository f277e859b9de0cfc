"""A fish of each released format opens whole. `formats/make.py` adds those of a new one."""

import contextlib
import fcntl
import gzip
import json
import re
import sqlite3
import time
from pathlib import Path
from unittest.mock import patch
from urllib.parse import parse_qsl, urlsplit

import integrity
import pytest
from formats.make import catalogue, feed, providers, site, troubled, without_rates
from ruamel.yaml import YAML
from support import ROOT, data, ifish, write

from ifish_lang import Fish
from ifish_lang.lang.spec.library import bundled
from ifish_lang.runtime.loader import Loader
from ifish_lang.store.db import schema
from ifish_lang.store.db.format_3_specs import without_formerly
from ifish_lang.store.db.places import open_database, place_of

pytestmark = pytest.mark.files
KEPT = ROOT / "tests/formats"
FORMATS = sorted(int(path.stem) for path in KEPT.glob("[0-9].json"))


def meaning(url):
    """Returns what a URL asks for, without the parts that bundled services have changed between releases."""
    parts = urlsplit(url)
    query = [(name, value) for name, value in parse_qsl(parts.query) if name not in ("mailto", "fields")]
    return parts.path + str(query).replace("all:the AND ", "")


class Old:
    """A kept fish, not yet opened by this release."""

    def __init__(self, name, url):
        self.number = int(name[0])
        self.said = json.loads((KEPT / f"{name}.json").read_text())
        Path("old.fish").write_bytes(gzip.decompress((KEPT / f"{name}.fish.gz").read_bytes()))
        self.place = url or "old.fish"
        with contextlib.closing(sqlite3.connect("old.fish")) as file:
            [(self._age,)] = file.execute("SELECT ? - max(ended) - 60 FROM run", (time.time(),))
            self.asked = {meaning(url) for (url,) in file.execute("SELECT url FROM response")}
        if url:
            self._copy_to_postgres(self.number)

    def sql(self, query):
        with contextlib.closing(open_database(place_of(self.place))) as db:
            return [tuple(row) for row in db.all(query)]

    def source(self, name):
        with Fish(self.place) as opened:
            return next(spec["source"] for spec in opened.specs() if spec["name"] == name)

    def _copy_to_postgres(self, number):
        with (
            patch.object(schema, "MIGRATIONS", schema.MIGRATIONS[:number]),
            contextlib.closing(open_database(place_of(self.place))) as db,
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
        """Runs a command a minute after the fish was made, since `every` may have made its work due by now."""
        today = time.time
        with patch("time.time", lambda: today() - self._age):
            return ifish(*words, "--fish", self.place)

    def data(self, kind):
        return sorted((row["data"] for row in self("show", kind, "--format=jsonl").rows), key=json.dumps)


def case(number, store):
    """Format 1 passes through every migration, so the later ones wait for `make soak` on PostgreSQL."""
    marks = [pytest.mark.soak] if store == "postgres" and number > 1 else []
    return pytest.param((number, store), marks=marks, id=f"{number}-{store}")


@pytest.fixture(params=[case(number, store) for number in FORMATS for store in ("file", "postgres")])
def old(request):
    number, store = request.param
    url = request.getfixturevalue("cluster").new_fish() if store == "postgres" else None
    return lambda name="": Old(f"{number}{name}", url)


@pytest.mark.parametrize("name", ["", "-crawl", "-services", "-states", "-feed"])
def test_it_says_what_it_said(old, name):
    assert_says_what_it_said(old(name))


def assert_says_what_it_said(fish):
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
    source = fish.source("./books.yaml")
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


@pytest.fixture
def proxy(server, monkeypatch):
    """The server of a kept fish, which knows it under another port."""
    for routes in (catalogue, troubled, site, feed, providers):
        routes(server)
    monkeypatch.setenv("http_proxy", server.url)
    with without_rates():
        yield server


def assert_only_new_requests(fish, proxy):
    before = {kind: fish.data(kind) for kind in ("doi", "url", "advisory")}
    fish("run", "--max-depth=0")
    # A batch has its ids in its body.
    searches = [target for target in proxy.targets if "/batch" not in target]
    assert searches and not fish.asked & set(map(meaning, searches))
    sent = " ".join(f"{seen.path} {seen.query} {seen.body}" for seen in proxy.log)
    assert "ponds" not in sent and "1901.00001" not in sent and "pump" not in sent
    assert all(value in fish.data(kind) for kind, values in before.items() for value in values)
    assert not fish("failures", "--format=jsonl").rows
    assert not integrity.problems(fish.place)
    return sent


def test_the_bundled_services_ask_only_for_their_pending_work(old, proxy):
    fish = old("-services")
    finished = fish.sql(
        "SELECT c.data FROM application a JOIN rule r ON r.id = a.rule JOIN fact f ON f.id = a.fact "
        "JOIN chunk c ON c.id = f.chunk WHERE r.name = 'semanticscholar/paper'"
    )
    sent = assert_only_new_requests(fish, proxy)
    assert finished and not {json.loads(doi) for (doi,) in finished} & set(re.findall(r"10\.5555/\d+", sent))


def test_so_do_those_of_a_fish_that_format_2_has_loaded_but_not_run(proxy):
    fish = Old("2-migrated", None)
    assert_only_new_requests(fish, proxy)
    unscheduled = fish.sql(
        "SELECT a.fact FROM application a JOIN rule r ON r.id = a.rule WHERE r.name LIKE 'openalex/%' "
        "AND NOT EXISTS (SELECT 1 FROM agenda t WHERE t.fact = a.fact AND t.rule = a.rule)"
    )
    assert not unscheduled


@pytest.mark.soak
@pytest.mark.parametrize(
    "name", ["wikipedia", "arxiv", "openalex", "crossref", "hackernews", "searxng", "semanticscholar"]
)
def test_more_pages_can_be_asked_for_after_the_upgrade(proxy, name):
    fish = Old("2-services", None)
    fish("run", "--max-depth=0")
    assert fish.sql("SELECT DISTINCT reason FROM application WHERE status = 'cut' AND fact < 9") == [
        ("capped",)
    ]
    proxy.log.clear()
    fish("run", "--max-depth=0", f"--var={name}_pages=4")
    asked = [seen.path.split("/")[1] for seen in proxy.log if "ponds" in seen.target]
    assert asked == [name] * (1 if name == "searxng" else 2)


def test_a_feed_without_its_body_is_not_fetched_again(old, proxy):
    fish = old("-feed")
    fish("run")
    assert not proxy.log and not fish("failures", "--format=jsonl").rows
    assert [item["title"] for item in fish.data("feed-item")] == ["Herons"]
    fish("run", "--refresh")
    assert [urlsplit(target).path for target in proxy.targets].count("/feed") == 1


def test_outcomes_and_waiting_tasks_become_data(old):
    fish = old("-states")
    is_format_1 = fish.number == 1  # It knew no suspect replies, and noted no reason for an empty result.
    outcomes = fish.sql(
        "SELECT r.name, c.data, a.status, a.reason, a.rated_input FROM application a JOIN rule r ON r.id = a.rule "
        "JOIN fact f ON f.id = a.fact JOIN chunk c ON c.id = f.chunk"
    )
    assert set(outcomes) >= {
        ("item", '"good"', "done", None, 0),
        ("item", '"missing"', "done", "skipped", 0),
        ("item", '"refused"', "failed", None, 0),
        ("item", '"invalid"', "done", None if is_format_1 else "invalid", 0),
        ("item", '"false"', "done", None if is_format_1 else "when", 0),
        ("item", '"suspect"', "failed", None if is_format_1 else "broken", 0),
        ("list", '"a"', "cut", "scope", 0),
        ("cursor", '"a"', "cut", "stopped", 0),
        ("rate", '"a"', "done", None, 1),
    }
    tasks = fish.sql("SELECT r.name, t.state FROM agenda t JOIN rule r ON r.id = t.rule")
    assert set(tasks) == {
        ("item", "sleeping"),
        ("deeper", "held"),
        ("like", "ready" if is_format_1 else "deferred"),
    }


def test_waiting_tasks_are_done_and_the_users_rules_do_not_run_again(old, proxy):
    fish = old("-states")
    times = (
        "SELECT a.fact, a.rule, a.finished FROM application a JOIN rule r ON r.id = a.rule "
        "WHERE r.name NOT IN ('like', 'seed', 'user') AND a.status <> 'failed'"
    )
    before = fish.sql(times)
    fish("run", "--max-depth=2")
    fish("run")
    assert [urlsplit(target).path for target in proxy.targets] == ["/deep/level3"]
    assert set(before) <= set(fish.sql(times))
    assert fish.data("kept") == ["yes"] and fish.data("bottom") == [3]


def test_stored_specs_are_rewritten_and_their_edits_still_count(old, proxy):
    fish = old("-states")
    code = fish.source("./private.hy")
    spec = fish.source("./states.yaml")
    assert "ifish-lang.lang.api.crawling" in code
    assert "formerly" not in spec and "this comment stays" in spec
    fish("run", "--max-depth=1")
    fish("run", write("private.hy", code.replace("(emit title ", "(emit heading ")), "--max-depth=1")
    assert fish.data("heading") == ["Page 1"]


def test_wants_stay_with_their_seeds(proxy):
    fish = Old("3-wants", None)
    assert_says_what_it_said(fish)
    fish("run")
    assert fish.data("mail") == [f"{name}@example.org" for name in "abc"]
    paths = {urlsplit(target).path for target in proxy.targets}
    assert not fish.asked & set(map(meaning, proxy.targets))
    assert paths and paths <= {"/cheap/b", "/cheap/c", "/dear/b", "/dear/c"}


def test_a_teams_answers_and_its_conflict_stay():
    fish = Old("3-team", None)
    assert_says_what_it_said(fish)
    [conflict] = fish("questions", "--conflicts", "--format=jsonl").rows
    fish("answer", conflict["id"], "include", "--final")
    fish("run")
    assert len(fish.data("included")) == 2


BLOCK = "services:\n  a:\n    request: x\n    formerly:\n      query: {v: 1}\n    output: y  # kept\n"
LAST = (
    "services:\n  a:\n    request: x  # kept\n    formerly:\n      query:\n        v: 1\n  b: {request: x}\n"
)
FLOW = "services: {a: {formerly: {query: {v: 1}}, request: x}}  # kept"
SHARED = "x-s: &s\n  rate: 1/s  # kept\n  formerly: {query: {v: 1}}\nservices:\n  a: {<<: *s, request: x}\n"
ANCHOR = "services:\n  a: {formerly: {query: &q {v: '01'}}, request: {query: *q}, output: {fields: {formerly: x}}}\n"


@pytest.mark.parametrize("text", [BLOCK, LAST, FLOW, SHARED, ANCHOR])
def test_formerly_leaves_stored_yaml_and_the_rest_stays(text):
    rewritten = without_formerly("yaml", text)
    expected = YAML(typ="safe").load(text)["services"]
    del expected["a"]["formerly"]
    assert YAML(typ="safe").load(rewritten.text)["services"] == expected
    assert rewritten.services == ["a"] and ("# kept" in rewritten.text) == ("# kept" in text)


def test_formerly_leaves_stored_hy_and_installed_specs():
    text = '(defservice a :formerly {:query {:v 1}}\n :output {:fields {:formerly {:json "x"}}})'
    assert without_formerly("hy", text) == (
        '(defservice a \n :output {:fields {:formerly {:json "x"}}})',
        ["a"],
    )
    installed = '{"services": {"a": {"formerly": {"query": {}}}}}'
    assert without_formerly("data", installed) == ('{"services": {"a": {}}}', ["a"])


def test_a_file_with_formerly_is_told_to_remove_it():
    spec = "services: {s: {request: 'http://127.0.0.1/', formerly: {query: {}}, output: {type: v, json: v}}}"
    error = ifish("check", write("s.yaml", spec), status=None)
    assert error.status and "'formerly'" in error.err and "remove it" in error.err


def test_every_bundled_hy_rule_and_type_states_a_revision():
    for name, path in bundled().items():
        if path.suffix == ".hy":
            program = Loader(Path.cwd()).check([name], {})
            own = [rule for rule in program.rules if program.about[rule]["spec"] == f"bundled:{name}"]
            assert all(program.rules[rule].revision for rule in own)
            assert not re.search(r"deftype-info \S+\s+:normalize", path.read_text())


def test_a_bundled_rule_runs_again_for_a_new_revision_or_var_and_not_for_new_text(monkeypatch):
    pack = """
        (defvars :end "")
        (deftype-info loud :revision "1" :normalize (fn [text] (.$method text)))
        (defrule shout [name name] :revision $revision (emit loud (+ name "$mark" (var "end"))))
    """
    monkeypatch.setitem(bundled(), "pack", Path("pack.hy").resolve())

    def run(*flags, **values):
        write("pack.hy", pack, **values)
        ifish("run", "pack", "--seed=name=ann", *flags)
        return data("loud")

    assert run(revision=1, mark="!", method="upper") == ["ANN!"]
    assert run(revision=1, mark="?", method="swapcase") == ["ANN!"]
    assert run(revision=2, mark="?", method="upper") == ["ANN?"]
    assert run("--var=end=.", revision=2, mark="?", method="upper") == ["ANN?."]


def test_a_revision_does_not_hide_an_edit_of_the_users_own_rule():
    for mark in "!?":
        rule = '(defrule shout [name name] :revision 1 (emit loud (+ name "$mark")))'
        ifish("run", write("own.hy", rule, mark=mark), "--seed=name=ann")
        assert data("loud") == [f"ann{mark}"]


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


def test_an_edit_or_a_var_counts_in_the_first_run_after_the_upgrade(old, proxy):
    fish = old("-states")
    code = fish.source("./private.hy").replace("(emit title ", "(emit heading ")
    fish("run", write("private.hy", code), "--max-depth=1")
    assert fish.data("heading") == ["Page 1"]


def test_more_pages_can_be_asked_for_in_the_first_run_after_the_upgrade(proxy):
    Old("2-services", None)("run", "--max-depth=0", "--var=wikipedia_pages=3")
    assert sum("/wikipedia/" in target for target in proxy.targets) == 1
