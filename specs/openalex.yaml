description: OpenAlex. A DOI gives its paper; a query gives papers.
use: scholarly

vars:
  openalex: https://api.openalex.org
  openalex_pages: 2    # of 20 hits

x-fields: &fields
  arxiv:
    json: "join(' ', [doi, locations[].landing_page_url][] | [?@])"
    value: >-
      {{ item | lower | regex('(?:arxiv\.org/abs/|10\.48550/arxiv\.)(\d{4}\.\d{4,5}|[a-z-]+/\d{7})') }}
  pmid: {json: ids.pmid, value: "{{ item | regex('[0-9]+') }}"}
  title: {json: title, value: "{{ item | striptags }}"}
  year: publication_year
  authors: "authorships[].author.display_name"
  venue: "primary_location.source.display_name || host_venue.display_name"
  volume: biblio.volume
  issue: biblio.issue
  pages: {json: "[biblio.first_page, biblio.last_page][?@]", value: "{{ item | unique | join('-') }}"}
  kind:
    json: "[type, primary_location.source.type]"
    value: >-
      {{ ('paper-conference' if item[1] == 'conference' else 'article-journal')
           if item[0] in ['article', 'journal-article', 'review', 'letter', 'editorial', 'erratum', 'retraction']
         else {'preprint': 'article', 'book-chapter': 'chapter', 'book': 'book', 'dissertation': 'thesis',
               'conference-paper': 'paper-conference', 'proceedings-article': 'paper-conference',
               'reference-entry': 'entry', 'report': 'report', 'dataset': 'dataset', 'standard': 'standard'}[item[0]]
           or (item[0] and 'document') }}
  abstract: {json: abstract_inverted_index, value: "{{ item | uninvert | striptags }}"}
  open_access: "open_access.oa_url || best_oa_location.pdf_url || best_oa_location.landing_page_url"
  retracted: "is_retracted || `null`"
x-key: &key "{{ secrets.openalex }}"
x-lists: &lists {name: lists}    # searches and batches spend a daily budget; single works are free

services:
  openalex/work:
    description: The paper with this DOI, and whether it is retracted.
    revision: 1
    input: doi
    request:
      url: "{{ vars.openalex }}/works/doi:{{ input | path }}"
      query: {api_key: *key}
    batch:
      size: 80    # of a page of 100, since one DOI can have two records
      when: "{{ not input | regex('[|,\"+]') }}"    # these mean something in a filter
      request:
        url: "{{ vars.openalex }}/works"
        query: {filter: "doi:{{ inputs | join('|') }}", per_page: 100, api_key: *key}
      json: results
      match: doi
      quota: *lists
    rate: 10/s
    every: 7d
    output:
      type: paper
      fields:
        doi: "{{ input }}"
        <<: *fields
        citations: cited_by_count
    examples:
      - input: 10.5555/tides
        response:
          body:
            doi: https://doi.org/10.5555/tides
            title: Tides in small ponds
            publication_year: 2019
            authorships: [{author: {display_name: Ada Marsh}}]
            primary_location: {source: {display_name: Still Waters}}
            locations: [{landing_page_url: null}, {landing_page_url: "http://arxiv.org/abs/1901.00001v2"}]
            ids: {pmid: "https://pubmed.ncbi.nlm.nih.gov/17"}
            type: article
            biblio: {volume: "3", issue: null, first_page: e17, last_page: e17}
            abstract_inverted_index: {tides.: [4], Ponds: [0], have: [1], small: [2, 3]}
            open_access: {is_oa: true, oa_url: "https://example.org/tides.pdf"}
            cited_by_count: 4
            is_retracted: false
        expect:
          paper:
            - doi: 10.5555/tides
              arxiv: "1901.00001"
              title: Tides in small ponds
              year: 2019
              authors: [Ada Marsh]
              venue: Still Waters
              pmid: "17"
              volume: "3"
              pages: e17
              kind: article-journal
              abstract: Ponds have small small tides.
              open_access: https://example.org/tides.pdf
              citations: 4
              retracted: null
      - input: 10.5555/missing
        response: {status: 404, headers: {content-type: text/html}, body: <h1>Not here</h1>}
        expect: {}

  openalex/search:
    description: The best matches, of which those with a DOI. Without a key, about 100 requests a day.
    revision: 1
    input: query
    request:
      url: "{{ vars.openalex }}/works"
      # `search` refuses any ? or *. Those that are wildcards, as in wom?n and pond*, need `search.exact`.
      query:
        search: >-
          {{ none if input | regex('\w{3}\*|\w\?+\w') else input | regex_replace('[?*]+', ' ') | trim or input }}
        search.exact: >-
          {{ input | regex_replace('(?<![\w?])\?+|\?+(?![\w?])|(?<![\w?]{3})\*', ' ') | trim
             if input | regex('\w{3}\*|\w\?+\w') else none }}
        per-page: 20
        api_key: *key
    quota: *lists
    paginate: {by: cursor, param: cursor, start: "*", json: meta.next_cursor, max-pages: "{{ vars.openalex_pages }}"}
    rate: 10/s
    every: 7d
    depth: 0
    output:
      type: paper
      json: results
      fields:
        doi: {json: doi, type: doi}
        <<: *fields
      when: "{{ item.doi }}"
    examples:
      - input: ponds
        responses:
          - body:
              meta: {next_cursor: c1}
              results: [{doi: "https://doi.org/10.5555/tides", is_retracted: true}, {doi: null, title: A talk}]
          - body: {meta: {next_cursor: null}, results: [{doi: "https://doi.org/10.48550/arxiv.1901.00002"}]}
        expect:
          paper: [{doi: 10.5555/tides, retracted: true}, {arxiv: "1901.00002"}]
          doi: [10.5555/tides, 10.48550/arxiv.1901.00002]
