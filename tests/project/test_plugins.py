"""Installs the manual's example of a plug-in, and uses ifish with broken plug-ins and with none."""

import os
import re
import shlex
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from pages import go, needs_chromium
from playwright.sync_api import expect
from support import COMMAND, ROOT, Result, write

from ifish_lang.cli.directories import serve_directories
from ifish_lang.core import hooks

PAGE = (ROOT / "docs/extending/plugins.md").read_text()


def ifish(*words, status=0):
    """Runs the command in a process of its own, since plug-ins are found once in each."""
    done = subprocess.run([*COMMAND, *words], capture_output=True, text=True)
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    return Result(done.returncode, done.stdout, done.stderr)


@pytest.fixture(scope="module")
def directories():
    with serve_directories(0) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture(scope="module")
def installed(tmp_path_factory, directories):
    folder = tmp_path_factory.mktemp("plugin")
    for name, text in re.findall(r"^```\w+\n# (ifish-callers/\S+)\n(.*?)^```", PAGE, re.M | re.S):
        write(folder / name, text.replace("127.0.0.1:8642", directories))
    offline = ["--no-index", "--no-deps", "--no-build-isolation", "--disable-pip-version-check"]
    target = folder / "site"
    pip = [sys.executable, "-m", "pip", "install", "--quiet", *offline, "--target", target]
    subprocess.run([*pip, folder / "ifish-callers"], check=True)
    return target


@pytest.fixture
def example(installed, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(installed), prepend=os.pathsep)


@pytest.fixture
def add_plugin(monkeypatch):
    """Puts a module on the path, with the files by which an installed package announces it."""
    monkeypatch.setenv("PYTHONPATH", str(Path("site").resolve()), prepend=os.pathsep)

    def add(name, code):
        write(f"site/{name}.py", f"from ifish_lang.plugin import *\n{code}\n")
        write(f"site/{name}-1.dist-info/METADATA", f"Name: {name}\nVersion: 1\n")
        write(f"site/{name}-1.dist-info/entry_points.txt", f"[ifish]\n{name} = {name}\n")

    return add


def hook(name, answer):
    return f"@hookimpl\ndef {name}():\n    return {answer}"


def test_the_example_does_what_the_page_shows(example, directories, monkeypatch):
    text = PAGE.replace("127.0.0.1:8642", directories)
    commands = re.findall(r"^\$ ifish (.*[^&\n])\n((?:[^$`].*\n)+)", text, re.M)
    assert [command.split()[0] for command, _ in commands] == ["run", "who", "export", "list"]
    for command, expected in commands:
        result = ifish(*shlex.split(command))
        for line in expected.splitlines():
            pattern = ".*".join(map(re.escape, line.split("…")))
            assert re.search(f"^{pattern}$", result.out + result.err, re.M), result
    assert "List the people who have a number." in ifish("--help").out

    monkeypatch.setenv("IFISH_PLUGINS_OFF", "callers")
    assert re.search(r"^callers .* off", ifish("list", "--plugins").out, re.M)
    assert "IFISH_PLUGINS_OFF" in ifish("run", status=2).err
    assert "John Doe" in ifish("show", "caller").out


def test_the_judge_on_the_page_merges_companies_and_asks_about_another_town(add_plugin):
    code = re.search(r"### Judges\n.*?```py\n(.*?)```", PAGE, re.S)[1]
    add_plugin("companies", code + hook("judges", '{"companies": Companies()}'))
    write("firms.csv", "name,town,vat\nPond Ltd,Ely,GB1\nPond,Ely,\nReed Ltd,Ely,GB2\nReed,Rye,")
    ran = ifish("run", write("s.yaml", "types: {company: {key: vat}}"), "--seeds", "company=firms.csv")
    assert "4 read, 3 kept, 1 duplicate" in ran.err and "1 question" in ran.err


