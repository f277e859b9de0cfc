"""A fish of each released format opens whole. `formats/make.py` adds that of a new one."""

import gzip
import json
from pathlib import Path

import pytest
from support import ROOT, data, ifish, write

from ifish_lang import Fish
from ifish_lang.store.db.schema import MIGRATIONS

pytestmark = pytest.mark.files


@pytest.fixture(params=range(1, len(MIGRATIONS) + 1))
def said(request):
    Path("old.fish").write_bytes(
        gzip.decompress((ROOT / f"tests/formats/{request.param}.fish.gz").read_bytes())
    )
    return json.loads((ROOT / f"tests/formats/{request.param}.json").read_text())


def test_it_says_what_it_said(said):
    for command, rows in said.items():
        now = ifish(*command.split()).rows
        assert [{name: row[name] for name in old} for row, old in zip(now, rows, strict=True)] == rows
    assert "(retired" in ifish("why", "Reeds").out
    assert "Some words" in ifish("show", "page", "--text").out


def test_it_runs_on_from_its_stored_responses(said):
    before = {kind: data(kind) for kind in ("book", "page", "loud", "read")}
    assert "1 task still waiting" in ifish("run", "--offline").err
    assert {kind: data(kind) for kind in before} == before
    with Fish("old.fish") as fish:
        source = next(spec["source"] for spec in fish.specs() if spec["name"] == "./books.yaml")
    ifish(
        "run",
        write("books.yaml", source.replace("title: title", "title: title, name: title")),
        "--fish=old.fish",
        "--offline",
    )
    assert len(data("book")) == 2 and all(book["name"] for book in data("book"))
