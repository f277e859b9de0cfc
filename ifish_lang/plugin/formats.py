"""Offers what a plug-in needs to write export formats, to read seed files and to make template filters."""

from ..core.columns import VALUE, Table
from ..core.placeholders import REAL, standing_of
from ..core.spool import Spool
from ..core.values import Json, as_text
from ..results.rows import Rows
from ..seeds.bookmarks import is_bookmark_file, web_bookmarks
from ..seeds.grids import Listed, Seed, Wanted
from ..seeds.readers import SeedReader
from ..seeds.texts import Text

__all__ = [
    "REAL",
    "VALUE",
    "Json",
    "Listed",
    "Rows",
    "Seed",
    "SeedReader",
    "Spool",
    "Table",
    "Text",
    "Wanted",
    "as_text",
    "is_bookmark_file",
    "standing_of",
    "web_bookmarks",
]
