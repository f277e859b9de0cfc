"""The views of the web page, in a real browser."""

import json
import re
from pathlib import Path

import pytest
from pages import go, needs_chromium, press
from playwright.sync_api import expect
from subjects import Subjects
from support import ROOT, data, ifish, until, write

pytestmark = needs_chromium

VIEWS = ("Overview", "Findings", "Why", "Questions", "Changes", "Workbench", "Rules")
ASKING = """
seeds: [name: [Ann, Bob, Cy]]
rules:
  known:
    input: name
    ask: {text: "Do you know {{ input }}?", choices: [yes, no]}
    output: {type: friend, value: "{{ input }}", when: "{{ body == 'yes' }}"}
  town:
    input: friend
    ask: {text: "Where does {{ input }} live?"}
    output: {type: town, value: "{{ body }}"}
services:
  weather: {input: town, request: "$url/{{ input }}", output: {type: weather, json: sky}}
"""


def test_overview_runs_pauses_takes_a_seed_and_follows_live(bookshop, visit, server):
    page = visit("overview")
    state, books = page.locator(".state"), page.locator(".node.type", has_text="book")
    expect(page.locator(".tile").first).to_contain_text("4a crawl stops at 1,000")
    expect(page.locator(".chart")).to_have_count(2)
    expect(page.locator(".best")).to_contain_text("Volume 0")
    expect(books).to_have_text("book60")
    press(page, "Run")
    expect(state).to_have_text("Done, with failures")
    expect(page.get_by_role("button", name="Stop")).to_be_enabled()
    press(page, "Pause")
    expect(state).to_have_text("Paused")
    press(page, "Add a seed")
    page.get_by_label("Value").fill("b")
    page.keyboard.press("Enter")
    expect(page.locator(".node.type", has_text="shelf")).to_have_text("shelf2")
    assert "/shop/b" not in server.targets
    press(page, "Resume")
    expect(books).to_have_text("book61")
    expect(page.locator(".chart.requests strong")).to_have_text("1")
    press(page, "Stop")
    expect(state).to_have_text("Not running")


@pytest.mark.soak
def test_a_spent_budget_can_be_renewed(visit, server):
    page = visit(
        "overview", "run", "web", "--serve", *Subjects(server).seeds("url", "birds"), "--max-requests=5"
    )
    press(page, "Resume with a new budget")
    expect(page.locator(".tile").first).to_contain_text("10of 10")
    assert len(server.targets) == 10


@pytest.mark.soak
def test_findings_sort_page_search_disagree_and_export(bookshop, visit):
    page = visit("findings?type=book")
    first = page.locator("tbody tr").first
    press(page, "year")
    expect(page.locator("th[aria-sort=ascending]")).to_have_text("year")
    expect(first).to_contain_text("Volume 0")  # by the year that it shows
    first.get_by_text("1 other value").click()
    expect(first.locator(".conflict div")).to_have_text("2000 shop")
    press(page, "Next")
    expect(page.locator(".pager")).to_contain_text("51–60 of 60")
    expect(page.locator("tbody tr").last).to_contain_text("Volume 1")
    page.get_by_role("searchbox").fill("vol 59")
    expect(page.locator("tbody tr")).to_have_count(1)
    press(page, "Like")
    expect(first.get_by_label("Like", exact=True)).to_have_attribute("aria-pressed", "true")
    assert "159" in json.dumps(data("like"))
    press(page, "Export")
    with page.expect_download() as download:
        page.get_by_role("link", name="CSV").click()
    assert re.fullmatch(r"id,isbn,.*\n\d+,159,Volume 59,.*\n", Path(download.value.path()).read_text())
    page.keyboard.press("Escape")
    page.get_by_role("searchbox").fill("nothing")
    expect(page.locator(".empty")).to_contain_text("Nothing matches")


@pytest.mark.soak
def test_page_text_is_searched_and_opening_a_page_is_a_visit(visit, server):
    server["/"] = "<title>Home</title><a href=/a>a</a>"
    server["/a"] = "<title>Other</title><p>Über den Wolken 東京大学"
    ifish("run", "web", "--seed", f"url={server.url}")
    page = visit("findings?type=page&search=uber 京大")
    expect(page.locator("mark")).to_have_text(["Über", "京大"])
    with page.expect_popup():
        page.get_by_role("link", name="Other").click()
    assert {"url": f"{server.url}/a", "title": "Other"} in [
        said["value"] for said in until(lambda: data("visit"))
    ]


