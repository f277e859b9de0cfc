"""Declares what this plug-in adds to the web page."""

from pathlib import Path

from ...plugin.views import View

_STATIC = Path(__file__).parent / "static"

NOTIFICATIONS = View(_STATIC, inside="changes")
