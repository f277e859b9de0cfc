"""Only the store and the plug-ins for other databases contain SQL."""

import re

from support import ROOT


def test_only_the_store_speaks_sql():
    package = ROOT / "ifish_lang"
    # The writer of table files fills an SQLite export, and never touches a fish.
    stores = [
        package / name for name in ("store", "plugins/postgres", "plugins/sql", "results/table_files.py")
    ]
    outside = [path for path in package.rglob("*.py") if not any(map(path.is_relative_to, stores))]
    speaking = re.compile(
        r"\b(SELECT .* FROM|INSERT INTO|DELETE FROM|UPDATE \w+ SET)\b|\.(set_)?meta\(|fish\._db"
    )
    assert outside and not [path.name for path in outside if speaking.search(path.read_text())]
