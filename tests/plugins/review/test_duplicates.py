"""Records that are alike are one entity, and every record that was read is accounted for."""

import json
from itertools import permutations

import integrity
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import data, failures, ifish, write

from ifish_lang import Fish
from ifish_lang.core.clues import clues
from ifish_lang.core.entities import entities
from ifish_lang.core.grouping import groups
from ifish_lang.core.types import TypeInfo, Types

ALIKE = {"title": "text", "year": "year", "authors": "author"}
TYPES = Types({"paper": TypeInfo(key=["doi", "pmid"], alike=ALIKE, distinct=["doi", "pmid"])})
TIDES = {"title": "Tides in small ponds", "year": 2019, "authors": ["Ada Marsh", "Bo Reed"]}


def grouped(records, order=None):
    told = {n: clues(TYPES, "paper", records[n]) for n in order or range(len(records))}
    return sorted(map(sorted, entities(told)))


def lines(name, *records):
    return f"--seeds=paper={write(name, chr(10).join(map(json.dumps, records)))}"


def listed(*more):
    return [tuple(row.values()) for row in ifish("records", "paper", "--format=jsonl", *more).rows]


# Those of one list agree with each other, and with none of another list.
SPELLINGS = {
    "title": [
        ["Tides in small ponds", "[TIDES IN SMALL-PONDS].", "Tides in <i>small</i>\n ponds.", "Tídes in ſmall ponds"],
        ["Tides in small ponds 2"],
        ["TNF-α & CO₂", "TNF alpha and CO<sub>2</sub>", r"{TNF}-$\alpha$ \& \textit{CO}2", "TNF-&#945; &amp; CO2"],
        ["Ponds of p < 0.05 and n > 3"],
        ["Ponds of p < 0.01 and n > 3"],
        ["Приливы в прудах", "ПРИЛИВЫ В ПРУДАХ."],
        ["池の潮"],
    ],
    "year": [[2019, "2019", "2019 Apr 3", "2019/04//", "3.4.2019"], [2020]],
    "authors": [
        [
            *("Marsh, A.", "Marsh AB", "Ada Marsh", "MARSH, ADA B.", "A. B. Marsh", "Marsh A.-B.", "ADA MARSH"),
            *("Marsh, A.; Reed, B.", "Marsh AB, Reed B", "Ada Marsh, Bo Reed", "Marsh, A., Reed, B.", "Marsh"),
            *("Marsh, Ada and Reed, Bo", "Marsh et al.", "Ada Marsh Jr.", "Marsh, Jr., Ada", "Marsh AB 3rd"),
            *(["Ada Marsh", "Bo Reed"], [{"family": "Marsh", "given": "Ada"}], "Marsh, Ada (5720)", "AB Marsh"),
        ],
        ["Jan van der Berg", "van der Berg, J.", "Van Der Berg JH", "Berg, Jan van der", "J. VAN DER BERG"],
        ["Sergio Álvarez-Parra", "Alvarez-Parra S", "Alvarez Parra, S.", "S. Álvarez Parra"],
        ["O'Connor RE", "Rebecca O’Connor", "OConnor, R."],
        ["Jörg Müller", "Mueller J"],
        ["Łukasz Sørensen", "Sorensen, L."],
        ["Xi Li", "Li X", "LI, X", "X. LI", "LI X"],
        ["Jian Wu", "JIAN WU", "WU, JIAN", "JK WU", "WU JK"],
        ["The Pond Group", [{"literal": "Pond group"}]],
        ["The Lake Group"],
        ["Bo Reed; Ada Marsh"],
    ],
}  # fmt: skip


@pytest.mark.parametrize("field", SPELLINGS)
def test_spellings_agree_as_databases_differ(field):
    spellings = [(n, value) for n, same in enumerate(SPELLINGS[field]) for value in same]
    for (one, first), (other, second) in permutations(spellings, 2):
        merged = len(grouped([TIDES | {field: first}, TIDES | {field: second}])) == 1
        assert merged == (one == other), (first, second)


