description: The paper, as the scholarly services share it.
use: identifiers

vars:
  contact: ""    # your e-mail address, which these services ask for

types:
  paper:
    description: >-
      doi, arxiv, pmid, title, year, authors, author_names, venue, volume, issue, pages, kind, abstract,
      open_access, citations and retracted. `retracted` is true or null, never false, so that services which
      have not heard of a retraction cannot outvote one that has.
    key: [doi, arxiv, pmid]
    alike: {title: text, year: year, authors: author}
    distinct: [doi, pmid]
  cited:
    description: The DOI of a paper that has citations, so that it is worth asking who cites it.
    normalize: "{{ input | trim | lower }}"
    pattern: '^10\.\d+(\.\d+)*/\S+$'

rules:
  paper->retracted:
    description: Lists retractions by themselves, so that they stand out in `changes`.
    input: paper
    when: "{{ input.retracted }}"
    output: {type: retracted, json: doi}
