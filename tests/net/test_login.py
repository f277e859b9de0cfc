"""`auth.login`, against a site with a form, a token in it, and sessions that end."""

import secrets
from pathlib import Path
from urllib.parse import parse_qsl

import pytest
from support import data, failures, ifish, redirect, reply, write

PASSWORD = "pä&ss word=+1"
SPEC = """
    vars: {site: $url}
    services:
      prices:
        input: n
        request: "{{ vars.site }}/item/{{ input }}"
        auth: &login
          login:
            url: "{{ vars.site }}/login"
            $kind: {user: ann, password: "{{ secrets.shop }}"}
            expired: "{{ '/login' in response.url }}"
        output: {type: item, css: h1}
      orders:
        request: "{{ vars.site }}/item/orders"
        auth: *login
        output: {type: item, css: h1}
"""
FORM = """<title>Log in</title><form action=/search><input name=q></form>
<form method=post action=/login><input type=hidden name=csrf value="$token"><input name=user>
<input type=password name=password><input type=checkbox name=stay><button name=go value=1>Go</button></form>"""


class Site:
    def __init__(self, server, refusal, lifetime=10**6):
        self.sessions, self.attempts, self.issued = {}, [], []
        self.token, self.refusal, self.lifetime = secrets.token_hex(4) + "&amp;x", refusal, lifetime
        server["/login"], server["/item/*"], server["/home"] = self.login, self.item, "Welcome"

    def login(self, seen):
        if seen.method == "GET":
            return reply(FORM.replace("$token", self.token), Set_Cookie="pre=1")
        is_json = "json" in seen.headers["content-type"]
        self.attempts.append(given := seen.json() if is_json else dict(parse_qsl(seen.body.decode())))
        has_token = (
            given.get("csrf") == self.token.replace("&amp;", "&") and "pre=1" in seen.headers["cookie"]
        )
        if given["password"] != PASSWORD or not (is_json or has_token):
            return reply("no", 403) if is_json else reply(FORM)
        self.issued.append(session := secrets.token_hex(12))
        self.sessions[session] = self.lifetime
        return reply(status=303, Location="/home", Set_Cookie=f"sid={session}; HttpOnly; Path=/")

    def item(self, seen):
        session = seen.headers.get("cookie", "").partition("sid=")[2][:24]
        if self.sessions.get(session, 0) <= 0:
            return self.refusal
        self.sessions[session] -= 1
        return f"<h1>{seen.last}</h1><!-- {session} -->"


@pytest.fixture(autouse=True)
def password(monkeypatch):
    monkeypatch.setenv("IFISH_SECRET_SHOP", PASSWORD)


def run(server, *flags, kind="form", count=12, status=0):
    seeds = write("n.txt", "\n".join(map(str, range(count))))
    return ifish(
        "run",
        write("s.yaml", SPEC, url=server.url, kind=kind),
        "--seeds",
        f"n={seeds}",
        *flags,
        status=status,
    )


@pytest.mark.parametrize("kind", ["form", "json"])
def test_services_share_one_login(server, kind):
    site = Site(server, redirect("/login"))
    run(server, kind=kind)
    assert len(data("item")) == 13
    (given,) = site.attempts
    assert given.keys() == ({"user", "password", "csrf", "go"} if kind == "form" else {"user", "password"})


@pytest.mark.parametrize("refusal", [redirect("/login"), reply("who?", 401)])
def test_a_session_that_ends_in_mid_run_is_renewed(server, refusal):
    site = Site(server, refusal, lifetime=5)
    run(server)
    assert (len(data("item")), failures()) == (13, [])
    assert len(site.attempts) == 3


@pytest.mark.parametrize("kind", ["form", "json"])
def test_a_wrong_password_is_tried_once_and_retires_nothing(server, monkeypatch, kind):
    site = Site(server, redirect("/login"))
    run(server, kind=kind)
    monkeypatch.setenv("IFISH_SECRET_SHOP", "an old one")
    said = run(server, "--refresh", kind=kind, status=1).err
    assert "the login at" in said
    assert "an old one" not in said
    assert (len(site.attempts), len(data("item"))) == (2, 13)

    monkeypatch.setenv("IFISH_SECRET_SHOP", PASSWORD)
    run(server, "--refresh", "--strict", kind=kind)


def test_without_expired_the_login_page_is_known_by_its_form(server, monkeypatch):
    site = Site(server, redirect("/login?next=item"), lifetime=2)
    spec = "\n".join(line for line in SPEC.splitlines() if "expired" not in line)
    write("s.yaml", spec + "\n    seeds: [n: [a, b]]", url=server.url, kind="form")
    monkeypatch.setenv("IFISH_SECRET_SHOP", "a wrong one")
    assert "check the user and the password" in ifish("run", "s.yaml", status=1).err
    assert len(site.attempts) == 1

    monkeypatch.setenv("IFISH_SECRET_SHOP", PASSWORD)
    ifish("run", "--retry-failed", "--strict")
    assert (data("item"), len(site.attempts)) == (["a", "b", "orders"], 3)


