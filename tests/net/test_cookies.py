"""Cookies go back as a browser sends them, and those that carry a login are masked."""

import json
import shutil
from pathlib import Path

import pytest
from support import chromium, data, failures, ifish, reply, service, write
from test_secrets import assert_no_trace

from ifish_lang.net.jar import Cookie, Jar, parse
from ifish_lang.net.login_cookies import LoginCookies
from ifish_lang.net.masks import Mask, masked_text

needs_chromium = pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")
X = {"type": "x", "json": "x"}
UUID = "3f2b8c1e-9a4d-4e7b-8c55-0d1f6a7b9e23"


@pytest.fixture(autouse=True)
def secret(monkeypatch):
    monkeypatch.setenv("IFISH_SECRET_KEY", "hunter2-xyz")


def setting(cookies, *arguments, **keys):
    """Names that differ in case let one reply have many Set-Cookie headers."""
    status, headers, body = reply(*arguments, **keys)
    for number, cookie in enumerate(cookies):
        letters = (c.upper() if number >> place & 1 else c for place, c in enumerate("setcookie"))
        headers["".join(letters).replace("t", "t-").replace("T", "T-")] = cookie
    return status, headers, body


def login(server, cookies):
    server["/login"] = setting(cookies, status=303, Location="/home")
    server["/home"] = "Welcome"
    return {"login": {"url": f"{server.url}/login", "json": {"user": "annsmith", "pw": "{{ secrets.key }}"}}}


@needs_chromium
def test_cookies_go_back_as_chromium_sends_them(server):
    first = [
        'quoted="ajax:123"',
        r'escaped="a\054b\073 c"',
        'json={"a": [1, 2]}',
        "twice=wide; Path=/",
        "twice=narrow; Path=/a/b",
        "elsewhere=1; Path=/a/bc",
        " spaced = a b ; path = /",
        "nameless",
        "empty=",
        "a[b]=c=d",
        "safe=1; Secure",
        "__Host-bad=1; Secure; Path=/a",
        "__Secure-bad=1",
        "foreign=1; Domain=example.org",
        "own=1; Domain=127.0.0.1",
        "odd=1; Max-Age=soon; Expires=never; Version=1",
        "lasting=1; Max-Age=99; Expires=Thu, 01 Jan 1970 00:00:00 GMT",
        "big=" + "x" * 4096,
        *(f"{name}=1" for name in ("changed", "same", "g1", "g2", "g3", "g4", "g5")),
    ]
    second = [
        "changed=2",
        "same=1",
        "g1=; Expires=Thu, 01 Jan 1970 00:00:00 GMT",
        "g2=x; expires=Thu, 01-Jan-70 00:00:01 GMT",
        "g3=x; Max-Age=0",
        "g4=x; Max-Age=-1",
        "g5=x; Expires=Mon, 01 Jan 1900 00:00:00 GMT",
    ]
    server["/a/1"] = setting(first, status=302, Location="/a/2")
    server["/a/2"] = setting(second, status=302, Location="/a/b/3")
    server["/a/b/3"] = lambda seen: {"x": seen.headers["cookie"]}
    service(server, X, request=f"{server.url}/a/1")
    with chromium() as browser:
        expected = browser.new_page().goto(f"{server.url}/a/1").json()["x"]
    assert data("x") == [expected] and 'quoted="ajax:123"' in expected


@pytest.mark.parametrize(
    ("setter", "attributes", "asked", "is_sent"),
    [
        ("a.shop.co.uk", "Domain=co.uk", "a.shop.co.uk", False),
        ("a.github.io", "Domain=github.io", "b.github.io", False),
        ("github.io", "Domain=github.io", "b.github.io", False),
        ("a.shop.co.uk", "Domain=.Shop.co.uk", "b.shop.co.uk", True),
        ("shop.co.uk", "Domain=shop.co.uk", "b.shop.co.uk", True),
        ("shop.co.uk", "", "b.shop.co.uk", False),
        ("myshop.org", "Domain=shop.org", "shop.org", False),
        ("10.0.0.1", "Domain=0.0.1", "10.0.0.1", False),
        ("intranet", "Domain=intranet", "intranet:81", True),
        ("shop.org", "Secure", "shop.org", False),
    ],
)
def test_a_cookie_stays_within_its_domain(setter, attributes, asked, is_sent):
    jar = Jar()
    if cookie := parse(f"a=1; {attributes}", f"https://{setter}/"):
        jar.put(cookie)
    assert bool(jar.for_url(f"http://{asked}/")) == is_sent


def masked(pair, text):
    logins = LoginCookies()
    logins.note_login("user=annsmith&password=__secret_key__")
    logins.judge(
        Cookie(*pair.split("=", 1), "shop.org", http_only=True), "https://shop.org/p/B08N5WRWNW7X", True
    )
    return masked_text(text, logins.masks)


@pytest.mark.parametrize(
    "pair",
    [
        *"sid=ab12c PHPSESSID=abcdefghijkl session=48151623 ASP.NET_SessionId=x1y2z3 k=9f8e7d6c5b4a".split(),
        *f"id={UUID} user_session={UUID} remember_me=Zk3jH8sLq0Pw .ASPXAUTH=0A1B2C3D auth=open-sesame".split(),
        "k=Zk3j-H8sLq_0PwaB-x7QmT",
        "user=9f8e7d6c5b4a9f8e7d6c5b4a9f8e7d6c",
        "user=eyJpZCI6NDJ9.c2lnbmF0dXJlc2lnbmF0dXJlc2lnbmF0dXJl",
    ],
)
def test_a_login_is_masked(pair):
    value = pair.partition("=")[2]
    assert value not in masked(pair, f'<p>It is {value}.</p><a href="?s={value}"> {{"s": {value}}}')


