import gzip
import time
from email.utils import formatdate
from itertools import pairwise

import pytest
from support import data, failures, ifish, in_turn, redirect, reply, service, write

from ifish_lang.net.guard import AddressGuard, Reach, classify, may_connect
from ifish_lang.net.middleware.politeness import retry_after

X = {"type": "x", "json": "x"}
pytestmark = pytest.mark.usefixtures("quick_retries")


def many(server, count, *flags, **keys):
    write("q.txt", "\n".join(map(str, range(count))))
    return service(
        server, X, "--seeds", "q=q.txt", *flags, request=server.url + "/n/{{ input }}", seed="0", **keys
    )


@pytest.mark.parametrize(
    ("status", "requests", "failed"),
    [(404, 1, 0), (410, 1, 0), (400, 1, 1), (408, 5, 1), (429, 5, 1), (502, 5, 1)],
)
def test_what_each_status_does(server, status, requests, failed):
    server["/r"] = reply({"x": 1}, status)
    service(server, X, status=failed)
    assert (len(server.log), len(failures()), data("x")) == (requests, failed, [])


def test_errors_sees_every_reply_and_the_first_match_decides(server):
    server["/n/0"] = in_turn({"busy": True}, reply("<p>down", 400), {"x": "at last"})
    server["/n/1"] = {"error": "quota", "x": "no"}
    server["/n/2"] = reply({"x": "no"}, 500)
    errors = [
        {"when": "{{ body.busy }}", "do": "retry"},
        {"status": 200, "when": "{{ body.error }}", "do": "fail"},
        {"status": [400, 401], "do": "retry"},
        {"status": "5xx", "do": "skip"},
    ]
    many(server, 3, errors=errors)
    assert data("x") == ["at last"] and len(server.log) == 5
    assert [row["input"] for row in failures()] == ["1"]


def test_a_broken_connection_is_retried(server):
    server["/r"] = in_turn(None, {"x": 1})
    service(server, X)
    assert data("x") == [1]


def test_retry_after_is_read_in_both_spellings():
    now = time.time()
    assert retry_after("120", now) == 120
    assert retry_after(formatdate(now + 60, usegmt=True), now) == pytest.approx(60, abs=1)
    assert [retry_after(text, now) for text in ("-5", "soon", "nan", None)] == [None] * 4


@pytest.mark.parametrize("status", [429, 503])
def test_retry_after_pauses_the_whole_host(server, status):
    server["/n/*"] = in_turn(reply(status=status, Retry_After="1"), {"x": 1})
    many(server, 2, "--per-host", 1)
    assert len(server.log) == 3 and server.log[1].at - server.log[0].at >= 0.99


def test_a_negative_retry_after_gets_the_default_back_off(server):
    server["/r"] = in_turn(reply(status=429, Retry_After="-5"), {"x": 1})
    service(server, X)
    assert data("x") == [1]


def test_a_very_long_retry_after_parks_the_host_across_runs(server):
    server["/n/*"] = reply(status=429, Retry_After=str(15 * 3600))
    said = many(server, 3, "--per-host", 1).err
    assert "15 hours" in said and "3 tasks still waiting" in said
    ifish("run")
    assert len(server.log) == 1


def test_a_dripping_reply_fails_at_the_deadline(server):
    def drip(seen):
        seen.wire.write(b"HTTP/1.1 200 OK\r\nContent-Length: 9999\r\n\r\n")
        while not server.closing.wait(0.05):
            seen.wire.write(b" ")

    server["/r"] = drip
    service(server, X, "--timeout", "0.3s", status=1)
    assert "within 0.3 s" in failures()[0]["error"]


@pytest.mark.parametrize(
    ("body", "complaint"),
    [
        (gzip.compress(b'{"x": "' + b"a" * 5000 + b'"}')[:-12], "cut short"),
        (gzip.compress(b" " * 50_000_000), "larger than the limit"),
        (b"not gzip", "damaged"),
    ],
    ids=["cut", "bomb", "damaged"],
)
def test_bad_gzip_is_an_error(server, body, complaint):
    server["/r"] = reply(body, Content_Encoding="gzip")
    service(server, X, "--max-size", "1MB", status=1)
    assert complaint in failures()[0]["error"]


