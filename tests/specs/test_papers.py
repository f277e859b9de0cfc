from pathlib import Path

import pytest
from support import data, ifish, rows, write

from ifish_lang.plugins.review.citations.writers import written

SERVICES = ("crossref", "openalex", "semanticscholar", "arxiv", "opencitations")


@pytest.fixture
def hosts(servers):
    """A server for each service, since a rate holds for a whole host."""
    return {name: servers() for name in SERVICES}


def review(hosts, *flags):
    return ifish("run", "papers", *flags, *(f"--var={name}={host.url}" for name, host in hosts.items()))


def work(title, *references, **more):
    return {"message": {"title": [title], "reference": [{"DOI": doi} for doi in references], **more}}


def test_three_services_merge_into_one_paper(hosts):
    more = {
        "issued": {"date-parts": [[2014, 1]]},
        "author": [{"given": "A.", "family": "One"}, {"family": "Two"}, {"name": "The Group"}],
        "is-referenced-by-count": 3,
    }
    hosts["crossref"]["/works/10.1%2Fab"] = work("On <i>x</i>", "10.2/C", **more)
    hosts["openalex"]["/works/doi:10.1/ab"] = {"title": "On x", "publication_year": 2014, "cited_by_count": 4}
    hosts["semanticscholar"]["/graph/v1/paper/DOI:10.1/ab"] = {"title": "On x", "citationCount": 4}
    review(hosts, "--seed", "doi=https://doi.org/10.1/AB", "--max-depth", 0)
    [paper] = rows("paper")
    assert {name: value for name, value in paper["data"].items() if value is not None} == {
        "doi": "10.1/ab",
        "title": "On x",
        "year": 2014,
        "authors": ["A. One", "Two", "The Group"],
        "author_names": [{"family": "One", "given": "A."}, {"family": "Two"}, {"literal": "The Group"}],
        "citations": 4,
    }
    assert len(paper["sources"]) == 3
    assert paper["conflicts"] == {"citations": [{"value": 3, "sources": ["crossref/work"]}]}
    assert "crossref/work" in ifish("why", "DOI:10.2/C").out
    assert not hosts["arxiv"].log and not hosts["opencitations"].log


def test_a_preprint_and_its_published_form_are_one_paper(hosts):
    hosts["arxiv"]["/api/query"] = """<feed xmlns="http://www.w3.org/2005/Atom">
        <entry><id>http://arxiv.org/abs/1901.00001v2</id><title>Draft</title></entry></feed>"""
    hosts["crossref"]["/works/10.1%2Fa"] = work("Final")
    hosts["semanticscholar"]["/graph/v1/paper/ARXIV:1901.00001"] = {"externalIds": {"DOI": "10.1/A"}}
    review(hosts, "--seed", "arxiv=https://arxiv.org/pdf/1901.00001v1.pdf", "--max-depth", 0)
    [paper] = rows("paper")
    assert (paper["data"]["doi"], paper["data"]["arxiv"]) == ("10.1/a", "1901.00001")
    assert paper["sources"] == ["arxiv/paper", "crossref/work", "semanticscholar/preprint"]


def test_what_several_of_my_papers_point_to_comes_first(hosts):
    crossref, cited = hosts["crossref"], {"is-referenced-by-count": 1}
    crossref["/works/*"] = lambda seen: work(seen.last)
    crossref["/works/10.1%2Fa"] = work("a", "10.2/lone", "10.2/shared", **cited)
    crossref["/works/10.1%2Fb"] = work("b", "10.2/shared")
    crossref["/works/10.3%2Fciter"] = work("citer", **cited)
    hosts["opencitations"]["/index/v2/citations/doi:10.1/a"] = [{"citing": "omid:br/1 doi:10.3/citer"}]
    review(hosts, "--seed", "doi=10.1/a", "--seed", "doi=10.1/b")
    ranked = [row["data"]["doi"] for row in rows("paper")]
    assert set(ranked[:2]) == {"10.1/a", "10.1/b"} and ranked[2] == "10.2/shared"
    assert set(ranked[3:]) == {"10.2/lone", "10.3/citer"}
    assert len(hosts["opencitations"].targets) == 1


def test_a_retraction_that_one_service_knows_is_flagged_and_is_news(hosts):
    hosts["crossref"]["/works/*"] = work("On x")
    hosts["openalex"]["/works/*"] = {"title": "On x", "is_retracted": False}
    review(hosts, "--seed", "doi=10.1/a")
    assert data("paper")[0]["retracted"] is None
    hosts["crossref"]["/works/*"] = work("On x", **{"updated-by": [{"type": "retraction"}]})
    review(hosts, "--refresh")
    assert data("paper")[0]["retracted"] is True and data("retracted") == ["10.1/a"]
    assert "retracted" in ifish("changes").out


@pytest.mark.soak
def test_600_dois_cost_few_requests(hosts):
    def listed(seen, separator):
        return seen.query["filter"].removeprefix("doi:").split(separator)

    hosts["crossref"]["/works"] = lambda seen: {
        "message": {"items": [{"DOI": doi.upper(), "title": [doi]} for doi in listed(seen, ",doi:")]}
    }
    hosts["openalex"]["/works"] = lambda seen: {
        "results": [{"doi": f"https://doi.org/{doi}", "publication_year": 2020} for doi in listed(seen, "|")]
    }
    hosts["semanticscholar"]["/graph/v1/paper/batch"] = lambda seen: [
        {"abstract": id} for id in seen.json()["ids"]
    ]
    dois = write("dois.txt", "\n".join(f"10.5555/p{n}" for n in range(600)))
    review(hosts, "--seeds", f"doi={dois}", "--max-depth", 0, "--var", "contact=me@example.org")
    papers = data("paper")
    assert len(papers) == 600 and sum(len(host.targets) for host in hosts.values()) == 22
    assert all((p["title"], p["year"], p["abstract"]) == (p["doi"], 2020, f"DOI:{p['doi']}") for p in papers)


