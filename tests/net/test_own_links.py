"""A link in a service's reply may lead back to that service's private address, and nothing else may."""

from support import data, failures, ifish, redirect, write

SPEC = """
    services:
      list:
        request: $url/list
        output: {type: row, css: a, fields: {link: "::attr(href)"}}
      elsewhere:
        request: $other/list
        output: {type: row, css: a, fields: {link: "::attr(href)"}}
      detail:
        input: [row, address]
        request: "{{ input.link or input }}"
        output: [{type: title, css: h1}, {type: part, css: a, fields: {link: "::attr(href)"}}]
    rules:
      address:
        input: part
        output: {type: address, json: link}
"""


def run(server, other, status):
    ifish("run", write("s.yaml", SPEC, url=server.url, other=other.url), status=status)


def test_links_to_the_same_origin_are_followed_also_through_a_local_rule(server, servers):
    other = servers()
    server["/list"], other["/list"] = "<a href=/one>1</a>", "none"
    server["/one"], server["/two"], server["/2"] = (
        "<h1>One</h1><a href=two>2</a>",
        redirect("/2"),
        "<h1>Two</h1>",
    )
    run(server, other, 0)
    assert data("title") == ["One", "Two"]


def test_another_origin_can_neither_link_nor_redirect_there(server, servers):
    other = servers()
    server["/list"], server["/private"] = "none", "<h1>Private</h1>"
    other["/list"], other["/jump"] = (
        f"<a href={server.url}/private>1</a><a href=/jump>2</a>",
        redirect(f"{server.url}/private"),
    )
    run(server, other, 0)
    assert server.targets == ["/list"]
    assert ["--allow-host" in row["error"] for row in failures()] == [True, True]
