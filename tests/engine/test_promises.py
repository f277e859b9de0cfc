"""Confluence, durability, back-fill, and YAML's inertness."""

import json
import random
import signal
import tempfile
import time
from collections import Counter
from pathlib import Path

import model
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import data, ifish, rows, until, write

from ifish_lang import Fish


@given(
    graph=st.lists(model.steps, min_size=1, max_size=6),
    seeds=st.lists(model.seeds, min_size=1, max_size=3),
    max_depth=st.sampled_from([None, 0, 1, 2]),
    chance=st.randoms(use_true_random=False),
)
@pytest.mark.store
def test_any_order_and_interruption_gives_the_fixpoint(server, graph, seeds, max_depth, chance):
    server["/echo/*"] = lambda seen: {"n": int(seen.last), "shift": 0}
    rules = {f"r{i}": step for i, step in enumerate(graph)}
    folder = Path(tempfile.mkdtemp(dir="."))
    actions = [("spec", {"types": {"sub": {"is": "a"}}}), *(("seed", seed) for seed in seeds)]
    actions += [("spec", step.spec(name, server.url)) for name, step in rules.items()]
    chance.shuffle(actions)
    for number, (kind, subject) in enumerate(actions):
        with Fish(folder / "f.fish") as fish:
            if kind == "seed":
                fish.add(*subject)
            else:
                fish.load(write(folder / f"{number}.yaml", json.dumps(subject)))
            if chance.random() < 0.5:
                fish.run(
                    max_depth=max_depth, max_requests=chance.randint(0, 6), concurrency=chance.randint(1, 8)
                )
    with Fish(folder / "f.fish") as fish:
        summary = fish.run(max_depth=max_depth, concurrency=chance.randint(1, 8))
    assert (summary.reason, summary.failures) == ("done", 0)
    assert model.stored(folder / "f.fish") == model.fixpoint(rules, seeds, max_depth)


def test_a_shorter_path_found_later_frees_work_beyond_the_depth_limit(server):
    server["/n/*"] = lambda seen: {"next": int(seen.last) + 1}
    write(
        "s.yaml",
        f"""
        types: {{n: {{is: integer}}}}
        services:
          next: {{input: n, request: "{server.url}/n/{{{{ input }}}}", output: {{type: n, json: next}}}}
    """,
    )
    assert (
        "1 task waiting beyond --max-depth" in ifish("run", "s.yaml", "--seed", "n=0", "--max-depth", 2).err
    )
    assert data("n") == [0, 1, 2, 3]
    ifish("run", "--seed", "n=2", "--max-depth", 2)
    assert {row["data"]: row["depth"] for row in rows("n")} == {0: 0, 1: 1, 2: 0, 3: 1, 4: 2, 5: 3}
    assert len(server.log) == 5


CHAIN = """
    types: {n: {is: integer}}
    seeds: [n: 0]
    limits: {max-requests: none, max-depth: none}
    services:
      refs: {input: n, request: "$url/n/{{ input }}", output: [{type: n, json: refs}, {type: name, json: name}]}
    rules:
      shout: {input: name, output: {type: loud, value: "{{ input | upper }}"}}
"""


def test_sigkill_at_random_moments_loses_and_repeats_nothing_committed(server, processes):
    size, chance = 600, random.Random(7)

    def record(seen):
        time.sleep(0.004)
        n = int(seen.last)
        return {"name": f"record {n}", "refs": [(n * 3 + k) % size for k in (1, 2, 3)]}

    server["/n/*"] = record
    write("s.yaml", CHAIN, url=server.url)
    committed_at = []
    for _ in range(7):
        goal = len(server.log) + chance.randint(1, 70)
        process = processes("run", "s.yaml")
        until(lambda goal=goal: len(server.log) >= goal)
        time.sleep(chance.random() / 50)
        process.kill()
        process.wait()
        depths, _ = model.stored("s.fish")
        names = {value for kind, value in depths if kind == "name"}
        time.sleep(0.05)  # for requests that were on the wire
        committed_at.append((len(server.log), {name.split()[1] for name in names}))
    ifish("run", "--fish", "s.fish")
    for position, done in committed_at:
        assert not done & {seen.last for seen in server.log[position:]}
    assert committed_at[-1][1]
    ifish("run", "s.yaml", "--fish", "clean.fish")
    assert model.stored("s.fish") == model.stored("clean.fish")
    assert len(rows("loud", "--fish", "s.fish")) == size


