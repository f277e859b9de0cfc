"""Runs recorded replies of the real services through the bundled specs, on loopback.

    python tests/bench/recorded.py SHARED

SHARED/services holds the replies, their manifest.json, and serve.py, which says what request each answers.
"""

import contextlib
import json
import runpy
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from support import Server, data, failures, ifish, in_turn, reply, rows

HOSTS = {
    "crossref": "api.crossref.org",
    "openalex": "api.openalex.org",
    "semanticscholar": "api.semanticscholar.org",
    "arxiv": "export.arxiv.org",
    "opencitations": "api.opencitations.net",
    "wikipedia": "en.wikipedia.org",
    "wikidata": "www.wikidata.org",
    "wikidata_query": "query.wikidata.org",
    "github": "api.github.com",
    "searxng": "searxng.test",
}
DOI = "10.1073/pnas.1414271111"


class Recordings:
    def __init__(self, folder):
        self.folder = folder
        self.manifest = {entry["file"]: entry for entry in json.loads((folder / "manifest.json").read_text())}
        self.key = runpy.run_path(str(folder / "serve.py"))["key"]
        self.files = {self.key(e["method"], e["url"]): file for file, e in self.manifest.items()}
        self.used = set()

    def reply(self, file):
        if file is None:
            return reply("not recorded", 404)
        self.used.add(file)
        entry = self.manifest[file]
        media_type = (entry["headers"] or {}).get("content-type", "application/json")
        return reply((self.folder / file).read_bytes(), entry["status"] or 200, media_type)

    @contextlib.contextmanager
    def served(self, first=None):
        """Gives the flags that point the specs here. `first` answers the first request, whatever it is."""
        waiting = [first] if first else []

        def answer(seen):
            return self.reply(
                waiting.pop() if waiting else self.files.get(self.key(seen.method, seen.target))
            )

        with contextlib.ExitStack() as stack:
            bases = []
            for name, host in HOSTS.items():
                server = Server()
                stack.callback(server.close)
                server[f"/{host}/*"] = answer
                bases.append(f"--var={name}={server.url}/{host}")
            yield bases

    @contextlib.contextmanager
    def run(self, spec, seed, first=None):
        with self.served(first) as bases, tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            ifish("run", spec, "--seed", seed, "--max-depth", 0, "--for", "6s", *bases, status=None)
            yield
        print(f"ok  {spec} {seed} {first or ''}")


def check_papers(run):
    with run("papers", f"doi=https://doi.org/{DOI.upper()}"):
        [paper] = rows("paper")
        assert len(paper["sources"]) == 3 and "citations" in paper["conflicts"]
        found = paper["data"]
        assert (found["doi"], found["year"], len(found["authors"])) == (DOI, 2014, 5)
        assert found["title"].startswith("Developing functional musculoskeletal tissues")
        assert found["retracted"] is None  # it has an update, which is no retraction
        assert len(data("doi")) == 66 and not failures()
    with run("crossref", "query=widget"):
        assert len(data("doi")) == len(data("paper")) == 40 and not failures()
    with run("openalex", "query=PaperQA", "openalex/search.json"):
        [found] = data("paper")
        assert (found["doi"], found["arxiv"]) == ("10.48550/arxiv.2312.07559", "2312.07559")
    with run("semanticscholar", "query=turing"):
        titles = [paper["title"] for paper in data("paper")]  # the recording asked for titles alone
        assert len(titles) > 90 and any("Megatron-Turing" in title for title in titles) and not failures()
    with run("arxiv", "query=testing"):
        papers = {paper["arxiv"]: paper for paper in data("paper")}
        assert len(papers) == 20 and len(data("doi")) == 7 and not failures()
        assert papers["2202.12139"]["doi"] == "10.1109/icstw55395.2022.00035"
        assert all(paper["title"] and paper["year"] and paper["authors"] for paper in papers.values())


def check_others(run):
    with run("wikipedia", "keyword=Python programming"):
        urls = data("url")
        assert len(urls) == 3 and any(url.endswith("/wiki/Python_(programming_language)") for url in urls)
    with run("wikidata", "wikidata-claim=P3267=47397743@N05", "wikidata/sparql.json"):
        assert data("qid") == ["Q7986087"]
    with run("github", "repository=https://github.com/octokit-fixture-org/hello-world"):
        [project] = data("project")
        assert (project["stars"], project["archived"], project["pushed"][:4]) == (0, False, "2017")
    with run("searxng", "keyword=Severance"):
        assert len(data("url")) == 6 and not failures()


