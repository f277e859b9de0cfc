"""The views of results, step by step on one fish in one browser, and each held against axe-core."""

import itertools
from pathlib import Path

import pytest
from axe_playwright_python.sync_playwright import Axe
from pages import needs_chromium, press
from playwright.sync_api import expect
from subjects import Subjects
from support import ifish, reply, until, write

from ifish_lang import Fish

pytestmark = needs_chromium
SHOP = """
types: {ware: {key: id}}
services:
  shop: {input: id, request: "$url/shop/{{ input }}", output: {type: ware, json: "@"}}
  maker:
    input: id
    request: {url: "$url/maker/{{ input }}", headers: {X-Key: "{{ secrets.maker }}"}}
    output: {type: ware, json: "@"}
rules:
  rate:
    input: id
    ask: {text: "Rate {{ input }}", choices: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10]}
    output: {type: rating, value: "{{ body }}"}
"""
RESULTS = (
    'overview findings?type=ware list?types=["ware"] row?id=$ware questions changes sources rules'.split()
)
OTHERS = "sql?query=from%20ware why?id=$ware workbench teach start fill bundled?spec=phonebook ask watch review".split()

# Real keys could come so far apart on a busy machine that the page would stop waiting for the second digit.
TYPING_AT_ONCE = """(keys) => [...keys].forEach((key) =>
    document.activeElement.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true })))"""


@pytest.fixture
def shop(server):
    """Gives the id of a ware, which has two sources, a list, a field that is always empty, and a history."""

    def sell(price):
        own = {"tags": ["red", "<b>round</b>"], "note": None, "constructor": "Acme", "price": price}
        server["/shop/*"] = lambda seen: {"id": seen.last, "title": f"Ware {seen.last}", **own}

    sell(1)
    server["/maker/*"] = lambda seen: (
        {"id": seen.last, "title": "Thing"} if seen.last == "a" else reply("", 404)
    )
    write("ids.csv", "id,Owner\na,Ann\nb,Ben\nc,Cy\nd,Di\n")
    ifish("run", write("s.yaml", SHOP, url=server.url), "--seeds", "id=ids.csv")
    sell(2)
    ifish("run", "--refresh")
    with Fish("s.fish") as fish:
        return next(fish.show("ware", where={"id": "a"})).id


def show(page, view):
    page.evaluate("view => location.hash = `#/${view}`", view)
    expect(page.locator(f".view.{view.partition('?')[0]}[aria-busy=false]")).to_be_visible()


def serious_violations(page):
    if not page.evaluate("'axe' in window"):
        page.evaluate(Axe().axe_script)
    violations = page.evaluate(
        "axe.run({ resultTypes: ['violations'], preload: false }).then((all) => all.violations)"
    )
    serious = [each for each in violations if each["impact"] in ("serious", "critical")]
    return [
        (each["id"], node["html"], node["failureSummary"]) for each in serious for node in each["nodes"][:2]
    ]


def answers():
    with Fish("s.fish") as fish:
        return [str(row["answer"]) for row in fish.answers()]


@pytest.mark.soak
def test_from_a_table_to_a_row_the_changes_the_list_and_the_questions(shop, visit, server):
    page = visit("findings?type=ware")
    expect(page.locator(".state")).to_have_text("Done")
    expect(page.locator("td[data-label=constructor]")).to_have_text(["Acme"] * 4)
    expect(page.locator("td[data-label=tags]").first.locator("li")).to_have_text(["red", "<b>round</b>"])
    expect(page.locator(".left-out")).to_have_text("Empty in these rows: note")
    page.locator("tbody tr", has_text="other value").get_by_role("link", name="Open the row").click()
    expect(page.locator("tbody tr", has_text="Ware a").locator("td")).to_have_text(
        ["title", "Thing", "maker", "Ware a shop"]
    )
    expect(page.locator(".row ins")).to_have_text("2")
    expect(page.locator(".node.seed")).to_have_count(1)

    show(page, "changes")
    expect(page.locator(".totals")).to_have_text("4 changed")
    page.locator(".rounds button", has_text="4 new").click()
    expect(page.locator("tbody .chip")).to_have_text(["new"] * 4)

    show(page, "sql")
    page.get_by_label("Query").fill("from id_list")
    show(page, 'list?types=["ware"]')
    expect(page.locator(".statuses button")).to_have_text(["All 4", "found 4"])
    page.get_by_role("searchbox").fill("ben")
    expect(page.locator("td[data-label=Owner]")).to_have_text(["Ben"])
    page.get_by_role("link", name="SQL").click()
    expect(page.get_by_label("Query")).to_have_value("from id_list")

    show(page, "questions")
    for digits in ("10", "1"):
        page.evaluate(TYPING_AT_ONCE, digits)
    page.keyboard.press("Enter")
    expect(page.locator(".inbox li")).to_have_count(2)
    assert until(lambda: len(answers()) == 2) and sorted(answers()) == ["1", "10"]
    expect(page.locator(".needs-run")).to_be_visible()

    server["/shop/*"] = reply("no", 403)
    place = page.get_by_role("button", name="Refresh", exact=True).bounding_box()
    show(page, "changes?type=ware")
    press(page, "Refresh")
    expect(page.locator(".empty")).to_contain_text("The refresh has failed")
    assert page.get_by_role("button", name="Refresh", exact=True).bounding_box() == place
    expect(page.locator(".state")).to_have_text("Done, with failures")
    press(page, "Pause")
    expect(page.locator(".state")).to_have_text("Paused")
    show(page, "sources")
    expect(page.locator(".source-list")).to_contain_text("IFISH_SECRET_MAKER")
    press(page, "Retry")
    expect(page.locator(".toast")).to_have_text("Noted. It begins when you resume the run.")
    server["/shop/*"] = lambda seen: {"id": seen.last, "price": 3}
    press(page, "Read the rest")
    expect(page.locator(".source-list li", has_text="shop").locator(".chip")).to_have_text("complete")
    page.evaluate("import('/static/parts.js').then(({ toast }) => [1, 2, 3].forEach(() => toast('Again')))")
    expect(page.locator(".toast", has_text="Again")).to_have_count(1)


