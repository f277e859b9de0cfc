"""Offers what a plug-in needs to implement its operations. `ifish_lang.plugin` has the names that declare them."""

from ..cli.common import open_fish, telling_if_incomplete, write_rows
from ..cli.sheets import write_sheet
from ..core.completeness import Completeness
from ..core.decisions import Decision
from ..core.values import Json
from ..display.progress import say
from ..fish import Fish
from ..operations.answers import (
    QUERY_SECONDS,
    Page,
    TablePage,
    completeness_of,
    decisions_in,
    page_of,
    stored_entries,
    table_page,
    unanswered_in,
    unheeded_seeds,
)
from ..results.rows import Rows
from ..results.shapes import FailureRow, Notification, QuestionRow

__all__ = [
    "QUERY_SECONDS",
    "Completeness",
    "Decision",
    "FailureRow",
    "Fish",
    "Json",
    "Notification",
    "Page",
    "QuestionRow",
    "Rows",
    "TablePage",
    "completeness_of",
    "decisions_in",
    "open_fish",
    "page_of",
    "say",
    "stored_entries",
    "table_page",
    "telling_if_incomplete",
    "unanswered_in",
    "unheeded_seeds",
    "write_rows",
    "write_sheet",
]
