"""Adds a small fish of the current format to this folder, with what it says. Those of earlier formats stay as they are."""

import contextlib
import gzip
import json
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parent))

from support import Server, ifish, in_turn, reply, write  # noqa: E402

from ifish_lang.store.db.schema import MIGRATIONS  # noqa: E402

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


if __name__ == "__main__":
    number = len(MIGRATIONS)
    with (
        tempfile.TemporaryDirectory() as folder,
        contextlib.chdir(folder),
        (HERE / f"{number}.fish.gz").open("xb") as kept,
    ):
        build(Server())
        said = {" ".join(words): ifish(*words).rows for words in READINGS}
        kept.write(gzip.compress(Path("books.fish").read_bytes()))
        lines = (
            f"{json.dumps(command)}: {json.dumps(rows, ensure_ascii=False)}" for command, rows in said.items()
        )
        (HERE / f"{number}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