def test_markup_goes_from_a_title_and_signs_stay(hosts):
    hosts["crossref"]["/works/*"] = work("<i>Rana</i> &amp; CO<sub>2</sub> at pH < 7 and T > 20")
    review(hosts, "--seed", "doi=10.1/a")
    assert data("paper")[0]["title"] == "Rana & CO2 at pH < 7 and T > 20"


@pytest.mark.soak
def test_snowballing_follows_included_papers_alone(hosts):
    def open_questions():
        return {row["about"]["title"]: row["id"] for row in ifish("questions", "--format=jsonl").rows}

    refers = {"a": ["10.1/ra"], "b": ["10.1/rb"], "ra": ["10.1/rra"]}
    hosts["crossref"]["/works/*"] = lambda seen: work(name := seen.last[7:], *refers.get(name, []))
    hosts["opencitations"]["/index/v2/citations/doi:10.1/a"] = [{"citing": "doi:10.1/ca"}]
    review(
        hosts,
        "screen",
        "--var=snowball=true",
        "--seeds",
        "paper=" + write("p.csv", "doi,title\n10.1/a,a\n10.1/b,b"),
    )
    first = open_questions()
    assert first.keys() == {"a", "b"} and not any(host.targets for host in hosts.values())
    ifish("answer", first["a"], "include")
    ifish("answer", first["b"], "exclude")
    ifish("run")
    assert open_questions().keys() == {"ra", "ca"}
    ifish("answer", open_questions()["ra"], "include")
    ifish("run")
    assert open_questions().keys() == {"rra", "ca"}
    [tally] = data("screening")
    assert [tally["databases"][box] for box in ("records", "read", "included")] == [2, 2, 1]
    assert [tally["citations"][box] for box in ("records", "read", "included")] == [3, 1, 1]
    ifish("answer", first["a"], "exclude")
    assert not open_questions() and data("screening")[0]["records"] == 2


def test_a_cited_doi_that_no_service_knows_is_counted_until_a_file_has_its_record(hosts):
    def cited():
        return [data("screening")[0]["citations"][box] for box in ("records", "removed", "unread")]

    hosts["crossref"]["/works/10.1%2Fa"] = work("a", "10.1/unknown")
    review(
        hosts, "screen", "--var=snowball=true", "--seeds", "paper=" + write("a.csv", "doi,title\n10.1/a,a")
    )
    ifish("answer", ifish("questions", "--format=jsonl").rows[0]["id"], "include")
    ifish("run")
    assert (cited(), data("unknown-id")) == ([1, 1, 0], ["doi:10.1/unknown"])
    assert "1 of the DOIs" in ifish("export", "prisma.svg").err
    assert "looked up" in Path("prisma.svg").read_text()
    ifish("run", "--seeds", "paper=" + write("b.csv", "doi,title\n10.1/unknown,b"))
    assert (cited(), data("unknown-id")) == ([0, 0, 0], [])


def test_each_line_of_a_list_of_identifiers_is_counted(hosts):
    hosts["crossref"]["/works/10.1%2Fa"] = work("a")
    hosts["crossref"]["/works/10.1%2Fb"] = work("b")
    dois = write("dois.txt", "10.1/a\n10.1/A\n10.1/b\n10.1/unknown\nask Sue")
    papers = write("b.csv", "doi,title\n10.1/b,b")
    review(hosts, "screen", f"--seeds=doi={dois}", f"--seeds=paper={papers}", "--seed=arxiv=1901.99999")
    [tally] = data("screening")
    assert tally["sources"] == {"dois.txt": 5, "b.csv": 1, "(seeds)": 1}
    assert [tally[box] for box in ("records", "duplicates", "removed", "unread")] == [7, 2, 3, 2]
    assert sorted(data("unknown-id")) == ["arxiv:1901.99999", "doi:10.1/unknown"]
    assert "2 of the DOIs" in ifish("export", "prisma.svg").err


def bibtex(*papers):
    return "".join(written("bibtex", papers))


def test_bibtex_escapes_text_but_not_identifiers():
    paper = {
        "doi": "10.1/a_b",
        "arxiv": "1901.00001",
        "title": "The 5% of R&D_{ \\x\n~",
        "year": 2019,
        "authors": ["Zoë Müller", "Food and Drink Group"],
        "venue": "Q&A",
        "retracted": True,
    }
    assert bibtex(paper).splitlines() == [
        "@article{muller20195,",
        "  author = {Zoë Müller and {Food and Drink Group}},",
        r"  title = {{The 5\% of R\&D\_\textbraceleft{} \textbackslash{}x \textasciitilde{}}},",
        r"  journal = {Q\&A},",
        "  year = {2019},",
        "  doi = {10.1/a_b},",
        "  eprint = {1901.00001},",
        "  archiveprefix = {arXiv},",
        "  note = {Retracted},",
        "}",
        "",
    ]


def test_bibtex_keys_are_unique_whatever_the_ranking():
    twin = {"title": "On tides", "authors": ["Ada Marsh"], "year": 2019}
    out = bibtex(twin | {"doi": "10.1/b"}, twin | {"doi": "10.1/a"}, {"title": "潮"})
    assert [line for line in out.splitlines() if line.startswith("@")] == [
        "@misc{marsh2019tides-2,",
        "@misc{marsh2019tides,",
        "@misc{paper,",
    ]


def test_bibtex_refuses_what_is_no_record():
    ifish("run", write("s.yaml", "seeds: [doi: 10.1/a]"))
    assert "show paper" in ifish("show", "doi", "--format=bibtex", status=2).err
