"""A merge is a claim, and evidence against it wins."""

import json
import sqlite3
from contextlib import closing
from itertools import combinations, permutations

import integrity
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import data, ifish, write
from test_duplicates import TIDES, grouped, lines

from ifish_lang.core.clues import clues
from ifish_lang.core.entities import entities
from ifish_lang.core.grouping import MAX_RIVALS
from ifish_lang.core.types import TypeInfo, Types

THINGS = Types({"thing": TypeInfo(key=["sku", "ean"])})
PLACEHOLDERS = [
    "n/a",
    " N / A ",
    "N.A.",
    "#N/A",
    "-",
    "—",
    "--",
    "?",
    "TBD",
    "xxx",
    "t.b.d.",
    "NULL",
    "(Unknown)",
    " ",
]
DOUBTFUL = [0, "0", "0000000000000", 0.0, -1, "NA", "none", "NaN", "9999999999999"]


def things(*records):
    return sorted(map(sorted, entities({n: clues(THINGS, "thing", one) for n, one in enumerate(records)})))


@pytest.mark.parametrize(
    "mark", [*PLACEHOLDERS, *DOUBTFUL, "Not  Available", "No ISBN", "#DIV/0!", "unbekannt", ["n/a", "0"]]
)
def test_a_placeholder_unites_nothing(mark):
    assert things({"ean": mark, "sku": "K1"}, {"ean": mark, "sku": "T2"}, {"sku": "K1"}) == [[0, 2], [1]]
    assert things({"ean": mark, "name": "Kettle"}, {"ean": mark, "name": "Fan"}) == [[0], [1]]
    assert things({"ean": mark, "price": 1}, {"ean": mark, "price": 2}) == [[0], [1]]


@pytest.mark.parametrize("key", [0, "0", "NA", "/", "$", "007", "/unknown", "ND", "X"])
def test_a_real_key_that_looks_like_a_placeholder_unites_its_records(key):
    named = {"sku": key, "name": "First"}
    assert things(named | {"price": 1}, named | {"price": 2}, {"sku": key, "stock": 9}) == [[0, 1, 2]]


MIRROR = """
    types: {thing: {key: id}}
    services:
      things: {request: $url/1, keep: true, paginate: {by: next, json: next}, output: {type: thing, json: rows}}
    rules:
      first:
        input: thing
        when: "{{ input.id == 1 }}"
        with: {zero: {type: thing, where: {id: "{{ input.id - 1 }}"}}}
        output: {type: before, value: "{{ with.zero.name }}"}
"""


def test_row_0_is_replaced_at_a_refresh_and_found_by_a_join(server):
    for name in ("Old", "New"):
        server["/1"] = {"rows": [{"id": 0, "name": name}, {"id": 1, "name": "One"}]}
        ifish("run", write("s.yaml", MIRROR, url=server.url), "--refresh")
        assert sorted(row["name"] for row in data("thing")) == [name, "One"]
        assert data("before") == [name]
    assert [row["new"] for row in ifish("history", "0", "--format=jsonl").rows] == ["New"]


@pytest.mark.parametrize("mark", [0, "NA", "-"])
def test_a_later_page_replaces_no_row_that_has_the_same_placeholder(server, mark):
    server["/1"] = {"rows": [{"id": mark, "name": "Kettle"}], "next": "/2"}
    server["/2"] = {"rows": [{"id": mark, "name": "Fan"}]}
    for _ in range(2):
        ifish("run", write("s.yaml", MIRROR, url=server.url), "--refresh")
        assert sorted(row["name"] for row in data("thing")) == ["Fan", "Kettle"]


HEART = {"venue": "Journal of the Heart", "volume": "4", "issue": "2", "pages": "210-214"}


@pytest.mark.parametrize(
    ("other", "count"),
    [
        ({"venue": "Soil", "volume": "77", "pages": None}, 2),
        ({"venue": "Soil", "volume": None, "pages": "9"}, 2),
        ({"pages": "301"}, 2),
        ({"issue": "3", "pages": None}, 2),
        ({"venue": "J Heart", "volume": "Vol. 4", "issue": "2 Pt 1", "pages": "210-4"}, 1),
        ({"venue": "Herz"}, 1),
        ({"issue": "3"}, 1),
        ({"pages": "1-5"}, 1),
        (dict.fromkeys(HEART), 1),
        ({"title": "Tides in small ponds. [Review] [31 refs]"}, 1),
        ({"title": "[Tides in small ponds]. [German]"}, 1),
        ({"title": "Tides in small ponds. [Part 2]"}, 2),
    ],
)
def test_alike_papers_stay_apart_if_they_were_printed_in_two_places(other, count):
    assert len(grouped([TIDES | HEART, TIDES | HEART | other])) == count


