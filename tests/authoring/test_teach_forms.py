"""`teach` through a search form and behind a login, and a crawl behind one."""

import secrets
from pathlib import Path
from urllib.parse import parse_qsl

import pytest
from support import data, failures, ifish, redirect, reply

PASSWORD = "Tr0ub4dor&3"
LOGIN = """<title>Log in</title><form method=post action=/login><input type=hidden name=t value=1>
<input name="who"><input type=password name="pw"></form>"""
NEWS = "<form method=post action=/news><input name=email><button>Subscribe</button></form>"
ACCOUNT = ("--user", "ann{{ 7 }}", "--password", "shop")


def listing(word):
    return (
        "<ul>" + "".join(f"<li><b class=name>{word} {n}</b> <i class=n>{n}</i>" for n in range(4)) + "</ul>"
    )


def teach(url, *more, status=0, name="x"):
    result = ifish("teach", url, "--rows", "hit", f"name={name} 0", *more, "-o", "s.yaml", status=status)
    return result.out + result.err


def names():
    return [row["name"] for row in data("hit")]


def test_a_form_with_a_token_is_taught_and_works_for_other_inputs(server):
    tokens = set()

    def form(_):
        tokens.add(token := secrets.token_hex(16))
        return f"""{LOGIN}{NEWS}<form method=post action=/go><input type=hidden name=csrf value={token}>
            <input name=term><button>Suchen</button></form>"""

    def answer(seen):
        given = dict(parse_qsl(seen.body.decode()))
        tokens.remove(given["csrf"])
        return listing(given["term"])

    server["/"], server["/go"] = form, answer
    teach(server.url, "--input", "word=heron", name="heron")
    ifish("test", "s.yaml")
    ifish("run", "s.yaml", "--seed", "word=ibis", "--strict")
    assert "ibis 3" in names()
    assert set(server.targets) == {"/", "/go"}


def test_a_plain_form_becomes_a_url(server):
    server["/"] = "<form action=find><input name=q><select name=in><option>{{a}}</select></form>"
    server["/find"] = lambda seen: listing(seen.query["q"])
    teach(server.url, "--input", "word=grey heron", name="grey heron")
    assert "/find?q={{ input }}&in=%7B%7Ba%7D%7D" in Path("s.yaml").read_text()


@pytest.mark.parametrize(
    "form",
    [
        "<form method=post action=/go/$><input name=q></form>",
        "<form method=post action=/go/><input name=q><input type=hidden name=in value='{{$'></form>",
    ],
)
def test_the_user_chooses_among_several_forms(server, form):
    server["/"] = NEWS + form.replace("$", "books") + form.replace("$", "films")
    server["/go/*"] = lambda seen: listing("film" if "films" in seen.path + seen.body.decode() else "book")
    assert "never sent" in teach(server.url, "--input", "word=x", "--form", 1, status=2)
    assert "there is no form 4" in teach(server.url, "--input", "word=x", "--form", 4, status=2)
    teach(server.url, "--input", "word=x", "--form", 3, name="film")
    ifish("run", "s.yaml", "--seed", "word=y")
    assert names()[0] == "film 0"
    assert "/news" not in server.targets


def test_a_form_is_told_from_a_smaller_one_by_a_field(server):
    form = "<form method=post action=/go><input name=q>$</form>"
    server["/"] = form.replace("$", "") + form.replace("$", "<input name=year value=1999>")
    server["/go"] = lambda seen: listing(dict(parse_qsl(seen.body.decode())).get("year"))
    teach(server.url, "--input", "word=x", "--form", 2, name="1999")
    assert "1999" not in Path("s.yaml").read_text().partition("output")[0]


def test_without_a_search_form_nothing_is_sent(server):
    server["/"] = NEWS
    assert "has no search form" in teach(server.url, "--input", "word=heron", status=2)
    assert server.targets == ["/"]


