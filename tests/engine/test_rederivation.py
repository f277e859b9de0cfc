"""Promise 4: edits, retractions and refreshes leave what a fresh run would find."""

import json
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

import model
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, precondition, rule, run_state_machine_as_test
from support import data, failures, ifish, in_turn, reply, rows, service, write

from ifish_lang import Fish
from ifish_lang.store.db.database import Database

pytestmark = pytest.mark.store
NAMES = st.sampled_from(["p", "q", "r", "s"])


class Killed(BaseException):
    pass


@pytest.mark.soak
def test_any_history_ends_where_a_fresh_run_would(server):
    class History(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            self.folder = Path(tempfile.mkdtemp(dir="."))
            self.path = self.folder / "f.fish"
            self.rules, self.seeds, self.listed, self.shift = {}, {("a", 0)}, [], 0
            server["/echo/*"] = lambda seen: {"n": int(seen.last), "shift": self.shift}
            self.offset, self.answers = 0, {}
            self.list_seeds([])
            self.add(("a", 0))
            self.load("p", model.Step("a", "sub", 2, (1, 3), "service"))

        def load_file(self, name, spec):
            with Fish(self.path) as fish:
                fish.load(write(self.folder / f"{name}.yaml", json.dumps(spec)))

        @rule(name=st.sampled_from(["t", "u", "v"]), step=model.reading_steps)
        def load_code(self, name, step):
            self.rules[name] = step
            with Fish(self.path) as fish:
                fish.load(write(self.folder / f"{name}.hy", step.code(name)))

        @rule(name=NAMES, step=model.steps)
        def load(self, name, step):
            self.rules[name] = step
            self.load_file(name, step.spec(name, server.url))

        @rule(seeds=st.lists(model.seeds, max_size=2))
        def list_seeds(self, seeds):
            self.listed = seeds
            types = {kind: {"is": "integer"} for kind in "abc"} | {"sub": {"is": "a"}}
            self.load_file(
                "base", {"types": types, "vars": {"offset": 0}, "seeds": [{kind: n} for kind, n in seeds]}
            )

        @rule(seed=model.seeds)
        def add(self, seed):
            self.seeds.add(seed)
            with Fish(self.path) as fish:
                fish.add(*seed)

        @precondition(lambda self: self.rules)
        @rule(choice=st.integers(0, 3))
        def retract(self, choice):
            name = sorted(self.rules)[choice % len(self.rules)]
            del self.rules[name]
            with Fish(self.path) as fish:
                fish.unload(name, retract=True)

        @rule(shift=st.integers(0, 2), budget=st.sampled_from([1, 3, None]))
        def refresh(self, shift, budget):
            self.shift = shift
            with Fish(self.path) as fish:
                fish.run(refresh=True, max_requests=budget, max_depth=None)

        @rule(commits=st.integers(1, 6))
        def kill(self, commits):
            """The process dies in place of a commit. To the file, that is what SIGKILL is."""
            left, commit = iter(range(commits)), Database.commit

            def dying(db):
                if next(left, None) is None:
                    raise Killed
                commit(db)

            with (
                patch.object(Database, "commit", dying),
                patch("ifish_lang.engine.record.recorder.COMMIT_SECONDS", 0.002),
                patch("ifish_lang.engine.record.recorder._LONGEST_GROUP", 0),
            ):
                try:
                    with Fish(self.path) as fish:
                        fish.run(max_depth=None)
                except Killed:
                    model.stored(self.path)

        @rule(value=st.integers(0, 2))
        def set_var(self, value):
            self.offset = value
            with Fish(self.path) as fish:
                fish.load(vars={"offset": value})

        @rule(choice=st.integers(0, 9), value=st.integers(0, 2), running=st.booleans())
        def answer(self, choice, value, running):
            with Fish(self.path) as fish:
                if questions := sorted(fish.questions(all=True), key=lambda row: row["text"]):
                    question = questions[choice % len(questions)]
                    if running:
                        fish.start(max_depth=None)
                    fish.answer(question["id"], value)
                    self.answers[question["text"]] = value

        @rule(n=st.integers(0, model.SIZE - 1))
        def overrun(self, n):
            """A rule that reads the fish without end is interrupted, with a tick at every turn."""
            with patch("ifish_lang.engine.execute.timeouts.TICK", 0.0005), Fish(self.path) as fish:
                fish.run(write(self.folder / "stuck.hy", model.STUCK, n=n), max_depth=None)
                fish.unload("stuck")
            model.stored(self.path)

        @rule()
        def collect(self):
            with Fish(self.path) as fish:
                fish.gc(delete=True)

        @rule()
        def finish(self):
            with Fish(self.path) as fish:
                summary = fish.run(max_depth=None)
            assert (summary.reason, summary.failures) == ("done", 0)
            assert model.stored(self.path) == model.fixpoint(
                self.rules,
                [*self.seeds, *self.listed],
                shift=self.shift,
                offset=self.offset,
                answers=self.answers,
            )

        def teardown(self):
            self.finish()

    run_state_machine_as_test(History, settings=settings(stateful_step_count=14))


MENDED = """
    vars: {suffix: $suffix}
    types: {name: {normalize: "{{ input | $case }}"}}
    services:
      names: {input: q, request: "$url/r", output: {type: name, json: $selector}}
    rules:
      tag: {input: name, output: {type: tag, value: "{{ input }}{{ vars.suffix }}"}}
"""


@pytest.mark.parametrize(
    ("mend", "tags"),
    [({"selector": "b"}, ["bo1"]), ({"suffix": 2}, ["al2", "sid2"]), ({"case": "upper"}, ["AL1", "SID1"])],
)
def test_a_mended_selector_var_or_normalize_makes_no_request(server, mend, tags):
    server["/r"] = {"a": "Al", "b": "Bo"}
    values = {"url": server.url, "selector": "a", "suffix": 1, "case": "lower"}
    ifish("run", write("s.yaml", MENDED, **values), "--seed", "q=x", "--seed", "name=Sid")
    ifish("run", write("s.yaml", MENDED, **values | mend))
    assert set(data("tag")) - {"sid1"} == set(tags) and len(server.log) == 1
    assert "retired" in ifish("why", "al1").out
    ifish("run", write("s.yaml", MENDED, **values))
    assert data("tag") == ["al1", "sid1"]


def test_a_hy_rule_follows_its_helpers_but_not_comments_or_layout():
    def runs_after(text):
        ifish("run", write("s.hy", text), "--seed", "a=x")
        return ifish("stats", "--format", "jsonl").rows[0]["runs"]

    assert runs_after('(setv n 1) (defn f [x] f"{x}{n :>{2}}") (defrule r [x a] (emit b (f x)))') == 1
    assert (
        runs_after(
            '; hello\n(defn other [] 1)\n(setv n\n 1) (defn f [x] f"{x}{n :>{2}}")\n(defrule r [x a]\n  (emit b (f x)))'
        )
        == 1
    )
    assert runs_after('(setv n 1) (defn f [x] f"{x}{n :>{3}}") (defrule r [x a] (emit b (f x)))') == 2
    assert runs_after('(setv n 5) (defn f [x] f"{x}{n :>{3}}") (defrule r [x a] (emit b (f x)))') == 3
    assert data("b") == ["x  5"]


X = {"type": "x", "json": "x"}


def test_a_refresh_retires_on_an_accepted_404_but_not_on_failure(server):
    server["/r"] = in_turn({"x": 1}, reply("", 403), reply("", 404))
    service(server, X)
    ifish("run", "--refresh", status=1)
    assert data("x") == [1]
    ifish("run", "--refresh")
    assert data("x") == [1]
    ifish("run", "--accept")
    assert data("x") == []


def test_offline_uses_what_is_stored_and_the_rest_waits(server):
    server["/r"] = {"x": 1, "y": 2}
    service(server, X, request=server.url + "/r?{{ input }}")
    said = service(
        server, {"type": "x", "json": "y"}, "--offline", seed="new", request=server.url + "/r?{{ input }}"
    ).err
    assert data("x") == [2] and "1 task still waiting" in said and len(server.log) == 1 and not failures()
    ifish("run")
    assert len(server.log) == 2


@pytest.mark.parametrize(
    ("validator", "condition"), [("ETag", "if-none-match"), ("Last_Modified", "if-modified-since")]
)
def test_every_asks_again_only_when_due_and_conditionally(server, validator, condition):
    server["/r"] = lambda seen: (
        reply(status=304) if seen.headers.get(condition) == "v1" else reply({"x": 1}, **{validator: "v1"})
    )
    service(server, X, every="1h")
    ifish("run")
    assert len(server.log) == 1
    time.sleep(0.02)
    service(server, X, every="0.01s")
    assert server.log[-1].headers[condition] == "v1" and data("x") == [1]
    assert not ifish("changes", "--format", "jsonl").rows


def test_last_run_keeps_old_items_and_an_edit_goes_over_all_replies(server):
    server["/r"] = in_turn({"x": "first", "y": "1st"}, {"x": "second", "y": "2nd"})
    request = {"url": f"{server.url}/r", "query": {"since": "{{ last_run }}"}}
    service(server, X, request=request)
    ifish("run", "--refresh")
    assert not server.log[0].query and server.log[1].query["since"].endswith("Z")
    assert data("x") == ["first", "second"]
    service(server, {"type": "x", "json": "y"}, request=request)
    assert data("x") == ["1st", "2nd"] and len(server.log) == 2


def test_a_refreshed_page_is_read_again_by_its_rules(server):
    server["/"] = in_turn("<title>t</title><h1>old</h1>", "<title>t</title><h1>new</h1>")
    write("s.yaml", "use: web\nrules: {h: {input: page, output: {type: h, css: h1}}}")
    ifish("run", "s.yaml", "--seed", f"url={server.url}/")
    ifish("run", "--refresh")
    assert [row["data"] for row in rows("h")] == ["new"]


def test_switching_a_kept_service_off_and_on_loses_nothing(server):
    server["/r"] = in_turn({"x": 1}, {"x": 2})
    service(server, X, "--var", "on=yes", keep=True, when="{{ vars.on }}")
    for flags in (["--refresh"], ["--var", "on="], ["--var", "on=yes"]):
        ifish("run", *flags)
    assert data("x") == [1, 2] and len(server.log) == 2


def test_seeds_and_retirement_in_batches_with_hardly_any_cache(monkeypatch):
    for name, size in (
        ("store.tables.facts._CACHED_FACTS", 3),
        ("engine.record.graph._BATCH", 4),
        ("runtime.seeding.BATCH", 7),
    ):
        monkeypatch.setattr(f"ifish_lang.{name}", size)
    spec = """
        types: {n: {is: integer}, start: {normalize: "{{ input | int * $factor }}"}}
        rules:
          enter: {input: start, output: {type: n, value: "{{ input }}"}}
          ring: {input: n, output: {type: n, value: "{{ input // 10 * 10 + (input + 1) % 10 }}"}}
    """
    ifish("run", write("s.yaml", spec, factor=2), *(f"--seed=start={n}" for n in range(30)))
    assert sorted(data("n")) == list(range(60))
    ifish("run", write("s.yaml", spec, factor=1))
    assert sorted(data("n")) == sorted(data("start")) == list(range(30))
    ifish("unload", "enter", "--retract")
    assert data("n") == []
