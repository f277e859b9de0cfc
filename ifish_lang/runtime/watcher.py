"""Reloads a spec when its file is saved."""

from __future__ import annotations

import contextlib

from ..core.errors import UsageError
from .runtime import Runtime

Stamp = tuple[int, int, int] | None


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
        """True if a spec was loaded again."""
        runtime, before = self._runtime, self._runtime.build
        for source in [spec.source for spec in runtime.program.specs if spec.source.kind == "file"]:
            stamp = self._stamp(source.name)
            # An editor empties a file before it writes, so a change must stand still for one poll.
            steady, self._seen[source.name] = self._seen.get(source.name) == stamp, stamp
            if self._handled.setdefault(source.name, stamp) != stamp and steady and stamp:
                self._handled[source.name] = stamp
                try:
                    saved = runtime.loader.library.read(source.name)
                    if saved.text != source.text:
                        warnings = runtime.change(edits={source.name: saved.text})
                        runtime.events.send("notice", "\n".join([f"reloaded {saved.file}", *warnings]))
                except UsageError as error:
                    runtime.events.send(
                        "notice", f"{error}\n{source.file} was not reloaded; its last version goes on"
                    )
        return before is not None and runtime.build is not before
