import json
from pathlib import Path

import pytest
from support import data, ifish, write

EXPORT = """<!DOCTYPE NETSCAPE-Bookmark-file-1>
<META HTTP-EQUIV="Content-Type" CONTENT="text/html; charset=UTF-8">
<H1>Bookmarks</H1>
<DL><p>
  <DT><H3 PERSONAL_TOOLBAR_FOLDER="true">Lesezeichenleiste</H3>
  <DL><p>
    <DT><A HREF="https://a.example/loose">Loose</A>
    <DT><H3>Vögel &amp; Co</H3>
    <DD>A description
    <DL><p>
      <DT><H3>Owls/Hawks</H3>
      <DL><p><DT><A HREF="https://a.example/owl?a=1&amp;b=2">Owl</A></DL><p>
      <DT><A HREF="https://a.example/bird">Bird</A>
      <DT><A HREF="javascript:void(0)">Tool</A>
    </DL><p>
  </DL><p>
  <DT><H3>Empty</H3>
  <DL><p><DT><A HREF="place:sort=8">Recent</A></DL><p>
</DL>
"""
SAFARI = EXPORT.replace(' PERSONAL_TOOLBAR_FOLDER="true">Lesezeichenleiste', " FOLDED>Favourites")
LOOSE, OWL, BIRD = (f"https://a.example/{path}" for path in ("loose", "owl?a=1&b=2", "bird"))


def bar(name, url):
    owls = {name: "Owls/Hawks", "children": [{url: OWL}]}
    birds = {name: "Vögel & Co", "children": [owls, {url: BIRD}, {url: "javascript:void(0)"}]}
    return {name: "toolbar", "children": [{url: LOOSE}, birds, {name: "Empty"}]}


CHROME = json.dumps({"roots": {"bookmark_bar": bar("name", "url"), "sync_transaction_version": "1"}})
TAGS = {"root": "tagsFolder", "children": [{"title": "tag", "children": [{"uri": OWL}]}]}
FIREFOX = json.dumps({"type": "text/x-moz-place-container", "children": [bar("title", "uri"), TAGS]})


def seeded(kind, text, status=0):
    Path("Bookmarks").write_text(text, encoding="utf-8")
    return ifish("run", write("s.yaml", "vars: {}"), "--seeds", f"{kind}=Bookmarks", status=status)


@pytest.mark.parametrize(
    "text",
    [EXPORT, SAFARI, "\ufeff" + EXPORT.replace("\n", "\r\n"), CHROME, FIREFOX],
    ids=["export", "safari", "windows", "chrome", "firefox"],
)
def test_every_browser_gives_the_same_addresses_and_topics(text):
    seeded("example", text)
    seeded("topic", text)
    assert data("example") == [BIRD, LOOSE, OWL]
    assert data("topic") == [
        {"name": "Vögel & Co", "examples": [BIRD]},
        {"name": "Vögel & Co/Owls-Hawks", "examples": [OWL]},
    ]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (CHROME[:-9], "not a whole bookmark file"),
        ("<!DOCTYPE NETSCAPE-Bookmark-file-1><DL></DL>", "no bookmarks of web pages"),
        (f'<DL><DT><A HREF="{OWL}">Owl</A></DL>', "no bookmarks in folders"),
    ],
)
def test_a_file_that_gives_nothing_says_why(text, complaint):
    assert complaint in seeded("topic", text, status=2).err
