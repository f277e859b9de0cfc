"""The markdown of a crawl, its export to a folder, and `show --search`."""

import json
import os
from pathlib import Path

import pytest
from documents import pdf
from hypothesis import given
from hypothesis import strategies as st
from support import data, ifish, reply, write

from ifish_lang import Fish
from ifish_lang.results.page_names import names_for


def page(text, *targets):
    return f"<title>T</title><nav>{''.join(f'<a href={t}>x</a>' for t in targets)}</nav><main><p>{text}"


def crawl(server, *flags, start="/"):
    return ifish("run", "web", "--seed", f"url={server.url}{start}", *flags)


def host_folder(server):
    return Path("out", server.url.removeprefix("http://").replace(":", "_"))


def files_in(folder):
    return {
        str(file.relative_to(folder)): file.read_text().rpartition("---\n\n")[2].strip()
        for file in folder.rglob("*")
        if file.is_file()
    }


@pytest.mark.store
def test_markdown_is_made_later_without_a_request_and_can_be_searched(server):
    server["/"] = page("Ants march", "a.txt", "b.md")
    server["/a.txt"] = reply("*Bees* fly", type="text/plain")
    server["/b.md"] = reply("# Bees", type="text/markdown")
    crawl(server)
    assert data("markdown") == []
    assert "--var markdown=true" in ifish("export", "out/", status=2).err
    assert ": 0 requests" in ifish("run", "--var", "markdown=true").err
    assert [row["text"] for row in data("markdown")] == ["# Bees", "Ants march", "\\*Bees\\* fly"]
    assert [row["title"] for row in data("markdown", "--search", "MARCH ant")] == ["T"]
    assert len(data("page", "--search", "bees", "--raw")) == 2
    assert "with these words" in ifish("show", "page", "--search", "wasps").err
    with Fish("web.fish") as fish:
        assert [row.data["text"] for row in fish.show("markdown", search='"bees fly"')] == ["\\*Bees\\* fly"]


@pytest.mark.store
@pytest.mark.parametrize("is_crawled", [False, True])
def test_a_want_gives_the_pages_of_its_seeds_and_the_var_gives_the_crawl(server, is_crawled):
    server["/"] = page("one", "a")
    server["/a"] = page("two", "b", "/")
    server["/b"] = page("three")
    if is_crawled:
        crawl(server)
    got = ifish(
        "get", "markdown", f"url={server.url}/", "--use", "web", "--fish", "web.fish", "--format", "jsonl"
    )
    assert [row["data"] for row in got.rows] == [{"url": f"{server.url}/", "title": "T", "text": "one"}]
    assert len(data("markdown")) == 1 and len(server.targets) == (3 if is_crawled else 1)
    ifish("run", "--seed", f"url={server.url}/", "--want", "markdown")
    assert len(data("markdown")) == 1 and len(server.targets) == (3 if is_crawled else 1)
    ifish("run", "--seed", f"url={server.url}/", "--var", "markdown=true")
    assert sorted(row["text"] for row in data("markdown")) == ["one", "three", "two"]
    assert server.targets == ["/", "/a", "/b"]
    server["/b"] = page("four", "c")
    server["/c"] = page("five")
    ifish("run", "--refresh", "--strict")
    assert sorted(row["text"] for row in data("markdown")) == ["five", "four", "one", "two"]
    assert len(ifish("get", "markdown", f"url={server.url}/", "--format", "jsonl").rows) == 1


def test_a_crawl_for_markdown_that_is_cut_short_says_what_to_give(server):
    server["/"] = page("one", "a")
    server["/a"] = page("two")
    said = crawl(server, "--var", "markdown=true", "--max-requests", "1").err
    assert "--max-requests none" in said
    assert "markdown is incomplete" in ifish("export", "out/").err
    ifish("run")
    assert ifish("export", "out/").err == "out/ has 2 pages: 1 written, 0 removed.\n"


def test_a_pdf_gives_its_text(server):
    server["/"] = reply(pdf("1. Ants", "http://a.test/"), type="application/pdf")
    crawl(server, "--var", "markdown=true")
    assert [row["text"] for row in data("markdown")] == ["1\\. Ants"]


@pytest.mark.parametrize("under", ["/v2/", "v2", "URL/v2", "/none, /v2"])
def test_a_crawl_stays_under_a_path(server, under):
    server["/v2/"] = page("", "a", "/v2?x", "/v20/", "/v1/a", "/", "/x/v2/")
    crawl(server, "--var", f"under={under.replace('URL', server.url)}", start="/v2/")
    assert sorted(server.targets) == ["/v2/", "/v2/a", "/v2?x"]


