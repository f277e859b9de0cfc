"""Whole jobs in the page: a review, a stored reply that is taught, a table, and a watch."""

import json

import openpyxl
import pytest
from pages import go, needs_chromium, press
from playwright.sync_api import expect
from support import ROOT, ifish, in_turn, reply, write

pytestmark = needs_chromium
MARKUP = "<img src=/loaded onerror=console.log(1)>"
WARES = "".join(
    f'<article><h3><a href="/ware/{n}">Ware {n}</a></h3><p class="price">{n}.50</p></article>'
    for n in range(1, 6)
)
WATCH = """
types: {paper: {key: id}}
services:
  feed: {request: $url/feed, output: {type: paper, json: "@"}}
notify:
  news: {input: paper, to: "{{ secrets.alerts }}"}
"""


def start_review():
    subjects = ["heron marsh nesting", "gravel price index"]
    records = [
        f"TY  - JOUR\nAU  - Name{n}, A.\nTI  - Study {n} of {subjects[n % 4 > 0]}\nPY  - 2020\n"
        f"AB  - We measured {subjects[n % 4 > 0]}. {MARKUP}\nER  -\n"
        for n in [*range(20), 3]
    ]
    ifish("run", "screen", "--seeds", f"paper={write('db.ris', ''.join(records))}", "--var", "topic=heron")


def download(page, name):
    with page.expect_download() as started:
        page.get_by_role("link", name=name).first.click()
    started.value.save_as(started.value.suggested_filename)
    return started.value.suggested_filename


def sheet(file):
    return list(openpyxl.load_workbook(file).active.values)


@pytest.mark.soak
def test_a_stored_json_reply_is_taught_from_why(bookshop, visit, server):
    page, asked = visit("why?value=105"), len(server.targets)
    press(page, "shop")
    press(page, "Show the stored response")
    page.get_by_role("link", name="Teach from this page").click()
    expect(page.locator(".summary")).to_have_text("60 rows on 1 page.")
    press(page, "Drop all columns")
    page.locator(".sample").get_by_text("Volume 1", exact=True).click()
    expect(page.locator(".lesson thead th")).to_have_text(["title"])
    expect(page.locator(".sample .found")).to_have_count(60)
    assert "/shop/a" not in server.targets[asked:]


@pytest.mark.soak
def test_rows_are_filtered_narrowed_and_exported_and_back_returns_to_the_page(bookshop, visit):
    page = visit("findings?type=book&sort=data.isbn")
    press(page, "Next")
    expect(page.locator(".pager")).to_contain_text("51–60 of 60")
    page.locator("tbody").get_by_role("link", name="Why").first.click()
    expect(page.locator(".evidence .fact").first).to_be_visible()
    page.go_back()
    expect(page.locator(".pager")).to_contain_text("51–60 of 60")
    press(page, "Filter")
    page.get_by_label("Field").select_option("year")
    page.get_by_label("Condition").select_option("at-most")
    page.locator("dialog").get_by_role("textbox").fill("1942")
    press(page, "Apply")
    press(page, "Columns")
    page.get_by_label("isbn").uncheck()
    press(page, "Close")
    expect(page.locator("tbody tr").last).to_contain_text("Volume 59")
    expect(page.locator("th", has_text="isbn")).to_have_count(0)
    press(page, "Export")
    assert sheet(download(page, "Excel"))[-2:] == [(1942, "Volume 58"), (1941, "Volume 59")]


@pytest.mark.soak
def test_sql_and_the_users_list_with_its_reasons(bookshop, visit, server):
    server["/shop/c"] = reply("", 404)
    ifish("run", "--seed", "shelf=b", "--seed", "shelf=c")
    page = visit("sql")
    page.get_by_label("Query").fill("select count(*) as n from boook")
    press(page, "Run the query")
    expect(page.get_by_role("alert").last).to_contain_text("The tables are")
    page.get_by_label("Query").fill(f"select count(*) as n, '{MARKUP}' as \"1\" from book")
    page.keyboard.press("Control+Enter")
    expect(page.locator("td")).to_have_text(["61", MARKUP])
    assert sheet(download(page, "Excel")) == [("n", "1"), (61, MARKUP)]
    page.get_by_role("link", name="Your list").click()
    press(page, "book")
    expect(page.locator("tbody tr").first).to_contain_text("Crème brûlée")
    expect(page.get_by_role("button", name="Why not?")).to_have_count(1)
    press(page, "Why not?")
    expect(page.locator("dialog")).to_contain_text("/shop/c answered 404")
    press(page, "Close")
    assert [row[-1] for row in sheet(download(page, "Excel"))][:3] == ["_status", "found", "nothing"]


@pytest.fixture
def watch(server, monkeypatch):
    """A paper whose abstract changes near its end, and whose count of citations rises."""
    opening = "Herons stand in shallow water and wait for a long time. " * 5
    versions = [
        [{"id": 1, "title": "Herons", "abstract": f"{opening}They eat {food}.", "cited": cited}]
        for food, cited in (("fish", 3), ("frogs", 5), ("frogs", 9))
    ]
    server["/feed"], server["/hook"] = in_turn(*versions), {}
    monkeypatch.setenv("IFISH_SECRET_ALERTS", server.url.replace("http", "json") + "/hook")
    ifish("run", write("w.yaml", WATCH, url=server.url))


