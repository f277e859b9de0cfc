"""Pages, identifiers and files as they really come."""

import pytest
from documents import pdf
from support import data, failures, ifish, reply, service, write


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


@pytest.mark.parametrize(
    ("kind", "normal", "pasted"),
    [
        ("doi", "10.5555/pond.7", ["doi:10.5555/pond.7.", "10.5555/pond.7,", "(DOI 10.5555/Pond.7).", "<https://doi.org/10.5555%2Fpond.7?via=x>", "“10.5555/po\u200bnd.7”"]),
        ("doi", "10.5555/s1-2(20)", ["10.5555/S1–2(20)", "(10.5555/s1-2(20));", "https://doi.org/10.5555/s1-2%2820%29"]),
        ("arxiv", "1901.00001", ["arXiv:1901.00001v2 [cs.LG].", "(arXiv 1901.00001),"]),
        ("pmid", "17", ["PMID: 17.", "[17]"]),
        ("orcid", "0000-0002-1825-0097", ["(0000–0002–1825–0097)."]),
        ("email", "a@b.example", ["Ann <A@b.example>,", "a@b.example."]),
    ],
)  # fmt: skip
def test_identifiers_as_people_paste_them(kind, normal, pasted):
    ifish("run", "identifiers", *(f"--seed={kind}={each}" for each in pasted))
    assert data(kind) == [normal] and not failures()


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


def test_bookmarks_keep_their_addresses_and_lose_the_browsers_own_folders():
    folders = "".join(
        f'<DT><H3>{name}</H3><DL><DT><A HREF="https://a.example/{name}?x=1&region=eu&copy=2">x</A></DL>'
        for name in ("Favoris", "Unlabeled", "Lesezeichenmenü", "Ponds")
    )
    file = write("b.html", f"<!DOCTYPE NETSCAPE-Bookmark-file-1>{folders}")
    ifish("run", write("s.yaml", "{}"), "--seeds", f"topic={file}")
    assert data("topic") == [{"name": "Ponds", "examples": ["https://a.example/Ponds?x=1&region=eu&copy=2"]}]


@pytest.mark.parametrize(
    ("file", "text", "seeds", "said"),
    [
        ("f.csv", "Names,\nid,name\n1,Ann", ["Ann"], ""),
        ("f.txt", "id\tFull name\tcity\n1\tAnn\tRome", ["Ann"], ""),
        ("f.csv", 'name\n"José Lee\nBob', None, "f.csv:2"),
        ("f.csv", "Full name\nAnn", ["Ann", "Full name"], "if it is a header"),
    ],
)
def test_seed_files(file, text, seeds, said):
    result = ifish(
        "run", write("s.yaml", "{}"), "--seeds", f"name={write(file, text)}", status=0 if seeds else 2
    )
    assert said in result.err and (not seeds or data("name") == seeds)


@pytest.mark.parametrize("line", ["    input:\xa0name", "    input\xa0: name", "    output: {type:\xa0x}"])
def test_a_no_break_space_is_named_where_it_is(line):
    said = ifish("check", write("s.yaml", f"rules:\n  r:\n{line}\n    when: true"), status=2).err
    assert "s.yaml:3:" in said and "no-break space" in said


def test_a_no_break_space_may_stand_in_a_text():
    assert "ok" in ifish("check", write("s.yaml", "description: |\n  Prix:\xa05\n  -\xa0x")).out