def test_a_second_export_follows_the_pages_and_spares_the_files_of_the_user(server):
    names = ["same", "changed", "edited", "old/gone", "gone-edited", "mine"]
    server["/"] = page("start", *names)
    for name in names:
        server[f"/{name}"] = page(name)
    crawl(server, "--var", "markdown=true")
    folder = host_folder(server)
    folder.mkdir(parents=True)
    (folder / "mine.md").write_text("my notes")
    assert "7 pages: 7 written" in ifish("export", "out/", "--type", "markdown").err
    assert (folder / "same.md").read_text() == f'---\nurl: "{server.url}/same"\ntitle: "T"\n---\n\nsame\n'
    (folder / "edited.md").write_text("my edit")
    (folder / "gone-edited.md").write_text("my other edit")
    server["/"] = page("start", "same", "changed", "edited", "mine", "same.html")
    server["/changed"] = page("new")
    server["/same.html"] = page("twin")
    ifish("run", "--refresh")
    assert "edited.md is not as an export wrote it" in ifish("export", "out").err
    second_name = {name: Path(names_for(f"{server.url}/{name}")[1]).name for name in (*names, "same.html")}
    assert files_in(folder) == {
        "index.md": "start",
        "same.md": "same",
        second_name["same.html"]: "twin",
        "changed.md": "new",
        "edited.md": "my edit",
        second_name["edited"]: "edited",
        "gone-edited.md": "my other edit",
        "mine.md": "my notes",
        second_name["mine"]: "mine",
    }
    assert not (folder / "old").exists()
    assert ifish("export", "out/").err == "out/ has 6 pages: 0 written, 0 removed.\n"


def fish_of(name, *urls):
    write(f"{name}.jsonl", "\n".join(json.dumps({"url": url, "text": url}) for url in urls))
    ifish("run", write(f"{name}.yaml", "types: {note: {key: url}}"), "--seeds", f"note={name}.jsonl")


def test_nothing_outside_the_folder_is_touched():
    fish_of("a", "http://h/link/a", "http://h/b", "http://h/B", "http://h/..%2f..%2fx", "../../y")
    Path("out/h").mkdir(parents=True)
    Path("elsewhere").mkdir()
    Path("out/h/link").symlink_to("../../elsewhere")
    Path("out/h/b.md").symlink_to("../../elsewhere/b.md")
    ifish("export", "out/", "--type", "note")
    assert not os.listdir("elsewhere")
    assert len({name.lower() for name in files_in(Path("out")) if name.endswith(".md")}) == 5
    ledger = Path("out/.ifish-export.json")
    entries = json.loads(ledger.read_text())
    name, (_, checksum, source) = entries.popitem()
    Path("out", name).rename("elsewhere/kept.md")
    ledger.write_text(json.dumps(entries | {"../elsewhere/kept.md": ["gone", checksum, source]}))
    ifish("export", "out/", "--type", "note")
    assert os.listdir("elsewhere") == ["kept.md"]


@pytest.mark.files
def test_two_fish_can_share_a_folder():
    for name in "ab":
        fish_of(name, f"http://h/{name}")
        ifish("export", "out/", "--type", "note", "--fish", f"{name}.fish")
    assert sorted(files_in(Path("out/h"))) == ["a.md", "b.md"]


def test_a_type_without_texts_is_refused(server):
    server["/"] = page("a")
    crawl(server)
    assert "a url and a text" in ifish("export", "out/", "--type", "page", status=2).err
    assert not Path("out").exists()


@pytest.mark.parametrize(
    ("url", "name"),
    [
        ("https://a.test/", "a.test/index.md"),
        ("https://u:p@a.test:8/v2/os.path.html", "a.test_8/v2/os.path.md"),
        ("https://a.test/caf%C3%A9/a.md/x?p=2&q", "a.test/café/a.md_/x_p=2_q.md"),
        ("https://a.test/.git/con.html", "a.test/_git/_con.md"),
        ("file:///home/me/a.pdf", "home/me/a.pdf.md"),
    ],
)
def test_a_name_mirrors_its_url(url, name):
    assert names_for(url)[0] == name


@given(
    st.lists(st.sampled_from(["/", "..", ".", "%2f", "%00", "\\", ":", "?", "é" * 200, "a", " "])).map(
        "".join
    )
)
def test_every_name_is_safe(path):
    for name in names_for(f"http://h/{path}"):
        assert len(name.encode()) < 700
        for part in name.split("/"):
            assert 0 < len(part.encode()) < 255 and part == part.strip(". ") and not set(part) & set("\0\\:?")
