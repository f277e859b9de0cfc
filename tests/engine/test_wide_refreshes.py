"""A refresh with many requests at once reads its tasks ahead, and must see all that one at a time does."""

from support import data, ifish, reply, write

from ifish_lang.store.tables.tasks import Tasks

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


def test_the_refresh_of_a_long_chain_does_not_look_back_over_all_of_it_at_each_step(server, monkeypatch):
    records = {number: {"name": f"n{number}", "refs": [number + 1]} for number in range(200)}
    records[199]["refs"] = []
    server["/*"] = lambda seen: records[int(seen.last)]
    write("s.yaml", SPEC, BASE=server.url)
    ifish("run", "s.yaml", "--seed", "id=0", *WIDE)
    looked_up = []
    look_up = Tasks.refresh_priority
    monkeypatch.setattr(Tasks, "refresh_priority", lambda *given: looked_up.append(1) or look_up(*given))
    records[150]["refs"] = [190]
    server.log.clear()
    ifish("run", "--refresh", *WIDE)
    assert [int(seen.last) for seen in server.log] == [*range(151), *range(190, 200)]
    assert len(data("name")) == 161
    assert len(looked_up) < 5 * len(records)
