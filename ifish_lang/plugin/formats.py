"""What a plug-in needs to write export formats, to read seed files and to make template filters."""

from ..core.columns import VALUE, Table
from ..core.values import Json
from ..results.rows import Rows

__all__ = ["VALUE", "Json", "Rows", "Table"]
