"""Reloads a spec when its file is saved."""

from __future__ import annotations

import contextlib

from ..core.errors import UsageError
from ..lang.spec.model import Source
from .runtime import Runtime

Stamp = tuple[int, int, int] | None  # It has a file's time, size and inode, or is None if the file is gone.


class Watcher:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._handled: dict[str, Stamp] = {}
        self._seen: dict[str, Stamp] = {}
        self.poll()

    def _stamp(self, name: str) -> Stamp:
        with contextlib.suppress(OSError):
            status = self._runtime.loader.library.path(name).stat()
            return status.st_mtime_ns, status.st_size, status.st_ino
        return None

    def poll(self) -> bool:
        """Reloads the specs whose files have been saved, and returns whether the program has changed."""
        runtime = self._runtime
        before = runtime.build
        for source in [spec.source for spec in runtime.program.specs if spec.source.kind == "file"]:
            if self._was_saved(source.name):
                self._reload(source)
        return before is not None and runtime.build is not before

    def _was_saved(self, name: str) -> bool:
        """Tells, once for each save, that a file has changed."""
        stamp = self._stamp(name)
        # An editor empties a file before it writes, so a change must stand still for one poll.
        is_steady = self._seen.get(name) == stamp
        self._seen[name] = stamp
        handled = self._handled.setdefault(name, stamp)
        if stamp is None or stamp == handled or not is_steady:
            return False
        self._handled[name] = stamp
        return True

    def _reload(self, source: Source) -> None:
        runtime = self._runtime
        try:
            saved = runtime.loader.library.read(source.name)
            if saved.text != source.text:
                warnings = runtime.change(edits={source.name: saved.text})
                runtime.events.send("notice", "\n".join([f"reloaded {saved.file}", *warnings]))
        except UsageError as error:
            runtime.events.send(
                "notice", f"{error}\n{source.file} was not reloaded; its last version goes on"
            )
