"""Keywords, placeholders, sheets of papers, and the bibliography that Pandoc prints from an export."""

import csv
import io
import json
import shutil
import subprocess
from pathlib import Path

import openpyxl
import pytest
from support import data, ifish, write
from test_citations import FORMATS, filled, read, tagged, text_of

from ifish_lang.plugins.review.citations.columns import read_row
from ifish_lang.plugins.review.citations.formats import read_text

WORDS = ["tides", "History, Ancient"]


@pytest.mark.parametrize(
    "text",
    [
        tagged("TI A|KW tides|KW History, Ancient|KW Tides"),
        tagged("TI A|KW tides\nHistory, Ancient"),
        tagged("TI A|KW tides; History, Ancient"),
        "PMID- 1\nMH  - *History, Ancient\nOT  - tides\n",
        "%0 Journal Article\n%T A\n%K tides\nHistory, Ancient\n",
        "@misc{k, title={A}, author_keywords={tides}, keywords={tides; History, Ancient}}",
        "FN Clarivate\nVR 1.0\nPT J\nTI A\nDE tides\nID tides; History,\n   Ancient\nER\n",
        '[{"type": "book", "title": "A", "keyword": "tides; History, Ancient"}]',
        'Title,Author Keywords,Index Keywords\nA,tides,"tides; History, Ancient"\n',
        "title,keywords\nA,\"['tides', 'History, Ancient']\"\n",
    ],
)
def test_keywords_are_read_from_each_format(text):
    assert read(text, "a.csv")[0]["keywords"] == WORDS


@pytest.mark.parametrize(
    "nothing", ["NA", "n/a", "NULL", "NaN", "None", "-", "[No abstract available]", "Abstract not available."]
)
def test_a_placeholder_is_no_value_in_any_field_or_format(nothing):
    files = [
        tagged("TI A|" + "|".join(f"{tag} {nothing}" for tag in "AU AB T2 VL IS SP EP KW DO PY".split())),
        "@article{k, title={A}, "
        + ", ".join(f"{name}={{{nothing}}}" for name in "abstract journal volume pages keywords".split())
        + "}",
        json.dumps(
            [{"type": "article-journal", "title": "A", "author": [{"literal": nothing}]}
             | dict.fromkeys(["abstract", "container-title", "page", "keyword"], nothing)]
        ),
        f"Title,Kind,Authors,Abstract,Journal,Volume,Keywords\nA,article-journal{f',{nothing}' * 5}\n",
    ]  # fmt: skip
    for text in files:
        assert read(text, "a.csv") == [{"title": "A", "kind": "article-journal"}], text


def test_what_only_looks_like_a_placeholder_is_kept_and_a_later_tag_stands_in():
    [paper] = read(tagged("TI Missing|AU Na, Na|AU Blank, NA|VL XXX|IS 0|SP 10|EP NA|AB NA|N2 Ponds rise."))
    assert paper["authors"] == ["Na Na", "NA Blank"]
    kept = [paper[name] for name in ("title", "volume", "issue", "pages", "abstract")]
    assert kept == ["Missing", "XXX", "0", "10", "Ponds rise."]


def test_a_file_that_now_gives_more_fields_doubles_no_paper_and_loses_no_answer():
    records = ["TI Tides|DO 10.5555/tides", "TI Reeds|AU Reed, B|PY 2019", "TI Gravel"]
    records += [f"TI Abstracts|PY 2020|VL {volume}" for volume in (1, 2, 3)]
    write("a.ris", "".join(tagged(f"{record}|AB To come.") for record in records))
    ifish("run", "screen", "--seeds=paper=a.ris")
    for question in ifish("questions", "--format=jsonl").rows:
        ifish("answer", str(question["id"]), "exclude" if question["about"]["volume"] == "2" else "include")
    write("a.ris", "".join(tagged(f"{record}|AB NA|KW ponds") for record in reversed(records)))
    assert "no longer has" not in ifish("run", "--seeds=paper=a.ris").err
    assert [paper["keywords"] for paper in data("included")] == [["ponds"]] * 5
    assert [paper["volume"] for paper in data("excluded")] == ["2"]
    assert len(data("paper")) == len(records)
    assert not ifish("questions", "--format=jsonl").rows


