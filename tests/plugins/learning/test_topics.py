import json
from collections import defaultdict

import numpy as np
import pytest
from subjects import Subjects
from support import data, failures, ifish, redirect, rows, until, write

from ifish_lang import Fish
from ifish_lang.plugins.learning.topics.tree_training import Training

WORDS = {
    "owl": "owl talon nocturnal hoot pellet roost prey barn feather wing nest beak",
    "duck": "duck pond quack mallard paddle marsh dabble drake feather wing nest beak",
    "train": "locomotive railway carriage signal platform gauge boiler timetable sleeper junction",
    "bread": "flour dough yeast oven crust knead loaf bakery rye leaven",
    "law": "statute verdict plaintiff appeal tribunal clause contract witness barrister jury",
    "golf": "putter fairway bunker caddie birdie wedge tee handicap clubhouse swing",
}
COMMON = "world people history place group large early known often small year number form part water city"


@pytest.fixture
def web(server):
    return Subjects(server, WORDS, 14, general=COMMON, mix=(30, 20), named=True)


def spec(web, **subjects):
    seeds = [{"topic": {name.replace("_", "/"): web.examples(subject)}} for name, subject in subjects.items()]
    return write("t.yaml", json.dumps({"use": ["topics"], "seeds": seeds}))


def filed(web):
    found = defaultdict(set)
    for page in data("topic-page", "--raw"):
        found[page["topic"]].add(web.path(page["url"]))
    return found


def features(topic):
    return {row["feature"]: row["status"] for row in data("topic-feature") if row["topic"] == topic}


def say(kind, value):
    ifish("add", kind, value)
    result = ifish("run")
    assert "failed" not in result.err
    return result


def test_pages_go_down_the_tree_and_say_why(web):
    ifish("run", spec(web, Birds_Owls="owl", Birds_Ducks="duck", Trains="train"))
    assert not failures()
    assert filed(web) == {
        "Birds/Owls": web.all_of("owl"),
        "Birds/Ducks": web.all_of("duck"),
        "Trains": web.all_of("train"),
    }
    assert [(row["data"]["topic"], row["data"]["parent"]) for row in rows("topic-node")] == [
        ("Birds", None),
        ("Birds/Ducks", "Birds"),
        ("Birds/Owls", "Birds"),
        ("Trains", None),
    ]
    page = next(row for row in rows("topic-page") if row["data"]["url"] == web.url("owl/1"))
    told = " ".join(ifish("why", "--id", page["id"]).out.split())
    assert "Birds " in told and "; Owls " in told and 0.47 < page["interest"] < 1
    promoted = [row for row in data("topic-example") if row["by"] != "user"]
    assert {row["by"] for row in promoted} == {"confident", "authority"}
    assert all(web.path(row["url"]) in filed(web)[row["topic"]] for row in promoted)


@pytest.mark.parametrize("name", ["Trains", "Things_Trains"], ids=["one topic", "only child"])
@pytest.mark.soak
def test_a_topic_without_siblings_learns_from_the_crawl(web, name):
    ifish("run", spec(web, **{name: "train"}))
    assert filed(web) == {name.replace("_", "/"): web.all_of("train")}


def test_a_page_that_no_child_accepts_stays_with_the_parent(web):
    ifish("run", spec(web, Birds="duck", Birds_Owls="owl", Trains="train"))
    assert (filed(web)["Birds"], filed(web)["Birds/Owls"]) == (web.all_of("duck"), web.all_of("owl"))


@pytest.mark.soak
def test_a_budget_is_spent_on_the_topics_and_a_later_run_goes_on(web, monkeypatch):
    ifish("run", spec(web, Owls="owl", Trains="train"), "--max-requests", 24, "--per-host", 1)
    assert sum(target.startswith(("/owl", "/train")) for target in web.server.targets) >= 19
    with Fish("t.fish") as fish:
        before, run, trainings = len(web.server.targets), Training.run, []
        monkeypatch.setattr(
            Training, "run", lambda self: trainings.append(len(web.server.targets)) or run(self)
        )
        fish.run(per_host=1)
    assert trainings[0] > before + 1  # the stored model served until then
    assert len(web.server.targets) == len(set(web.server.targets))
    assert filed(web) == {"Owls": web.all_of("owl"), "Trains": web.all_of("train")}


