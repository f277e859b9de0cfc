"""Several reviewers, the full-text stage, and the counts of the PRISMA diagram."""

import csv
import io
import random
from collections import Counter
from pathlib import Path

import pytest
from support import data, failures, ifish, rows, write

from ifish_lang import Fish
from ifish_lang.cli.interview import Interview
from ifish_lang.core.errors import UsageError
from ifish_lang.plugins.review.screen.agreement import cohens_kappa

TEAM = ("--var", "reviewers=Ann, ben")
TITLES = ["Pond tides", "Gravel prices", "Pond frogs", "Gravel roads", "Pond reeds", "Gravel taxes"]


def review(*flags, order=range(6), fish="a.fish"):
    """Returns the id of each paper's question, by the paper's number."""
    lines = [f"10.1/{n},{TITLES[n]},https://example.org/{n}.pdf" for n in order]
    papers = write("papers.csv", "\n".join(["doi,title,open_access", *lines]))
    ifish("run", "screen", "--seeds", f"paper={papers}", "--fish", fish, *flags)
    return {int(row["about"]["doi"][5:]): row["id"] for row in questions("--fish", fish)}


def questions(*flags):
    return ifish("questions", "--format=jsonl", *flags).rows


def titles(kind, *flags):
    return sorted(paper["title"] for paper in data(kind, *flags))


def tally(*flags):
    [record] = data("screening", *flags)
    return record


def test_kappa_is_that_of_the_textbook():
    pairs = [("y", "y")] * 20 + [("y", "n")] * 5 + [("n", "y")] * 10 + [("n", "n")] * 15
    assert cohens_kappa(pairs) == pytest.approx(0.4)
    assert cohens_kappa([]) is cohens_kappa([("y", "y")]) is None


def test_nothing_that_a_reviewer_sees_depends_on_the_answer_of_another():
    ids = review(*TEAM)

    def seen():
        lists = [questions(*flags) for flags in ((), ["--all"], ["--answered"], ["--by=ben", "--all"])]
        return lists, [data(kind) for kind in ("screening", "included", "excluded", "conflict")]

    before = seen()
    ifish("answer", ids[3], "include", "--by=ann", "--note=secret")
    assert seen() == before
    assert {row["about"]["title"] for row in questions("--by=ann")[:2]} == {"Gravel prices", "Gravel taxes"}
    [own] = questions("--answered", "--by=ann")
    assert (own["answer"], own["by"], own["note"]) == ("include", "Ann", "secret")
    assert "--by Ann" in ifish("answer", ids[3], "include", status=2).err
    assert "not among the reviewers" in ifish("answer", ids[3], "include", "--by=cy", status=2).err
    assert "before ben has answered" in ifish("answer", ids[3], "include", "--final", status=2).err


@pytest.mark.store
def test_a_conflict_lasts_until_the_final_answer_and_stays_in_kappa():
    ids = review(*TEAM)
    given = [("include",) * 2, ("exclude",) * 2, ("include", "exclude"), ("maybe",) * 2]
    with Fish("a.fish") as fish:
        for number, (first, second) in enumerate(given):
            fish.answer(ids[number], first, by="ann", wait=False)
            fish.answer(ids[number], second, by="ben")
    assert (titles("included"), titles("excluded")) == (["Pond tides"], ["Gravel prices"])
    assert titles("conflict") == ["Gravel roads", "Pond frogs"]
    assert "Ann: include; ben: exclude" in ifish("questions", "--conflicts").out
    assert (tally()["conflicts"], tally()["kappa"]) == (2, pytest.approx(7 / 11, abs=1e-6))
    ifish("answer", ids[2], "include", "--final")
    assert titles("included") == ["Pond frogs", "Pond tides"]
    assert (tally()["conflicts"], tally()["kappa"]) == (1, pytest.approx(7 / 11, abs=1e-6))
    ifish("answer", ids[2], "--undo", "--final")
    assert tally()["conflicts"] == 2
    ifish("answer", rows("conflict")[0]["id"], "exclude", "--final")
    assert tally()["conflicts"] == 1 and not failures()


