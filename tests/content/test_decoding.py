"""Every parser reads the same text of a reply."""

import gzip

import pytest

from ifish_lang.content import feeds
from ifish_lang.content.response import Response
from ifish_lang.lang.templates.selectors import Reply, compile_selector, value_of

DECLARED = '<?xml version="1.0" encoding="{}"?>'
FEED = "<rss version='2.0'><channel><item><title>Zoë</title></item></channel></rss>"


def response_of(content, content_type):
    return Response("http://127.0.0.1/", 200, {"content-type": content_type}, content)


def select(response, language, expression):
    return compile_selector(language, expression, {})(Reply(response))


@pytest.mark.parametrize(
    ("prefix", "encoding", "content_type"),
    [
        ("", "latin-1", "text/xml; charset=iso-8859-1"),
        (DECLARED.format("ISO-8859-1"), "latin-1", "text/xml"),
        (DECLARED.format("UTF-8"), "latin-1", "application/rss+xml; charset=iso-8859-1"),
        ("\n" + DECLARED.format("macintosh"), "mac-roman", "text/xml"),
        (DECLARED.format("UTF-16"), "utf-16", "text/xml"),
        (DECLARED.format("UTF-16"), "utf-8", "text/xml"),
        (DECLARED.format("ISO-8859-1"), "utf-8-sig", "text/plain"),
        ('<?xml version="1.0"?><?note <meta charset=gbk> ?>', "utf-8", "text/xml"),
    ],
)
def test_xml_is_the_same_to_every_reader(prefix, encoding, content_type):
    content = (prefix + FEED).encode(encoding)
    response = response_of(content, content_type)
    assert [value_of(match) for match in select(response, "xpath", "//title")] == ["Zoë"]
    assert select(response, "regex", "<title>(.*?)<") == ["Zoë"]
    for each in (response, response_of(gzip.compress(content), content_type)):
        each.stored_body = True
        assert [item["title"] for item in feeds.feed_items(each)] == ["Zoë"]


@pytest.mark.parametrize(
    ("encoding", "content_type"),
    [
        ("latin-1", "application/json; charset=iso-8859-1"),
        ("utf-8", "application/json"),
        ("utf-8", "text/html"),
        ("utf-8-sig", "application/json; charset=iso-8859-1"),
        ("utf-16", "application/json"),
    ],
)
def test_json_is_the_same_to_every_reader(encoding, content_type):
    response = response_of('{"a": "<meta charset=gbk>", "b": "Zoë"}'.encode(encoding), content_type)
    assert select(response, "json", "b") == "Zoë"
    assert select(response, "regex", "Zo.") == ["Zoë"]


def test_json_lines_break_only_at_line_ends():
    response = response_of('"a\u2028é"\r\n"b"\n'.encode("utf-16"), "application/jsonl")
    assert select(response, "json", "@") == ["a\u2028é", "b"]
