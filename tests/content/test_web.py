"""The crawl: links, redirects, charsets, compression, robots.txt and scope."""

import gzip
import json
import time

import pytest
from support import data, failures, ifish, in_turn, redirect, reply, rows, write

from ifish_lang import Fish
from ifish_lang.content import media

pytestmark = pytest.mark.usefixtures("quick_retries")


def crawl(server, *flags, start="/", specs=("web",), status=0):
    return ifish("run", *specs, "--seed", f"url={server.url}{start}", *flags, status=status)


def pages(server):
    return {page["url"].removeprefix(server.url): page["title"] for page in data("page")}


def links(*targets):
    return "".join(f'<a href="{target}">to {target}</a> ' for target in targets)


def test_a_crawl_gives_pages_with_depths_and_anchor_notes(server):
    server["/"] = (
        '<title> The\n start </title><p>Read all <a href="a#x">about <b>ants</b></a> today.</p><a href="a#y"></a>'
    )
    server["/a"] = "<svg><title>icon</title></svg>" + links("/", "/missing", "mailto:a@b.c", "javascript:x()")
    crawl(server)
    assert pages(server) == {"/": "The start", "/a": None}
    assert {row["data"].removeprefix(server.url): row["depth"] for row in rows("url")} == {
        "/": 0,
        "/a": 1,
        "/missing": 2,
    }
    [link, *_] = json.loads(ifish("why", f"{server.url}/a", "--format", "json").out)["links"]
    assert link["note"] == {"text": "about ants", "near": "Read all today."}
    assert sorted(server.targets) == ["/", "/a", "/missing"] and not failures()


@pytest.mark.parametrize(
    ("page", "asked"),
    [
        ('<!-- <base href="/old/"> --><base target=_top><base href="../n/"><a href=x>', ["/n/x"]),
        (
            links("/p?/topic/7", "?sig=a%20b&amp;flag&amp;b=%E9"),
            ["/d/page?sig=a%20b&flag&b=%E9", "/p?/topic/7"],
        ),
        ("<html></html><a href=late>", ["/d/late"]),
        ('<a href=" ..\\up\n/é ">', ["/up/%C3%A9"]),
        ("<frameset><frame src=f></frameset>", ["/d/f"]),
        ("<iframe src=i></iframe><map><area href=m></map><img src=no><link href=no>", ["/d/i", "/d/m"]),
        ('<a href=no rel="external NoFollow"></a><a href=yes>', ["/d/yes"]),
        ('<meta name=ROBOTS content="noindex, nofollow"><a href=no>', []),
        (reply("<a href=no>", X_Robots_Tag="nofollow"), []),
        (reply("<a href=yes>", X_Robots_Tag="otherbot: noindex, nofollow"), ["/d/yes"]),
        ('<meta name=robots content="max-image-preview:none"><a href=yes>', ["/d/yes"]),
        (reply('<a href="é?é">'.encode("latin1"), type="text/html; charset=latin1"), ["/d/%C3%A9?%E9"]),
        ('<noscript><meta http-equiv=refresh content="0;url=/nojs"></noscript>', []),
    ],
)
def test_links_as_a_browser_reads_them(server, page, asked):
    server["/start"], server["/d/page"] = redirect("/d/page"), in_turn(page, "")
    crawl(server, start="/start")
    assert sorted(server.targets[2:]) == asked


def test_invalid_links_are_counted_and_the_rest_followed(server):
    server["/"] = links("http://[your-site]/", "http://b.test:99999/", "/good")
    assert "2 invalid values" in crawl(server).err
    assert server.targets == ["/", "/good"]


@pytest.mark.parametrize(
    ("page", "title"),
    [
        (reply(b"\xef\xbb\xbf<title>caf\xc3\xa9</title>", type="text/html; charset=ISO-8859-1"), "café"),
        (reply("<meta charset=shift_jis><title>日本①</title>".encode("cp932"), type="text/html"), "日本①"),
        (reply("<title>café</title>".encode("utf-16"), type="text/html"), "café"),
        (reply(b"<title>a\xffb</title>", type="text/html; charset=utf-8"), "a\ufffdb"),
        (reply(b"<title>cut</title><meta", type="text/html"), "cut"),
        (reply(b"<title>odd</title>", type="text/html; charset=nonsense"), "odd"),
        (
            reply(
                b'<?xml version="1.0" encoding="ISO-8859-1"?><a><title>caf\xe9</title></a>', type="text/xml"
            ),
            "café",
        ),
        (reply(gzip.compress(b"<title>packed</title>"), type="text/html", Content_Encoding="gzip"), "packed"),
        (reply(b"<title>untyped</title>"), "untyped"),
        (reply(""), None),
    ],
)
def test_charsets_and_compression(server, page, title):
    server["/"] = page
    crawl(server)
    assert pages(server) == {"/": title}


