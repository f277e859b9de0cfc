"""Declares what this plug-in adds to the web page."""

from pathlib import Path

from ...plugin.views import View

_STATIC = Path(__file__).parent / "static"

SQL = View(_STATIC, part_of="findings")