def test_ctrl_c_stops_cleanly_while_a_server_stalls(server, processes):
    server["/n/0"] = {"name": "first", "refs": [1]}
    server["/n/1"] = lambda _: server.closing.wait() and None
    process = processes("run", write("s.yaml", CHAIN, url=server.url))
    until(lambda: len(server.log) == 2)
    process.send_signal(signal.SIGINT)
    said = process.communicate()[1]
    assert process.returncode == 0
    assert "Interrupted" in said and "1 task still waiting" in said and "Traceback" not in said
    server["/n/1"] = {"name": "second"}
    ifish("run")
    assert data("loud") == ["FIRST", "SECOND"]
    assert Counter(server.targets) == {"/n/0": 1, "/n/1": 2}


def test_a_new_rule_runs_on_everything_already_known(server):
    server["/n/*"] = lambda seen: {"name": f"no {seen.last}", "refs": [min(450, int(seen.last) + 1)]}
    ifish("run", write("s.yaml", CHAIN, url=server.url))
    asked = len(server.log)
    ifish(
        "run",
        write("more.hy", "(defrule size [text name] (emit size [text (len text)]))"),
        "--fish",
        "s.fish",
    )
    assert len(rows("size")) == asked == len(server.log) == 451


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("vars: {a: !!python/object/apply:os.system [touch pwned]}", "is not allowed"),
        ("use: ./code.hy", "cannot load Hy"),
        ("use: ./disguised.yaml", "cannot load Hy"),
        ("use: ./secret.txt", "neither a bundled spec"),
        ("use: ../stdlib/../code", "neither a bundled spec"),
        ("rules: {r: {input: a, run: '(print 1)'}}", "YAML cannot hold"),
        ("rules: {r: {input: a, output: {type: b, value: '{{ env.HOME }}'}}}", "unknown variable 'env'"),
        ("rules: {r: {input: a, output: {type: b, value: '{{ lipsum() }}'}}}", "cannot call"),
        ("rules: {r: {input: a, output: {type: b, value: '{{ input | attr(\"x\") }}'}}}", "unknown filter"),
        (
            "rules: {r: {input: a, output: {type: b, value: '{% include \"secret.txt\" %}'}}}",
            "no {% statements",
        ),
    ],
)
def test_yaml_cannot_reach_code_files_or_the_environment(text, complaint):
    write("code.hy", '(open "pwned" "w")')
    write("secret.txt", "seeds: [a: hush]")
    Path("disguised.yaml").symlink_to("code.hy")
    result = ifish("run", write("s.yaml", text), status=2)
    assert complaint in result.err and "hush" not in result.err
    assert not Path("pwned").exists() and not Path("s.fish").exists()


def test_look_ups_never_reach_attributes():
    write(
        "s.yaml",
        """
        rules:
          r:
            input: a
            output:
              type: b
              value: "{{ [input.__class__, input['upper'], vars.items, [input] | map(attribute='__doc__') | first, 1] }}"
    """,
    )
    ifish("run", "s.yaml", "--seed", "a=x")
    assert data("b") == [1]


def test_a_schema_reference_fetches_nothing(server):
    write("s.yaml", "types: {a: {schema: {$ref: '$url/schema'}}}", url=server.url)
    assert "$ref" in ifish("run", "s.yaml", "--seed", "a=x", status=2).err
    assert not server.log


def test_reading_a_fish_runs_none_of_its_code():
    write(
        "s.hy",
        """
        (.close (open "ran" "w"))
        (deftype-info a :normalize (fn [text] (.close (open "ran" "w")) (.lower text)))
        (seed a "X")
    """,
    )
    ifish("run", "s.hy")
    Path("ran").unlink()
    for words in (["show"], ["show", "a"], ["why", "x"], ["failures"]):
        ifish(*words)
    ifish("why", "unknown", status=2)
    assert not Path("ran").exists()
