"""A run names the secrets that it lacks, and masks those that it has."""

import pytest
from support import data, ifish, reply, service, write

NAME = {"type": "name", "json": "name"}


def test_a_secret_is_masked_only_in_replies_from_its_own_origin(servers, monkeypatch):
    monkeypatch.setenv("IFISH_SECRET_KEY", "winter")
    own, other = servers(), servers()
    own["/r"] = other["/r"] = {"season": "winter"}
    spec = """
        services:
          own: {request: "$own/r?key={{ secrets.key }}", output: {type: echoed, json: season}}
          other: {input: echoed, request: "$other/r", output: {type: season, json: season}}
    """
    ifish("run", write("s.yaml", spec, own=own.url, other=other.url))
    assert (data("echoed"), data("season")) == (["__secret_key__"], ["winter"])


def test_an_unset_secret_is_named_before_any_request(server):
    server["/r"] = reply("no", 401)
    said = service(server, NAME, auth={"bearer": "{{ secrets.shop }}"}, status=1).err
    assert said.startswith("IFISH_SECRET_SHOP is not set") and "nothing to start" not in said


def test_a_failure_is_mentioned_until_it_is_mended_and_setting_its_secret_mends_it(server, monkeypatch):
    server["/r"] = lambda seen: {"name": "Ann"} if seen.headers.get("authorization") else reply("no", 401)
    service(server, NAME, auth={"bearer": "{{ secrets.shop }}"}, status=1)
    assert "1 failure left from an earlier run" in ifish("run").err and len(server.log) == 1
    monkeypatch.setenv("IFISH_SECRET_SHOP", "sesame")
    said = ifish("run").err
    assert data("name") == ["Ann"] and "earlier run" not in said and "`ifish changes`" in said


@pytest.mark.parametrize(
    "link",
    [
        "http://elsewhere.test/?k=__secret_key__",
        "http://elsewhere.test/?k=%5F_SECRET_key__",
        "URL/proxy?url=http://elsewhere.test/__secret_key__",
    ],
)
@pytest.mark.parametrize("language", ["yaml", "hy"])
def test_a_page_cannot_have_a_proxy_deliver_its_key(server, monkeypatch, link, language):
    monkeypatch.setenv("IFISH_SECRET_KEY", "k3y-0f-the-pr0xy")
    asked = []
    server["/proxy"] = lambda seen: asked.append(seen.target) or {"title": "T"}
    specs = {
        "yaml": """
            services:
              proxy:
                input: link
                request: {url: $url/proxy, query: {key: "{{ secrets.key }}", url: "{{ input | lower }}"}}
                output: {type: title, json: title}
            """,
        "hy": """
            (defrule proxy [text link]
              (fetch "$url/proxy" :query {"key" (secret "key") "url" (.lower text)}))
            """,
    }
    spec = write(f"s.{language}", specs[language], url=server.url)
    ifish("run", spec, "--seed", f"link={link.replace('URL', server.url)}")
    assert [target.count("k3y-0f-the-pr0xy") for target in asked] == [1]
