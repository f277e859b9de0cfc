import subprocess
import sys

import pytest
from support import data, failures, ifish, reply, rows, write

PRIMITIVES = """
(define-transducer shout (fn [chunk]
  (announce-and-link (make-infochunk (.upper (infochunk/data chunk)) '((known loud) (known string))))))
(define-rule 'name->loud (simple-type-precondition '(known name)) shout default-error-handler)
(announce-new-infochunk (make-infochunk "John Doe" '((known name) (known string))))
"""


def test_the_primitives():
    more = """(define-rule 'long (fn [chunk] (and (= chunk.type "name") (> (len chunk.data) 5)))
                (fn [chunk] (announce-and-link (make-infochunk (len chunk.data) '((known size))))) default-error-handler)"""
    ifish("run", write("s.hy", PRIMITIVES + more), "--seed", "name=Al")
    assert [(row["data"], row["types"], row["sources"]) for row in rows("loud") if row["data"] != "AL"] == [
        ("JOHN DOE", ["loud", "string"], ["name->loud"])
    ]
    assert data("size") == [8]


def test_hy_and_yaml_give_the_same_rules(server):
    server["/w/*"] = {"refs": [{"DOI": "B", "t": "x"}]}
    write(
        "a.yaml",
        """
        vars: {base: $url}
        limits: {max-depth: 0}
        types: {doi: {normalize: "{{ input | lower }}"}}
        seeds: [doi: A]
        services:
          refs:
            input: doi
            request: "{{ vars.base }}/w/{{ input }}"
            output: {type: paper, json: refs, fields: {doi: {json: DOI, type: doi}, title: t}}
    """,
        url=server.url,
    )
    write(
        "b.hy",
        """
        (defvars :base "$url")
        (limits :max-depth 0)
        (deftype-info doi :normalize "{{ input | lower }}")
        (seed doi "A")
        (defservice refs
          :input doi
          :request "{{ vars.base }}/w/{{ input }}"
          :output {:type paper :json "refs" :fields {:doi {:json "DOI" :type doi} :title "t"}})
    """,
        url=server.url,
    )
    ifish("run", "a.yaml")
    ifish("run", "b.hy")
    for kind in ("doi", "paper"):
        assert rows(kind, "--fish", "a.fish") == rows(kind, "--fish", "b.fish") != []


def test_functions_stand_for_templates_selectors_and_error_handlers(server):
    server["/a"], server["/b"] = {"v": [1, 2, 3]}, reply("busy", 500)
    write(
        "s.hy",
        """
        (defvars :base "$url")
        (deftype-info q :normalize (fn [text] (.lower text)))
        (seed q "A" "B")
        (defservice s
          :input q
          :request (fn [input vars] f"{(get vars "base")}/{input}")
          :errors (fn [response] (when (= (get response "status") 500) "skip"))
          :output {:type v :json (fn [body] (get body "v")) :when (fn [n] (> n 1))})
        (defrule asking [text q] :when (= text "a")
          (emit w (len (get (.json (await (fetch "$url/a"))) "v"))))
        (defrule blocking [text q] :when (= text "a")
          (emit w (. (fetch f"{(var "base")}/a") status)))
    """,
        url=server.url,
    )
    ifish("run", "s.hy")
    assert (data("v"), data("w"), failures()) == ([2, 3], [200, 3], [])
    assert {row["depth"] for row in rows("w")} == {1}


def test_a_failing_rule_points_at_its_own_line():
    write(
        "s.hy",
        """
        (seed name "Cher")
        (defn second-word [text]
          (get (.split text) 1))
        (defrule name->surname [who name]
          (emit surname (second-word who)))
    """,
    )
    for fish in ("compiled.fish", "cached.fish"):
        assert "s.hy:3: IndexError" in ifish("run", "s.hy", "--fish", fish).err


@pytest.mark.parametrize(
    ("text", "place", "hint"),
    [
        ('(seed a "x")\n(defrule r [x a]\n  (emit b x)', "2:1", "close"),
        (
            '(defservice s\n  :inptu a :request "http://x.test"\n  :output {:type b :json "b"})',
            "2:3",
            "'input'?",
        ),
        (
            '(defservice s :input a\n  :request "http://x.test/{{ nope }}" :output {:type b :json "b"})',
            "2:12",
            "unknown variable",
        ),
        ("\n(defrule r (emit b 1))", "2:1", "[VARIABLE TYPE]"),
        ("(defservice s :input)", "1:1", "write pairs"),
        ("\n(defservce s :input 1)", "2:2", "'defservice'?"),
        ("(defrule r [x a] 1)\n(defrule r [x a] 2)", "2:1", "defined twice"),
        ("\n\n(/ 1 0)", "3:1", "ZeroDivisionError"),
    ],
)
def test_mistakes_are_located(text, place, hint):
    with open("s.hy", "w") as file:
        file.write(text)
    said = ifish("check", "s.hy", status=2).err
    assert f"s.hy:{place}: " in said and hint in said and "Traceback" not in said and "ifish_lang" not in said


def stock_repl(text):
    prelude = "(require ifish-lang.dsl *) (import ifish-lang *)\n"
    done = subprocess.run(
        [sys.executable, "-m", "hy", "-i"], input=prelude + text, capture_output=True, text=True, timeout=60
    )
    assert "Traceback" not in done.stderr, done.stderr
    return done.stdout + done.stderr


def test_a_stock_repl_defines_rules_that_outlive_it():
    said = stock_repl(
        PRIMITIVES
        + """
(import string [capwords])
(setv which -1)
(defn word [text] (get (.split text) which))
(defrule name->surname [who name]
  (emit surname (capwords (word who))))
(let [mark "!"] (defrule closure [who name] (emit marked (+ who mark))))
(run)
(show 'surname)
(why "JOHN DOE")
"""
    )
    assert "Doe" in said and "name->loud" in said
    assert "closure cannot run" in ifish("run", "--seed", "name=ann lee").err
    assert (data("surname"), data("loud"), data("marked")) == (
        ["Doe", "Lee"],
        ["ANN LEE", "JOHN DOE"],
        ["John Doe!"],
    )


@pytest.mark.parametrize(
    ("code", "advice"),
    [
        ("(import ifish-lang.lang.crawling [normal-url :as url])", "now in ifish-lang.lang.api.crawling"),
        ("(import re ifish_lang.lang.staging :as staging)", "now ifish-lang.lang.spec.staging"),
        (
            "(import ifish-lang.plugins.learning.topic-seeds [normal-topic])",
            "now in ifish-lang.plugins.learning.topics.seeds",
        ),
        ("(import ifish-lang.lang [crawling])", "now in ifish-lang.lang.api"),
        (
            "(defrule r [_ x] (hy.I.ifish-lang/plugins/learning/finder.judge chunk))",
            "now in ifish-lang.plugins.learning.finder.rules",
        ),
        ("(import ifish-lang.lang.crawling [read-page])", "needs no import"),
        ("(import ifish-lang.nowhere [nothing-at-all])", "private"),
    ],
)
def test_an_import_of_a_module_that_has_moved_names_the_new_place(code, advice):
    result = ifish("check", write("old.hy", f";; old\n{code}"), status=None)
    assert result.status and "old.hy:2:" in result.err and advice in result.err
