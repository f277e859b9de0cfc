import json
import statistics
import threading

import pytest
from subjects import WORDS, Subjects
from support import data, failures, ifish, redirect, rows, until, write

from ifish_lang import Fish


@pytest.fixture
def web(server):
    return Subjects(server)


@pytest.fixture
def search(servers, web):
    """A spec for a search service that knows the pages by their subject's words."""
    engine = servers()
    engine["/"] = lambda seen: [
        url
        for s, urls in web.urls.items()
        if set(seen.query["q"].split()) & set(WORDS[s].split())
        for url in urls[:6]
    ]
    engine.spec = write(
        "search.yaml",
        "services: {search: {input: keyword, request: '$url/?q={{ input }}', output: {type: url, json: '@'}}}",
        url=engine.url,
    )
    return engine


def related():
    return [row["data"] for row in rows("related")]


def test_it_spends_its_requests_on_the_subject_and_says_why(web):
    ifish("run", "finder", *web.seeds("example", "birds"), "--max-requests", 30)
    assert web.share("birds", data("page")) >= 0.6  # a quarter of the web is
    assert web.share("birds", related()[:15]) == 1
    assert not {row["url"] for row in related()} & set(web.urls["birds"][:3])
    reason = ifish("why", related()[0]["url"]).out
    assert "nearest to" in reason and "finder/example" in reason
    assert not failures()


def test_it_leaves_the_examples_hosts_and_follows_their_redirects(web, server, servers):
    home = servers()
    home["/old"] = redirect("/new")
    home["/new"] = f"<p>{WORDS['boats']} <a href={web.urls['boats'][0]}>sail</a>"
    seeds = (f"--seed=example={home.url}/{path}" for path in ("old", "missing"))
    ifish("run", "finder", *seeds, "--allow-host", server.place, "--max-requests", 25)
    assert web.share("boats", related()[:8]) == 1
    assert [row["input"] for row in failures()] == [f"{home.url}/missing"]


@pytest.mark.soak
def test_a_stopped_fish_goes_on_with_what_it_has_learned(web, server):
    """One short crawl varies too much for a tight bound, so this takes the mean of one for each subject."""
    shares = []
    for subject in WORDS:
        start = len(server.targets)
        options = ("--fish", f"{subject}.fish", "--concurrency=1")
        ifish("run", "finder", *web.seeds("example", subject), *options, "--max-requests=9")
        ifish("run", *options, "--max-requests=16")
        fetched = [server.url + path for path in server.targets[start:]]
        assert len(set(fetched)) == len(fetched) == 25
        shares.append(web.share(subject, fetched[9:]))
    # It is about 0.62. Without the words of the anchors it is 0.44, and without steering after the restart 0.27.
    assert statistics.mean(shares) >= 0.55


def test_the_same_seeds_give_the_same_ranking(web):
    rankings = []
    for name in ("a.fish", "b.fish"):
        ifish(
            "run",
            "finder",
            "--fish",
            name,
            *web.seeds("example", "music"),
            "--max-requests=20",
            "--concurrency=1",
        )
        rankings.append([row["data"] for row in rows("related", "--fish", name)])
    assert rankings[0] == rankings[1]


def test_keywords_start_a_search_and_good_pages_give_more(web, server, search):
    seeds = ("--seed", "keyword=heron nest", "--allow-host", server.place)
    ifish("run", "finder", search.spec, *seeds, "--max-requests", 70, "--var", "max-keywords=2")
    first, *drawn = (seen.query["q"] for seen in search.log)
    assert first == "heron nest" and len(drawn) == 2
    assert all(set(keyword.split()) & set(WORDS["birds"].split()) for keyword in drawn)
    assert web.share("birds", related()[:15]) == 1


def test_keywords_without_a_search_service_say_what_is_missing():
    ifish("run", "finder", "--seed", "keyword=heron", status=None)
    assert "load one" in json.dumps(failures())


def test_answers_and_likes_retrain_it(web):
    ifish("run", "finder", *web.seeds("example", "birds", 1), *web.seeds("example", "boats", 1))
    questions = ifish("questions", "--format", "jsonl").rows
    assert len(questions) == 5
    for question in questions:
        wanted = web.subject_of[question["text"].split()[-1]] == "boats"
        ifish("answer", question["id"], "yes" if wanted else "no")
    for url in web.urls["birds"][:3]:
        ifish("dislike", url)
    ifish("run")
    assert web.share("boats", related()[:20]) == 1
    assert len(ifish("questions", "--format", "jsonl").rows) == 5


def test_a_long_retraining_does_not_stall_the_loop(web, monkeypatch):
    from ifish_lang.plugins.learning.finder import rules as finder

    trainings, go_on, learn = [], threading.Event(), finder.learn_relevance

    def slowly(*arguments):
        trainings.append(1)
        assert len(trainings) == 1 or go_on.wait(60)
        return learn(*arguments)

    monkeypatch.setattr(finder, "learn_relevance", slowly)
    with Fish("f.fish") as fish:
        fish.start("finder", seeds=[("example", web.urls["birds"][0])])
        until(lambda: len(trainings) > 1 and fish.counts().get("related", 0) > 50)
        go_on.set()


def test_embeddings_find_a_subject_by_other_words(server):
    server["/"] = (
        "<title>Doctors</title><p>A physician treats sick patients.<p><a href=a>1</a> <a href=b>2</a>"
    )
    server["/a"] = "<title>Bridges</title><p>Steel cables carry the roadway over a river."
    server["/b"] = "<title>Nurses</title><p>Hospital staff give medicine to the ill."
    ifish("run", "finder", "--seed", f"example={server.url}", "--var", "semantic=true")
    first, second = rows("related")
    assert first["data"]["title"] == "Nurses" and first["interest"] > 1.5 * second["interest"]
