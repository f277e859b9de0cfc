"""What the tests of the web page share. Any error on the browser's console fails a test."""

import shutil

import pytest
from playwright.sync_api import expect
from support import chromium, ifish, in_turn, reply, write

needs_chromium = pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on the PATH")
expect.set_options(timeout=30_000)

SHOP = """
types: {book: {key: [isbn]}}
seeds: [shelf: a]
services:
  shop:
    input: shelf
    request: "$url/shop/{{ input }}"
    output: {type: book, json: "@", fields: {isbn: {json: isbn, type: isbn}, title: title, year: year}}
  library:
    input: isbn
    when: "{{ input < '103' }}"
    request: "$url/library/{{ input }}"
    output: {type: book, fields: {isbn: isbn, year: year}}
"""


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def visit(browser, serve):
    contexts, complaints = [], []

    def open_page(view, *command, **options):
        contexts.append(browser.new_context(**options))
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: complaints.append(error.stack))
        page.on(
            "console", lambda said: "Failed to load resource" in said.text or complaints.append(said.text)
        )
        page.goto(f"{serve(*command)}#/{view}")
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not complaints


@pytest.fixture
def bookshop(server):
    books = [{"isbn": str(100 + n), "title": f"Volume {n}", "year": 2000 - n} for n in range(60)]
    server["/shop/a"] = in_turn(books, [books[0] | {"title": "Renamed"}, *books[2:]])
    server["/shop/b"] = [{"isbn": "900", "title": "Crème brûlée", "year": 2020}]
    server["/library/100"] = {"isbn": "100", "year": 1500}
    server["/library/102"] = reply("no entry", 403)
    ifish("run", write("shop.yaml", SHOP, url=server.url))


def go(page, view):
    page.locator("nav.views").get_by_role("link", name=view).click()
    expect(page.locator("[aria-busy=false] h1")).to_have_text(view)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).first.click()
