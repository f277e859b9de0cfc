from pathlib import Path

import pytest
from support import ifish, write

BLOCK = """
    services:
      s:    # mine
        input: q
        request: "$url/r?q={{ input }}&k={{ secrets.key }}"
        output: {type: x, json: $selector}

      other: {input: x, request: $url/o, output: {type: y, json: y}}
"""
FLOW = 'services: {s: {input: q, request: "$url/r?k={{ secrets.key }}", output: {type: x, json: $selector}}}'
HY = '(defservice s :input q :request "$url/r?k={{ secrets.key }}" :output {:type x :json "$selector"})'


@pytest.mark.parametrize(("file", "text"), [("s.yaml", BLOCK), ("s.yaml", FLOW), ("s.hy", HY)])
def test_try_record_test_and_drift(server, monkeypatch, file, text):
    monkeypatch.setenv("IFISH_SECRET_KEY", "hunter2")
    server["/r"] = lambda seen: {"data": {"names": ["a", "b"]}, "echo": seen.target}
    write(file, text, url=server.url, selector="data.name")
    assert "Closest: data.names" in ifish("try", file, "s", "01").out
    write(file, text, url=server.url, selector="data.names")
    for value in ("01", "02"):
        shown = ifish("try", file, "s", value, "--record").out
    assert f"GET {server.url}/r" in shown and "x: 2 values" in shown
    assert "hunter2" not in shown + "".join(path.read_text() for path in Path().rglob("*.*"))
    assert ("# mine" in Path(file).read_text()) == ("# mine" in text)
    asked = len(server.log)
    monkeypatch.delenv("IFISH_SECRET_KEY")
    Path(file).write_text(Path(file).read_text().replace("k={{ secrets.key }}", ""))
    assert "2 passed, 0 failed" in ifish("test", file).out and len(server.log) == asked
    ifish("test", file, "--live")
    server["/r"] = {"data": {"people": ["a"]}}
    assert "missing x: a" in ifish("test", file, "--live", status=1).out


def test_try_shows_what_a_page_has_instead(server):
    server["/r"] = "<ul><li class=person><b>Ann</b></ul>"
    write(
        "s.yaml",
        """
        services:
          s: {request: $url/r, output: [{type: x, css: li.persn}, {type: y, css: li, fields: {n: i}}]}
    """,
        url=server.url,
    )
    shown = ifish("try", "s.yaml", "s").out
    assert "Closest: li.person" in shown and "y.n: `i` matches nothing. Its elements: b" in shown
    assert "there are: s" in ifish("try", "s.yaml", "nope", status=2).err


def test_examples_inline_in_files_and_failing():
    write("reply.html", "<b>file</b>")
    write(
        "s.yaml",
        """
        services:
          s:
            input: q
            request: "https://a.example/{{ input }}"
            output: {type: x, css: b}
            examples:
              - {input: a, response: "<b>inline</b>", expect: {x: [inline]}}
              - {input: b, response: reply.html, expect: {x: [file]}}
              - {input: c, response: {status: 404}, expect: {}}
              - {input: d, response: {status: 403}, fails: true}
              - {input: e, response: "<b>1</b><b>2</b>", expect: {x: [1]}}
              - {input: f, response: ../outside.html}
    """,
    )
    shown = ifish("test", "s.yaml", status=1).out
    assert "4 passed, 2 failed" in shown and "unexpected x: 2" in shown and "under the spec's folder" in shown


def test_check_lists_hosts_secrets_chains_and_likely_typos():
    write(
        "s.yaml",
        """
        services:
          b: {input: nmae, request: "https://b.example/{{ input }}", output: {type: z, json: z}}
          a: {input: q, request: "https://a.example/", auth: {bearer: "{{ secrets.tok }}"}, output: {type: name, json: n}}
    """,
    )
    result = ifish("check", "s.yaml")
    assert all(
        part in result.out
        for part in ("https://b.example  b", "IFISH_SECRET_TOK is not set", "q ──a──▶ name")
    )
    assert "nothing gives the type 'nmae'" in result.err and "'name'?" in result.err
    assert '"q" -> "name"' in ifish("check", "s.yaml", "--format", "dot").out