def check_empty_and_error_replies(run):
    for spec, seed, file, gives, fails in [
        ("crossref", "query=x", "crossref/empty.json", "paper", False),
        ("crossref", "doi=10.1/x", "crossref/error-404.txt", "paper", False),
        ("crossref", "doi=10.1/x", "crossref/error-400.json", "paper", True),
        ("openalex", "doi=10.1/x", "openalex/error-404.html", "paper", False),
        ("semanticscholar", "query=x", "semanticscholar/empty.json", "paper", False),
        ("semanticscholar", "doi=10.1/x", "semanticscholar/error-404.json", "paper", False),
        ("arxiv", "arxiv=0000.0000", "arxiv/empty.xml", "paper", False),
        ("arxiv", "query=x", "arxiv/error-400.xml", "paper", True),
        ("wikipedia", "keyword=x", "wikipedia/empty-generator.json", "url", False),
        ("wikidata", "wikidata-claim=P1=x", "wikidata/sparql-empty.json", "qid", False),
    ]:
        with run(spec, seed, file):
            assert not data(gives) and len(failures()) == fails, file


@contextlib.contextmanager
def batch(folder, spec, file, kind, values):
    """The first request gets the recording, and the others 404."""
    server, recording = Server(), folder / "batches" / file
    server["/*"] = in_turn(
        reply(recording.read_bytes(), type=f"application/{recording.suffix[1:]}"), reply("", 404)
    )
    with contextlib.closing(server), tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        seeds = [f"--seed={kind}={value}" for value in values]
        ifish(
            "run",
            spec,
            *seeds,
            f"--var={file.split('/')[0]}={server.url}",
            "--max-depth",
            0,
            "--var=snowball=true",
        )
        assert not failures(), failures()
        yield server
    print(f"ok  {file}")


def check_batches(folder):
    dois = ["10.1371/journal.pone.0267149", "10.1371/journal.pone.0266781", "10.1/unknown"]
    with batch(folder, "openalex", "openalex/batch.json", "doi", dois):
        papers = data("paper")
        assert len(papers) == 2 and all(
            len(p["abstract"]) > 500 and p["open_access"] and p["venue"] for p in papers
        )
    listed = json.loads((folder / "batches/openalex/list-2026.json").read_text())["results"]
    titles = {work["doi"][16:]: work["title"] for work in listed if work["doi"]}
    with batch(folder, "openalex", "openalex/list-2026.json", "doi", [*titles, "10.1/unknown"]):
        assert {paper["doi"]: paper["title"] for paper in data("paper")} == titles
    with batch(
        folder,
        "semanticscholar",
        "semanticscholar/batch-with-null.json",
        "doi",
        [f"10.1/{n}" for n in range(4)],
    ):
        assert sorted(paper["doi"] for paper in data("paper")) == ["10.1/1", "10.1/2", "10.1/3"]
    with batch(folder, "arxiv", "arxiv/id-list-one-missing.xml", "arxiv", ["0808.05394", "1707.08567"]):
        [paper] = data("paper")
        assert paper["arxiv"] == "1707.08567" and paper["abstract"]
    with batch(folder, "pubmed", "pubmed/efetch-batch.xml", "pmid", [960, 211, 589, 591, 1]):
        papers = data("paper")
        assert sorted(paper["pmid"] for paper in papers) == ["211", "589", "591", "960"]
        assert all(p["title"] and p["year"] and p["author_names"] and not p["abstract"] for p in papers)
    with batch(folder, "pubmed", "pubmed/efetch-all-missing.xml", "pmid", [23333333, 45555666]):
        assert not data("paper")
    with batch(folder, "pubmed", "pubmed/efetch-abstract.xml", "pmid", [23121403]):
        [paper] = data("paper")
        assert paper["abstract"].startswith("BACKGROUND: ") and " CONCLUSIONS: " in paper["abstract"]
    with batch(folder, "pubmed", "pubmed/efetch-references.xml", "pmid", [29915538]):
        assert data("doi") == [data("paper")[0]["doi"]] == ["10.3389/fphar.2018.00576"]
    with batch(folder, "wikidata", "wikidata/entities.json", "qid", ["Q8143", "Q16910", "Q849784"]):
        assert len({item["label"] for item in data("wikidata-item")}) == 3
    with batch(folder, "wikidata", "wikidata/missing-title.json", "qid", ["Q1", "Q2"]):
        assert not data("wikidata-item")
    for name in ("pypi", "mixed"):
        results = json.loads((folder / f"batches/osv/querybatch-{name}.json").read_text())["results"]
        packages = [f"npm/p{n}@1" for n in range(len(results))]
        with batch(folder, "osv", f"osv/querybatch-{name}.json", "package", packages) as server:
            alone = {seen.json()["package"]["name"] for seen in server.log[1:]}
            assert alone == {f"p{n}" for n, result in enumerate(results) if result.get("vulns")}


def main():
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    recordings = Recordings(Path(sys.argv[1]).resolve() / "services")
    for check in (check_papers, check_others, check_empty_and_error_replies):
        check(recordings.run)
    check_batches(recordings.folder)
    unused = sorted(recordings.manifest.keys() - recordings.used)
    print(f"{len(recordings.used)} of {len(recordings.manifest)} replies checked")
    print(f"No bundled service makes these requests: {', '.join(unused)}")


if __name__ == "__main__":
    main()
