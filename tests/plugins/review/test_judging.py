"""Papers are merged by all that their records say, the user is asked where that is unsure, and has the last word."""

import sqlite3
from contextlib import closing
from itertools import permutations

import integrity
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import data, ifish, write
from test_duplicates import TYPES, grouped, lines

from ifish_lang import Fish
from ifish_lang.core.clues import clues
from ifish_lang.core.entities import entities_and_doubts

TITLE = "Seasonal tides and the behaviour of newts in small garden ponds"
PAPER = {
    "title": TITLE,
    "year": 2019,
    "authors": ["Ada Marsh", "Bo Reed"],
    "venue": "Journal of Freshwater Biology",
    "volume": "12",
    "issue": "3",
    "pages": "210-219",
}
BARE = {"volume": None, "issue": None, "pages": None}
ONE_PAGE = {"pages": "S41"}
COLUMN = {"title": "Notes from the pond", "pages": "5-7"}
ONE, ASKED, TWO = "one", "asked", "two"


def outcome(*records):
    found, unsure = entities_and_doubts({n: clues(TYPES, "paper", one) for n, one in enumerate(records)}, ())
    return ONE if len(found) == 1 else ASKED if list(unsure) else TWO


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ({}, {"title": TITLE.replace("behaviour", "behavior")} | BARE, ONE),
        ({}, {"title": f"{TITLE}.[Erratum appears in J Freshw Biol. 2020;13(1):7"}, ONE),
        ({}, {"title": f"RETRACTED: {TITLE}"}, ONE),
        ({}, {"title": f"{TITLE}: a field study"}, ONE),
        ({}, {"year": 2020, "venue": "J Freshw Biol", "pages": "210-9"}, ONE),
        ({}, {"year": 2018} | BARE, ONE),
        ({}, {"authors": ["M. Ada", "R. Bo"]} | BARE, ONE),
        ({}, {"authors": ["The Newt Study Group"]}, ONE),
        ({}, {"pages": "e10452"}, ONE),
        ({}, {"title": "Gezeiten und das Verhalten der Molche im Teich"}, ONE),
        ({}, {"title": "Приливы и поведение тритонов"}, ONE),
        ({}, {"title": "池塘潮汐与蝾螈行为", "authors": ["王力"], "venue": "淡水生物学"}, ASKED),
        ({"title": "池塘潮汐与雄性蝾螈行为"} | BARE, {"title": "池塘潮汐与雌性蝾螈行为"} | BARE, TWO),
        ({}, {"pages": "301-310"}, ASKED),
        ({"doi": "10.5555/a"}, {"doi": "10.5555/b"}, ASKED),
        ({}, {"venue": "Proceedings of the Pond Conference"} | BARE, ASKED),
        ({}, {"issue": "Suppl 1", "pages": None}, ASKED),
        ({}, {"title": f"{TITLE}: a field study"} | BARE | {"venue": None}, ASKED),
        ({}, {"venue": "Amphibia", "volume": "4", "pages": "S41"}, TWO),
        ({}, {"title": f"Erratum: {TITLE}"} | BARE, TWO),
        ({}, {"title": f"{TITLE} (vol 12, pg 210, 2019)"} | BARE, TWO),
        ({"doi": "10.5555/a"}, {"doi": "10.5555/a", "title": f"Correction to: {TITLE}", "pages": None}, TWO),
        (ONE_PAGE, ONE_PAGE | {"title": f"{TITLE} - Reply"}, TWO),
        (ONE_PAGE, ONE_PAGE | {"title": "Newts of the northern lakes"}, TWO),
        (ONE_PAGE | {"doi": "10.5555/a"}, ONE_PAGE | {"doi": "10.5555/a", "title": "Newts of lakes"}, TWO),
        (ONE_PAGE, ONE_PAGE | {"title": TITLE.replace("newts", "toads")}, ASKED),
        (BARE, BARE | {"title": f"{TITLE}: study protocol"}, TWO),
        (BARE | {"title": f"{TITLE}. I"}, BARE | {"title": f"{TITLE}. II"}, TWO),
        (BARE | {"title": f"Microplastics, {TITLE}"}, BARE | {"title": f"Macroplastics, {TITLE}"}, TWO),
        ({}, {"title": f"{TITLE}: how they move in response to light and heat"}, ONE),
        ({}, {"title": f'Corrections to "{TITLE}"', "pages": None}, TWO),
        ({}, {"title": f"Statement of Retraction: {TITLE}", "pages": None}, TWO),
        ({}, {"title": f'Response by Marsh et al to letter regarding article, "{TITLE}"'} | BARE, TWO),
        (ONE_PAGE, ONE_PAGE | {"title": f"{TITLE} Reply"}, TWO),
        ({}, {"title": f"{TITLE}. II. Results", "pages": None}, ASKED),
        ({}, {"title": f"{TITLE}, 2nd edition", "pages": None}, ASKED),
        ({"pages": "220-222"}, {"pages": "220-222", "authors": ["Cy Stone"]}, ASKED),
        ({}, {"issue": "S1", "pages": None}, ASKED),
        ({}, {"issue": "Suppl 1", "pages": "215"}, ASKED),
        ({}, {"volume": "Conference: 5th Pond Congress", "issue": None, "pages": None}, ASKED),
        (ONE_PAGE, {"issue": None, "pages": "e10452"}, ASKED),
        (ONE_PAGE, BARE | {"year": 2020}, ASKED),
        (BARE, BARE | {"year": 2020}, ASKED),
        ({"pages": "CD006187"}, {"pages": "CD006187", "year": 2023}, ASKED),
        ({}, BARE | {"venue": "Biology"}, ASKED),
        ({"venue": "JAMA Journal of the American Medical Association"}, BARE | {"venue": "JAMA"}, ONE),
        (BARE | {"title": "[Not Available]."}, BARE | {"title": "[Not Available]."}, ASKED),
        (COLUMN | BARE, COLUMN | BARE | {"venue": None, "authors": ["Ada Marsh", "Cy Stone"]}, ASKED),
        (COLUMN, COLUMN | {"issue": "4"}, TWO),
        (COLUMN | {"issue": "May"}, COLUMN | {"issue": "June"}, TWO),
        (COLUMN | {"volume": "2019"}, COLUMN | {"volume": "2020", "year": 2020}, ASKED),
        (COLUMN | BARE, COLUMN | BARE | {"year": 2020}, ASKED),
        ({"title": "Editorial"} | BARE, {"title": "Editorial"}, ASKED),
    ],
)
def test_two_records_are_one_paper_or_two_or_a_question(one, other, expected):
    assert outcome(PAPER | one, PAPER | other) == outcome(PAPER | other, PAPER | one) == expected


