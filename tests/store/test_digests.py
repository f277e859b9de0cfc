"""Digests are stored, so the bytes that they are made from must never change."""

import json

from hypothesis import example, given, settings
from hypothesis import strategies as st

from ifish_lang.core.values import digest, digests, identity, plain

SCALARS = (
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text()
)
VALUES = st.recursive(
    SCALARS, lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner), max_leaves=6
)


@settings(max_examples=300)
@given(VALUES)
@example({"b": [0.0001, 0.00009999], "a": 123456789012345.6})
@example({"\U0001f41f": 0.0001, "\uffff": -0.0, "\x7f\x1f": 99999999999999.98})
@example([2**64, 1e15, 1e16])
def test_a_value_is_spelt_as_the_standard_library_spells_it(value):
    expected = json.dumps(value, ensure_ascii=False, separators=(",", ":"), sort_keys=True)
    assert identity(value) == expected.encode()


@settings(max_examples=300)
@given(st.lists(VALUES.map(plain), max_size=4))
@example([{"a": 0.00009999}, [1e-7], "re-run", 0.0001, -5e-324, 2**52 - 0.5])
@example([1e-5, 2**64])
def test_many_values_have_the_digests_that_each_has(values):
    assert digests(values) == list(map(digest, values))
