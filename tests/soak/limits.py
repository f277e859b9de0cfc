"""Each stated limit, tried by the real command at its edge and beyond, under a cap on memory and time.

Run it with `pytest tests/soak/limits.py`.
"""

import gzip
import json
import random
import resource
import sqlite3
import subprocess
import urllib.error
import urllib.request
from contextlib import closing
from pathlib import Path
from urllib.parse import quote, urlsplit

import pypdfium2
import pytest
from documents import pdf
from support import COMMAND, data, failures, redirect, reply, rows, write

MB = 2**20
MEMORY = 1536 * MB
CPU_SECONDS = 30  # not of the clock, which depends on what else the machine does


def cap():
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))


def capped(*words):
    """All that the command says, and what `ifish failures` then does."""
    done = subprocess.run(
        [*COMMAND, *map(str, words)], capture_output=True, text=True, preexec_fn=cap, timeout=180
    )
    assert done.returncode in (0, 1, 2), f"it passed a cap: {done.stderr[-500:]}"
    said = done.stdout + done.stderr
    if words[0] == "run" and done.returncode != 2 and "locked" not in said:
        said += "".join(json.dumps(row) for row in failures())
    assert not any(word in said for word in ("Traceback", "MemoryError", "RecursionError")), said[-1000:]
    return said


def check(text):
    return capped("check", write("s.yaml", text))


def run(spec, *flags):
    for old in Path().glob("*.fish"):
        old.unlink()
    if isinstance(spec, dict):
        spec = write("s.yaml", json.dumps(spec))
    return capped("run", spec, *flags)


def ask(url, *flags, output=None, **keys):
    service = {"request": url, "output": output or {"type": "x", "value": "{{ response.status }}"}} | keys
    return run({"services": {"s": service}}, *flags)


def make(template):
    return run({"rules": {"r": {"input": "a", "output": {"type": "x", "value": template}}}}, "--seed", "a=1")


def crawl(url, *flags, pack="web"):
    return run(pack, "--seed", f"url={url}", *flags)


def edge(attempt, limit, words, beyond=()):
    """It works at the limit, and any more is refused in these words."""
    said = attempt(limit)
    assert "ok: " in said or ("0 failures" in said and not failures()), said[-1000:]
    for size in (limit + 1, *beyond):
        said = attempt(size)
        assert words in said, (size, said[-1000:])


def nested(depth):
    return "[" * depth + "1" + "]" * depth


# docs/reference/limits.md


def test_size_of_a_spec():
    edge(lambda n: check("#" * (n - 1) + "\n"), 2 * MB, "2 MB")


def test_a_spec_that_is_full_of_mistakes():
    assert "s.yaml:2:" in check("rules:\n" + "".join(f"  r{n}: {{inpt: a}}\n" for n in range(20_000)))


def test_nesting_of_a_spec():
    edge(lambda n: check(f"x-a: {nested(n - 1)}"), 100, "100 levels", [100_000])


