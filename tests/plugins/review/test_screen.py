import csv
import random
import sys

import pexpect
import pytest
from scipy.stats import hypergeom
from support import data, failures, ifish, write

from ifish_lang import Fish
from ifish_lang.plugins.review.screen.stopping import chance_of_missing

PONDS = "pond tide wave reed frog water shore".split()
OTHERS = "price gravel market tax road bank steel wage rent trade".split()


def screen(*flags, count=60):
    """Every tenth paper is about ponds."""
    chance = random.Random(1)
    with open("papers.csv", "w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["doi", "title", "abstract"])
        for n in range(count):
            words = chance.choices(PONDS if n % 10 == 9 else OTHERS, k=12)
            table.writerow([f"10.1/{n}", " ".join(words[:4]), " ".join(words[4:])])
    ifish("run", "screen", "--seeds", "paper=papers.csv", *flags)
    return {row["about"]["doi"]: row["id"] for row in questions()}


def questions(*flags):
    return ifish("questions", "--format=jsonl", *flags).rows


def leading(count):
    return {row["about"]["doi"][-1] for row in questions("--limit", count)}


def test_one_include_brings_its_like_to_the_front():
    ids = screen()
    assert len(ids) == 60 and questions()[0]["choices"] == ["include", "exclude", "maybe"]
    ifish("answer", ids["10.1/39"], "include")
    assert leading(5) == {"9"} and set(questions()[0]["note"]) <= set(PONDS)
    assert [paper["doi"] for paper in data("included")] == ["10.1/39"] and not failures()


def test_changes_leaves_out_the_working_data_unless_it_is_named():
    screen(count=2)
    assert {row["type"] for row in ifish("changes", "--format=jsonl").rows} == {
        "paper",
        "question",
        "screening",
    }
    assert len(ifish("changes", "paper-count", "--format=jsonl").rows) == 1


def test_open_questions_leave_the_other_types_of_the_fish_complete(fish):
    fish.run("screen", seeds=[("paper", {"title": "Herons"}), ("note", "mine")])
    fish.define({"rules": {"loud": {"input": "note", "output": {"type": "call", "value": "{{ input }}!"}}}})
    fish.run()
    assert fish.completeness("call").complete and not fish.completeness("included").complete


def test_a_topic_orders_the_first_questions():
    screen("--var", "topic=frog pond")
    assert leading(3) == {"9"}


def test_an_answer_can_be_corrected_and_taken_back():
    question = screen()["10.1/9"]
    ifish("answer", question, "exclude")
    ifish("answer", question, "include")
    assert (len(data("included")), data("excluded"), data("screening")[0]["read"]) == (1, [], 1)
    ifish("answer", question, "--undo")
    assert (data("included"), len(questions()), data("screening")[0]["read"]) == ([], 60, 0)


@pytest.mark.store
def test_an_answer_stays_with_its_paper_when_a_later_file_adds_to_it():
    ifish("answer", screen()["10.1/9"], "include")
    title = data("included")[0]["title"]
    more = write("more.csv", f"doi,title,year\n10.1/9,A study of {title},2020\n10.1/new,New,2020")
    ifish("run", "--seeds", f"paper={more}")
    assert [paper["year"] for paper in data("included")] == [2020] and len(questions()) == 60
    counts = {"records": 62, "duplicates": 1, "read": 1, "included": 1}
    assert data("screening")[0].items() >= counts.items()


def test_two_papers_with_one_title_have_a_question_each():
    ifish(
        "run", "screen", "--seeds", "paper=" + write("p.csv", "doi,title\n10.1/a,Editorial\n10.1/b,Editorial")
    )
    ifish("answer", questions()[0]["id"], "exclude")
    assert len(questions()) == len(data("excluded")) == 1


@pytest.mark.soak
def test_p_falls_once_the_includes_have_run_out():
    screen(count=100)
    with Fish("screen.fish") as fish:
        for _ in range(98):
            question = next(fish.questions())
            fish.answer(question["id"], "include" if question["about"]["doi"][-1] == "9" else "exclude")
        verdicts = [row["answer"] == "include" for row in fish.answers()]
    assert sum(verdicts[:19]) == 10 and data("screening")[0]["p"] == chance_of_missing(verdicts, 100) < 0.05


@pytest.mark.parametrize("seed", range(20))
def test_p_is_the_least_of_the_hypergeometric_tests(seed):
    chance = random.Random(seed)
    verdicts = [chance.random() < 20 / (20 + n) ** 1.1 for n in range(chance.randint(1, 400))]
    total, found = len(verdicts) + chance.randint(10, 300), sum(verdicts)
    tests = []
    for drawn in range(1, len(verdicts) + 1):
        lately = sum(verdicts[-drawn:])
        relevant = int(found / 0.95 + 1e-9) + 1 - (found - lately)
        tests.append(hypergeom.cdf(lately, total - len(verdicts) + drawn, relevant, drawn))
    assert chance_of_missing(verdicts, total) == pytest.approx(min(tests), abs=1e-6)


@pytest.mark.soak
def test_screening_in_a_terminal():
    screen(count=10)
    first = questions()[0]["about"]
    terminal = pexpect.spawn(sys.executable, ["-m", "ifish_lang", "questions"], encoding="utf-8", timeout=60)
    terminal.expect_exact(f"abstract: {first['abstract']}")
    for typed in ("e", "<", "i"):
        terminal.expect_exact("\n> ")
        terminal.sendline(typed)
    terminal.expect_exact("\n> ")
    terminal.sendeof()
    terminal.expect(pexpect.EOF)
    assert [paper["doi"] for paper in data("included")] == [first["doi"]] and not data("excluded")
