"""Joins the methods of `Fish` that only read, and run none of the code that a fish stores."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..store.queries.findings import Findings
from ..store.tables.responses import Responses
from .history_reader import HistoryReader
from .question_reader import QuestionReader
from .row_reader import RowReader
from .rule_reader import RuleReader

if TYPE_CHECKING:
    from ..store.queries.lookups import Lookups


class Reader(RowReader, HistoryReader, QuestionReader, RuleReader):
    def _reader(self) -> Lookups:
        from ..store.queries.lookups import Lookups  # It brings in asyncio, which is slow to import.

        return Lookups(Findings(self._db), Responses(self._db))
