"""A column has one convention, and becomes numbers only if nothing is lost."""

import pytest

from ifish_lang import Fish
from ifish_lang.authoring.infer.texts import template_for
from ifish_lang.core.columns import decimal_mark_of, is_code_name, number_in


@pytest.mark.parametrize(
    ("texts", "numbers"),
    [
        ("1,299|9.50", [1299, 9.5]),
        ("3.10|3.11|4.25", [3.1, 3.11, 4.25]),
        ("9.49|9.50", [9.49, 9.5]),
        ("1.299|9,50", [1299, 9.5]),
        ("1,299.50|9.75|250.00", [1299.5, 9.75, 250]),
        ("1 299,5|-3|n/a", [1299.5, -3, None]),
        ("1'299.50|12,34,567.00", [1299.5, 1234567]),
        ("1.299|0.5|3.0|1e-07", [1.299, 0.5, 3, 1e-07]),
        ("1,299|1,000,000", [1299, 1000000]),
        ("0.30000000000000004|2", [0.30000000000000004, 2]),
    ],
)
def test_a_column_is_read_by_its_one_convention(texts, numbers):
    mark = decimal_mark_of(texts.split("|"))
    assert [number_in(text, mark) for text in texts.split("|")] == numbers


@pytest.mark.parametrize(
    "texts",
    [
        "1,299|12",
        "1.299",
        "9.50|9,50",
        "3.9|3.10",
        "3.10|3.11",
        "1.21|1.19|n/a|1.20|1.21",
        "0800|12",
        "+4930|12",
        "1234567890123456|1",
        "12E3|4",
        "a|1",
        "",
    ],
)
def test_a_column_stays_text_if_it_is_in_doubt_or_would_lose_something(texts):
    assert decimal_mark_of(texts.split("|")) is None


def test_the_name_of_a_code_is_told_by_its_words():
    codes = [
        "Version",
        "minVersion",
        "version added",
        "zipCode",
        "postcode",
        "Phone number",
        "Order No.",
        "app-id",
    ]
    amounts = ["conversion rate", "headphone price", "release year", "zipper length", "paid", "encoded size"]
    assert [name for name in codes + amounts if is_code_name(name)] == codes


def test_a_column_of_codes_in_a_seed_file_stays_as_it_is_written(tmp_path):
    (tmp_path / "apps.yaml").write_text("types: {app: {key: name}}")
    (tmp_path / "apps.csv").write_text(
        "name,version,phone,conversion,store_id\na,3.10,555 010 200,3.10,7\nb,4.25,555 010 300,4.25,8\n"
    )
    with Fish(tmp_path / "apps.fish") as fish:
        fish.run(tmp_path / "apps.yaml", seed_files=[("app", tmp_path / "apps.csv")])
        first = next(fish.show("app", sort="name")).data
    assert first == {"name": "a", "version": "3.10", "phone": "555 010 200", "conversion": 3.1, "store_id": 7}


def test_taught_versions_keep_their_last_zero_under_any_name():
    assert template_for("python", ["3.10", "3.11", "3.12"], [], "en") is None
    assert template_for("python", ["3.11", "3.12"], [], "en").startswith("{{ item if item | regex(")
    assert template_for("rate", ["3.10", "4.25"], [], "en") == "{{ item | number('en') }}"
