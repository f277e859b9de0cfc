description: deps.dev. A package gives its direct dependencies, its licences and its repository.
use: packages

vars:
  depsdev: https://api.deps.dev

services:
  depsdev/default-version:
    description: The version that a package named without one stands for.
    input: package
    when: "{{ not (input | regex('[^/]@')) }}"
    request: "{{ vars.depsdev }}/v3/systems/{{ input | regex('^[^/]+') }}/packages/{{ input | regex('/(.+)') }}"
    every: 1d
    depth: 0
    output:
      type: package
      json: "versions[?isDefault].versionKey"
      value: "{{ item.system }}/{{ item.name }}@{{ item.version }}"
    examples:
      - input: npm/@pond/pump
        response:
          body:
            versions:
              - {versionKey: {system: NPM, name: "@pond/pump", version: 1.0.0}, isDefault: false}
              - {versionKey: {system: NPM, name: "@pond/pump", version: 2.0.0}, isDefault: true}
        expect: {package: [npm/@pond/pump@2.0.0]}

  depsdev/dependencies:
    description: Only the direct dependencies, so that `why` shows each step of a chain.
    input: package
    when: &versioned "{{ input | regex('[^/]@') }}"
    request: "{{ vars.depsdev }}/v3/systems/{{ input | regex('^[^/]+') }}/packages/\
      {{ input | regex('/(.+)@') }}/versions/{{ input | regex('[^@]+$') }}:dependencies"
    every: 7d
    output:
      type: package
      json: "nodes[?relation == 'DIRECT'].versionKey"
      # A bundled package is named with those that hold it, as in a>1.2.3>b>c.
      value: "{{ item.system }}/{{ item.name | regex('[^>]+$') }}@{{ item.version }}"
    examples:
      - input: pypi/pump@2.0
        response:
          body:
            nodes:
              - {versionKey: {system: PYPI, name: pump, version: "2.0"}, relation: SELF}
              - {versionKey: {system: PYPI, name: Garden_Hose, version: "1.1"}, relation: DIRECT}
              - {versionKey: {system: PYPI, name: valve, version: "0.3"}, relation: INDIRECT}
              - {versionKey: {system: NPM, name: "a>1.2.3>b>c", version: 4.0.0}, relation: DIRECT, bundled: true}
            edges: [{fromNode: 0, toNode: 1}, {fromNode: 1, toNode: 2}]
        expect: {package: [pypi/garden-hose@1.1, npm/c@4.0.0]}

  depsdev/version:
    description: The licences and the source repository of a version.
    input: package
    when: *versioned
    request: "{{ vars.depsdev }}/v3/systems/{{ input | regex('^[^/]+') }}/packages/\
      {{ input | regex('/(.+)@') }}/versions/{{ input | regex('[^@]+$') }}"
    every: 7d
    depth: 0
    output:
      - {type: repository, json: "relatedProjects[?relationType == 'SOURCE_REPO'].projectKey.id"}
      - {type: licence, json: licenses}
    examples:
      - input: npm/valve@0.3.0
        response:
          body:
            licenses: [MIT]
            relatedProjects:
              - {projectKey: {id: github.com/pond/tracker}, relationType: ISSUE_TRACKER}
              - {projectKey: {id: github.com/Pond/valve}, relationType: SOURCE_REPO}
        expect: {repository: [github.com/pond/valve], licence: [MIT]}