@pytest.mark.soak
def test_a_rejected_page_halves_the_priority_of_its_links(web):
    web.add("owl/0", "owl", ["far/1"])
    for step in range(1, 5):
        web.add(f"far/{step}", "law", [f"far/{step + 1}"])
    web.add("far/5", "owl")
    ifish("run", spec(web, Owls="owl", Trains="train"), "--per-host", 1)
    interest = {web.path(row["data"]): row["interest"] for row in rows("url")}
    for step in range(2, 5):
        assert interest[f"far/{step + 1}"] == pytest.approx(interest[f"far/{step}"] / 2, rel=0.05)
    assert "far/5" in filed(web)["Owls"]


@pytest.mark.soak
def test_a_topic_with_poor_links_does_not_starve(web):
    def trains_fetched(fish, share):
        web.server.log.clear()
        flags = ("--max-requests", 50, "--per-host", 1, "--var", f"even-share={share}")
        ifish("run", spec(web, Owls="owl", Trains="train"), "--fish", fish, *flags)
        return sum(target.startswith("/x") for target in web.server.targets[24:])

    for number in range(200):
        web.add(f"owl/{number}", "owl", [f"owl/{(number * 3 + step) % 200}" for step in range(1, 9)])
    for number in (0, 4, 8):
        web.add(f"train/{number}", "train", [f"x{number}{step}" for step in range(10)])
        for step in range(10):
            web.add(f"x{number}{step}", "law")
    assert trains_fetched("fair.fish", 1) >= 8 > 2 * trains_fetched("greedy.fish", 0)


def test_links_beyond_a_topics_share_of_the_frontier_wait_behind(web):
    for number in (0, 4, 8):
        web.add(f"owl/{number}", "owl", [f"x{step}" for step in range(number, number + 20)])
    flags = ("--max-depth", 0, "--var", "topic-frontier=5", "--var", "even-share=0")
    ifish("run", spec(web, Owls="owl", Trains="train"), *flags)
    waiting = [row["interest"] for row in rows("url") if "/x" in row["data"]]
    assert len(waiting) == 28 and 0 < sum(interest > 0.1 for interest in waiting) <= 5


@pytest.mark.soak
def test_pages_that_drift_from_the_examples_are_not_promoted(web):
    web.add("owl/1", "owl", [f"mixed/{number}" for number in range(10)])
    for number in range(10):
        web.add(f"mixed/{number}", "law", more="owl")
    ifish("run", spec(web, Owls="owl", Trains="train"), "--var", "threshold=-1")
    assert "mixed/1" in filed(web)["Owls"]
    assert not [row for row in data("topic-example") if "mixed" in row["url"]]


@pytest.mark.soak
def test_the_threshold_is_a_var(web):
    ifish("run", spec(web, Owls="owl", Trains="train"))
    ifish("run", "--var", "threshold=1")
    assert 3 <= len(filed(web)["Owls"]) < len(web.all_of("owl"))
    assert "from -1 to 1" in ifish("run", "--var", "threshold=5", status=2).err


@pytest.mark.soak
def test_examples_that_redirect_or_are_gone_and_a_topic_added_later(web):
    web.server["/moved"] = redirect(web.url("bread/3"))
    ifish("run", spec(web, Owls="owl", Trains="train"))
    say("topic", f"Bread: {web.url('moved')}, {web.url('gone')} {web.url('bread/5')}")
    assert filed(web)["Bread"] == web.all_of("bread")
    [bread] = [node for node in data("topic-node") if node["topic"] == "Bread"]
    assert (bread["examples"], bread["unread"]) == (2, [web.url("gone")])
    say("topic", f"Lost={web.url('lost')}")
    assert "none of its examples has given a page" in ifish("failures").out
    ifish("run", spec(web, Trains="train"))
    assert set(filed(web)) == {"Bread", "Trains"}


