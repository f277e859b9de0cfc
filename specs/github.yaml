description: GitHub. A repository gives its state of upkeep; a vulnerable package, its reviewed advisories.
use: packages

vars:
  github: https://api.github.com

x-manners: &manners
  auth: {bearer: "{{ secrets.github }}"}
  rate: 5000/h    # with a token; without one GitHub refuses after 60 requests in an hour
  per-host: 1
  errors:    # where a limit's reply names no time, GitHub asks for a minute
    - status: [403, 429]
      when: "{{ response.status == 429 or 'rate limit' in body | string | lower }}"
      do: retry
      pause: 1m
  every: 7d
  depth: 0
x-headers: &headers {accept: application/vnd.github+json, x-github-api-version: "2022-11-28"}

types:
  project: {key: repository}

services:
  github/repository:
    description: Whether a repository is still looked after.
    input: repository
    request:
      url: "{{ vars.github }}/repos/{{ input | regex('^github[.]com/([^/]+/[^/]+)') | path }}"
      headers: *headers
    <<: *manners
    output:
      type: project
      fields:
        repository: "{{ input }}"
        description: description
        stars: stargazers_count
        archived: archived
        pushed: pushed_at
    examples:
      - input: github.com/pond/valve
        response: {body: {description: A valve, stargazers_count: 7, archived: true, pushed_at: "2020-01-02T03:04:05Z"}}
        expect:
          project: [{repository: github.com/pond/valve, stars: 7, archived: true, pushed: "2020-01-02T03:04:05Z"}]

  github/advisories:
    description: The reviewed advisories for a version. Only a vulnerable one is asked about, to spare the quota.
    input: vulnerable
    request:
      url: "{{ vars.github }}/advisories"
      query:
        ecosystem: >-
          {{ {'npm': 'npm', 'pypi': 'pip', 'cargo': 'rust', 'maven': 'maven', 'go': 'go',
              'nuget': 'nuget', 'rubygems': 'rubygems'}[input | regex('^[^/]+')] }}
        affects: "{{ input | regex('/(.+)') }}"
        per_page: 100
      headers: *headers
    paginate: {by: link-header}
    <<: *manners
    output:
      type: advisory
      json: "[?!withdrawn_at]"
      fields:
        ids: "sort([ghsa_id, cve_id][?@])"
        summary: summary
        severity: severity
        url: html_url
    examples:
      - input: npm/valve@0.3.0
        responses:
          - headers: {link: '</advisories?after=c1>; rel="next"'}
            body: [{ghsa_id: GHSA-2222-3333-4444, cve_id: CVE-2099-0001, summary: A leak, severity: medium}]
          - body: [{ghsa_id: GHSA-8888-9999-cccc, cve_id: null, summary: A burst, severity: high}]
        expect:
          advisory:
            - {ids: [CVE-2099-0001, GHSA-2222-3333-4444], severity: medium}
            - {ids: [GHSA-8888-9999-cccc], severity: high}
