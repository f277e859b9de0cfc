"""Offers what a plug-in needs for the hook `views`."""

from ..ui.added_views import View

__all__ = ["View"]