def test_a_second_person_or_tab_overwrites_nothing():
    ids = review()
    with Fish("a.fish") as fish:
        fish.answer(ids[0], "include", by="ann")
        fish.answer(ids[0], "exclude", by="ben")
        fish.answer(ids[1], "include", replace=False)
        with pytest.raises(UsageError, match="already has the answer 'include'"):
            fish.answer(ids[1], "exclude", replace=False)
    assert (titles("conflict"), titles("included")) == (["Pond tides"], ["Gravel prices"])


@pytest.mark.store
def test_two_answered_copies_that_an_import_unites_are_a_conflict_even_after_gc():
    ifish("run", "screen", "--seeds", "paper=" + write("a.csv", "doi,pmid,title\n10.1/a,,Tides\n,7,Tides"))
    first, second = (row["id"] for row in questions())
    ifish("answer", first, "include")
    ifish("answer", second, "exclude")
    ifish("run", "--seeds", "paper=" + write("b.csv", "doi,pmid\n10.1/a,7"))
    ifish("gc", "--yes")
    ifish("run", "--var", "full-text=false", "--seeds", "paper=" + write("c.csv", "doi,year\n10.1/a,2019"))
    [conflict] = data("conflict")
    assert [answer["value"] for answer in conflict["answers"]] == ["include", "exclude"]
    assert (tally()["conflicts"], data("included"), data("excluded")) == (1, [], [])
    ifish("answer", second, "include", "--final")
    assert (tally()["conflicts"], len(data("included"))) == (0, 1)


def test_papers_that_are_merged_and_parted_get_their_own_answers_back():
    ids = review(order=[0, 1])
    with Fish("a.fish") as fish:
        fish.answer(ids[0], "include")
        fish.answer(ids[1], "exclude")
        papers = [row.id for row in fish.show("paper")]
        fish.merge(*papers)
        assert tally()["conflicts"] == 1
        fish.merge(*papers, apart=True)
    assert (titles("included"), titles("excluded"), data("conflict")) == (
        ["Pond tides"],
        ["Gravel prices"],
        [],
    )


def test_the_answers_of_one_person_become_those_of_the_first_reviewer():
    ids = review()
    ifish("answer", ids[0], "include")
    ifish("run", *TEAM)
    assert (len(questions("--by=ann")), len(questions("--by=ben"))) == (5, 6)
    ifish("answer", ids[0], "include", "--by=ben")
    assert titles("included") == ["Pond tides"]


@pytest.mark.store
def test_the_full_text_is_asked_about_with_its_link_and_excluded_with_a_reason():
    ids = review("--var", "full-text=true")
    with Fish("a.fish") as fish:
        for number in range(5):
            fish.answer(ids[number], "include", wait=number == 4)
    reports = {int(row["about"]["doi"][5:]): row for row in questions() if row["stage"] == "full text"}
    assert reports[0]["text"].endswith("https://example.org/0.pdf") and not data("included")
    assert "needs a reason" in ifish("answer", reports[1]["id"], "exclude", status=2).err
    ifish("answer", reports[0]["id"], "include")
    ifish("answer", reports[1]["id"], "exclude", "--reason", "No pond")
    ifish("answer", reports[2]["id"], "not retrieved")
    ifish("answer", reports[3]["id"], "exclude", "--reason", "no  pond")
    counts = {"sought": 5, "not_retrieved": 1, "unassessed": 1, "assessed": 3, "reasons": {"No pond": 2}}
    assert tally().items() >= counts.items()
    assert (titles("included"), titles("not-retrieved")) == (["Pond tides"], ["Pond frogs"])


