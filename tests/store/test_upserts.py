"""Many rows go into a table as they would one by one, wherever the first conflict is."""

from contextlib import closing

import pytest

from ifish_lang.store.db.sqlite import Sqlite


@pytest.mark.parametrize("stored", [[], [0], [7, 120], [49], [50], [149], [160], range(170)])
def test_each_row_of_an_upsert_takes_effect_once(tmp_path, stored):
    with closing(Sqlite(tmp_path / "a.fish")) as db:
        db.write("CREATE TABLE tally (name INTEGER PRIMARY KEY, count INTEGER)")
        db.insert("tally", [(name, 10) for name in stored])
        adding = "ON CONFLICT (name) DO UPDATE SET count = count + excluded.count"
        db.insert("tally", [(name, 1) for name in range(170)], adding)
        assert db.all("SELECT * FROM tally") == [(name, 11 if name in stored else 1) for name in range(170)]
