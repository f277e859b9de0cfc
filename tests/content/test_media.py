"""Media handlers, URL schemes, feeds and exports."""

import gzip
import io
from pathlib import Path

import networkx
import pytest
from documents import pdf
from prov.model import ProvDerivation, ProvDocument
from support import data, failures, ifish, reply, rows, write
from test_web import crawl, links, pages
from warcio.archiveiterator import ArchiveIterator

from ifish_lang import Fish, Response


def test_each_built_in_handler_gives_title_text_links_and_language(server):
    server["/"] = "<html lang=en><title>H</title><p>one<p>two<br>three<script>no</script> " + links("/t")
    server["/t"] = reply(f"Notes\n(see {server.url}/x).", type="text/plain", Content_Language="fr, en")
    server["/x"] = reply(
        '<doc xml:lang="it"><title>X</title><ref href="/p.pdf">more</ref></doc>', type="text/xml"
    )
    server["/p.pdf"] = reply(pdf("Hello PDF", f"{server.url}/bad"), type="application/octet-stream")
    server["/bad"] = reply(b"%PDF-1.4 junk", type="application/pdf")
    crawl(server)
    assert [
        (p["title"], p["language"], p["text"]) for p in (row["data"] for row in rows("page", "--text"))
    ] == [
        ("H", "en", "one two three to /t"),
        ("Notes", "fr", f"Notes\n(see {server.url}/x)."),
        ("X", "it", "X more"),
        ("A report", "de", "Hello PDF"),
    ]
    assert "not a PDF" in failures()[0]["error"]


def test_an_unwanted_body_is_not_waited_for(server):
    def endless(seen):
        seen.wire.write(b"HTTP/1.1 200 OK\r\nContent-Type: video/mp4\r\nContent-Length: 999999\r\n\r\n")
        server.closing.wait()

    server["/"], server["/film"] = links("/film"), endless
    crawl(server)
    assert list(pages(server)) == ["/"] and not failures()


def test_a_handler_from_hy_gets_what_was_dropped_before(server):
    server["/"], server["/next"] = links("/c", "/big"), ""
    server["/c"], server["/big"] = (
        reply("Party\n/next", type="text/calendar"),
        reply("x" * 2000, type="text/calendar"),
    )
    crawl(server)
    write(
        "s.hy",
        """
        (defmedia "text/calendar" :max-size "1KB"
          (fn [response] (setv [title link] (.split response.text)) {:title title :text "own text" :links [link]}))
    """,
    )
    ifish("run", "s.hy", "--fish", "web.fish")
    assert pages(server) == {"/": None, "/c": "Party", "/next": None} and server.targets.count("/") == 1
    assert "own text" in ifish("show", "page", "--text").out and "1,024 bytes" in failures()[0]["error"]


def test_a_scheme_and_a_handler_from_python():
    with Fish("f.fish") as fish:
        fish.scheme(
            "memo",
            lambda url: (
                links("memo:b") if url == "memo:a" else Response(url, 200, {"Content-Type": "x/y"}, b"B")
            ),
        )
        fish.media("x/*", lambda response: {"title": response.text})
        fish.run("web", seeds=[("url", "memo:a")])
        assert [row.data for row in fish.show("page")] == [
            {"url": "memo:a", "title": None},
            {"url": "memo:b", "title": "B"},
        ]


@pytest.fixture
def folder(tmp_path):
    write("outside.html", "<title>secret</title>")
    write("site/a b.html", "<title>A</title>" + links("sub/b.txt", "../outside.html", "escape.html"))
    write("site/sub/b.txt", "B")
    write("site/.hidden.html", "<title>secret</title>")
    Path("site/escape.html").symlink_to("../outside.html")
    return (tmp_path / "site").as_uri()


def test_a_folder_named_on_the_command_line_is_crawled(folder):
    ifish("run", "web", "--seed", f"url={folder}")
    assert {page["title"] for page in data("page")} == {"site/", "sub/", "A", "B"} and not failures()


