import pytest
from ruamel.yaml import YAML
from support import data, failures, ifish, reply, rows

from ifish_lang.lang.spec.library import bundled

SPECS = {name: YAML(typ="safe").load(path) for name, path in bundled().items() if path.suffix == ".yaml"}
WITH_SERVICES = [name for name, spec in SPECS.items() if "services" in spec]


def run(spec, seed, *flags, status=0, **hosts):
    bases = [f"--var={name}={host.url}" for name, host in hosts.items()]
    return ifish("run", spec, "--seed", seed, *flags, *bases, status=status)


@pytest.mark.parametrize("name", WITH_SERVICES)
def test_every_service_is_described_and_passes_its_examples(name):
    for service, definition in SPECS[name]["services"].items():
        assert definition.get("description") and definition.get("examples"), service
    ifish("test", name)


@pytest.mark.parametrize(
    ("type", "normal", "spellings", "wrong"),
    [
        ("doi", "10.5555/a_b", ["https://doi.org/10.5555/A_B", "doi: 10.5555/a_b"], "11.5/a"),
        (
            "arxiv",
            "1901.00010",
            ["arXiv:1901.00010v2", "https://arxiv.org/pdf/1901.00010v1.pdf", "10.48550/arXiv.1901.00010"],
            "1901.1",
        ),
        ("arxiv", "math/0309136", ["math.GT/0309136", "http://arxiv.org/abs/math/0309136v1"], "math"),
        ("orcid", "0000-0002-1694-233X", ["https://orcid.org/0000-0002-1694-233x", "000000021694233X"], "1"),
        ("email", "ada@example.org", ["Ada <Ada@Example.org>", "mailto:ada@example.org?subject=x"], "ada@"),
        ("domain", "www.example.org", ["https://me@WWW.example.org:8/a?b", "www.example.org."], "a b.org"),
        ("package", "pypi/a-b@1.0RC1", ["PyPI/A_.b@1.0RC1"], "left-pad"),
        ("package", "npm/@s/Name@1.0.0", ["NPM/@s/Name@1.0.0"], "npm/"),
        ("repository", "github.com/a/b", ["https://github.com/A/b.git", "github.com/a/b/"], "github.com"),
    ],
)
def test_spellings_of_an_identifier_are_one_fact(type, normal, spellings, wrong):
    ifish("run", "identifiers", "packages", *(f"--seed={type}={text}" for text in [normal, *spellings]))
    assert data(type) == [normal]
    assert f"not a valid {type}" in ifish("run", "identifiers", f"--seed={type}={wrong}", status=2).err


def test_why_gives_the_path_to_a_vulnerable_package(servers, monkeypatch):
    monkeypatch.setenv("IFISH_SECRET_GITHUB", "a-made-up-token")
    depsdev, osv, github = servers(), servers(), servers()

    def version(name, **more):
        return {"versionKey": {"system": "NPM", "name": name, "version": "1.0.0"}, **more}

    def advisories(seen):
        if seen.json()["package"] != {"name": "valve", "ecosystem": "npm"}:
            return {}
        if seen.json().get("page_token") != "t":
            return {"next_page_token": "t"}
        return {"vulns": [{"id": "OSV-1", "aliases": ["CVE-2099-1"]}]}

    npm = "/v3/systems/npm/packages"
    depsdev[f"{npm}/%40pond%2Fpump"] = {"versions": [version("@pond/pump", isDefault=True)]}
    depsdev[f"{npm}/%40pond%2Fpump/versions/1.0.0:dependencies"] = {
        "nodes": [version("hose", relation="DIRECT"), version("valve", relation="INDIRECT")]
    }
    depsdev[f"{npm}/hose/versions/1.0.0:dependencies"] = {"nodes": [version("valve", relation="DIRECT")]}
    depsdev[f"{npm}/valve/versions/1.0.0"] = {
        "relatedProjects": [
            {"projectKey": {"id": id}, "relationType": "SOURCE_REPO"}
            for id in ("github.com/pond/valve", "gitlab.com/pond/valve")
        ]
    }
    osv["/v1/query"] = advisories
    github["/repos/pond/valve"] = {"archived": True}
    github["/advisories"] = [{"ghsa_id": "GHSA-2222-3333-4444", "cve_id": "CVE-2099-1", "severity": "high"}]
    run("dependencies", "package=npm/@pond/pump", depsdev=depsdev, osv=osv, github=github)

    assert not failures() and data("vulnerable") == ["npm/valve@1.0.0"]
    [advisory] = rows("advisory")
    assert advisory["sources"] == ["github/advisories", "osv/advisories"]
    assert advisory["data"]["severity"] == "high"
    assert [project["archived"] for project in data("project")] == [True]
    path = ifish("why", "npm/valve@1.0.0").out
    assert path.index("npm/valve@1.0.0") < path.index("npm/hose@1.0.0") < path.index("npm/@pond/pump@1.0.0")
    asked = {seen.path: seen for seen in github.log if seen.path != "/robots.txt"}
    assert asked.keys() == {"/advisories", "/repos/pond/valve"}
    assert asked["/advisories"].query["affects"] == "valve@1.0.0"
    assert asked["/advisories"].headers["authorization"] == "Bearer a-made-up-token"


def test_wikipedia_pages_by_its_continue_object(server):
    first = {"continue": {"sroffset": 1, "continue": "-||"}, "query": {"search": [{"title": "A b"}]}}
    second = {"query": {"search": [{"title": "C/d"}]}}
    server["/w/api.php"] = lambda seen: second if seen.query.get("sroffset") == "1" else first
    run("wikipedia", "keyword=x", wikipedia=server)
    assert data("url") == [f"{server.url}/wiki/A_b", f"{server.url}/wiki/C/d"]


def test_hacker_news_counts_pages_from_zero_and_stops_at_the_last(server):
    server["/api/v1/search"] = {"page": 0, "nbPages": 1, "hits": [{"url": "https://example.org/a"}]}
    run("hackernews", "keyword=x", hackernews=server)
    assert data("url") == ["https://example.org/a"]
    assert [seen.query["page"] for seen in server.log if seen.query] == ["0"]


def test_searxng_asks_again_when_every_engine_failed(server, quick_retries):
    outage = {"results": [], "unresponsive_engines": [["one", "timeout"]]}
    replies = [outage, {"results": [{"url": "https://example.org/a"}]}, outage]
    server["/search"] = lambda _: reply(replies.pop(0))
    run("searxng", "keyword=x", searxng=server)
    assert data("url") == ["https://example.org/a"] and not failures()
    assert [seen.query["pageno"] for seen in server.log if seen.query] == ["1", "1", "2"]


def test_wikidata_finds_a_person_by_orcid(server):
    server["/sparql"] = {"results": {"bindings": [{"item": {"value": "http://www.wikidata.org/entity/Q7"}}]}}
    server["/w/api.php"] = {"entities": {"Q7": {"type": "item", "labels": {"en": {"value": "Ada"}}}}}
    run("wikidata", "orcid=0000000218250097", wikidata=server, wikidata_query=server)
    assert [(item["qid"], item["label"]) for item in data("wikidata-item")] == [("Q7", "Ada")]
    [asked] = [seen for seen in server.log if seen.path == "/sparql"]
    assert '{ ?item wdt:P496 "0000-0002-1825-0097" }' in asked.query["query"]
