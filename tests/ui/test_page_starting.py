"""The five jobs, each from an empty folder with `ifish serve` as the only command, and what goes with them."""

import csv
import threading
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest
from pages import go, needs_chromium, press
from playwright.sync_api import expect
from support import data, ifish, reply, until, write

from ifish_lang.cli.directories import serve_directories

pytestmark = needs_chromium
MARKUP = "<img src=/loaded onerror=console.log(1)>"
TOKEN = "4f9c2e7a51d8b3c6e0aa"
NAMES = ["Kettle", "Lamp", "Mug", "Stool", "Vase", "Clock", "Bowl", "Chair", "Rug"]


def wares(numbers, prices=None, more=""):
    cards = "".join(
        f'<article><h3><a href="/ware/{n}">{NAMES[n]}</a></h3><p class="price">{(prices or {}).get(n, n + 10)}.50</p>'
        f'<p class="stock">{n * 7} left</p><img src="/pictures/{n}.png" alt="">'
        "</article>"
        for n in numbers
    )
    return f"<script src=/loaded></script>{MARKUP}<h1>Shop</h1><main>{cards}</main>{more}"


def begin(page, job):
    page.get_by_role("link", name=job).click()


def open_source(page, source):
    page.get_by_label("Address of the page").fill(source)
    page.keyboard.press("Enter")


def downloaded(page, name):
    with page.expect_download() as started:
        page.get_by_role("link", name=name).first.click()
    return Path(started.value.path()).read_text("utf-8-sig")


def downloaded_rows(page):
    return list(csv.DictReader(downloaded(page, "CSV").splitlines()))


def upload(page, **files):
    given = [{"name": name, "mimeType": "text/plain", "buffer": content} for name, content in files.items()]
    page.locator("input[type=file]").set_input_files(given)


def test_a_table_is_shaped_followed_and_downloaded(visit, server):
    # Nothing calls these links the next ones.
    server["/shop"] = wares(range(3), more='<a href="/about">Us</a> <a class="hop" href="/shop/b">Plonk</a>')
    server["/shop/b"] = wares(range(3, 6), more='<a class="hop" href="/shop/c">Plonk</a>')
    server["/shop/c"] = wares(range(6, 9))
    for n, name in enumerate(NAMES):
        server[f"/ware/{n}"] = (
            f"<h1>{name}</h1><dl><dt>Weight</dt><dd>{n + 1} kg</dd><dt>Maker</dt><dd>M{n}</dd></dl>"
        )
    page = visit("")
    expect(page.locator(".jobs strong")).to_have_text(
        ["Get a table from a page", "Fill in my list", "Watch a page", "Screen papers", "Use a bundled spec"]
    )
    begin(page, "Get a table")
    open_source(page, f"{server.url}/shop")
    expect(page.locator(".summary")).to_have_text("3 rows on 1 page.")
    sample = page.locator(".sample")
    expect(sample.locator("a, img, script, link, [href], [src], [style]")).to_have_count(0)
    press(page, "Drop all columns")
    sample.get_by_text("Lamp").click()
    sample.get_by_text("11.50").click()
    expect(page.locator(".lesson thead th")).to_have_text(["title", "price"])
    page.get_by_label("Name for title").fill("Product name")
    page.get_by_label("points at the next link").check()
    sample.get_by_text("Us").click()
    expect(page.locator(".remark")).to_contain_text("gave no further rows")
    sample.get_by_text("Plonk").click()
    expect(page.locator(".summary")).to_have_text("9 rows on 3 pages.")
    asked = len(server.targets)
    page.reload()
    expect(page.locator(".lesson thead th")).to_have_text(["Product name", "price"])
    assert len(server.targets) == asked
    page.get_by_label("Keep link").check()
    page.get_by_label("Follow each row").check()
    page.get_by_label("Keep maker").uncheck()
    page.get_by_label("Name for weight").fill("How heavy")
    page.get_by_label("Name of the table").fill("My wares")
    press(page, "Get the rows")
    expect(page.locator("tbody tr", has_text=" kg")).to_have_count(9)
    press(page, "Export")
    rows = {row["Product name"]: row for row in downloaded_rows(page)}
    assert {name: (row["price"], row["How heavy"]) for name, row in rows.items()} == {
        name: (f"{n + 10}.5", f"{n + 1} kg") for n, name in enumerate(NAMES)
    }
    assert not {"stock", "maker", "title"} & rows["Mug"].keys() and "/loaded" not in server.targets
    ifish("test", "my-wares.yaml")


