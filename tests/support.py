"""Real servers on loopback, and ways to run the command."""

import contextlib
import email.policy
import io
import json
import shutil
import socket
import subprocess
import sys
import textwrap
import threading
import time
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

from ifish_lang.cli import execute

ROOT = Path(__file__).parents[1]
COMMAND = [sys.executable, "-m", "ifish_lang"]


@dataclass
class Seen:
    method: str
    target: str
    headers: dict
    body: bytes
    at: float
    wire: io.BufferedIOBase

    @property
    def path(self):
        return urlsplit(self.target).path

    @property
    def query(self):
        return dict(parse_qsl(urlsplit(self.target).query))

    @property
    def last(self):
        return self.path.rpartition("/")[2]

    def json(self):
        return json.loads(self.body)


def reply(body=b"", status=200, type=None, **headers):
    if isinstance(body, (dict, list)):
        body, type = json.dumps(body), type or "application/json"
    if isinstance(body, str):
        body, type = body.encode(), type or "text/html; charset=utf-8"
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    return status, headers | ({"Content-Type": type} if type else {}), body


def redirect(target, status=302):
    return reply(status=status, Location=target)


def in_turn(*replies):
    """Gives the replies one after another, and the last for ever."""
    left = list(replies)
    return lambda _: left.pop(0) if len(left) > 1 else left[0]


class Server(ThreadingHTTPServer):
    """`server[path] = reply`, or a function of the request. A path that ends in * is a prefix.

    A function that gives None has written to the wire itself.
    """

    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.place = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.place}"
        self.routes, self.log = {}, []
        self.closing = threading.Event()
        self.active = self.most_active = 0
        self.lock = threading.Lock()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __setitem__(self, path, route):
        self.routes[path] = route

    @property
    def targets(self):
        return [seen.target for seen in self.log if seen.target != "/robots.txt"]

    def answer(self, seen):
        prefixed = (r for p, r in self.routes.items() if p.endswith("*") and seen.path.startswith(p[:-1]))
        route = self.routes[seen.path] if seen.path in self.routes else next(prefixed, reply("no", 404))
        result = route(seen) if callable(route) else route
        return result if result is None or isinstance(result, tuple) else reply(result)

    def handle_error(self, *_):
        if not isinstance(sys.exception(), OSError):
            super().handle_error(*_)

    def close(self):
        self.closing.set()
        self.shutdown()
        self.socket.close()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        server = self.server
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        seen = Seen(self.command, self.path, headers, body, time.time(), self.wfile)
        with server.lock:
            server.log.append(seen)
            server.active += 1
            server.most_active = max(server.most_active, server.active)
        try:
            result = server.answer(seen)
        finally:
            with server.lock:
                server.active -= 1
        if result is None:
            self.close_connection = True
            return
        status, headers, body = result
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    do_POST = do_HEAD = do_PUT = do_GET

    def log_message(self, *_):
        pass


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def rows(self):
        return [json.loads(line) for line in self.out.splitlines()]


def ifish(*words, status=0):
    """Runs the command in this process."""
    out, err = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        try:
            code = execute([str(word) for word in words])
        except SystemExit as exit:
            code = exit.code
    assert status is None or code == status, err.getvalue()
    return Result(code, out.getvalue(), err.getvalue())


def spawn(*words, **options):
    return subprocess.Popen([*COMMAND, *map(str, words)], stderr=subprocess.PIPE, text=True, **options)


def write(name, text, /, **values):
    """Writes a file, in which $NAME stands for a value."""
    text = textwrap.dedent(text).lstrip("\n")
    for key, value in values.items():
        text = text.replace(f"${key}", str(value))
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text, encoding="utf-8")
    return name


def rows(type, *more):
    return ifish("show", type, "--format", "jsonl", *more).rows


def data(type, *more):
    return sorted((row["data"] for row in rows(type, *more)), key=lambda v: json.dumps(v, sort_keys=True))


def failures(*more):
    return ifish("failures", "--format", "jsonl", *more).rows


def until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result


def service(server, output, *flags, status=0, seed="x", **keys):
    """Runs a spec of one service from `q` to the server, and gives the command's result."""
    definition = {"input": "q", "request": f"{server.url}/r", "output": output}
    definition |= {key.replace("_", "-"): value for key, value in keys.items()}
    Path("s.yaml").write_text(json.dumps({"services": {"s": definition}}), encoding="utf-8")
    return ifish("run", "s.yaml", "--seed", f"q={seed}", *flags, status=status)


@contextlib.contextmanager
def chromium():
    """Debian's, which can resolve no name, and so reach nothing but loopback."""
    from playwright.sync_api import sync_playwright

    flags = [
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-quic",
        "--no-proxy-server",
    ]
    flags.append("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
    # Without this, each window loads two pages for its address bar, which cost as much as a short test.
    unused = ["WebUIOmniboxPopup", "WebUIOmniboxAimPopup"]
    # The flag replaces Playwright's own, of which these matter here.
    unused += ["PaintHolding", "DestroyProfileOnBrowserClose", "MediaRouter", "OptimizationHints"]
    flags.append(f"--disable-features={','.join(unused)}")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)


@contextlib.contextmanager
def mail_server():
    """Gives its Apprise URL, and the list of the mails that it has got."""
    from aiosmtpd.controller import Controller

    mails = []

    class Keeper:
        async def handle_DATA(self, server, session, envelope):
            mails.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
            return "250 OK"

    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    controller = Controller(Keeper(), hostname="127.0.0.1", port=port, server_hostname="localhost")
    controller.start()
    try:
        yield f"mailto://127.0.0.1:{port}?from=fish@example.org&to=me@example.org", mails
    finally:
        controller.stop()


def forget_plugins():
    """Has this process look for its plug-ins again."""
    from ifish_lang.core import plugins
    from ifish_lang.lang.spec import library, validation
    from ifish_lang.operations import registry

    for cached in (
        *(plugins.installed, plugins.manager, plugins.spec_folders, plugins.provided),
        *(registry.operations, registry.commands, registry.routes),
        *(library.bundled, validation._validator),
    ):
        cached.cache_clear()
