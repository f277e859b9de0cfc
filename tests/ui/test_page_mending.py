"""What a user of the page does when something has gone wrong: in a service, an answer, a spec or a seed."""

import itertools
import threading
import time
from pathlib import Path

import pytest
from pages import go, needs_chromium, press
from playwright.sync_api import expect
from support import data, ifish, in_turn, reply, until, write

from ifish_lang import Fish

pytestmark = needs_chromium
LOOKUP = """
seeds: [word: $words]
services:
  lookup: {input: word, request: "$url/w/{{ input }}", output: {type: meaning, json: text}}
"""
RATING = """
seeds: [n: $numbers]
rules:
  rate:
    input: n
    ask: {text: "Rate {{ input }}", choices: [0, 1, 2, 3, 4, 5]}
    output: {type: rating, value: "{{ body }}"}
"""
DRAWING_DURING_A_PRESS = """async (name) => {
    const drawing = (await import("/static/dom.js"))[name], order = [];
    dispatchEvent(new Event("pointerdown"));
    setTimeout(() => order.push("click") && dispatchEvent(new Event("click")));
    await drawing(() => null, () => order.push("draw"))();
    return order;
}"""


def answers():
    with Fish(next(Path().glob("*.fish"))) as fish:
        return [str(row["answer"]) for row in fish.answers()]


@pytest.mark.parametrize("running", [False, True], ids=["resting", "running"])
@pytest.mark.soak
def test_a_failure_is_retried_and_is_then_no_longer_red(visit, server, running):
    server["/w/a"] = in_turn(reply("no", 403), {"text": "first"})
    ifish("run", write("s.yaml", LOOKUP, url=server.url, words=["a"]), status=1)
    page = visit("rules", *(["run", "--serve"] if running else []))
    expect(page.locator(".troubles")).to_contain_text("answered 403")
    expect(page.locator("td.problem")).to_have_count(1)
    press(page, "Retry")
    expect(page.locator("main")).to_contain_text("Nothing has failed")
    expect(page.locator("td.problem")).to_have_count(0)
    assert data("meaning") == ["first"]


@pytest.mark.soak
def test_rules_tells_of_404s_and_of_a_host_that_wants_a_pause(visit, server):
    server["/w/*"] = reply("none", 404)
    ifish("run", write("s.yaml", LOOKUP, url=server.url, words=["a", "b"]))
    page = visit("rules")
    expect(page.locator(".troubles")).to_contain_text("had to skip 2 inputs")
    expect(page.locator(".troubles")).to_contain_text("answered 404")
    expect(page.locator("main")).not_to_contain_text("Nothing has failed")
    server["/w/*"] = reply("later", 429, Retry_After="3600")
    ifish("add", "word", "c", "d")
    press(page, "Run")
    expect(page.locator(".troubles")).to_contain_text("has asked for a pause")


def double_click(page, button):
    """Gives both clicks their times, which a busy machine would otherwise draw apart."""
    box, mouse, now = button.bounding_box(), page.context.new_cdp_session(page), time.time()
    place = {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2, "button": "left"}
    for count, kind in itertools.product((1, 2), ("mousePressed", "mouseReleased")):
        event = {"type": kind, "clickCount": count, "timestamp": now + count / 10}
        mouse.send("Input.dispatchMouseEvent", place | event)


@pytest.mark.soak
def test_a_view_is_drawn_only_after_a_click_and_shows_a_spec_that_was_edited_elsewhere(visit):
    ifish("run", write("s.yaml", "seeds: [word: a]"))
    page = visit("workbench")
    expect(page.get_by_label("Source")).to_have_value("seeds: [word: a]")
    write("s.yaml", "seeds: [word: b]")
    page.evaluate("dispatchEvent(new Event('focus'))")
    expect(page.get_by_label("Source")).to_have_value("seeds: [word: b]")
    for name in ("live", "leisurely"):
        assert page.evaluate(DRAWING_DURING_A_PRESS, name) == ["click", "draw"]


def test_a_double_click_answers_once_and_a_digit_is_its_own_key(visit):
    ifish("run", write("q.yaml", RATING, numbers=[1, 2, 3]))
    page = visit("questions")
    double_click(page, page.get_by_role("button", name="5", exact=True).first)
    expect(page.locator(".inbox li")).to_have_count(2)
    until(answers)
    page.keyboard.press("3")
    until(lambda: len(answers()) > 1)
    assert answers() == ["5", "3"]


