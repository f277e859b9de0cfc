"""Papers are read from the files of databases and reference managers, and written for them."""

import csv
import io
import json
from pathlib import Path

import bibtexparser
import integrity
import openpyxl
import pytest
import rispy
from hypothesis import given
from hypothesis import strategies as st
from support import data, ifish, write

from ifish_lang import Fish, UsageError
from ifish_lang.plugins.review.citations import names
from ifish_lang.plugins.review.citations.placeholders import says_nothing
from ifish_lang.plugins.review.citations.writers import written
from ifish_lang.seeds.files import read_seeds
from ifish_lang.seeds.grids import Wanted

FORMATS = ("ris", "bibtex", "csl")
TIDES = {
    "doi": "10.5555/tides",
    "pmid": "17",
    "title": "Tides in small ponds",
    "year": 2019,
    "author_names": [{"family": "García Márquez", "given": "A"}, {"family": "Reed", "given": "B"}],
    "authors": ["A García Márquez", "B Reed"],
    "venue": "Pond Letters",
    "volume": "4",
    "issue": "2",
    "pages": "10-12",
    "kind": "article-journal",
    "abstract": "Ponds rise & fall by 5%.",
}


def filled(paper):
    return paper and {name: value for name, value in paper.items() if value is not None}


def listed(text, name="export.txt"):
    Path(name).write_bytes(text.encode())
    return read_seeds(Wanted("paper", ["doi", "arxiv", "pmid"]), name, None)[1]


def read(text, name="export.txt"):
    return [filled(paper) for paper, _ in listed(text, name).rows]


def text_of(format, *papers):
    return "".join(written(format, papers))


def exported(*flags):
    ifish("export", "exported", *flags)
    return Path("exported").read_text()


def account(*more):
    return [tuple(row.values()) for row in ifish("records", "paper", "--format=jsonl", *more).rows]


def tagged(text):
    """Lines of RIS, from `TAG value` between bars."""
    return "".join(f"{line[:2]}  - {line[3:]}\n" for line in f"TY JOUR|{text}|ER".split("|"))


