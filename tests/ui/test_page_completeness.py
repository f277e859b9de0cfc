"""Each view of the page says if what it shows is incomplete."""

import json
from pathlib import Path

import pytest
from pages import needs_chromium, press
from playwright.sync_api import expect
from support import ifish, write

pytestmark = needs_chromium
NAMES = 'services: {look: {input: id, request: "$url/{{ input }}", output: {type: name, json: name}}}'
VIEWS = (
    "overview",
    "findings?type=name",
    'list?types=["name"]',
    "sql?query=from name",
    "changes",
    "why?value=n1",
    "rules",
)


def half_run(server):
    server["/*"] = lambda seen: {"name": f"n{seen.last}"}
    write("ids.txt", "1\n\n2\n3\n")
    ifish("run", write("s.yaml", NAMES, url=server.url), "--seeds", "id=ids.txt", "--max-requests", 1)


def test_every_view_says_it_until_the_work_is_done(visit, server):
    half_run(server)
    page = visit("findings?type=id")
    expect(page.locator("tbody tr")).to_have_count(3)
    expect(page.locator(".incomplete")).to_have_count(0)
    for view in VIEWS:
        page.evaluate("view => location.hash = `#/${view}`", view)
        note = page.locator(f".view.{view.partition('?')[0]} .incomplete")
        expect(note).to_contain_text("The type name is incomplete.")
        expect(note).to_contain_text("look has 2 inputs waiting.")
    expect(page.locator("main")).not_to_contain_text("Nothing has failed")
    press(page, "Run")
    expect(page.locator("main")).to_contain_text("Nothing has failed")
    expect(page.locator(".incomplete")).to_have_count(0)


@pytest.mark.soak
def test_it_is_said_in_german(visit, server):
    half_run(server)
    note = visit("findings?type=name", locale="de").locator(".incomplete")
    expect(note).to_contain_text("Der Typ name ist unvollständig.")
    expect(note).to_contain_text("look hat noch 2 Eingaben zu bearbeiten.")


@pytest.mark.soak
def test_equal_rows_show_their_count_and_are_repeated_in_a_download(visit):
    write("costs.json", json.dumps([{"what": "Bus"}, {"what": "Bus"}, {"what": "Tea"}]))
    ifish("run", write("s.yaml", "types: {cost: {}}"), "--seeds", "cost=costs.json")
    page = visit("findings?type=cost")
    expect(page.locator("td[data-label=Count]")).to_have_text(["2 ×", ""])
    press(page, "Export")
    with page.expect_download() as download:
        page.get_by_role("link", name="CSV").click()
    assert Path(download.value.path()).read_text().count("Bus") == 2
