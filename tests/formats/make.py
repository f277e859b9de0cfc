"""Adds small fish of the current format to this folder, with what they say. Those that are there stay as they are.

With the source of an earlier release on PYTHONPATH, it adds fish of that format.
"""

import contextlib
import gzip
import json
import re
import sqlite3
import subprocess
import sys
import tempfile
import zlib
from pathlib import Path
from unittest.mock import patch

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parent))

from support import Server, ifish, in_turn, reply, write  # noqa: E402

import ifish_lang  # noqa: E402

SPEC = """
use: [web]
types: {book: {key: [isbn]}, isbn: {normalize: "{{ input | replace('-', '') }}"}}
seeds: [shelf: a, url: $url]
services:
  shop:
    input: shelf
    request: "$url/shop"
    output: {type: book, json: "@", fields: {isbn: {json: isbn, type: isbn}, title: title}}
  library:
    input: isbn
    request: "$url/library/{{ input }}"
    output: {type: book, fields: {isbn: isbn, title: title}}
rules:
  read:
    input: isbn
    ask: {text: "Have you read {{ input }}?", choices: [yes, no]}
    output: {type: read, value: "{{ input }}", when: "{{ body == 'yes' }}"}
"""
CODE = """
(defrule shout [book book] (emit loud (.upper (get book "title"))))
(defobserver census :watch book (set-state "books" (len (chunks "book"))))
"""
TYPED = """
(require ifish-lang.dsl *) (import ifish-lang *) (import ifish-lang [read-page :as reading])
(open-fish "crawl.fish")
(defrule shout [_ page] (emit loud (.upper (. (reading chunk) title))))
"""
IS_FORMAT_1 = (Path(ifish_lang.__file__).parent / "owner").exists()
IS_FORMAT_2 = not (IS_FORMAT_1 or (Path(ifish_lang.__file__).parent / "plugins").exists())
BASE_URLS = """arxiv crossref depsdev github hackernews openalex opencitations osv pubmed searxng semanticscholar
    wikidata wikidata_query wikipedia""".split()
STATES = """
vars: {old: 1}
types: {count: {is: integer}}
seeds: [id: [good, missing, refused, invalid, "false", suspect], shelf: a]
services:
  item:
    input: id
    request: "$url/item/{{ input }}"
    every: 3650d
    $formerly
    output: {type: count, json: n, when: "{{ item != 0 }}"}    # this comment stays
  list:
    input: shelf
    request: "$url/list"
    paginate: {by: page, max-pages: 2}
    output: {type: row, json: "@"}
  cursor:
    input: shelf
    request: "$url/cursor"
    paginate: {by: cursor, param: at, json: next}
    output: {type: row, json: rows}
  deep:
    input: row
    request: "$url/deep/{{ input }}"
    output: {type: level, json: n}
  deeper:
    input: level
    request: "$url/deep/level{{ input }}"
    output: {type: bottom, json: n}
rules:
  rate: {input: shelf, interest: 0.25}
  like: {input: shelf, ask: {text: "Keep {{ input }}?", choices: [yes, no]}, output: {type: kept, value: "{{ body }}"}}
"""
PRIVATE = """
(use web)
(import ifish-lang.$crawling [normal-url])
(defvars :bodies False :follow-links False)
(deftype-info address :normalize (fn [text] (normal-url text)))
(defmedia "text/x-own" (fn [response] {:title (normal-url response.url)}))
(seed address "$url/1")
(seed url "$url/2")
(defrule own [at address]
  (setv response (await (fetch (hy.I.ifish-lang/$path.normal-url at) :keep-body False)))
  (emit title (. (read-page response) title)))
"""
WANTS = """
services:
  cheap: {input: firm, request: "$url/cheap/{{ input }}", output: {type: mail, json: mail}}
  dear: {input: firm, cost: 9, request: "$url/dear/{{ input }}", output: {type: mail, json: mail}}
  unwanted: {input: firm, request: "$url/unwanted/{{ input }}", output: {type: size, json: n}}
"""
READINGS = (
    *(["show", kind, "--format=jsonl"] for kind in ("book", "page", "loud", "read", "like", "shelf")),
    ["questions", "--all", "--format=jsonl"],
    ["failures", "--format=jsonl"],
    ["changes", "book", "--format=jsonl"],
)


def build(server):
    books = [{"isbn": f"0-{n}", "title": title} for n, title in enumerate(["Tides", "Ébauche", "Reeds"])]
    server["/shop"] = in_turn(books, books[:2])
    server["/library/00"] = {"isbn": "00", "title": "The Tides"}
    server["/library/01"] = reply("no", 403)
    server["/"] = "<title>Home</title><a href=/more>More</a>"
    server["/more"] = "<title>More</title>Some words"
    ifish("run", write("books.yaml", SPEC, url=server.url), write("code.hy", CODE))
    ifish("answer", ifish("questions", "--format=jsonl").rows[0]["id"], "yes")
    ifish("like", "Ébauche")
    ifish("run", "--refresh")
    ifish("add", "url", f"{server.url}/waiting")
    ifish("gc", "--older-than=1d", "--yes")