_PLACE = "VL 4|IS 2|SP 10|EP 12"
_AU = f"AU García Márquez, A|AU Reed, B|TI Tides in small ponds|AB Ponds rise & fall by 5%.|{_PLACE}"
_A1 = f"A1 García Márquez, A|A1 Reed, B|T1 Tides in <i>small</i> ponds|N2 Ponds rise &amp; fall\nby 5%.|{_PLACE}"
_CELLS = "Tides in small ponds,Pond Letters,4,2,Ponds rise & fall by 5%."
DIALECTS = {
    "Scopus RIS": "\ufeff" + tagged(f"{_AU}|PY 2019|T2 Pond Letters|DO 10.5555/TIDES|C2 17|DB Scopus"),
    "Embase RIS": tagged(f"{_A1}|Y1 2019|JF Pond Letters|JO Pond Lett.|UR https://www.embase.com/x|C5 17|DB Medline|L2 http://dx.doi.org/10.5555/tides"),
    "Ovid RIS": "1. \n" + tagged(f"{_A1}|Y1 2019//|JF Pond Letters|DB Ovid MEDLINE(R)|ID 17|DO https://dx.doi.org/10.5555/tides"),
    "EBSCO RIS": tagged(f"{_AU}|Y1 2019/04/03/|JO Pond Letters|L3 10.5555/tides|AN 17|DB cmedm").replace("\n", "\r\n"),
    "Cochrane RIS": 'Record #1 of 1\nContent: text/plain; charset="UTF-8"\n\n'
    + tagged(f"{_A1}|PY 2019|JA Pond Letters|AN CN-1|C3 PUBMED 17,EMBASE 9|DO 10.5555/tides").replace("  - ", "  -  "),
    "PubMed": "PMID- 17\nVI  - 4\nIP  - 2\nDP  - 2019 Apr\nTI  - Tides in small \n      ponds\nPG  - 10-12\nLID - S1 [pii]\n"
    "LID - 10.5555/tides [doi]\nAB  - Ponds rise & fall by 5%.\nFAU - García Márquez, A\nAU  - García Márquez A\nFAU - Reed, B\nJT  - Pond Letters\n",
    "BibTeX": r"""% Encoding: UTF-8
        @string{pl = "Pond"} @comment{none}
        @ARTICLE{k, author = "Garc{\'\i}a M\'{a}rquez, A and Reed, B and others", title = {{T}ides in \emph{small} ponds},
          journal = pl # " Letters", year = 2019, volume = 4, number = {2}, pages = {10--12}, pmid = {17},
          url = {https://doi.org/10.5555/tides}, abstract = {Ponds rise \& fall by 5%.}}""",
    "EndNote": "%0 Journal Article\n%A García Márquez, A\n%A Reed, B\n%T Tides in small ponds\n%D 2019\n%J Pond Letters\n%V 4\n%N 2\n"
    "%P 10-12\n%R 10.5555/tides\n%Z PMID: 17\n%X Ponds rise & fall by 5%.\n",
    "Web of Science": "FN Clarivate\nVR 1.0\nPT J\nAU García Márquez, A\n   Reed, B\nTI Tides in small\n   ponds\nSO Pond Letters\nDT Article\n"
    "AB Ponds rise & fall by 5%.\nPY 2019\nVL 4\nIS 2\nBP 10\nEP 12\nDI 10.5555/tides\nPM 17\nER\n\nEF\n",
    "Web of Science table": "PT\tAU\tTI\tSO\tDT\tAB\tPY\tVL\tIS\tBP\tEP\tDI\tPM\nJ\tGarcía Márquez, A; Reed, B\tTides in small ponds\tPond Letters\t"
    "Article\tPonds rise & fall by 5%.\t2019\t4\t2\t10\t12\t10.5555/tides\t17\n",
    "CSL item": json.dumps(
        {"type": "article-journal", "title": TIDES["title"], "author": TIDES["author_names"], "issued": {"date-parts": [["2019", 4]]}}
        | {"container-title": "Pond Letters", "volume": 4, "issue": "2", "page": "10–12", "DOI": "10.5555/tides", "note": "PMID: 17", "abstract": TIDES["abstract"]}
    ),
    "Scopus CSV": "Title,Source title,Volume,Issue,Abstract,Author full names,Year,Page start,Page end,DOI,PubMed ID,Document Type\n"
    f'{_CELLS},"García Márquez, A (5720000); Reed, B (5720001)",2019,10,12,10.5555/tides,17,Article\n',
    "Embase CSV": '"SEARCH QUERY","tides:ti"\n-----\n\nTitle,Source title,Volume,Issue,Abstract,Author Names,Publication Year,First Page,Last Page,DOI,Medline PMID,Publication Type\n'
    f'{_CELLS},"García Márquez A, Reed B",2019,10,12,10.5555/tides,17,Article\n',
    "EBSCO CSV": "Article Title,Journal Title,Volume,Issue,Abstract,Author,Publication Date,Pages,DOI,PubMed ID,Doctype\n"
    f'{_CELLS},"García Márquez, A; Reed, B",="Jun2019",="10-12",10.5555/tides,PUBMED 17,Article\n',
    "OpenAlex CSV": "display_name,primary_location.source.display_name,biblio.volume,biblio.issue,abstract,authorships.author.display_name,publication_year,biblio.first_page,biblio.last_page,doi,ids.pmid,type_crossref\n"
    f'{_CELLS},"García Márquez, A|Reed, B",2019,10,12,https://doi.org/10.5555/tides,https://pubmed.ncbi.nlm.nih.gov/17,journal-article\n',
}  # fmt: skip


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize("ending", ["ris", "csv", "json"])
def test_each_dialect_gives_the_same_paper_whatever_its_ending(dialect, ending):
    assert read(DIALECTS[dialect], f"export.{ending}") == [TIDES]


def test_a_workbook_is_read_as_its_csv_is():
    book = openpyxl.Workbook()
    for row in csv.reader(io.StringIO(DIALECTS["Scopus CSV"])):
        book.active.append([int(cell) if cell.isdigit() else cell for cell in row])
    book.save("a.xlsx")
    ifish("run", "scholarly", "--seeds=paper=a.xlsx")
    assert list(map(filled, data("paper"))) == [TIDES]


