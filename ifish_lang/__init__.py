"""ifish: a construction kit for persistent, personal information gatherers.

What `__all__` lists is the public API. The modules under this one are private, but for `dsl`.
"""

from __future__ import annotations

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from .version import VERSION

if TYPE_CHECKING:
    from .authoring.repair.repair import Repair as Repair
    from .authoring.teaching.lesson import Lesson as Lesson
    from .authoring.teaching.sample import Sample as Sample
    from .core.completeness import Completeness as Completeness
    from .core.completeness import IncompleteWarning as IncompleteWarning
    from .core.errors import FishError as FishError
    from .core.errors import SpecError as SpecError
    from .core.errors import StoreError as StoreError
    from .core.errors import UsageError as UsageError
    from .core.infochunk import Infochunk as Infochunk
    from .fish import Fish as Fish
    from .lang.api.prelude import *  # noqa: F403
    from .operations.teaching import teach as teach
    from .results.rows import Rows as Rows
    from .runtime.progress import Summary as Summary
    from .session import *  # noqa: F403
    from .store.queries.changes import Change as Change
    from .store.queries.findings import Finding as Finding
    from .store.queries.provenance import Explanation as Explanation

__version__ = VERSION

# Imported on first use, so that `ifish --help` and the reading commands start quickly.
_HOMES = {
    "FishError": "core.errors",
    "SpecError": "core.errors",
    "StoreError": "core.errors",
    "UsageError": "core.errors",
    "Completeness": "core.completeness",
    "IncompleteWarning": "core.completeness",
    "Infochunk": "core.infochunk",
    "Fish": "fish",
    "teach": "operations.teaching",
    "Lesson": "authoring.teaching.lesson",
    "Repair": "authoring.repair.repair",
    "Sample": "authoring.teaching.sample",
    "Rows": "results.rows",
    "Summary": "runtime.progress",
    "Finding": "store.queries.findings",
    "Change": "store.queries.changes",
    "Explanation": "store.queries.provenance",
}
_WHOLE_MODULES = ("lang.api.prelude", "session")


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    if name == "__all__":
        return [*_HOMES, *(n for home in _WHOLE_MODULES for n in import_module(f"{__name__}.{home}").__all__)]
    if not name.startswith("_") and not find_spec(f"{__name__}.{name}"):
        for home in _WHOLE_MODULES:
            module = import_module(f"{__name__}.{home}")
            if name in module.__all__:
                return getattr(module, name)
    raise AttributeError(f"module 'ifish_lang' has no attribute '{name}'")
