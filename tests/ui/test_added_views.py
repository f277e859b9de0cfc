"""The views that plug-ins add to the web page."""

import json
import re
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from pages import go, needs_chromium, press
from playwright.sync_api import expect
from support import ROOT, forget_plugins, ifish, write

from ifish_lang.ui.added_views import added_views

OWN = ROOT / "ifish_lang/ui/static"
FOLDERS = sorted(ROOT.glob("ifish_lang/plugins/*/static"))
PAPER = "seeds: [article: {title: Tides, doi: 10.1/a}]"


def scripts(folder):
    return "".join(path.read_text() for path in folder.rglob("*.js"))


@pytest.mark.soak
@needs_chromium
def test_a_view_comes_and_goes_with_its_spec(visit):
    ifish("run", write("s.yaml", PAPER))
    page = visit("findings")
    menu = page.locator("nav.views a")
    expect(page.locator("nav.parts a").last).to_have_text("SQL")
    expect(menu).to_have_count(10)
    ifish("load", "screen", "--fish", "s.fish")
    go(page, "Screening")
    expect(page.locator(".desk")).to_have_css("display", "grid")
    expect(menu).to_have_count(11)
    ifish("unload", "screen", "--fish", "s.fish")
    expect(menu).to_have_count(10)
    go(page, "Findings")
    press(page, "Export")
    expect(page.locator("dialog").get_by_role("link", name="BibTeX")).to_be_visible()


@needs_chromium
def test_the_page_works_without_plugins(visit, monkeypatch):
    monkeypatch.setenv("IFISH_PLUGINS_OFF", "all")
    forget_plugins()
    ifish("run", write("s.yaml", PAPER))
    page = visit("findings")
    expect(page.locator("main table")).to_contain_text("Tides")
    expect(page.locator("nav.parts a")).to_have_count(2)
    press(page, "Export")
    expect(page.locator("dialog").get_by_role("link", name="CSV")).to_be_visible()
    expect(page.locator("dialog").get_by_role("link", name="BibTeX")).to_have_count(0)
    page.keyboard.press("Escape")
    go(page, "Changes")
    expect(page.locator(".banner")).to_be_empty()


def test_only_the_folder_of_a_view_is_served_and_with_the_same_checks(serve):
    ifish("run", write("s.yaml", PAPER))
    place = urlsplit(serve()).netloc

    def ask(path, **headers):
        connection = HTTPConnection(place)
        connection.request("GET", f"/static/plugins/sql/{path}", headers=headers)
        response = connection.getresponse()
        connection.close()
        return response

    script = ask("sql.js")
    assert script.status == 200
    assert "default-src 'none'" in script.headers["Content-Security-Policy"]
    assert ask("sql.js", Host="example.org").status == 403
    for path in ("", "../__init__.py", "%2e%2e/__init__.py", "..%2f__init__.py"):
        assert ask(path).status in (401, 403, 404)


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.parent.name)
def test_a_plugin_has_its_messages_in_every_language(folder):
    def blanks(path):
        messages = json.loads(Path(path).read_text())
        return {key: set(re.findall(r"\{\w+\}", json.dumps(text))) for key, text in messages.items()}

    english = blanks(folder / "messages/en.json")
    for catalogue in OWN.glob("messages/*.json"):
        assert blanks(folder / "messages" / catalogue.name) == english
    used = set(re.findall(r'\b(?:t|empty|heading)\("([\w.]+)"', scripts(folder)))
    assert used <= english.keys() | blanks(OWN / "messages/en.json").keys()


def test_the_page_itself_names_no_added_view():
    text = "".join(path.read_text() for path in OWN.rglob("*.*"))
    assert len(added_views()) >= 5
    assert not re.findall(rf"\b(?:{'|'.join(added_views())})\b", text)
