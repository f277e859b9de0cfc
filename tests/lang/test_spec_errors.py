"""YAML as people type it, and what they are told when it is wrong."""

import json
import re
from pathlib import Path

import jsonschema
import pytest
from ruamel.yaml import YAML
from support import ROOT, data, ifish, write

from ifish_lang.lang.compile.parsing import parse
from ifish_lang.lang.spec.library import bundled
from ifish_lang.lang.spec.model import Source


def problems(text, name="s.yaml"):
    said = ifish("check", write(name, text), status=2).err
    assert "Traceback" not in said
    return said


def test_all_mistakes_come_at_once_with_place_and_fix():
    said = problems("""
        services:
          a:
            inpt: doi
            request: "https://x.test/{{ inptu | uper }}"
            rate: fast
            output: {type: b, json: message.next-cursor}
          b:
            request: x.test/b
            errors: [{status: 404, do: skp}]
            output: {css: "td[", when: input}
        types:
          doi: {pattern: "("}
    """)
    places = re.findall(r"^s\.yaml:(\d+:\d+): ", said, re.M)
    assert places == [
        "3:5",
        "4:14",
        "4:14",
        "5:11",
        "6:29",
        "8:14",
        "9:32",
        "10:13",
        "10:19",
        "10:32",
        "12:18",
    ]
    assert said.count("fix: ") == len(places)
    for hint in (
        "'input'?",
        "'upper'?",
        "5/s",
        'message."next-cursor"',
        "'skip'?",
        "https://",
        "{{ input }}",
    ):
        assert hint in said


@pytest.mark.parametrize(
    ("text", "place", "fix"),
    [
        (
            "services:\n  s:\n    request: {{ input }}\n    output: {type: a, json: a}",
            "3:14",
            '"{{ input }}"',
        ),
        ("services:\n  s:\n    request: {{ vars.a }}/x\n", "3:14", '"{{ vars.a }}/x"'),
        ("vars:\n  a: 1\n  a: 2", "3:3", "first on line 2"),
        ("vars:\n\ta: 1", "2:1", "use spaces"),
        ('vars:\n  a: "\\d+"', "2:8", "single quotes"),
        ("vars: {a: 'open}", "1:11", "never closed"),
        ("- a", "1:1", "mapping of sections"),
        ("a: 1\n---\nb: 2", "2:1", "one document"),
        ("ifish: 2", "1:8", "upgrade"),
        ("rules:\n  r: {input: a, request: x, output: {type: b, json: b}}", "2:17", "under `services`"),
        ("types: {a: {is: b}, b: {is: a}}", "1:17", "own ancestor"),
        ("types: {a: {pattern: x}}\nseeds: [a: y]", "2:12", "not a valid a"),
        ("use: papres", "1:6", "'papers'?"),
        ("vars: " + "[" * 5000, "1:1", "nested"),
        ("vars: &a {b: *a}", "1:7", "alias"),
    ],
)
def test_a_mistake_is_located_and_explained(text, place, fix):
    said = problems(text)
    assert f"s.yaml:{place}: " in said and fix in said


def test_an_alias_bomb_is_refused():
    levels = [f"  l{i}: &l{i} [{', '.join([f'*l{i - 1}'] * 9)}]" for i in range(1, 12)]
    assert "aliases expand" in problems("vars:\n  l0: &l0 x\n" + "\n".join(levels))


def test_the_same_rule_in_two_files_is_an_error_and_changes_nothing():
    rule = "rules: {r: {input: a, output: {type: b, value: $v}}}"
    ifish("run", write("one.yaml", rule, v=1), "--seed", "a=x")
    said = ifish("run", write("two.yaml", rule, v=2), "--fish", "one.fish", "--seed", "a=y", status=2).err
    assert "two.yaml:1:9" in said and "one.yaml:1" in said
    assert (data("a"), data("b")) == (["x"], [1])


def test_a_seed_is_the_text_as_typed():
    typed = ["2024-01-05", "01234", "1.10", "2101.00010", "+16178688042", "no", "true", "12", "1e3", "null"]
    seeds = "".join(f"  - s: {text}\n" for text in typed)
    ifish(
        "run",
        write(
            "s.yaml",
            f"types: {{n: {{is: integer}}, x: {{is: number}}}}\nseeds:\n{seeds}  - n: 012\n  - x: 1.50",
        ),
    )
    assert (data("s"), data("n"), data("x")) == (sorted(typed), [12], [1.5])


def test_query_and_header_values_are_the_text_as_typed(server):
    server["/r"] = {}
    write(
        "s.yaml",
        """
        vars: {version: 1.10}
        services:
          s:
            request:
              url: $url/r
              query: {zip: 01234, v: 1.10, day: 2024-01-05, on: True, w: "{{ vars.version }}"}
              headers: {X-Version: 2.0}
              json: {n: 1.5, yes: true, query: {size: 3}}
            output: {type: a, json: a}
    """,
        url=server.url,
    )
    ifish("run", "s.yaml")
    [seen] = server.log
    assert seen.target == "/r?zip=01234&v=1.10&day=2024-01-05&on=True&w=1.10"
    assert (seen.headers["x-version"], seen.json()) == ("2.0", {"n": 1.5, "yes": True, "query": {"size": 3}})


def test_a_bom_crlf_anchors_and_circular_use_are_fine():
    write("sub/b.yaml", "use: ../s.yaml\nvars: {v: inner, w: inner}")
    text = "use: ./sub/b.yaml\nvars: {v: outer}\nx-base: &base {input: a}\nseeds: {a: [x]}\nrules:\n  r:\n    <<: *base\n"
    text += "    output: {type: b, value: '{{ vars.v }} {{ vars.w }}'}\n"
    Path("s.yaml").write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    ifish("run", "s.yaml")
    assert data("b") == ["outer inner"]


def test_a_fish_holds_its_specs_and_vars():
    write(
        "s.yaml", "vars: {v: a}\nrules: {r: {input: a, output: {type: b, value: '{{ vars.v }}{{ input }}'}}}"
    )
    assert "'v'?" in ifish("run", "s.yaml", "--var", "v=z", "--var", "vv=1").err
    Path("s.yaml").unlink()
    ifish("run", "--fish", "s.fish", "--seed", "a=1")
    assert data("b") == ["z1"]


def test_the_published_schema_is_valid_described_and_met_by_the_bundled_specs():
    schema = json.loads(ifish("schema").out)
    jsonschema.Draft202012Validator.check_schema(schema)
    for path in [*ROOT.glob("specs/*.yaml"), *ROOT.glob("stdlib/*.yaml")]:
        jsonschema.validate(YAML(typ="safe").load(path), schema)

    for path in bundled().values():  # as a user's file it is validated, which a bundled one is not
        spec = parse(Source("./copy", "hy" if path.suffix == ".hy" else "yaml", path.read_text(), path.name))
        assert not spec.problems

    def undescribed(node):
        if isinstance(node, dict):
            yield from (
                key for key, value in node.get("properties", {}).items() if not value.get("description")
            )
            for child in node.values():
                yield from undescribed(child)

    assert not list(undescribed(schema))


def test_a_spec_written_as_json_may_hold_an_emoji():
    ifish("run", write("s.yaml", json.dumps({"seeds": {"a": [{"🐟": "🐟"}]}})))
    assert data("a") == [{"🐟": "🐟"}]


def test_use_nests_as_deep_as_is_stated():
    for n in range(1, 102):
        write(f"{n}.yaml", f"use: [{n + 1}.yaml]" if n < 101 else "")
    ifish("check", "1.yaml")
    assert "100 files deep" in problems("use: [1.yaml]")