class Site:
    def __init__(self, server, refusal):
        self.refusal, self.sessions, self.attempts = refusal, {}, 0
        self.lifetime = 1000
        server["/login"], server["/home"], server["/in/*"] = self.log_in, "Welcome", self.private

    def log_in(self, seen):
        self.attempts += seen.method == "POST"
        if dict(parse_qsl(seen.body.decode())) != {"t": "1", "who": ACCOUNT[1], "pw": PASSWORD}:
            return LOGIN
        self.sessions[cookie := f"sid={secrets.token_hex(12)}"] = self.lifetime
        return reply(status=303, Location="/home", Set_Cookie=f"{cookie}; Path=/")

    def private(self, seen):
        cookie = seen.headers.get("cookie")
        if not self.sessions.get(cookie) or seen.last == "boss":
            return self.refusal
        self.sessions[cookie] -= 1
        links = "".join(f"<a href={link}>.</a>" for link in ("a", "b", "c", "boss", "/logout", "/login"))
        return listing(seen.last) + (links if seen.last == "start" else "")


@pytest.fixture
def password(monkeypatch):
    monkeypatch.setenv("IFISH_SECRET_SHOP", PASSWORD)


def is_written():
    return any(PASSWORD[:9].encode() in file.read_bytes() for file in Path().rglob("*") if file.is_file())


REFUSALS = [redirect("/login?next=in"), LOGIN, reply("Forbidden", 403), LOGIN + listing("public")]


@pytest.mark.parametrize("refusal", REFUSALS, ids=["redirect", "in place", "403", "public page"])
def test_a_login_is_taught_with_the_sign_that_it_has_lapsed(server, password, refusal):
    site = Site(server, refusal)
    said = teach(
        f"{server.url}/in/x1", "--input", "word=x1", "--login", f"{server.url}/login", *ACCOUNT, name="x1"
    )
    site.lifetime = 2
    ifish("run", "s.yaml", "--per-host", 1, *(f"--seed=word={word}" for word in "abcde"), "--strict")
    assert names() and {name[0] for name in names()} >= set("abcde")
    assert PASSWORD not in said and not is_written()


@pytest.mark.parametrize("refusal", REFUSALS, ids=["redirect", "in place", "403", "public page"])
def test_a_wrong_password_teaches_nothing(server, monkeypatch, refusal):
    site = Site(server, refusal)
    monkeypatch.setenv("IFISH_SECRET_SHOP", "a wrong one")
    assert "password" in teach(f"{server.url}/in/x", "--login", f"{server.url}/login", *ACCOUNT, status=1)
    assert site.attempts <= 2 and not Path("s.yaml").exists()


@pytest.mark.parametrize("refusal", REFUSALS[:3], ids=["redirect", "in place", "403"])
@pytest.mark.parametrize("more", [(), ("--input", "word=heron")])
def test_a_private_page_says_what_to_give(server, refusal, more):
    Site(server, refusal)
    assert "--login" in teach(f"{server.url}/in/x", *more, status=None)


def test_a_password_in_place_of_its_name_is_not_repeated(server):
    said = teach(server.url, "--login", server.url, "--user", "ann", "--password", "hunter2", status=2)
    assert "name of a secret" in said and "hunter2" not in said.lower()


def crawl(server, secret="shop", status=0):
    given = [f"--var=login={server.url}/login", f"--var=user={ACCOUNT[1]}", f"--var=password={secret}"]
    return ifish("run", "web", "--seed", f"url={server.url}/in/start", "--per-host", 1, *given, status=status)


@pytest.mark.parametrize("refusal", REFUSALS[:2], ids=["redirect", "in place"])
def test_a_crawl_logs_in_by_vars_and_does_not_log_out(server, password, refusal):
    Site(server, refusal).lifetime = 3
    crawl(server)
    assert [page["url"].rpartition("/")[2] for page in data("page")] == ["a", "b", "c", "start"]
    assert ["boss" in row["error"] for row in failures()] == [True]
    assert "/logout" not in server.targets and not is_written()


def test_a_crawl_refuses_a_password_in_a_var_and_tries_a_wrong_one_once(server, monkeypatch):
    site = Site(server, REFUSALS[0])
    assert PASSWORD not in crawl(server, PASSWORD, status=2).err
    assert not is_written()
    monkeypatch.setenv("IFISH_SECRET_SHOP", "a wrong one")
    assert "check the user and the password" in crawl(server, status=1).err
    assert site.attempts == 1


def test_a_crawl_goes_on_once_it_is_given_a_login(server, password):
    Site(server, REFUSALS[0])
    ifish("run", "web", "--seed", f"url={server.url}/in/start")
    crawl(server)
    assert [page["url"].rpartition("/")[2] for page in data("page")] == ["a", "b", "c", "start"]
