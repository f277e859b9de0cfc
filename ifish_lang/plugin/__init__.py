"""Offers what a plug-in may import.

This module is quick to import, and has what the module with a plug-in's hooks needs. The modules under it have the
rest by subject, so that a plug-in pays only for what it uses.
"""

from ..core.errors import FishError, UsageError
from ..core.plugins import hookimpl
from ..operations.declared.groups import Group
from ..operations.declared.shared import SHEET_OPTIONS
from ..operations.model import (
    PAGE_LIMIT,
    ROW_OPTIONS,
    Command,
    Effect,
    ExecutorOption,
    Kind,
    Operation,
    Parameter,
    Route,
    Tool,
    argument,
    by_name,
    flag,
)
from ..results.formats import ExportFormat

__all__ = [
    "PAGE_LIMIT",
    "ROW_OPTIONS",
    "SHEET_OPTIONS",
    "Command",
    "Effect",
    "ExecutorOption",
    "ExportFormat",
    "FishError",
    "Group",
    "Kind",
    "Operation",
    "Parameter",
    "Route",
    "Tool",
    "UsageError",
    "argument",
    "by_name",
    "flag",
    "hookimpl",
]