@pytest.mark.soak
def test_the_latest_word_on_junk_wins(web):
    ifish("run", spec(web, Owls="owl", Trains="train"))
    for kind in ("junk", "not-junk", "junk"):
        say(kind, web.url("owl/1"))
        assert ("owl/1" in filed(web)["Owls"]) == (kind == "not-junk")
        assert len(data("junk-page")) == (kind == "junk")
    ifish("load", write("more.yaml", "types: {other: {pattern: a}}"))  # sows all seeds anew
    say("junk", web.url("law/1"))
    assert "owl/1" not in filed(web)["Owls"]


@pytest.mark.soak
def test_likes_and_dislikes_teach_it(web):
    ifish("run", spec(web, Birds="owl", Trains="train"), "--var", "threshold=0.5")
    assert not filed(web)["Birds"] & web.all_of("duck")
    for opinion, path in (("like", "duck/1"), ("like", "duck/2"), ("dislike", "train/1")):
        ifish(opinion, web.url(path))
    ifish("run")
    assert len(filed(web)["Birds"] & web.all_of("duck")) > 10
    say("junk", web.url("law/1"))
    assert "train/1" not in filed(web)["Trains"]
    ifish("like", web.url("train/1"))
    ifish("run")
    assert "train/1" in filed(web)["Trains"]


@pytest.mark.soak
def test_features_are_reviewed_while_it_runs(web):
    web.add("owl/1", "owl", more="tawny snowy")
    web.add("owl/2", "owl", more="tawny")
    with Fish("t.fish") as fish:
        fish.start(spec(web, Owls="owl", Trains="train"))
        until(lambda: filed(web)["Owls"] == web.all_of("owl") and "talon" in features("Owls"))
        for kind, status in (("ban", "banned"), ("reset", None), ("ban", "banned")):
            fish.add(f"{kind}-feature", {"topic": "Owls", "feature": "talon"})
            until(lambda status=status: features("Owls").get("talon", "absent") == status)
        fish.add("approve-feature", "owls: tawny, Snowy")
        examples = set(map(web.path, web.examples("owl")))
        for minimum, paths in ((2, {"owl/1"}), (1, {"owl/1", "owl/2"}), (0, web.all_of("owl"))):
            fish.add("min-approved", f"Owls: {minimum}")
            until(lambda paths=paths: filed(web)["Owls"] == paths | examples)
    assert features("Owls")["tawny"] == "approved"


@pytest.mark.soak
def test_a_banned_feature_no_longer_counts(web):
    ifish("run", spec(web, Owls="owl", Trains="train"))
    say("ban-feature", "Trains: " + " ".join(f"{word}s" for word in WORDS["train"].split()))
    assert features("Trains")["railways"] == "banned"
    assert not features("Trains").keys() & set(WORDS["train"].split())
    assert filed(web)["Trains"] != web.all_of("train")
    say("ban-feature", "Owsl: wing")
    assert "there is no topic 'Owsl'" in ifish("failures").out


@pytest.mark.soak
def test_the_classifier_is_replaced_from_hy_or_python(web):
    ifish("run", spec(web, Owls="owl", Trains="train"))
    ifish(
        "run",
        "--fish",
        "t.fish",
        write(
            "own.hy", "(defclassifier (fn [features labels weights] (fn [rows] (* [-1] (get rows.shape 0)))))"
        ),
    )
    assert {len(paths) for paths in filed(web).values()} == {3}
    ifish("unload", "own.hy")

    def nearest_centre(features, labels, weights):
        direction = features.T @ np.where(labels, 1 / labels.sum(), -1 / (~labels).sum())
        return lambda rows: rows @ direction - 0.2

    with Fish("t.fish") as fish:
        fish.classifier(nearest_centre)
        fish.run()
        assert filed(web)["Trains"] == web.all_of("train") and "railway" in features("Trains")
        fish.classifier(lambda *_: 3)
        fish.run()
    assert "must give a function" in ifish("failures").out