def test_a_table_keeps_its_other_columns_and_needs_no_identifier():
    table = 'Number;Title;Year;Date;Source;Volume;Score;BibTeX\n1;Reeds;2020;2026-01-02;Scopus;1.10;3;"\n@misc{a, title={X}}"\n'
    assert read(table) == [
        {"title": "Reeds", "year": 2020, "volume": "1.10"}
        | {"number": 1, "date": "2026-01-02", "source": "Scopus", "score": 3, "bibtex": "@misc{a, title={X}}"}
    ]


def test_a_number_of_another_database_is_no_pmid_and_a_reference_gives_no_doi():
    record = tagged("TI Reeds|AN 17|C2 18|DB aph|N1 References: Marsh, A.\nDOI: 10.5555/tides")
    assert read(record) == [{"title": "Reeds", "kind": "article-journal"}]


def test_a_list_of_identifiers_gives_papers_and_a_citation_file_gives_identifiers():
    assert read("doi:10.5555/A\narXiv:1901.00001v2\n17\nsoon\n") == [
        {"doi": "10.5555/a"},
        {"arxiv": "1901.00001"},
        {"pmid": "17"},
        None,
    ]
    file = write("a.ris", DIALECTS["Scopus RIS"] + tagged("TI Reeds"))
    assert "1 of its 2 records give no doi" in ifish("run", "scholarly", f"--seeds=doi={file}").err
    assert data("doi") == ["10.5555/tides"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Marsh AB, van der Berg J.", [("Marsh", "AB"), ("van der Berg", "J")]),
        ("Marsh, A., Reed, B.C.", [("Marsh", "A."), ("Reed", "B.C.")]),
        ("Marsh A.B., Dos Santos H.", [("Marsh", "A.B."), ("Dos Santos", "H.")]),
        ("Ada Marsh, Bo Reed and Jan van Dam", [("Marsh", "Ada"), ("Reed", "Bo"), ("van Dam", "Jan")]),
        ("Marsh, Ada and Reed, Bo", [("Marsh", "Ada"), ("Reed", "Bo")]),
        ("Curry Rogers, Kay M.; Reed, Bo", [("Curry Rogers", "Kay M."), ("Reed", "Bo")]),
        ("Curry Rogers, Kay", [("Curry Rogers", "Kay")]),
    ],
)
def test_a_cell_of_names_is_parted(text, expected):
    assert [name[:2] for name in names.parse_list(text)] == expected


@pytest.mark.parametrize(
    ("text", "problems"),
    [
        (
            tagged("TI A") + tagged("PY 2019") + tagged("TI B|DO 10/x") + "TY  - JOUR\nTI  - C\n" + tagged("TI D"),
            [None, "line 4: it has neither", "line 7: '10/x' is not a valid doi", "line 11: no ER", None],
        ),
        (tagged("TI A") + "TI  - B\nER  -\nER  -\n", [None, None]),
        (
            "@misc{a, title={A}}\n@misc{b, title={{B}\n@misc{a, title={C}}\n@misc{d, title={D} year={1}}\n@misc e,\n@misc{f, title={F}}",
            [None, "line 2: it is not valid BibTeX", None, "line 4: it is not valid", "line 5: it is not valid", None],
        ),
        ("PMID- 1\nTI  - A\n\nOWN - NLM\n\nPMID- 2\n", [None, "line 4: it has neither", None]),
        ('[{"type": "book", "title": "A"}, {"type": "book"}, [], {"type": "book", "title": "B", "author": 3}]', [None, "it has neither", "'[]' is no", None]),
        ("Title,Year\nA,2019\n,2020\nB,n.d.\n", [None, "it has neither", None]),
    ],
)  # fmt: skip
def test_a_bad_record_has_its_reason_and_spoils_no_other(text, problems):
    found = listed(text).problems
    assert len(found) == len(problems)
    assert [
        said and said[: len(start or "")] for said, start in zip(found, problems, strict=True)
    ] == problems


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("<?xml version='1.0'?>\n<records>\n2019\n</records>", "is not RIS, BibTeX"),
        (tagged("PY 2019"), r"holds no seeds \(line 1: it has neither"),
        ("Name,Year\nA,2019\n", "has no column .*'title'"),
        ('[{"title": "A"', "not JSON"),
    ],
)
def test_a_file_without_papers_is_refused(text, said):
    with pytest.raises(UsageError, match=said):
        read(text, "a.csv")


