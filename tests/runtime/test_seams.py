"""What passes between a rule and the engine: timeouts, reads, secrets, listeners and pauses."""

import re
import signal
import threading
import time

import integrity
import pytest
from support import ROOT, data, failures, ifish, until, write

import ifish_lang
from ifish_lang import Fish, ask, chunks, emit, fetch


@pytest.fixture
def fish():
    with Fish("f.fish") as opened:
        yield opened


def values(fish, kind):
    return sorted(row.data for row in fish.show(kind))


@pytest.mark.parametrize("on_thread", [False, True])
def test_a_timeout_never_breaks_into_the_store(fish, on_thread):
    @fish.rule("start")
    def many(_):
        emit("last", 1)
        for number in range(100_000):
            emit("n", number)

    @fish.rule("last", timeout=0.01)
    def reader(_):
        while True:  # the first read writes out all that is still in memory
            chunks("last")

    fish.add("start", 1)
    if on_thread:
        fish.start()
        fish.wait()
        fish.stop()
    else:
        fish.run()
    assert [row["rule"] for row in fish.failures()] == ["reader"]
    assert fish.counts()["n"] == 100_000 and not integrity.problems("f.fish")


@pytest.mark.files
def test_an_error_amid_a_write_commits_nothing_even_if_the_rule_swallows_it(fish, monkeypatch):
    @fish.rule("a")
    def first(_):
        emit("b", 1)

    @fish.rule("b")
    def second(_):
        with monkeypatch.context() as patched, pytest.raises(ZeroDivisionError):
            patched.setattr(type(fish._db), "insert", lambda *_: 1 / 0)
            chunks("b")

    with pytest.raises(ifish_lang.StoreError, match="What was committed is safe"):
        fish.run(seeds=[("a", 1)])
    assert not integrity.problems("f.fish")


@pytest.mark.parametrize("option", ["", ":thread True"])
def test_time_spent_suspended_does_not_count(processes, option):
    spec = """
        (import time)
        (defrule slow [x a] :timeout "2s" $option
          (print "begun" :flush True)
          (for [_ (range 6)] (time.sleep 0.1))
          (emit b x))
    """
    process = processes("run", write("s.hy", spec, option=option), "--seed", "a=x", stdout=-1)
    process.stdout.readline()
    process.send_signal(signal.SIGSTOP)
    time.sleep(2.3)
    process.send_signal(signal.SIGCONT)
    assert process.wait() == 0 and not failures() and data("b") == ["x"]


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


def test_a_secret_is_masked_only_in_replies_from_its_own_origin(servers, monkeypatch):
    monkeypatch.setenv("IFISH_SECRET_KEY", "winter")
    own, other = servers(), servers()
    own["/r"] = other["/r"] = {"season": "winter"}
    spec = """
        services:
          own: {request: "$own/r?key={{ secrets.key }}", output: {type: echoed, json: season}}
          other: {input: echoed, request: "$other/r", output: {type: season, json: season}}
    """
    ifish("run", write("s.yaml", spec, own=own.url, other=other.url))
    assert (data("echoed"), data("season")) == (["__secret_key__"], ["winter"])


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


def test_the_word_fetch_makes_no_service(fish):
    fish.load(write("s.hy", '(defrule r [x a] (setv fetch "fetch") (emit b [(.get {"fetch" x} fetch)]))'))
    fish.rule("a", name="p")(lambda chunk: emit("c", {"fetch": chunk.data}))
    fish.run(seeds=[("a", "x")])
    assert [next(fish.show(kind)).depth for kind in "bc"] == [0, 0]
    assert not any(rule["service"] for rule in fish.rules())


class Api:
    def get(self, url):
        return fetch(url)


def test_any_reference_to_the_function_fetch_makes_a_service(fish):
    get, api = fetch, Api()

    def imports(chunk):
        from ifish_lang import fetch as again

        again(chunk.data)

    bodies = [lambda c: get(c.data), lambda c: ifish_lang.fetch(c.data), lambda c: api.get(c.data), imports]
    for number, body in enumerate(bodies):
        fish.rule("a", name=f"r{number}")(body)
    fish.load(write("s.hy", "(defrule h [x a] (later x)) (defn later [x] (hy.I.ifish-lang.fetch x))"))
    assert [rule["service"] for rule in fish.rules()] == [True] * 5


