description: Packages, repositories and advisories, as the services on software share them.

types:
  package:
    description: SYSTEM/NAME@VERSION, such as npm/@scope/name@1.2.3 or maven/group:artifact@1.0.
    normalize: >-
      {{ (input | trim | lower | regex('^[^/]*')) ~ (input | trim | regex_replace('^[^/]*', ''))
         if not (input | trim | lower | regex('^pypi/'))
         else (input | trim | lower | regex('^[^@]*') | regex_replace('[-_.]+', '-'))
              ~ (input | trim | regex_replace('^[^@]*', '')) }}
    pattern: '^(npm|pypi|cargo|maven|go|nuget|rubygems)/@?[^@\s]+(@[^@\s]+)?$'
    example: "pypi/requests@2.32.0"
  repository:
    description: HOST/OWNER/NAME in lower case.
    normalize: >-
      {{ input | trim | lower | regex_replace('^[a-z+]+://(www\.)?|(\.git)?/?$', '') }}
    pattern: '^[^/\s]+/[^/\s]+/\S+$'
    example: "github.com/psf/requests"
  advisory:
    description: A vulnerability. Records that share any of their `ids` (CVE, GHSA and others) are one.
    key: ids
