"""Selectors and fields, on replies as servers really send them."""

import pytest
from support import data, failures, ifish, reply, rows, service, write

PAGE = """<!-- <base href="/old/"> --><base target=_top><base href="../n/">
<table><tr class=r><td class=n> Ann<br>Lee <script>x()</script><!-- c --><b>Jr</b>.<td><a href="a b">m</a><i>1</i><i>2</i>
<tr class=r><td class=n>Bo<td><tr class=r><td></table><div><p>one<p>two</div>
<script type="application/ld+json">{"name": "embedded"}</script></html><a id=late href=/late>late</a>"""
ATOM = """
<?xml version="1.0"?><feed xmlns="http://www.w3.org/2005/Atom" xmlns:m="urn:m">
<entry><title>plain</title><m:title>media</m:title><link href="/e"/></entry></feed>"""


def extract(server, body, **output):
    server["/d/r"] = body
    keys = {key: output.pop(key) for key in ("format", "namespaces") if key in output}
    service(server, {"type": "x", **output}, request=f"{server.url}/d/r", **keys)
    return [row["data"] for row in rows("x")]


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        ({"css": "td.n"}, ["Ann Lee Jr.", "Bo"]),
        ({"css": "table > tbody > tr i"}, ["1", "2"]),
        ({"css": "div"}, ["one two"]),
        ({"css": "#late::text"}, ["late"]),
        ({"css": "a::attr(href)"}, ["$/n/a%20b", "$/late"]),
        ({"xpath": "//td/a/@href"}, ["$/n/a%20b"]),
        ({"xpath": "count(//tr)"}, [3]),
        ({"regex": r"<i>(\d)"}, ["1", "2"]),
        ({"regex": r"B\w"}, ["Bo"]),
        ({"css": "i", "value": "{{ item | int + 1 }}"}, [2, 3]),
        (
            {"value": "{{ response.status }} {{ response.headers['Content-Type'] }}"},
            ["200 text/html; charset=utf-8"],
        ),
        ({"css": "script[type]", "fields": {"n": {"json": "name"}}}, [{"n": "embedded"}]),
        (
            {"css": "tr.r", "fields": {"n": "td.n", "i": "i", "all": {"xpath": "//i", "all": True}}},
            [{"n": "Ann Lee Jr.", "i": "1", "all": ["1", "2"]}, {"n": "Bo", "i": None, "all": None}],
        ),
        (
            {"css": "td.n", "fields": {"l": {"value": "{{ item | length }}"}}, "when": "{{ item.l < 5 }}"},
            [{"l": 2}],
        ),
    ],
)
def test_html(server, output, expected):
    expected = [value.replace("$", server.url) if isinstance(value, str) else value for value in expected]
    assert extract(server, PAGE, **output) == expected


@pytest.mark.parametrize(
    ("body", "output", "expected"),
    [
        ({"a": [0, False, None, "", "x", [1]]}, {"json": "a"}, [0, False, "x", [1]]),
        (
            [{"u": 1, "v": 5}, {}, {"u": 3}],
            {"json": "@", "fields": {"u": "u", "v": "v"}},
            [{"u": 1, "v": 5}, {"u": 3, "v": None}],
        ),
        ({"items": {"u": 1}}, {"json": "items", "fields": {"u": "u"}}, [{"u": 1}]),
        ({"items": {"u": 1}}, {"json": "items[].u"}, [1]),
        (
            {"a": [1, 2], "e": ""},
            {"fields": {"a": "a", "e": "e", "n": "length(no)"}},
            [{"a": [1, 2], "e": None, "n": None}],
        ),
        ({"h": "<b>bold</b> x"}, {"json": "h", "fields": {"b": {"css": "b"}}}, [{"b": "bold"}]),
        ({"items": [1, 2]}, {"value": "{{ body.items }}"}, [1, 2]),
        (reply(b'\xef\xbb\xbf{"a": "caf\xc3\xa9"}', type="application/json"), {"json": "a"}, ["café"]),
        (
            reply('{"a": "<meta charset=gbk>é"}'.encode(), type="text/html"),
            {"json": "a"},
            ["<meta charset=gbk>é"],
        ),
        (reply(b'{"a": "\\ud800\\u0000"}', type="application/vnd.x+json"), {"json": "a"}, ["?\0"]),
        (reply(b"\xef\xbb\xbf<p>caf\xc3\xa9", type="text/html; charset=latin-1"), {"css": "p"}, ["café"]),
        (
            reply("<meta charset=shift_jis><p>日本①".encode("cp932"), type="text/html"),
            {"css": "p"},
            ["日本①"],
        ),
        (reply(b"<p>cut<meta", type="text/html"), {"css": "p"}, ["cut"]),
        (
            reply(b'<?xml version="1.0" encoding="ISO-8859-1"?><a>caf\xe9</a>', type="text/xml"),
            {"xpath": "/a"},
            ["café"],
        ),
        (reply(ATOM, type="application/atom+xml"), {"xpath": "//entry/title"}, ["plain"]),
        (reply(ATOM, type="text/plain"), {"xpath": "//m:title"}, ["media"]),
        (reply(ATOM), {"css": "entry > title", "format": "xml"}, ["plain"]),
        (
            reply(ATOM, type="text/xml"),
            {"xpath": "//a:title", "namespaces": {"a": "http://www.w3.org/2005/Atom"}},
            ["plain"],
        ),
        (reply("Title\r\n\r\na;b\r\n1;\r\n", type="text/csv"), {"json": "@"}, [{"a": "1", "b": None}]),
        (reply('{"a": 1}\n\n{"a": 2}\n', type="application/x-ndjson"), {"json": "[].a"}, [1, 2]),
        ({"a": 1}, {"css": "body"}, []),
        (reply('{"a":1}'), {"css": "a"}, []),
        (reply(""), {"css": "a"}, []),
        (reply(status=204), {"json": "a"}, []),
    ],
)
def test_formats(server, body, output, expected):
    assert extract(server, body, **output) == expected
    assert not failures()


