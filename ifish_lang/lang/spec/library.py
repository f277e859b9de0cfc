"""Finds specs: those of ifish and its plug-ins by name, the user's by path."""

from __future__ import annotations

import importlib.util
import os
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from ...core import plugins
from ...core.errors import PluginError, UsageError, did_you_mean
from .model import HY, YAML, Source

MAX_SPEC_BYTES = 2 * 2**20
BUNDLED = "bundled:"
_LANGUAGES = {".yaml": YAML, ".yml": YAML, ".json": YAML, ".hy": HY}


@cache
def bundled() -> dict[str, Path]:
    """Returns the file of each spec that loads by name."""
    found: dict[str, Path] = {}
    owners: dict[str, str] = {}
    for plugin, folder in _folders():
        for path in sorted(Path(folder).iterdir()):
            if path.suffix not in _LANGUAGES or path.name.startswith("."):
                continue
            owner = f"the plug-in '{plugin}'" if plugin else "ifish itself"
            if path.stem in found:
                raise PluginError(
                    f"{owner} has a spec '{path.stem}', and so has {owners[path.stem]}; "
                    f"rename {path}, or set {plugins.SWITCH}={plugin}"
                )
            found[path.stem] = path
            owners[path.stem] = owner
    return found


def _folders() -> Iterator[tuple[str | None, str]]:
    """Yields each folder of specs after the name of its plug-in, which is None for ifish's own."""
    for package in ("ifish_lang.stdlib", "ifish_lang.specs"):
        module = importlib.util.find_spec(package)
        for folder in (module and module.submodule_search_locations) or ():
            if os.path.isdir(folder):
                yield None, folder
    yield from plugins.spec_folders()


def _is_third_party(path: Path) -> bool:
    """Tells whether the file belongs to a plug-in that does not come with ifish."""
    others = {plugin.name for plugin in plugins.installed() if plugin.package}
    return any(plugin in others and Path(folder) == path.parent for plugin, folder in plugins.spec_folders())


def is_unavailable(name: str) -> bool:
    """Tells whether a fish's name for a spec stands for one whose plug-in is gone or switched off."""
    return name.startswith(BUNDLED) and name.removeprefix(BUNDLED) not in bundled()


def require_available(names: Iterable[str]) -> None:
    """Raises an error if a plug-in is missing for any of the specs that a fish has loaded."""
    if specs := [name.removeprefix(BUNDLED) for name in names if is_unavailable(name)]:
        cause = plugins.missing(f"the spec {' or '.join(map(repr, specs))}, which this fish has loaded")
        raise UsageError(
            f"{cause}. Install or switch on the plug-in, or run `ifish unload {' '.join(specs)}`"
        )


def read_bytes(path: Path, shown: str, limit: int) -> bytes:
    try:
        with path.open("rb") as stream:
            content = stream.read(limit + 1)
    except OSError as error:
        raise UsageError(f"cannot read {shown}: {error.strerror}") from None
    if len(content) > limit:
        raise UsageError(f"{shown} is larger than {limit // 2**20} MB")
    return content


def decoded(content: bytes, shown: str, encoding: str = "UTF-8", remedy: str = "save it as UTF-8") -> str:
    try:
        return content.decode(encoding).removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    except LookupError:
        raise UsageError(
            f"there is no encoding '{encoding}'; write one such as cp1252, latin-1 or utf-16"
        ) from None
    except UnicodeError as error:
        line = content.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise UsageError(f"{shown}:{line}: this is not {encoding} text; {remedy}") from None


def read_text(path: Path, shown: str, limit: int) -> str:
    return decoded(read_bytes(path, shown, limit), shown)


class Library:
    """Names files relative to `home`, the fish's folder, so that the two can move together."""

    def __init__(self, home: Path) -> None:
        self.home = home.resolve()
        self.working_folder = Path.cwd()  # It is that of whoever reads the messages.

    def path(self, name: str) -> Path:
        require_available([name])
        if name.startswith(BUNDLED):
            return bundled()[name.removeprefix(BUNDLED)]
        return Path(os.path.normpath(self.home / name))

    def shown(self, name: str) -> str:
        if not name.startswith((".", "/")):
            return name
        path = self.path(name)
        return str(
            path.relative_to(self.working_folder) if path.is_relative_to(self.working_folder) else path
        )

    def name_of(self, path: Path) -> str:
        path = path.resolve()
        return f"./{path.relative_to(self.home)}" if path.is_relative_to(self.home) else str(path)

    def find(self, reference: str, folder: Path) -> str:
        """Returns the name of the spec that a path or bundled name stands for."""
        if "\0" in reference or len(reference) > 4000:
            raise UsageError("that is not a file's name")
        if Path(reference).suffix.lower() in _LANGUAGES:
            return self.name_of(folder / reference)
        if reference in bundled():
            return BUNDLED + reference
        beside = [f"./{path.name}" for path in folder.glob("*") if path.suffix in _LANGUAGES]
        hint = (
            did_you_mean(reference, [*bundled(), *beside])
            or "`ifish list` shows those of ifish and of its plug-ins"
        )
        if off := plugins.switched_off():
            hint += f" ({plugins.SWITCH} switches off {', '.join(sorted(off))})"
        raise UsageError(f"'{reference}' is neither a bundled spec nor a .yaml or .hy file; {hint}")

    def read(self, name: str) -> Source:
        path = self.path(name)
        shown = path.name if name.startswith(BUNDLED) else self.shown(name)
        if path.suffix.lower() not in _LANGUAGES or (path.exists() and not path.is_file()):
            raise UsageError(f"{shown} is not a .yaml or .hy file")
        text = read_text(path, shown, MAX_SPEC_BYTES)
        is_third_party = name.startswith(BUNDLED) and _is_third_party(path)
        return Source(name, _LANGUAGES[path.suffix.lower()], text, shown, is_third_party=is_third_party)