@pytest.mark.parametrize(
    "pair",
    [
        *"store=Portland author=Dickens1812 login=annsmith auth=annsmith auth_user=bobjones1984".split(),
        *"session=2024 session=Portland session_start=2026-01-05T10:00:00Z last_login=1767225600".split(),
        *"seen=blue-kettle-2000 p=iPhone-15-Pro-Max rv=B08N5WRWNW7X n=123456789012 region=NorthWestRegion auth=true".split(),
        *"who=AnnSmith1984 p=Galaxy-S24-5G".split(),
        *f"last_order={UUID} user_id={UUID} tenant={UUID} XSRF-TOKEN=9f8e7d6c5b4a".split(),
    ],
)
def test_ordinary_data_is_not_masked(pair):
    text = json.dumps({"x": pair.partition("=")[2]})
    assert masked(pair, text) == text


def test_a_value_is_masked_in_the_forms_that_pages_give_it():
    assert masked("sid=4711", "4711 nails, ?sid=4711") == "4711 nails, ?sid=__secret_cookie-sid__"
    assert json.loads(masked("sid=48151623", '{"a": 48151623, "b": 148151623}')) == {
        "a": "__secret_cookie-sid__",
        "b": 148151623,
    }
    inner = "Zk3jH8sLq0PwZk3jH8sLq0Pw"
    assert inner not in masked(f'connect.sid="s%3A{inner}.sig"', f"s:{inner}.sig {inner}")


def test_a_short_secret_is_masked_only_as_a_word():
    text = masked_text(r"Savannah anna a%20anna \nanna", [Mask("anna", "user")])
    assert text == r"Savannah __secret_user__ a%20__secret_user__ \n__secret_user__"


def test_a_session_that_a_redirect_renews_is_masked_and_its_links_work(server):
    auth = login(server, ["sid=leakA1", "store=Portland; HttpOnly"])
    server["/r"] = setting(["sid=leakB2"], status=302, Location="/list?sid=leakB2")
    server["/list"] = {"x": "Portland cement", "old": "leakA1", "next": "/more?sid=leakB2"}
    server["/more"] = setting(["sid=leakC3"], "no session leakC3", 400)
    said = service(server, X, auth=auth, paginate={"by": "next", "json": "next"}).err
    assert server.targets[-2:] == ["/list?sid=leakB2", "/more?sid=leakB2"]
    assert "no session __secret_cookie-sid__" in failures()[0]["error"]
    assert_no_trace(said, word="leak")


def test_each_cookie_of_the_users_own_header_is_judged(server, monkeypatch):
    monkeypatch.setenv("IFISH_SECRET_KEY", "store=Portland; sid=leakA1")
    server["/r"] = setting(["sid=leakB2"], {"x": "Portland leakA1 leakB2"})
    service(server, X, request={"url": f"{server.url}/r", "headers": {"Cookie": "{{ secrets.key }}"}})
    assert data("x") == ["Portland __secret_cookie-sid__ __secret_cookie-sid__"]


def test_without_credentials_no_cookie_is_masked(server):
    server["/r"] = setting(["session=9f8e7d6c5b4a"], {"x": "9f8e7d6c5b4a"})
    service(server, X)
    assert data("x") == ["9f8e7d6c5b4a"]


@needs_chromium
def test_scripts_share_the_jar_and_leak_no_login(server):
    auth = login(server, ["sid=leakA1; HttpOnly", "XSRF-TOKEN=9f8e7d6c5b4a", "old=1"])
    server["/r"] = """<body><script>(async () => {
        document.cookie = 'access_token=' + 'leak' + 'B2'; document.cookie = 'old=; max-age=0';
        const headers = {'X-XSRF-TOKEN': document.cookie.match(/XSRF-TOKEN=(\\w+)/)[1]};
        await fetch('/api', {headers});
        document.body.innerHTML = `<p>${document.cookie}</p>`;
    })()</script>"""
    server["/api"] = setting(["store=Portland"], {})
    server["/other"] = "<body><script>document.write(`<p>[${document.cookie}]</p>`)</script>"
    render = {"wait": "p"}
    services = {
        "s": {
            "request": f"{server.url}/r",
            "auth": auth,
            "render": render,
            "output": {"type": "x", "css": "p"},
        },
        "t": {
            "input": "x",
            "request": f"{server.url}/other",
            "render": render,
            "output": {"type": "y", "css": "p"},
        },
    }
    said = ifish("run", write("s.yaml", json.dumps({"services": services}))).err
    (sent,) = (seen.headers for seen in server.log if seen.path == "/api")
    assert sent["x-xsrf-token"] == "9f8e7d6c5b4a"
    assert sent["cookie"] == "sid=leakA1; XSRF-TOKEN=9f8e7d6c5b4a; access_token=leakB2"
    assert data("x") == [
        "XSRF-TOKEN=9f8e7d6c5b4a; access_token=__secret_cookie-access-token__; store=Portland"
    ]
    assert_no_trace(said, word="leakB2")
    assert data("y") == ["[]"]  # the same tab, but another jar


def test_a_denied_sandbox_is_named_with_a_way_out(server, monkeypatch):
    browser = Path("browser").absolute()
    browser.write_text("#!/bin/sh\necho '[FATAL:zygote_host_impl_linux.cc] No usable sandbox!' >&2\nexit 1\n")
    browser.chmod(0o755)
    monkeypatch.setenv("IFISH_BROWSER", str(browser))
    server["/r"] = "<p>a</p>"
    service(server, {"type": "x", "css": "p"}, render=True, status=1)
    error = failures()[0]["error"]
    assert "denies it a sandbox" in error and "IFISH_BROWSER=google-chrome" in error