def test_every_record_is_accounted_for_when_a_file_changes():
    lost, reeds = tagged("PY 2019"), tagged("TI Reeds|DO 10.5555/reeds")
    write("a.ris", DIALECTS["Scopus RIS"] + lost + reeds + tagged("TI Ripples|DO 10/x"))
    write("b.bib", "@misc{k, author={A. Garcia-Marquez}, title={TIDES IN SMALL PONDS.}, year={2019}}")
    files = ("--seeds=paper=a.ris", "--seeds=paper=b.bib")
    assert "1 of its records could be read only in part" in ifish("run", "scholarly", *files).err
    assert [(row[3], row[6]) for row in account()] == [
        ("kept", None),
        ("refused", "line 16: it has neither a title nor an identifier"),
        ("kept", None),
        ("kept", "line 23: '10/x' is not a valid doi"),
        ("duplicate", None),
    ]
    write("a.ris", tagged("TI Mended") + reeds.replace("Reeds", "Rushes") + DIALECTS["Scopus RIS"])
    assert "no longer has 1 of its seeds" in ifish("run", *files).err
    assert account("--summary") == [
        ("a.ris", 3, 0, 0, 3),
        ("b.bib", 1, 0, 1, 0),
        ("(earlier)", 1, 0, 0, 1),
        ("(found)", 0, 0, 0, 0),
        ("(total)", 5, 0, 1, 4),
    ]
    ifish("run", "--prune")
    assert account("--summary")[-1] == ("(total)", 4, 0, 1, 3)
    assert {"Mended", "Rushes"} < {paper["title"] for paper in data("paper")}
    assert not integrity.problems("scholarly.fish")


_PIECES = [*"ab Zé潮{}\\$%&#_~^<>-`'\",;@=", " and ", "\\alpha", "$x^2$", "<i>", "</i>", "&amp;", "ER  - ", "@misc{", "\\input"]  # fmt: skip
_TEXT = st.lists(st.sampled_from(_PIECES), min_size=1, max_size=8).map(
    lambda some: " ".join("".join(some).split())
)
_TEXT = _TEXT.filter(lambda text: not says_nothing(text))  # A lone dash is read as no value.
_PERSON = st.builds(
    names.Name,
    st.sampled_from(["Marsh", "García Márquez", "van der Berg", "O'Neil", "王", "Ng", "Smith-Lake"]),
    st.sampled_from(["Ada", "A. B.", "JK", "Jean-Luc", "José María"]),
    st.sampled_from(["", "", "Jr.", "III"]),
    st.just(""),
    st.just(""),
)
_GROUP = st.sampled_from(
    ["The Pond Group", "Food and Drink, Inc.", "Médecins Sans Frontières", "R&D; Ponds", "UNESCO"]
)
_AUTHOR = _PERSON | _GROUP.map(lambda name: names.Name(literal=name)) | st.just(names.Name("Plato"))
_PAPER = st.builds(
    lambda fields, authors: filled(fields | names.as_fields(authors)),
    st.fixed_dictionaries(
        {"title": _TEXT, "kind": st.sampled_from("article-journal paper-conference book chapter thesis report dataset article document software".split())},
        optional={
            "doi": st.sampled_from(["10.5555/a_b", "10.1002/(sici)1097-4571(1999)50:1<2::aid>3.0.co;2-#", "10.5555/{a}%"]),
            "arxiv": st.sampled_from(["1901.00001", "hep-th/9901001"]),
            "pmid": st.integers(1, 10**8).map(str),
            "year": st.integers(1600, 2030),
            "pages": st.sampled_from(["7", "10-12", "e17", "S1-S9", "1-2, 5"]),
            "open_access": st.sampled_from(["https://example.org/a_b%20c.pdf?x=1&y=~2#p"]),
            "citations": st.integers(0, 10**6),
            "retracted": st.just(True),
            "keywords": st.lists(st.sampled_from(["tides", "History, Ancient", "R&D", "5% {salt}"]), min_size=1, unique=True),
        }
        | dict.fromkeys(["venue", "volume", "issue", "abstract"], _TEXT),
    ),
    st.lists(_AUTHOR, max_size=3),
)  # fmt: skip


