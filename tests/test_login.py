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
