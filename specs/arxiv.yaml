description: arXiv. An id gives its paper; a query gives papers.
use: scholarly

vars:
  arxiv: https://export.arxiv.org
  arxiv_pages: 2    # of 20 hits

x-shared: &shared
  format: xml
  namespaces: {arxiv: "http://arxiv.org/schemas/atom"}    # a feed without DOIs may not declare it
  rate: 1/3s
  errors: [{status: [406, 429], do: retry, pause: 5m}]    # it throttles with both
  per-host: 1
  every: 7d
  depth: 0
  output:
    type: paper
    xpath: "//entry[contains(id, '/abs/')]"    # an error is an entry too
    fields:
      doi: {xpath: "arxiv:doi", value: "{{ item | split | first }}", type: doi}    # errata follow the first
      # Not emitted as an `arxiv`, which would cost three seconds for each hit to fetch the same entry.
      arxiv: {xpath: id, value: "{{ item | regex('/abs/(.+?)(?:v[0-9]+)?$') }}"}
      title: title
      year: {xpath: published, value: "{{ item[:4] | int }}"}
      authors: {xpath: author/name, all: true}
      kind: {xpath: "arxiv:doi", value: "{{ none if item else 'article' }}"}    # a DOI is that of its published form
      abstract: summary
      open_access: {xpath: id, value: "https://arxiv.org/pdf/{{ item | regex('/abs/(.+?)(?:v[0-9]+)?$') }}"}

services:
  arxiv/paper:
    description: The preprint with this id, and the DOI of its published form.
    input: arxiv
    request:
      url: "{{ vars.arxiv }}/api/query"
      query: {id_list: "{{ input }}"}
    batch:
      size: 100
      request:
        url: "{{ vars.arxiv }}/api/query"
        query: {id_list: "{{ inputs | join(',') }}", max_results: "{{ inputs | length }}"}
      xpath: "//entry[contains(id, '/abs/')]"
      match: id
    <<: *shared
    examples:
      - input: "1901.00001"
        response:
          body: |
            <feed xmlns="http://www.w3.org/2005/Atom" xmlns:arxiv="http://arxiv.org/schemas/atom">
              <entry>
                <id>http://arxiv.org/abs/1901.00001v2</id>
                <title>Tides in
                  small ponds</title>
                <published>2019-01-02T00:00:00Z</published>
                <author><name>Ada Marsh</name></author>
                <arxiv:doi>10.5555/Tides 10.5555/erratum</arxiv:doi>
              </entry>
            </feed>
        expect:
          paper: [{doi: 10.5555/tides, arxiv: "1901.00001", title: Tides in small ponds, year: 2019, authors: [Ada Marsh]}]
          doi: [10.5555/tides]
      - input: "1901.99999"
        response:
          status: 400
          body: <feed xmlns="http://www.w3.org/2005/Atom"><entry><title>Error</title></entry></feed>
        fails: true

  arxiv/search:
    description: The best matches that have every word.
    revision: 1
    input: query
    request:
      url: "{{ vars.arxiv }}/api/query"
      query:
        search_query: >-    # it does not index Lucene's stop words, so a query that requires one has no hits
          all:{{ (input | regex_replace('[():"]', ' ')
                        | regex_replace('(?i)(?<!\S)(a|an|and|are|as|at|be|but|by|for|if|in|into|is|it|no|not|of|on|or|such|that|the|their|then|there|these|they|this|to|was|will|with)(?!\S)', '')
                        | split or input | regex_replace('[():"]', ' ') | split) | join(' AND all:') }}
        max_results: 20
    paginate: {by: offset, param: start, max-pages: "{{ vars.arxiv_pages }}"}
    <<: *shared
    examples:
      - input: small ponds
        responses:
          - body: |
              <feed xmlns="http://www.w3.org/2005/Atom">
                <entry><id>http://arxiv.org/abs/physics/9901001v1</id><title>Ripples</title></entry>
              </feed>
          - body: <feed xmlns="http://www.w3.org/2005/Atom"/>
        expect: {paper: [{arxiv: physics/9901001, title: Ripples, doi: null}]}