@pytest.mark.parametrize(
    "lack",
    [
        {"title": "?"},
        {"title": None},
        {"year": "n.d."},
        {"authors": []},
        {"authors": ", "},
        {"authors": "[Anonymous]"},
    ],
)
def test_a_record_that_lacks_a_field_is_alike_to_none(lack):
    assert grouped([TIDES | lack | {"n": 1}, TIDES | lack | {"n": 2}, TIDES]) == [[0], [1], [2]]


@pytest.mark.parametrize(
    ("more", "expected"),
    [
        ([{"doi": "a"}, {"pmid": "1"}, {}], [[0, 1, 2]]),
        ([{"doi": "a"}, {"doi": "b"}, {}, {"n": 1}], [[0], [1], [2, 3]]),
        ([{"pmid": "1"}, {"pmid": "2"}], [[0], [1]]),
        ([{"doi": "a"}, {"pmid": "1"}, {"pmid": 1, "doi": "b", "title": None}], [[0], [1, 2]]),
        ([{"doi": "a"}, {}, {"doi": "b", "authors": "Marsh, B."}, {"authors": "Marsh"}], [[0, 1], [2], [3]]),
    ],
)
def test_likeness_never_unites_two_identifiers(more, expected):
    assert grouped([TIDES | fields for fields in more]) == expected


_FIELDS = {"title": "xy", "authors": ["Marsh A", "Marsh B", "Marsh"], "pmid": [None, None, "1", "2"]}
_RECORD = st.fixed_dictionaries(
    {"year": st.just(2019), "doi": st.sampled_from([None, None, "a", "b", "c"])}
    | {name: st.sampled_from(values) for name, values in _FIELDS.items()}
)


@given(st.lists(_RECORD, min_size=1, max_size=7), st.data())
def test_any_order_gives_the_same_entities_and_only_keys_unite_two_dois(records, draws):
    found = grouped(records)
    assert found == grouped(records, draws.draw(st.permutations(range(len(records)))))
    for entity in found:
        parts = list(groups(entity, lambda n: filter(None, (records[n]["doi"], records[n]["pmid"]))))
        for field in ("doi", "pmid"):
            assert sum(any(records[n][field] for n in part) for part in parts) <= 1


COUNTING = """
    (use "scholarly")
    (defrule tally []
      (emit tally (record-counts "paper")))
"""


def test_every_record_is_accounted_for_and_a_rule_follows_the_counts(server):
    reeds = {"pmid": "7", "title": "Reeds"}
    first = lines("a.jsonl", TIDES | {"doi": "10.5555/tides"}, reeds, {"title": "Twice"}, {"title": "Twice"})
    second = lines(
        "b.jsonl",
        {"title": "[TIDES in small ponds].", "year": "2019", "authors": "Marsh AB, Reed B", "pmid": 9},
        {"doi": "https://doi.org/10.5555/TIDES"},
        {"pmid": "9"},
        "",
        {"doi": "NA", "title": "One"},
        {"doi": "NA", "title": "Other"},
    )
    said = ifish("run", write("s.hy", COUNTING), first, second).err
    assert (
        "a.jsonl: 4 read, 3 kept, 1 duplicate, 0 refused.\nb.jsonl: 6 read, 2 kept, 3 duplicates, 1 refused."
        in said
    )
    before = listed()
    assert [row[:2] + row[3:] for row in before if row[3] != "kept"] == [
        ("a.jsonl", 4, "duplicate", "a.jsonl #3", "every field", None),
        ("b.jsonl", 1, "duplicate", "a.jsonl #1", "title, year, authors", None),
        ("b.jsonl", 2, "duplicate", "a.jsonl #1", "doi", None),
        (
            "b.jsonl",
            3,
            "duplicate",
            "a.jsonl #1",
            "a third record",
            "it was merged with the record of id 4: pmid",
        ),
        ("b.jsonl", 4, "refused", None, None, "it is empty"),
    ]
    assert data("tally") == [{"records": 9, "duplicates": 4, "refused": 1}]
    ifish("run", first)
    assert listed() == before
    ifish("run", lines("c.jsonl", reeds))  # it adds no fact
    assert data("tally") == [{"records": 10, "duplicates": 5, "refused": 1}]

    server["/"] = [reeds | {"year": 1}, {"pmid": "8"}, {"pmid": "8", "year": 1}]
    search = "services: {search: {request: $url, output: {type: paper, json: '@'}}}"
    ifish("run", write("search.yaml", search, url=server.url), "--fish=s.fish")
    assert listed("--summary")[2:] == [
        ("c.jsonl", 1, 0, 1, 0),
        ("(found)", 1, 0, 0, 1),
        ("(total)", 12, 1, 5, 6),
    ]
    assert data("tally") == [{"records": 11, "duplicates": 5, "refused": 1}]
    ifish("run", lines("b.jsonl", {"pmid": "8"}), "--prune")
    assert data("tally") == [{"records": 6, "duplicates": 2, "refused": 0}] and len(data("paper")) == 4
    assert not failures() and not integrity.problems("s.fish")


