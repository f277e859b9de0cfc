"""Describes the top-level keys that plug-ins add to a spec. Each holds a table of named entries."""

from __future__ import annotations

from typing import ClassVar

from ..spec.model import Node
from ..spec.schema import Schema
from ..templates.template import Templates


class Entry:
    """Stands for one named entry under a plug-in's key, which a subclass compiles.

    The node has passed the subclass's `schema`, and any part that failed it is None. The subclass reports further
    mistakes with `node.complain`.
    """

    noun: ClassVar[str] = "entry"  # Messages call an entry by this word.
    description: ClassVar[str] = ""  # Editors show this for the key.
    schema: ClassVar[Schema] = {}  # The JSON Schema of one entry. The type "function" allows Hy and Python.

    def __init__(self, name: str, node: Node, templates: Templates) -> None:
        self.name = name
        self.node = node
        self.templates = templates
        self.secrets: set[str] = set()  # `ifish check` lists these.
        self.inputs: list[Node] = []  # `ifish check` warns if nothing gives one of these types.
