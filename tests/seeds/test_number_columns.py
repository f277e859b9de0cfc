"""A column has one convention, and becomes numbers only if nothing is lost."""

import pytest

from ifish_lang.core.columns import decimal_mark_of, number_in


@pytest.mark.parametrize(
    ("texts", "numbers"),
    [
        ("1,299|9.50", [1299, 9.5]),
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
