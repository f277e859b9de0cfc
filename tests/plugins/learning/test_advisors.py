import numpy as np
import pytest
from scipy import sparse
from subjects import Subjects
from support import data, failures, ifish, rows, until, write

from ifish_lang import Fish
from ifish_lang.plugins.learning.advisors.lighthouses import (
    choose_lighthouses,
    hittage,
    merit,
    nearest,
    representatives,
)

# A subject's words begin with its name.
WORDS = {
    subject: " ".join(f"{subject}{letter}x" for letter in "abcdefghijklmn")
    for subject in ("bird", "boat", "loaf", "tune", "rock")
}


def made_up(server, **options):
    return Subjects(server, WORDS, 24, menu=True, **options)


def run(*words):
    result = ifish("run", "advisors", *words)
    assert not failures()
    return result


def advice():
    return data("advice")[0]


def test_the_collection_grows_from_bookmarks_and_says_why(server):
    web = made_up(server)
    marks = "".join(f'<DT><A HREF="{url}">A bird</A>\n' for url in web.urls["bird"][:3])
    write("marks.html", f"<!DOCTYPE NETSCAPE-Bookmark-file-1>\n<DL><p>\n{marks}</DL>")
    run("--seeds", "example=marks.html", "--max-requests", 60)
    admitted = data("admitted")
    assert len(admitted) >= 12 and web.share("bird", admitted) >= 0.8
    assert {page["url"] for page in data("collected")} == {*admitted, *web.urls["bird"][:3]}
    assert set(admitted) <= {page["url"] for page in data("catch")}
    assert len(server.targets) == len(set(server.targets))
    page = next(page for page in data("collected") if page["seed"])
    told = ifish("why", page["url"]).out.splitlines()[1]
    assert f"ferret for {page['feature']}; filter of " in told and f"seed page {page['seed']}" in told

    lighthouses = data("lighthouse")
    members = [url for lighthouse in lighthouses for url in lighthouse["members"]]
    assert len(members) == len(set(members)) > len(lighthouses)
    assert sorted(kept["lighthouse"] for kept in data("filter")) == sorted(
        house["url"] for house in lighthouses
    )
    assert all(len(kept["features"]) > 5 for kept in data("filter"))
    assert advice()["built-for"] <= len(data("collected")) < 1.1 * advice()["built-for"]

    standing = {(kept["seed"], kept["feature"]) for kept in data("ferret-fingerprint")}
    assert all(kept["uses"] < 3 for kept in data("ferret-fingerprint"))
    assert {(page["seed"], page["feature"]) for page in data("collected") if page["seed"]} - standing

    run()  # it goes on where it stopped, and loses nothing
    assert set(admitted) <= set(data("admitted")) and 60 < len(server.targets) == len(set(server.targets))


@pytest.mark.soak
def test_ferrets_go_where_the_user_does_but_every_lighthouse_has_a_filter(server):
    web = made_up(server)
    run(*web.seeds("url", "bird", 2), *web.seeds("url", "boat", 2), "--max-requests", 4, "--var", "ferrets=0")
    for url in web.urls["boat"][:2] * 6:
        ifish("visit", url)
    ifish("like", web.urls["boat"][0])
    run("--max-requests", 12)
    assert (
        not data("catch")
        and [page["url"] for page in (row["data"] for row in rows("collected"))][:2] == web.urls["boat"][:2]
    )
    hittages = {url: hits for house in data("lighthouse") for url, hits in house["members"].items()}
    assert [hittages[url] for url in (*web.urls["boat"][:2], web.urls["bird"][0])] == [10, 7, 1]
    assert {web.subject_of[kept["lighthouse"]] for kept in data("filter")} == {"bird", "boat"}
    run("--max-requests", 30, "--var", "ferrets=10")
    assert web.share("boat", data("admitted")) > 0.5

    disliked = web.urls["boat"][1]
    ifish("dislike", disliked)
    run("--max-requests", 0)
    assert all(disliked not in house["members"] for house in data("lighthouse"))
    assert all(kept["seed"] != disliked for kept in data("ferret-fingerprint"))


