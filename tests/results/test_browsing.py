"""Searching, sorting, filtering and counting rows; and taking seeds back."""

from pathlib import Path

import pytest
from support import data, ifish, write

from ifish_lang import Fish, UsageError
from ifish_lang.display.differences import word_differences
from ifish_lang.store.queries import filters as row_filters
from ifish_lang.store.queries import search

pytestmark = pytest.mark.store
NAMES = ["zebra", "Łódź", "Ärger", "C++17 today", "C# notes", "carbon", "Straße", "apple"]


def names(page):
    return [row["data"]["name"] for row in page["rows"]]


@pytest.fixture
def fish():
    with Fish("f.fish") as fish:
        fish.define({"types": {"town": {"is": "place"}, "place": {}}})
        fish.add(
            "town", *({"name": name, "size": n, "tags": ["a", "b"][: n % 3]} for n, name in enumerate(NAMES))
        )
        fish.add("place", {"name": "Lodz airport"})
        yield fish


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("lodz", ["Łódź"]),
        ("ŁÓDŹ", ["Łódź"]),
        ("C++", ["C++17 today"]),
        ("c#", ["C# notes"]),
        ("strasse", ["Straße"]),
    ],
)
def test_a_search_finds_letters_and_signs_as_they_are_typed(fish, query, found):
    assert names(fish.browse("town", search=query)) == found


def test_a_parent_counts_the_rows_of_its_subtypes(fish):
    assert fish.counts(subtypes=True) == {"town": 8, "place": 9}
    assert fish.browse("place", search="lodz")["matches"] == {"town": 1, "place": 2}


def test_names_are_sorted_as_in_a_dictionary(fish):
    assert names(fish.browse("town", "data.name")) == [
        "apple", "Ärger", "C# notes", "C++17 today", "carbon", "Łódź", "Straße", "zebra",
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("filters", "found"),
    [
        ([("name", "contains", "ARG")], ["Ärger"]),
        ([("size", "at-least", "6"), ("size", "is-not", "7")], ["Straße"]),
        ([("size", "is", "0")], ["zebra"]),
        ([("name", "at-most", "a")], ["Ärger", "apple"]),
        ([("tags", "is", "b")], ["Ärger", "carbon"]),
        ([("tags", "empty", ""), ("name", "lacks", "e")], ["C++17 today"]),
    ],
)
def test_filters(fish, filters, found):
    page = fish.browse("town", "id", filters=filters)
    assert names(page) == found and page["chosen"] == len(found)


@pytest.mark.parametrize(
    ("name", "text", "passing", "failing"),
    [
        ("is", "32.00", 32, 32.5),
        ("is", "1,299.50", 1299.5, 1),
        ("is", "007", "007", "7"),
        ("is", "9007199254740993", 9007199254740993, 9007199254740992),
        ("at-least", "1,000", 1000, 999),
        ("at-least", "1 000 €", "1000.5", 999),
        ("at-least", "2,5", 2.5, 2.4),
        ("at-least", "0.1", 0.1, True),
        ("at-most", "1234567890123456789", 1234567890123456789, 1234567890123456790),
        ("at-most", "1234567890123456789", "1234567890123456789", "1234567890123456790"),
        ("at-most", "2026-03", "2026-03-31", "2026-04-01"),
    ],
)
def test_filters_compare_numbers_exactly(name, text, passing, failing):
    passes = row_filters.test_of(name, text)
    assert passes(passing)
    assert not passes(failing)


def test_the_index_is_kept_and_is_not_taken_for_that_of_another_fish(server, monkeypatch):
    server["/"] = "<title>Towns</title><p>We went to Łódź by train."
    ifish("run", "web", "--seed", f"url={server.url}")
    with Fish("web.fish") as fish:
        assert fish.browse("page", search="lodz")["rows"][0]["excerpt"][1] == "Łódź"
    with monkeypatch.context() as patch, Fish("web.fish") as fish:
        patch.delattr(search, "text_of")
        patch.delattr(search, "leaves")
        assert fish.browse("page", search="train")["matches"]["page"] == 1


@pytest.mark.files
def test_the_index_of_a_fish_that_was_replaced_is_built_anew():
    for word in ("first", "second"):
        Path("f.fish").unlink(missing_ok=True)
        with Fish("f.fish") as fish:
            fish.add("word", word, "last")
            assert [len(fish.browse("word", search=each)["rows"]) for each in ("first", "second")] == [
                word == "first",
                word == "second",
            ]


def test_a_seed_is_removed_in_any_spelling_with_what_only_it_led_to():
    spec = """
        types: {word: {normalize: "{{ input | lower }}"}}
        seeds: [word: kept]
        rules: {size: {input: word, output: {type: size, value: "{{ input | length }}"}}}
    """
    ifish("run", write("s.yaml", spec), "--seed", "word=Heron", "--seed", "word=owl")
    assert "Removed 1 seed" in ifish("remove", "word", "HERON").err
    ifish("run")
    assert (data("word"), data("size")) == (["kept", "owl"], [3, 4])
    assert len(ifish("table", "word", "size", "--format", "jsonl").rows) == 2
    assert "in a spec" in ifish("remove", "word", "kept", status=2).err
    assert "not one of your seeds" in ifish("remove", "word", "heron", status=2).err


def test_a_query_is_stopped_at_its_timeout(fish):
    with pytest.raises(UsageError, match="stopped after"):
        list(fish.sql("select sum(a.range * b.range) from range(1000000) a, range(1000000) b", timeout=0.1))


def test_differences_keep_both_texts_and_leave_out_what_is_far_from_a_change():
    old, new = ("one " * 50 + middle + " two" * 50 for middle in ("red fox", "red old fox!"))
    runs = word_differences(old, new)
    assert [run for run in runs if run[0] != "same"] == [("new", "old "), ("new", "!")]
    assert runs[0][1].startswith("…") and runs[-1][1].endswith("…")
    assert word_differences(1, "1") == [("old", "1"), ("new", '"1"')]
