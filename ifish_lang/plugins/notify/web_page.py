"""Declares what this plug-in adds to the web page."""

from pathlib import Path

from ...plugin.views import View

_STATIC = Path(__file__).parent / "static"

NOTIFICATIONS = View(_STATIC, inside="changes")
_EYE = "M2 12c5-9 15-9 20 0-5 9-15 9-20 0zM12 9a3 3 0 1 0 0 6 3 3 0 0 0 0-6z"
WATCH = View(_STATIC, icon=_EYE, part_of="findings", job=True)