@pytest.mark.soak
@needs_chromium
def test_the_view_on_the_page_shows_the_route_of_the_example(example, add_plugin, visit):
    write("static/callers.js", re.search(r"```js\n(.*?)```", PAGE, re.S)[1])
    write("static/messages/en.json", '{"callers": "Callers"}')
    write("static/faulty.js", "export default function (")
    views = '{name: View("static", specs=["callers"]) for name in ("callers", "faulty")}'
    add_plugin("viewer", f"from ifish_lang.plugin.views import View\n{hook('views', views)}")
    ifish("run", "callers", "--seed", "number=555-0100")
    page = visit("faulty", locale="de")
    expect(page.locator("main")).to_contain_text("faulty.js: SyntaxError")
    page.get_by_role("link", name="Callers", exact=True).click()
    expect(page.locator(".view.callers")).to_contain_text("John Doe")
    go(page, "Regeln")


def test_every_hook_and_public_module_is_on_the_page():
    for name in [name for name, value in vars(hooks).items() if hasattr(value, "ifish_spec")]:
        assert f"\n| `{name}` |" in PAGE
    for path in ROOT.glob("ifish_lang/plugin/[a-z]*.py"):
        assert f"`plugin.{path.stem}`" in PAGE


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("import no_such_library", "no_such_library"),
        (hook("filter", "{}"), "unknown hook 'filter'"),
        (hook("spec_folders", "1 / 0"), "ZeroDivisionError"),
        (hook("spec_folders", "['nowhere']"), "nowhere"),
    ],
    ids=["import", "misspelt", "raises", "folder"],
)
@pytest.mark.soak
def test_a_broken_plugin_is_named_and_can_be_switched_off(add_plugin, monkeypatch, code, cause):
    add_plugin("faulty", code)
    said = ifish("list", status=1).err
    assert "the plug-in 'faulty'" in said
    assert cause in said
    monkeypatch.setenv("IFISH_PLUGINS_OFF", "faulty")
    assert "phonebook" in ifish("list").out


@pytest.mark.parametrize(
    ("code", "words", "named"),
    [
        (hook("filters", "{'initials': str}"), ["check", "callers"], ["'callers'", "'initials'"]),
        (hook("spec_folders", "['specs']"), ["check", "callers"], ["'callers'"]),
        (
            hook("operations", "by_name(Operation('show', 'Show.', print, command=Command()))"),
            ["--help"],
            ["'show'"],
        ),
    ],
    ids=["filter", "spec", "command"],
)
def test_a_clash_is_an_error_that_names_both_sides(example, add_plugin, code, words, named):
    write("specs/callers.yaml", "description: Another")
    add_plugin("rival", code)
    said = ifish(*words, status=1).err
    for name in ("'rival'", *named):
        assert name in said


def test_a_format_or_view_that_cannot_be_loaded_names_its_plugin(add_plugin):
    formats = hook("export_formats", "{'odd': ExportFormat('no_such_library:write')}")
    add_plugin("faulty", f"{formats}\n{hook('views', {'odd': 1})}")
    ifish("run", write("s.yaml", "seeds: [a: x]"))
    for words in (["export", "--format", "odd", "--type", "a"], ["serve"], ["run", "--serve"]):
        result = ifish(*words, status=1)
        assert "the plug-in 'faulty'" in result.err
        assert not result.out


def test_the_phone_book_and_a_crawl_run_without_any_plugin(directories, server, monkeypatch):
    monkeypatch.setenv("IFISH_PLUGINS_OFF", "all")
    ifish("run", "phonebook", "--var", f"directories=http://{directories}", "--seed", "number=555-0100")
    assert "3 Sample Lane" in ifish("show", "address").out
    server["/"] = '<title>Pond</title><a href="/heron">Heron</a>'
    server["/heron"] = "<title>Herons wait</title>"
    ifish("run", "web", "--seed", f"url={server.url}")
    assert "Herons wait" in ifish("show", "page", "--fish", "web.fish").out
    assert "IFISH_PLUGINS_OFF" in ifish("sql", "from page", "--fish", "web.fish", status=2).err
