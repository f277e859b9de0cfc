"""A refresh with many requests at once reads its tasks ahead, and must see all that one at a time does."""

from support import data, ifish, reply, write

SPEC = """
types:
  id: {is: integer}
services:
  record:
    input: id
    request: "$BASE/{{ input }}"
    output:
      - {type: name, json: name}
      - {type: id, json: refs}
"""
WIDE = ["--concurrency", "16", "--per-host", "16", "--max-depth", "none"]


def test_changes_are_found_and_nothing_is_asked_that_a_source_has_lost(server):
    records = {number: {"name": f"n{number}", "refs": []} for number in range(121)}
    for number in range(1, 121):
        records[(number - 1) // 3]["refs"].append(number)

    def record(seen):
        found = records[int(seen.last)]
        tag = f'"{found["name"]} {len(found["refs"])}"'
        return reply(status=304) if seen.headers.get("if-none-match") == tag else reply(found, ETag=tag)

    server["/*"] = record
    write("s.yaml", SPEC, BASE=server.url)
    ifish("run", "s.yaml", "--seed", "id=0", *WIDE)
    records[100]["name"] = "new"
    records[12]["refs"].remove(39)
    server.log.clear()
    ifish("run", "--refresh", *WIDE)
    kept = set(records) - {39, 118, 119, 120}
    assert sorted(data("name")) == sorted(records[number]["name"] for number in kept)
    assert {int(seen.last) for seen in server.log} == kept
    assert all("if-none-match" in seen.headers for seen in server.log)
