"""The web page's server, without a browser."""

import json
import re
import socket
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlencode, urlsplit

import pytest
from support import ROOT, data, ifish, until, write

from ifish_lang import Fish

STATIC = ROOT / "ifish_lang/ui/static"
RULE = "rules: {r: {input: a, output: {type: b, value: '{{ input }}!'}}}"


class Api:
    def __init__(self, address):
        self.place, self.token = urlsplit(address).netloc, address.rpartition("=")[2]

    def ask(self, target, body=None, **headers):
        connection = HTTPConnection(self.place)
        connection.request("POST" if body else "GET", target, body, headers)
        with connection.getresponse() as response:
            response.text = response.read().decode()
        connection.close()
        return response

    def __call__(self, route, body=None, status=200, **query):
        body = body if body is None or isinstance(body, str) else json.dumps(body)
        response = self.ask(f"/api/{route}?{urlencode(query)}", body, Authorization=f"Bearer {self.token}")
        assert response.status == status, response.text
        return json.loads(response.text)


@pytest.fixture
def api(serve):
    ifish("run", write("s.yaml", RULE), "--seed", "a=x")
    return Api(serve())


def test_it_needs_its_token_host_and_origin(api):
    page, seed = f"/?token={api.token}", json.dumps({"type": "a", "value": "y"})
    assert api.place.startswith("127.0.0.1:")
    for target in ("/", "/?token=x", "/?token=%C3%A9", "/api/status", "/static/../api/status"):
        assert api.ask(target).status in (401, 403, 404)
    assert api.ask("/api/seed", seed).status == 401
    assert api.ask(page, Host="example.org").status == 403
    for origin in ("http://example.org", "null", "http://127.0.0.1:1"):
        assert api.ask(f"/api/seed?token={api.token}", seed, Origin=origin).status == 403
    assert data("a") == ["x"]
    answer = api.ask(page, Origin=f"http://{api.place}")
    policy = answer.headers["Content-Security-Policy"]
    assert answer.status == 200 and "default-src 'none'" in policy and "unsafe" not in policy


def test_wrong_requests_get_reasons(api):
    for route, body, query, said in [
        ("findings", None, {}, "`type`"),
        ("findings", None, {"type": "a", "sort": "f.id; --"}, "cannot sort"),
        ("findings", None, {"type": "a", "limit": 10**9}, "`limit`"),
        ("why", None, {"id": 10**17}, "no chunk"),
        ("stored", None, {"id": 7}, "no response"),
        ("changes", None, {"since": "soon"}, "not a time"),
        ("export", None, {"format": "doc"}, "no export"),
        ("seed", "{", {}, "not JSON"),
        ("seed", "[1]", {}, "not a JSON object"),
        ("answer", {"id": 1, "value": "x"}, {}, "no question"),
        ("pause", "{}", {}, "not running"),
    ]:
        assert said in api(route, body, 400, **query)["error"]
    for search in ('"', "a OR", "*", "\0", "NEAR(", '"x'):
        api("findings", type="a", search=search)


def test_the_workbench_loads_no_hy_and_overwrites_nothing(api):
    write("code.hy", '(open "ran" "w")')
    write("mine.yaml", "description: mine")
    for name in ("code.hy", "../s.yaml", "bundled:web", "a/b.yaml"):
        assert "will not do" in api("load", {"name": name, "text": "(print 1)"}, 400)["error"]
    for route in ("check", "load"):
        assert "cannot load Hy" in api(route, {"name": "n.yaml", "text": "use: [./code.hy]"}, 400)["error"]
    assert "exists" in api("load", {"name": "mine.yaml", "text": "vars: {}"}, 400)["error"]
    edit = {"name": "./s.yaml", "text": RULE.replace("!", "?")}
    assert "has changed" in api("load", edit | {"replaces": "older"}, 400)["error"]
    assert not (Path("ran").exists() or Path("n.yaml").exists()) and Path("s.yaml").read_text() == RULE
    api("load", edit | {"replaces": RULE})
    api("start", "{}")
    assert until(lambda: data("b") == ["x?"]) and Path("s.yaml").read_text() == edit["text"]


