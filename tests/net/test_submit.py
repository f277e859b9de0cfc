"""`request.submit`, against a site whose tokens work once, and whose session holds the latest search."""

import secrets
from pathlib import Path
from urllib.parse import parse_qsl

import pytest
from support import data, failures, ifish, redirect, reply, write

from ifish_lang.net.request import build

SPEC = """
    services:
      search:
        input: word
        request: {url: "$url/find", submit: {q: "{{ input }}"}}
        paginate: auto
        output: {type: hit, css: li a, fields: {name: "::text", link: "::attr(href)"}}
"""
FORMS = """<form method=post action=/subscribe><input name=q><input name=email><input name=a><input name=b></form>
<form method=post action=/send><input type=hidden name=csrf value=$token><input name=q><input name=in value=all></form>"""
WORDS = ["heron", "egret", "ibis", "b&b ü", "stork", "crane"]


class Site:
    def __init__(self, server):
        self.tokens, self.searches, self.sent, self.edition = {}, {}, [], ""
        server["/find"], server["/send"], server["/results/"] = self.form, self.send, self.results

    def form(self, seen):
        session = seen.headers.get("cookie") or f"s={secrets.token_hex(8)}"
        self.tokens[session] = secrets.token_hex(8)
        return reply(FORMS.replace("$token", self.tokens[session]), Set_Cookie=session)

    def send(self, seen):
        session, given = seen.headers.get("cookie"), dict(parse_qsl(seen.body.decode()))
        if given.pop("csrf") != self.tokens.pop(session, None) or "/find" not in seen.headers["referer"]:
            return reply("bad token", 403)
        self.sent.append(given)
        self.searches[session] = given["q"]
        return redirect("/results/", 303)

    def results(self, seen):
        word, page = self.searches.get(seen.headers.get("cookie"), "nothing"), int(seen.query.get("page", 1))
        items = "".join(f"<li><a href=item{n}>{word} {page}.{n}{self.edition}</a>" for n in (1, 2))
        return f"<ul>{items}</ul>" + (f"<a rel=next href='?page={page + 1}'>Next</a>" if page < 3 else "")


def run(server, *flags, spec=SPEC, words=WORDS, status=0):
    seeds = [part for word in words for part in ("--seed", f"word={word}")]
    return ifish("run", write("s.yaml", spec, url=server.url), *seeds, *flags, status=status)


def names():
    return {row["name"] for row in data("hit")}


def expected(words=WORDS, edition=""):
    return {f"{word} {page}.{n}{edition}" for word in words for page in (1, 2, 3) for n in (1, 2)}


@pytest.mark.store
def test_each_input_gets_its_own_answer_in_every_run(server):
    site = Site(server)
    run(server, "--strict")
    assert names() == expected()
    assert sorted(site.sent, key=str) == sorted(({"q": word, "in": "all"} for word in WORDS), key=str)
    assert data("hit")[0]["link"] == f"{server.url}/results/item1"

    server.log.clear()
    run(server, spec=SPEC.replace("name:", "title:"))
    run(server, "--offline", "--strict")
    assert (names(), server.log) == (expected(), [])

    site.edition = " new"
    run(server, "--refresh", "--strict", words=[*WORDS, "rail"])
    assert names() == expected([*WORDS, "rail"], " new")


def test_answers_whose_pages_alternate_are_not_mixed(server):
    Site(server)
    run(server, "--strict", spec=SPEC + "        per-host: 4")
    assert names() == expected()


def test_a_later_run_sends_the_form_again_to_read_on(server):
    Site(server)
    run(server, "--max-requests", 4, words=["heron"], status=None)
    assert len(names()) == 4
    run(server, "--max-requests", 20, "--strict", words=["heron"])
    assert names() == expected(["heron"])


@pytest.mark.parametrize(("method", "place"), [("get", "query"), ("post", "query"), ("post", "form")])
def test_counted_pages_are_turned_where_the_form_is_sent(server, method, place):
    def answer(seen):
        fields = dict(parse_qsl(seen.body.decode()))
        page = int((fields if place == "form" else seen.query)["page"])
        return f"<li><a>{(fields | seen.query)['q']} {page}</a>" if page < 3 else "none"

    server["/find"], server["/go"] = f"<form method={method} action=go><input name=q></form>", answer
    run(server, spec=SPEC.replace("auto", f"{{by: page, in: {place}}}"), words=["ibis"])
    assert names() == {"ibis 1", "ibis 2"}