def test_a_second_doi_parts_an_entity_and_gets_no_answer_of_the_first():
    spec = """
        use: scholarly
        rules:
          judge:
            input: paper
            merged: true
            ask: {text: "{{ input.doi }}?"}
            output: {type: judged, value: "{{ input.doi }}"}
    """
    ifish("run", write("s.yaml", spec), lines("a.jsonl", TIDES))
    ifish("run", lines("b.jsonl", TIDES | {"doi": "10.5555/a"}))
    assert [row["before"] for row in ifish("changes", "paper", "--format=jsonl").rows] == [{"doi": None}]
    assert [row["new"] for row in ifish("history", "10.5555/a", "--format=jsonl").rows] == ["10.5555/a"]
    [question] = ifish("questions", "--format=jsonl").rows
    ifish("answer", question["id"], "yes")
    ifish("run", lines("c.jsonl", TIDES | {"doi": "10.5555/b"}))
    assert len(data("paper")) == 3 and data("judged") == ["10.5555/a"]
    assert "10.5555/b?" in ifish("questions").out
    assert listed()[2][3:] == ("kept", None, None, "it resembles a.jsonl #1, but may be another paper")


def test_a_type_that_becomes_alike_merges_what_it_has_without_a_request(server):
    server["/"] = [TIDES | {"id": 1}, TIDES | {"authors": "Marsh, A."}]
    spec = """
        (deftype-info work :key id $more)
        (deftype-info book :is work)
        (defservice books :request "$url" :output {:type book :json "@"})
    """
    for more, count in (("", 2), (":alike {:title text :authors author} :distinct id", 1), ("", 2)):
        ifish("run", write("s.hy", spec, more=more, url=server.url))
        assert len(data("book")) == count and len(server.targets) == 1


def test_a_refused_record_has_its_reason_in_a_table_too():
    spec = "types: {paper: {key: doi, schema: {required: [title], properties: {title: {type: string}}}}}"
    with Fish("s.fish") as fish:
        table = write("a.csv", "DOI,Title\na,Tides\nb,\n")
        fish.run(
            write("s.yaml", spec),
            seed_files=[("paper", table)],
            seeds=[("paper", {"doi": "a", "title": "T"})],
        )
        assert [(row["file"], row["status"]) for row in fish.records("paper")] == [
            ("a.csv", "kept"),
            ("a.csv", "refused"),
            ("(seeds)", "duplicate"),
        ]
    ifish("records", "paper", "-o", "records.csv")
    with open("records.csv") as written:
        assert "a.csv,2,b,refused,,,does not meet its schema" in written.read()


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ("alike: {title: text}", "add a `key`"),
        ("key: id, distinct: id", "add `alike`"),
        ("key: id, alike: {title: txet}", "text"),
        ("key: id, alike: [title]", "mapping"),
    ],
)
def test_a_wrong_declaration_is_refused(keys, said):
    assert said in ifish("check", write("s.yaml", f"types: {{work: {{{keys}}}}}"), status=2).err
