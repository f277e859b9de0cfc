"""`show` and `browse` choose and sort rows alike."""

import pytest

from ifish_lang import Fish, UsageError

TOWNS = [
    {"name": "Łódź", "size": 7, "land": "pl"},
    {"name": "aachen", "size": "big", "land": "de"},
    {"name": "Bonn", "size": 3, "land": "de"},
    {"name": "Celle", "land": "de"},
]


@pytest.fixture
def fish():
    with Fish("t.fish") as fish:
        for town in TOWNS:
            fish.add("town", town)
        fish.run()
        yield fish


@pytest.mark.parametrize("where", ["item.land == 'de'", {"land": "de"}])
@pytest.mark.parametrize(
    ("sign", "names"), [("", ["Bonn", "aachen", "Celle"]), ("-", ["aachen", "Bonn", "Celle"])]
)
def test_both_take_both_spellings_of_where_and_give_one_order(fish, where, sign, names):
    assert [row.data["name"] for row in fish.show("town", where=where, sort=f"{sign}size")] == names
    assert [
        row["data"]["name"] for row in fish.browse("town", f"{sign}data.size", where=where)["rows"]
    ] == names


@pytest.mark.parametrize("where", ["item.lnad == 'de'", {"lnad": "de"}])
def test_show_names_a_field_that_no_row_has(fish, where):
    with pytest.raises(UsageError, match="no town has a field 'lnad'"):
        list(fish.show("town", where=where))
