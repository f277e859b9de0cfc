"""Declares what this plug-in adds to the web page."""

from pathlib import Path

from ...plugin.views import View

_STATIC = Path(__file__).parent / "static"

TOPICS = View(
    _STATIC, specs=["topics", "advisors"], icon="M4 4h8v4H4zM12 11h8v3h-8zM12 18h8v3h-8zM7 8v11.5h5M7 12.5h5"
)