@pytest.mark.soak
def test_why_expands_and_shows_the_stored_page(visit, server):
    server["/"] = "".join(f"<a href=/p/{n}>{n}</a>" for n in range(5))
    server["/p/*"] = lambda seen: f"<title>Page {seen.last}</title><h1>Part</h1><a href=../end>onward</a>"
    ifish("run", "web", "--seed", f"url={server.url}")
    page = visit("why")
    page.get_by_role("searchbox").fill(f"{server.url}/end")
    page.keyboard.press("Enter")
    pages = page.locator(".node.fact", has_text=re.compile(r"Page \d"))
    expect(pages).to_have_count(3)
    expect(page.locator(".node.seed")).to_have_count(1)
    press(page, "Show more of 2 further sources")
    expect(pages).to_have_count(5)
    press(page, "web/links")
    expect(page.locator("aside")).to_contain_text("onward")
    press(page, "Show the stored response")
    expect(page.frame_locator("iframe").get_by_role("link")).to_have_attribute("href", f"{server.url}/end")


@pytest.mark.soak
def test_answers_from_the_keyboard_change_the_run(visit, server):
    server["/Oslo"] = {"sky": "clear"}
    page = visit("questions", "run", write("asking.yaml", ASKING, url=server.url), "--serve")
    expect(page.locator(".badge")).to_have_text("3")
    expect(page.locator(".inbox li").first).to_be_focused()
    for key in ("ArrowDown", "1", "2", "2"):
        page.keyboard.press(key)
    expect(page.locator(".inbox li > p")).to_have_text(["Where does Bob live?"])
    page.keyboard.type("Oslo\n")
    expect(page.locator(".empty")).to_contain_text("No question is open")
    assert until(lambda: data("weather")) == ["clear"]


@pytest.mark.soak
def test_changes_and_rules(bookshop, visit):
    ifish("run", "--refresh")
    page = visit("changes")
    page.get_by_label("Type").select_option("book")
    expect(page.locator("tbody .chip")).to_have_count(2)
    expect(page.locator("tbody tr", has_text="changed")).to_contain_text("title: Volume 0 → Renamed")
    expect(page.locator("tbody tr", has_text="gone")).to_contain_text("Volume 1")
    go(page, "Rules")
    press(page, "library")
    expect(page.locator("pre")).to_have_text(re.compile(r"^library:\n  input: isbn.*year}}$", re.S))
    expect(page.locator("table").last).to_contain_text("403")
    page.get_by_role("link", name="Open in the workbench").click()
    expect(page.get_by_label("Source")).to_have_value(Path("shop.yaml").read_text())


@pytest.mark.soak
def test_the_workbench_checks_tries_and_loads(bookshop, visit):
    page = visit("workbench?spec=new")
    editor, spec = (
        page.get_by_label("Source"),
        "rules:\n  loud:\n    input: isbn\n    output: {type: code, vlue: 'x{{ input }}'}",
    )
    expect(page.locator(".fine")).to_be_visible()
    editor.fill(spec)
    expect(page.locator(".complaint").first).to_contain_text("Line 4")
    expect(page.locator(".mark").first).to_have_attribute("data-line", "4")
    go(page, "Rules")
    page.go_back()
    expect(editor).to_have_value(spec)
    editor.fill(spec.replace("vlue", "value"))
    expect(page.get_by_label("Rule")).to_have_value("loud")
    page.get_by_label("Value").fill("7")
    press(page, "Try")
    expect(page.locator(".result")).to_contain_text("x7")
    press(page, "Save and load")
    expect(page.get_by_label("Spec")).to_have_value("./new.yaml")
    assert "value" in Path("new.yaml").read_text()
    ifish("run")
    assert len(data("code")) == 60


