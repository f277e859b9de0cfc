"""Adds two small fish of the current format to this folder, with what they say. Those of earlier formats stay as they are."""

import contextlib
import gzip
import json
import sqlite3
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parent))

from support import Server, ifish, in_turn, reply, write  # noqa: E402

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
