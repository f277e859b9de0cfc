"""The graph of types tells which rules lead to a type."""

from pathlib import Path

import pytest

from ifish_lang.authoring import survey
from ifish_lang.core.plan import RuleTypes, TypeGraph
from ifish_lang.core.types import TypeInfo, Types
from ifish_lang.runtime.loader import Loader

TYPES = Types({"mobile": TypeInfo(parent="phone"), "shop": TypeInfo(parent="place")})
RULES = {
    "seeds": RuleTypes(outputs=["name"], gives_seeds=True),
    "mobiles": RuleTypes(["name"], outputs=["mobile"]),
    "shops": RuleTypes(["name"], outputs=["shop"]),
    "owners": RuleTypes(["phone"], joins=["place"], outputs=["owner"]),
    "report": RuleTypes(watches=["owner"], outputs=["summary"]),
    "rating": RuleTypes(["owner"], outputs=()),
    "aside": RuleTypes(["name"], outputs=["initial"]),
}


@pytest.mark.parametrize(
    ("wanted", "inputs_only", "expected"),
    [
        ("phone", False, "seeds mobiles"),
        ("owner", False, "seeds mobiles shops owners"),
        ("owner", True, "seeds mobiles owners"),
        ("summary", False, "seeds mobiles shops owners report"),
        ("summary", True, "report"),
        ("unheard-of", False, ""),
    ],
)
def test_rules_lead_through_subtypes_joins_and_observers(wanted, inputs_only, expected):
    assert TypeGraph(RULES, TYPES).rules_leading_to(wanted, inputs_only) == set(expected.split())


def test_a_fact_of_an_ancestor_is_none_of_its_subtype():
    graph = TypeGraph({"phones": RuleTypes(outputs=["phone"]), "texts": RuleTypes(["mobile"])}, TYPES)
    assert graph.rules_leading_to("mobile") == set()
    assert graph.rules_using("phone") == set()


def test_unknown_outputs_may_be_any_type_that_is_not_only_seeded():
    graph = TypeGraph(RULES | {"code": RuleTypes(["initial"], outputs=None)}, TYPES)
    assert graph.rules_leading_to("phone") == {"seeds", "mobiles", "code", "aside"}
    assert graph.rules_leading_to("name") == {"seeds"}


def test_a_cycle_ends():
    rules = {"fetch": RuleTypes(["url"], outputs=["page"]), "links": RuleTypes(["page"], outputs=["url"])}
    graph = TypeGraph(rules, TYPES)
    assert graph.rules_leading_to("page") == {"fetch", "links"}
    assert graph.types_following("fetch") == {"page", "url"}


def checked(folder: Path, name: str, text: str):
    (folder / name).write_text(text)
    return Loader(folder).check([str(folder / name)], {})


def test_dot_draws_a_chain_through_a_subtype_as_whole(tmp_path):
    program = checked(
        tmp_path,
        "s.yaml",
        """
types:
  phone: {}
  mobile: {is: phone}
rules:
  owners: {input: phone, output: {type: owner, value: "{{ input }}"}}
  mobiles: {input: name, output: {type: mobile, value: "{{ input }}"}}
  rating: {input: owner, interest: 0.5}
""",
    )
    assert survey.dot(program).splitlines()[1:-1] == [
        '  "name" -> "mobile" [label="mobiles"];',
        '  "phone" -> "owner" [label="owners"];',
        '  "mobile" -> "phone" [label="is a", style=dashed];',
    ]
    assert program.rules["rating"].outputs == ()


def test_code_that_names_no_type_has_unknown_outputs(tmp_path):
    program = checked(
        tmp_path,
        "s.hy",
        """
(defrule named [x name] (emit word x))
(defrule unnamed [x name] (print x))
(defrule silent [x name] :gives [] (print x))
""",
    )
    assert program.rules["named"].outputs == ("word",)
    assert program.rules["unnamed"].outputs is None
    assert program.rules["silent"].outputs == ()