def site(server):
    for n in range(12):
        words = "heron falcon nest wing" if n % 2 else "hull sail anchor mast"
        server[f"/{n}"] = (
            f"<title>Page {n}</title><p>{words} {n}<a href=/{n + 2}>on</a><a href=/{n + 1}>next</a>"
        )


def build_crawl(server):
    """It keeps no bodies, has a model and stored Hy, and stops halfway."""
    site(server)
    subprocess.run([sys.executable, "-m", "hy", write("typed.hy", TYPED)], check=True)
    flags = ["--var=bodies=false", "--var=scope=origin", "--max-requests=6", "--concurrency=1"]
    ifish("run", "finder", "--fish=crawl.fish", f"--seed=example={server.url}/1", *flags)


def catalogue(server):
    """Plays each bundled service. Every search has a next page, so it ends at its `max-pages`."""

    def hit(seen):
        return f"10.5555/{zlib.crc32(seen.target.encode())}"

    def dois(seen):
        return re.findall(r"10\.5555/\d+", seen.query.get("filter", "")) or [hit(seen)]

    def entries(seen):
        number = seen.query.get("id_list") or f"1901.{zlib.crc32(seen.target.encode()) % 90000 + 10000}"
        entry = f"<entry><id>http://arxiv.org/abs/{number}v1</id><title>{number}</title></entry>"
        return reply(f'<feed xmlns="http://www.w3.org/2005/Atom">{entry}</feed>', type="application/atom+xml")

    def following(seen, name):
        return int(seen.query.get(name, "0").replace("*", "0")) + 1

    def found(seen):
        return {"title": hit(seen), "externalIds": {"DOI": hit(seen)}}

    def links(seen):
        return {
            "next": following(seen, "offset"),
            "data": [{"citedPaper": found(seen), "citingPaper": found(seen)}],
        }

    server["/arxiv/*"] = entries
    server["/crossref/works/*"] = {"message": {"title": ["Tides"], "is-referenced-by-count": 1}}
    server["/crossref/works"] = lambda seen: {
        "message": {
            "next-cursor": str(following(seen, "cursor")),
            "items": [{"DOI": doi} for doi in dois(seen)],
        }
    }
    server["/openalex/works/*"] = {"title": "Tides", "cited_by_count": 1}
    server["/openalex/works"] = lambda seen: {
        "meta": {"next_cursor": str(following(seen, "cursor"))},
        "results": [{"doi": doi} for doi in dois(seen)],
    }
    papers = "/semanticscholar/graph/v1/paper"
    server[f"{papers}/search"] = lambda seen: {"next": following(seen, "offset"), "data": [found(seen)]}
    server[f"{papers}/batch"] = lambda seen: [{"title": "Tides"} for _ in seen.json()["ids"]]
    server[f"{papers}/*"] = lambda seen: links(seen) if seen.last.isalpha() else {"title": "Tides"}
    server["/opencitations/*"] = []
    server["/wikipedia/*"] = lambda seen: {
        "continue": {"sroffset": following(seen, "sroffset")},
        "query": {"search": [{"title": hit(seen)}]},
    }
    server["/hackernews/*"] = lambda seen: {
        "page": 0,
        "nbPages": 9,
        "hits": [{"url": f"{server.url}/{hit(seen)}"}],
    }
    server["/searxng/*"] = lambda seen: {"results": [{"url": f"{server.url}/{hit(seen)}"}]}
    server["/wikidata/*"] = {"search": [{"id": "Q1"}], "entities": {"Q1": {"id": "Q1"}}}
    server["/wikidata_query/*"] = {"results": {"bindings": []}}
    server["/depsdev/*"] = {"nodes": [], "relatedProjects": []}
    server["/osv/*"] = {"vulns": [{"id": "GHSA-aaaa-bbbb-cccc"}]}
    server["/github/*"] = {"full_name": "pond/pump"}
    server["/pubmed/*"] = {"esearchresult": {"count": "0", "idlist": []}}


def without_rates():
    """One server plays all services, so the lowest rate would hold for all."""
    return patch("ifish_lang.core.units.interval", lambda _: 0.001)


def build_services(server):
    """It has used every bundled service, and has stopped between the pages of some searches."""
    catalogue(server)
    specs = ["papers", "dependencies", "wikipedia", "hackernews", "searxng", "wikidata"]
    if not IS_FORMAT_1:
        specs.append("pubmed")
    urls = [f"--var={name}={server.url}/{name}" for name in BASE_URLS]
    seeds = ["query=the ponds", "arxiv=1901.00001", "keyword=ponds", "package=npm/pump@1.0.0"]
    seeds += ["repository=github.com/pond/pump", "orcid=0000-0002-1825-0097"]
    flags = ["--var=contact=me@example.org", "--max-depth=0", *(f"--seed={seed}" for seed in seeds)]
    with without_rates():
        ifish("run", *specs, *urls, *flags)
        ifish("run", "--seed=query=the tides", "--max-depth=0", "--max-requests=3", "--concurrency=1")


