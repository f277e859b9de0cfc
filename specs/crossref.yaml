description: Crossref. A DOI gives its paper and the DOIs that it refers to; a query gives papers.
use: scholarly

vars:
  crossref: https://api.crossref.org
  crossref_pages: 2    # of 20 hits

x-fields: &fields
  title: {json: "title[0]", value: "{{ item | striptags }}"}
  year: 'issued."date-parts"[0][0]'
  authors: "author[].[name || join(' ', [given, family, suffix][?@])][]"
  author_names:
    json: author
    fields: {family: "family || given", given: "family && given", suffix: suffix, literal: name}
    then: "{{ item | map('compact') }}"
  venue: {json: '"container-title"[0]', value: "{{ item | striptags }}"}
x-lists: &lists    # searches and batches have a lower limit than single works
  name: lists
  rate: "{{ '3/s' if vars.contact else '1/s' }}"
x-work: &work
  request:
    url: "{{ vars.crossref }}/works/{{ input }}"
    query: {mailto: "{{ vars.contact }}"}
  batch:
    size: 50
    when: "{{ ',' not in input }}"    # a filter has no escape for it
    request:
      url: "{{ vars.crossref }}/works"
      query: {filter: "doi:{{ inputs | join(',doi:') }}", rows: "{{ inputs | length }}", mailto: "{{ vars.contact }}"}
    json: message.items
    value: {message: "{{ item }}"}    # as a single work comes
    match: message.DOI
    quota: *lists
  rate: 5/s
  per-host: 1
  every: 7d

services:
  crossref/work:
    description: The paper with this DOI, whether it is retracted, and its references.
    input: doi
    <<: *work
    output:
      - type: paper
        json: message
        fields:
          doi: "{{ input }}"
          <<: *fields
          volume: volume
          issue: issue
          pages: 'page || "article-number"'
          kind:
            json: type
            value: >-
              {{ {'journal-article': 'article-journal', 'proceedings-article': 'paper-conference',
                  'posted-content': 'article', 'book-chapter': 'chapter', 'book-section': 'chapter', 'book': 'book',
                  'monograph': 'book', 'edited-book': 'book', 'reference-book': 'book', 'reference-entry': 'entry',
                  'dissertation': 'thesis', 'report': 'report', 'dataset': 'dataset', 'standard': 'standard'}[item]
                 or (item and 'document') }}
          abstract:    # in JATS, often under a heading that says no more than "Abstract"
            json: abstract
            value: "{{ item | regex_replace('(?i)^\\s*<(jats:)?title>\\s*(abstract|summary)\\W?\\s*</(jats:)?title>', '') | striptags }}"
          citations: '"is-referenced-by-count"'
          retracted:
            json: "\"updated-by\"[?contains(['retraction', 'withdrawal', 'removal'], type)]"
            value: "{{ true if item else none }}"
      - {type: doi, json: "message.reference[].DOI", when: "{{ not vars.snowball }}"}
      # As interesting as a seed, so that the citing papers rank with the references, not a step below.
      - type: cited
        value: "{{ input }}"
        when: "{{ body.message['is-referenced-by-count'] and not vars.snowball }}"
        interest: 1
    examples:
      - input: 10.5555/tides
        response:
          body:
            message:
              title: [Tides in <i>small</i> ponds]
              issued: {date-parts: [[2019, 4]]}
              author: [{given: Ada, family: Marsh}, {name: The Pond Group}]
              container-title: [Still Waters]
              type: journal-article
              page: 17-29
              abstract: <jats:title>Abstract</jats:title><jats:p>Ponds have tides.</jats:p><jats:p>All do.</jats:p>
              is-referenced-by-count: 3
              updated-by: [{DOI: 10.5555/notice, type: retraction}]
              reference: [{key: r1, DOI: 10.5555/Ripples}, {key: r2}]
        expect:
          paper:
            - doi: 10.5555/tides
              title: Tides in small ponds
              year: 2019
              authors: [Ada Marsh, The Pond Group]
              author_names: [{family: Marsh, given: Ada}, {literal: The Pond Group}]
              venue: Still Waters
              pages: 17-29
              kind: article-journal
              abstract: Ponds have tides. All do.
              citations: 3
              retracted: true
          doi: [10.5555/ripples]
          cited: [10.5555/tides]
      - input: 10.5555/mended
        response: {body: {message: {title: [Mended], updated-by: [{DOI: 10.5555/erratum, type: correction}]}}}
        expect: {paper: [{title: Mended, retracted: null}], cited: []}
      - input: 10.5555/withdrawn
        response: {body: {message: {title: [Withdrawn], updated-by: [{type: withdrawal}]}}}
        expect: {paper: [{retracted: true}]}
      - input: 10.5555/missing
        response: {status: 404, body: No such work.}
        expect: {}

  crossref/references:
    description: What an included paper refers to. It reads the same reply as crossref/work.
    input: followed
    <<: *work
    output: {type: doi, json: "message.reference[].DOI"}
    examples:
      - input: 10.5555/tides
        response: {body: {message: {reference: [{key: r1, DOI: 10.5555/Ripples}, {key: r2}]}}}
        expect: {doi: [10.5555/ripples]}

  crossref/search:
    description: The best matches.
    revision: 1
    input: query
    request:
      url: "{{ vars.crossref }}/works"
      query:
        query: "{{ input }}"
        rows: 20
        select: DOI,title,issued,author,container-title
        mailto: "{{ vars.contact }}"
    paginate: {by: cursor, param: cursor, start: "*", json: 'message."next-cursor"', max-pages: "{{ vars.crossref_pages }}"}
    quota: *lists
    rate: 5/s
    per-host: 1
    every: 7d
    depth: 0
    output:
      type: paper
      json: message.items
      fields:
        doi: {json: DOI, type: doi}
        <<: *fields
    examples:
      - input: ponds
        responses:    # the cursor stays the same while the pages advance
          - body: {message: {next-cursor: c1, items: [{DOI: 10.5555/Tides, title: [Tides]}]}}
          - body: {message: {next-cursor: c1, items: [{DOI: 10.5555/ripples, title: [Ripples]}]}}
        expect:
          paper: [{doi: 10.5555/tides, title: Tides}, {doi: 10.5555/ripples, title: Ripples}]
          doi: [10.5555/tides, 10.5555/ripples]
