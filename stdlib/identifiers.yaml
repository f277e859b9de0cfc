description: Types that specs share, each with its normal form.

types:
  doi:
    description: A DOI in lower case, without its resolver.
    normalize: >-
      {{ input | unwrap | regex_replace('(?i)(?<=doi\.org/)(.*?)[?#].*', '\\1') | urldecode | unwrap | lower
         | regex_replace('^(doi\s*:?\s*|info:doi/|urn:doi:|(https?://)?(dx\.|www\.)?doi\.org/+)+', '') }}
    pattern: '^10\.\d+(\.\d+)*/\S+$'
    example: "10.1000/182"

  arxiv:
    description: An arXiv id without its version. Its URL and its DOI stand for it too.
    normalize: >-
      {{ input | regex_replace('\s*\[[\w.-]+\]\W*$', '') | unwrap | lower
         | regex_replace('^(arxiv\s*:\s*|arxiv |(https?://)?(\w+\.)?arxiv\.org/(abs|pdf|html)/|(.*doi\.org/|doi:)?10\.48550/arxiv\.)', '')
         | regex_replace('(v\d+)?(\.pdf)?/?([?#].*)?$', '')
         | regex_replace('\.[a-z-]+/', '/') }}
    pattern: '^(\d{4}\.\d{4,5}|[a-z-]+/\d{7})$'
    example: "2101.00001"

  pmid:
    description: A PubMed id, as text. Its URL stands for it too.
    normalize: >-
      {{ input | unwrap | lower
         | regex_replace('^(pmid:?\s*|(https?://)?(pubmed\.ncbi\.nlm\.nih\.gov|www\.ncbi\.nlm\.nih\.gov/pubmed)/)?0*|/?([?#].*)?$', '') }}
    pattern: '^\d+$'
    example: "31452104"

  orcid:
    description: An ORCID iD in four groups, without its URL. The check digit is not verified.
    normalize: >-
      {{ input | unwrap | upper | regex_replace('^.*ORCID(\.ORG/|:)|[\s/-]', '') | regex_replace('(.{4})(?=.)', '\\1-') }}
    pattern: '^(\d{4}-){3}\d{3}[\dX]$'
    example: "0000-0002-1825-0097"

  email:
    description: An e-mail address in lower case, without `mailto:` or a display name.
    normalize: >-
      {{ input | regex_replace('^.*<', '') | unwrap | lower | regex_replace('^mailto:([^?]*).*', '\\1') }}
    pattern: '^[^@\s]+@[^@\s.]+(\.[^@\s.]+)+$'
    example: "ann@example.org"

  domain:
    description: A host name in lower case. A URL stands for its host.
    normalize: >-
      {{ input | unwrap | lower | regex_replace('^[a-z][a-z0-9+.-]*://([^/@]*@)?', '')
         | regex_replace('\.?(:\d+)?([/?#].*)?$', '') }}
    pattern: '^(\w([\w-]*\w)?\.)+[^\W\d][\w-]*$'
    example: "example.org"
