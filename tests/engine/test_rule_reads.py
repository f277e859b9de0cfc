"""A rule runs again when something that it has read changes."""

import threading

import integrity
import pytest
from support import data, failures, ifish, until, write

from ifish_lang import ask, emit


def values(fish, kind):
    return sorted(row.data for row in fish.show(kind))


TOP = """
    (definterest by-size [n n] n)
    (defobserver top :every "1%" :watch n $option
      (for [best (chunks "n" 2)] (emit top best.data :source best)))
"""


def test_an_answer_that_comes_while_its_rule_runs_is_not_lost(fish):
    asked, answered = threading.Event(), threading.Event()

    @fish.rule("who", thread=True)
    def greet(chunk):
        answer = ask("Which greeting?")
        if chunk.data == "late":
            asked.set()
            answered.wait(30)
        emit("greeting", answer and f"{answer} {chunk.data}")

    fish.start(seeds=[("who", "early"), ("who", "late")])
    question = until(lambda: asked.is_set() and next(fish.questions(), None))
    fish.answer(question["id"], "Hello")
    answered.set()
    fish.wait()
    assert values(fish, "greeting") == ["Hello early", "Hello late"]


@pytest.mark.parametrize(
    "rule",
    [
        '(defrule r [x a] (emit b (+ x (var (+ "suf" "fix")))))',
        "(import helpers) (defrule r [x a] (emit b (+ x (helpers.ending))))",
        '(defrule r :input a :output {:type b :value (fn [input vars] (+ input (get vars (+ "suf" "fix"))))})',
        "(import helpers) (deftype-info b :normalize (fn [x] (+ x (helpers.ending)))) (defrule r [x a] (emit b x))",
    ],
)
def test_a_rule_runs_again_when_a_var_that_it_read_changes(rule, monkeypatch, tmp_path):
    write("helpers.py", "from ifish_lang import var\ndef ending(): return var('suffix')")
    monkeypatch.syspath_prepend(tmp_path)
    ifish("run", write("s.hy", f'(defvars :suffix "1" :other "1") {rule}'), "--seed", "a=x")
    ifish("run", "--var", "suffix=2")
    assert data("b") == ["x2"]
    ifish("run", "--var", "other=2")
    assert ifish("stats", "--format=jsonl").rows[0]["runs"] == 2


def test_a_precondition_is_tested_again_when_a_var_that_it_read_changes():
    write("s.hy", '(defvars :least "b") (defrule r [x a] :when (>= x (var (+ "le" "ast"))) (emit b x))')
    ifish("run", "s.hy", *(f"--seed=a={x}" for x in "abc"))
    for least, found in (("a", "abc"), ("c", "c")):
        ifish("run", "--var", f"least={least}")
        assert data("b") == list(found)
    assert ifish("stats", "--format=jsonl").rows[0]["runs"] == 3


@pytest.mark.parametrize(
    "test", [':when (in "city" chunk.types) (emit both x)', '(when (in "city" chunk.types) (emit both x))']
)
def test_a_rule_runs_again_when_its_chunk_gains_or_loses_a_type(test):
    ifish("run", write("s.hy", f"(defrule r [x name] {test})"), "--seed", "name=Paris")
    ifish("run", write("c.yaml", "seeds: [city: Paris]"), "--fish", "s.fish")
    assert data("both") == ["Paris"]
    ifish("run", write("c.yaml", "seeds: []"), "--fish", "s.fish")
    assert data("both") == []


def test_a_rule_can_give_its_chunk_a_type_that_it_lacks():
    said = ifish(
        "run", write("s.hy", '(seed a "x") (defrule r [x a] :when (not-in "b" chunk.types) (emit b x))')
    ).err
    assert data("b") == ["x"] and "max-steps" not in said


def test_rules_that_undo_each_other_are_held():
    spec = '(seed a "x") (defrule r [x a] :when (not-in "c" chunk.types) (emit b x)) (defrule s [x b] (emit c x))'
    assert "keep changing them; they are held at --max-steps" in ifish("run", write("s.hy", spec)).err


def test_an_observer_sees_the_interests_of_new_facts_and_can_replace_its_findings(fish):
    for numbers in ([1, 2, 3], [4, 5]):
        fish.run(write("s.hy", TOP, option=""), seeds=[("n", n) for n in numbers])
    assert values(fish, "top") == [2, 3, 4, 5]
    fish.run(write("s.hy", TOP, option=":replace True"))
    assert values(fish, "top") == [4, 5]
    fish.run(seeds=[("n", 6)])
    assert values(fish, "top") == [5, 6] and not integrity.problems("f.fish")


def test_a_type_that_a_rule_adds_may_come_round_to_support_itself():
    spec = """
        (seed text "x") (defrule r [x text] :when (not-in "doi" chunk.types) (emit doi x))
        (defrule s [x doi] (emit paper [x])) (defrule t [p paper] (emit doi (get p 0)))
    """
    assert "max-steps" not in ifish("run", write("s.hy", spec)).err and data("doi") == ["x"]


def test_seeds_and_failed_preconditions_follow_the_vars_that_they_read():
    spec = """
        (defvars :tail "1" :divisor 0)
        (deftype-info a :normalize (fn [x] (+ x (var (+ "ta" "il")))))
        (defrule r [x b] :when (/ 1 (var (+ "div" "isor"))) (emit c x))
    """
    ifish("run", write("s.hy", spec), "--seed=a=x", "--seed=b=y")
    assert len(failures()) == 1
    ifish("run", "--var=tail=2", "--var=divisor=1")
    assert (data("a"), data("c"), failures()) == (["x2"], ["y"], [])
