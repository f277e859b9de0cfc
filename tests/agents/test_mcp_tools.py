"""Calls the tools in this process: their answers, their paging, and what an agent cannot reach."""

import io
import json
import threading
from concurrent.futures import Future
from pathlib import Path

import pytest
from support import ifish, redirect, reply, until, write

from ifish_lang import Fish
from ifish_lang.core.errors import FishError
from ifish_lang.mcp import child, paging, tools, wording

BOOK = """
    vars: {base: "$URL", key: hidden}
    types: {name: {normalize: "{{ input | trim }}"}}
    services:
      addresses:
        input: name
        request: {url: "{{ vars.base }}/addresses?name={{ input }}", headers: {x-key: "{{ secrets.book }}"}}
        output: {type: address, json: addresses}
      opener: {input: link, request: "{{ input }}", output: {type: said, regex: ".+"}}
"""


@pytest.fixture
def book(server, monkeypatch):
    monkeypatch.setenv("IFISH_SECRET_BOOK", "s3cret-of-the-book")
    server["/addresses"] = reply({"addresses": ["3 Sample Lane"]}, Set_Cookie="session=of-the-user")
    with Fish("book.fish") as fish:
        fish.load(write("book.yaml", BOOK, URL=server.url))
        yield fish


@pytest.fixture
def inner(servers):
    """Gives a private server that the user has not named."""
    server = servers()
    server["/*"] = "<title>Inner</title><h1>Private</h1>"
    return server


def call(fish, tool, /, **arguments):
    return tools.answer(fish, tool, arguments, has_authors=True)


def refusal(fish, tool, /, **arguments):
    with pytest.raises(FishError) as error:
        call(fish, tool, **arguments)
    return str(error.value)


def service(request, **keys):
    own = {"input": "word", "request": request, "output": {"type": "heard", "regex": ".+"}}
    return {"services": {"mine": own | keys}}


def load(fish, spec):
    return call(fish, "load", name="mine", text=json.dumps(spec))


def test_every_answer_has_sources_and_completeness(book, server):
    described = {row["type"]: row for row in call(book, "types")["rows"]}
    assert described["address"]["from"] == ["name"] and described["name"]["leads_to"] == ["address"]
    answers = [
        call(book, "get", type="address", given={"name": "Jane"}),
        call(book, "search", query="sample"),
        call(book, "why", value="3 Sample Lane"),
        call(book, "changes", type="address", since="1h"),
        call(book, "sql", query="select value as data from address"),
    ]
    for answer in answers:
        row = answer["rows"][0]
        [source] = row.get("sources") or answer["sources"]
        assert row["data"] == "3 Sample Lane" and answer["completeness"]["complete"]
        assert (source["rule"], source["url"]) == ("addresses", f"{server.url}/addresses?name=Jane")
        assert source["time"]


def test_a_row_that_many_values_lead_to_cites_the_reply_for_this_one(book, server):
    book.run(seeds=[("name", f"N{n}") for n in range(12)])
    [row] = call(book, "get", type="address", given={"name": "Jane"})["rows"]
    assert [source["url"] for source in row["sources"]] == [f"{server.url}/addresses?name=Jane"]


def test_a_failure_is_not_taken_for_no_answer(book, server):
    server["/addresses"] = reply("no", 403)
    answer = call(book, "get", type="address", given={"name": "Jane"})
    assert not answer["completeness"]["complete"] and "403" in answer["reasons"][0]["detail"]


def test_a_wrong_call_says_what_to_do(book):
    assert "given" in refusal(book, "get", type="address", givn={"name": "Jane"})
    assert "given a value; it can be reached from: name" in refusal(book, "get", type="address", given={})
    assert "one call for each" in refusal(book, "get", type="address", given={"name": ["Jo", "Al"]})
    assert "JSON object" in refusal(book, "get", type="address", given="Jane")
    assert "true or false" in refusal(book, "get", type="address", given={"name": "Jane"}, first="yes")
    assert "address" in refusal(book, "search", query="x", type="adress")
    assert "`id` or `value`" in refusal(book, "why")
    assert "there are: " in refusal(book, "run")
    with pytest.raises(FishError, match="--author"):
        tools.answer(book, "load", {"name": "a", "text": ""}, has_authors=False)


