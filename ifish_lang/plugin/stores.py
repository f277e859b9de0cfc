"""Offers what a plug-in needs for the hooks `databases` and `executors`.

A kind of database is a subclass of `DatabaseUrl`, with a `Database` and a `Lock`. An executor is a `RunExecutor`. It is
easiest to write as a subclass of `LocalExecutor`, made with the runtime's `environment` and `timeouts`, that overrides
`runs_inline` and `apply`.
"""

from ..core.context import RuleContext
from ..core.errors import StoreError
from ..core.work import Job, Result
from ..engine.execute.executor import LocalExecutor
from ..runtime.executors import RunExecutor
from ..runtime.runtime import Runtime
from ..store.db.database import Database, Row
from ..store.db.places import DatabaseUrl, Lock
from ..store.db.schema import MIGRATIONS, TABLES

__all__ = [
    "MIGRATIONS",
    "TABLES",
    "Database",
    "DatabaseUrl",
    "Job",
    "LocalExecutor",
    "Lock",
    "Result",
    "Row",
    "RuleContext",
    "RunExecutor",
    "Runtime",
    "StoreError",
]
