description: Wikipedia. A keyword gives the URLs of articles.
use: url

vars:
  wikipedia: https://en.wikipedia.org
  wikipedia_pages: 2    # of 20 hits
  contact: ""    # Wikimedia requires it in the User-Agent

services:
  wikipedia/search:
    description: The best matches.
    revision: 1
    input: keyword
    request:
      url: "{{ vars.wikipedia }}/w/api.php"
      query: {action: query, list: search, srsearch: "{{ input }}", srlimit: 20, srprop: size, format: json}
    paginate: {by: cursor, json: continue, max-pages: "{{ vars.wikipedia_pages }}"}
    rate: 3/s
    per-host: 1
    errors:    # the API's errors come with status 200
      - {when: "{{ body.error.code in ['ratelimited', 'maxlag'] }}", do: retry}
      - {when: "{{ body.error }}", do: fail}
    output:
      type: url
      json: "query.search[].title"
      value: "{{ vars.wikipedia }}/wiki/{{ item | replace(' ', '_') | replace('%', '%25') | replace('?', '%3F') }}"
    examples:
      - input: ponds
        responses:
          - body: {continue: {sroffset: 1, continue: "-||"}, query: {search: [{title: Pond (garden)}]}}
          - body: {query: {search: [{title: "Why ponds?"}]}}
        expect:
          url: ["https://en.wikipedia.org/wiki/Pond_(garden)", "https://en.wikipedia.org/wiki/Why_ponds%3F"]
      - input: ponds
        response: {body: {error: {code: badvalue}}}
        fails: true
