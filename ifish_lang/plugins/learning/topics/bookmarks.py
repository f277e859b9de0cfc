"""Reads a file of bookmarks as topics."""

from __future__ import annotations

from ....plugin import UsageError
from ....plugin.formats import Listed, SeedReader, Text, Wanted, is_bookmark_file, web_bookmarks


class FolderReader(SeedReader):
    """Makes a topic of each folder that holds web addresses, with those as its examples."""

    types = ("topic",)

    def read_text(self, text: Text, wanted: Wanted) -> Listed | None:
        if not is_bookmark_file(text.opening):
            return None
        examples: dict[str, dict[str, None]] = {}
        for folders, url in web_bookmarks(text.lines().read(), wanted.file):
            steps = [" ".join(folder.replace("/", "-").split()) for folder in folders if folder.strip()]
            if steps:
                examples.setdefault("/".join(steps), {})[url] = None
        if not examples:
            raise UsageError(
                f"{wanted.file} has no bookmarks in folders; put each topic's pages in a folder of its name"
            )
        return Listed([], [({"name": name, "examples": list(urls)}, None) for name, urls in examples.items()])


READER = FolderReader()
