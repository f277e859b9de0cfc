description: The paper, as the scholarly services share it.
use: identifiers

vars:
  contact: ""    # your e-mail address, which these services ask for
  snowball: false    # follow the references and citations of `included` papers alone
  enrich: false    # look up the papers that come from files too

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
    example: "10.1000/182"
  followed:
    description: The DOI of an included paper, whose references are looked up.
  followed-arxiv:
    description: The arXiv id of an included paper, whose references and citations are looked up.
  unfollowed:
    description: The title of an included paper that has no identifier by which to find its references.

rules:
  paper->identifiers:
    description: Has the services look a paper up. Snowballing needs a DOI, which PubMed knows for most of its ids.
    input: paper
    when: "{{ vars.enrich or (vars.snowball and input.pmid and not input.doi) }}"
    output:
      - {type: doi, json: doi}
      - {type: pmid, json: "!doi && pmid || `null`"}
      - {type: arxiv, json: "!doi && !pmid && arxiv || `null`"}
  included->followed:
    description: Snowballing starts from each paper that you include.
    input: included
    when: "{{ vars.snowball }}"
    output:
      - {type: followed, json: doi}
      - {type: cited, json: doi}
      - {type: followed-arxiv, json: arxiv}
      - {type: unfollowed, value: "{{ input.title or input.pmid }}", when: "{{ not (input.doi or input.arxiv) }}"}
  paper->retracted:
    description: Lists retractions by themselves, so that they stand out in `changes`.
    input: paper
    when: "{{ input.retracted }}"
    output: {type: retracted, json: doi}