@pytest.mark.parametrize(
    ("body", "complaint"),
    [(gzip.compress(b"<p>" * 999)[:-9], "cut short"), (gzip.compress(b" " * 11 * 2**20), "10,485,760")],
    ids=["cut", "bomb"],
)
def test_bad_gzip_gives_no_page(server, body, complaint):
    server["/"] = reply(body, type="text/html", Content_Encoding="gzip")
    crawl(server, status=1)
    assert not pages(server) and complaint in failures()[0]["error"]


def test_redirects_are_links_that_cost_no_depth(server):
    server["/"] = redirect("/meta", 301)
    server["/meta"] = "<meta http-equiv=Refresh content=\"0; URL='/raw'\"><title>Moving</title>"
    server["/raw"] = redirect("/caf\xc3\xa9")
    server["/caf%C3%A9"] = "<title>Here</title>" + links("/also", "/mail", "/loop", "/slow")
    server["/also"], server["/mail"], server["/loop"] = (
        redirect("/caf%C3%A9#top"),
        redirect("mailto:x"),
        redirect("/back"),
    )
    server["/back"] = redirect("/loop")
    server["/slow"] = "<meta http-equiv=refresh content='600;/logout'><title>Read me</title>"
    crawl(server, "--max-depth", 0)
    assert pages(server) == {"/caf%C3%A9": "Here"}
    assert ifish("why", f"{server.url}/café").out.count("web/fetch") == 3
    crawl(server, "--max-depth", 10)
    assert pages(server) == {"/caf%C3%A9": "Here", "/slow": "Read me"}
    assert "mailto:x" in data("url") and "circle" in failures()[0]["error"]
    assert len(server.targets) == len(set(server.targets))


def test_endless_series_end(server):
    server["/"] = links("/r/0", "/g/", "/q?a")
    server["/r/*"] = lambda seen: redirect(f"/r/{int(seen.last) + 1}")
    server["/g/*"] = links("more/")
    server["/q"] = lambda seen: links(seen.target + "x" * 300)
    crawl(server, "--max-depth", "none")
    assert len(server.targets) < 45 and "more than 20 redirects" in ifish("failures").out
    server["/day/*"] = lambda seen: links(int(seen.last) + 1)
    assert "beyond --max-depth" in crawl(server, "--max-depth", 10, start="/day/0").err


@pytest.mark.parametrize(
    ("robots", "asked"),
    [
        (reply(b"\xef\xbb\xbfUser-agent: *\nDisallow: /private", type="text/plain"), ["/", "/hop"]),
        ("User-agent: *\nDisallow: /\n\nUser-agent: IFISH\nDisallow: /h", ["/", "/private"]),
        (redirect("/rules"), ["/rules"]),
        (reply("Disallow: /", 404), ["/", "/hop", "/private", "/private/too"]),
        (reply("", 403), ["/", "/hop", "/private", "/private/too"]),
    ],
)
def test_robots_txt_is_obeyed_on_every_hop(server, robots, asked):
    server["/robots.txt"], server["/rules"] = robots, "User-agent: *\nDisallow: /"
    server["/"], server["/hop"] = links("/private", "/hop"), redirect("/private/too")
    crawl(server, "--max-requests", 4)
    assert sorted(server.targets) == asked and len(server.log) == len(asked) + 1


def test_an_unavailable_robots_txt_allows_nothing_for_now(server):
    server["/robots.txt"], server["/"] = reply(status=503), "<title>t</title>"
    assert "nothing there is fetched for now" in crawl(server).err
    assert not server.targets
    server["/robots.txt"] = ""
    ifish("run")
    assert pages(server) == {"/": "t"}


