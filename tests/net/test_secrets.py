import base64
from pathlib import Path
from urllib.parse import quote

import pytest
import zstandard
from support import data, failures, ifish, in_turn, redirect, reply, service, write

from ifish_lang import Fish
from ifish_lang.store.db.schema import TABLES

KEY = 'hunter2 +/"é'
X = {"type": "x", "json": "x"}


@pytest.fixture(autouse=True)
def secret(monkeypatch, quick_retries):
    monkeypatch.setenv("IFISH_SECRET_KEY", KEY)


def assert_no_trace(*said, word="hunter2"):
    with Fish("s.fish") as fish:
        tables = [repr(fish._db.all(f"SELECT * FROM {table}")).encode() for table in TABLES]
        bodies = [zstandard.decompress(body) for (body,) in fish._db.all("SELECT data FROM body")]
    for content in (*bodies, *tables, Path("s.fish").read_bytes(), " ".join(said).encode()):
        assert word.encode() not in content


@pytest.mark.parametrize("status", [200, 400, 404, 500])
def test_a_secret_goes_on_the_wire_and_nowhere_else(server, status):
    server["/r"] = lambda seen: reply({"x": [seen.target, seen.json()["k"]]}, status, X_Echo=seen.target)
    everywhere = {"k": "{{ secrets.key }}", "unset": "{{ secrets.other }}"}
    request = {"url": f"{server.url}/r", "query": everywhere, "headers": everywhere, "json": everywhere}
    said = service(server, X, request=request, status=None).err
    seen = server.log[0]
    assert (seen.query, seen.json()["k"], seen.headers["k"].encode("latin1").decode()) == (
        {"k": KEY},
        KEY,
        KEY,
    )
    assert "unset" not in seen.headers
    assert_no_trace(said)


def test_neither_a_redirect_nor_a_next_page_takes_it_to_another_origin(servers):
    home, other = servers(), servers()
    home["/r"] = lambda seen: {"x": 1, "next": "/again?k=" + quote(seen.query["k"], safe="")}
    home["/again"] = lambda seen: redirect(f"{other.url}{seen.target}")
    other["/again"] = {"x": 2}
    request = {"url": f"{home.url}/r?k={{{{ secrets.key }}}}", "headers": {"X-Api-Key": "{{ secrets.key }}"}}
    keys = {
        "request": request,
        "auth": {"bearer": "{{ secrets.key }}"},
        "paginate": {"by": "next", "json": "next"},
    }
    said = service(home, X, "--allow-host", other.place, **keys).err
    assert data("x") == [1, 2] and home.log[1].query == {"k": KEY}
    assert_no_trace(said, str(other.log))


def test_a_secret_is_pinned_to_its_first_origin(servers):
    first, second = servers(), servers()
    first["/r"] = second["/r"] = {"x": 1}
    keys = {"request": "{{ vars.base }}/r", "auth": {"basic": ["me", "{{ secrets.key }}"]}}
    service(first, X, "--var", f"base={first.url}", **keys)
    assert first.log[0].headers["authorization"] == "Basic " + base64.b64encode(f"me:{KEY}".encode()).decode()
    ifish("run", "--var", f"base={second.url}", status=1)
    assert not second.log and "pinned" in failures()[0]["error"]
    ifish("run", "--unpin", "key", "--retry-failed")
    assert len(second.log) == 1


@pytest.mark.parametrize(
    ("keys", "complaint"),
    [
        ({"request": "{{ input }}", "auth": {"bearer": "{{ secrets.key }}"}}, "fixed origin"),
        ({"request": "https://{{ input }}.example/?k={{ secrets.key }}"}, "fixed origin"),
        ({"request": "https://a.example/?k={{ secrets[input] }}"}, "by name"),
        ({"when": "{{ secrets.key }}"}, "unknown variable"),
    ],
)
def test_a_secret_cannot_be_steered_or_read(server, keys, complaint):
    assert complaint in service(server, X, status=2, **keys).err


def test_an_echo_is_masked_however_it_is_escaped(server, monkeypatch):
    monkeypatch.setenv("IFISH_SECRET_KEY", "hunter2+a/b==")
    echoes = r'{"x": ["hunter2\u002Ba\/b\u003d=", "hunter2%2ba%2Fb==", "hunter2&#43;a&#x2F;b=="]}'
    server["/r"] = reply(echoes, type="application/json")
    service(server, X, auth={"bearer": "{{ secrets.key }}"})
    assert data("x") == ["__secret_key__"]


@pytest.mark.parametrize(
    ("echo", "charset"),
    [
        ("it's+café-42", "utf-16"),
        ("it's+café-42", "utf-16-be"),
        ("it's+café-42", "latin1"),
        ("it&#039;s&plus;caf&eacute;&#x002D;42", "utf-8"),
        ("it's café-42", "utf-8"),
    ],
)
def test_an_echo_is_masked_in_other_charsets_and_entities(server, monkeypatch, echo, charset):
    monkeypatch.setenv("IFISH_SECRET_KEY", "it's+café-42")
    label = charset.replace("-be", "be")
    server["/r"] = reply(f"<p>ü {echo}</p>".encode(charset), type=f"text/html; charset={label}")
    service(server, {"type": "x", "css": "p"}, auth={"bearer": "{{ secrets.key }}"})
    assert data("x") == ["ü __secret_key__"]


def test_null_auth_is_left_out(server):
    service(server, X, auth={"bearer": "{{ secrets.unset }}"})
    assert "authorization" not in server.log[0].headers


def test_a_token_is_fetched_once_renewed_on_401_and_never_stored(server):
    server["/token"] = in_turn({"access_token": "minted-1"}, {"access_token": "minted-2"})

    def guarded(seen):
        expired = seen.headers["authorization"].endswith("1") and len(server.log) > 3
        return reply(status=401) if expired else {"x": [seen.last, seen.headers["authorization"]]}

    server["/n/*"] = guarded
    token = {
        "request": {"url": f"{server.url}/token", "form": {"client_secret": "{{ secrets.key }}"}},
        "json": "access_token",
    }
    said = service(
        server,
        X,
        *(f"--seed=q={n}" for n in range(7)),
        request=server.url + "/n/{{ input }}",
        auth={"token": token},
    ).err
    assert len(data("x")) == 9 and server.targets.count("/token") == 2 and not failures()
    assert_no_trace(said, word="minted")


def test_hy_functions_page_authenticate_and_fetch_with_secrets(server):
    server["/r"] = lambda seen: {"x": seen.query.get("n", "0"), "more": "n" not in seen.query}
    write(
        "s.hy",
        """
        (defservice s :request "$url/r"
          :auth (fn [secrets] {"X-Key" (get secrets "key")})
          :paginate (fn [body] (when (get body "more") {"n" 1}))
          :output {:type x :json "x"})
        (defrule t [] (emit x (get (.json (fetch "$url/r" :query {"n" 2 "k" (secret "key")})) "x")))
    """,
        url=server.url,
    )
    assert_no_trace(ifish("run", "s.hy").err)
    assert data("x") == ["0", "1", "2"]
    assert all(
        seen.query.get("k") == KEY or seen.headers["x-key"].startswith("hunter2") for seen in server.log
    )


def test_a_key_in_the_query_goes_with_the_next_page_too(server):
    server["/r"] = in_turn({"x": 1, "next": "/r?p=2"}, {"x": 2})
    service(
        server, X, request=server.url + "/r?q=x&k={{ secrets.key }}", paginate={"by": "next", "json": "next"}
    )
    assert server.log[1].query == {"p": "2", "k": KEY}