def test_a_site_that_lets_nothing_in_is_not_hammered(server):
    site = Site(server, reply("who?", 401), lifetime=0)
    run(server, count=40, status=1)
    assert len(site.attempts) == 2


def test_the_secret_is_needed_to_log_in_but_not_to_replay_an_example(server, monkeypatch):
    Site(server, redirect("/login"))
    ifish("try", write("s.yaml", SPEC, url=server.url, kind="form"), "prices", "7", "--record")
    monkeypatch.delenv("IFISH_SECRET_SHOP")
    tested = ifish("test", "s.yaml")
    assert "1 passed" in tested.out + tested.err
    assert "set IFISH_SECRET_SHOP" in ifish("run", "s.yaml", status=1).err


def test_a_form_without_the_fields_is_named(server):
    site = Site(server, redirect("/login"))
    server["/login"] = "<form><input name=email><input name=pw type=password></form>"
    assert "email" in run(server, status=1).err
    assert site.attempts == []


@pytest.mark.files
def test_neither_password_nor_cookie_is_stored_and_an_edit_needs_no_login(server, monkeypatch):
    site = Site(server, redirect("/login"), lifetime=5)
    run(server)
    ifish("export", "all.warc")
    stored = b"".join(path.read_bytes() for path in (*Path().glob("s.fish*"), Path("all.warc")))
    assert not [
        text for text in (*site.issued, PASSWORD, "word%3D", "Log in</title>") if text.encode() in stored
    ]

    asked = len(server.log)
    monkeypatch.delenv("IFISH_SECRET_SHOP")
    ifish("run", write("s.yaml", Path("s.yaml").read_text().replace("type: item", "type: thing")))
    assert (len(data("thing")), len(server.log)) == (13, asked)


FIELDS = "<input name=user><input type=password name=password>"


def accept(server, page, landing="Welcome"):
    """Lets in whoever submits the page's form. Gives the list of the submissions."""
    submitted = []

    def enter(seen):
        submitted.append(seen)
        return reply(status=302, Location="/home", Set_Cookie="sid=1")

    server["/login"], server["/enter"], server["/home"] = page, enter, landing
    server["/item/*"] = lambda seen: (
        "<h1>in</h1>" if "sid=1" in seen.headers.get("cookie", "") else redirect("/login")
    )
    return submitted


@pytest.mark.parametrize(
    ("markup", "sent"),
    [
        (
            f"<table><form method=post action=/enter><tr><td>{FIELDS}<input type=image name=go></form></table>",
            b"user=ann&password=p%E4%26ss+word%3D%2B1&go.x=0&go.y=0",
        ),
        (
            f"<form accept-charset=utf-8>{FIELDS}<button formmethod=post formaction=/enter>",
            b"user=ann&password=p%C3%A4%26ss+word%3D%2B1",
        ),
        (
            f"<form method=post action=/enter enctype=multipart/form-data>{FIELDS}",
            b'name="password"\r\n\r\np\xe4&ss word=+1\r\n--',
        ),
    ],
)
def test_the_password_is_sent_as_the_form_asks(server, markup, sent):
    submitted = accept(server, reply(markup, type="text/html; charset=iso-8859-1"))
    run(server, count=1)
    (seen,) = submitted
    assert sent in seen.body and data("item") == ["in"]
    assert seen.headers["content-type"].partition("boundary=")[2].encode() in seen.body
    assert ("multipart" in seen.headers["content-type"]) == ("multipart" in markup)
    assert [seen.body for seen in server.log if seen.path == "/home"] == [b""]


@pytest.mark.parametrize(
    "form", ["<form action=/enter>", "<form method=post><button formmethod=get></button>"]
)
def test_a_password_never_goes_into_a_url(server, form):
    accept(server, form + FIELDS)
    assert "`json`" in run(server, count=1, status=1).err
    assert server.targets == ["/login"]


def test_a_token_in_the_form_may_repeat_a_cookie(server):
    token = "f3a9c1d27b8e4f60a5d4c3b2e1f09876"
    markup = f"<form method=post action=/enter><input type=hidden name=csrf value={token}>{FIELDS}"
    submitted = accept(server, reply(markup, Set_Cookie=f"csrf_session={token}; HttpOnly"))
    run(server, count=1)
    assert dict(parse_qsl(submitted[0].body.decode()))["csrf"] == token


@pytest.mark.parametrize("status", [403, 404, 500])
def test_a_login_may_lead_to_a_broken_page(server, status):
    submitted = accept(server, f"<form method=post action=/enter>{FIELDS}", reply("no", status))
    run(server, "--strict", count=2)
    assert data("item") == ["in"] and len(submitted) == 1


@pytest.mark.parametrize("answer", [redirect("/home"), reply("no", 404)])
def test_a_refusal_that_ends_in_a_404_is_not_tried_again(server, answer):
    accept(server, f"<form method=post action=/enter>{FIELDS}", reply("no", 404))
    server["/enter"] = answer
    assert "the login at" in run(server, status=1).err
    assert server.targets.count("/enter") == 1
