"""Finds the origins and the files that seeds name. The user has chosen these, so a run may go there."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Collection, Iterable

from ..content import urls
from ..core.errors import InvalidValue, UsageError
from ..core.types import Types
from ..core.values import Json, batches, brief, encode, leaves
from ..lang.compile.agents import objection_to
from ..lang.compile.program import Program, Seeds
from ..net import files
from ..store.store import Store

_LONGEST_SCHEME = 20  # With its colon, a scheme is taken to have at most so many characters.
_END_OF_SCHEME = re.compile(r':(?<!":)(?! )')


def origins_of(seeds: Seeds, types: Types) -> set[str]:
    """Returns the origin of each URL anywhere in the seeds. For a URL without a host, that is its scheme."""
    found: set[str] = set()
    for batch in batches(seeds):
        if any(map(types.refines, {kind for kind, _ in batch})) or _may_have_url(batch):
            for type_name, value in batch:
                if types.refines(type_name) or _may_have_url(value):
                    with contextlib.suppress(InvalidValue):
                        found.update(filter(None, map(_origin, leaves(types.normalize(type_name, value)))))
    return found


def _may_have_url(value: Json) -> bool:
    """Tells whether the value's JSON has a colon that may end a scheme. One after a quote or in prose ends none."""
    try:
        return bool(_END_OF_SCHEME.search(encode(value)))
    except (TypeError, ValueError):
        return True


def origins_of_urls(seeds: Seeds, types: Types) -> set[str]:
    """Returns the origins of only those seeds that have the type `url`."""
    return origins_of([seed for seed in seeds if seed[0] == "url"], types)


def _origin(text: Json) -> str | None:
    if not isinstance(text, str) or ":" not in text[:_LONGEST_SCHEME]:
        return None
    url = None if text.partition(":")[2].startswith(" ") else urls.resolve(text)  # That is prose.
    if not url:
        return None
    return urls.origin(url) or url.partition(":")[0] + ":"


def web_origins_of(seeds: Seeds, types: Types) -> set[str]:
    return set(filter(urls.is_web, origins_of(seeds, types)))


def renew_origins(store: Store, types: Types) -> None:
    """Works out the origins of all stored seeds again, and keeps those from agents apart."""
    store.catalog["origins"] = sorted(origins_of(store.seeds.given_by(agent=False), types))
    store.catalog["agent origins"] = sorted(web_origins_of(store.seeds.given_by(agent=True), types))


def require_harmless(seeds: Seeds, program: Program, named_files: Collection[str]) -> None:
    """Raises an error if a value from an agent names a secret, or a file that the user has not named."""
    for kind, value in seeds:
        forms = [value]
        with contextlib.suppress(InvalidValue):
            forms.append(program.types.types.normalize(kind, value))
        if objection := objection_to(forms, program.extensions.schemes, named_files):
            raise UsageError(f"refused: {objection}")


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