def build_migrated(_):
    """It was of format 1. This release has migrated it and loaded its rules, but has not run them."""
    Path("migrated.fish").write_bytes(gzip.decompress((HERE / "1-services.fish.gz").read_bytes()))
    ifish("add", "unused", "x")


def troubled(server):
    server["/item/*"] = lambda seen: {"n": 1, "m": 1}
    server["/item/missing"] = reply("no", 404)
    server["/item/refused"] = reply("no", 403)
    server["/item/invalid"] = {"n": "many"}
    server["/item/false"] = {"n": 0}
    server["/item/suspect"] = in_turn({"n": 2}, reply("<p>Down for repairs"))
    server["/list"] = lambda seen: [seen.query.get("page")]
    server["/cursor"] = lambda seen: reply("no", 404) if seen.query else {"next": "x", "rows": ["only"]}
    server["/deep/*"] = {"n": 3}


def build_states(server):
    """Its applications have ended in every way, and its tasks wait in every way. Its Hy names private modules."""
    troubled(server)
    site(server)
    crawling = "lang.crawling" if IS_FORMAT_1 else "lang.api.crawling"
    formerly = "formerly: {query: {v: '{{ vars.old }}'}}" if IS_FORMAT_2 else ""
    specs = [
        write("states.yaml", STATES, url=server.url, formerly=formerly),
        write("private.hy", PRIVATE, url=server.url, crawling=crawling, path=crawling.replace(".", "/")),
    ]
    ifish("run", *specs, "--max-depth=1", status=None)
    ifish("run", "--refresh", "--max-depth=1", status=None)
    ifish("answer", ifish("questions", "--format=jsonl").rows[0]["id"], "yes")


def feed(server):
    item = "<item><title>Herons</title><guid>herons</guid></item>"
    server["/feed"] = reply(f'<rss version="2.0"><channel>{item}</channel></rss>', type="application/rss+xml")


def build_feed(server):
    """It has read a feed, and has not kept its body."""
    feed(server)
    ifish("run", "feeds", f"--seed=feed={server.url}/feed", "--var=bodies=false")


def providers(server):
    server["/cheap/*"] = lambda seen: {"mail": "a@example.org" if seen.last == "a" else None}
    server["/dear/*"] = lambda seen: {"mail": f"{seen.last}@example.org"}


def build_wants(server):
    """Its seeds want their first answer, and it has stopped before all have one."""
    providers(server)
    spec = write("wants.yaml", WANTS, url=server.url)
    flags = ["--want=mail", "--first", "--max-requests=3", "--concurrency=1"]
    ifish("run", spec, *(f"--seed=firm={name}" for name in "abc"), *flags)


def build_team(_):
    """Its two reviewers agree on one paper and differ on another. A third paper waits."""
    titles = ["Herons of the marsh", "Tides and their tables", "Reeds as a roof"]
    records = "".join(f"TY  - JOUR\nTI  - {title}\nER  - \n" for title in titles)
    ifish("run", "screen", f"--seeds=paper={write('found.ris', records)}", "--var=reviewers=ann,ben")
    first, second, _ = sorted(row["id"] for row in ifish("questions", "--format=jsonl").rows)
    ifish("answer", first, "include", "--by=ann")
    ifish("answer", first, "include", "--by=ben")
    ifish("answer", second, "include", "--by=ann")
    ifish("answer", second, "exclude", "--by=ben", "--note=It has no birds.")
    ifish("run")


def keep(builder, name, readings):
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        builder(Server())
        [fish] = Path().glob("*.fish")
        said = {" ".join(words): ifish(*words).rows for words in readings}
        with contextlib.closing(sqlite3.connect(fish)) as db:
            [(number,)] = db.execute("PRAGMA user_version")
        if not (kept := HERE / f"{number}{name}.fish.gz").exists():
            kept.write_bytes(gzip.compress(fish.read_bytes()))
            lines = (
                f"{json.dumps(words)}: {json.dumps(rows, ensure_ascii=False)}" for words, rows in said.items()
            )
            (HERE / f"{number}{name}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    keep(build, "", READINGS)
    keep(build_crawl, "-crawl", [["show", kind, "--format=jsonl"] for kind in ("page", "related", "loud")])
    keep(
        build_services, "-services", [["show", kind, "--format=jsonl"] for kind in ("doi", "url", "advisory")]
    )
    keep(
        build_states,
        "-states",
        [["show", kind, "--format=jsonl"] for kind in ("count", "row", "shelf", "title")],
    )
    keep(build_feed, "-feed", [["show", "feed", "--format=jsonl"]])
    if IS_FORMAT_2:
        keep(build_migrated, "-migrated", [["show", "doi", "--format=jsonl"]])
    elif not IS_FORMAT_1:
        keep(build_wants, "-wants", [["table", "firm", "mail", "--format=jsonl"]])
        keep(
            build_team,
            "-team",
            [["questions", "--all", "--format=jsonl"], ["show", "screening", "--format=jsonl"]],
        )
