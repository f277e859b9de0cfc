"""Offers what a plug-in needs to take part in runs, through the hook `run_hooks`."""

from ..core.errors import describe
from ..core.threads import in_thread
from ..core.values import Json, as_text, brief
from ..lang.compile.program import Program
from ..net.middleware.secrets import variable_of
from ..runtime.feed import Subscriber, Update
from ..runtime.hooks import HookContext, RunHook
from ..store.queries.changes import Change
from ..store.tables.outbox import Message

__all__ = [
    "Change",
    "HookContext",
    "Json",
    "Message",
    "Program",
    "RunHook",
    "Subscriber",
    "Update",
    "as_text",
    "brief",
    "describe",
    "in_thread",
    "variable_of",
]
