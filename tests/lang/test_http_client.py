"""A vendor's SDK sends through the fish's client."""

import base64
import contextlib
import gzip
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import notion_client
import pytest
from support import data, ifish, in_turn, redirect, reply, write

from ifish_lang import Fish, emit, http_client, secret

KEY = "ntn_4f9a7c1e5b2d8036aa"


def users(seen):
    return {"name": f"User {seen.last}", "heard": seen.headers.get("authorization")}


def run(body, *seeds, **options):
    """Runs a function as a service, and gives the summary, what it has found, and the failures."""
    with Fish("sdk.fish") as fish:
        fish.rule("id", name="ask")(body)
        summary = fish.run(seeds=[("id", seed) for seed in seeds], **options)
        found = sorted(row.data for row in fish.show("name")) if "name" in fish.counts() else []
        return summary, found, [row["error"] for row in fish.failures()]


def stored():
    return b"".join(path.read_bytes() for path in Path().glob("*.fish*"))


def test_a_real_sdk_gets_the_cache_and_provenance_and_its_key_is_not_stored(server):
    server["/v1/users/*"] = users
    base = server.url

    def ask(chunk):
        notion = notion_client.Client(client=http_client(), auth=KEY, base_url=base)
        emit("name", notion.users.retrieve(chunk.data)["name"])

    def edited(chunk):
        notion = notion_client.Client(client=http_client(), auth=KEY, base_url=base)
        emit("name", notion.users.retrieve(chunk.data)["name"].upper())

    assert run(ask, "a", "b")[1:] == (["User a", "User b"], [])
    assert run(edited, offline=True)[1:] == (["USER A", "USER B"], [])
    assert [seen.headers["authorization"] for seen in server.log] == [f"Bearer {KEY}"] * 2
    with Fish("sdk.fish") as fish:
        response = fish.response(fish.why("USER A").links[0]["response"])
    assert response.url == f"{base}/v1/users/a"
    assert response.json()["heard"].startswith("Bearer __secret_")
    assert KEY.encode() not in stored()


def test_hy_has_it_too_with_a_secret_and_a_missing_thing_is_no_failure(server, monkeypatch):
    monkeypatch.setenv("IFISH_SECRET_NOTION", KEY)
    server["/v1/users/a"] = users
    server["/v1/users/b"] = reply({"object": "error", "code": "object_not_found", "message": "no"}, 404)
    spec = """
        (import notion-client [Client])
        (defrule ask [user id]
          (setv notion (Client :client (http-client) :auth (secret "notion") :base-url "$URL"))
          (emit name (get (.retrieve notion.users user) "name")))
    """
    ifish("run", write("sdk.hy", spec, URL=server.url), "--seed", "id=a", "--seed", "id=b")
    assert data("name") == ["User a"]
    assert ifish("failures", "--format", "jsonl").rows == []
    assert server.log[0].headers["authorization"] == f"Bearer {KEY}"


@pytest.mark.parametrize("package", ["httpx", "httpx2"])
def test_what_varies_between_calls_does_not_defeat_the_cache(server, package):
    server["/q"] = reply(gzip.compress(b"Ann"), Content_Encoding="gzip")
    url = f"{server.url}/q"

    def ask(chunk):
        names = ("Idempotency-Key", "X-Stainless-Retry-Count", "X-Request-Id", "traceparent")
        headers = {name: uuid.uuid4().hex for name in names}
        with http_client(package) as client:
            assert type(client).__module__ == package
            emit("name", client.post(url, headers=headers, files={"file": b"\xff\x00"}).text)

    assert run(ask, "a", "b", "c")[1:] == (["Ann"], [])
    [seen] = server.log
    assert "idempotency-key" in seen.headers
    assert seen.headers["user-agent"].startswith("ifish")
    boundary = seen.headers["content-type"].partition("boundary=")[2]
    assert seen.body.endswith(f"\r\n--{boundary}--\r\n".encode())


