"""A fish that is changed, asked and watched while it runs."""

import os

import feedparser
import pytest
from support import data, failures, ifish, in_turn, reply, rows, service, until, write

from ifish_lang import Fish

RULE = "rules: {$name: {input: a, output: {type: b, value: '$mark{{ input }}'}}}"


@pytest.fixture
def staying(processes):
    def start(*words):
        process = processes("run", *words, "--stay")
        assert "Idle" in process.stderr.readline()
        return process

    return start


@pytest.mark.store
def test_load_add_unload_and_stop_from_another_process(staying):
    process = staying(write("s.yaml", "seeds: [a: x]"))
    ifish("load", write("one.yaml", RULE, name="one", mark=1))
    ifish("load", write("two.hy", '(defrule two [x a] (emit b (+ "2" x)))'))
    ifish("add", "a", "y")
    until(lambda: data("b") == ["1x", "1y", "2x", "2y"])
    assert "one.yaml:1:" in ifish("load", write("one.yaml", "rules: {one: {inpt: a}}"), status=2).err
    ifish("unload", "two")
    ifish("add", "a", "z")
    until(lambda: data("b") == ["1x", "1y", "1z", "2x", "2y"])
    ifish("unload", "two.hy", "one", "--retract")
    assert data("b") == []
    assert "no spec or rule" in ifish("unload", "three", status=2).err
    assert "Stopped" in ifish("stop").err and process.wait() == 0
    assert "not running" in ifish("stop").err


def test_saving_a_spec_reloads_it_and_a_bad_one_changes_nothing(staying):
    write("inner.yaml", RULE, name="r", mark=1)
    process = staying(write("s.yaml", "use: ./inner.yaml\nseeds: [a: x]"))
    write("inner.yaml", "rules: [")
    until(lambda: "was not reloaded" in process.stderr.readline())
    assert data("b") == ["1x"]
    write("inner.yaml", RULE, name="r", mark=2)
    until(lambda: data("b") == ["2x"])
    assert "`use`" in ifish("unload", "inner.yaml", status=2).err


def test_every_works_under_stay(server, staying):
    server["/r"] = lambda _: {"x": len(server.log)}
    staying(
        write(
            "s.yaml",
            "services: {s: {request: $url/r, every: 0.3s, output: {type: x, json: x}}}",
            url=server.url,
        )
    )
    until(lambda: (found := data("x")) and found[0] >= 3 and len(found) == 1)


def test_a_rule_unloaded_singly_stays_out_until_its_spec_is_loaded():
    ifish("run", write("s.yaml", RULE, name="r", mark=1), "--seed", "a=x")
    ifish("unload", "r")
    ifish("run", "--seed", "a=y")
    assert data("b") == ["1x"]
    ifish("run", "s.yaml")
    assert data("b") == ["1x", "1y"]


@pytest.mark.store
def test_changes_and_gc(server):
    first = [{"id": 1, "price": 5}, {"id": 2, "price": 6}, {"id": 3, "price": 7}]
    server["/r"] = in_turn(
        first, [first[0], {"id": 2, "price": 9}, {"id": 4, "title": "<b>\x01", "url": "javascript:x"}]
    )
    write(
        "s.yaml",
        "types: {p: {key: id}}\nservices: {s: {request: $url/r, output: {type: p, json: '@'}}}",
        url=server.url,
    )

    def changes(*flags):
        return sorted(
            (row["data"]["id"], row["change"]) for row in ifish("changes", "--format", "jsonl", *flags).rows
        )

    ifish("run", "s.yaml")
    assert changes() == [(1, "new"), (2, "new"), (3, "new")]
    ifish("run", "--refresh")
    assert changes() == [(2, "changed"), (3, "gone"), (4, "new")]
    assert (
        changes("--since", "1h") == changes("--since", "2001-01-01") == [(1, "new"), (2, "new"), (4, "new")]
    )
    assert (
        "price: 6 → 9" in ifish("changes", "p").out
        and "7d" in ifish("changes", "--since", "1/2/26", status=2).err
    )
    feed = feedparser.parse(ifish("changes", "--format", "atom").out.encode())
    assert (
        not feed.bozo
        and len({entry.id for entry in feed.entries}) == 3
        and not any(entry.get("links") for entry in feed.entries)
    )

    assert "2 retired facts, 2 retired links, 1 old response" in ifish("gc").out and len(changes()) == 3
    assert "nothing" in ifish("gc", "--older-than", "1d", "--yes").out
    live = rows("p")
    ifish("gc", "--yes")
    with Fish("s.fish") as fish:
        assert fish._db.value("SELECT count(*) FROM body") == 1
    assert rows("p") == live and "nothing" in ifish("gc").out


