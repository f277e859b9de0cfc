description: Wikidata. A keyword, an ORCID iD or any other identifier gives items; an item, its label and website.
use: [identifiers, url]

vars:
  wikidata: https://www.wikidata.org
  wikidata_query: https://query.wikidata.org
  language: en
  contact: ""    # Wikimedia requires it in the User-Agent

x-api: &api
  rate: 3/s
  per-host: 1
  errors:    # the API's errors come with status 200
    - {when: "{{ body.error.code == 'no-such-entity' }}", do: skip}
    - {when: "{{ body.error.code in ['ratelimited', 'maxlag'] }}", do: retry}
    - {when: "{{ body.error }}", do: fail}

types:
  qid:
    description: The id of a Wikidata item, such as Q42.
    normalize: "{{ input | trim | upper | regex_replace('^.*/', '') }}"
    pattern: '^Q\d+$'
    example: "Q42"
  wikidata-claim:
    description: PROPERTY=VALUE, such as P496=0000-0002-1825-0097.
    pattern: '^P\d+=.+$'
    example: "P356=10.1000/182"
  wikidata-item: {key: qid}

rules:
  orcid->wikidata-claim:
    input: orcid
    output: {type: wikidata-claim, value: "P496={{ input }}"}

services:
  wikidata/search:
    description: The ten items whose label or alias matches best.
    input: keyword
    request:
      url: "{{ vars.wikidata }}/w/api.php"
      query: {action: wbsearchentities, search: "{{ input }}", language: "{{ vars.language }}", limit: 10, format: json}
    <<: *api
    output: {type: qid, json: "search[].id"}
    examples:
      - input: pond
        response: {body: {search: [{id: Q900000001, label: pond}], success: 1}}
        expect: {qid: [Q900000001]}

  wikidata/claim:
    description: Up to 100 items that have this value for this property.
    input: wikidata-claim
    request:
      url: "{{ vars.wikidata_query }}/sparql"
      query:
        # JSON's quoting is SPARQL's too, so a value cannot break out of its string.
        query: >-
          SELECT ?item WHERE { ?item wdt:{{ input | regex('^P[0-9]+') }} {{ input | regex('=(.+)') | tojson }} }
          LIMIT 100
        format: json
    rate: 1/s
    per-host: 1
    output: {type: qid, json: "results.bindings[].item.value"}
    examples:
      - input: P496=0000-0002-1825-0097
        response:
          body: {results: {bindings: [{item: {type: uri, value: "http://www.wikidata.org/entity/Q900000002"}}]}}
        expect: {qid: [Q900000002]}

  wikidata/item:
    description: An item's label, description and official website.
    input: qid
    request:
      url: "{{ vars.wikidata }}/w/api.php"
      query: &entities
        action: wbgetentities
        ids: "{{ input }}"
        props: labels|descriptions|claims
        languages: "{{ vars.language }}"
        languagefallback: 1
        format: json
    batch:
      size: 50
      request:
        url: "{{ vars.wikidata }}/w/api.php"
        query: {<<: *entities, ids: "{{ inputs | join('|') }}"}
      json: "entities.*"
      value: {entities: {item: "{{ item }}"}}    # as a single item comes
      match: "entities.item | redirects.from || id"    # a merged item has the id of its target
    <<: *api
    depth: 0
    output:
      type: wikidata-item
      json: "entities.* | [?type]"    # a missing item has no type
      fields:
        qid: "{{ input }}"
        label: "labels.*.value | [0]"
        description: "descriptions.*.value | [0]"
        website: {json: "claims.P856[?rank != 'deprecated'].mainsnak.datavalue.value | [0]", type: url}
    examples:
      - input: Q900000002
        response:
          body:
            entities:
              Q900000002:
                type: item
                labels: {en: {language: en, value: Ada Marsh}}
                descriptions: {en: {language: en, value: limnologist}}
                claims: {P856: [{rank: normal, mainsnak: {datavalue: {value: "https://example.org/ada"}}}]}
        expect:
          wikidata-item: [{qid: Q900000002, label: Ada Marsh, description: limnologist}]
          url: ["https://example.org/ada"]
      - input: Q900000003
        response: {body: {entities: {Q900000003: {id: Q900000003, missing: ""}}}}
        expect: {}
