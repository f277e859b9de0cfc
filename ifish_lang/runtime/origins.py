"""Finds the origins and the files that seeds name. The user has chosen these, so a run may go there."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable

from ..content import urls
from ..core.errors import InvalidValue, UsageError
from ..core.types import Types
from ..core.values import Json, brief, leaves
from ..lang.compile.program import Program, Seeds
from ..net import files
from ..store.store import Store

_LONGEST_SCHEME = 20  # With its colon, a scheme is taken to have at most so many characters.


def origins_of(seeds: Seeds, types: Types) -> set[str]:
    """Returns the origin of each URL anywhere in the seeds. For a URL without a host, that is its scheme."""
    found: set[str] = set()
    for type_name, value in seeds:
        with contextlib.suppress(InvalidValue):
            found.update(filter(None, map(_origin, leaves(types.normalize(type_name, value)))))
    return found


def origins_of_urls(seeds: Seeds, types: Types) -> set[str]:
    """Returns the origins of only those seeds that have the type `url`."""
    return origins_of([seed for seed in seeds if seed[0] == "url"], types)


def _origin(text: Json) -> str | None:
    if not isinstance(text, str) or ":" not in text[:_LONGEST_SCHEME]:
        return None
    url = urls.resolve(text)
    if not url:
        return None
    return urls.origin(url) or url.partition(":")[0] + ":"


def stored_origins(store: Store, types: Types) -> list[str]:
    """Returns the origins of all the seeds that the user has given to the fish."""
    return sorted(origins_of((seed[1:] for seed in store.seeds.after()), types))


def unknown_schemes(seeds: Seeds, program: Program, origins: Iterable[str]) -> list[str]:
    """Returns a warning about the first URL that nothing can open, as after a slip in `https`."""
    known = {*urls.BUILT_IN_SCHEMES, *program.extensions.schemes}
    schemes = {origin.partition(":")[0] for origin in origins}
    unknown = tuple(f"{scheme}:" for scheme in schemes - known)
    if not unknown:
        return []
    for kind, value in seeds:
        if "url" in program.types.types.lineage(kind) and str(value).strip().lower().startswith(unknown):
            return [f"nothing can open {brief(value)}; begin it with http://, https:// or file://"]
    return []


def files_named(seeds: Seeds) -> dict[str, str]:
    """Returns each `file:` URL among the user's own seeds, with the folder that it opens."""
    found = {}
    for _, value in seeds:
        if isinstance(value, str) and value.lstrip().lower().startswith("file:"):
            url = urls.resolve_link(value, None) or ""
            if not (url.startswith("file:///") and files.path_of(url).exists()):
                raise UsageError(f"there is nothing at {value}; write file:// and a full path")
            found[url] = files.folder_named_by(url)
    return found
