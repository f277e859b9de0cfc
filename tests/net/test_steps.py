"""The hook `client_steps`, as a third party would use it."""

import shutil
from types import SimpleNamespace

import pytest
from support import data, failures, forget_plugins, ifish, in_turn, redirect, reply, service

from ifish_lang.core import plugins
from ifish_lang.net.request import Login, Options, Rendering, TokenSource, build
from ifish_lang.plugin import hookimpl
from ifish_lang.plugin.client import Skip

X = {"type": "x", "json": "x"}


@pytest.fixture
def plug():
    def register(**steps):
        forget_plugins()
        plugins.manager().register(SimpleNamespace(client_steps=hookimpl(lambda: steps)), "mine")

    return register


def recorder(seen):
    async def record(request, send):
        response = await send()
        seen.append((request, response.status, dict(response.headers), response.text))
        return response

    return record


def test_steps_add_headers_in_their_order_and_see_only_what_leaves(server, plug):
    async def stamp(request, send):
        return await send({"X-Team": request.rule})

    seen = []
    plug(stamp=stamp, record=recorder(seen))
    server["/r"] = redirect("/there")
    server["/there"] = {"x": 1}
    service(server, X)
    assert [asked.headers["x-team"] for asked in server.log] == ["s", "s"]
    assert [(request.headers["x-team"], status) for request, status, *_ in seen] == [("s", 302), ("s", 200)]
    service(server, {"type": "y", "json": "x"})
    assert data("y") == [1] and len(seen) == 2


def test_a_step_sees_no_secret_token_or_cookie_even_when_it_sends_again(server, plug, monkeypatch):
    async def twice(request, send):
        await send()
        return await send()

    seen = []
    plug(twice=twice, record=recorder(seen))
    monkeypatch.setenv("IFISH_SECRET_KEY", "hush-hush-key")
    server["/token"] = redirect("/minted")
    server["/minted"] = reply({"access_token": "hush-hush-token"}, Set_Cookie="session=hush9f8e7d6c5b4a")
    server["/r"] = lambda asked: {"x": str(dict(asked.headers))}
    request = {"url": f"{server.url}/r", "headers": {"x-key": "{{ secrets.key }}"}}
    token = {"request": {"url": f"{server.url}/token", "form": {"client_secret": "{{ secrets.key }}"}}}
    service(server, X, request=request, auth={"token": token})
    assert str(dict(server.log[-1].headers)).count("hush") == 5
    assert len(seen) == 2 and "hush" not in repr(seen)


def test_the_guard_and_robots_txt_come_before_a_step(server, plug):
    seen = []
    plug(record=recorder(seen))
    server["/robots.txt"] = reply("User-agent: *\nDisallow: /closed", type="text/plain")
    server["/"] = '<a href="/closed">Closed</a> <a href="/away">Away</a>'
    server["/away"] = redirect(server.url.replace("127.0.0.1", "localhost") + "/inside")
    ifish("run", "web", "--seed", f"url={server.url}")
    assert [request.url.removeprefix(server.url) for request, *_ in seen] == ["/robots.txt", "/", "/away"]
    assert server.targets == ["/", "/away"]


def test_each_send_of_a_step_counts_against_the_budget(server, plug):
    async def greedy(request, send):
        while True:
            await send()

    plug(greedy=greedy)
    server["/r"] = {"x": 1}
    service(server, X, "--max-requests", "3")
    assert len(server.log) == 3 and not failures()


def test_a_step_may_skip_a_request(server, plug):
    async def refuse(request, send):
        raise Skip("not today")

    plug(refuse=refuse)
    service(server, X)
    assert not server.log and not failures()


async def other_host(request, send):
    return await send({"Host": "other.test"})


async def other_url(request, send):
    request.url += "/other"


async def no_return(request, send):
    await send()


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (other_host, "may not set the header 'host'"),
        (other_url, "AttributeError"),
        (no_return, "no response"),
    ],
)
def test_a_faulty_step_is_named(server, plug, step, message):
    plug(faulty=step)
    server["/r"] = {"x": 1}
    service(server, X, status=1)
    [failure] = failures()
    assert "the step 'faulty' of the plug-in 'mine'" in failure["error"] and message in failure["error"]


@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")
def test_without_the_browser_a_rendered_service_fails_and_keeps_its_rows(server, monkeypatch):
    server["/r"] = in_turn("<body><script>document.write('<p>Made</p>')</script>", "<p>Served</p>")
    service(server, {"type": "x", "css": "p"}, render=True)
    monkeypatch.setenv("IFISH_PLUGINS_OFF", "browser")
    forget_plugins()
    said = ifish("run", "--refresh", status=1).err
    assert "no plug-in provides `render`; IFISH_PLUGINS_OFF switches off browser" in said
    assert data("x") == ["Made"] and server.targets == ["/r"]


def test_the_key_of_a_request_is_the_one_that_fish_have_stored():
    request = build("https://shop.test/a", headers={"accept": "text/html"})
    other = build("https://shop.test/in")
    assert request.key().hex() == "e7c4867a13ed33878152af4640ce8ca5"
    request.options = Options(
        basic="ann:pw",
        token=TokenSource(other, str),
        login=Login(other, {"a": 1}, None),
        render=Rendering("p"),
    )
    assert request.key().hex() == "ef657809e0dbc177caba3e7ffa882909"