def test_gzip_in_several_members(server):
    server["/r"] = reply(gzip.compress(b'{"x":') + gzip.compress(b"1}"), Content_Encoding="gzip")
    service(server, X)
    assert data("x") == [1]


def test_the_strictest_rate_and_connection_limit_of_a_host_win(server):
    server["/*"] = lambda _: time.sleep(0.01) or {}
    write(
        "s.yaml",
        """
        seeds: [q: [a, b, c, d]]
        services:
          free: {input: q, request: "$url/f/{{ input }}", output: {type: x, json: x}}
          slow: {input: q, request: "$url/s/{{ input }}", rate: 10/s, output: {type: x, json: x}}
    """,
        url=server.url,
    )
    ifish("run", "s.yaml", "--rate", "none")
    assert len(server.log) == 8 and server.log[-1].at - server.log[1].at >= 0.5


@pytest.mark.parametrize(
    ("flags", "keys", "most"),
    [([], {}, 4), (["--per-host", 9, "--concurrency", 6], {}, 6), ([], {"per_host": 1}, 1)],
)
def test_connection_limits(server, flags, keys, most):
    server["/n/*"] = lambda _: time.sleep(0.1 if most > 1 else 0.01) or {}
    many(server, 18, *flags, **keys)
    assert server.most_active == most


def test_the_budget_counts_every_request_and_the_next_run_goes_on(server):
    server["/n/*"] = lambda seen: redirect(f"/m/{seen.last}")
    server["/m/*"] = lambda seen: {"x": seen.last}
    many(server, 10, "--max-requests", 7)
    assert len(server.log) == 7
    ifish("run")
    assert len(data("x")) == 10 and len(server.log) == 20


def test_redirects_cookies_and_the_user_agent(server):
    server["/r"] = lambda seen: redirect("/caf\xc3\xa9") if "cookie" in seen.headers else redirect("/in")
    server["/in"] = reply(status=302, Location="/r", Set_Cookie="s=1")
    server["/caf%C3%A9"] = {"x": 1}
    service(server, X, "--var", "contact=me@example.org")
    assert data("x") == [1] and server.log[-1].headers["cookie"] == "s=1"
    assert all(a.headers["user-agent"] == b.headers["user-agent"] for a, b in pairwise(server.log))
    assert (
        server.log[0].headers["user-agent"].startswith("ifish/")
        and "me@example.org" in server.log[0].headers["user-agent"]
    )


@pytest.mark.parametrize(
    ("target", "complaint"),
    [("mailto:x", "mailto:x"), ("file:///etc/hosts", "not a web address"), ("/r", "more than 20")],
)
def test_a_redirect_that_leads_nowhere_is_recorded(server, target, complaint):
    server["/r"] = redirect(target)
    service(server, X, status=1)
    assert complaint in failures()[0]["error"]


def test_headers_do_not_follow_a_redirect_to_another_origin(servers):
    first, second = servers(), servers()
    first["/r"], second["/r"] = redirect(f"{second.url}/r"), {"x": 1}
    service(
        first,
        X,
        "--allow-host",
        second.place,
        request={"url": f"{first.url}/r", "headers": {"X-Api-Key": "k"}},
    )
    assert data("x") == [1] and "x-api-key" not in second.log[0].headers


def test_a_proxy_is_used_and_the_target_still_checked(servers, monkeypatch):
    proxy, target = servers(), servers()
    proxy["/r"] = redirect("/s")
    proxy["/s"] = lambda _: redirect(f"{proxy.url}/private")
    monkeypatch.setenv("http_proxy", proxy.url)
    service(target, X, status=1)
    assert proxy.targets == [f"{target.url}/r", f"{target.url}/s"] and not target.log
    assert "refused" in failures()[0]["error"]


FOLLOW = """
    vars: {base: $url}
    services:
      list: {request: "{{ vars.base }}/list", output: {type: link, json: "@"}}
      get: {input: link, request: "{{ input }}", output: {type: x, json: x}}
"""


def test_only_the_service_that_names_a_private_host_and_its_own_links_may_reach_it(servers):
    named, other = servers(), servers()
    port = other.server_port
    spellings = [
        f"{other.url}/a",
        f"http://localhost:{port}/b",
        f"http://2130706433:{port}/c",
        f"http://[::ffff:127.0.0.1]:{port}/",
    ]
    named["/list"], other["/*"] = [f"{named.url}/inner", *spellings], {"x": 1}
    ifish("run", write("s.yaml", FOLLOW, url=named.url))
    assert named.targets == ["/list", "/inner"] and not other.log
    assert len(failures()) == 4 and all("--allow-host" in row["error"] for row in failures())
    ifish("run", "--allow-host", other.place, "--retry-failed")
    assert sorted(other.targets) == ["/a", "/c"]


