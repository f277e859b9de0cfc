"""The PRISMA diagram has every box, and its counts add up."""

import re
from pathlib import Path
from xml.etree import ElementTree

from support import data, ifish, write

from ifish_lang.plugins.review.prisma.writer import as_svg

SVG = "{http://www.w3.org/2000/svg}"


def boxes(picture):
    """Returns the lines of each box, by its first line."""
    groups = ElementTree.fromstring(picture).iter(f"{SVG}g")
    return [["".join(text.itertext()) for text in group.iter(f"{SVG}text")] for group in groups]


def test_a_review_gives_every_box_and_is_told_what_is_open():
    papers = [f"TY  - JOUR\nTI  - Pond {n}\nDO  - 10.5555/{n}\nER  -\n" for n in range(6)]
    write("a.ris", "".join(papers[:5]) + "TY  - JOUR\nER  -\n")
    write("clinicaltrials.ris", "".join(papers[4:]))
    ifish("run", "screen", "--seeds=paper=a.ris", "--seeds=paper=clinicaltrials.ris", "--var=full-text=true")
    for answers in (["include"] * 3 + ["exclude", "maybe"], ["include", "exclude", "not-retrieved"]):
        rows = ifish("questions", "--format=jsonl").rows
        asked = [row for row in rows if row["stage"]] or rows
        for row, answer in zip(asked, answers, strict=False):
            ifish("answer", str(row["id"]), answer, "--reason=No <pond> & \x1b no tide")
    assert "records not screened: 1; conflicts: 1" in ifish("export", "prisma.svg").err
    with open("prisma.svg", "rb") as file:
        found = boxes(file.read())
    assert found[:9] == [
        ["Records identified from:", "Databases (n = 6)", "a.ris (n = 6)", "Registers (n = 2)", "clinicaltrials.ris (n = 2)"],
        ["Records removed before screening:", "Duplicate records removed (n = 1)", "Records marked as ineligible by automation tools (n = 0)",
         "Records removed for other reasons (n = 1)", "Records not screened (n = 1)"],
        ["Records screened (n = 5)"],
        ["Records excluded (n = 1)", "Records awaiting a decision (n = 1)"],
        ["Reports sought for retrieval (n = 3)"],
        ["Reports not retrieved (n = 1)"],
        ["Reports assessed for eligibility (n = 2)"],
        ["Reports excluded (n = 1)", "No <pond> & no tide (n = 1)"],
        ["Studies included in review (n = 1)", "Reports of included studies (n = 1)"],
    ]  # fmt: skip
    assert "Citation searching (n = 0)" in found[9]

    [record] = data("screening")
    cited = boxes(as_svg(record | {"citations": record["databases"] | {"records": 1234}}))[9:]
    assert "Citation searching (n = 1,234)" in cited[0]
    assert cited[2:] == found[2:8]
    assert not re.search(rb"<(script|style|foreignObject)", as_svg(record))


def test_a_fish_without_a_review_has_no_diagram():
    ifish("run", "identifiers", "--seed=pmid=17")
    assert "has no review to draw" in ifish("export", "prisma.svg", status=2).err


def test_a_source_is_named_and_classed_without_its_folder():
    files = ["registry-study/pubmed.csv", "registry-study/2025/embase.csv", "2026/embase.csv"]
    for number, file in enumerate(files):
        Path(file).parent.mkdir()
        write(file, f"doi,title\n10.5555/{number},Ponds")
    ifish("run", "screen", *(f"--seeds=paper={file}" for file in files))
    assert boxes(as_svg(data("screening")[0]))[0][1:] == [
        "Databases (n = 3)",
        "2025/embase.csv (n = 1)",
        "2026/embase.csv (n = 1)",
        "pubmed.csv (n = 1)",
        "Registers (n = 0)",
    ]