def test_a_sheet_of_papers_has_plain_names_and_is_read_back():
    write(
        "a.ris",
        tagged("TI A|AU García Márquez, A|AU King, M, Jr.|AU Food,, Inc.|KW tides|KW History, Ancient"),
    )
    ifish("run", "scholarly", "--seeds=paper=a.ris")
    ifish("export", "o.xlsx", "--type=paper")
    ifish("export", "o.csv", "--type=paper")
    texts = [Path("o.csv").read_text(), ifish("show", "paper", "--format=csv").out]
    rows = [next(csv.DictReader(io.StringIO(text))) for text in texts]
    rows.append(dict(zip(*openpyxl.load_workbook("o.xlsx").active.values, strict=True)))
    for row in rows:
        assert row["authors"] == "A García Márquez; M King Jr.; Food, Inc."
        assert row["author_names"] == "García Márquez, A; King, M, Jr.; Food, Inc."
    for text in texts:
        assert read(text, "a.csv") == [filled(paper) for paper in data("paper")]


WORKS = {
    "JOUR|AU Marsh, Ada|AU van der Berg, Jan|TI Tides of DNA|T2 Pond Letters|PY 2019|VL 4|IS 2|SP 10|EP 12|DO 10.5555/t|PB Big":
        "Marsh, Ada, and Jan van der Berg. 2019. “Tides of DNA.” Pond Letters 4 (2): 10–12. https://doi.org/10.5555/t.",
    "BOOK|AU Reed, Cy|TI Ponds|PB Pond Press|CY Oxford|ET 2|PY 2018":
        "Reed, Cy. 2018. Ponds. 2nd ed. Oxford: Pond Press.",
    "BOOK|ED Bog, Flo|TI Bogs|PB Pond Press|PY 2018":
        "Bog, Flo, ed. 2018. Bogs. Pond Press.",
    "THES|AU Stone, Bo|TI Gravel|PB University of Kiel|M3 PhD thesis|PY 2017|UR https://example.org/gravel":
        "Stone, Bo. 2017. “Gravel.” PhD thesis, University of Kiel. https://example.org/gravel.",
    "THES|AU Sand, Bo|TI Sand|PB MIT|PY 2017":
        "Sand, Bo. 2017. “Sand.” Thesis, MIT.",
    "UNPB|AU Lake, Di|TI Waves|PY 2021|PB arXiv|UR https://arxiv.org/abs/2101.00001":
        "Lake, Di. 2021. “Waves.” Preprint. arXiv. https://arxiv.org/abs/2101.00001.",
    "CHAP|AU Fen, Ed|A2 Bog, Flo|TI Reeds|T2 Handbook of Ponds|PB Pond Press|CY Oxford|SP 33|EP 44|PY 2016":
        "Fen, Ed. 2016. “Reeds.” In Handbook of Ponds, edited by Flo Bog, 33–44. Oxford: Pond Press.",
    "CPAPER|AU Gill, Hal|TI Newts|T2 Proceedings of the Pond Conference|PB ACM|SP 1|EP 8|PY 2015":
        "Gill, Hal. 2015. “Newts.” In Proceedings of the Pond Conference, 1–8. ACM.",
}  # fmt: skip


def works():
    return read("".join(tagged(work.partition("|")[2]).replace("JOUR", work.split("|")[0]) for work in WORKS))


@pytest.mark.parametrize("format", FORMATS)
def test_each_kind_of_work_is_read_back_whole(format):
    assert read(text_of(format, *works())) == works()


@pytest.mark.skipif(not shutil.which("pandoc"), reason="Pandoc is not installed")
@pytest.mark.parametrize(("format", "file"), [("bibtex", "o.bib"), ("csl", "o.json")])
def test_pandoc_prints_each_kind_of_work_rightly(format, file):
    Path(file).write_text(text_of(format, *works()))
    command = ["pandoc", "--citeproc", f"--bibliography={file}", "--to=plain", "--wrap=none"]
    printed = subprocess.run(
        command, input='---\nnocite: "@*"\n---\n', capture_output=True, text=True, check=True
    )
    assert printed.stdout.strip().split("\n\n") == sorted(WORKS.values())


@pytest.mark.parametrize(
    ("text", "tag"),
    [
        ("PMID- 1\nTI  - Tides\nSO  - Ponds. 2019.\n\nPMID- 2\nBTI - Ponds\n\nPMID- 3\nTI  - Ree", "SO"),
        ("FN Clarivate\nVR 1.0\nPT J\nTI Tides\nER\n\nPT B\nTI Ponds\nER\n\nPT J\nTI Ree", "ER"),
    ],
)
def test_a_download_that_broke_off_is_named(text, tag):
    problems = [record.problem for record in read_text(text)]
    assert problems == [None, None, f"no {tag} ends it, so it may be cut short"]


def test_whole_numbers_that_a_table_has_with_a_point_are_cited_without_it():
    row = {"Title": "Tides", "Volume": "12.0", "Issue": "1.10", "Page start": "210.0", "Page end": "219.0"}
    paper = read_row(0, row | {"Cited by": "7.0"}).paper
    assert [paper[name] for name in ("volume", "issue", "pages", "citations")] == ["12", "1.10", "210-219", 7]
