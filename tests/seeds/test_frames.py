"""Seeds from pandas and NumPy, and a fish that is not kept."""

import gc
import os
import tempfile

import hy
import numpy as np
import pandas as pd
import pytest
from support import write

from ifish_lang import Fish, UsageError, session

LOUD = {"rules": {"loud": {"input": "id", "output": {"type": "loud", "value": "no. {{ input }}"}}}}


def values(fish, type):
    return sorted((row.data for row in fish.show(type)), key=str)


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (pd.Series([1, None, 3]), [1, 3]),
        (pd.Series([2**60 + 1, None], dtype="Int64"), [2**60 + 1]),
        (pd.Series(["a", None, pd.NA, np.nan]), ["a"]),
        (pd.Series(["a", "b", None], dtype="category"), ["a", "b"]),
        (pd.Series([0.1], dtype="float32"), [0.1]),
        (
            pd.to_datetime(["2024-05-01 00:00", None, "2024-05-02 09:30"]),
            ["2024-05-01", "2024-05-02T09:30:00"],
        ),
        (pd.Timestamp("2024-05-01", tz="UTC"), ["2024-05-01T00:00:00+00:00"]),
        (pd.Series(["a", "b", "a"]).unique(), ["a", "b"]),
        (np.array(["2024-05-01", "NaT"], dtype="datetime64[ns]"), ["2024-05-01"]),
        (np.arange(2), [0, 1]),
        (np.int32(7), [7]),
        (np.str_("a"), ["a"]),
        ({"n": np.int64(1), "at": pd.NaT, "v": np.array([True])}, [{"n": 1, "at": None, "v": [True]}]),
        (pd.DataFrame({"Firm": ["a"]}), ["a"]),
        (pd.DataFrame({"a": [1], "b": ["x"]}), [{"a": 1, "b": "x"}]),
        (pd.DataFrame({"a": [1], "b": ["x"]}).iloc[0], [{"a": 1, "b": "x"}]),
        (pd.DataFrame({"id": [1], "b": ["x"]}).set_index("id"), [1]),
    ],
)
def test_values_of_pandas_and_numpy_become_plain_seeds(fish, given, expected):
    fish.add("id", given)
    assert repr(values(fish, "id")) == repr(expected)


def test_a_table_gives_a_frame_back_row_for_row(fish):
    frame = pd.DataFrame({"Share": [0.5, np.inf, None, 1], "ID": [7, None, 8, 7]})
    fish.define(LOUD)
    for _ in range(2):
        fish.run(seeds={"id": frame})
    rows = [(row["Share"], row["ID"], row["loud"]) for row in fish.table("id", "loud")]
    assert [row[1:] for row in rows] == [(7, "no. 7"), (None, None), (8, "no. 8"), (7, "no. 7")]
    assert fish.remove("id", frame) == 2


def test_missing_values_among_single_seeds_are_left_out(fish):
    fish.run(seeds=[("id", value) for value in pd.Series([1, None])])
    fish.run(seeds=pd.Series([2], name="id"))
    assert values(fish, "id") == [1, 2]


def test_a_frame_of_a_type_with_a_key_gives_records(fish):
    fish.define({"types": {"firm": {"key": "id"}}})
    fish.add("firm", pd.DataFrame({"ID": [1.0, None], "Town": ["Ulm", None]}))
    assert values(fish, "firm") == [{"id": 1, "town": "Ulm"}]


@pytest.mark.parametrize(
    ("seeds", "message"),
    [
        ({"id": pd.Series([2**60 + 1, None])}, "lost its last digits"),
        (pd.DataFrame({"a": [1], "b": [2]}), "name the type"),
        (["ab"], "pairs of a type and a value"),
    ],
)
def test_seeds_that_would_be_wrong_are_refused(fish, seeds, message):
    with pytest.raises(UsageError, match=message):
        fish.run(seeds=seeds)
    assert not fish.counts()


@pytest.mark.files
def test_a_fish_in_memory_leaves_no_file(monkeypatch):
    os.mkdir("temporary")
    monkeypatch.setattr(tempfile, "tempdir", os.path.abspath("temporary"))
    write("s.yaml", "seeds: [{id: 1}]")
    with Fish(":memory:") as fish, Fish(":memory:") as other:
        fish.run("s.yaml")
        assert (values(fish, "id"), other.counts()) == (["1"], {})
        assert fish.specs()[0]["name"] == "./s.yaml"
    Fish(":memory:").add("id", 1)
    gc.collect()
    assert (sorted(os.listdir()), os.listdir("temporary")) == (["s.yaml", "temporary"], [])


def test_hy_has_sql_and_table():
    session.open_fish(":memory:").define(LOUD)
    try:
        session.run(seeds=[("id", 1)])
        forms = """(import ifish-lang *) [(sql "select count(*) n from loud") (table 'id 'loud)]"""
        assert hy.eval(hy.read_many(forms), {}) == [
            [{"n": 1}],
            [{"id": 1, "loud": "no. 1", "_status": "found"}],
        ]
    finally:
        session.close_fish()
