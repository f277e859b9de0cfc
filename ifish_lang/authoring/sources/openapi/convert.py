"""Makes a spec of an OpenAPI document's operations."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ....core.errors import UsageError
from ....core.units import counted
from ....lang.spec.library import MAX_SPEC_BYTES
from ....net.middleware.secrets import variable_of
from ...writer import write_yaml
from ..draft import ServiceDraft, spec_of
from .access import Access
from .chains import Chains
from .document import Document, Unsupported
from .names import kebab, prose, unique
from .replies import read_replies
from .services import Service

_FILLER = ("api", "rest", "the", "swagger", "openapi", "open", "web", "service")


@dataclass
class Imported:
    text: str
    notes: list[str]


def convert(document: Document, names: Sequence[str], location: str | None, base: str | None) -> Imported:
    """Turns a document into a spec. `location` is the document's own URL, if it has one."""
    words = [word for word in kebab(document.title).split("-") if word.isalpha() and word not in _FILLER]
    api = "-".join(words[:2]) or "api"
    access = Access(document, api, location, base)
    services = []
    notes = []
    for operation in document.choose(names):
        try:
            services += [
                Service(document, operation, access, reply) for reply in read_replies(document, operation)
            ]
        except Unsupported as reason:
            if names:
                raise UsageError(f"{prose(str(operation))} cannot be imported: {reason}") from None
            notes.append(f"{prose(str(operation))} is left out: {reason}")
    if not services:
        raise UsageError("\n".join(["no operation can be imported", *notes]))

    chains = Chains(document, services)
    drafts: dict[str, ServiceDraft] = {}
    for service in services:
        outputs = chains.outputs(service)
        name = unique(f"{api}/{service.name}", drafts)
        drafts[name] = service.draft().with_keys({"output": outputs if outputs[1:] else outputs[0]})
        notes += [f"{name}: {note}" for note in drafts[name].notes]
        if not service.reads_only:
            notes.append(f"{name} sends {service.operation.method}, which may change things")
    text = write_yaml(
        spec_of(drafts, description=prose(document.title), vars=access.vars, types=chains.types)
    )
    if len(text.encode()) > MAX_SPEC_BYTES:
        raise UsageError(f"the spec would be larger than {MAX_SPEC_BYTES // 2**20} MB; name fewer operations")

    if document.unresolved:
        count = counted(len(document.unresolved), "$ref")
        first = prose(next(iter(document.unresolved)))
        notes.append(f"{count} outside the document or missing from it, and not followed: {first}")
    notes.append(f"{counted(len(services), 'service')} for {', '.join(filter(None, access.origins))}")
    if access.secrets:
        notes.append(f"Secrets: {', '.join(map(variable_of, access.secrets))}")
    return Imported(text, notes)