@pytest.mark.soak
def test_a_page_behind_a_token_is_watched(visit, server):
    prices = {}
    server["/shop"] = lambda seen: (
        wares(range(4), prices)
        if seen.headers.get("authorization") == f"Bearer {TOKEN}"
        else reply("no", 401)
    )
    page = visit("")
    begin(page, "Watch a page")
    open_source(page, f"curl '{server.url}/shop' \\\n  -H 'Authorization: Bearer {TOKEN}'")
    expect(page.locator(".lesson")).to_contain_text("set IFISH_SECRET_TOKEN")
    assert TOKEN not in page.evaluate("location.href + JSON.stringify([sessionStorage, localStorage])")
    press(page, "Go on")
    page.get_by_label("Tell me when").select_option(label="a number falls")
    page.get_by_role("combobox", name="Field", exact=True).select_option("price")
    page.get_by_label("Ask again").select_option(label="every day")
    expect(page.locator("main")).to_contain_text("IFISH_SECRET_ALERTS")
    press(page, "Watch")
    expect(page.locator("h1")).to_have_text("Changes")
    expect(page.locator(".totals")).to_have_text("4 new")
    prices.update({1: 5, 2: 99})
    press(page, "Refresh")
    message = page.locator(".notified pre")
    expect(message).to_contain_text("Lamp")
    expect(message).not_to_contain_text("Mug")
    assert "every: 1d" in Path("shop.yaml").read_text()
    assert not [file for file in Path().rglob("*") if file.is_file() and TOKEN.encode() in file.read_bytes()]


def test_a_list_is_filled_in_through_a_search_form(visit, server):
    books = {"Austen": ["Emma", "Persuasion", "Sanditon"], "Brontë": ["Villette"]}

    def results(seen):
        author = parse_qs(urlsplit(seen.target).query)["q"][0]
        rows = "".join(
            f"<tr><td>{title}</td><td>18{len(title)}0</td></tr>" for title in books.get(author, ())
        )
        return f"<table><tr><th>Title</th><th>Year</th></tr>{rows}</table>"

    server["/"] = (
        '<form action="/search" role="search"><input type="search" name="q"><button>Search</button></form>'
    )
    server["/search*"] = results
    page = visit("")
    begin(page, "Fill in my list")
    sheet = f"My reading;\nShelf;Author's name\n{MARKUP};Austen\nb;Brontë\nc;Nobody\n"
    upload(page, **{"phones.csv": b"Ann,555-0100\nBen,555-0142\n"})
    expect(page.get_by_label("The first row is no header")).to_be_checked()
    expect(page.locator("input[type=file]")).to_have_value("")  # so that the same file can be chosen again
    upload(page, **{"../my list.csv": sheet.encode("cp1252")})
    expect(page.locator("main")).to_contain_text("this is not UTF-8")
    page.get_by_label("Encoding").select_option("cp1252")
    page.get_by_label("Column to look up").select_option(label="Author's name")
    open_source(page, server.url)
    expect(page.locator(".summary")).to_have_text("3 rows on 1 page.")
    press(page, "Fill in the list")
    expect(page.locator(".list tbody")).to_contain_text("Villette")
    expect(page.locator("tbody")).not_to_contain_text("waiting")
    rows = downloaded_rows(page)
    assert [(row["Shelf"], row["_status"]) for row in rows] == [
        (MARKUP, "found"),
        ("b", "found"),
        ("c", "nothing"),
    ]
    assert rows[1]["result.title"] == "Villette" and Path("uploads/my-list.csv").exists()


@pytest.mark.soak
def test_papers_are_uploaded_and_screened(visit):
    def ris(*titles):
        return "".join(
            f"TY  - JOUR\nAU  - Ash, A.\nTI  - {title}\nPY  - 2020\nER  -\n" for title in titles
        ).encode()

    page = visit("")
    begin(page, "Screen papers")
    upload(page, **{"a.ris": ris("Herons of the marsh", "Price of gravel"), "b.ris": ris("Price of gravel")})
    expect(page.locator(".lines li")).to_have_count(2)
    upload(page, **{"c.ris": b"No\npapers\n"})
    page.get_by_label("Words for what you look for").fill("herons")
    expect(page.locator(".lines li")).to_have_count(3)
    press(page, "Start screening")
    expect(page.locator(".lines .chip")).to_have_text(["added"] * 2)
    press(page, "Leave out c.ris")
    press(page, "Start screening")
    for _ in range(2):
        shown = page.locator(".paper h2").inner_text()
        page.keyboard.press("i" if "Herons" in shown else "e")
        expect(page.locator("main")).not_to_contain_text(shown)
    expect(page.locator(".desk")).to_contain_text("You have read 2 of 2 papers, and included 1.")
    included = downloaded(page, "RIS")
    assert "Herons of the marsh" in included and "gravel" not in included


@pytest.fixture
def directories():
    with serve_directories(0) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.soak