def test_a_record_goes_with_the_rival_that_it_fits_best_and_a_chain_unites_no_rivals():
    rival = PAPER | {"volume": "11", "pages": "41-47"}
    records = [PAPER, PAPER | {"issue": None}, rival, PAPER | BARE]
    for order in permutations(range(4)):
        assert grouped(records, order) == [[0, 1], [2], [3]]


def ids(fish="scholarly.fish"):
    """Returns the id of each record by its `n`."""
    with Fish(fish) as opened:
        return {row.data["n"]: row.id for row in opened.show("paper", raw=True)}


def questions(*more):
    rows = ifish("questions", "--format=jsonl", *more).rows
    return [row for row in rows if row["sources"] == ["duplicates/ask"]]


def reasons():
    return [row["by"] for row in ifish("records", "paper", "--format=jsonl").rows]


def test_an_unsure_pair_is_a_question_whose_answer_can_be_changed():
    copy = PAPER | {"title": f"{TITLE}: a survey", "issue": None}
    ifish("run", "scholarly", lines("a.jsonl", PAPER, PAPER | {"pages": "301-310"}, copy))
    assert reasons() == [None, None, "part of the title, year, authors, venue, volume, pages"]
    [question] = questions()
    assert {record["pages"] for record in question["about"]["records"]} == {"210-219", "301-310"}
    assert "unsure: they differ in pages" in ifish("questions", "--limit=1").out
    for answer, count in (("same", 1), ("different", 2), ("same", 1)):
        ifish("answer", question["id"], answer)
        assert len(data("paper")) == count and not questions()
        assert [row["answer"] for row in questions("--answered")] == [answer]
    assert reasons()[1] == "hand"
    ifish("answer", question["id"], "--undo")
    assert len(data("paper")) == 2 and questions() == [question]
    assert not integrity.problems("scholarly.fish")


