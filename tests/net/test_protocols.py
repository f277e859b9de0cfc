"""What services and standards ask of a client."""

import base64
import contextlib
import gzip
import select
import socket
import socketserver
import ssl
import subprocess
import threading
import time
import zlib
from types import SimpleNamespace

import pytest
from support import data, failures, ifish, in_turn, reply, service
from warcio.archiveiterator import ArchiveIterator

from ifish_lang import Fish
from ifish_lang.net import transport

NAME = {"type": "name", "json": "name"}
ANN = {"name": "Ann"}


@pytest.mark.parametrize(
    ("query", "sent"), [("The theory of mind", "all:theory AND all:mind"), ("to be", "all:to AND all:be")]
)
def test_arxiv_is_not_asked_for_stop_words(server, query, sent):
    server["/*"] = "<feed/>"
    ifish("run", "arxiv", f"--var=arxiv={server.url}", "--seed", f"query={query}")
    assert server.log[0].query["search_query"] == sent


def test_arxivs_406_parks_it(server):
    server["/*"] = reply("", 406)
    said = ifish("run", "arxiv", f"--var=arxiv={server.url}", "--seed=arxiv=1901.00001").err
    assert "parked" in said and "1 task still waiting" in said and len(server.log) == 1 and not failures()


@pytest.mark.parametrize("status", [403, 429])
def test_github_is_left_alone_until_its_limit_resets(server, status):
    server["/*"] = reply({}, status, x_ratelimit_remaining=0, x_ratelimit_reset=int(time.time()) + 3000)
    seeds = [f"--seed=repository=github.com/a/{name}" for name in "bc"]
    assert "parked" in ifish("run", "github", f"--var=github={server.url}", *seeds).err
    assert "gets no requests until" in ifish("run").err and len(server.log) == 1 and not failures()


def test_a_limit_that_names_no_time_has_the_specs_pause(server):
    server["/*"] = reply({"message": "You have exceeded a secondary rate limit"}, 403)
    said = ifish(
        "run", "github", f"--var=github={server.url}", "--seed=repository=github.com/a/b", "--for=2s"
    ).err
    assert "pause of" in said and len(server.log) == 1 and not failures()


def test_openalexs_spent_budget_does_not_stop_its_look_ups(server):
    server["/works"], server["/works/*"] = reply("spent", 429, Retry_After=50_000), {"title": "Tides"}
    ifish("run", "openalex", f"--var=openalex={server.url}", "--var=contact=a@b.example", "--seed=query=x")
    ifish("run", "--seed=doi=10.1/a")
    assert data("paper")[0]["title"] == "Tides" and not any("mailto" in target for target in server.targets)


@pytest.mark.parametrize(
    ("coding", "body"),
    [("utf-8", b'{"name": "Ann"}'), ("deflate", zlib.compress(b'{"name": "Ann"}', wbits=-15))],
)
def test_content_codings(server, coding, body):
    server["/r"] = reply(body, type="application/json", Content_Encoding=coding)
    service(server, NAME)
    assert data("name") == ["Ann"]


def greet_by_socks(link):
    link.recv(link.recv(2)[1])
    link.sendall(b"\5\0")
    port = int.from_bytes(link.recv(300)[-2:])
    link.sendall(b"\5\0\0\1" + bytes(6))
    return port


def greet_by_connect(link):
    port = int(link.recv(1000).split()[1].rpartition(b":")[2])
    link.sendall(b"HTTP/1.1 200 Connection established\r\nContent-Type: text/x-proxy\r\n\r\n")
    return port


@contextlib.contextmanager
def tunnel(greet):
    """A proxy that leads to loopback only. Gives its address, and the ports that it was asked for."""
    ports = []

    class Relay(socketserver.BaseRequestHandler):
        def handle(self):
            ports.append(greet(self.request))
            with socket.create_connection(("127.0.0.1", ports[-1])) as far:
                other = {self.request: far, far: self.request}
                while data := (source := select.select(other, [], [])[0][0]).recv(65536):
                    other[source].sendall(data)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as proxy:
        proxy.daemon_threads = True
        threading.Thread(target=proxy.serve_forever, args=(0.01,), daemon=True).start()
        yield f"127.0.0.1:{proxy.server_address[1]}", ports
        proxy.shutdown()


