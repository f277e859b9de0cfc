import csv
import io
import json
import os
import pty
import subprocess
import sys
from pathlib import Path

import pytest
from support import data, ifish, rows, spawn, write

from ifish_lang import Fish, emit


def test_the_demo_shows_two_sources_and_leaves_nothing_behind():
    out = ifish("demo").out
    assert "city/names white/names" in out and "(seed)" in out and "To try next" in out
    assert not os.listdir()


@pytest.mark.files
def test_a_pattern_that_python_may_some_day_read_otherwise_works_without_a_warning():
    spec = """
        types:
          code: {pattern: "[[a]"}
          part: {schema: {pattern: "[[b]"}}
        rules:
          parts: {input: code, output: {type: part, regex: "[[b]+"}}
          rests: {input: code, output: {type: rest, value: "{{ input | regex_replace('[[a&&b]', '') }}"}}
    """
    run = spawn("run", write("s.yaml", spec), "--seed", "code=a[bc")
    assert "Warning" not in run.communicate()[1]
    assert (data("part"), data("rest")) == (["[b"], ["c"])


@pytest.mark.files
def test_help_and_reading_import_nothing_heavy():
    Fish("f.fish").close()
    for words, forbidden in ((["--help"], {"sqlite3", "rich"}), (["show"], {"asyncio", "ada_url"})):
        done = subprocess.run(
            [sys.executable, "-X", "importtime", "-m", "ifish_lang", *words], capture_output=True, text=True
        )
        imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
        assert done.returncode == 0 and not imported & ({"aiohttp", "hy", "jinja2", "jsonschema"} | forbidden)


@pytest.mark.parametrize(
    ("words", "hint"),
    [
        (["shwo"], "'show'?"),
        (["show"], "no *.fish"),
        (["show", "--fish", "no.fish"], "no fish at"),
        (["run", "no.yaml"], "No such file"),
        (["run", "phonebok"], "'phonebook'?"),
        (["run", "phonebook", "--seed", "555"], "needs a name"),
        (["run", "phonebook", "--max-requests", "many"], "whole number"),
        (["run", "phonebook", "--max-request", "1"], "'--max-requests'?"),
        (["run", "phonebook", "--concurrency", "0"], "from 1"),
        (["run", "phonebook", "--for", "soon"], "10m"),
        (["run", "papers", "--seed", "doi=junk"], "not a valid doi"),
    ],
)
def test_a_wrong_call_exits_with_2_and_leaves_no_file(words, hint):
    assert hint in ifish(*words, status=2).err
    assert not os.listdir()


def test_several_fish_need_a_choice_and_typos_get_hints():
    spec = write("s.yaml", "rules: {r: {input: name, output: {type: copy, json: '@'}}}")
    assert "--seed TYPE=VALUE" in ifish("run", spec).err
    assert "'name'?" in ifish("run", spec, "--seed", "nmae=x").err
    assert "'copy'?" in ifish("show", "copys").err
    ifish("run", spec, "--fish", "t.fish")
    assert "s.fish, t.fish" in ifish("show", status=2).err


NAMES = ["Doe, John", "Zoë 01234"]


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("s.txt", "\ufeffDoe, John\r\n\r\n  Zoë 01234  \r\n"),
        ("s.txt", "Name\rDoe, John\rZoë 01234"),
        ("s.txt", "id\tname\n1\tDoe, John\n2\tZoë 01234\n"),
        ("s.csv", 'Zoë 01234\n"Doe, John"\n'),
        ("s.csv", "Names\nDoe, John\nZoë 01234\n"),
        ("s.csv", '\ufeffid,NAME\r\n1,"Doe, John"\r\n,\r\n2,Zoë 01234\r\n'),
        ("s.csv", "My list;;\n;;\nid; Name ;note\n1;Doe, John;x\n2;Zoë 01234\n"),
        ("s.csv", "sep=;\nid;name\n1;Doe, John\n2;Zoë 01234\n"),
        ("s.csv", 'id,Full name\n1,"Doe, John"\n2,Zoë 01234\n'),
        ("s.csv:who", "id|who\n1|Doe, John\n2|Zoë 01234\n"),
        ("s.csv:2", "1;Doe, John\n2;Zoë 01234\n"),
    ],
)
def test_seed_files_as_people_save_them(file, text):
    Path(file.partition(":")[0]).write_bytes(text.encode())
    ifish("run", write("s.yaml", ""), "--seeds", f"name={file}")
    assert data("name") == NAMES