def test_merging_by_hand_outlasts_imports_and_gc():
    records = [PAPER | {"doi": "10.5555/a"}, PAPER | {"doi": "10.5555/a", "issue": None}, {"title": "Reeds"}]
    records = [record | {"n": n} for n, record in enumerate(records)]
    ifish("run", "scholarly", lines("a.jsonl", *records))
    known = ids()
    ifish("merge", "--apart", "--id", known[1])
    ifish("merge", "--id", known[0], "--id", known[2])
    assert reasons() == [None, None, "hand"] and not questions()
    ifish("run", lines("a.jsonl", {"title": "Other"}), "--prune")
    ifish("gc", "--yes")
    for count in (2, 3):
        ifish("run", lines("a.jsonl", *(record | {"citations": 7} for record in records[:count])), "--prune")
    assert reasons() == [None, None, "hand"]
    known = ids()
    ifish("merge", "--id", known[1], "--id", known[2])  # The latest word wins, also through a third record.
    assert len(data("paper")) == 1
    ifish("merge", "--apart", "--id", known[0], "--id", known[1])
    assert reasons() == [None, None, "hand"] and len(data("paper")) == 2
    assert not integrity.problems("scholarly.fish")


def test_papers_that_were_parted_by_hand_are_included_as_two():
    shared = PAPER | {"doi": "10.5555/a"}
    ifish("run", "screen", lines("a.jsonl", shared | {"n": 0}, shared | {"n": 1, "issue": None}))
    ifish("merge", "--apart", "--id", ids("screen.fish")[1])
    for question in ifish("questions", "--format=jsonl").rows:
        ifish("answer", question["id"], "include")
    assert len(data("included")) == 2


def test_an_included_paper_that_gains_a_field_has_changed():
    papers = [PAPER | {"doi": "10.5555/a"}, COLUMN]
    ifish("run", "screen", lines("a.jsonl", *papers))
    for question in ifish("questions", "--format=jsonl").rows:
        ifish("answer", question["id"], "include")
    ifish("run")
    ifish("run", lines("b.jsonl", *(paper | {"citations": 7} for paper in papers)))
    assert [row["change"] for row in ifish("changes", "included", "--format=jsonl").rows] == ["changed"] * 2


def test_a_bare_title_that_comes_again_with_keywords_is_one_paper_and_keeps_its_answer():
    ifish("run", "screen", lines("a.jsonl", {"title": "Gravel", "abstract": "NA"}))
    ifish("answer", ifish("questions", "--format=jsonl").rows[0]["id"], "include")
    ifish("run", lines("b.jsonl", {"title": "Gravel", "keywords": ["stone"]}))
    assert data("included") == data("paper") and not ifish("questions", "--format=jsonl").rows


def test_bare_titles_that_differ_in_any_field_are_never_merged_unasked():
    bare = {"title": "Annual report of the pond society"}
    assert outcome(bare | {"url": "a"}, bare | {"url": "b"}) == ASKED
    assert outcome(bare | {"url": "a"}, bare, bare | {"url": "b"}) == ASKED