def test_no_view_of_results_has_a_serious_violation(shop, visit):
    page = visit("overview")
    expect(page.locator(".view[aria-busy=false]")).to_be_visible()
    page.evaluate("document.body.append(Object.assign(document.createElement('button'), { id: 'nameless' }))")
    assert [rule for rule, _, _ in serious_violations(page)] == ["button-name"]
    page.evaluate("nameless.remove()")
    found = {}
    for view in RESULTS:
        show(page, view.replace("$ware", str(shop)))
        found[view] = serious_violations(page)
    assert not {view: violations for view, violations in found.items() if violations}


@pytest.mark.soak
def test_every_view_passes_axe_and_fits_also_in_the_dark_on_a_phone(shop, visit, server):
    papers = write("papers.csv", "title,abstract\nHerons,They wade.\nGravel,It is sold.\n")
    ifish("run", "screen", "--fish", "s.fish", "--seeds", f"paper={papers}")
    topic = f"topic=Birds: {' '.join(Subjects(server).urls['birds'][:3])}"
    ifish("run", "topics", "--fish", "s.fish", "--seed", topic, "--max-requests", 10)
    page = visit("overview", locale="de")
    found = {}
    for (scheme, width), view in itertools.product(
        [("light", 1100), ("dark", 390)], [*RESULTS, *OTHERS, "screening", "topics"]
    ):
        page.emulate_media(color_scheme=scheme)
        page.set_viewport_size({"width": width, "height": 800})
        show(page, view.replace("$ware", str(shop)))
        found[scheme, view] = serious_violations(page)
        overflowing = "[document.documentElement, ...document.querySelectorAll('.scroller')].some((e) => e.scrollWidth > e.clientWidth)"
        assert not page.evaluate(overflowing), view
    assert not {view: violations for view, violations in found.items() if violations}


@pytest.mark.soak
def test_a_taught_table_and_the_dialogs_pass_axe(shop, visit, server):
    server["/"] = "".join(
        f"<article><h3><a href=/w/{n}>Ware {n}</a></h3><p>{n}.50</p></article>" for n in range(4)
    )
    page = visit("teach")
    page.get_by_label("Address of the page").fill(server.url)
    page.keyboard.press("Enter")
    expect(page.locator(".summary")).to_contain_text("4 rows")
    found = {"teach": serious_violations(page)}
    show(page, "findings?type=ware")
    for name in ("Add a seed", "Filter", "Columns", "Export"):
        press(page, name)
        expect(page.locator("dialog")).to_be_visible()
        found[name] = serious_violations(page)
        press(page, "Close")
    assert not {name: violations for name, violations in found.items() if violations}


@pytest.mark.soak
def test_an_answered_card_stays_away_and_the_language_outlasts_the_port(shop, visit, serve):
    page = visit("questions")
    expect(page.locator(".inbox li")).to_have_count(4)
    page.evaluate("""() => new MutationObserver((changes) => (window.returned ||= changes.some((each) => each.addedNodes.length)))
        .observe(document.querySelector(".inbox"), { childList: true })""")
    page.keyboard.type("234")
    until(lambda: page.wait_for_timeout(50) or len(answers()) == 3)
    expect(page.locator(".badge")).to_have_text("1")
    assert not page.evaluate("window.returned")
    show(page, "findings?type=ware")
    press(page, "Columns")
    page.get_by_label("price").uncheck()
    press(page, "Close")
    press(page, "Export")
    with page.expect_download() as download:
        page.get_by_role("link", name="CSV").click()
    header = Path(download.value.path()).read_text().partition("\n")[0].split(",")
    assert "note" in header and "price" not in header
    page.keyboard.press("Escape")
    page.get_by_label("Language").select_option("de")
    page.goto(f"{serve()}#/rules")
    expect(page.locator("h1")).to_have_text("Regeln")