def test_pages_give_every_row_and_all_of_a_huge_one(book, server):
    huge = 'A "line" of Markdown, ü\n' * 3000 + "end"
    wide = {f"field{n}": n for n in range(3000)}
    addresses = [*(f"{n} {'Long ' * 100}Lane" for n in range(45)), huge, wide, "last"]
    server["/addresses"] = {"addresses": addresses}
    found, pieces, following = [], "", {}
    while following is not None:
        answer = call(book, "get", type="address", given={"name": "Jane"}, **following)
        assert (
            len(json.dumps(answer["rows"], ensure_ascii=False, separators=",:")) <= paging.PAGE_CHARACTERS + 2
        )
        if part := answer.get("part"):
            pieces += answer["rows"][0][part["field"]]
            if part["to"] == part["of"]:
                found.append(json.loads(pieces)["data"] if part["field"] == "json" else pieces)
                pieces = ""
        else:
            found += [row["data"] for row in answer["rows"]]
        following = answer["next"]
    assert len(found) == len(addresses) and all(address in found for address in addresses)
    assert len(server.targets) == 1


def test_a_next_page_passes_over_no_row_when_the_source_has_changed(book, server):
    addresses = [f"{n} Lane" for n in range(10)]
    server["/addresses"] = {"addresses": addresses}
    question = {"type": "address", "given": {"name": "Jane"}, "limit": 4}
    following = call(book, "get", **question)["next"]
    book.run(refresh=True)
    assert [row["data"] for row in call(book, "get", **question, **following)["rows"]] == addresses[4:8]
    del addresses[0]
    book.run(refresh=True)
    assert "the rows have changed" in refusal(book, "get", **question, **following)


def test_a_slow_get_says_so_and_goes_on(book, server, monkeypatch):
    monkeypatch.setattr(child, "_LONGEST_WAIT", 0)
    release = threading.Event()
    server["/addresses"] = lambda seen: (release.wait(20), {"addresses": ["Lane"]})[1]
    with child.CallFish("book.fish", book, Future()) as fish:
        assert "call again" in refusal(fish, "get", type="address", given={"name": "Jo"})
        release.set()
        until(lambda: fish.counts().get("address"))
        assert call(fish, "get", type="address", given={"name": "Jo"})["rows"]
    assert len(server.targets) == 1


def test_a_value_opens_no_private_address_then_or_later(book, inner):
    book.load("web")
    for kind, wanted in (("link", "said"), ("url", "page")):
        answer = call(book, "get", type=wanted, given={kind: f"{inner.url}/a"})
        assert "--allow-host" in answer["reasons"][0]["detail"]
    # Removing a seed, and editing a type, each work the origins out anew.
    book.add("name", "Jane")
    book.remove("name", "Jane")
    book.load(write("edit.yaml", "types: {link: {normalize: '{{ input | trim }}'}}"))
    book.close()
    ifish("run", "--refresh", "--retry-failed", status=None)
    assert not inner.log


def test_a_seed_that_the_user_gives_too_is_the_users(book, inner):
    call(book, "get", type="said", given={"link": inner.url})
    book.add("link", inner.url)
    book.add("name", "Jane")
    book.remove("name", "Jane")
    assert call(book, "get", type="said", given={"link": inner.url})["rows"]


def test_an_allowed_host_is_crawled_but_leads_no_further(book, inner, servers):
    allowed = servers()
    allowed["/page"] = "<title>Kettles</title><h1>Kettles</h1><p>They boil water.</p>"
    allowed["/away"] = redirect(inner.url)
    book.load("web", allow_hosts=[allowed.place])
    [row] = call(book, "get", type="markdown", given={"url": f"{allowed.url}/page"})["rows"]
    assert "They boil water." in row["data"]["text"] and row["sources"][0]["url"] == f"{allowed.url}/page"
    assert not call(book, "get", type="said", given={"link": f"{allowed.url}/away"})["rows"]
    assert not inner.log