def test_crawl_delay_paces_its_host_and_a_huge_one_is_reported(servers):
    paced, parked = servers(), servers()
    paced["/robots.txt"], parked["/robots.txt"] = (
        "User-agent: *\nCrawl-delay: 0.2",
        "User-agent: *\nCrawl-delay: 86400",
    )
    paced["/*"] = parked["/*"] = links("/a", "/b", "/c")
    assert "Crawl-delay of 24 hours" in crawl(paced, "--seed", f"url={parked.url}/").err
    assert paced.log[-1].at - paced.log[1].at >= 0.55 and len(paced.targets) == 4
    ifish("run")
    assert parked.targets == ["/"]


@pytest.mark.soak
def test_a_stalled_and_a_rate_limited_host_do_not_hold_up_a_third(servers):
    stalled, limited, quick = servers(), servers(), servers()
    many = links(*range(120))
    stalled["/"], stalled["/robots.txt"], stalled["/*"] = many, "", lambda _: stalled.closing.wait() and ""
    limited["/"], limited["/robots.txt"], limited["/*"] = many, "", reply(status=429, Retry_After="9999")
    quick["/*"] = lambda seen: (
        len(quick.targets) == 121 and stalled.closing.set(),
        f"<title>{seen.last}</title>{many}",
    )[1]
    crawl(quick, "--seed", f"url={stalled.url}/", "--seed", f"url={limited.url}/", "--concurrency", 8)
    assert {pages(quick)[f"/{n}"] for n in range(120)} == set(map(str, range(120)))
    assert not failures() and len(limited.targets) <= 5


def test_scope_and_a_later_seed_widens_it(servers):
    home, other = servers(), servers()
    home["/"], other["/*"] = links(f"{other.url}/x"), ""
    crawl(home)
    assert not other.log and f"{other.url}/x" in data("url")
    crawl(home, "--var", "scope=any", "--fish", "any.fish")
    assert not other.log and "--allow-host" in ifish("failures", "--fish", "any.fish").out
    crawl(other, "--fish", "web.fish")
    assert sorted(other.targets) == ["/", "/x"]


def test_patterns_and_the_links_taken_from_a_page(server):
    server["/"] = links("/doc/1", "/doc/old", "/blog", "/doc/2", "/doc/3")
    crawl(server, "--var", "include=/doc/", "--var", "exclude=old$", "--var", "max-links=4")
    assert sorted(server.targets) == ["/", "/doc/1", "/doc/2"]


def test_a_full_frontier_drops_the_least_interesting(server):
    server["/"], server["/*"] = links(*range(30)), ""
    write(
        "s.yaml",
        """
        use: web
        rules:
          best: {input: page, output: {type: url, css: "a[href='29']::attr(href)", interest: 5}}
    """,
    )
    assert (
        "dropped from a full frontier"
        in crawl(server, "--var", "frontier=5", "--concurrency", 1, specs=["s.yaml"]).err
    )
    assert server.targets[1] == "/29" and len(server.targets) == 6


def test_rules_added_after_the_crawl_read_every_page(server):
    server["/"] = "<h1>One</h1>" + links("/b", "/c.json")
    server["/b"], server["/c.json"] = "<h1>Two</h1>price 5", {"name": "three"}
    crawl(server, "--var", "keep-types=application/json")
    write(
        "s.yaml",
        """
        rules:
          heading: {input: page, output: {type: h, css: h1, fields: {text: "{{ item }}", url: "{{ input.url }}"}}}
          more: {input: response, output: [{type: v, regex: 'price (\\d)'}, {type: v, json: name}]}
    """,
    )
    assert "0 requests" in ifish("run", "s.yaml", "anchors", "--fish", "web.fish").err
    assert data("h") == [{"text": "One", "url": f"{server.url}/"}, {"text": "Two", "url": f"{server.url}/b"}]
    assert data("v") == ["5", "three"]
    assert sorted(anchor["text"] for anchor in data("anchor")) == ["to /b", "to /c.json"]


def test_without_bodies_rules_still_see_each_page_once(server):
    server["/*"] = lambda seen: f"<title>{seen.last}</title><h1>h{seen.last}</h1>" + links(*range(70))
    write("s.hy", "(use web) (defrule h [_ page] :thread True (emit h (. (read-page chunk) title)))")
    crawl(server, "--var", "bodies=false", specs=["s.hy"])
    assert len(data("page")) == 71 and len(data("h")) == 70 and not failures()
    with Fish("s.fish") as fish:
        assert fish._db.value("SELECT count(*) FROM body") == 1  # of robots.txt
    assert rows("page", "--text")[0]["data"]["text"] is None


