description: Your SearXNG instance. A keyword gives URLs.
use: url

vars:
  searxng: http://127.0.0.1:8888    # it answers 403 unless its settings list json under search.formats
  searxng_pages: 3

services:
  searxng/search:
    description: The first pages of results.
    revision: 1
    input: keyword
    request:
      url: "{{ vars.searxng }}/search"
      query: {q: "{{ input }}", format: json}
    paginate: {by: page, param: pageno, max-pages: "{{ vars.searxng_pages }}"}
    rate: 1/s    # each request goes on to engines that block a hasty instance
    errors:
      # An empty first page with failed engines is an outage, which must not pass for "nothing found".
      - status: 200
        when: "{{ not body.results and body.unresponsive_engines and not (response.url | regex('pageno=[2-9]')) }}"
        do: retry
    output: {type: url, json: "results[].url"}
    examples:
      - input: ponds
        responses:
          - body: {results: [{url: "https://example.org/ponds#top", title: Ponds}], unresponsive_engines: []}
          - body: {results: [], unresponsive_engines: [[slow, timeout]]}
        expect: {url: ["https://example.org/ponds"]}
      - input: ponds
        response: {status: 403, body: Forbidden}
        fails: true