def test_neither_a_page_nor_yaml_reaches_a_file(folder, server):
    hidden = f"{folder}/.hidden.html"
    server["/"], server["/r"] = links(hidden, "/r"), reply(status=302, Location=hidden)
    write(
        "s.yaml",
        """
        use: web
        vars: {scope: any}
        seeds: [url: $hidden, url: $folder/../outside.html]
        rules: {r: {input: page, output: {type: url, value: $hidden}}}
        services: {s: {request: $hidden, output: {type: page, value: "{{ body }}"}}}
    """,
        hidden=hidden,
        folder=folder,
    )
    crawl(server, specs=["s.yaml"])
    crawl(server, "--seed", f"url={folder}/", specs=["s.yaml"])
    assert "secret" not in str(data("page")) and "'A'" in str(data("page"))


def test_sitemaps_and_feeds(server):
    def sitemap(root, entry, *paths):
        entries = "".join(f"<{entry}><loc> {server.url}{path} </loc></{entry}>" for path in paths)
        return f'<?xml version="1.0"?><{root} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</{root}>'

    server["/robots.txt"] = "Sitemap: /s.xml"
    server["/s.xml"] = reply(sitemap("sitemapindex", "sitemap", "/one.gz"), type="application/xml")
    server["/one.gz"] = reply(
        gzip.compress(sitemap("urlset", "url", "/p/mapped").encode()), type="application/x-gzip"
    )
    server["/"] = '<link rel=alternate type="application/rss+xml" href=/rss>'
    item = "<item><title>A &amp;amp; B</title><link>/p/item</link><pubDate>Fri, 05 Jan 2024 10:00:00 +0100</pubDate></item>"
    server["/rss"] = reply(f"<rss><channel>{item}</channel></rss>", type="application/rss+xml")
    server["/atom"] = reply(
        '<feed xmlns="http://www.w3.org/2005/Atom"><entry><link href="/p/entry"/></entry></feed>',
        type="text/xml",
    )
    server["/p/*"] = ""
    crawl(server, "--seed", f"feed={server.url}/atom", "--var", "include=/p/", specs=["feeds"])
    assert set(pages(server)) == {"/", "/rss", "/atom", "/p/mapped", "/p/item", "/p/entry"} and not failures()
    items = [(item["url"], item["title"], item["published"]) for item in data("feed-item")]
    assert (f"{server.url}/p/item", "A & B", "2024-01-05T09:00:00Z") in items


def test_exports_are_read_by_other_tools(server):
    body = ("<title>é \x01 &lt;x></title>" + links("/a")).encode()
    server["/"], server["/a"] = (
        reply(gzip.compress(body), type="text/html", Content_Encoding="gzip", X_Note="é"),
        "",
    )
    crawl(server)
    for file in ("f.warc.gz", "f.graphml", "f.json"):
        ifish("export", file)
    records = ArchiveIterator(io.BytesIO(Path("f.warc.gz").read_bytes()), check_digests="raise")
    bodies = {
        record.rec_headers["WARC-Target-URI"]: record.content_stream().read()
        for record in records
        if record.rec_type == "response"
    }
    assert bodies[f"{server.url}/"] == body
    graph = networkx.read_graphml("f.graphml")
    assert len(graph) == 6 and [rule for *_, rule in graph.edges(data="rule")].count("web/fetch") == 2
    assert (
        len(list(ProvDocument.deserialize("f.json").get_records(ProvDerivation)))
        == graph.number_of_edges()
        == 5
    )
    assert "itself" in ifish("export", "--format", "prov", "web.fish", status=2).err


@pytest.mark.parametrize("opening", ["", "x" * 400_000], ids=["here", "in the second process"])
@pytest.mark.soak
def test_a_page_that_would_take_hours_to_parse_fails_alone(server, monkeypatch, opening):
    monkeypatch.setattr("ifish_lang.content.reader_protocol.PARSING_SECONDS", 1)
    server["/"] = opening + '<a href="/deep">Deep</a> <a href="/long">Long</a>'
    server["/deep"], server["/long"] = "<div>" * 1_000_000, "<p>x</p>" * 20_000
    ifish("run", "web", "--seed", f"url={server.url}")
    [failure] = failures()
    assert "nested too deeply" in failure["error"] and len(data("page")) == 2
