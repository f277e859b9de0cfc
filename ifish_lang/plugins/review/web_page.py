"""Declares what this plug-in adds to the web page."""

from pathlib import Path

from ...plugin.views import View

_STATIC = Path(__file__).parent / "static"

SCREENING = View(_STATIC, specs=["screen"], icon="M6 3h12v18H6zM9 12l2 2 4-5")
CITATIONS = View(_STATIC, inside="export")
REVIEW = View(_STATIC, icon=SCREENING.icon, part_of="start", job=True)