def test_a_refresh_shows_the_words_that_changed_the_message_and_the_history(watch, visit):
    page = visit("changes")
    press(page, "Refresh")
    expect(page.locator("tbody del")).to_have_text(["fish", "3"])
    expect(page.locator("tbody ins")).to_have_text(["frogs", "5"])
    expect(page.locator(".notified")).to_contain_text("sent")
    press(page, "Stop")
    press(page, "Run")
    expect(page.get_by_role("button", name="Pause")).to_be_visible()
    expect(page.locator(".state")).to_have_text("Done")
    page.reload()
    expect(page.locator("tbody ins")).to_have_text(["frogs", "5"])
    press(page, "Refresh")
    expect(page.locator("tbody ins")).to_have_text(["9"])
    press(page, "History")
    expect(page.locator("dialog figure")).to_contain_text("cited, between 3 and 9")
    expect(page.locator("dialog tbody tr")).to_have_count(3)


@pytest.mark.soak
def test_a_second_refresh_hides_no_change_and_an_old_answer_of_sql_says_so(bookshop, visit):
    page = visit("sql?query=select count(*) from book")
    expect(page.locator("td")).to_have_text("60")
    expect(page.locator(".outdated")).to_be_hidden()
    for _ in range(2):
        ifish("run", "--refresh")
    expect(page.locator(".outdated")).to_be_visible()
    press(page, "Run the query")
    expect(page.locator("td")).to_have_text("59")
    go(page, "Changes")
    expect(page.locator(".earlier")).to_contain_text("1 changed")
    press(page, "Show these changes")
    expect(page.locator("tbody ins")).to_have_text("Renamed")


@pytest.mark.soak
def test_a_table_gives_up_its_minor_columns_before_it_becomes_cards(visit, server):
    server["/"] = [{f"field{n}": f"Value{n}" for n in range(8)}]
    spec = 'services: {a-service-with-a-long-name: {request: $url/, output: {type: thing, json: "@"}}}'
    ifish("run", write("s.yaml", spec, url=server.url))
    page = visit("findings", viewport={"width": 1050, "height": 700})
    expect(page.locator(".spare td[data-label=field7]")).to_be_visible()
    expect(page.locator("td[data-label=Depth]")).to_be_hidden()
    page.set_viewport_size({"width": 400, "height": 700})
    expect(page.locator(".stacked td[data-label=Depth]")).to_be_visible()


@pytest.mark.soak
def test_a_wide_entity_shows_all_its_fields_and_counts_its_records(visit, server):
    server["/"] = [{"id": 1, **{f"f{n:02}": n for n in range(14)}, "last": copy} for copy in range(11)]
    spec = 'types: {thing: {key: id}}\nservices: {s: {request: $url/, output: {type: thing, json: "@"}}}'
    ifish("run", write("s.yaml", spec, url=server.url))
    page = visit("findings?type=thing")
    expect(page.locator("td[data-label=last]")).to_contain_text("10 other values")
    page.locator("tbody").get_by_role("link", name="Why").click()
    expect(page.locator(".evidence")).to_contain_text("8 of its 11 records")
    press(page, "Show more")
    expect(page.locator(".fact.subject")).to_have_count(11)


@pytest.mark.soak
def test_no_view_overflows_a_german_phone(watch, visit, server):
    ifish("run", "--refresh")
    server["/w/*"], server["/"] = reply("no", 403), f"<table><tr><td>{'wide' * 99}</td></tr></table>{WARES}"
    spec = 'services: {a-service-with-a-long-name: {input: word, request: "$url/w/{{ input }}", output: {type: x, json: y}}}'
    ifish("run", write("s.yaml", spec, url=server.url), "--fish", "w.fish", "--seed", "word=a", status=1)
    start_review()
    german = json.loads((ROOT / "ifish_lang/ui/static/messages/de.json").read_text())
    phone = {"locale": "de", "viewport": {"width": 360, "height": 700}}
    pages = {
        fish: visit("why", "run", "--fish", fish, "--serve", "--max-requests", 0, **phone)
        for fish in ("w.fish", "screen.fish")
    }

    def fits(page):
        return page.evaluate(
            "[document.documentElement, ...document.querySelectorAll('dialog')].every((e) => e.scrollWidth <= e.clientWidth)"
        )

    views = [
        "overview",
        "findings?type=paper",
        'list?types=["x"]',
        "sql?query=from paper",
        "changes?since=1d",
        "rules",
        "workbench",
        "start",
        "fill",
        "bundled?spec=papers",
        "review",
        "ask",
        "watch",
        "teach",
    ]
    for fish, view in [
        *(("w.fish", view) for view in views),
        ("screen.fish", "questions"),
        ("screen.fish", "screening"),
    ]:
        page = pages[fish]
        page.goto(f"{page.url.partition('#')[0]}#/{view}")
        expect(page.locator(f".view.{view.partition('?')[0]}[aria-busy=false]")).to_be_visible()
        assert fits(page), view
    press(page, "PRISMA-Flussdiagramm")
    expect(page.locator(".prisma")).to_be_visible()
    assert fits(page)
    page = pages["w.fish"]
    page.get_by_label(german["teach.source"]).fill(server.url)
    press(page, german["teach.open"])
    expect(page.locator(".found").first).to_be_visible()
    assert fits(page)
    go(page, german["findings"])
    page.locator(".tabs button", has_text="paper").click()
    page.get_by_role("link", name=german["row.open"]).click()
    expect(page.locator("main figure")).to_be_visible()
    assert fits(page)
