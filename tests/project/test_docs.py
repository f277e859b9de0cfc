"""Runs the examples in the docs, and holds the docs against the commands, keys and names that exist.

A block whose first line is a comment with a file's name is saved as that file. In a console block, the
lines under a command must appear in what it prints, where … stands for anything.
"""

import importlib
import os
import re
import shlex
import subprocess
import sys
import threading
import time
from itertools import dropwhile, groupby
from pathlib import Path

import hy
import pytest
from support import COMMAND, ROOT, ifish, in_turn, mail_server, redirect, reply, until, write

import ifish_lang
from ifish_lang.cli.arguments import parse_arguments
from ifish_lang.cli.directories import serve_directories
from ifish_lang.lang.spec.library import bundled
from ifish_lang.lang.spec.schema import for_editors
from ifish_lang.lang.templates.filters import FUNCTIONS

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
EVERYTHING = "\n".join(page.read_text() for page in PAGES)


@pytest.fixture
def directories():
    with serve_directories(0) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()


def run_console(block, processes):
    for command, expected in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block, re.M):
        program, *words = shlex.split(command, comments=True)
        if program == "sleep":  # however slow the machine
            time.sleep(float(words[0]))
            until(lambda: not any(row["waiting"] for row in ifish("stats", "--format", "jsonl").rows))
        elif program in ("mkdir", "cd"):
            (os.mkdir if program == "mkdir" else os.chdir)(*words)
        elif words[-1] == "&":
            if words[0] != "demo":
                processes(*words[:-1]).stderr.readline()
        else:
            result = ifish(*words, status=None)
            assert result.status == 0 or expected, result.err
            for line in expected.splitlines():
                pattern = ".*".join(map(re.escape, line.split("…")))
                assert re.search(f"^{pattern}$", result.out + result.err, re.M), (
                    command,
                    result.out + result.err,
                )


# The example of a plug-in has to be installed, which test_plugins.py does.
@pytest.mark.parametrize("page", [p for p in PAGES if p.name != "plugins.md"], ids=lambda page: page.name)
def test_the_examples_work(page, directories, processes):
    text = page.read_text().replace("127.0.0.1:8642", directories)
    for language, block in re.findall(r"^```(\w+)\n(.*?)^```", text, re.M | re.S):
        named = re.match(r"(?:#|;;) (\S+\.\w+)\n", block)
        if named:
            write(named[1], block[named.end() :])
        if language == "console":
            run_console(block, processes)
        elif language == "python" or block.startswith(";; typed"):
            program = [sys.executable, *(["-m", "hy"] if language == "hy" else [])]
            subprocess.run([*program, write(f"example.{language[:2]}", block)], check=True)
        elif language in ("yaml", "hy"):
            assert (
                "warning"
                not in ifish("check", named[1] if named else write(f"example.{language}", block)).err
            )


def shell_commands(text):
    """Yields the words after `ifish` of each command in the sh blocks, also within a pipe or a list."""
    for block in re.findall(r"^ *```sh\n(.*?)^ *```", text, re.M | re.S):
        for line in block.replace("\\\n", " ").splitlines():
            lexer = shlex.shlex(re.sub(r" \d>", " >", line), posix=True, punctuation_chars=True)
            lexer.whitespace_split = True
            for _, group in groupby(lexer, lambda word: re.fullmatch(r"[;|&<>()]+", word) is None):
                words = list(dropwhile(re.compile(r"\w+=").match, group))
                if words and Path(words[0]).name == "ifish":
                    yield words[1:]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_commands_in_sh_blocks_are_well_formed(page):
    for words in shell_commands(page.read_text()):
        try:
            parse_arguments(words)
        except SystemExit as end:  # --help ends with 0
            assert end.code == 0, words


def test_commands_are_found_in_any_line_of_shell():
    block = "```sh\nA=1 ifish show 'a b' | head  # ifish no\ncd x && ifish run \\\n --stay 2> log\n```"
    assert list(shell_commands(block)) == [["show", "a b"], ["run", "--stay"]]


def run_against(server, host, text):
    """Runs an example that names a real host. A text block shows what the sh block before it prints."""
    printed = ""
    for language, block in re.findall(r"^```(\w+)\n(.*?)^```", text.replace(host, server.url), re.M | re.S):
        if language == "yaml":
            write(block.split()[1], block)
        elif language == "sh":
            printed = "".join(ifish(*shlex.split(line)[1:]).out for line in block.splitlines())
        else:
            assert re.fullmatch(".*".join(map(re.escape, block.split("…"))), printed, re.S), printed