def test_fields_and_the_choice_among_forms(server):
    controls = "<input name=q><input type=checkbox name=old value=y><input type=checkbox name=ads checked>"
    server["/find"] = f"<form action=a>{controls}</form><form id=books action=b>{controls}</form>"
    server["/b"] = "<li><a>found</a>"
    run(
        server,
        spec=SPEC.replace("/find", "/find#books").replace("{q:", "{old: true, ads: false, q:"),
        words=["x"],
    )
    assert server.targets == ["/find", "/b?q=x&old=y"]


@pytest.mark.parametrize(
    ("page", "said"),
    [
        ("<form><input name=term></form>", "has no form with the fields q (it has: term)"),
        (reply("", 404), "404"),
    ],
)
def test_a_form_that_is_gone_fails_and_retires_nothing(server, page, said):
    Site(server)
    run(server, words=["heron"])
    server["/find"] = page
    run(server, "--refresh", words=["heron"], status=1)
    assert said in failures()[0]["error"]
    assert names() == expected(["heron"])


def test_a_secret_goes_into_no_url_and_to_no_other_origin(server, servers, monkeypatch):
    other = servers()
    monkeypatch.setenv("IFISH_SECRET_KEY", "very-secret")
    spec = SPEC.replace("{q:", '{key: "{{ secrets.key }}", q:')
    for number, attributes in enumerate(["action=/go", f"method=post action={other.url}/go"]):
        server["/find"] = f"<form {attributes}><input name=q><input name=key></form>"
        run(server, "--allow-host", other.place, spec=spec, words=[number], status=1)
    assert (set(server.targets), other.log) == ({"/find"}, [])


def test_a_login_that_ends_before_the_form_is_sent_gets_a_new_token(server, monkeypatch):
    monkeypatch.setenv("IFISH_SECRET_KEY", "very-secret")
    site, live = Site(server), []

    def log_in(seen):
        if seen.method == "GET":
            return "<form method=post><input type=password name=pw></form>"
        live.append(f"s={secrets.token_hex(8)}")
        return reply("welcome", Set_Cookie=live[-1])

    server["/login"] = log_in
    server["/send"] = lambda seen: site.send(seen) if len(live) > 1 else redirect("/login")
    auth = '        auth: {login: {url: "$url/login", form: {pw: "{{ secrets.key }}"}}}'
    run(server, "--strict", spec=SPEC + auth, words=["heron"])
    assert (names(), len(live)) == (expected(["heron"]), 2)


def test_an_example_holds_the_answer_alone(server):
    Site(server)
    said = ifish("try", write("s.yaml", SPEC, url=server.url), "search", "heron", "--record").out
    assert "sends its form with" in said
    assert f"{server.url}/results/item1" in Path("s.yaml").read_text()
    server.log.clear()
    ifish("test", "s.yaml")
    assert not server.log


def test_hy_sends_a_form(server):
    Site(server)
    code = """
        (defrule search [word word]
          (setv answer (await (fetch "$url/find" :submit {"q" word})))
          (emit hit (.text (.css-first answer.html "li"))))
    """
    ifish("run", write("s.hy", code, url=server.url), "--seed", "word=ibis", "--seed", "word=rail")
    assert data("hit") == ["ibis 1.1", "rail 1.1"]


@pytest.mark.parametrize("more", ["method: POST", "form: {a: b}"])
def test_check_refuses_another_method_or_body(server, more):
    write("s.yaml", SPEC.replace("submit:", f"{more}, submit:"), url=server.url)
    result = ifish("check", "s.yaml", status=None)
    assert result.status and "submit" in result.out + result.err


def test_the_key_is_made_of_the_page_and_the_fields():
    keys = [build("https://a.example/", submit=fields).key() for fields in ({"q": "a"}, {"q": "b"}, None)]
    assert len(set(keys)) == 3