@pytest.mark.parametrize(
    ("content", "hint"),
    [
        (b"id,who\n1,x\n", "s.csv:COLUMN"),
        (b"Phone\n555-0100\n", "looks like a header"),
        ("name\nZoë".encode("cp1252"), "s.csv:2: this is not UTF-8"),
        ("name\nZoe".encode("utf-16-le"), "--encoding utf-16"),
        (b'name\n"a\nb\nc\n', "quote is left open"),
        (b"\n", "no seeds"),
    ],
)
def test_an_ambiguous_seed_file_names_the_cause(content, hint):
    Path("s.csv").write_bytes(content)
    assert hint in ifish("run", write("s.yaml", ""), "--seeds", "name=s.csv", status=2).err


def test_found_text_stays_text_in_spreadsheets_and_terminals():
    nasty = ["=1+1", "+1", "-x", "@a", "\t=b", " =c", "\x1b[2J\x9b[red]x[/red]"]
    with Fish("f.fish") as fish:
        fish.add("t", *nasty)
        fish.add("r", {"=h": -5, "id": "own"}, {"later": [1]})
    cells = [row["t"] for row in csv.DictReader(io.StringIO(ifish("show", "t", "--format", "csv").out))]
    assert cells[:6] == ["'" + text for text in nasty[:6]]
    assert ifish("show", "r", "--format", "csv").out.splitlines()[:2] == [
        "id,'=h,data.id,later,interest,depth,sources",
        "8,-5,own,,1.0,0,seed",
    ]
    for words in (
        ["show", "t"],
        ["show", "t", "--format", "csv"],
        ["show", "t", "--format", "jsonl"],
        ["why", "--id", 7],
    ):
        out = ifish(*words).out
        assert "\x1b" not in out and "\x9b" not in out and "[red]x" in out
    assert [row["data"] for row in rows("t")] == nasty


def test_only_tables_are_limited_by_default():
    with Fish("f.fish") as fish:
        fish.add("n", *range(70))
    table = ifish("show", "n")
    assert len(table.out.splitlines()) == 51 and "--limit" in table.err
    assert (len(rows("n")), len(rows("n", "--limit", 3))) == (70, 3)


@pytest.mark.store
def test_why_stays_short_on_cycles_long_chains_and_thousands_of_sources():
    with Fish("f.fish") as fish:

        @fish.rule("n")
        def ring(chunk):
            emit("n", (chunk.data + 1) % 3000)
            emit("n", max(0, chunk.data - 1))
            emit("hub", "popular")

        fish.run(seeds=[("n", 0)], max_steps=None)
    for value, remark in (("popular", "2,990 more"), ("2999", "more steps"), ("1", "see above")):
        out = ifish("why", value).out
        assert remark in out and "seed" in out and len(out.splitlines()) < 300
    graph = json.loads(ifish("why", "popular", "--format", "json", "--all").out)
    assert len(graph["facts"]) == 3001 and len(graph["links"]) == 9001
    assert ifish("why", "1", "--format", "dot").out.startswith("digraph")
    assert "knows no 'pop'" in ifish("why", "pop", status=2).err


def test_progress_is_live_on_a_terminal_only(server):
    server["/r"] = lambda _: server.closing.wait(1.2) or {}
    write("s.yaml", "services: {s: {request: $url/r, output: {type: a, json: a}}}", url=server.url)
    master, terminal = pty.openpty()
    subprocess.run([sys.executable, "-m", "ifish_lang", "run", "s.yaml"], stderr=terminal, check=True)
    assert b"\r\x1b[K" in (shown := os.read(master, 65536)) and b"1 running" in shown
    assert "\x1b" not in spawn("run", "--refresh").communicate()[1]


def test_a_seed_is_text_unless_it_is_marked_as_json():
    ifish("run", write("s.yaml", ""), "--seed", 'a={"n": 1}', "--seed", 'b:={"n": 1}')
    assert (data("a"), data("b")) == (['{"n": 1}'], [{"n": 1}])