def test_the_readme_ends_in_a_table_of_papers(server):
    def work(title, year, citations, **more):
        dated = {"title": [title], "issued": {"date-parts": [[year]]}}
        return {"message": dated | {"is-referenced-by-count": citations} | more}

    title = "Developing functional musculoskeletal tissues through hypoxia and so on"
    server["/works/10.1073*"] = work(title, 2014, 129, reference=[{"DOI": "10.1126/science.1222454"}])
    server["/works/10.1126*"] = work("A reference", 2012, 1)
    text = (ROOT / "README.md").read_text()
    run_against(server, "https://api.crossref.org", text[text.index("```yaml") :])
    assert "A reference" in ifish("show", "paper").out


def test_the_tracker_is_mirrored(server):
    def issue(number, title, state, *labels):
        return {"id": number, "title": title, "state": state, "labels": [{"name": name} for name in labels]}

    others = [issue(2, "Slow search", "open", "bug", "speed"), issue(3, "Typo", "open")]
    server["/issues"] = in_turn(
        [issue(1, "Crash on start", "open", "bug"), *others], [issue(1, "Crash on start", "closed", "bug")]
    )
    sections = (ROOT / "docs/guides/entities.md").read_text().split("\n## ")
    run_against(server, "https://example.org", next(text for text in sections if text.startswith("Mirror")))
    assert len(server.targets) == 2


def test_three_values_are_one_request(server):
    server["/works"] = {
        "results": [{"doi": "10.5555/C", "title": "Reeds"}, {"doi": "10.5555/a", "title": "Tides"}]
    }
    run_against(server, "https://api.example.org", (ROOT / "docs/guides/batches.md").read_text())
    assert len(server.targets) == 1


def test_the_shop_is_watched(server, monkeypatch):
    def catalogue(kettle):
        prices = {"Kettle": kettle, "Cup": "4,90 €", "Pot": "24,– €"}
        page = "".join(
            f"<li class=product data-sku={n}><h2>{n}</h2><b class=price>{p}</b>" for n, p in prices.items()
        )
        return lambda seen: page if "cookie" in seen.headers else redirect("/login")

    form = "<form method=post><input name=user><input name=password></form>"
    server["/login"] = lambda seen: (
        form if seen.method == "GET" else reply(status=303, Location="/", Set_Cookie="s=1")
    )
    server["/"], server["/catalogue"] = "Welcome", catalogue("1.299,00 €")
    text = (ROOT / "docs/guides/watching.md").read_text().replace("https://shop.example", server.url)
    blocks = {}
    for language, block in re.findall(r"^```(\w+)\n(.*?)^```", text, re.M | re.S):
        blocks.setdefault(language, []).append(block)

    def run(block):
        return [ifish(*shlex.split(line)[1:]).out for line in block.splitlines()][-1]

    with mail_server() as (url, mails):
        monkeypatch.chdir(Path(write("shop/shop.yaml", blocks["yaml"][0])).parent)
        write("secrets.env", re.sub("mailtos://[^']*", url, blocks["ini"][0]))
        with monkeypatch.context() as shell:
            for setting in shlex.split(Path("secrets.env").read_text()):
                shell.setenv(*setting.split("=", 1))
            run(blocks["sh"][0])
            server["/catalogue"] = catalogue("1.199,50 €")
            assert run(blocks["sh"][1]) == blocks["text"][0]
            run(re.search("ExecStart=(.*)", text)[1])
        server["/catalogue"] = "<h1>Back soon</h1>"
        job = blocks["crontab"][0].split(maxsplit=5)[5].replace("run shop.yaml", "run shop.yaml --refresh")
        job = job.replace('"$HOME/.local/bin/ifish"', shlex.join(COMMAND))
        subprocess.run(job, shell=True, check=True, env=os.environ | {"HOME": str(Path.cwd().parent)})
    assert ["trial" in mail["Subject"] for mail in mails] == [True, True, False, False]
    for mail, shown in zip(mails[2:], blocks["mail"], strict=True):
        pattern = ".*".join(map(re.escape, shown.strip().split("…")))
        assert re.fullmatch(pattern, f"Subject: {mail['Subject']}\n\n{mail.get_content().strip()}")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.M)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings
            ]


def test_every_key_filter_spec_and_public_name_is_documented():
    def keys(node):
        if isinstance(node, dict):
            yield from node.get("properties", ())
            for child in node.values():
                yield from keys(child)

    words = set(re.findall(r"[\w/-]+", " ".join(re.findall(r"`+([^`]+)`+", EVERYTHING))))
    macros = importlib.import_module("ifish_lang.dsl")._hy_macros
    for name in (*keys(for_editors()), *FUNCTIONS, *bundled(), *ifish_lang.__all__, *macros):
        assert name in words or hy.unmangle(name) in words, name


def test_the_architecture_names_only_files_that_exist():
    text = (ROOT / "docs/internals/architecture.md").read_text()
    paths = re.findall(r"`(\w+/[\w/]*\.py)`", text)
    assert paths
    assert not [
        path for path in paths if not (ROOT / path).exists() and not (ROOT / "ifish_lang" / path).exists()
    ]
