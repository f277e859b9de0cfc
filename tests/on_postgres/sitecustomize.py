"""With this folder on PYTHONPATH, as `pytest --postgres` puts it, every fish is kept in PostgreSQL.

The file that a test names holds only the name of a schema, so tests find, list and delete fish as ever.
"""

import os
import uuid
from pathlib import Path

import ifish_lang.fish
from ifish_lang.plugins.postgres.url import PostgresUrl
from ifish_lang.store.db.places import place_of


class StandIn(PostgresUrl):
    def __init__(self, path):
        if not path.exists():
            path.write_text(f"f{uuid.uuid4().hex}")
        super().__init__(f"{os.environ['IFISH_TEST_POSTGRES']}?schema={path.read_text()}")
        self._path = path
        self.name = self._settings.name = path.name
        self.stem = self._settings.stem = path.stem

    def __fspath__(self):
        return str(self._path)

    __str__ = __fspath__


def in_postgres(named):
    place = place_of(named)
    return StandIn(place) if isinstance(place, Path) else place


ifish_lang.fish.place_of = in_postgres
