"""Scores the public conformance suites, each case through a crawl of a loopback server.

python tests/bench/suites.py SHARED
"""

import html
import json
import os
import re
import sys
import tempfile
from pathlib import Path
from unittest.mock import patch

sys.path.insert(0, str(Path(__file__).parents[1]))
from support import Server, reply
from w3lib.encoding import resolve_encoding

from ifish_lang import Fish, emit, read_page


def crawl(server, paths, observe):
    """What `observe` makes of each page's response. Depth 0 keeps the crawl on the seeds."""
    with tempfile.TemporaryDirectory() as folder, Fish(Path(folder, "f.fish")) as fish:
        fish.rule("response", name="observe")(
            lambda chunk: emit("seen", [chunk.data["url"], observe(chunk.responses[0])])
        )
        fish.run("web", seeds=[("url", server.url + path) for path in paths], max_depth=0, max_requests=None)
        return {
            url.removeprefix(server.url): result for url, result in (row.data for row in fish.show("seen"))
        }


def url_cases(server, folder):
    """Those whose base is a web URL, each as a link under <base>."""
    entries = json.loads((folder / "wpt-url/urltestdata.json").read_text())
    cases = [case for case in entries if isinstance(case, dict) and (case["base"] or "").startswith("http")]
    for number, case in enumerate(cases):
        page = f'<base href="{html.escape(case["base"])}"><a href="{html.escape(case["input"])}">x</a>'
        server[f"/u{number}"] = reply(
            page.replace("\r", "&#13;").encode(errors="replace"), type="text/html; charset=utf-8"
        )
    seen = crawl(
        server, [f"/u{n}" for n in range(len(cases))], lambda r: [link.url for link in read_page(r).links]
    )
    for number, case in enumerate(cases):
        yield (
            seen[f"/u{number}"] == ([] if case.get("failure") else [case["href"].partition("#")[0]]),
            case["input"],
        )


def encoding_cases(server, folder):
    """The cases are ASCII, so each gets a word whose reading shows the encoding that was chosen."""
    text = b"".join(path.read_bytes() for path in sorted((folder / "html5lib-encoding").glob("*.dat")))
    cases = re.findall(rb"#data\n(.*?)\n#encoding\n(\S+)", text, re.S)
    probe = b"cr\xe8me"
    for number, (page, _) in enumerate(cases):
        server[f"/e{number}"] = reply(page + b" " + probe, type="text/html")
    seen = crawl(server, [f"/e{n}" for n in range(len(cases))], lambda response: response.text[-3:])
    for number, (page, label) in enumerate(cases):
        yield (
            seen[f"/e{number}"] == probe.decode(resolve_encoding(label.decode()), "replace")[-3:],
            (label, page[-70:]),
        )


def robots_cases(server, folder):
    server["/*"] = "<title>t</title>"
    for case in json.loads((folder / "robotstxt/cases.json").read_text()):
        server["/robots.txt"] = reply(case["robotstxt_latin1"].encode("latin1"), type="text/plain")
        path = re.sub(r"^\w+://[^/]*", "", case["url"]) or "/"
        with patch("ifish_lang.net.middleware.robots.AGENT", case["agent"]):
            fetched = bool(crawl(server, [path], lambda response: response.status))
        yield fetched == case["allowed"], f"{case['file']} {case['agent']} {path} allowed={case['allowed']}"


def main():
    os.environ["no_proxy"] = "*"
    for suite in (url_cases, encoding_cases, robots_cases):
        server = Server()
        results = list(suite(server, Path(sys.argv[1], "suites")))
        server.close()
        print(f"{suite.__name__}: {sum(passed for passed, _ in results)} of {len(results)}")
        for passed, case in results:
            if not passed:
                print(f"  missed {case!r}")


if __name__ == "__main__":
    main()
