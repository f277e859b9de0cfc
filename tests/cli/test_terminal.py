"""The REPL and the interview, through a real pseudo-terminal."""

import os
import signal
import sys
import termios

import pexpect
import pytest
from support import data, ifish, write


def let_ctrl_c_work():
    # A test run in the background inherits an ignored SIGINT.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    # A terminal drops its pending output at Ctrl-C, which on a busy machine may include the answer to it.
    settings = termios.tcgetattr(0)
    settings[3] |= termios.NOFLSH
    termios.tcsetattr(0, termios.TCSANOW, settings)


@pytest.fixture
def terminal(tmp_path):
    children = []

    def start(*words):
        environment = os.environ | {
            "HOME": str(tmp_path),
            "HY_HISTORY": str(tmp_path / "history"),
            "TERM": "dumb",
        }
        children.append(
            pexpect.spawn(
                sys.executable,
                ["-m", *words],
                env=environment,
                encoding="utf-8",
                timeout=30,
                dimensions=(50, 300),
                preexec_fn=let_ctrl_c_work,
            )
        )
        return children[-1]

    yield start
    for child in children:
        child.close(force=True)


def typed(child, line):
    child.sendline(line)
    child.expect_exact("\n=> ")
    assert "Traceback" not in child.before, child.before
    return child.before.partition("\n")[2]


def leave(child):
    child.sendeof()
    child.expect(pexpect.EOF)
    assert "Traceback" not in child.before and child.wait() == 0


@pytest.mark.soak
@pytest.mark.parametrize("stock", [False, True], ids=["ifish repl", "hy"])
def test_define_redefine_look_ask_why_pause_and_step(terminal, stock):
    child = terminal("hy") if stock else terminal("ifish_lang", "repl")
    child.expect_exact("\n=> ")
    if stock:
        typed(child, "(require ifish-lang.dsl *) (import ifish-lang *)")
        typed(child, "(swim)")
    typed(child, '(seed name "Ann" "Bo")')
    typed(child, "(defn change [text] (.upper text))")
    typed(child, "(defrule shout [who name] (emit loud (change who)))")
    assert "[<#3 loud ANN> <#4 loud BO>]" in typed(child, "(wait) (chunks 'loud)")
    assert "from name Ann" in typed(child, "(why (get (chunks 'loud) 0))")
    typed(child, '(defn change [text] (+ text "!"))')
    shown = typed(child, "(wait) (show 'loud)")
    assert "Ann!" in shown and "ANN" not in shown
    typed(child, '(pause) (seed name "Cy" "Di")')
    assert "Cy!" in typed(child, "(step)") and "Di!" not in typed(child, "(show 'loud)")
    assert "Di!" in typed(child, "(resume) (wait) (show 'loud)")
    leave(child)
    ifish("run", "--seed", "name=Ed")
    assert data("loud") == ["Ann!", "Bo!", "Cy!", "Di!", "Ed!"]
    assert ifish("stats", "--format", "jsonl").rows[0]["runs"] == 7


def test_ctrl_c_returns_to_the_prompt_exit_never_hangs_and_definitions_return(terminal):
    child = terminal("ifish_lang", "repl")
    child.expect_exact("\n=> ")
    assert "unknown key 'inpt'" in typed(
        child, '(defservice s :inpt a :request "http://x.test" :output {:type b :json "b"})'
    )
    typed(child, "(import time) (defn nap [] (time.sleep 600))")
    typed(child, "(defrule stuck [x a] :thread True (nap))")
    child.sendline('(seed a 1) (print (+ "wai" "ting")) (wait)')
    child.expect_exact("waiting")
    child.sendintr()
    child.expect_exact("\n=> ")
    assert "42" in typed(child, "(* 6 7)")
    leave(child)
    child = terminal("ifish_lang", "repl")
    child.expect_exact("\n=> ")
    assert "function nap" in typed(child, "nap") and "stuck" in typed(child, "(stats)")
    leave(child)


def test_questions_are_asked_one_by_one(terminal):
    write(
        "s.yaml",
        """
        seeds: [a: [x, y]]
        rules: {r: {input: a, ask: {text: "Keep {{ input }}?", choices: [yes, no]}, output: {type: b, value: "{{ input }} {{ body }}"}}}
    """,
    )
    ifish("run", "s.yaml")
    child = terminal("ifish_lang", "questions")
    for prompt, answer in (("Keep x?", "perhaps"), ("not among", "1"), ("Keep y?", "")):
        child.expect_exact(prompt)
        child.sendline(answer)
    child.expect_exact("No more questions")
    ifish("run")
    assert data("b") == ["x yes"]
