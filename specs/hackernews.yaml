description: Hacker News, through Algolia's search. A keyword gives the URLs of stories.
use: url

vars:
  hackernews: https://hn.algolia.com
  hackernews_pages: 2    # of 20 hits

services:
  hackernews/search:
    description: The best matches. A story without a link gives its discussion.
    revision: 1
    input: keyword
    request:
      url: "{{ vars.hackernews }}/api/v1/search"
      query: {query: "{{ input }}", tags: story, hitsPerPage: 20}
    paginate:
      by: page
      param: page
      start: 0
      while: "{{ body.page + 1 < body.nbPages }}"
      max-pages: "{{ vars.hackernews_pages }}"
    rate: 10000/h
    output:
      type: url
      json: hits
      value: "{{ item.url or 'https://news.ycombinator.com/item?id=' ~ item.objectID }}"
    examples:
      - input: ponds
        responses:
          - body: {page: 0, nbPages: 2, hits: [{objectID: "1", url: "https://example.org/ponds"}]}
          - body: {page: 1, nbPages: 2, hits: [{objectID: "2", title: "Ask HN: Ponds?"}]}
        expect: {url: ["https://example.org/ponds", "https://news.ycombinator.com/item?id=2"]}
