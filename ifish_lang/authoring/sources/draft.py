"""Holds a service that is being written. How it asks is known, and what it finds is not yet."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from ...content.response import Response
from ...core.values import Json


@dataclass
class ServiceDraft:
    """Holds what a source gives. Each parameter of its request is the input, a constant or `secrets.NAME`."""

    keys: dict[str, Json]  # These are the service's keys in a spec, such as `input`, `request` and `auth`.
    input: Json = None  # This is the value that the service is tried on.
    secrets: dict[str, str] = field(default_factory=dict, repr=False)  # The values are never written.
    notes: list[str] = field(default_factory=list)
    replies: list[Response] = field(default_factory=list)  # These answer the first page, in their order.
    paging: list[dict[str, Json]] = field(
        default_factory=list
    )  # These guesses at `paginate` are tried first.
    sample: Response | None = None  # The user has seen this page of the list, which may not be the first.
    form_page: Response | None = None  # The input is sent through a form of this page.

    def with_keys(self, keys: Mapping[str, Json]) -> ServiceDraft:
        """Returns a copy that has these keys too."""
        return replace(self, keys=self.keys | dict(keys))


def spec_of(drafts: Mapping[str, ServiceDraft], **sections: Json) -> dict[str, Json]:
    """Returns the data of a spec that has these services, after those of the other sections that are not empty."""
    services = {name: draft.keys for name, draft in drafts.items()}
    return {name: section for name, section in sections.items() if section} | {"services": services}