@pytest.mark.soak
def test_an_answer_that_cannot_be_sent_stays_and_an_emptied_page_turns_back(visit):
    ifish("run", write("q.yaml", RATING, numbers=list(range(51))))
    page = visit("questions")
    press(page, "Next")
    expect(page.locator(".inbox li")).to_have_count(1)
    page.route("**/api/answer", lambda route: route.abort(), times=1)
    press(page, "4")
    expect(page.locator(".inbox li")).to_contain_text("The answer was not saved")
    press(page, "4")
    expect(page.locator(".inbox li")).to_have_count(50)
    assert until(answers) == ["4"]


@pytest.mark.soak
def test_a_link_works_while_the_first_view_is_still_loading(visit, bookshop):
    page = visit("rules")
    go(page, "Overview")
    page.route("**/api/overview*", lambda route: None, times=1)  # never answered
    page.reload()
    expect(page.locator("[aria-busy=true] h1")).to_have_text("Overview")
    go(page, "Findings")
    expect(page.locator("main")).to_contain_text("1–50 of 60")


@pytest.mark.soak
def test_pause_does_not_wait_for_a_trial_and_stops_the_pages_of_a_service(visit, server):
    release = threading.Event()
    server["/w/*"] = lambda _: release.wait(60) and {}
    server["/list*"] = lambda _: release.wait(60) and {"items": [len(server.targets)]}
    spec = """
        services:
          lookup: {input: word, request: "$url/w/{{ input }}", output: {type: meaning, json: text}}
          endless: {request: $url/list, paginate: {by: page, param: p, max-pages: 900}, output: {type: n, json: items}}
    """
    page = visit("workbench", "run", write("s.yaml", spec, url=server.url), "--serve")
    expect(page.get_by_label("Rule")).to_have_value("lookup")
    page.get_by_label("Value").fill("x")
    press(page, "Try")
    until(lambda: page.wait_for_timeout(10) or len(server.targets) == 2)
    press(page, "Pause")
    expect(page.locator(".state")).to_have_text("Paused")
    expect(page.locator(".result")).to_contain_text("Trying")
    release.set()
    expect(page.locator(".result")).to_contain_text("/w/x")
    assert len(server.targets) == 2
    press(page, "Resume")
    until(lambda: page.wait_for_timeout(10) or len(server.targets) > 2)


@pytest.mark.soak
def test_the_findings_of_a_renamed_service_can_be_retracted(visit, server):
    server["/w/a"] = {"text": "first"}
    ifish("run", write("s.yaml", LOOKUP, url=server.url, words=["a"]))
    page = visit("workbench")
    editor = page.get_by_label("Source")
    expect(page.get_by_label("Spec")).to_have_value("./s.yaml")
    editor.fill(editor.input_value().replace("lookup", "define").replace("meaning", "sense"))
    press(page, "Save and load")
    expect(page.locator("main")).to_contain_text("press Run")
    press(page, "Retract its findings")
    page.locator("dialog .primary").click()
    expect(page.locator(".troubles")).to_have_count(0)
    assert data("meaning") == []
    press(page, "Run it now")
    until(lambda: data("sense") == ["first"])


@pytest.mark.soak
def test_the_workbench_opens_without_a_fish_and_keeps_what_was_typed(visit, server):
    page = visit("workbench")
    editor, spec = page.get_by_label("Source"), LOOKUP.replace("$url", server.url).replace("$words", "[a]")
    editor.fill(spec + '  other: {input: word, request: "' + server.url + '", output: {type: x, json: y}}')
    page.get_by_label("File name").fill("mine.yaml")
    expect(page.get_by_label("Rule")).to_have_value("other")  # the one that was typed last
    go(page, "Rules")
    go(page, "Workbench")
    expect(page.get_by_label("File name")).to_have_value("mine.yaml")
    press(page, "Save and load")
    expect(page.get_by_label("Spec")).to_have_value("./mine.yaml")
    editor.fill("# an old draft")
    go(page, "Rules")
    ifish("load", write("mine.yaml", spec))
    go(page, "Workbench")
    expect(editor).to_have_value(spec.lstrip())
    press(page, "Show those edits")
    expect(editor).to_have_value("# an old draft")


