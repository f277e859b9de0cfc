"""Pages, downloads and robots.txt as servers really send them."""

import pytest
from documents import pdf
from support import data, failures, ifish, reply, service


@pytest.mark.parametrize(
    ("page", "selector", "expected"),
    [
        ("<a href=x><table><tr><td><b>1</b></td></tr></table></a>", "a b", ["1"]),
        ("<font>" * 2100 + "<a>1</a>", "a", ["1"]),
        ("<h2><p>1</p></h2><p>a<wbr><b>2</b>", "h2 > p, p > b", ["1", "2"]),
        ("<p @click=x :a='\x01' \"b=1>1<x:y>2</x:y><!-- a -- b -->", "p", ["12"]),
        ("<template><i>1</i></template>", "template i", ["1"]),
        ("<p>Garten&shy;teich<p>Gartenteich<p>Garten\u200bteich", "p", ["Gartenteich"]),
        ("<p>cafe\u0301<p>café", "p", ["café"]),
    ],
    ids=range(7),
)
def test_selectors_see_what_a_browser_shows(server, page, selector, expected):
    server["/r"] = page
    service(server, {"type": "t", "css": selector})
    assert data("t") == expected


@pytest.mark.parametrize(
    "script", ['{"n": "a\nb"}', '//<![CDATA[\n{"n": "a\\nb"}\n//]]>', '<!--{"n": "a\\nb"};-->']
)
def test_json_in_a_script(server, script):
    server["/r"] = f"<script>{script}</script>"
    service(server, {"type": "t", "css": "script", "json": "n"})
    assert data("t") == ["a\nb"]


def test_json_in_a_script_that_cannot_be_read_is_counted(server):
    server["/r"] = '<script>{"n": "a" "b"}</script>'
    service(server, {"type": "t", "css": "script", "fields": {"n": {"json": "n"}}})
    assert [(failure["kind"], failure["type"]) for failure in failures()] == [("invalid", "JSON")]


def test_a_download_is_known_by_its_file_name(server):
    server["/get"] = reply(
        pdf("Some words", "/x"),
        type="application/octet-stream",
        Content_Disposition='attachment; filename="b.PDF"',
    )
    ifish("run", "web", "--seed", f"url={server.url}/get?id=7", "--var", "follow-links=false")
    assert data("page", "--text")[0]["text"]


@pytest.mark.parametrize(("group", "fetched"), [("ifi", True), ("ifish-news", True), ("IFish/1.0", False)])
def test_a_group_of_robots_txt_is_ours_by_its_whole_token(server, group, fetched):
    server["/robots.txt"], server["/"] = (
        reply(f"User-agent: {group}\nDisallow: /", type="text/plain"),
        "Hello",
    )
    ifish("run", "web", "--seed", f"url={server.url}/")
    assert bool(server.targets) == fetched
