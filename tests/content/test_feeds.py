"""Feeds and sitemaps as sites really serve them."""

import gzip

import pytest
from support import data, failures, ifish, redirect, reply, service, write


def rss(*items, before="", after=""):
    listed = "".join(f"<item>{item}</item>" for item in items)
    return f'{before}<?xml version="1.0"?><rss version="2.0"><channel><title>T</title>{listed}</channel></rss>{after}'


def read(server, feed, *flags, kind="feed", status=0):
    server["/f"] = reply(feed, type="application/rss+xml") if isinstance(feed, str) else feed
    return ifish("run", "feeds", "--seed", f"{kind}={server.url}/f", *flags, status=status)


def titles():
    return sorted(item["title"] for item in data("feed-item"))


@pytest.mark.parametrize(
    "rest",
    ["<guid>{n}</guid><link>/news</link>", "<link>/news</link>", "<guid isPermaLink='false'>{n}</guid>", "",
     "<guid>same</guid><link>/{n}</link>", "<enclosure url='/{n}.mp3'/>"],
)  # fmt: skip
def test_each_item_is_one_whatever_it_has_or_lacks(server, rest):
    items = [f"<title>T{n}</title>" + rest.format(n=n) for n in range(4)]
    read(server, rss(*items[:3]))
    read(server, rss(*items[1:]), "--refresh")
    assert titles() == ["T0", "T1", "T2", "T3"] and not failures()


@pytest.mark.parametrize("rest", ["<link>/a</link>", "<guid>7</guid>"])
def test_a_corrected_title_is_a_change(server, rest):
    read(server, rss(f"<title>A tpyo</title>{rest}"))
    read(server, rss(f"<title>The typo</title>{rest}"), "--refresh")
    [change] = ifish("changes", "feed-item", "--format=jsonl").rows
    assert (change["change"], titles()) == ("changed", ["The typo"])


def test_a_feed_that_is_cut_short_gives_its_whole_items_and_says_so(server):
    whole = rss("<title>One</title><link>/1</link>", "<link>/2</link><title>A long title</title>")
    assert "is cut short" in read(server, whole[: whole.index("ng title")]).err and titles() == ["One"]


def test_a_title_with_markup_and_a_plain_bracket(server):
    read(server, rss("<title><![CDATA[A &amp; B <3 <b>C</b>]]></title>", "<title>Vec&lt;T&gt;</title>"))
    assert titles() == ["A & B <3 C", "Vec<T>"]


def test_an_address_that_nothing_can_open_gets_a_word():
    assert "nothing can open htp://127.0.0.1/f" in ifish("run", "feeds", "--seed=feed=htp://127.0.0.1/f").err


def test_two_feeds_that_count_their_items_alike_stay_apart(server):
    server["/g"] = reply(rss("<title>B</title><guid isPermaLink='false'>1</guid>"), type="text/xml")
    read(server, rss("<title>A</title><guid isPermaLink='false'>1</guid>"), "--seed", f"feed={server.url}/g")
    assert titles() == ["A", "B"] and {item["url"] for item in data("feed-item")} == {None}


def test_an_item_keeps_its_text_and_its_date_through_the_flaws_of_its_feed(server):
    item = """<title>R&D caf&eacute;</title><link>/a?x=1&copy=2</link><pubDate>2019/4/23 15:07:41</pubDate>
        <description>&lt;p>pH &amp;lt; 7&lt;/p></description>
        <c:encoded xmlns:c="http://purl.org/rss/1.0/modules/content/"><![CDATA[<p>One</p><p>two &amp; three</p>]]></c:encoded>"""
    read(server, rss(item, before="<br /><b>Notice</b>: x<br />\n", after="<b>Warning</b>: in feed.php"))
    [found] = data("feed-item")
    assert (found["title"], found["description"], found["content"]) == (
        "R&D café",
        "pH < 7",
        "One two & three",
    )
    assert (found["url"], found["published"]) == (f"{server.url}/a?x=1&copy=2", "2019-04-23T15:07:41Z")
    assert not failures()