def test_aliases():
    edge(lambda n: check(f"x-a: &a 1\nx-b: [{'*a,' * n}]"), 50_000, "50,000")
    assert "50,000" in check(
        "x-0: &a0 1\n" + "".join(f"x-{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))
    )


def test_depth_of_use():
    def attempt(depth):
        for n in range(1, depth + 1):
            write(f"{n}.yaml", f"use: [{n + 1}.yaml]" if n < depth else "")
        return check("use: [1.yaml]")

    edge(attempt, 100, "100 files")


def test_size_of_a_seed_file():
    def attempt(size):
        with open("seeds.txt", "wb") as file:
            file.writelines((b"x" * MB)[: min(MB, size - at) - 1] + b"\n" for at in range(0, size, MB))
        return run({}, "--seeds", "a=seeds.txt")

    edge(attempt, 256 * MB, "256 MB")
    Path("seeds.txt").unlink()
    assert "256 MB" in run({}, "--seeds", "a=/dev/zero")


def test_length_of_a_template():
    edge(lambda n: make("{{ 1 }}".ljust(n, "x")), 100_000, "100,000 characters")


@pytest.mark.parametrize("piece", ["{{", "}}", "x"])
def test_a_long_and_odd_condition(piece):
    assert "s.yaml:1:" in check(
        json.dumps({"rules": {"r": {"input": "a", "when": "{{" + piece * (99_000 // len(piece))}}})
    )


def test_length_of_a_text():
    edge(lambda n: make(f"{{{{ 'x' * {n} }}}}"), 32 * MB, "33,554,432", [10**12])


@pytest.mark.parametrize(
    "template",
    [
        "'x'" + " | replace('x', 'x' * 1000)" * 4,
        "(['x'] * 100000) | map('replace', 'x', 'x' * 1000000) | length",
        "'x'" + " | tojson" * 40,
        "(['x'] * 100000) | map(attribute='a', default='x' * 1000000) | string",
        "(" + " + ".join(["'x' * 30000000"] * 60) + ") | length",
    ],
    ids=["replace", "map", "tojson", "default", "plus"],
)
def test_a_template_that_swells(template):
    assert "33,554,432" in make(f"{{{{ {template} }}}}")


def answering(server, text):
    server["/r"] = reply(text, type="application/json")
    return ask(f"{server.url}/r", output={"type": "x", "json": "a"})


def test_nesting_of_a_value(server):
    edge(lambda n: answering(server, f'{{"a": {{"b": {nested(n - 1)}}}}}'), 200, "200 levels", [900, 100_000])


def test_digits_of_a_number(server):
    edge(lambda n: answering(server, f'{{"a": {"9" * n}}}'), 3000, "3,000 digits", [5000, 10**7])


def test_values_of_one_application(server):
    edge(lambda n: answering(server, json.dumps({"a": [1] * n})), 2_000_000, "2,000,000 values")


def test_installed_specs():
    write("s.hy", "(defrule r [n n] (install (str n) {:types {}}))")
    assert "1,000 specs" in run("s.hy", "--seeds", "n=" + write("n.txt", "\n".join(map(str, range(1001)))))


def test_number_of_topics(server):
    server["/"] = "<title>Herons</title>"
    edge(
        lambda n: run({"use": ["topics"], "seeds": {"topic": [f"t{i}: {server.url}" for i in range(n)]}}),
        1000,
        "1,000 topics",
    )


def test_nesting_of_topics(server):
    server["/"] = "<title>Herons</title>"
    edge(lambda n: run("topics", "--seed", f"topic={'/'.join('t' * n)}: {server.url}"), 20, "20 deep")


def test_ferrets():
    edge(lambda n: run("advisors", "--var", f"ferrets={n}"), 1000, "1,000")


def test_a_like_above_more_facts_than_it_steers(server):
    server["/r"] = {"a": list(range(100_001))}
    ask(f"{server.url}/r", "--seed", "q=top", input="q", output={"type": "x", "json": "a"})
    assert "ifish:" not in capped("like", "top") and len(rows("like")) == 1


def test_length_of_a_url(server):
    server["/*"] = {}
    edge(lambda n: ask(f"{server.url}/".ljust(n, "x")), 32_000, "32,000 characters")


def test_size_of_a_header(server):
    def attempt(size):
        server["/r"] = reply({}, X="x" * size)
        return ask(f"{server.url}/r")

    assert "0 failures" in attempt(64 * 1024 - 10)
    assert "64 KB" in attempt(64 * 1024 + 1)


def test_number_of_headers(server):
    def attempt(count):
        server["/r"] = reply({}, **{f"X{n}": 1 for n in range(count - 4)})  # the server adds four
        return ask(f"{server.url}/r")

    edge(attempt, 128, "128")


def test_redirects(server):
    server["/r/*"] = lambda seen: (
        redirect(f"/r/{int(seen.last) - 1}") if int(seen.last) else "<title>End</title>"
    )
    edge(lambda n: ask(f"{server.url}/r/{n}"), 20, "20 times")
    edge(lambda n: crawl(f"{server.url}/r/{n}"), 20, "20 redirects")


def test_retry_after(server):
    server["/r"] = reply(status=429, Retry_After=10**9)
    said = ask(f"{server.url}/r")
    assert server.place in said and len(server.log) == 1
    with closing(sqlite3.connect("s.fish")) as db:
        assert db.execute("SELECT due - unixepoch() <= 7 * 86400 + 1 FROM agenda").fetchall() == [(1,)]


def test_size_of_a_reply(server):
    def attempt(size):
        whole, rest = divmod(size, MB)
        body = gzip.compress(b"x" * MB) * whole + gzip.compress(b"x" * rest)
        server["/r"] = reply(body, type="text/plain", Content_Encoding="gzip")
        return ask(f"{server.url}/r")

    edge(attempt, 32 * MB, "33,554,432 bytes", [4096 * MB])


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        ("(defrule r [_ a] (while True))", "10 s"),
        ('(defrule r [_ a] (hy.I.re.match "(a+)+b" (* "a" 99)))', "10 s"),
        ("(defrule r [_ a] :thread True (hy.I.time.sleep 999))", "30 s"),
    ],
    ids=["loop", "regex", "thread"],
)
def test_time_of_a_rule(rule, words):
    assert words in run(write("s.hy", rule), "--seed", "a=1")


def test_waiting_for_a_lock():
    run({})
    with closing(sqlite3.connect("s.fish")) as db:
        db.execute("BEGIN IMMEDIATE")
        assert "locked by another program for 60 s" in capped("run", "--seed", "a=1")


# docs/guides/crawling.md


def links(paths):
    return "".join(f'<a href="{path}">x</a>' for path in paths)


def test_links_of_a_page(server):
    def attempt(count):
        server["/"] = links(f"/{n}" for n in range(count))
        return crawl(server.url, "--max-depth", 0)

    edge(attempt, 10_000, "max-links", [300_000])
    assert len(rows("url")) == 10_001


def test_length_of_a_link(server):
    def attempt(length):
        server["/"] = links([f"{server.url}/".ljust(length, "x")])
        return crawl(server.url)

    edge(attempt, 2000, "max-url-length", [5 * MB])


def test_repeated_segments(server):
    def attempt(count):
        server["/"] = links(["/a" * count])
        return crawl(server.url)

    edge(attempt, 8, "8 times")


def test_frontier(server):
    server["/"] = links(f"/{n}" for n in range(101))
    assert "frontier" in crawl(server.url, "--var", "frontier=100", "--max-requests", 1)


def test_size_of_robots_txt(server):
    rules = "User-agent: *\n" + "Disallow: /a\n".rjust(512 * 1024 - 14, "\n") + "Disallow: /b\n"
    server["/robots.txt"], server["/"] = reply(rules, type="text/plain"), links(["/a", "/b"])
    crawl(server.url)
    assert server.targets == ["/", "/b"]


@pytest.mark.parametrize(
    ("kind", "start", "limit"),
    [
        ("text/html", b"<p>", 10),
        ("text/plain", b"x", 10),
        ("text/xml", b"<a>x</a>", 32),
        ("application/pdf", pdf("x", "x"), 32),
    ],
    ids=["html", "text", "xml", "pdf"],
)
def test_size_of_each_media_type(server, kind, start, limit):
    def attempt(size):
        padding = (b"\n<!---->".ljust(MB) * limit).ljust(size)[: size - len(start)]
        server["/"] = reply(start[:8] + padding + start[8:], type=kind)
        return crawl(server.url)

    edge(attempt, limit * MB, f"{limit * MB:,} bytes")


@pytest.mark.parametrize("piece", ["<div>", "<b>x", "<a href=x>", "<table><td>", "<p>x</p>"])
def test_a_page_that_is_full_of_tags(server, piece):
    server["/"] = piece * (10 * MB // len(piece))
    said = crawl(server.url, "--max-depth", 0)
    assert rows("page") or "limit" in said or "after 10 s" in said, said


def test_inflated_xml(server):
    def attempt(size):
        entries, rest = divmod(size - 7, MB)
        body = [gzip.compress(part) for part in (b"<a>", b"<b/>".ljust(MB), b" " * rest + b"</a>")]
        server["/s.xml.gz"] = reply(body[0] + body[1] * entries + body[2], type="application/gzip")
        return crawl(f"{server.url}/s.xml.gz")

    edge(attempt, 64 * MB, "67,108,864 bytes", [4096 * MB])


def test_pages_of_a_pdf(server):
    document = pypdfium2.PdfDocument.new()
    document.import_pages(pypdfium2.PdfDocument(pdf("heron", "x")), [0] * 2001)
    document.save("long.pdf")
    server["/"] = reply(Path("long.pdf").read_bytes(), type="application/pdf")
    crawl(server.url, "--max-depth", 0)
    assert data("page", "--text")[0]["text"].count("heron") == 2000


# docs/plugins/finder.md and docs/plugins/homepage.md


def long_page(server, start):
    chance = random.Random(0)
    words = " ".join("".join(chance.choices("abcdefghij", k=7)) for _ in range(500_000))
    server["/"] = f"{start}<p>{words}</p>" + links(f"/{n}" for n in range(100_000))


def test_study_reads_the_start_of_a_page(server):
    long_page(server, f"<p>{'heron ' * 3334}{'egret ' * 9000}</p>")
    crawl(server.url, "--max-depth", 0, pack="study")
    [profile] = map(json.dumps, data("profile"))
    assert "heron" in profile and "egret" not in profile


def test_length_of_a_name(server):
    edge(
        lambda n: crawl(server.url, "--seed", "person=" + "Jane Do".ljust(n, "e"), pack="homepage"),
        200,
        "200 characters",
    )


def test_homepage_on_a_long_page(server):
    long_page(server, "<title>Jane Doe</title><h1>Jane Doe</h1>")
    crawl(server.url, "--seed", "person=Jane Doe", "--max-requests", 2, pack="homepage")
    assert len(rows("outline")) == 1


def test_pages_listed_for_a_person(server):
    server["/p/*"] = lambda seen: f"<title>News {seen.last}</title><h2>Jane Doe</h2><p>Jane Doe spoke."
    run(
        {
            "use": ["homepage"],
            "seeds": {"person": "Jane Doe", "url": [f"{server.url}/p/{n}" for n in range(11)]},
        }
    )
    assert sum(row["interest"] > 0.02 for row in rows("home-page")) == 10


# docs/guides/page.md


@pytest.fixture
def api(serve, server):
    server["/"] = f"<p>{'heron ' * 33_000} egret {'heron ' * 500_000} stork"
    crawl(server.url)
    address = urlsplit(serve("serve", preexec_fn=cap))
    headers = {"Authorization": f"Bearer {(address.query or address.fragment).partition('token=')[2]}"}

    def call(route, body=None):
        try:
            with urllib.request.urlopen(
                urllib.request.Request(f"http://{address.netloc}/api/{route}", body, headers)
            ) as got:
                return got.status, got.read().decode()
        except urllib.error.HTTPError as error:
            return error.code, error.read().decode()

    return call


def test_size_of_a_request_to_the_page(api):
    seed = b'{"type": "a", "value": "b"}'
    assert api("seed", seed.ljust(16 * MB))[0] == 200
    status, said = api("seed", seed.ljust(16 * MB + 1))
    assert status >= 400 and ("16 MB" in said or str(16 * MB) in said), said


def test_rows_of_the_page(api):
    assert api("findings?type=page&limit=1000")[0] == 200
    assert "1 to 1000" in api("findings?type=page&limit=1001")[1]


def test_what_a_search_reads(api):
    def found(query):
        while (answer := json.loads(api(f"findings?type=page&search={quote(query)}")[1]))["unindexed"]:
            pass
        return len(answer["rows"])

    assert [found(query) for query in ("egret", "stork", "heron " * 49 + "owl", "heron " * 50 + "owl")] == [
        1,
        0,
        0,
        1,
    ]


def test_length_of_a_stored_page(api):
    with closing(sqlite3.connect("web.fish")) as db:
        [(response,)] = db.execute("SELECT max(id) FROM response WHERE status = 200")
    assert 1_990_000 < len(api(f"stored?id={response}")[1]) < 2_010_000
