"""Lets plug-ins take part in reading a file of seeds."""

from __future__ import annotations

from ..core.errors import PluginError
from ..core.plugins import provided
from .grids import Listed, Wanted
from .texts import Text


class SeedReader:
    """Reads files of seeds that the base does not know. A subclass overrides only the methods that it needs."""

    types: tuple[str, ...] | None = None  # If it is set, the reader sees only files of seeds of these types.

    def prepare(self, wanted: Wanted) -> Wanted:
        """Returns what to look for in any file, such as further names by which a table's header is known."""
        return wanted

    def read_text(self, text: Text, wanted: Wanted) -> Listed | None:
        """Returns the seeds of a text file in its own format, or None to leave the file to others."""
        return None

    def refine(self, listed: Listed, wanted: Wanted) -> Listed:
        """Returns the seeds to use in place of those that the base has read from lines, a table or JSON."""
        return listed


def seed_readers() -> list[SeedReader]:
    readers = provided("seed_readers")
    for name, plugin in readers.plugin_of.items():
        if not isinstance(readers[name], SeedReader):
            raise PluginError(
                f"the seed reader '{name}' of the plug-in '{plugin}' is no instance of SeedReader"
            )
    return list(readers.values())
