"""What a plug-in may import.

This module is quick to import, and has what the module with a plug-in's hooks needs. The modules under it have the
rest by subject, so that a plug-in pays only for what it uses.
"""

from ..core.errors import FishError, UsageError
from ..core.plugins import hookimpl
from ..results.formats import ExportFormat

__all__ = ["ExportFormat", "FishError", "UsageError", "hookimpl"]
