"""Replaces the examples of a service that show its old design."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from ...core.errors import FishError
from ...lang.spec.model import Node
from ...store.tables.catalog import Catalog
from .. import examples
from ..drafts import Drafts
from ..trial import attempt
from . import edits
from .cases import Case


def with_new_example(
    drafts: Drafts, spec: str, text: str, name: str, case: Case
) -> tuple[str, dict[Path, bytes]]:
    """Gives the spec's text, and the files of the service's new example if it needs one."""
    loader = drafts.loader
    path = loader.library.path(spec)
    program = drafts.open(spec, text).program()
    node = program.definitions[name].node
    value = case.variables["input"]

    def fails(example: Node) -> bool:
        try:
            replies = examples.replies_of(example, path.parent)
            outcome = attempt(
                loader, program, example["vars"].value or {}, name, example["input"].value, replies
            )
        except FishError:
            return False
        return not example["fails"].value and bool(examples.differences(example, outcome.found, False))

    stale: Sequence[int] = [
        number for number, example in enumerate(node["examples"].each()) if fails(example)
    ]
    if not stale or not isinstance(node["examples"].value, list):
        return text, {}
    variables = Catalog(drafts.db)["vars"]
    responses = [case.new.response]
    found = attempt(loader, program, variables, name, value, responses).found
    example, bodies = examples.example_of(node, path, value, responses, found, variables)
    text = examples.with_example(text, node, example)
    for number in reversed(stale):
        text = edits.without_item(text, node["examples"].path, number + 1)
    return text, bodies