@pytest.mark.parametrize(
    "how",
    [
        {"headers": {"X-Api-Key": KEY}},
        {"params": {"apiKey": KEY}},
        {"params": {"k": KEY}},
        {"json": {"api_key": KEY}},
        {"data": {"client_secret": KEY}},
    ],
)
def test_a_key_is_sent_but_not_stored_wherever_it_stands(server, monkeypatch, how):
    if "k" in how.get("params", ()):
        monkeypatch.setenv("VENDOR_API_KEY", KEY)
    server["/q"] = lambda seen: f"{seen.target} {seen.headers} {seen.body}"
    url = f"{server.url}/q"
    _, [heard], _ = run(lambda chunk: emit("name", http_client().post(url, **how).text), "a")
    assert KEY in str(server.log[0])
    assert "__secret_key-" in heard
    assert KEY.encode() not in stored()


def test_accounts_do_not_share_replies_and_a_word_for_a_key_is_not_masked(server):
    server["/me"] = lambda seen: seen.headers["x-api-key"]
    url = f"{server.url}/me"

    def ask(chunk):
        emit("name", http_client().get(url, headers={"x-api-key": chunk.data}).text)

    assert run(ask, "ollama", "other")[1] == ["ollama", "other"]


def test_a_secret_works_in_basic_auth(server, monkeypatch):
    monkeypatch.setenv("IFISH_SECRET_VENDOR", KEY)
    server["/q"] = "Ann"
    url = f"{server.url}/q"
    run(lambda chunk: emit("name", http_client().get(url, auth=("me", secret("vendor"))).text), "a")
    assert base64.b64decode(server.log[0].headers["authorization"][6:]) == f"me:{KEY}".encode()


def test_a_key_does_not_follow_a_redirect_and_the_guard_holds(server, servers):
    other = servers()
    server["/q"] = redirect(f"{other.url}/there")
    other["/there"] = "Ann"
    url = f"{server.url}/q"

    def ask(chunk):
        emit("name", http_client().get(url, headers={"X-Api-Key": KEY}).text)

    assert "--allow-host" in run(ask, "a")[2][0]
    assert run(ask, allow_hosts=[other.place], retry_failed=True)[1] == ["Ann"]
    assert "x-api-key" not in other.log[0].headers


def careless(url, method="GET"):
    """Gives a service whose SDK tries three times, and then makes nothing of any error."""

    def ask(chunk):
        for _ in range(3):
            with contextlib.suppress(BaseException):
                emit("name", http_client().request(method, url + chunk.data).raise_for_status().text)
                return

    return ask


def test_an_sdk_cannot_hide_a_spent_budget_or_being_offline(server):
    server["/*"] = lambda seen: seen.last
    url = f"{server.url}/"

    def ask(chunk):
        for page in "12":
            with contextlib.suppress(BaseException):
                emit("name", http_client().get(url + page).text)

    for options, reason in (({"offline": True}, "offline"), ({"max_requests": 1}, "max-requests")):
        summary, found, failures = run(ask, "a", **options)
        assert (summary.reason, found, failures) == (reason, [], [])
    assert run(ask)[1] == ["1", "2"]
    assert server.targets == ["/1", "/2"]


@pytest.mark.parametrize(("method", "status"), [("GET", 401), ("GET", 403), ("POST", 500)])
def test_an_sdk_cannot_hide_a_failure(server, method, status):
    server["/*"] = reply("no", status)
    [error] = run(careless(f"{server.url}/", method), "a")[2]
    assert str(status) in error


@pytest.mark.parametrize(("method", "status"), [("GET", 429), ("POST", 500)])
def test_a_later_attempt_of_the_fish_or_the_sdk_mends_it(server, method, status):
    server["/*"] = in_turn(reply("no", status, Retry_After="0"), "Ann")
    assert run(careless(f"{server.url}/", method), "a")[1:] == (["Ann"], [])
    assert len(server.log) == 2


def test_a_client_may_be_shared_by_applications_or_used_from_threads(server):
    server["/*"] = lambda seen: seen.last
    url = f"{server.url}/"
    shared = http_client()
    assert isinstance(shared, httpx.Client)

    def ask(chunk):
        emit("name", shared.get(url + chunk.data).text)
        with ThreadPoolExecutor(1) as pool:
            emit("name", pool.submit(http_client().get, url + chunk.data * 2).result().text)

    assert run(ask, "a", "b")[1] == ["a", "aa", "b", "bb"]


def test_an_async_body_is_told_why_it_cannot_use_it(server):
    url = server.url

    async def ask(chunk):
        http_client().get(url)

    assert "no `await`" in run(ask, "a")[2][0]