def test_head_asks_first_and_unwanted_types_are_dropped(server):
    server["/"], server["/a"], server["/b.zip"] = (
        links("/a", "/b.zip"),
        "",
        reply(b"zip", type="application/zip"),
    )
    crawl(server, "--var", "head=true")
    assert [seen.method for seen in server.log if seen.path == "/b.zip"] == ["HEAD"]
    assert set(pages(server)) == {"/", "/a"}


def test_a_redirect_to_itself_that_sets_a_cookie_is_followed(server):
    server["/"] = lambda seen: (
        "<title>in</title>" if "cookie" in seen.headers else reply(status=302, Location="/", Set_Cookie="a=1")
    )
    crawl(server)
    assert pages(server) == {"/": "in"}


@pytest.mark.parametrize("var", ["scope=all", "include=(", "max-links=-1"])
def test_a_wrong_var_is_refused(server, var):
    assert var.partition("=")[0] in crawl(server, "--var", var, status=2).err


def test_refreshes_under_a_budget_take_turns(server):
    server["/*"] = links("/a", "/b", "/c")
    crawl(server)
    for _ in range(2):
        ifish("run", "--refresh", "--max-requests", 2)
    assert sorted(server.targets[4:]) == ["/", "/a", "/b", "/c"]


def test_a_refresh_reads_only_the_pages_that_have_changed(server, monkeypatch):
    def unchanged(page):
        return lambda seen: reply(status=304) if "if-none-match" in seen.headers else reply(page, ETag='"1"')

    server["/"] = unchanged(links("/moved", "/plain", "/edited"))
    server["/moved"] = unchanged('<meta http-equiv="refresh" content="0; url=/new">')
    server["/plain"] = "<title>Without a tag</title>"
    server["/edited"] = in_turn("<title>Old</title>", "<title>New</title>")
    server["/new"] = unchanged("<title>Here</title>")
    crawl(server)

    def last_seen():
        return json.loads(ifish("why", f"{server.url}/new", "--format", "json").out)["links"][0]["last_seen"]

    before = last_seen()
    read = set()
    read_page = media.read
    monkeypatch.setattr(media, "read", lambda page, own: read.add(page.url) or read_page(page, own))
    monkeypatch.setattr(time, "time", lambda now=time.time: now() + 5)
    ifish("run", "--refresh")
    assert pages(server) == {"/": None, "/plain": "Without a tag", "/edited": "New", "/new": "Here"}
    assert read == {f"{server.url}/edited"}
    assert last_seen() > before
    assert len(server.targets) == 10


def test_a_page_that_breaks_off_replaces_no_whole_one(server):
    page = "<html><body><p>First</p><p>Second</p></body></html>"
    server["/"] = in_turn(page, page[:25])
    crawl(server, "--var", "markdown=true")
    assert "breaks off" in ifish("run", "--refresh", status=None).err
    assert [row["text"] for row in data("markdown")] == ["First\n\nSecond"]


@pytest.mark.parametrize(("title", "left"), [("Back soon", 7), ("Manual", 2)])
def test_a_notice_with_a_link_retires_no_crawl(server, title, left):
    server["/*"] = "<title>Chapter</title>"
    server["/"] = in_turn("<title>Manual</title>" + links(*"abcdef"), f"<title>{title}</title>" + links("a"))
    crawl(server)
    ifish("run", "--refresh")
    assert len(pages(server)) == left


def test_feed_items_outlast_a_missing_feed(server):
    server["/f"] = in_turn(
        reply("<rss><channel><item><link>/i</link></item></channel></rss>", type="text/xml"),
        reply(status=404),
    )
    ifish("run", "feeds", "--seed", f"feed={server.url}/f")
    ifish("run", "--refresh")
    assert len(data("feed-item")) == 1


def test_robots_txt_can_itself_be_crawled(server):
    server["/robots.txt"] = (200, {"Content-Type": "text/plain"}, b"User-agent: *\nDisallow: /")
    ifish("run", "web", f"--seed=url={server.url}/robots.txt", "--for=20s")
    assert len(data("response")) == 1