@pytest.fixture
def secure(server):
    """With a certificate of its own making, in cert.pem."""
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem -subj /CN=test"
    command = ["openssl", *request.split(), "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run(command, check=True, capture_output=True)
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain("cert.pem", "key.pem")
    accept = server.get_request
    server.get_request = lambda: (context.wrap_socket((pair := accept())[0], server_side=True), pair[1])
    server["/r"], server.url = {"name": "Ann"}, server.url.replace("http", "https")
    return server


def test_a_certificate_must_be_trusted(secure, monkeypatch):
    assert "no secure connection" in service(secure, NAME, status=1).err and not secure.log
    monkeypatch.setenv("SSL_CERT_FILE", "cert.pem")
    ifish("retry")
    assert data("name") == ["Ann"]


@pytest.mark.parametrize(("scheme", "greet"), [("socks5://", greet_by_socks), ("", greet_by_connect)])
def test_a_secure_request_goes_through_a_proxy(secure, monkeypatch, scheme, greet):
    monkeypatch.setenv("SSL_CERT_FILE", "cert.pem")
    with tunnel(greet) as (place, ports):
        monkeypatch.setenv("all_proxy", scheme + place)
        service(secure, NAME)
    assert data("name") == ["Ann"] and ports == [secure.server_port]


def test_a_proxys_password_stays_out_of_errors(server, monkeypatch):
    monkeypatch.setenv("http_proxy", f"htp://ann:made-up@{server.place}")
    told = service(server, NAME, status=1).err
    assert "proxy" in told and "made-up" not in told and not server.log


def test_an_interim_reply_folded_headers_and_trailers_change_nothing(server):
    def chatty(seen):
        seen.wire.write(b"HTTP/1.1 103 Early Hints\r\nContent-Type: text/css\r\n\r\n")
        seen.wire.write(b"HTTP/1.1 200\r\nContent-Type:\r\n application/json\r\nX-Name: K\xf6ln\r\n")
        seen.wire.write(b'Transfer-Encoding: chunked\r\n\r\nf\r\n{"name": "Ann"}\r\n0\r\nX-Sum: 1\r\n\r\n')

    server["/r"] = chatty
    service(server, NAME)
    with Fish("s.fish") as fish:
        assert data("name") == ["Ann"] and fish.response(1).media_type == "application/json"


@pytest.mark.parametrize(
    ("first", "keys", "sent"),
    [
        (reply("", 504), {}, 1),
        (None, {}, 1),
        (reply("", 503), {}, 2),
        (reply("", 429), {}, 2),
        (reply("", 504), {"idempotent": True}, 2),
        (None, {"idempotent": True}, 2),
        (reply("", 504), {"errors": [{"status": 504, "do": "retry"}]}, 2),
    ],
)
def test_a_post_is_repeated_only_where_that_is_safe(server, quick_retries, first, keys, sent):
    server["/r"] = in_turn(first, ANN)
    service(server, NAME, request={"url": f"{server.url}/r", "json": {"a": 1}}, status=None, **keys)
    assert len(server.log) == sent and ["idempotent" in f["error"] for f in failures()] == [True] * (2 - sent)


def test_a_304_updates_the_stored_headers(server):
    first = reply(ANN, ETag='"1"')
    server["/r"] = in_turn(
        first, reply(status=304, ETag='"2"', Link='</more>; rel="next"'), reply(status=304)
    )
    server["/more"] = {"name": "Bob"}
    service(server, NAME, paginate={"by": "link-header"})
    ifish("run", "--refresh")
    ifish("run", "--refresh")
    asked = [seen.headers.get("if-none-match") for seen in server.log if seen.path == "/r"]
    assert asked == [None, '"1"', '"2"'] and data("name") == ["Ann", "Bob"]


@pytest.mark.parametrize(("keys", "pair"), [({}, "urn%3Aa:p%2B%25+q"), ({"encode": False}, "urn:a:p+% q")])
def test_a_client_id_and_secret_are_form_encoded(server, monkeypatch, keys, pair):
    monkeypatch.setenv("IFISH_SECRET_S", "p+% q")
    server["/t"], server["/r"] = {"access_token": "token"}, ANN
    request = {"url": f"{server.url}/t", "form": {"grant_type": "client_credentials"}}
    service(
        server,
        NAME,
        auth={"token": {"request": request, "auth": {"basic": ["urn:a", "{{ secrets.s }}"]}, **keys}},
    )
    assert base64.b64decode(server.log[0].headers["authorization"][6:]).decode() == pair


def test_a_warc_has_the_requests_without_their_secrets(server, monkeypatch):
    monkeypatch.setenv("IFISH_SECRET_S", "hunter22")
    server["/r"] = ANN
    request = {
        "url": f"{server.url}/r?a=1",
        "json": {"key": "{{ secrets.s }}"},
        "headers": {"x-key": "{{ secrets.s }}"},
    }
    service(server, NAME, request=request)
    ifish("export", "all.warc")
    with open("all.warc", "rb") as file:
        assert b"hunter22" not in file.read()
        file.seek(0)
        _, (response, _), (asked, body) = (
            (record, record.content_stream().read()) for record in ArchiveIterator(file)
        )
    assert asked.rec_headers["WARC-Concurrent-To"] == response.rec_headers["WARC-Record-ID"]
    assert (asked.http_headers.protocol, asked.http_headers.statusline) == ("POST", "/r?a=1 HTTP/1.1")
    assert body == b'{"key":"__secret_s__"}'


LONG = b'{"name": "Ann", "more": "%s"}' % (b"x" * 300_000)
PACKED = gzip.compress(LONG)


@pytest.mark.parametrize(
    ("rest", "is_whole"),
    [
        pytest.param(b"\r\n" + LONG, True, id="plain"),
        pytest.param(b"Content-Encoding: gzip\r\n\r\n" + PACKED, True, id="gzip"),
        pytest.param(b"Content-Encoding: gzip\r\n\r\n" + PACKED[:-4], False, id="cut gzip"),
        pytest.param(b"Content-Encoding: gzip\r\n\r\n", False, id="no gzip"),
        pytest.param(b"Content-Length: 400000\r\n\r\n" + LONG, False, id="cut length"),
        pytest.param(b'Transfer-Encoding: chunked\r\n\r\nf\r\n{"name": "Ann"}\r\n', False, id="cut chunks"),
        pytest.param(b"Server: cu", False, id="cut headers"),
    ],
)
def test_a_secure_reply_may_end_without_close_notify(secure, monkeypatch, quick_retries, rest, is_whole):
    def answer(seen):
        seen.wire.write(b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\n" + rest)

    monkeypatch.setenv("SSL_CERT_FILE", "cert.pem")
    secure["/r"] = answer
    service(secure, NAME, status=0 if is_whole else 1)
    assert (data("name") == ["Ann"] and len(secure.targets) == 1) if is_whole else failures()


@pytest.mark.parametrize("method", ["GET", "POST"])
def test_a_dropped_handshake_is_retried(secure, monkeypatch, quick_retries, method):
    accept = secure.get_request

    def drop():
        secure.get_request = accept
        secure.socket.accept()[0].close()
        raise OSError

    monkeypatch.setenv("SSL_CERT_FILE", "cert.pem")
    secure.get_request = drop
    service(secure, NAME, request={"url": f"{secure.url}/r", "method": method})
    assert data("name") == ["Ann"] and len(secure.targets) == 1


@pytest.mark.parametrize("variable", ["REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"])
def test_other_programs_variables_name_certificates_too(secure, monkeypatch, variable):
    for name in ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"):
        monkeypatch.delenv(name, raising=False)
    assert "SSL_CERT_FILE" in service(secure, NAME, status=1).err
    monkeypatch.setenv(variable, "cert.pem")
    ifish("retry")
    assert data("name") == ["Ann"]


def test_a_python_without_certificates_leaves_those_of_pycurl(monkeypatch):
    for name in ("SSL_CERT_FILE", "SSL_CERT_DIR"):
        monkeypatch.setenv(name, "missing")
    for name in ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"):
        monkeypatch.delenv(name, raising=False)
    assert transport._certificates() == {}


@pytest.mark.parametrize(
    ("host", "is_direct"),
    [
        ("10.2.3.4", True),
        ("11.0.0.1", False),
        ("[fd00::1]", True),
        ("[::1]", True),
        ("a.example", True),
        ("b.example", False),
    ],
)
def test_no_proxy_takes_ranges(monkeypatch, host, is_direct):
    monkeypatch.setenv("http_proxy", "http://127.0.0.1:1")
    monkeypatch.setenv("no_proxy", "a.example, 10.0.0.0/8,fd00::/8,::1,1/x")
    assert (transport.HttpTransport().proxy(f"http://{host}/", f"{host}:80") is None) == is_direct


@pytest.mark.parametrize(("expires_in", "renewals"), [(3600, 1), ("3600", 1), (None, 0), ("soon", 0), (0, 0)])
def test_a_token_is_renewed_by_the_clock(server, monkeypatch, expires_in, renewals):
    clock = SimpleNamespace(time=lambda: 2000.0 * sum(seen.path == "/r" for seen in server.log))
    monkeypatch.setattr("ifish_lang.net.middleware.auth.time", clock)
    server["/token"] = in_turn(*({"access_token": f"minted-{n}", "expires_in": expires_in} for n in (0, 1)))
    server["/r"] = in_turn(*(reply({"name": n}, Link=f'</r?n={n}>; rel="next"') for n in "ab"), {"name": "c"})
    service(server, NAME, auth={"token": {"request": f"{server.url}/token"}}, paginate="auto")
    used = [seen.headers["authorization"][-1] for seen in server.log if seen.path == "/r"]
    assert used == ["0", "0", str(renewals)]