def as_excel_saves_it(text):
    table = list(csv.reader(io.StringIO(text)))
    with open("ben.csv", "w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file, delimiter=";").writerows([["Ben's answers"], [], table[0], *reversed(table[1:])])
    return "ben.csv"


def test_answers_reach_their_papers_in_a_fish_with_other_ids():
    here = review(*TEAM)
    there = review(*TEAM, order=[5, 4, 3, 2, 1, 0], fish="b.fish")
    assert here[0] != there[0]
    ifish("answer", here[0], "include", "--by=ann", "--fish=a.fish")
    ifish("answer", there[0], "include", "--by=ben", "--note", "=1+1\nor so", "--fish=b.fish")
    ifish("answer", there[1], "exclude", "--by=ben", "--reason", "Größe", "--fish=b.fish")
    file = as_excel_saves_it(
        ifish("questions", "--answered", "--by=ben", "--format=csv", "--fish=b.fish").out
    )
    assert "2 answers stored" in ifish("answer", "--from", file, "--fish=a.fish").err
    assert "0 answers stored, 2 known" in ifish("answer", "--from", file, "--fish=a.fish").err
    given = {
        row["id"]: (row["reason"], row["note"])
        for row in questions("--answered", "--by=ben", "--fish=a.fish")
    }
    assert given == {here[0]: (None, "=1+1\nor so"), here[1]: ("Größe", None)}
    assert titles("included", "--fish=a.fish") == ["Pond tides"]


def test_a_file_that_is_older_than_a_correction_does_not_undo_it_in_silence():
    ids = review(*TEAM, order=[0])
    ifish("answer", ids[0], "exclude", "--by=ben")
    file = write("ben.csv", ifish("questions", "--answered", "--by=ben", "--format=csv").out)
    ifish("answer", ids[0], "include", "--by=ben")
    assert f"by ben to #{ids[0]} was include, and is exclude" in ifish("answer", "--from", file).err
    assert "changed" not in ifish("answer", "--from", file).err


def test_an_include_of_a_merged_copy_is_not_lost_on_its_way_to_another_fish():
    here = review(*TEAM, order=[0, 1])
    there = review(*TEAM, order=[0, 1], fish="b.fish")
    with Fish("b.fish") as fish:
        fish.answer(there[0], "include", by="ben")
        fish.answer(there[1], "exclude", by="ben")
        fish.merge(*(row.id for row in fish.show("paper")))
        sent = list(fish.answers(by="ben"))
    assert sent[0]["note"] == "Its records were answered include and exclude."
    with Fish("a.fish") as fish:
        fish.answer_from(sent)
        fish.answer(here[0], "exclude", by="ann")
    assert (titles("conflict", "--fish=a.fish"), titles("excluded", "--fish=a.fish")) == (["Pond tides"], [])


def test_what_is_filled_in_on_the_sheet_of_conflicts_is_the_final_answer():
    review(*TEAM, order=[0, 1])
    answers = "https://doi.org/10.1/0,ann,include\ndoi:10.1/0,ben,exclude\n10.1/1,ann,maybe\n10.1/1,ben,maybe"
    ifish("answer", "--from", write("own.csv", f"doi,by,answer\n{answers}"))
    sheet = ifish("questions", "--conflicts", "--format=csv").out
    first, second = csv.DictReader(io.StringIO(sheet))
    with Fish("a.fish") as fish:
        assert fish.answer_from([first | {"answer": "Include"}, second])["stored"] == 1
        assert (titles("included"), titles("conflict")) == (["Pond tides"], ["Gravel prices"])
        fish.answer_from([{"doi": "10.1/1", "answer": "exclude", "final": "TRUE"}])
    assert titles("excluded") == ["Gravel prices"]


def test_a_sheet_to_fill_in_names_the_authors_and_what_an_unsure_pair_differs_in():
    paper = 'Tides of small garden ponds,2019,"Marsh, Ada; Reed, Bo"'
    papers = write("papers.csv", f"title,year,authors,journal\n{paper},Diabetes\n{paper},Diabetes Care")
    ifish("run", "screen", "--seeds", f"paper={papers}", *TEAM)
    first, _, pair = csv.DictReader(io.StringIO(ifish("questions", "--by=ben", "--format=csv").out))
    assert first["authors"] == "Ada Marsh; Bo Reed"
    assert "venue (1): Diabetes" in pair["pair"]


def test_a_choice_that_a_rule_has_gained_is_accepted_before_any_run():
    rule = (
        '(defrule vet [pond pond] :merged True :at-once True (ask f"{pond}?" ["yes" "no" $more] :each True))'
    )
    ifish("run", write("s.hy", rule, more=""), "--seed", "pond=a")
    [question] = questions()
    ifish("load", write("s.hy", rule, more='"maybe"'))
    ifish("answer", question["id"], "maybe")
    assert [row["answer"] for row in questions("--answered")] == ["maybe"]


def test_a_maybe_is_asked_once_more_at_the_end_of_the_dialogue(monkeypatch, capsys):
    ids = review(order=[0, 1])
    typed = ["m", "e", "i"]
    monkeypatch.setattr("builtins.input", lambda _: typed.pop(0))
    with Fish("a.fish") as fish:
        Interview(fish, None, only_conflicts=False).hold()
    assert capsys.readouterr().out.count(f"#{ids[0]} ") == 2
    assert (titles("included"), titles("excluded")) == (["Pond tides"], ["Gravel prices"])


def test_a_whole_review_with_both_stages_and_its_finals_goes_to_another_fish():
    flags = (*TEAM, "--var", "full-text=true")
    ids = review(*flags)
    review(*flags, order=[5, 4, 3, 2, 1, 0], fish="b.fish")
    with Fish("a.fish") as fish:
        fish.answer(ids[0], "include", by="ann")
        fish.answer(ids[0], "exclude", by="ben")
        fish.answer(ids[0], "include", final=True)
        [report] = (row["id"] for row in fish.questions() if row["stage"])
        fish.answer(report, "exclude", by="ann", reason="Too short")
        fish.answer(report, "exclude", by="ben", reason="No pond")
    Path("all.csv").write_text(ifish("questions", "--answered", "--format=csv", "--fish=a.fish").out)
    ifish("answer", "--from", "all.csv", "--fish=b.fish")
    assert tally("--fish=b.fish") == tally("--fish=a.fish")
    assert tally("--fish=b.fish")["reasons"] == {"Too short": 1}


def test_rows_that_cannot_be_stored_are_named_and_no_id_is_trusted():
    ids = review(*TEAM)
    rows = (
        "DOI,Answer\n10.1/0,Include\n10.1/1,perhaps\n10.1/99,include\n10.1/2,\n10.1/3,include\n10.1/3,exclude"
    )
    error = ifish("answer", "--from", write("ben.csv", rows), "--by=ben", status=2).err
    assert "row 2: 'perhaps' is not among" in error and "row 3" in error
    given = {row["id"]: row["answer"] for row in questions("--answered", "--by=ben")}
    assert given == {ids[0]: "include", ids[3]: "maybe"}
    only_ids = write("ids.csv", f"id,answer\n{ids[4]},include")
    assert "no single question" in ifish("answer", "--from", only_ids, "--by=ben", status=2).err


@pytest.mark.store
def test_an_unreadable_or_removed_record_stays_among_the_identified():
    records = "TY  - JOUR\nTI  - Tides\nER  -\nTY  - JOUR\nER  -\nTY  - JOUR\nTI  - Reeds\nER  -\n"
    ifish("run", "screen", "--seeds", "paper=" + write("db.ris", records))
    with Fish("screen.fish") as fish:
        fish.remove("paper", id=next(fish.show("paper")).id)
    ifish("run")
    assert tally().items() >= {"sources": {"db.ris": 3}, "records": 3, "removed": 2, "unread": 1}.items()


def assert_adds_up(column):
    assert all(count >= 0 for count in column.values() if type(count) is int)
    assert column["records"] == sum(column[box] for box in ("duplicates", "removed", "unread", "read"))
    assert column["read"] == sum(column[box] for box in ("excluded", "undecided", "sought"))
    assert column["sought"] == sum(column[box] for box in ("not_retrieved", "unassessed", "assessed"))
    assert (
        column["assessed"]
        == sum(column["reasons"].values()) + column["undecided_reports"] + column["included"]
    )


class History:
    """Random imports, merges, removals and answers."""

    def __init__(self, fish, seed):
        self.fish = fish
        self.chance = random.Random(seed)
        self.names = ["ann", "ben"] if seed % 3 else [None]
        self.identified = Counter()

    def add_file(self):
        """A paper comes by its DOI, by its PubMed id, or by both, which unites the two."""
        numbers = self.chance.choices(range(1, 7), k=4)
        rows = [
            self.chance.choice([f"10.1/{n},", f",{n}", f"10.1/{n},", f",{n}", f"10.1/{n},{n}"])
            for n in numbers
        ]
        file = write(f"{len(self.identified)}.csv", "\n".join(["doi,pmid", *rows]))
        self.identified[file] = len(rows)
        reviewers = ",".join(filter(None, self.names))
        self.fish.run(
            "screen", seed_files=[("paper", file)], vars={"reviewers": reviewers, "full-text": True}
        )

    def waiting(self):
        return [row for row in self.fish.questions() if row["sources"] == ["screen/ask"]]

    def answer_some(self):
        for question in self.waiting():
            usual = self.chance.choice(["include", *question["choices"]])
            if question["status"] == "conflict" and self.chance.random() < 0.5:
                self.fish.answer(
                    question["id"], self.chance.choice(["include", "exclude"]), reason="x", final=True
                )
            for name in self.names if question["status"] == "open" else ():
                if self.chance.random() < 0.8:
                    value = usual if self.chance.random() < 0.8 else self.chance.choice(question["choices"])
                    self.fish.answer(
                        question["id"], value, by=name, reason=self.chance.choice("xy"), wait=False
                    )
        self.fish.run()

    def merge_or_part(self):
        records = [row.id for row in self.fish.show("paper", raw=True)]
        if len(records) > 1:
            self.fish.merge(*self.chance.sample(records, 2), apart=self.chance.random() < 0.4)

    def remove_one(self):
        if papers := list(self.fish.show("paper")):
            self.fish.remove("paper", id=self.chance.choice(papers).id)
            self.fish.run()

    def check(self):
        [record] = (row.data for row in self.fish.show("screening"))
        counts = Counter(self.fish.counts())
        for column in (record, record["databases"], record["citations"]):
            assert_adds_up(column)
        assert record["sources"] == self.identified and record["records"] == self.identified.total()
        assert record["read"] + record["unread"] == counts["paper"]
        assert record["excluded"] + sum(record["reasons"].values()) == counts["excluded"]
        for box, kind in {
            "included": "included",
            "sought": "sought",
            "not_retrieved": "not-retrieved",
        }.items():
            assert record[box] == counts[kind]
        assert record["conflicts"] == counts["conflict"] == len(list(self.fish.questions(conflicts=True)))
        waiting = Counter(row["stage"] for row in self.waiting() if row["status"] == "open")
        assert (waiting[None], waiting["full text"]) == (record["unread"], record["unassessed"])


@pytest.mark.parametrize("seed", [0, 1, *(pytest.param(n, marks=pytest.mark.soak) for n in range(2, 40))])
def test_every_count_adds_up(seed):
    with Fish("a.fish") as fish:
        history = History(fish, seed)
        steps = (
            [history.add_file, history.answer_some] * 3 + [history.merge_or_part] * 3 + [history.remove_one]
        )
        history.chance.shuffle(steps)
        for step in [history.add_file, *steps]:
            step()
            history.check()
        assert not list(fish.failures())