def test_a_seed_url_names_its_host_and_a_redirect_is_checked(servers):
    seeded, other = servers(), servers()
    seeded["/list"], seeded["/a"], seeded["/b"] = [], {"x": 1}, redirect(f"{other.url}/")
    ifish(
        "run",
        write("s.yaml", FOLLOW, url=seeded.url),
        "--seed",
        f"link={seeded.url}/a",
        "--seed",
        f"link={seeded.url}/b",
    )
    assert data("x") == [1] and not other.log and "refused" in failures()[0]["error"]


def test_a_name_is_judged_by_the_address_that_it_resolves_to(servers, monkeypatch):
    named, other = servers(), servers()
    monkeypatch.setattr("ifish_lang.net.guard.is_loopback", lambda _: False)  # so `localhost` is any name
    classify.cache_clear()
    named["/list"] = [f"http://localhost:{other.server_port}/"]
    ifish("run", write("s.yaml", FOLLOW, url=named.url))
    classify.cache_clear()
    assert not other.log and "resolves to" in failures()[0]["error"]


@pytest.mark.parametrize(
    ("reach", "addresses"),
    [
        (Reach.PUBLIC, "8.8.8.8 2606:4700::1 64:ff9b::808:808"),
        (
            Reach.PRIVATE,
            "127.0.0.2 10.0.0.1 172.16.0.1 192.168.1.1 100.64.0.1 0.0.0.0 224.0.0.1 ::1 :: fc00::1",
        ),
        (Reach.PRIVATE, "::ffff:10.0.0.1 64:ff9b::7f00:1 2002:7f00:1:: localhost a.localhost"),
        (Reach.LINK_LOCAL, "169.254.169.254 fe80::1%eth0 ::ffff:169.254.0.1 fd00:ec2::254"),
    ],
)
def test_addresses_are_classified(reach, addresses):
    assert {classify(address) for address in addresses.split()} == {reach}


def test_link_local_always_needs_allow_host():
    place, origin = "169.254.0.1:80", "http://169.254.0.1"
    assert AddressGuard(seeded=[origin]).reach(place, [origin]) == Reach.PRIVATE
    assert AddressGuard(allowed=["169.254.0.1"]).reach(place, []) == Reach.LINK_LOCAL
    assert not may_connect("169.254.0.1", Reach.PRIVATE)


def test_each_redirect_chain_has_its_own_stored_replies(server):
    searches = []
    server["/search"] = lambda seen: searches.append(seen.body.decode()) or redirect("/results", 303)
    server["/results"] = lambda _: {"x": searches[-1]}
    request = {"url": f"{server.url}/search", "form": {"q": "{{ input }}"}}
    service(server, X, "--seed", "q=y", "--concurrency", 1, request=request)
    assert data("x") == ["q=x", "q=y"]
    assert "0 requests" in service(server, {"type": "z", "json": "x"}, request=request).err
    assert data("z") == ["q=x", "q=y"]


def test_a_failed_refresh_does_not_hide_the_good_reply(server):
    server["/r"] = in_turn({"x": 1, "y": 2}, reply("no", 403))
    service(server, X)
    ifish("run", "--refresh", status=1)
    assert data("x") == [1]


def test_a_few_bad_inputs_rest_no_service(server):
    server["/n/*"] = lambda seen: (
        reply(status=500) if int(seen.last) < 12 or int(seen.last) % 3 == 0 else {"x": seen.last}
    )
    assert "resting" not in many(server, 60).err
    assert len(data("x")) + len(failures()) == 60


@pytest.mark.parametrize(
    "headers", [{"X": "x" * 70_000}, {f"X{n}": 1 for n in range(130)}], ids=["long", "many"]
)
def test_too_much_header_fails_at_once(server, headers):
    server["/r"] = reply({"x": 1}, **headers)
    assert "128 headers, of 64 KB" in service(server, X, status=1).err and len(server.log) == 1
