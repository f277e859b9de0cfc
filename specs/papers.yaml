description: A living literature review. From DOIs, arXiv ids, PubMed ids or queries to papers, their references and who cites them.
use: [crossref, openalex, semanticscholar, arxiv, medline, opencitations]

limits:
  # Each level of references has some forty times as many papers. In snowballing your answers set the limit.
  max-depth: "{{ 'none' if vars.snowball else 1 }}"