def test_a_listener_hears_only_what_is_committed_and_its_error_is_a_failure(fish):
    heard = []

    def listener(chunk):
        with Fish("f.fish") as other:
            heard.append(chunk.data in values(other, "n"))
        raise ValueError("no")

    fish.on("fact", listener)
    assert fish.run(seeds=[("n", 1), ("n", 2)]).failures == 2
    [row] = fish.failures()
    assert heard == [True, True] and (row["kind"], row["count"]) == ("listener", 2)
    assert re.search(r"test_seams.py:\d+: ValueError: no", row["error"])
    ifish("run")
    assert not failures()


def test_a_listener_that_hangs_is_interrupted(fish, monkeypatch):
    monkeypatch.setattr("ifish_lang.engine.execute.timeouts.INLINE_SECONDS", 0.2)
    fish.on("fact", lambda _: time.sleep(600))
    fish.run(seeds=[("n", 1)])
    assert "still running" in next(fish.failures())["error"]


TOP = """
    (definterest by-size [n n] n)
    (defobserver top :every "1%" :watch n $option
      (for [best (chunks "n" 2)] (emit top best.data :source best)))
"""


def test_an_observer_sees_the_interests_of_new_facts_and_can_replace_its_findings(fish):
    for numbers in ([1, 2, 3], [4, 5]):
        fish.run(write("s.hy", TOP, option=""), seeds=[("n", n) for n in numbers])
    assert values(fish, "top") == [2, 3, 4, 5]
    fish.run(write("s.hy", TOP, option=":replace True"))
    assert values(fish, "top") == [4, 5]
    fish.run(seeds=[("n", 6)])
    assert values(fish, "top") == [5, 6] and not integrity.problems("f.fish")


PAGED = 'services: {list: {request: $url/r, paginate: {by: page}, output: {type: n, json: "@"}}}'


def test_a_pause_holds_between_two_pages(fish, server):
    server["/r"] = lambda seen: (time.sleep(0.01), [int(seen.query["page"])] * (len(server.log) <= 60))[1]
    fish.start(write("s.yaml", PAGED, url=server.url))
    until(lambda: len(server.log) > 2)
    fish.pause()
    asked = len(server.log)
    fish.wait()
    assert len(server.log) <= asked + 1 < 60  # one may have been on its way
    fish.resume()
    fish.wait()
    assert values(fish, "n") == list(range(1, 61)) and len(server.log) == 61


def test_only_the_store_speaks_sql():
    package = ROOT / "ifish_lang"
    outside = [path for path in package.rglob("*.py") if path.relative_to(package).parts[0] != "store"]
    speaking = re.compile(
        r"\b(SELECT .* FROM|INSERT INTO|DELETE FROM|UPDATE \w+ SET)\b|\.(set_)?meta\(|fish\._db"
    )
    assert outside and not [path.name for path in outside if speaking.search(path.read_text())]


def test_a_seed_on_a_new_site_leaves_waiting_and_running_work_alone(fish, servers):
    first, second = servers(), servers()
    arrived = threading.Event()
    first["/"] = "<a href=/slow>a</a>"
    first["/slow"] = lambda _: (
        arrived.is_set() or (arrived.set(), first.closing.wait()),
        "<title>t</title>",
    )[1]
    second["/"] = "<title>other</title>"
    fish.start("web", seeds=[("url", f"{first.url}/")])
    arrived.wait(30)
    fish.add("url", f"{second.url}/")
    fish.stop()
    fish.run()
    assert fish.counts()["page"] == 3


def test_a_precondition_that_changes_in_mid_run_holds_for_waiting_tasks(fish, server):
    server["/"] = "".join(f"<a href=/{n}>a</a>" for n in range(30))
    server["/*"] = "<title>t</title>"
    fish.start("web", seeds=[("url", f"{server.url}/")], rate="20/s")
    until(lambda: len(server.targets) > 2)
    fish.load(vars={"exclude": r"/\d+$"})
    fish.wait()
    assert fish.counts()["page"] == 1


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


def test_a_helper_in_other_modules_may_fetch(fish, monkeypatch, tmp_path):
    write("inner.py", "from ifish_lang import fetch\ndef get(url): return fetch(url)")
    write("outer.py", "import inner\ndef get(url): return inner.get(url)")
    monkeypatch.syspath_prepend(tmp_path)
    fish.load(write("s.hy", "(import outer) (defrule r [x a] (outer.get x))"))
    assert fish.rules()[0]["service"]


def test_robots_txt_can_itself_be_crawled(server):
    server["/robots.txt"] = (200, {"Content-Type": "text/plain"}, b"User-agent: *\nDisallow: /")
    ifish("run", "web", f"--seed=url={server.url}/robots.txt", "--for=20s")
    assert len(data("response")) == 1
