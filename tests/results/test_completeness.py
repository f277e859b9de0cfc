"""A type is complete, or whatever reads it says that it is not."""

import json
from pathlib import Path

import pytest
from support import ifish, reply, service, write

from ifish_lang import Fish, IncompleteWarning, UsageError, session

CHAIN = """
types: {street: {is: place}}
services:
  look: {input: id, request: "$url/n/{{ input }}", output: {type: name, json: name}}
  locate: {input: name, request: "$url/s/{{ input }}", output: {type: street, json: street}}
rules:
  double: {input: size, output: {type: twice, value: "{{ input }}{{ input }}"}}
  pair:
    input: size
    with: {at: {type: place, where: "{{ input }}"}}
    output: {type: paired, value: "{{ with.at }}"}
"""


@pytest.fixture
def chain(server):
    server["/n/*"] = lambda seen: {"name": f"n{seen.last}"}
    server["/s/*"] = lambda seen: {"street": f"s{seen.last}"}
    write("ids.txt", "1\n2\n3\n")
    write("s.yaml", CHAIN, url=server.url)
    return lambda *flags, status=0: ifish(
        "run", "s.yaml", "--seeds", "id=ids.txt", "--seed", "size=9", *flags, status=status
    )


def reasons(kind=None):
    with Fish("s.fish") as fish:
        state = fish.completeness(kind)
    assert state.complete == state["complete"] == (not state.reasons)
    return [(reason.rule, reason["kind"], reason["count"]) for reason in state.reasons]


def alter(*statements, **entries):
    with Fish("s.fish") as fish, fish._db.transaction():
        for sql in statements:
            fish._db.write(sql)
        for name, value in entries.items():
            fish._db.set_meta(name.replace("_", " "), value)


def test_a_finished_job_gives_no_reason(chain):
    assert "incomplete" not in chain("--strict").err
    assert reasons() == []
    assert ifish("show", "street").err == ""
    assert ifish("failures").err == "Nothing has failed.\n"


@pytest.mark.store
def test_a_failure_reaches_only_the_types_that_it_leads_to(chain, server):
    server["/s/n2"] = reply("no", 403)
    assert chain("--strict", status=3).err.count("incomplete") == 1
    for kind in "street", "place", "paired", None:
        assert reasons(kind) == [("locate", "failed", 1)]
    for kind in "id", "name", "size", "twice":
        assert reasons(kind) == []
    assert "incomplete" in ifish("run", "--strict", status=3).err
    ifish("remove", "id", "2")
    assert reasons() == []


@pytest.mark.parametrize(
    "command",
    [
        ["show"],
        ["show", "street", "--format", "jsonl"],
        ["sql", "select count(*) from street"],
        ["table", "id", "street"],
        ["export", "all.xlsx"],
        ["export", "one.csv", "--type", "street"],
        ["changes"],
        ["changes", "street"],
    ],
    ids=" ".join,
)
def test_each_reading_command_says_it_in_one_line(chain, command):
    chain("--max-requests", "0")
    [line] = [line for line in ifish(*command).err.splitlines() if "incomplete" in line]
    assert "street" in line
    assert "look has 3 inputs waiting; `ifish run` goes on." in line


def test_what_reads_only_complete_types_says_nothing(chain):
    chain("--max-requests", "0")
    assert ifish("sql", "select value as name from twice").err == ""
    assert ifish("show", "id").err == ""
    said = ifish("failures").err
    assert "Nothing has failed" not in said
    assert "look has 3 inputs waiting" in said


def test_python_and_hy_have_it_too(chain):
    chain("--max-requests", "0")
    with Fish("s.fish") as fish:
        assert json.loads(json.dumps(fish.completeness("name"))) == {
            "complete": False,
            "types": ["name"],
            "reasons": [
                {
                    "rule": "look",
                    "kind": "waiting",
                    "count": 3,
                    "detail": "look has 3 inputs waiting",
                    "remedy": "`ifish run` goes on",
                }
            ],
        }
        with pytest.warns(IncompleteWarning, match="name is incomplete"):
            fish.frame("name")
        with pytest.raises(UsageError):
            fish.completeness("nmae")
    session.open_fish("s.fish")
    assert not session.completeness("name").complete
    session.close_fish()