@pytest.mark.parametrize("titles", [("HER2+ tumours", "HER2- tumours"), ("दिल", "दाल"), ("かき", "かぎ")])
def test_a_sign_or_a_vowel_makes_another_title(titles):
    assert len(grouped([TIDES | {"title": title} for title in titles])) == 2


def chapter(title, author=None, pages=None):
    return {"doi": "10.5555/book", "year": 2019, "title": title, "authors": author, "pages": pages}


@pytest.mark.parametrize(
    ("one", "other", "count"),
    [
        (("Tides", "Marsh A"), ("Reeds", "Reed B"), 2),
        (("Tides", "Marsh A", "S11"), ("Reeds", "Reed B", "S11"), 2),
        (("Tides", "Marsh A", "1-9"), ("Reeds", "Marsh A", "10-19"), 2),
        (("Tides in small ponds, part 1",), ("Tides in small ponds, part 2",), 2),
        (("Reply", "Marsh A", "7"), ("Reply", "Reed B", "7"), 2),
        (("The authors reply", "Marsh A"), ("The authors reply", "Reed B"), 2),
        (("Tides", "Marsh A"), ("Gezeiten", "Ada Marsh"), 1),
        (("Tides", "Wang L", "11-19"), ("潮", "王力", "11-9"), 1),
        (("Tides: a survey", "Marsh A"), ("Tides", "The Pond Group"), 1),
        (("Tides", "Marsh A"), (None,), 1),
    ],
)
def test_a_shared_doi_unites_papers_unless_the_rest_speaks_against_it(one, other, count):
    assert len(grouped([chapter(*one), chapter(*other)])) == count


def test_a_third_record_unites_no_rivals_in_any_order():
    alike = [TIDES | HEART, TIDES | {"venue": "Soil", "volume": "77"}, TIDES]
    keyed = [chapter("Tides", "Marsh A"), chapter("Reeds", "Reed B"), chapter(None)]
    for order in permutations(range(3)):
        assert grouped(alike, order) == grouped(keyed, order) == [[0], [1], [2]]


_CHOICES = {
    "doi": [None, "a"],
    "title": ["Tides", "Reeds", None],
    "authors": ["Marsh A", "Reed B", None],
    "pages": ["11", "93", None],
    "year": [2019],
}
_PAPER = st.fixed_dictionaries({name: st.sampled_from(values) for name, values in _CHOICES.items()})


@given(st.lists(_PAPER, min_size=2, max_size=6), st.data())
def test_no_entity_holds_two_records_that_share_a_doi_and_are_apart_by_themselves(records, draws):
    found = grouped(records)
    assert found == grouped(records, draws.draw(st.permutations(range(len(records)))))
    for entity in found:
        for pair in combinations([records[n] for n in entity if records[n]["doi"]], 2):
            assert len(grouped(pair)) == 1


def test_a_whole_supplement_under_one_doi_loses_no_abstract():
    abstracts = [chapter(f"Abstract {n}") for n in range(MAX_RIVALS + 1)]
    assert len(grouped(abstracts * 2)) == len(abstracts)


def test_two_chapters_on_two_pages_are_each_screened_and_included(server):
    server["/1"] = {"rows": [chapter("Tides", "Marsh A")], "next": "/2"}
    server["/2"] = {"rows": [chapter("Reeds", "Reed B")]}
    spec = """
        use: screen
        services:
          search: {request: $url/1, paginate: {by: next, json: next}, output: {type: paper, json: rows}}
    """
    ifish("run", write("s.yaml", spec, url=server.url))
    for question in ifish("questions", "--format=jsonl").rows:
        ifish("answer", question["id"], "include")
    assert sorted(paper["title"] for paper in data("included")) == ["Reeds", "Tides"]


def test_a_stored_false_merge_is_parted_and_keeps_its_answer(monkeypatch):
    papers = lines("a.jsonl", chapter("Tides", "Marsh A"), chapter("Reeds", "Reed B"))
    with monkeypatch.context() as earlier:
        earlier.setattr("ifish_lang.core.types.judge_for", lambda *_: None)
        ifish("run", "screen", papers)
        [question] = ifish("questions", "--format=jsonl").rows
        ifish("answer", question["id"], "include")
    with closing(sqlite3.connect("screen.fish")) as db, db:
        db.execute("DELETE FROM meta WHERE name = 'merging'")
    ifish("run")
    [included] = data("included")
    [waiting] = ifish("questions", "--format=jsonl").rows
    assert len(data("paper")) == 2
    assert included["title"] in json.dumps(question)
    assert included["title"] not in json.dumps(waiting)
    assert not integrity.problems("screen.fish")