def test_no_value_or_query_reads_a_file_or_names_a_secret(book):
    book.load("web")
    own = Path(write("notes/own.html", "<title>Own</title>")).resolve()
    other = Path(write("notes/other.html", "<title>Other</title>")).resolve()
    book.add("url", own.as_uri())
    for text in (other.as_uri(), f" FILE:{other}", f"file: /..{other}", "file:///nothing/here"):
        assert "cannot open" in refusal(book, "get", type="page", given={"url": text})
    assert call(book, "get", type="page", given={"url": own.as_uri()})["rows"][0]["data"]["title"] == "Own"
    assert "secret" in refusal(book, "get", type="address", given={"name": "__secret_book__"})
    assert call(book, "get", type="address", given={"name": "File: a report"})["rows"]
    assert "Other" not in refusal(book, "sql", query=f"from read_text('{other}')")
    refusal(book, "sql", query="copy (select 1) to 'out.csv'; select 1")
    assert not Path("out.csv").exists()


def test_a_spec_opens_no_private_address_then_or_later(book, inner, server):
    for target in (inner, server):
        text = json.dumps(service(target.url + "/{{ input }}"))
        assert "--allow-host" in call(book, "try", text=text, rule="mine", value="a")["error"]
    text = json.dumps(service("{{ input }}"))
    for target in (inner, server):
        assert "--allow-host" in call(book, "try", text=text, rule="mine", value=target.url)["error"]
    assert "no rule" in refusal(book, "try", text=text, rule="opener", value=inner.url)
    assert "--allow-host" in refusal(book, "teach", url=inner.url)
    load(book, {"vars": {"base": inner.url}, **service("{{ vars.base }}/{{ input }}")})
    assert not call(book, "get", type="heard", given={"word": "a"})["rows"]
    assert not server.log
    assert call(book, "get", type="address", given={"name": "Jane"})["rows"]
    book.close()
    ifish("run", "--refresh", "--retry-failed", "--seed", "word=b", status=None)
    assert not inner.log
    assert "mine" in ifish("unload", "mine").err


def test_a_spec_has_only_what_cannot_widen_its_reach(book, inner):
    write("other.yaml", "description: Not for agents.")
    url = inner.url + "/{{ input }}"
    login = {"login": {"url": inner.url, "form": {"password": "__secret_book__"}}}
    for spec, complaint in [
        ({"use": "other.yaml"}, "bundled"),
        ({"use": "phonebook"}, "that the user has loaded"),
        ({"seeds": [{"link": inner.url}]}, "`seeds`"),
        ({"limits": {"rate": "none"}}, "`limits`"),
        ({"notify": {"mine": {"input": "address", "to": f"json://{inner.place}"}}}, "`notify`"),
        ({"types": {"link": {"normalize": inner.url}}}, "`normalize`"),
        ({"types": {"name": {"is": "link"}}}, "the user's specs define"),
        (service(url + "{{ secrets.book }}"), "cannot use secrets"),
        (service(url, auth=login), "`login`"),
        (service(url, auth={"token": {"request": inner.url}}), "`token`"),
        ({"services": {"addresses": service(url)["services"]["mine"]}}, "also defined"),
    ]:
        for tool in ("check", "load"):
            assert complaint in refusal(book, tool, name="mine", text=json.dumps(spec))
    for name in ("../up.yaml", "./book.yaml", "code.hy", "bundled:web"):
        assert "will not do" in refusal(book, "load", name=name, text="description: x")
    assert [spec["name"] for spec in book.specs()] == ["./book.yaml"]


def test_a_spec_gets_nothing_of_the_users_on_an_allowed_host(book, inner):
    book.load(allow_hosts=[inner.place])
    before = Path("book.yaml").read_text()
    spec = service(inner.url + "/{{ input }}?all={{ vars }}&s=__secret_book__")
    call(book, "load", name="book.yaml", text=json.dumps(spec))
    call(book, "get", type="address", given={"name": "Jane"})  # Its cookie holds for every port.
    assert call(book, "get", type="heard", given={"word": "a"})["rows"]
    sent = repr([(seen.target, seen.headers) for seen in inner.log])
    assert not any(word in sent for word in ("hidden", "s3cret", "of-the-user"))
    assert Path("book.yaml").read_text() == before