def test_records_of_any_keyed_type_can_be_merged_and_parted():
    spec = write("s.yaml", "types: {paper: {key: sku, alike: {name: text}}, tool: {key: sku}}")
    records = [{"sku": "a", "name": "Fan"}, {"sku": "b", "name": "FAN"}, {"name": "Blower"}, {"sku": "a"}]
    ifish("run", spec, lines("a.jsonl", *(record | {"n": n} for n, record in enumerate(records))))
    known = ids("s.fish")
    ifish("merge", "--apart", "--id", known[0], "--id", known[1])
    ifish("merge", "--id", known[1], "--id", known[2])
    assert reasons() == [None, None, "hand", "sku"]
    assert "a key unites" in ifish("merge", "--apart", "--id", known[0], "--id", known[3], status=2).err
    assert "two different records" in ifish("merge", "--id", known[0], "--id", known[0], status=2).err
    assert "#999 is no record" in ifish("merge", "--id", known[0], "--id", 999, status=2).err


@pytest.mark.files
def test_an_upgrade_keeps_every_answer_and_says_what_has_changed(monkeypatch):
    column = PAPER | COLUMN
    records = [PAPER, PAPER | {"title": f"{TITLE}: a survey"}, column, column | {"issue": "4"}]
    with monkeypatch.context() as earlier:
        earlier.setattr("ifish_lang.core.types.judge_for", lambda *_: None)
        ifish("run", "screen", lines("a.jsonl", *records))
        for question in ifish("questions", "--format=jsonl").rows:
            ifish("answer", question["id"], "exclude" if "survey" in question["text"] else "include")
    assert "1 more united with others, and 1 parted from them" in ifish("run").err
    assert [paper["title"] for paper in data("included")] == [COLUMN["title"]]
    assert len(data("conflict")) == 1
    with closing(sqlite3.connect("screen.fish")) as db:
        assert db.execute("SELECT count(*) FROM answer").fetchone() == (3,)
    assert "united" not in ifish("run").err


_CHOICES = {
    "title": [TITLE, TITLE.replace("behaviour", "behavior"), f"{TITLE}: a survey", f"Erratum: {TITLE}"],
    "year": [2019, 2019, 2020],
    "authors": [["Ada Marsh"], ["Marsh A", "Reed B"], ["Reed B"]],
    "volume": ["12", "12", None],
    "pages": ["210-219", "301-310", None],
    "doi": [None, None, "10.5555/a", "10.5555/b"],
}
_RECORD = st.fixed_dictionaries({name: st.sampled_from(values) for name, values in _CHOICES.items()})


def state_after(batches):
    with Fish(":memory:") as fish:
        for batch in batches:
            fish.run("scholarly", seeds=[("paper", record) for record in batch])
        rows = [{name for name in row.data if name.startswith("in ")} for row in fish.show("paper")]
        return sorted(map(sorted, rows)), sorted(row["text"] for row in fish.questions())


@pytest.mark.soak
@settings(max_examples=12)
@given(st.lists(_RECORD, min_size=3, max_size=9), st.data())
def test_any_order_and_any_division_into_runs_gives_the_same_papers_and_questions(drawn, draws):
    records = [PAPER | record | {f"in {n}": True} for n, record in enumerate(drawn)]
    shuffled = draws.draw(st.permutations(records))
    cut = draws.draw(st.integers(1, len(records) - 2))
    assert state_after([records]) == state_after([shuffled[:cut], shuffled[cut:-1], shuffled[-1:]])


@given(st.lists(_RECORD, min_size=2, max_size=8), st.data())
def test_no_paper_without_a_key_holds_a_contradiction(drawn, draws):
    records = [PAPER | record | {"doi": None} for record in drawn]
    found = grouped(records)
    assert found == grouped(records, draws.draw(st.permutations(range(len(records)))))
    for entity in found:
        assert len({records[n]["pages"] for n in entity} - {None}) <= 1
        assert len({records[n]["title"].startswith("Erratum") for n in entity}) == 1