@pytest.mark.parametrize("format", FORMATS)
@given(papers=st.lists(_PAPER, min_size=1, max_size=3))
def test_an_export_read_back_gives_the_same_papers(format, papers):
    text = text_of(format, *papers)
    assert read(text) == papers
    entries = {
        "ris": rispy.loads,
        "bibtex": lambda text: bibtexparser.parse_string(text).entries,
        "csl": json.loads,
    }
    assert len(entries[format](text)) == len(papers)


@pytest.mark.parametrize(
    ("paper", "line"),
    [
        ({"author_names": [{"family": "García Márquez", "given": "Gabriel"}]}, "{García Márquez, Gabriel}"),
        ({"author_names": [{"literal": "Pond Watch"}]}, "{{Pond Watch}}"),
        ({"authors": ["The Pond Group", "Martin Luther King Jr."]}, "{{The Pond Group} and King, Jr., Martin Luther}"),
        ({"title": r"The $\alpha_{1}$ tide at 5%"}, r"{{The $\alpha_{1}$ tide at 5\%}}"),
        ({"title": "From $5 to $6"}, r"{{From \$5 to \$6}}"),
        ({"title": r"$\input x$"}, r"{{\$\textbackslash{}input x\$}}"),
        ({"title": "$a{$"}, r"{{\$a\textbraceleft{}\$}}"),
    ],
)  # fmt: skip
def test_bibtex_keeps_names_whole_and_formulas_as_they_are(paper, line):
    assert text_of("bibtex", paper).splitlines()[1].endswith(f" = {line},")


CHOOSING = """
    use: scholarly
    types: {included: {key: [doi, arxiv, pmid]}, excluded: {key: [doi, arxiv, pmid]}}
    rules:
      choose: {input: paper, when: "{{ input.year }}", output: {type: included, value: "{{ input }}"}}
"""


@pytest.mark.parametrize(
    ("format", "file"), [("ris", "o.ris"), ("bibtex", "o.bib"), ("csl", "o.csl.json"), ("csl", "o.json")]
)
def test_any_type_of_papers_is_written_by_each_route(format, file):
    ifish(
        "run",
        write("s.yaml", CHOOSING),
        f"--seeds=paper={write('a.ris', DIALECTS['Scopus RIS'] + tagged('TI Reeds'))}",
    )
    ifish("export", file, "--type=included")
    with Fish("s.fish") as fish:
        fish.export(format, stream := io.BytesIO(), "included")
    assert Path(file).read_bytes() == stream.getvalue()
    assert (
        read(stream.getvalue().decode()) == read(ifish("show", "included", "--format", format).out) == [TIDES]
    )
    assert len(read(exported("--format", format))) == 2
    assert exported("--format", format, "--type=excluded").split() in ([], ["[", "]"])


@pytest.mark.parametrize(
    "shown", ["31,234,567", "31.234.567", "31 234 567", "31'234'567", "3,12,34,567", "31,234,567.00"]
)
def test_a_pmid_is_read_whole_however_a_sheet_groups_its_digits(shown):
    assert read(f'PMID,Title\n"{shown}",Tides\n', "a.csv") == [{"pmid": "31234567", "title": "Tides"}]


@pytest.mark.parametrize(("file", "header"), [("a.csv", "pmid\n"), ("a.txt", "")])
def test_a_list_of_pmids_may_have_thousands_separators_and_is_given_back_as_typed(file, header):
    shown = ["31,234,567", "31.234.568", "31 234 569", "17"]
    lines = "".join(f'"{each}"\n' if header else f"{each}\n" for each in shown)
    ifish("run", "identifiers", f"--seeds=pmid={write(file, header + lines)}")
    assert sorted(data("pmid")) == ["17", "31234567", "31234568", "31234569"]
    assert [row["pmid"] for row in ifish("table", "pmid", "doi", "--format=jsonl").rows] == shown


def test_a_placeholder_for_an_identifier_is_no_flaw():
    found = listed("DOI,PMID,Title\nTBD,0,Tides\n-,n/a,Reeds\n", "a.csv")
    assert [filled(paper) for paper, _ in found.rows] == [{"title": "Tides"}, {"title": "Reeds"}]
    assert found.problems == [None, None]