@pytest.mark.parametrize(
    ("status", "reason", "kind"),
    [
        ("failed", "shrunk", "suspect"),
        ("partial", "", "waiting"),
        ("outdated", "", "waiting"),
        ("doubted", "missing", "doubted"),
        ("cut", "capped", "capped"),
        ("cut", "unpaged", "unpaged"),
        ("cut", "stopped", "stopped"),
        ("cut", "scope", None),
    ],
)
def test_each_outcome_of_an_application(chain, status, reason, kind):
    chain()
    alter(
        f"UPDATE application SET status = '{status}', reason = '{reason}', "
        "detail = 'it has read 1,000 of 3,500; narrow it' WHERE rule = (SELECT id FROM rule WHERE name = 'look')"
    )
    assert reasons("street") == ([("look", kind, 3)] if kind else [])
    if status == "cut" and kind:
        assert "3 inputs: it has read 1,000 of 3,500; narrow it." in ifish("show", "street").err
    ifish("unload", "look")
    assert reasons() == []


def test_paging_that_a_spec_forgot_is_told_with_the_line_to_add(server):
    server["/r"] = {"count": 330, "next": f"{server.url}/r?page=2", "results": ["a", "b"]}
    assert "paginate: auto" in service(server, {"type": "name", "json": "results"}, "--strict", status=3).err
    assert reasons("name") == [("s", "unpaged", 1)]


def test_a_depth_is_the_scope_unless_it_is_the_default(server):
    server["/*"] = lambda seen: {"next": int(seen.last) + 1}
    spec = 'services: {up: {input: n, request: "$url/{{ input }}", output: {type: n, json: next}}}'
    ifish("run", write("s.yaml", spec, url=server.url), "--seed", "n=0", "--strict", status=3)
    assert reasons() == [("up", "depth", 1)]
    ifish("run", "--max-depth", "10", "--strict")
    ifish("run", "--max-depth", "2", "--strict")
    alter(own_limits=[])  # This is how the depth of a bundled spec is stored.
    assert reasons() == []


@pytest.mark.store
def test_a_late_rule_and_an_ordered_refresh_wait(chain):
    chain()
    ifish(
        "load",
        write("more.yaml", 'rules: {shout: {input: name, output: {type: loud, value: "{{ input }}!"}}}'),
    )
    assert reasons() == [("shout", "waiting", 3)]
    ifish("run", "--strict")
    alter(refresh_ordered=True)
    assert reasons("name") == [("look", "waiting", 3)]


def test_a_sleeping_refresh_is_no_reason_but_an_open_question_is(server):
    server["/"] = {"n": 1}
    spec = """
        services: {poll: {request: "$url/", every: 1h, output: {type: n, json: n}}}
        rules: {rate: {input: n, ask: "Rate {{ input }}", output: {type: rating, value: "{{ body }}"}}}
    """
    ifish("run", write("s.yaml", spec, url=server.url))
    assert reasons("n") == []
    assert reasons("rating") == [("rate", "questions", 1)]
    ifish("answer", ifish("questions", "--format", "jsonl").rows[0]["id"], "good")
    ifish("run", "--strict")


def test_code_gives_what_it_has_given_or_else_anything():
    kind = "made"
    with Fish("s.fish") as fish:
        fish.define(
            {"rules": {"copy": {"input": "word", "output": {"type": "copy", "value": "{{ input }}"}}}}
        )

        @fish.rule("word")
        def picky(chunk):
            from ifish_lang import emit

            emit(kind, 1 / int(chunk.data))

        fish.run(seeds=[("word", "0")])
        assert not fish.completeness("copy").complete
        assert fish.completeness("word").complete
        fish.run(seeds=[("word", "1")])
        assert fish.completeness("copy").complete
        assert not fish.completeness("made").complete


def test_links_beyond_the_default_are_a_reason_and_beyond_ones_own_are_not(server):
    links = "".join(f'<a href="http://elsewhere.invalid/{n}">x</a>' for n in range(10_001))
    server["/"] = f'<title>Hub</title><a href="http://[">bad</a>{links}'
    ifish("run", "web", "--fish", "s.fish", "--seed", f"url={server.url}/", "--strict", status=3)
    assert reasons("page") == [("web/links", "links", 1)]
    ifish("run", "--var", "max-links=5", "--strict")


def test_a_frontier_of_ones_own_is_the_scope(server):
    server["/"] = "<title>Home</title>"
    ifish("run", "web", "--fish", "s.fish", "--seed", f"url={server.url}/", "--strict")
    alter("""UPDATE rule SET tally = '{"dropped": 7}' WHERE name = 'web/fetch'""")
    assert reasons("page") == [("web/fetch", "dropped", 7)]
    Path("own.yaml").write_text("use: [web]\nvars: {frontier: 10}\n")
    ifish("run", "own.yaml", "--fish", "s.fish", "--strict")


def test_full_needs_a_refresh(chain):
    assert "--refresh" in chain("--full", status=2).err
