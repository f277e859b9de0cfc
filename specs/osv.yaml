description: OSV. A version of a package gives the advisories that affect it.
use: packages

vars:
  osv: https://api.osv.dev

services:
  osv/advisories:
    description: The advisories for this version, which is `vulnerable` if there are any.
    input: package
    when: "{{ input | regex('[^/]@') }}"
    request:
      url: "{{ vars.osv }}/v1/query"
      json: &query
        package:
          name: "{{ input | regex('/(.+)@') }}"
          ecosystem: >-
            {{ {'npm': 'npm', 'pypi': 'PyPI', 'cargo': 'crates.io', 'maven': 'Maven', 'go': 'Go',
                'nuget': 'NuGet', 'rubygems': 'RubyGems'}[input | regex('^[^/]+')] }}
        version: "{{ input | regex('[^@]+$') }}"
    batch:    # it gives only the ids of advisories, so it clears the clean packages, and the others ask alone
      size: 1000
      each: *query
      request: {url: "{{ vars.osv }}/v1/querybatch", json: {queries: "{{ inputs }}"}}
      json: results
      value: "{{ none if item.vulns or item.next_page_token else item }}"
      missing: ask
    idempotent: true
    min-matches: 0    # `{}` is its way to say that there are none
    paginate: {by: cursor, param: page_token, in: json, json: next_page_token}
    every: 1d
    depth: 0
    output:
      - type: advisory
        json: "vulns[?!withdrawn]"
        fields:
          ids: "sort([id, aliases][] | [?@])"
          summary: summary
          severity: {json: database_specific.severity, value: "{{ item | lower | replace('moderate', 'medium') }}"}
      - {type: vulnerable, json: "vulns[?!withdrawn] | [0]", value: "{{ input }}"}
    examples:
      - input: npm/valve@0.3.0
        responses:
          - body: {next_page_token: t1}    # a page may hold nothing else
          - body:
              vulns:
                - {id: GHSA-2222-3333-4444, aliases: [CVE-2099-0001], summary: A leak, database_specific: {severity: MODERATE}}
                - {id: GHSA-5555-6666-7777, withdrawn: "2099-01-01T00:00:00Z"}
        expect:
          advisory: [{ids: [CVE-2099-0001, GHSA-2222-3333-4444], summary: A leak, severity: medium}]
          vulnerable: [npm/valve@0.3.0]
      - input: npm/hose@1.1.0
        response: {body: {}}
        expect: {}