@pytest.mark.parametrize("between", ["", "\n", "\ufeff"])
def test_files_that_were_joined_lose_no_record(between):
    files = [
        DIALECTS[name].strip() for name in ("Embase RIS", "PubMed", "BibTeX", "EndNote", "Web of Science")
    ]
    files[2] = files[2].removeprefix("% Encoding: UTF-8").strip()
    files[4] = files[4].replace("FN Clarivate", "FN Clarivate Analytics")
    for first in files:
        for second in files:
            assert read(between.join([first, second, first])) == [TIDES] * 3, (first, second)


def test_a_note_may_quote_another_format_and_joined_json_is_told_of():
    found = listed(tagged("TI Reeds|N1 Cite as\n@book{k, title={Rushes}}") + '[{"title": "Mud"}]')
    assert [paper and paper["title"] for paper, _ in found.rows] == ["Reeds", None]
    assert found.problems[1].startswith("line 6: JSON begins here")


@pytest.mark.parametrize("count", [1, 2])
def test_the_links_of_cited_papers_give_no_identifier(count):
    cited = "|M1 Lake, C. (2018). Mud. J Mud, 1; https://pubmed.ncbi.nlm.nih.gov/29 https://dx.doi.org/10.5555/mud"
    assert read(tagged("TI Reeds" + cited * count)) == [{"title": "Reeds", "kind": "article-journal"}]


def test_the_table_of_refworks_is_read():
    header = 'Reference Type,"Authors, Primary",Title Primary,Periodical Full,Periodical Abbrev,Pub Year,Volume,Issue'
    table = (
        f"{header},Start Page,Other Pages,Abstract,DOI,PMID\n"
        'Journal Article,"García Márquez,A;Reed,B",Tides in small ponds,Pond Letters,,2019,4,2,10,12,'
        "Ponds rise & fall by 5%.,10.5555/tides,17\n"
    )
    assert read(table, "a.csv") == [TIDES]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        (r"c{\\_}3", "c_3"),
        (r"c\textunderscore 3", "c_3"),
        (r"d\ensuremath{<}4", "d<4"),
        (r"1{\textless}2::a--b$>$3;2-{\#}", "1<2::a--b>3;2-#"),
    ],
)
def test_tex_leaves_a_doi(typed, meant):
    assert read(f"@misc{{k, doi = {{10.5555/{typed}}}}}")[0]["doi"] == f"10.5555/{meant}"


@pytest.mark.parametrize("kind", ["book", "thesis", "report"])
def test_a_publisher_is_written_as_one_and_no_export_names_ifish(kind):
    paper = {"title": "Tides", "pmid": "17", "kind": kind, "venue": "Pond Press"}
    ris = text_of("ris", paper)
    [item] = json.loads(text_of("csl", paper))
    assert {line[:2] for line in ris.split("\r\n") if line} == {"TY", "TI", "PB", "N1", "ER"}
    assert item["publisher"] == "Pond Press"
    assert item.keys() - {"genre"} == {"id", "type", "title", "publisher", "PMID"}
    assert item.get("genre") == ("Thesis" if kind == "thesis" else None)
    assert read(ris.replace("PB  -", "T2  - A series\r\nPB  -")) == [paper]


def test_the_exports_of_earlier_releases_are_read_back():
    paper = {"title": "The <i>x</i> tag", "pmid": "17", "kind": "book", "venue": "Pond Press"}
    ris = tagged("TI The <i>x</i> tag|T2 Pond Press|AN 17|DB ifish").replace("JOUR", "BOOK")
    item = {
        "type": "book",
        "title": paper["title"],
        "container-title": "Pond Press",
        "PMID": "17",
        "source": "ifish",
    }
    assert read(ris) == read(json.dumps([item])) == [paper]
    assert read(ris.replace("BOOK", "UNPB")) == [paper | {"kind": "article"}]


def test_a_preprint_an_article_number_and_the_kind_of_a_thesis_are_kept():
    assert text_of("ris", {"title": "Tides", "kind": "article"}).startswith("TY  - MANSCPT")
    assert read(tagged("TI Tides|C7 e0230416"))[0]["pages"] == "e0230416"
    theses = read("@mastersthesis{a, title={Tides}}\n@phdthesis{b, title={Reeds}, type={Habilitation}}")
    assert [thesis["genre"] for thesis in theses] == ["Master's thesis", "Habilitation"]
    for format in FORMATS:
        assert read(text_of(format, *theses)) == theses
    assert text_of("bibtex", *theses).startswith("@mastersthesis{")
