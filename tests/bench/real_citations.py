"""Reads real exports of three databases, which may not be passed on and so are not in the repository.

Run it as `CITATIONS=FOLDER pytest tests/bench/real_citations.py`, where the folder has the files named below.
"""

import json
import os
from pathlib import Path

from plugins.review.test_citations import FORMATS, account, exported, filled, read
from support import data, ifish, write

from ifish_lang.plugins.review.citations.papers import FIELDS

REAL = Path(os.environ["CITATIONS"]).resolve()


def test_real_exports_are_read_whole_and_survive_every_export():
    counts = {"scopus.ris": (10, 10, 10), "pubmed.nbib": (50, 50, 49), "webofscience.bib": (40, 34, 38)}
    for name, expected in counts.items():
        papers = read((REAL / name).read_text())
        assert (
            tuple(sum(field in paper for paper in papers) for field in ("title", "doi", "abstract"))
            == expected
        )
        assert all({"year", "venue", "author_names"} <= paper.keys() <= {*FIELDS} for paper in papers)
    ifish("run", "scholarly", *(f"--seeds=paper={REAL / name}" for name in counts))
    papers = list(map(filled, data("paper")))
    for format in (*FORMATS, "csv", "jsonl"):
        for text in (
            ifish("show", "paper", "--format", format).out,
            exported("--type=paper", "--format", format),
        ):
            again = read(text)
            assert sorted(again, key=lambda p: p["title"]) == sorted(papers, key=lambda p: p["title"])
    bare = [
        {
            "title": paper["title"].upper(),
            "year": paper["year"],
            "authors": f"{first['family']} {first['given'][0]}",
        }
        for paper in papers
        for first in paper["author_names"][:1]
    ]
    ifish("run", f"--seeds=paper={write('bare.json', json.dumps(bare))}")
    assert account("--summary")[-1] == ("(total)", 200, 0, 100, 100)