def test_an_upload_is_stored_and_one_that_is_too_large_is_refused_unread(api):
    target = f"/api/upload?name=../a.csv&token={api.token}"
    assert json.loads(api.ask(target, "n\n1").text)["file"] == "a.csv"
    refusal = api.ask(target, "n", **{"Content-Length": str(api("about")["upload_bytes"] + 1)})
    assert refusal.status == 400 and "256 MB" in refusal.text
    api("start", "{}")
    api("add-list", {"type": "a", "file": "a.csv", "column": "n"})
    assert until(lambda: "1!" in data("b")) and [file.name for file in Path("uploads").iterdir()] == ["a.csv"]


def test_a_run_and_its_page_end_together(api, serve):
    api("start", "{}")
    serve.process.kill()
    with Fish("s.fish") as fish:
        until(lambda: not fish.running)
    api = Api(serve("run", "--serve"))
    until(lambda: api("status")["state"] == "idle")
    assert "choose another --port" in ifish("serve", "--port", api.place.split(":")[1], status=2).err
    ifish("stop")
    assert serve.process.wait() == 0
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(api.place.split(":"))


@pytest.mark.parametrize("sort", ["-interest", "interest", "depth", "-id", "data.n", "-data.n"])
def test_pages_hold_each_entity_once_in_order(sort):
    with Fish("f.fish") as fish:
        fish.define({"types": {"r": {"key": ["k"]}}})
        fish.add("r", *({"k": n % 11 + 1, "n": n * 7 % 13 or None, "word": f"w{n % 2}"} for n in range(30)))
        for search in ("", "w1"):
            rows, start = [], 0
            while start is not None:
                page = fish.browse("r", sort, search, start, limit=2)
                rows, start = rows + page["rows"], page["next"]
            assert sorted(row["data"]["k"] for row in rows) == list(range(1, 12))
        rows = fish.browse("r", sort)["rows"]
        keys = [row["data"]["n"] if "data" in sort else row[sort.lstrip("-")] for row in rows]
        assert keys == sorted(keys, reverse=sort[0] == "-")


@pytest.mark.store
def test_the_search_follows_the_fish(server):
    server["/"] = "<title>T</title>first"
    with Fish("f.fish") as fish:
        fish.run("web", write("s.yaml", RULE), seeds=[("url", server.url), ("a", "otter")])
        assert fish.browse("page", search="first")["rows"]
        assert fish.browse("b", search="OTT")["matches"] == {"a": 1, "b": 1}
        server["/"] = "<title>T</title>second"
        fish.unload("r", retract=True)
        fish.run(refresh=True)
        assert (
            fish.browse("page", search="second")["rows"] and not fish.browse("page", search="first")["rows"]
        )
        assert fish.browse("b", search="OTT")["matches"] == {"a": 1}


def test_the_catalogues_agree_with_each_other_and_the_code():
    def blanks(message):
        return set(re.findall(r"\{\w+\}", json.dumps(message)))

    english = json.loads((STATIC / "messages/en.json").read_text())
    for path in STATIC.glob("messages/*.json"):
        other = json.loads(path.read_text())
        assert {k: blanks(m) for k, m in other.items()} == {k: blanks(m) for k, m in english.items()}
    code = "".join(path.read_text() for path in STATIC.rglob("*.js"))
    assert set(re.findall(r'\b(?:t|empty|heading)\("([\w.]+)"', code)) <= english.keys()


def test_a_long_page_of_one_word_is_searched_and_shown_within_the_limits(serve, server):
    server["/"] = "<p>" + "heron " * 500_000
    ifish("run", "web", "--seed", f"url={server.url}")
    api = Api(serve())
    [row] = until(lambda: api("findings", type="page", search="heron")["rows"])
    assert row["excerpt"][:2] == ["", "heron"] and len("".join(row["excerpt"])) < 200
    stored = [api.ask(f"/api/stored?id={number}&token={api.token}").text for number in (1, 2)]
    assert 1_990_000 < max(map(len, stored)) < 2_010_000