def test_a_bundled_spec_is_started_fills_a_list_while_it_runs_and_is_asked(visit, directories):
    page = visit("")
    begin(page, "Use a bundled spec")
    begin(page, "phonebook")
    page.get_by_label("Start from").select_option("number")
    page.get_by_label("Value").fill("555-0100")
    page.get_by_text("Settings").click()
    page.get_by_label("directories").fill(directories)
    press(page, "Start")
    expect(page.locator(".best")).to_contain_text("3 Sample Lane")
    go(page, "Start a job")
    begin(page, "Fill in my list")
    upload(page, **{"calls.csv": b"Day,Number\nMonday,555-0142\n"})
    page.get_by_label("Column to look up").select_option(label="Number")
    page.get_by_role("combobox", name="Spec").select_option(label="The specs that this fish has")
    page.get_by_label("Find for each row").select_option("address")
    press(page, "Fill in the list")
    expect(page.locator(".list tr", has_text="Monday")).to_contain_text("77 Placeholder Road")
    go(page, "Ask")
    page.get_by_label("I want").select_option("address")
    page.get_by_label("I have").select_option("name")
    page.get_by_label("Value").fill("Mary Major")
    press(page, "Show the plan")
    expect(page.locator(".summary")).to_have_text("Expected: 1 request, at a cost of 1.")
    assert "Mary Major" not in data("name")
    page.keyboard.press("Enter")
    expect(page.locator("section", has_text="The answer").last.locator("tbody tr")).to_have_count(1)


@pytest.mark.soak
def test_seeds_edits_and_trials_in_a_spec_that_is_served(visit, server):
    release = threading.Event()
    server["/w/*"] = lambda _: release.wait(60) and {}
    spec = """
        use: [identifiers]
        seeds: [doi: 10.1000/of-the-spec]
        services:
          lookup: {input: [doi, place], request: "$url/w/{{ input }}", output: {type: meaning, json: text}}
    """
    page = visit("findings?type=doi", "serve", write("s.yaml", spec, url=server.url))
    dialog = page.locator("dialog")

    def add(kind, value):
        dialog.get_by_label("Type").fill(kind)
        dialog.get_by_label("Value").fill(value)
        press(page, "Add")

    press(page, "Add a seed")
    add("doi", "not one")
    expect(dialog).to_contain_text("it should look like 10.1000/182")
    add("doi", "10.1000/mine")
    expect(page.locator("tbody tr")).to_have_count(2)
    expect(page.locator("tr", has=page.get_by_label("Remove the seed"))).to_contain_text(["10.1000/mine"])
    expect(page.get_by_label("Remove the seed")).to_have_count(1)
    press(page, "Add a seed")
    add("doi", "https://doi.org/10.1000/MINE")
    expect(dialog).to_contain_text("That is a seed already")
    add("place", "{town: Ulm}")
    expect(dialog).to_contain_text("is not JSON")
    add("place", '{"town": "Ulm"}')
    expect(dialog).to_have_count(0)
    assert data("place") == [{"town": "Ulm"}]

    go(page, "Workbench")
    editor = page.get_by_label("Source")
    expect(page.get_by_label("Rule")).to_have_value("lookup")
    edited = editor.input_value().replace("meaning", "sense")
    editor.fill(edited)
    press(page, "Discard edits")
    expect(editor).to_have_value(Path("s.yaml").read_text())
    press(page, "Undo")
    expect(editor).to_have_value(edited)
    page.get_by_label("Value").fill("10.1000/slow")
    press(page, "Try")
    until(lambda: page.wait_for_timeout(10) or server.targets)
    press(page, "Save and load")
    expect(page.locator(".toasts")).to_contain_text("saved and loaded")
    expect(page.locator(".result")).to_contain_text("Trying")
    press(page, "Cancel")
    expect(page.locator(".result")).to_have_text("The trial is cancelled.")
    release.set()


@pytest.mark.soak
def test_a_field_that_a_repair_leaves_is_settled_with_a_value(visit, server):
    def shop(names, base):
        row, title, maker, code = names.split()
        return "".join(
            f'<div class="{row}"><b class="{title}">{name}</b><u class="{maker}">By {name[::-1]}</u>'
            f'<i class="{code}">{base}{n}</i></div>'
            for n, name in enumerate(NAMES)
        )

    server["/"] = shop("ware name maker code", "old")
    spec = "{type: ware, css: .ware, fields: {name: .name, maker: .maker, code: .code}}"
    ifish("run", write("s.yaml", f"services: {{shop: {{request: '{server.url}/', output: {spec}}}}}"))
    server["/"] = shop("card label firm mark", "new")
    page = visit("rules")
    press(page, "Refresh")
    press(page, "Repair")
    page.get_by_label("A value of code").fill("new3")
    press(page, "Look again")
    expect(page.locator("dialog .before")).to_contain_text("old1")
    expect(page.locator("dialog .after")).to_contain_text("new1")
    page.locator("dialog .primary").click()
    until(lambda: {"name": "Lamp", "maker": "By pmaL", "code": "new1"} in data("ware"))


@pytest.mark.soak
def test_a_page_without_a_list_is_watched_as_a_whole(visit, server):
    server["/news"] = "<title>News</title><h1>Notice</h1><p>The office is open on Monday.</p>"
    page = visit("")
    begin(page, "Watch a page")
    open_source(page, f"{server.url}/news")
    expect(page.locator(".lesson tbody").first).to_contain_text("is open")
    press(page, "Go on")
    press(page, "Watch")
    expect(page.locator(".totals")).to_have_text("1 new")
    server["/news"] = "<title>News</title><h1>Notice</h1><p>The office is closed on Monday.</p>"
    press(page, "Refresh")
    expect(page.locator("tbody ins")).to_contain_text("closed")
