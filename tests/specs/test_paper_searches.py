"""What PubMed, OpenAlex and Semantic Scholar are sent, and how PubMed's errors are read."""

import pytest
from support import reply

from ifish_lang import Fish

ARTICLE = "<PubmedArticle><MedlineCitation><PMID>{0}</PMID><Article><ArticleTitle>Paper {0}</ArticleTitle></Article></MedlineCitation></PubmedArticle>"


def run(server, spec, kind, *seeds):
    """Gives the counts, the failures and the notices."""
    notices = []
    with Fish("s.fish") as fish:
        fish.on("notice", notices.append)
        fish.load(spec, vars={"pubmed" if spec == "medline" else spec: server.url})
        fish.add(kind, *seeds)
        fish.run()
        return fish.counts(), list(fish.failures()), notices


def articles(seen):
    return f"<PubmedArticleSet>{''.join(map(ARTICLE.format, seen.query['id'].split(',')))}</PubmedArticleSet>"


def test_openalex_gets_wildcards_only_under_its_exact_search(server):
    sent = {
        "Do ponds have tides?": {"search": "Do ponds have tides"},
        "Sgr A*": {"search": "Sgr A"},
        "small ponds": {"search": "small ponds"},
        "pond* tides?": {"search.exact": "pond* tides"},
        "wom?n": {"search.exact": "wom?n"},
    }
    got = []
    server["/works"] = lambda seen: got.append(seen.query) or {"results": []}
    run(server, "openalex", "query", *sent)
    searches = [{name: text for name, text in query.items() if "search" in name} for query in got]
    assert sorted(searches, key=str) == sorted(sent.values(), key=str)


def test_semantic_scholar_gets_no_hyphens(server):
    got = []
    server["/graph/v1/paper/search"] = lambda seen: got.append(seen.query["query"]) or {"total": 0}
    run(server, "semanticscholar", "query", "self-supervised COVID‑19")
    assert got == ["self supervised COVID 19"]


@pytest.mark.parametrize("status", [200, 400])
def test_a_passing_fault_of_a_pubmed_batch_is_retried_whole(server, status):
    faults = [
        reply(
            '<?xml version="1.0" ?>\n<eFetchResult>\n\t<ERROR>Error: CEFetchPApplication::proxy_stream()</ERROR></eFetchResult>',
            status,
        )
    ]
    server["/entrez/eutils/efetch.fcgi"] = lambda seen: faults.pop() if faults else articles(seen)
    counts, failures, _ = run(server, "medline", "pmid", *map(str, range(1, 21)))
    assert (counts["paper"], failures, len(server.targets)) == (20, [], 2)


def test_a_failed_search_backend_is_retried_and_unknown_tags_are_told(server):
    unknown = {"fieldsnotfound": ["Titel"], "phrasesnotfound": ["pnods"]}
    replies = [
        {"esearchresult": {"ERROR": "Search Backend failed: Database is not supported: pubmed"}},
        {"esearchresult": {"count": "1", "idlist": ["17"], "errorlist": unknown}},
    ]
    server["/entrez/eutils/esearch.fcgi"] = lambda _: replies.pop(0)
    server["/entrez/eutils/efetch.fcgi"] = articles
    counts, failures, notices = run(server, "pubmed", "query", "tides[Titel] OR pnods")
    assert (counts["paper"], failures) == (1, [])
    assert any("does not know Titel, pnods in the query tides[Titel] OR pnods" in text for text in notices)
