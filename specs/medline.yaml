description: PubMed's records. A PubMed id gives its paper. `pubmed` adds the search.
use: scholarly

vars:
  pubmed: https://eutils.ncbi.nlm.nih.gov

services:
  pubmed/paper:
    description: The paper or book with this PubMed id, whether it is retracted, and its DOI.
    revision: 1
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
    errors:    # A passing fault comes as an ERROR, with the status 200 or 400. Ids that are all invalid stay so.
      - when: "{{ body | string | regex('<eFetchResult>\\s*<ERROR>(?!\\s*ID list is empty)') }}"
        do: retry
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
          fields: {name: "concat(ForeName, ' ', LastName, ' ', Suffix, CollectiveName)"}
          then: "{{ item | map(attribute='name') }}"
        author_names:
          xpath: *authors
          all: true
          fields: {family: LastName, given: ForeName, suffix: Suffix, literal: CollectiveName}
          then: "{{ item | map('compact') }}"
        venue: Journal/Title | self::*[ArticleTitle]/Book/BookTitle
        volume: Journal/JournalIssue/Volume
        issue: Journal/JournalIssue/Issue
        pages:    # MedlinePgn shortens the last page, as in 1979-87
          xpath: Pagination
          fields: {first: StartPage, last: EndPage, short: MedlinePgn}
          then: "{{ [item.first, item.last] | join('-') or item.short }}"
        kind: {xpath: "concat(name(), count(ArticleTitle))", value: "{{ {'BookDocument0': 'book', 'BookDocument1': 'chapter'}[item] or 'article-journal' }}"}
        abstract:    # in parts, each of which may have a label
          xpath: Abstract/AbstractText
          all: true
          fields: {text: "concat(@Label, substring(': ', 1, 2 * boolean(@Label)), .)"}
          then: "{{ item | join(' ', attribute='text') }}"
        open_access:
          xpath: ancestor::*/PubmedData/ArticleIdList/ArticleId[@IdType='pmc']
          value: https://pmc.ncbi.nlm.nih.gov/articles/{{ item }}/
        retracted: {xpath: "PublicationTypeList/PublicationType[.='Retracted Publication']", value: "{{ true if item else none }}"}
    examples:
      - input: "17"
        response:
          body: |
            <PubmedArticleSet><PubmedArticle>
              <MedlineCitation><PMID>17</PMID><Article>
                <Journal>
                  <JournalIssue><Volume>4</Volume><PubDate><MedlineDate>2019 Apr-May</MedlineDate></PubDate></JournalIssue>
                  <Title>Still Waters</Title>
                </Journal>
                <ArticleTitle>Tides in <i>small</i> ponds.</ArticleTitle>
                <Pagination><StartPage>117</StartPage><EndPage>129</EndPage><MedlinePgn>117-29</MedlinePgn></Pagination>
                <Abstract>
                  <AbstractText Label="AIM">Find tides.</AbstractText><AbstractText>There are some.</AbstractText>
                  <CopyrightInformation>All rights reserved.</CopyrightInformation>
                </Abstract>
                <AuthorList>
                  <Author><LastName>Marsh</LastName><ForeName>Ada</ForeName></Author>
                  <Author><CollectiveName>The Pond Group</CollectiveName></Author>
                </AuthorList>
              </Article></MedlineCitation>
              <PubmedData>
                <ArticleIdList><ArticleId IdType="doi">10.5555/Tides</ArticleId></ArticleIdList>
                <ReferenceList><Reference>
                  <ArticleIdList><ArticleId IdType="doi">10.5555/ripples</ArticleId></ArticleIdList>
                </Reference></ReferenceList>
              </PubmedData>
            </PubmedArticle></PubmedArticleSet>
        expect:
          paper:
            - doi: 10.5555/tides
              pmid: "17"
              title: Tides in small ponds
              year: 2019
              authors: [Ada Marsh, The Pond Group]
              author_names: [{family: Marsh, given: Ada}, {literal: The Pond Group}]
              venue: Still Waters
              pages: 117-129
              kind: article-journal
              abstract: "AIM: Find tides. There are some."
          doi: [10.5555/tides]
      - input: "18"
        response: {body: <PubmedArticleSet/>}
        expect: {}
