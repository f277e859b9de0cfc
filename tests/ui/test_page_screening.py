"""The Screening view, for one reviewer and for a team."""

from pathlib import Path
from xml.etree import ElementTree

import pytest
from pages import needs_chromium, press
from playwright.sync_api import expect
from support import data, ifish, until, write
from test_page_jobs import MARKUP, download, start_review

pytestmark = needs_chromium
LONG = "The outcome was measured only at baseline WWWWWWWWWWWWWWWWWWWWWWWWWWWWWW_Übersichtsarbeit.ris"
STRAYING_TEXTS = """[...document.querySelectorAll("g")].flatMap((group) => {
    const [box, ...texts] = [...group.children].map((child) => child.getBBox());
    return texts.filter((text) => text.x + text.width > box.x + box.width || text.y + text.height > box.y + box.height);
}).length"""


def test_a_review_is_screened_by_keys_and_gives_its_diagram(visit):
    start_review()
    page = visit("screening")
    title = page.locator(".paper h2")
    expect(title.locator("mark").first).to_be_visible()
    expect(page.locator(".abstract")).to_contain_text(MARKUP)
    first, held = title.inner_text(), []
    page.route("**/api/answer", lambda route: held.append(route), times=1)  # The learner takes for ever.
    page.keyboard.press("e")
    expect(title).not_to_have_text(first)
    page.keyboard.press("u")
    expect(title).to_have_text(first)
    until(lambda: page.wait_for_timeout(10) or held)
    for _ in range(12):
        shown = title.inner_text()
        page.keyboard.press("i" if "heron" in shown else "e")
        expect(page.locator(".paper")).not_to_contain_text(shown)
        expect(title).to_be_visible()
    page.route("**/api/answer", lambda route: route.abort())
    held[0].abort()
    expect(page.get_by_role("alert").filter(has_text="Waiting: 14")).to_be_visible()
    page.on("dialog", lambda asked: asked.accept())
    page.unroute("**/api/answer")
    page.reload()
    expect(page.locator(".desk")).to_contain_text("You have read 12 of 20 papers, and included 5.")
    expect(page.locator(".stopping")).to_contain_text("Keep reading")
    until(lambda: page.wait_for_timeout(10) or (len(data("included")), len(data("excluded"))) == (5, 7))
    page.reload()
    press(page, "Undo")
    expect(title).to_have_text(shown)
    expect(page.locator(".desk")).to_contain_text("You have read 11 of")
    press(page, "PRISMA flow diagram")
    page.wait_for_function("() => document.querySelector('.prisma')?.naturalWidth")
    picture = Path(download(page, "Download as SVG")).read_text()
    ifish("export", "prisma.svg")
    assert picture == Path("prisma.svg").read_text()
    assert {"db.ris (n = 21)", "Records screened (n = 11)"} <= {*ElementTree.fromstring(picture).itertext()}
    press(page, "Close")
    assert Path(download(page, "RIS")).read_text().count("TY  - ") == len(data("included"))


@pytest.mark.soak
def test_a_review_without_papers_is_not_called_done(visit):
    ifish("load", "screen")
    page = visit("screening")
    expect(page.locator(".desk")).to_contain_text("The papers have not been counted yet.")
    expect(page.locator(".stopping")).to_have_count(0)


def answers(by):
    rows = ifish("questions", "--answered", f"--by={by}", "--format=jsonl").rows
    return [(row["answer"], row["reason"], row["note"]) for row in rows]


@pytest.mark.soak
def test_a_team_screens_apart_and_settles_its_conflicts(visit):
    record = (
        "TY  - JOUR\nTI  - Tides\nDO  - 10.5555/tides\nN1  - Open access: http://127.0.0.1/tides.pdf\nER  -\n"
    )
    twins = "".join(
        f"TY  - JOUR\nAU  - Reed, Bo\nTI  - How the reeds of small ponds bend in the wind\nT2  - Pond Letters\n"
        f"PY  - 2004\nVL  - 53\nSP  - {pages}\nER  -\n"
        for pages in ("2-8", "125-128")
    )
    variables = (
        "--var=reviewers=ann,ben",
        "--var=full-text=true",
        "--var=reasons=No pond; No tide, or none seen",
    )
    ifish("run", "screen", f"--seeds=paper={write('a.ris', record)}", *variables)
    page = visit("screening", viewport={"width": 360, "height": 700})
    paper = page.locator(".desk .paper")

    def tab(name, showing):
        page.locator("nav.parts").get_by_role("link", name=name).click()
        expect(page.locator(".desk")).to_contain_text(showing)
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")

    page.get_by_role("link", name="ann").click()
    expect(paper).to_contain_text("Tides")
    page.keyboard.type("nToo salty\n")
    [question] = ifish("questions", "--by=ann", "--format=jsonl").rows
    ifish("answer", str(question["id"]), "include", "--by=ann")  # She has answered in another place.
    page.keyboard.press("2")
    expect(page.get_by_role("alert").filter(has_text="already has the answer 'include'")).to_be_visible()
    assert answers("ann") == [("include", None, None)]
    press(page, "Save it in place of any other")
    until(
        lambda: (
            page.wait_for_timeout(10) or answers("ann") == [("exclude", "No tide, or none seen", "Too salty")]
        )
    )

    page.get_by_label("Reviewer").select_option("ben")
    expect(paper).to_contain_text("Tides")
    expect(page.locator("main")).not_to_contain_text("salty")
    press(page, "Maybe")
    tab("Past decisions", "undecided")
    page.get_by_role("button", name="Tides").click()
    page.keyboard.press("i")
    expect(page.locator(".past")).to_contain_text("Include")
    tab("Conflicts", "Too salty")
    expect(page.locator(".answers strong")).to_have_text(["ann", "ben"])
    page.keyboard.press("i")

    for name in ("ben", "ann"):
        page.get_by_label("Reviewer").select_option(name)
        tab("Full text", "Open-access copy")
        expect(paper.get_by_role("link", name="Open-access copy")).to_have_attribute(
            "href", "http://127.0.0.1/tides.pdf"
        )
        page.keyboard.press("e")
        expect(page.get_by_label("Reason")).to_be_focused()
        page.keyboard.type(f"{LONG}\n")
        expect(paper).to_contain_text("No full text is waiting")
    assert data("screening")[0]["reasons"] == {LONG: 1}

    ifish("run", f"--seeds=paper={write('b.ris', twins)}")
    assert "unsure duplicates: 1" in ifish("export", "prisma.svg").err
    tab("Duplicates 1", "Are these two records one paper?")
    expect(page.locator(".pair mark")).to_have_count(4)
    page.keyboard.press("s")
    expect(page.locator(".desk")).to_contain_text("You have read 1 of 2 papers")
    page.goto(Path("prisma.svg").resolve().as_uri())
    assert page.evaluate(STRAYING_TEXTS) == 0
