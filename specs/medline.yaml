description: PubMed's records. A PubMed id gives its paper. `pubmed` adds the search.
use: scholarly

vars:
  pubmed: https://eutils.ncbi.nlm.nih.gov

services:
  pubmed/paper:
    description: The paper or book with this PubMed id, whether it is retracted, and its DOI.
    input: pmid
    batch:
      size: 200
      request:
        url: "{{ vars.pubmed }}/entrez/eutils/efetch.fcgi"
        query:
          db: pubmed
          retmode: xml
          id: "{{ inputs | join(',') }}"
          tool: ifish
          email: "{{ vars.contact }}"
          api_key: "{{ secrets.pubmed }}"
      xpath: /PubmedArticleSet/*
      match: "*/PMID"
    format: xml
    rate: 3/s
    every: 7d
    depth: 0
    output:
      type: paper
      # Paths are spelt out, since comments and references hold other papers' ids.
      xpath: MedlineCitation/Article | BookDocument
      fields:
        doi:
          xpath: ELocationID[@EIdType='doi'][not(@ValidYN='N')] | ancestor::*/*[self::PubmedData or self::PubmedBookData]/ArticleIdList/ArticleId[@IdType='doi']
          type: doi
        pmid: "{{ input }}"
        title:
          xpath: ArticleTitle[normalize-space()] | self::*[not(normalize-space(ArticleTitle))]/*[self::VernacularTitle or self::Book]/descendant-or-self::*[self::VernacularTitle or self::BookTitle]
          value: "{{ item | regex_replace('(?<![.A-Z])[.]$', '') }}"
        year: {xpath: Journal/JournalIssue/PubDate | Book/PubDate, value: "{{ item | regex('[0-9]{4}') | int }}"}
        authors:
          xpath: &authors (AuthorList | Book[not(../AuthorList)]/AuthorList)[not(@Type='editors')]/Author[not(@ValidYN='N')]
          all: true
          each: x
        venue: Journal/Title | self::*[ArticleTitle]/Book/BookTitle
        volume: Journal/JournalIssue/Volume
        issue: Journal/JournalIssue/Issue
        pages: Pagination/MedlinePgn
        kind: {xpath: "concat(name(), count(ArticleTitle))", value: "{{ {'BookDocument0': 'book', 'BookDocument1': 'chapter'}[item] or 'article-journal' }}"}
        abstract: Abstract
        open_access:
          xpath: ancestor::*/PubmedData/ArticleIdList/ArticleId[@IdType='pmc']
          value: https://pmc.ncbi.nlm.nih.gov/articles/{{ item }}/
        retracted: {xpath: "PublicationTypeList/PublicationType[.='Retracted Publication']", value: "{{ true if item else none }}"}