@pytest.mark.soak
def test_a_mistyped_seed_is_asked_about_and_can_be_removed(bookshop, visit):
    page = visit("findings?type=qeury")
    for choice in ("Cancel", "Add it anyway"):
        if choice == "Cancel":
            press(page, "Add a seed")
            page.locator("dialog").get_by_label("Type").fill("qeury")
            page.locator("dialog").get_by_label("Value").fill("herons")
        press(page, "Add")
        expect(page.locator("dialog").last).to_contain_text("No rule takes the type “qeury”")
        assert "qeury" not in ifish("show").out
        press(page, choice)
    expect(page.locator("tbody")).to_contain_text("herons")
    press(page, "Remove the seed")
    press(page, "Remove")
    expect(page.locator("tbody")).to_have_count(0)
    assert data("qeury") == []


@pytest.mark.soak
def test_a_dialog_that_is_opened_before_the_first_view_stays(visit):
    page, held = visit("rules"), []
    go(page, "Overview")
    page.route("**/api/specs*", lambda route: held.append(route), times=1)
    page.reload()
    press(page, "Add a seed")
    expect(page.locator("dialog")).to_be_visible()
    until(lambda: page.wait_for_timeout(10) or held)
    held[0].continue_()
    expect(page.locator("[aria-busy=false] h1")).to_have_text("Overview")
    expect(page.locator("dialog")).to_be_visible()


def listing(css_class, *names):
    return "".join(f'<li><b class="{css_class}">{name}</b><i>new</i></li>' for name in names)


@pytest.mark.soak
@pytest.mark.parametrize("remedy", ["Repair", "Accept the change"])
def test_a_suspect_service_is_repaired_or_believed(visit, server, remedy):
    names = ["Kettle", "Lamp", "Mug", "Stool"]
    server["/"] = in_turn(listing("name", *names), listing("label", *names, "Vase"))
    ifish(
        "run",
        write(
            "s.yaml",
            "services:\n  shop:\n    request: $url/\n    output: {type: ware, css: b.name}\n",
            url=server.url,
        ),
    )
    page = visit("workbench")
    press(page, "Refresh")
    press(page, remedy)
    if remedy == "Repair":
        expect(page.locator("dialog .before td")).to_have_text(names)
        expect(page.locator("dialog .after td")).to_have_text([*names, "Vase"])
        expect(page.locator(".diff del")).to_contain_text("b.name")
        expect(page.locator(".diff ins")).to_contain_text("label")
    page.locator("dialog .primary").click()
    expect(page.locator(".troubles")).to_have_count(0)
    until(lambda: data("ware") == ([*names, "Vase"] if remedy == "Repair" else []))
    expect(page.get_by_label("Source")).to_have_value(Path("s.yaml").read_text())


@pytest.mark.soak
def test_a_site_that_was_down_is_retried_and_a_stopped_watch_says_so(visit, server):
    names = ["Kettle", "Lamp", "Mug"]
    server["/"] = in_turn(listing("name", *names), reply("", 404), listing("name", *names, "Vase"))
    spec = "services: {shop: {request: $url/, every: 1d, output: {type: ware, css: b.name}}}"
    ifish("run", write("s.yaml", spec, url=server.url))
    ifish("run", "--refresh", status=None)
    page = visit("changes")
    expect(page.locator(".stopped")).to_contain_text("Nothing is watched while the fish is not running.")
    press(page, "Run it now")
    expect(page.locator(".stopped")).to_be_hidden()
    go(page, "Sources")
    press(page, "Repair")
    press(page, "Retry")
    expect(page.locator(".source-list .chip")).to_have_text("complete")
    assert data("ware") == [*names, "Vase"]


@pytest.mark.soak
def test_a_refusal_goes_once_the_view_can_be_drawn(visit):
    ifish("run", write("s.yaml", "seeds: [word: a]"))
    page = visit("start")
    expect(page.locator(".jobs")).to_be_visible()
    page.route("**/api/findings*", lambda route: route.fulfill(status=503, json={"error": "It is locked."}))
    go(page, "Findings")
    expect(page.locator(".banner")).to_have_text("It is locked.")
    page.unroute("**/api/findings*")
    ifish("add", "word", "b")
    expect(page.locator("tbody tr")).to_have_count(2)
    expect(page.locator(".banner")).to_be_empty()