@pytest.mark.parametrize(
    ("markup", "feature"),
    [
        ("<html lang=de><meta name=recipe>", ["the language de", "the meta tag recipe"]),
        ("<img src=a>" * 8 + "<iframe></iframe>" * 4, ["4 or more images", "2 or more frames"]),
    ],
)
@pytest.mark.soak
def test_a_fingerprint_for_each_prominent_feature(server, markup, feature):
    web = made_up(server, dress=lambda subject, number: markup if (subject, number) == ("bird", 0) else "")
    run(*web.seeds("url", "bird", 1), "--max-requests", 40, "--var", "ferrets=0")
    run("--max-requests", 0, "--var", "ferrets=1", "--var", "fingerprint-uses=1000")
    features = [kept["feature"] for kept in data("ferret-fingerprint")]
    assert set(feature) < set(features) and any(name.startswith("the word bird") for name in features)


def test_the_pool_changes_size_while_it_runs(server):
    web = made_up(server)
    with Fish("f.fish") as fish:
        fish.start("advisors", seeds=[("url", web.urls["bird"][0])], max_requests=30)
        until(lambda: fish.counts().get("ferret") == 10)
        fish.load(vars={"ferrets": 3})
        until(lambda: fish.counts().get("ferret") == 3)
        fish.stop()
    assert "ferrets is a whole number" in ifish("load", "--var", "ferrets=many", status=2).err


def test_ferrets_follow_redirects(server):
    web = made_up(server, via="/moved")
    run(*web.seeds("url", "bird"), "--max-requests", 110)
    assert len(data("admitted")) >= 10 and web.share("bird", data("admitted")) >= 0.8


@pytest.mark.soak
def test_a_filter_whose_pages_nobody_opens_is_redone(server):
    web = made_up(server)
    run(*web.seeds("url", "bird", 1))
    before = {kept["lighthouse"]: kept for kept in data("filter")}
    ifish("visit", web.urls["bird"][0])
    run()
    redone = [
        k
        for k in data("filter")
        if k["lighthouse"] in before and k["redone"] > before[k["lighthouse"]]["redone"]
    ]
    assert redone and all(before[kept["lighthouse"]]["admitted"] >= 4 for kept in redone)


@pytest.mark.soak
def test_a_filter_that_rejects_everything_is_redone(server):
    links = "".join(f"<a href=/{n}></a>" for n in range(150))
    server["/"] = f"<meta name=recipe><p>heron falcon sparrow {links}"
    for n in range(150):
        server[f"/{n}"] = f"{'<meta name=recipe>' * (n % 12 == 0)}<p>hull sail anchor"
    run(f"--seed=url={server.url}/")
    assert len(data("catch")) == 13 and not data("admitted")
    assert data("filter")[0]["redone"] and data("filter")[0]["reliability"] < 0.5


def test_hittage_fades_and_merit_wears():
    assert hittage(True, True, [0, 30]) == 5.5
    counts = {"links": 10, "size": 5000, "text": 0.3}
    plain = merit(1, counts, 0)
    assert merit(2, counts, 0) > plain > merit(1, counts, 1)
    assert all(merit(1, counts | {name: 2 * value}, 0) > plain for name, value in counts.items())
    assert representatives([[(9, 1), (8, 2), (7, 3)], [(5, 4)], [(0, 5)]], 3) == [1, 4, 2]


def test_lighthouses_cover_the_collection():
    terms = sparse.csr_matrix(np.repeat(np.eye(3), [10, 5, 1], axis=0))
    chosen = choose_lighthouses(terms, np.repeat([9, 1, 0], [10, 5, 1]), np.zeros(16, bool), 0)
    assert nearest(terms, terms[chosen]).tolist() == [0] * 10 + [1] * 5 + [2] and len(chosen) == 3