@pytest.mark.parametrize(
    ("body", "output", "complaints"),
    [
        (reply("<h1>Are you a robot?</h1>"), {"json": "a"}, ["JSON", "200", "text/html"]),
        (reply("", type="application/json"), {"json": "a"}, ["expected JSON", "zero bytes"]),
        (reply("", type="application/json"), {"fields": {"a": "a"}}, ["expected JSON", "zero bytes"]),
        (reply("<a><b></a>", type="text/xml"), {"xpath": "/a"}, ["well-formed", "line 1"]),
        (reply("[" * 100_000, type="application/json"), {"json": "@"}, ["expected JSON"]),
        (
            reply('<!DOCTYPE a [<!ENTITY x SYSTEM "s.yaml">]><a>&x;</a>', type="text/xml"),
            {"xpath": "/a"},
            ["XML"],
        ),
    ],
)
def test_an_unreadable_reply_is_a_failure_that_says_what_came(server, body, output, complaints):
    server["/r"] = body
    service(server, {"type": "x", **output}, status=1)
    assert all(complaint in failures()[0]["error"] for complaint in complaints)
    assert not data("x")


def test_typed_fields_are_normalised_and_emitted_and_bad_values_counted(server):
    server["/r"] = [{"doi": " 10.1/A", "t": "a"}, {"doi": "junk", "t": "b"}, {"doi": "more junk"}, {"t": "c"}]
    write(
        "s.yaml",
        """
        use: identifiers
        services:
          s: {request: $url/r, output: {type: paper, json: "@", fields: {doi: {json: doi, type: doi}, t: t}}}
    """,
        url=server.url,
    )
    assert "2 invalid values" in ifish("run", "s.yaml").err
    assert data("doi") == ["10.1/a"]
    assert data("paper") == [{"doi": "10.1/a", "t": "a"}, {"doi": None, "t": "b"}, {"doi": None, "t": "c"}]
    assert [(row["count"], row["input"]) for row in failures()] == [(2, "junk")]


def test_a_subtype_has_its_parents_rules_and_checks():
    write(
        "s.yaml",
        """
        types:
          thing: {normalize: "{{ input | lower }}"}
          part: {is: thing, schema: {maxLength: 3}}
        rules:
          r: {input: thing, output: {type: letter, regex: "^."}}
    """,
    )
    ifish("run", "s.yaml", "--seed", "part=ABC", "--seed", "part=LONG", "--seed", "thing=X")
    assert (data("thing"), data("part"), data("letter")) == (["abc", "x"], ["abc"], ["a", "x"])


def test_records_that_share_a_key_are_one_entity():
    write(
        "s.yaml",
        """
        types: {p: {key: [doi, arxiv]}}
        seeds: [go: now]
        rules:
          a: {input: go, output: {type: p, value: [{doi: d, n: 1, t: A}, {doi: null, n: 7}, {doi: null, n: 8}]}}
          b: {input: go, output: {type: p, value: {doi: d, arxiv: x, n: 2, t: B}}}
          c: {input: go, output: {type: p, value: {arxiv: x, n: 2, t: null}}}
    """,
    )
    ifish("run", "s.yaml")
    entity = rows("p")[0]
    assert entity["data"] == {"doi": "d", "arxiv": "x", "n": 2, "t": "A"}
    assert entity["sources"] == ["a", "b", "c"]
    assert entity["conflicts"] == {
        "n": [{"value": 1, "sources": ["a"]}],
        "t": [{"value": "B", "sources": ["b"]}],
    }
    assert (len(rows("p")), len(rows("p", "--raw"))) == (3, 5)
    assert {"type": "p", "count": 3} in ifish("show", "--format", "jsonl").rows
    assert ifish("why", "x").out.count("from go now") == 3


@pytest.mark.parametrize(
    ("text", "limit"),
    [("9" * 3001, "3,000 digits"), ("9" * 5000, "3,000 digits"), ("[" * 9999 + "]" * 9999, "200 levels")],
    ids=["long", "longer", "deep"],
)
def test_json_beyond_a_limit_names_it(server, text, limit):
    server["/r"] = reply(text, type="application/json")
    service(server, {"type": "x", "json": "@"}, status=None)
    assert limit in failures()[0]["error"]
