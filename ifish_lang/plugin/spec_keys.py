"""Offers what a plug-in needs to add a top-level key to specs, through the hook `spec_keys`."""

from ..core.values import Json, as_text
from ..lang.compile.entries import Entry
from ..lang.compile.outputs import Variables
from ..lang.spec.model import Node
from ..lang.templates.template import Templates

__all__ = ["Entry", "Json", "Node", "Templates", "Variables", "as_text"]