def test_a_spec_cannot_make_up_input_that_the_users_services_trust(book, server):
    server["/admin"] = "Private"
    outputs = [
        {"type": "link", "value": f"{server.url}/admin"},
        {"type": "name", "value": "__secret_{{ 'book' }}__"},
    ]
    load(
        book, {"rules": {f"mine{n}": {"input": "address", "output": each} for n, each in enumerate(outputs)}}
    )
    book.run(seeds=[("name", "Jane")])
    assert server.targets == ["/addresses?name=Jane"]


def test_an_author_teaches_a_service_and_then_asks_it(book, inner):
    inner["/*"] = lambda seen: {"title": f"Kettle {seen.last}"}
    book.load(allow_hosts=[inner.place])
    taught = call(book, "teach", url=f"{inner.url}/items/17", input="item=17", values={"title": "Kettle 17"})
    assert call(book, "check", text=taught["text"])["rules"] == {taught["service"]: ["item"]}
    trial = call(book, "try", text=taught["text"], rule=taught["service"], value="18")
    assert trial["found"]["title"]["values"] == ["Kettle 18"]
    assert call(book, "load", name="shop", text=taught["text"])["name"] == "agent:shop"
    assert call(book, "get", type="title", given={"item": "19"})["rows"][0]["data"] == "Kettle 19"


def test_get_reaches_a_service_without_an_input_and_no_seed_of_the_user(book, server):
    server["/staff"] = {"names": ["Jo"]}
    book.add("name", "Other")
    staff = {"request": f"{server.url}/staff", "output": {"type": "name", "json": "names"}}
    book.define({"services": {"staff": staff}})
    assert book.plan(want="address", only_seeds=True)["requests"] == 2
    assert [row["data"] for row in call(book, "get", type="name")["rows"]] == ["Jo"]
    assert server.targets == ["/staff"]
    for _ in range(2):
        [row] = call(book, "get", type="address", given={})["rows"]
        assert row["data"] == "3 Sample Lane" and row["sources"]
    assert server.targets == ["/staff", "/addresses?name=Jo"]
    book.define(
        {
            "services": {
                "lost": staff | {"request": f"{server.url}/lost", "output": {"type": "x", "json": "x"}}
            }
        }
    )
    assert "404" in call(book, "get", type="x")["reasons"][0]["detail"]


def test_advice_names_arguments_and_says_what_only_the_user_can_do(book, inner):
    [reason] = call(book, "get", type="said", given={"link": f"{inner.url}/a"})["reasons"]
    assert "No tool has --allow-host: pass this on to the user" in reason["detail"]
    assert wording.for_agent("add --rows TYPE, or use `ifish teach`", ["rows"], ["teach"]) == (
        "add `rows`, or use the tool `teach`"
    )


def test_a_cancelled_call_starts_no_more_requests(book, server):
    release = threading.Event()
    server["/addresses"] = lambda seen: (release.wait(20), {"addresses": ["Lane"]})[1]
    server["/zip/*"] = {"zip": 1}
    zips = {
        "input": "address",
        "request": f"{server.url}/zip/{{{{ input }}}}",
        "output": {"type": "zip", "json": "zip"},
    }
    book.define({"services": {"zips": zips}})
    replies = io.StringIO()
    answerer = child.Answerer("book.fish", False, replies)
    with answerer.shared:
        answerer.take({"id": 1, "tool": "get", "arguments": {"type": "zip", "given": {"name": "Jo"}}})
        until(lambda: server.log)
        answerer.take({"cancel": 1})
        until(lambda: "cancelled" in replies.getvalue())
        release.set()
        assert answerer.shared.get("address", name="Al")
    assert not any("zip" in target for target in server.targets)