def test_bookmark_folders_are_a_tree(web):
    def folder(name, subject):
        return (
            f"<DT><H3>{name}</H3><DL>"
            + "".join(f'<DT><A HREF="{url}">x</A>' for url in web.examples(subject))
            + "</DL>"
        )

    write("b.html", f"<DL><DT><H3>Fun</H3><DL>{folder('Golf', 'golf')}{folder('Bread', 'bread')}</DL></DL>")
    ifish("run", "topics", "--seeds", "topic=b.html")
    assert filed(web) == {"Fun/Golf": web.all_of("golf"), "Fun/Bread": web.all_of("bread")}


@pytest.mark.parametrize(
    "seeds",
    [
        "- topic: {name: Birds, children: [{name: Owls, examples: [$A, $B]}]}",
        "- topic: {name: Birds / Owls, urls: [$A, $B]}",
        "- topic: [{name: Birds}, {name: Owls, parent: Birds, examples: [$A, {url: $B, title: B}]}]",
        "- topic: {Birds: {Owls: [$A, $B]}}",
        "- topic: {Birds: [{Owls: {examples: [$A, $B]}}]}",
        "- topic: {title: Birds, topics: {Owls: '$A, $B'}}",
        "- topic: 'Birds/Owls: $A $B'",
    ],
)
def test_shapes_of_a_tree(server, seeds):
    a, b = f"{server.url}/a", f"{server.url}/b"
    ifish("run", write("t.yaml", f"use: [topics]\nseeds:\n{seeds}", A=a, B=b))
    assert {node["topic"]: node["unread"] for node in data("topic-node")} == {
        "Birds": [],
        "Birds/Owls": [a, b],
    }


@pytest.mark.parametrize(
    ("seed", "complaint"),
    [
        ("topic: Birds", "no example URL"),
        ("topic: http://127.0.0.1/a", "has no name"),
        ("topic: {name: Birds, exmples: []}", "no key 'exmples'"),
        ("topic: {Birds: [owls.example]}", "the example 'owls.example' of Birds is not an absolute URL"),
        ("topic: {examples: [http://127.0.0.1/a]}", "belongs to no topic"),
        (f"topic: {{name: {'a/' * 21}}}", "20 deep"),
        ("ban-feature: {topic: Birds}", "write 'Birds: wing'"),
        ("min-approved: 'Birds: many'", "whole number"),
    ],
)
def test_other_shapes_get_a_located_error(seed, complaint):
    told = ifish("check", write("t.yaml", f"use: [topics]\nseeds:\n- {seed}"), status=2).err
    assert "t.yaml:3:" in told and complaint in told


@pytest.mark.soak
def test_pages_like_junk_leave_the_tree_and_do_not_move_to_a_sibling(server):
    words = WORDS | {"toy": "plush cuddly gift stuffed cheap basket feather wing nest beak owl hoot pond"}
    web = Subjects(server, words, 14, general=COMMON, mix=(30, 20), named=True)
    ifish("run", spec(web, Birds_Owls="owl", Birds_Ducks="duck"))
    assert web.all_of("toy") & set().union(*filed(web).values())
    say("junk", web.url("toy/1"))
    assert filed(web) == {"Birds/Owls": web.all_of("owl"), "Birds/Ducks": web.all_of("duck")}


@pytest.mark.soak
def test_an_approved_word_counts_however_rare_it_is_in_a_long_page(web, server):
    filler = " ".join(f"{a}{b}{c}x" for a in "bcdfghjk" for b in "aeiouyqw" for c in "lmnprstv")
    server["/owl/5"] = f"<title>owl</title><p>{(WORDS['owl'] + ' ') * 400} {filler} {filler} tawny"
    ifish("run", spec(web, Owls="owl", Trains="train"))
    assert "owl/5" in filed(web)["Owls"]
    say("approve-feature", "Owls: tawny")
    say("min-approved", "Owls: 1")
    assert filed(web)["Owls"] - set(map(web.path, web.examples("owl"))) == {"owl/5"}
