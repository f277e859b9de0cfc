"""The page in Firefox and WebKit, driven by their own remote protocols. Neither can reach beyond loopback."""

import contextlib
import json
import os
import shutil
import signal
import socket
import subprocess
import urllib.request
from pathlib import Path

import pytest
from support import data, ifish, until, write

pytestmark = pytest.mark.soak
MAIN = "return document.querySelector('main')?.innerText ?? ''"


@contextlib.contextmanager
def started(command, **variables):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    environment = os.environ | {"HOME": os.getcwd(), **variables}
    with subprocess.Popen(command, env=environment, start_new_session=True, **quiet) as process:
        try:
            yield
        finally:
            os.killpg(process.pid, signal.SIGKILL)


@contextlib.contextmanager
def firefox(proxy):
    preferences = {"marionette.port": 0, "network.dns.disabled": True, "network.proxy.type": 1}
    preferences |= {"network.proxy.failover_direct": False, "network.proxy.allow_bypass": False}
    for scheme in ("http", "ssl"):
        preferences |= {f"network.proxy.{scheme}": "127.0.0.1", f"network.proxy.{scheme}_port": proxy}
    write("profile/user.js", "".join(f'user_pref("{k}", {json.dumps(v)});\n' for k, v in preferences.items()))
    told = Path("profile/MarionetteActivePort")
    with started(["firefox-esr", "--headless", "--marionette", "--profile", "profile"]):
        port = int(until(lambda: told.exists() and told.read_text(), 90))
        with socket.create_connection(("127.0.0.1", port), 90) as link, link.makefile("rb") as replies:

            def read():
                return json.loads(replies.read(int(b"".join(iter(lambda: replies.read(1) or b":", b":")))))

            def call(name, parameters):
                message = json.dumps([0, 1, f"WebDriver:{name}", parameters]).encode()
                link.sendall(b"%d:%s" % (len(message), message))
                _, _, error, result = read()
                assert not error
                return result.get("value")

            read()
            call("NewSession", {})
            yield (
                lambda url: call("Navigate", {"url": url}),
                lambda script: call("ExecuteScript", {"script": script}),
            )


@contextlib.contextmanager
def webkit(proxy):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]

    def call(path, body):
        request = urllib.request.Request(f"http://127.0.0.1:{port}/session{path}", json.dumps(body).encode())
        with urllib.request.urlopen(request, timeout=90) as response:
            return json.load(response)["value"]

    def listens():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    dead = f"http://127.0.0.1:{proxy}"
    with started(
        ["xvfb-run", "-a", "WebKitWebDriver", f"--port={port}"],
        http_proxy=dead,
        https_proxy=dead,
        no_proxy="127.0.0.1",
    ):
        until(listens)
        session = call("", {"capabilities": {}})["sessionId"]
        yield (
            lambda url: call(f"/{session}/url", {"url": url}),
            lambda script: call(f"/{session}/execute/sync", {"script": script, "args": []}),
        )


@pytest.mark.parametrize(("driver", "program"), [(firefox, "firefox-esr"), (webkit, "WebKitWebDriver")])
def test_the_views_are_drawn_and_a_paper_is_screened(bookshop, serve, servers, driver, program):
    if not shutil.which(program):
        pytest.skip(f"{program} is not on the PATH")
    papers = write("db.ris", "TY  - JOUR\nTI  - Tides in ponds\nER  -\n")
    ifish("run", "screen", "--fish", "shop.fish", "--seeds", f"paper={papers}")
    address = serve()
    with driver(servers().server_port) as (navigate, run):  # the proxy answers 404 to everything

        def shows(text):
            with contextlib.suppress(AssertionError):
                until(lambda: text in run(MAIN))
            assert text in run(MAIN)
            assert (
                run(
                    "return document.querySelector('.banner').innerText + document.querySelector('.toasts').innerText"
                )
                == ""
            )

        navigate(address)
        shows("How types and services chain")
        for view, text in {
            "findings?type=book&search=volume&sort=-data.year": "1–50 of 60",
            "why?value=100": "shelf · seed",
            "sql?query=select min(year) from book": "1500",
            'list?seeds=shelf&types=["book"]': "Volume 1",
            "changes?since=1d": "Volume",
            "rules": "answered 403",
            "workbench": "No errors",
            "teach?response=1": "Volume 59",
            "screening": "Tides in ponds",
        }.items():
            run(f"location.hash = {json.dumps('#/' + view)}")
            shows(text)
        run("document.querySelector('.verdicts button').click()")
        shows("You have read every paper")
        run("document.querySelector('[data-key=prisma]').click()")
        until(lambda: run("return document.querySelector('.prisma')?.naturalWidth"))
        until(lambda: ifish("show").out.count("included"))
    assert len(data("included")) == 1
