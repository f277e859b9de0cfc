"""The quick ways to read a URL or JSON give just what the general ones do."""

import json

import ada_url
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ifish_lang.content import urls
from ifish_lang.content.response import Response

ROOTS = [
    "http://a.test/",
    "https://A.test:443/",
    "http://0x7f.1:080/",
    "http://a:b/",
    "http://./",
    "http:///",
]
PIECES = [*"aZ0_~./?&=+,:-#%\\ '^é", "..", "%2e", "//", "http://"]


@settings(max_examples=500)
@given(st.sampled_from(ROOTS), st.lists(st.sampled_from(PIECES), max_size=6).map("".join))
def test_a_url_is_resolved_as_a_browser_would(root, rest):
    try:
        expected = ada_url.normalize_url(root + rest)
    except ValueError:
        expected = None
    assert urls.resolve(root + rest) == expected


@pytest.mark.parametrize(
    "text",
    [
        '{"a": 1, "b": "Zoë", "a": [2.0, -0, -0.0, 1E2, 0.1]}',
        "[18446744073709551616]",
        "[-9223372036854775809]",
        "[NaN, 1e999]",
        r'["\ud83d", "\ud83d\udc1f"]',
        "0",
        "[]",
    ],
)
def test_json_is_read_as_the_standard_library_reads_it(text):
    response = Response("http://a.test/", 200, {"content-type": "application/json"}, text.encode())
    assert repr(response.json()) == repr(json.loads(text))


def test_json_keeps_to_its_charset_though_it_would_be_valid_utf_8():
    headers = {"content-type": "application/json; charset=iso-8859-1"}
    assert Response("http://a.test/", 200, headers, '["Ã©"]'.encode("latin-1")).json() == ["Ã©"]