ASKING = """
    types: {p: {key: [doi, arxiv]}}
    seeds:
      - p: [{doi: d, title: One}, {arxiv: x, title: Uno}, {doi: d, arxiv: x, title: Ein}, {doi: e, title: Two}]
    rules:
      rank: {input: p, interest: "{{ 3 if input.doi == 'e' }}"}
      relevant:
        input: p
        ask: {text: "Is {{ input.title }} relevant?", choices: [yes, no]}
        output: {type: good, value: "{{ input.title }}", when: "{{ body == 'yes' }}"}
"""


@pytest.mark.store
def test_one_question_for_each_entity_and_answers_drive_the_outputs():
    ifish("run", write("s.yaml", ASKING))
    two, one = ifish("questions", "--format", "jsonl").rows
    assert (two["text"], two["choices"]) == ("Is Two relevant?", ["yes", "no"])
    assert "yes, no" in ifish("answer", one["id"], "maybe", status=2).err
    assert "no question" in ifish("answer", 999, "yes", status=2).err
    ifish("answer", one["id"], "YES")
    ifish("run")
    assert data("good") == ["Ein", "One", "Uno"]
    assert [row["id"] for row in ifish("questions", "--format", "jsonl").rows] == [two["id"]]
    ifish("answer", one["id"], "no")
    ifish("run")
    assert data("good") == []


TREE = """
    seeds: [n: [a, b, c]]
    services:
      down: {input: n, request: "$url/{{ input }}", output: {type: n, json: "@"}}
"""


@pytest.mark.store
def test_likes_and_dislikes_steer_the_waiting_work_and_show_in_stats(server):
    server["/*"] = lambda seen: [seen.last + "1", seen.last + "2"]
    ifish("run", write("s.yaml", TREE, url=server.url), "--max-requests", 3)
    ifish("like", "a")
    ifish("dislike", "a")
    ifish("like", "c")
    ifish("run", "--max-requests", 8, "--concurrency", 1, "--max-depth", 1)
    assert [target[1] for target in server.targets[3:]] == list("ccbbaa")
    assert [(like["value"], len(like["at"])) for like in data("like")] == [("c", 20)]
    ifish("like", "c11")
    [figures] = ifish("stats", "--format", "jsonl").rows
    assert figures | {"seconds": 0} == {
        "rule": "down", "runs": 9, "requests": 9, "new": 18, "confirmed": 0, "errors": 0,
        "seconds": 0, "liked": 1, "waiting": 12, "rested": 0, "state": "active", "cost": 1, "share": 1,
    }  # fmt: skip


def test_under_a_budget_a_yielding_service_is_favoured_and_the_other_sampled(server):
    server["/rich/*"], server["/barren/*"] = lambda seen: [seen.last], []
    write(
        "s.yaml",
        """
        services:
          barren: {input: q, request: "$url/barren/{{ input }}", output: {type: v, json: "@"}}
          rich: {input: q, request: "$url/rich/{{ input }}", output: {type: v, json: "@"}}
    """,
        url=server.url,
    )
    ifish("run", "s.yaml", *(f"--seed=q={n}" for n in range(100)), "--max-requests", 60, "--concurrency", 1)
    barren = [index for index, target in enumerate(server.targets) if "barren" in target]
    assert len(barren) <= 12 and barren[-1] > 45


def test_a_service_that_keeps_failing_is_rested_and_reported(server, quick_retries):
    server["/*"] = reply(status=500)
    write("q.txt", "\n".join(map(str, range(300))))
    said = service(
        server,
        {"type": "x", "json": "x"},
        "--seeds",
        "q=q.txt",
        request=server.url + "/{{ input }}",
        status=1,
    ).err
    assert "s keeps failing" in said and len(server.log) < 200
    assert ifish("stats", "--format", "jsonl").rows[0]["rested"] == 1


@pytest.mark.store
def test_observers_query_link_keep_state_and_run_on_growth(server):
    server["/*"] = lambda seen: [min(40, int(seen.last) + 1)]
    write(
        "s.hy",
        """
        (deftype-info n :is integer)
        (limits :max-depth none)
        (seed n 1)
        (defservice next :input n :request "$url/{{ input }}" :output {:type n :json "@"})
        (definterest large-first [i n] (/ i 100))
        (defobserver sizes :every "100%" :watch n
          (set-state "sizes" (+ (state "sizes" []) [(.get (counts) "n" 0)])))
        (defobserver summary
          (set-state "summaries" (+ (state "summaries" 0) 1))
          (setv [best second] (chunks "n" 2))
          (link best second :note "beats")
          (emit summary {"sizes" (state "sizes") "runs" (get (rule-stats) "next" "runs")
                         "times" (state "summaries") "sample" (len (sample "n" 3))}))
    """,
        url=server.url,
    )
    ifish("run", "s.hy")
    ifish("run")
    assert not failures()
    assert data("summary") == [{"sizes": [1, 2, 4, 8, 16, 32], "runs": 40, "times": 1, "sample": 3}]
    assert [(row["data"], row["sources"]) for row in rows("n")[:2]] == [
        (40, ["next"]),
        (39, ["next", "summary"]),
    ]
    ifish("run", "--seed", "n=0")
    assert [summary["times"] for summary in data("summary")] == [2]


