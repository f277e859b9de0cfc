description: Semantic Scholar. A DOI, an arXiv id or a query gives papers; an arXiv id, its references and citers too.
use: scholarly

vars:
  semanticscholar: https://api.semanticscholar.org
  semanticscholar_pages: 2    # of 20 hits
  semanticscholar_citation_pages: 2    # of 500 references, or papers that cite

x-manners: &manners
  rate: 1/s    # what a key allows; callers without one share a pool, and often get 429
  every: 7d
x-headers: &headers {x-api-key: "{{ secrets.semanticscholar }}"}
x-asked: &asked title,year,authors,venue,citationCount,externalIds,abstract,journal,publicationTypes,openAccessPdf
x-batch: &batch
  size: 500
  request:
    url: "{{ vars.semanticscholar }}/graph/v1/paper/batch"
    query: {fields: *asked}
    headers: *headers
    json: {ids: "{{ inputs }}"}
  empty: "{{ response.status == 400 and 'No valid paper ids' in body | string }}"
x-fields: &fields
  pmid: externalIds.PubMed
  title: title
  year: year
  authors: "authors[].name"
  venue: venue
  volume: {json: journal.volume, value: "{{ item | regex('^ *([0-9]+)') }}"}    # it may hold the issue too
  pages: {json: journal.pages, value: "{{ item | split | join }}"}
  kind:
    json: publicationTypes
    value: >-
      {{ 'paper-conference' if 'Conference' in item else 'article-journal' if 'JournalArticle' in item
         else 'chapter' if 'BookSection' in item else 'book' if 'Book' in item else none }}
  abstract: {json: abstract, value: "{{ item | striptags }}"}
  open_access: openAccessPdf.url

services:
  semanticscholar/paper:
    description: The paper with this DOI, and its arXiv id.
    revision: 1
    input: doi
    request:
      url: "{{ vars.semanticscholar }}/graph/v1/paper/DOI:{{ input | path }}"
      query: {fields: *asked}
      headers: *headers
    batch: {<<: *batch, each: "DOI:{{ input }}"}
    <<: *manners
    output:
      type: paper
      fields:
        doi: "{{ input }}"
        arxiv: externalIds.ArXiv
        <<: *fields
        citations: citationCount
    examples:
      - input: 10.5555/tides
        response:
          body:
            externalIds: {DOI: 10.5555/tides, ArXiv: "1901.00001"}
            title: Tides
            year: 2019
            venue: ""
            authors: [{authorId: "1", name: Ada Marsh}]
            citationCount: 4
        expect:
          paper:
            - {doi: 10.5555/tides, arxiv: "1901.00001", title: Tides, authors: [Ada Marsh], venue: null, citations: 4}
      - input: 10.5555/missing
        response: {status: 404, body: {error: No such paper}}
        expect: {}

  semanticscholar/preprint:
    description: The paper with this arXiv id, and its DOI.
    revision: 1
    input: arxiv
    request:
      url: "{{ vars.semanticscholar }}/graph/v1/paper/ARXIV:{{ input | path }}"
      query: {fields: *asked}
      headers: *headers
    batch: {<<: *batch, each: "ARXIV:{{ input }}"}
    <<: *manners
    depth: 0
    output:
      type: paper
      fields:
        doi: {json: externalIds.DOI, type: doi}
        arxiv: "{{ input }}"
        <<: *fields
        citations: citationCount
    examples:
      - input: "1901.00001"
        response: {body: {externalIds: {DOI: 10.5555/Tides}, title: Tides, citationCount: 4}}
        expect: {paper: [{doi: 10.5555/tides, arxiv: "1901.00001", citations: 4}], doi: [10.5555/tides]}

  semanticscholar/references: &references
    description: What a preprint refers to, which Crossref does not know.
    revision: 1
    input: arxiv
    when: "{{ not vars.snowball }}"
    request:
      url: "{{ vars.semanticscholar }}/graph/v1/paper/ARXIV:{{ input | path }}/references"
      query: {fields: externalIds, limit: 500}
      headers: *headers
    paginate: &pages {by: cursor, param: offset, json: next, max-pages: "{{ vars.semanticscholar_citation_pages }}"}
    <<: *manners
    output:
      - {type: doi, json: "data[].citedPaper.externalIds.DOI"}
      - {type: arxiv, json: "data[].citedPaper.externalIds | [?!DOI].ArXiv"}
    examples:
      - input: "1901.00001"
        responses:
          - body: {next: 1, data: [{citedPaper: {externalIds: {DOI: 10.5555/ripples, ArXiv: "1801.00001"}}}]}
          - body: {data: [{citedPaper: {externalIds: {ArXiv: "1801.00002"}}}, {citedPaper: {externalIds: null}}]}
        expect: {doi: [10.5555/ripples], arxiv: ["1801.00002"]}

  semanticscholar/citations: &citations
    description: The papers that cite a preprint.
    revision: 1
    input: arxiv
    when: "{{ not vars.snowball }}"
    request:
      url: "{{ vars.semanticscholar }}/graph/v1/paper/ARXIV:{{ input | path }}/citations"
      query: {fields: externalIds, limit: 500}
      headers: *headers
    paginate: *pages
    <<: *manners
    output:
      - {type: doi, json: "data[].citingPaper.externalIds.DOI"}
      - {type: arxiv, json: "data[].citingPaper.externalIds | [?!DOI].ArXiv"}
    examples:
      - input: "1901.00001"
        response:
          body:
            data:
              - citingPaper: {externalIds: {DOI: 10.5555/waves}}
              - citingPaper: {externalIds: {ArXiv: "2001.00003"}}
        expect: {doi: [10.5555/waves], arxiv: ["2001.00003"]}

  semanticscholar/included-references: {<<: *references, input: followed-arxiv, when: true}
  semanticscholar/included-citations: {<<: *citations, input: followed-arxiv, when: true}

  semanticscholar/search:
    description: The best matches.
    revision: 1
    input: query
    request:
      url: "{{ vars.semanticscholar }}/graph/v1/paper/search"
      query:    # A term with a hyphen matches nothing there.
        query: "{{ input | regex_replace('[-\u2010-\u2013]+', ' ') | trim or input }}"
        fields: *asked
        limit: 20
      headers: *headers
    paginate: {<<: *pages, max-pages: "{{ vars.semanticscholar_pages }}"}
    <<: *manners
    depth: 0
    output:
      type: paper
      json: data
      fields:
        doi: {json: externalIds.DOI, type: doi}
        arxiv: externalIds.ArXiv
        <<: *fields
        citations: citationCount
    examples:
      - input: ponds
        responses:
          - body: {total: 2, offset: 0, next: 1, data: [{title: Tides, externalIds: {DOI: 10.5555/tides}}]}
          - body: {total: 2, offset: 1, data: [{title: Ripples, externalIds: {ArXiv: "1801.00001"}}]}
        expect: {paper: [{doi: 10.5555/tides}, {arxiv: "1801.00001"}], doi: [10.5555/tides]}
      - input: nothing at all
        response: {body: {total: 0, offset: 0}}
        expect: {}
