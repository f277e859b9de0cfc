"""Finds the plug-ins, and collects what they provide through the hooks.

The base asks for things by name, as in `provided("filters")`, and never learns which plug-in has them.
"""

from __future__ import annotations

import os
import pkgutil
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from importlib import import_module
from typing import Any, NamedTuple

import pluggy

from . import hooks
from .errors import PluginError, UsageError, did_you_mean

GROUP = "ifish"
SWITCH = "IFISH_PLUGINS_OFF"
_BUNDLED = "ifish_lang.plugins"

hookimpl = pluggy.HookimplMarker(GROUP)


class Plugin(NamedTuple):
    name: str
    module: str
    package: str | None = None  # The installed package with its version. A bundled plug-in has none.


@cache
def installed() -> list[Plugin]:
    """Returns the bundled plug-ins and then the others, whether they are switched on or off."""
    folders = import_module(_BUNDLED).__path__
    names = sorted(entry.name for folder in folders for entry in os.scandir(folder) if _is_package(entry))
    return [*(Plugin(name, f"{_BUNDLED}.{name}") for name in names), *_from_entry_points()]


def _is_package(entry: os.DirEntry[str]) -> bool:
    return os.path.isfile(os.path.join(entry.path, "__init__.py"))


def _from_entry_points() -> list[Plugin]:
    # Importing importlib.metadata would add a third to the start of every command, and most users need none of it.
    if not any(f"[{GROUP}]".encode() in text for text in _entry_point_files()):
        return []
    from importlib.metadata import entry_points

    return [
        Plugin(point.name, point.value, f"{point.dist.name} {point.dist.version}")
        for point in sorted(entry_points(group=GROUP), key=lambda point: point.name)
        if point.dist
    ]


def _entry_point_files() -> Iterator[bytes]:
    for folder in filter(os.path.isdir, (folder or "." for folder in sys.path)):
        with suppress(OSError):
            for name in os.listdir(folder):
                path = os.path.join(folder, name, "entry_points.txt")
                if name.endswith("-info") and os.path.isfile(path):
                    with open(path, "rb") as file:
                        yield file.read()


def switched_off() -> set[str]:
    """Returns the names that the user has put in the environment variable, where `all` stands for every one."""
    known = {plugin.name for plugin in installed()}
    names = set(os.environ.get(SWITCH, "").replace(",", " ").split())
    for name in sorted(names - known - {"all"}):
        hint = did_you_mean(name, known) or f"there are: {', '.join(sorted(known))}"
        raise UsageError(f"{SWITCH} names '{name}', which is no plug-in; {hint}")
    return known if "all" in names else names


@cache
def manager() -> pluggy.PluginManager:
    """Returns the registry of the plug-ins that are switched on."""
    registry = pluggy.PluginManager(GROUP)
    registry.add_hookspecs(hooks)
    off = switched_off()
    for plugin in installed():
        if plugin.name not in off:
            with blaming(plugin.name):
                registry.register(pkgutil.resolve_name(plugin.module), plugin.name)
                registry.check_pending()
    return registry


@contextmanager
def blaming(plugin: str, but_for: tuple[type[Exception], ...] = ()) -> Iterator[None]:
    """Turns any error inside into one that names the plug-in, but for those that are not its fault."""
    try:
        yield
    except but_for:
        raise
    except Exception as error:
        raise PluginError(
            f"the plug-in '{plugin}' is broken ({type(error).__name__}: {error}); "
            f"mend or uninstall it, or set {SWITCH}={plugin}"
        ) from error


def _answers(hook: str, shape: Callable[[Any], Any]) -> Iterator[tuple[str, Any]]:
    """Yields each plug-in's name with its answer, and names the plug-in if its hook fails."""
    for implementation in getattr(manager().hook, hook).get_hookimpls():
        with blaming(implementation.plugin_name):
            answer = shape(implementation.function() or ())
        yield implementation.plugin_name, answer


@cache
def spec_folders() -> list[tuple[str, str]]:
    """Returns each folder of specs, after the name of its plug-in."""
    return [(plugin, folder) for plugin, folders in _answers("spec_folders", _paths) for folder in folders]


def _paths(answer: Any) -> list[str]:
    folders = [answer] if isinstance(answer, str | os.PathLike) else answer
    paths = [os.fspath(folder) for folder in folders]
    for path in paths:
        if not os.path.isdir(path):
            raise NotADirectoryError(path)
    return paths


class Provided(Mapping[str, Any]):
    """Holds what all plug-ins give through one hook, by name.

    A value such as "module:name" is imported on first use.
    """

    def __init__(self, hook: str) -> None:
        self.plugin_of: dict[str, str] = {}
        self._values: dict[str, Any] = {}
        self._versions: dict[str, str] = {}
        for plugin, answer in _answers(hook, dict):
            for name, value in answer.items():
                if name in self._values:
                    raise PluginError(
                        f"the plug-ins '{self.plugin_of[name]}' and '{plugin}' both have '{name}' among their "
                        f"{hook.replace('_', ' ')}; name one of them in {SWITCH}"
                    )
                self.plugin_of[name] = plugin
                self._values[name] = value

    def __getitem__(self, name: str) -> Any:
        if isinstance(self._values[name], str):
            with blaming(self.plugin_of[name]):
                self._values[name] = pkgutil.resolve_name(self._values[name])
        return self._values[name]

    def version(self, name: str) -> str:
        """Returns a text that changes with the plug-in's release, its module of hooks, and the value's module."""
        import hashlib

        # It is worked out once, since a file that is edited later is not imported again.
        if name not in self._versions:
            owner = self.plugin_of[name]
            # A plug-in that was registered in this process belongs to no package.
            plugin = next((each for each in installed() if each.name == owner), Plugin(owner, ""))
            digest = hashlib.sha256((plugin.package or "").encode())
            for module in (plugin.module.partition(":")[0], getattr(self[name], "__module__", "")):
                digest.update(_code_of(module))
            self._versions[name] = digest.hexdigest()
        return self._versions[name]

    def __contains__(self, name: object) -> bool:
        return name in self._values

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)


def _code_of(module: str) -> bytes:
    """Returns the file of an imported module, or nothing for one that has no file."""
    path = getattr(sys.modules.get(module), "__file__", None)
    if not (path and os.path.isfile(path)):
        return b""
    with open(path, "rb") as file:
        return file.read()


@cache
def provided(hook: str) -> Provided:
    """Returns what the plug-ins give through a hook that answers with a mapping."""
    return Provided(hook)


def resolved(value: Any) -> Any:
    """Returns the object that a text such as "module:name" stands for. Any other value is returned as it is."""
    return pkgutil.resolve_name(value) if isinstance(value, str) else value


def missing(what: str) -> str:
    """Returns a sentence for something that no plug-in provides, with the likely cause."""
    off = switched_off()
    cause = f"{SWITCH} switches off {', '.join(sorted(off))}" if off else "`ifish list --plugins` lists them"
    return f"no plug-in provides {what}; {cause}"