def test_opensearch_installs_a_service_that_back_fills_and_explains_itself(server):
    server["/"] = '<link rel=search type="application/opensearchdescription+xml" href=/os.xml>'
    template = "/find?q={searchTerms}&amp;n={count?}&amp;x={{ secrets.x }}"
    description = f'<OpenSearchDescription xmlns="http://a9.com/-/spec/opensearch/1.1/"><Url type="application/rss+xml" template="{template}"/></OpenSearchDescription>'
    server["/os.xml"] = reply(description, type="application/opensearchdescription+xml")
    server["/find"] = lambda seen: (
        f"<rss><channel><item><link>{server.url}/hit/{seen.query['q'][0]}</link></item></channel></rss>"
    )
    ifish("run", "opensearch", "--seed", "keyword=a & b", "--seed", f"url={server.url}/")
    assert any(target.startswith("/find?q=a%20%26%20b&n=20&x=%7B%7B") for target in server.targets)
    explanation = ifish("why", f"{server.url}/hit/a").out
    assert "installed by opensearch/install" in explanation and "/os.xml" in explanation
    ifish("run", "--seed", "keyword=z")
    assert f"{server.url}/hit/z" in data("url")
    ifish("unload", "opensearch/install", "--retract")
    assert f"{server.url}/hit/z" not in data("url")


def test_a_meta_rule_that_installs_nonsense_fails_alone():
    ifish("run", write("s.hy", '(seed a 1) (defrule meta [x a] (install "bad" {:rules {"r" {:inpt "a"}}}))'))
    assert "unknown key 'inpt'" in failures()[0]["error"]
    ifish("run")
    assert sorted(os.listdir()) == ["s.fish", "s.hy"]


def test_every_visit_is_kept_and_changes_nothing_else():
    ifish("run", write("s.yaml", "{types: {p: {key: id}}, seeds: [p: {id: k}, name: k, name: other]}"))
    assert ifish("visit", "other").err == "Visited name other.\n"
    ifish("visit", "k")
    ifish("like", "k")
    ifish("visit", "--id", rows("p")[0]["id"])
    ifish("visit", "k")
    ifish("run")
    assert {row["data"]: row["interest"] for row in rows("name")} == {"k": 2, "other": 1} and rows("like")
    ifish("dislike", "k")
    visits = sorted(data("visit"), key=lambda visit: visit["at"])
    assert [visit["value"] for visit in visits] == ["other", "k", {"id": "k"}, "k"] and not rows("like")
    assert "knows no" in ifish("visit", "nothing", status=2).err


def test_an_opinion_follows_its_entity_through_a_change(server):
    server["/r"] = in_turn({"id": "k", "n": 1}, {"id": "k", "n": 2})
    ifish(
        "run",
        write(
            "s.yaml",
            "types: {p: {key: id}}\nservices: {s: {request: $url/r, output: {type: p, json: '@'}}}",
            url=server.url,
        ),
    )
    ifish("dislike", "k")
    ifish("run", "--refresh")
    assert [(row["data"]["n"], row["interest"]) for row in rows("p")] == [(2, 0.01)] and len(
        rows("dislike")
    ) == 1


@pytest.mark.parametrize(
    "then", ["(definterest big [x n] None)", "(definterest big [x n] :when False 7)", None]
)
def test_an_interest_rule_can_be_taken_back(then):
    ifish("run", write("s.hy", "(definterest big [x n] 7)"), "--seed", "n=1")
    assert rows("n")[0]["interest"] == 7
    ifish(*(["run", write("s.hy", then)] if then else ["unload", "big", "--retract"]))
    assert rows("n")[0]["interest"] == 1


def test_idle_observers_that_feed_each_other_end():
    counting = '(defobserver $a (emit $a (+ 1 (sum (gfor c (chunks "$b") c.data)))))'
    both = counting.replace("$a", "x").replace("$b", "y") + counting.replace("$a", "y").replace("$b", "x")
    assert "feeding each other" in ifish("run", write("s.hy", both), "--max-steps", 5).err


def test_a_rule_that_holds_requests_rates_the_frontier_before_it_is_asked(server):
    server["/*"] = []
    spec = """
        (import time)
        (defservice ask :input b :request "$url/{{ input }}" :output {:type c :json "@"})
        (defrule spread [_ a] (for [letter "xyz"] (emit b letter)))
        (defrule prefer [_ a] :thread True :hold-requests "60s"
          (time.sleep 0.3)
          (assert (and (find-chunk "b" "y") (not (find-chunk "b" "w"))))
          (set-interests "b" [["y" 1.5] ["w" 2]]))
    """
    ifish("run", write("s.hy", spec, url=server.url), "--seed", "a=1", "--max-requests", 1)
    assert server.targets == ["/y"] and not failures()