@pytest.mark.soak
def test_topics_review_junk_and_lighthouses(visit, server):
    web = Subjects(server)
    tree = json.dumps({"Nature": {"Birds": web.urls["birds"][:3]}, "Boats": web.urls["boats"][:3]})
    ifish("run", write("t.yaml", f"use: [topics]\nseeds: [topic: {tree}]"), "--max-requests", 30)
    page = visit("topics?topic=Nature/Birds")
    expect(page.locator(".tree .grow")).to_have_text(["Boats", "Nature", "Birds", "Junk"])
    _, nature, birds, _ = page.locator(".tree .muted").all_inner_texts()
    assert int(nature) >= int(birds) > 0
    pages, features = (page.locator(".forest > .card").nth(n) for n in (1, 2))
    word, title = features.locator("li .grow").first.inner_text(), pages.locator("li .grow").last.inner_text()
    press(page, "Ban")
    pages.get_by_role("button", name="Junk").last.click()
    expect(pages.locator("del")).to_have_text(title)
    page.reload()
    expect(features.locator("del")).to_have_text(word)
    ifish("run", "--max-requests", 0)
    assert {"topic": "Nature/Birds", "feature": word, "status": "banned"} in data("topic-feature")
    page.locator(".tree button").last.click()
    expect(pages.locator("li .grow")).to_have_text([title])

    ifish("run", "--max-requests", 0, "--seed", "ban-feature=Bards: lute")
    expect(page.locator("main table")).to_contain_text("there is no topic 'Bards'")

    ifish("run", "advisors", *web.seeds("url", "bread"), "--max-requests", 40)
    page = visit("topics", "serve", "--fish", "advisors.fish")
    expect(page.locator(".lighthouses > li")).to_have_count(
        len(data("lighthouse", "--fish", "advisors.fish"))
    )
    expect(page.locator(".lighthouses .chip").first).to_be_visible()


def test_markup_in_found_data_stays_text(visit, server):
    markup = f"<img src={server.url}/loaded onerror=console.log(1)><script>console.log(2)</script>"
    server["/r"] = [{"title": markup, "url": "javascript:console.log(3)", markup: 1}]
    server["/"] = (
        f"<title>{markup}</title><link rel=stylesheet href=/loaded>{markup}<p onclick=console.log(4) style='background:url(/loaded)'>"
        "<a href=' javascript:console.log(5)'>bad</a><form action=/loaded><button>go</button></form><svg onload=console.log(6)></svg>"
    )
    spec = """
        use: [web]
        seeds: [url: $url]
        services: {s: {request: "$url/r", output: {type: item, json: "@"}}}
        rules:
          q: {input: item, ask: {text: "{{ input.title }} {{ input.url }}", choices: ["<b>"]}, output: {type: a, value: x}}
    """
    ifish("run", write("s.yaml", spec, url=server.url))
    page = visit("overview")
    address, bad = page.url.partition("#")[0], "main :is(img, script, b, a[href*='javascript'])"
    for view in (
        "overview",
        "findings?type=item",
        "findings?type=page&search=img",
        "questions",
        "changes",
        f"why?value={markup}",
    ):
        page.goto(f"{address}#/{view}")
        expect(page.locator(f".view.{view.partition('?')[0]}")).to_contain_text("<img src=")
        expect(page.locator(bad)).to_have_count(0)
    press(page, "web/page")
    press(page, "Show the stored response")
    stored = page.frame_locator("iframe")
    stored.get_by_text("bad").click()
    expect(stored.locator("img, script, a, form, svg, link, [style], [onclick]")).to_have_count(0)
    assert "/loaded" not in server.targets


@pytest.mark.soak
def test_an_empty_fish_on_a_german_phone_in_the_dark(visit):
    ifish("load", write("e.yaml", "description: Nothing yet"))
    page = visit("overview", locale="de-AT", color_scheme="dark", viewport={"width": 360, "height": 700})
    german = json.loads((ROOT / "ifish_lang/ui/static/messages/de.json").read_text())
    for view in ("screening", "topics"):  # These are not in the menu, but their addresses say how to begin.
        page.goto(f"{page.url.partition('#')[0]}#/{view}")
        expect(page.locator(f".view.{view} .empty").first).to_contain_text(f"ifish run {view[:6]}")
        assert page.evaluate("document.documentElement.scrollWidth") == 360
    for view in VIEWS:
        go(page, german[view.lower()])
        expect(page.locator(".empty, .editor").first).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") == 360
    dark = page.evaluate("getComputedStyle(document.body).color")
    page.get_by_label("Farben").select_option("light")
    page.get_by_label("Sprache").select_option("en")
    expect(page.locator("h1")).to_have_text("Rules")
    page.reload()
    expect(page.locator("h1")).to_have_text("Rules")
    assert page.evaluate("getComputedStyle(document.body).color") != dark