@pytest.mark.parametrize("written", ["Tue, 23 Apr 2019 19:40:17", "23.04.2019 10:00"])
def test_dates(server, written):
    read(server, rss(f"<title>A</title><pubDate>{written}</pubDate>"))
    assert data("feed-item")[0]["published"].startswith("2019-04-23")


JSON_FEED = {
    "version": "https://jsonfeed.org/version/1.1",
    "items": [{"id": 1, "title": "Café", "url": "/a"}],
}
ONE = rss("<title>Café</title><link>/a</link>")
RDF = """<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns="http://purl.org/rss/1.0/">
    <channel/><item rdf:about="urn:a"><title>Café</title><link>/a</link></item></rdf:RDF>"""


@pytest.mark.parametrize(
    "served",
    [
        reply(JSON_FEED),
        reply(JSON_FEED, type="application/feed+json"),
        reply(ONE),
        reply(ONE.encode(), type="application/octet-stream"),
        reply(ONE.encode("utf-16"), type="text/xml"),
        reply(ONE.encode("cp1252"), type="text/xml"),
        reply(gzip.compress(ONE.encode()), type="application/gzip"),
        reply(RDF, type="application/rdf+xml"),
    ],
    ids=range(8),
)
def test_a_feed_is_known_by_what_it_is(server, served):
    read(server, served)
    assert titles() == ["Café"] and f"{server.url}/a" in data("url") and not failures()


@pytest.mark.parametrize(
    "form", ["{}\r\n", "<urlset><url><loc>\n {} </loc></url></urlset>", rss("<link>{}</link>")]
)
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_sitemap_is_known_by_what_it_is(server, form, pack):
    content = pack(form.format(f"{server.url}/a?b=1&c=2").encode("utf-8-sig"))
    read(server, reply(content, type="application/octet-stream"), kind="sitemap")
    assert "/a?b=1&c=2" in server.targets and not failures()


@pytest.mark.parametrize("kind", ["feed", "sitemap"])
@pytest.mark.parametrize(
    ("served", "said"),
    [
        (reply("<h1>Are you human?</h1>"), "(text/html): <h1>Are you human"),
        (reply({"error": "gone"}), "application/json"),
        (reply("no", 404), "404"),
        (reply(b"", type="text/plain"), "text/plain"),
        (reply(rss(), type="text/xml"), "lists nothing"),
        (redirect("http://127.0.0.1:1/f"), "out of scope"),
    ],
)
def test_a_seed_that_gives_nothing_says_what_came(server, kind, served, said):
    read(server, served, kind=kind, status=None)
    [failure] = failures()
    assert said in failure["error"] and server.targets == ["/f"]


def test_what_a_feed_lists_is_a_link(server, servers):
    other = servers()
    items = (f"<link>{url}</link>" for url in (f"{other.url}/a", "/in", "/out", "file:///etc/hosts"))
    read(server, rss(*items), "--var", "exclude=/out", "--allow-host", other.place)
    assert not other.log and sorted(server.targets) == ["/f", "/in"]
    assert {row["depth"] for row in ifish("show", "feed-item", "--format=jsonl").rows} == {1}
    assert not any(url.startswith("file:") for url in data("url"))


def test_subscriptions_are_seeds(server):
    server["/f"] = reply(ONE, type="text/xml")
    opml = f"""<?xml version="1.0"?><opml version="1.0"><body><outline text="R&D">
        <outline text="A" htmlUrl="{server.url}/" xmlUrl="{server.url}/f?a=1&copy=2&amp;b=3"/></outline></body></opml>"""
    ifish("run", "feeds", "--seeds", "feed=" + write("subscriptions.opml", opml))
    assert data("feed") == [f"{server.url}/f?a=1&copy=2&b=3"] and titles() == ["Café"]


def test_ones_own_service_reads_flawed_xml_with_a_warning(server):
    flawed = ("caf&eacute;&nbsp;x", "R & D", "a\x08b", "<![CDATA[&eacute; & <]]>", "1 < 2")
    server["/r"] = reply(rss(*(f"<title>{title}</title>" for title in flawed)), type="text/xml")
    assert "not well-formed" in service(server, {"type": "t", "xpath": "//item/title"}).err
    assert set(data("t")) == {"café x", "R & D", "ab", "&eacute; & <", "1 < 2"}
