description: PubMed. A query gives PubMed ids, and each id its paper.
use: medline

vars:
  pubmed_pages: 5    # of 200 hits; PubMed lists no more than the first 10,000

services:
  pubmed/search:
    description: The ids of the best matches. The query may use PubMed's operators and field tags.
    revision: 1
    input: query
    request:
      url: "{{ vars.pubmed }}/entrez/eutils/esearch.fcgi"
      query:
        db: pubmed
        retmode: json
        term: "{{ input }}"
        sort: relevance
        retmax: 200
        tool: ifish
        email: "{{ vars.contact }}"
        api_key: "{{ secrets.pubmed }}"
    paginate:
      by: offset
      param: retstart
      max-pages: "{{ vars.pubmed_pages }}"
      while: "{{ page * 200 < [body.esearchresult.count | int(0), 9999] | min }}"
    errors:    # An ERROR comes with the status 200 too. It passes, unless it is about the query.
      - when: "{{ body.esearchresult.ERROR | regex('(?i)invalid query|empty term|syntax|retstart') }}"
        do: fail
      - when: "{{ body.esearchresult.ERROR or 'Search Backend failed' in body | string }}"
        do: retry
      - status: 200
        when: >-
          {{ body.esearchresult.errorlist.fieldsnotfound or body.esearchresult.errorlist.phrasesnotfound
             or body.esearchresult.warninglist.quotedphrasesnotfound }}
        do: ok
        say: >-
          pubmed/search: PubMed does not know
          {{ [body.esearchresult.errorlist.fieldsnotfound, body.esearchresult.errorlist.phrasesnotfound,
              body.esearchresult.warninglist.quotedphrasesnotfound] | select | map('join', ', ') | join(', ') }}
          in the query {{ input }}, so its hits may not be those that you mean
    rate: 3/s
    every: 7d
    depth: 0
    output: {type: pmid, json: esearchresult.idlist}
    examples:
      - input: ponds[Title]
        response: {body: {esearchresult: {count: "2", idlist: ["17", "18"]}}}
        expect: {pmid: ["17", "18"]}
      - input: "("
        response: {body: {esearchresult: {ERROR: Invalid query}}}
        fails: true
