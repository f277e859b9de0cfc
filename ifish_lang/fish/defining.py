"""Defines rules in a fish: from data, from functions, or by teaching."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import astuple
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar, cast

from ..core.infochunk import Infochunk
from ..core.plugins import provided
from ..core.values import Json
from ..store.db.places import home_of
from .base import FishBase

if TYPE_CHECKING:
    from ..authoring.drafts import Draft, Drafts
    from ..authoring.repair.repair import Repair
    from ..authoring.teaching.sample import Sample
    from ..lang.spec.staging import Form


Body = TypeVar("Body", bound=Callable[[Infochunk], Any])


class Defining(FishBase):
    def sample(
        self, url: str | int | None = None, *, input: tuple[str, str] | None = None, **flags: Any
    ) -> Sample:
        """Returns a page to teach a service from, fetched from a URL, or stored under a response's id.

        The flags are those of `teach` that say how to ask: `render`, `form`, `curl`, `har`, `login` and so on.
        """
        from ..authoring.sources.options import TeachOptions
        from ..authoring.teaching.sample import Sample

        stored = self.response(url) if isinstance(url, int) else None
        address = stored.url if stored else cast(str | None, url)
        input_type, input_value = input or (None, None)
        options = TeachOptions(address, input_type=input_type, input_value=input_value, **flags)
        return Sample(self._drafts, options, stored)

    def draft(self, name: str, text: str | None = None) -> Draft:
        """Returns a YAML spec to check, try and save. Without a text, it has that of its file."""
        return self._drafts.open(name, text)

    def repair(self, rule: str | None = None, values: Mapping[str, Json] | None = None) -> Iterator[Repair]:
        """Looks for new selectors for each service, or for one, that has stopped finding what it used to.

        `values` gives for a field a value that the site shows now. An empty text removes the field.
        """
        from ..authoring.repair.repair import repairs
        from ..authoring.sources.options import as_texts

        return repairs(self._drafts, rule, as_texts(values))

    @cached_property
    def _drafts(self) -> Drafts:
        from ..authoring.drafts import Drafts

        return Drafts(self._db, home_of(self._location, self._db), self._send_change)

    def define(self, spec: Mapping[str, Any]) -> None:
        """Loads spec data, in which a function may stand for a template or selector."""
        from ..lang.spec.staging import Form

        forms = []
        for section, content in spec.items():
            has_names = section in ("services", "rules", "types", *provided("spec_keys"))
            if has_names and isinstance(content, Mapping):
                forms += [Form(section, name, entry) for name, entry in content.items()]
            else:
                forms.append(Form(section, None, content))
        self._define(forms, "python", "<python>")

    def rule(
        self, input: str | Sequence[str] = (), *, name: str | None = None, **options: Any
    ) -> Callable[[Body], Body]:
        """Makes a rule of a function that takes a chunk. The options are a spec's keys, with `_` for `-`."""
        from ..lang.spec.staging import Form

        def register(body: Body) -> Body:
            data = {key.rstrip("_").replace("_", "-"): value for key, value in options.items()} | {
                "input": input,
                "run": body,
            }
            code = body.__code__
            form = Form("rules", name or body.__name__, data, [((), code.co_firstlineno, 1, False)])
            self._define([form], "python", code.co_filename)
            return body

        return register

    def setting(self, name: str, function: Callable[..., Any]) -> None:
        """Defines a function that a plug-in lets the user replace for the whole fish."""
        self._extend({"kind": name, "key": "", "function": function})

    def classifier(self, train: Callable[[Any, Any, Any], Any]) -> None:
        """Replaces the SVM of `topics`. From features, labels and weights, `train` gives a function that scores."""
        self._extend({"kind": "classifier", "key": "topics", "function": train})

    def media(self, type: str, handler: Callable[[Any], Any], max_size: str | int = "10MB") -> None:
        """Has crawls read a media type. The handler takes a response, and gives title, text, links and language."""
        self._extend({"kind": "media", "key": type, "function": handler, "max-size": max_size})

    def scheme(self, name: str, handler: Callable[[str], Any]) -> None:
        """Has the fish open URLs of a scheme. The handler takes one, and gives a Response, text or bytes."""
        self._extend({"kind": "scheme", "key": name, "function": handler})

    def _extend(self, extension: dict[str, Any]) -> None:
        from ..lang.spec.staging import Form

        self._define([Form("extensions", None, extension)], "python", "<python>")

    def _define(self, forms: Sequence[Form], kind: str, file: str) -> None:
        from ..lang.spec.model import LIVE
        from ..runtime.definitions import spec_of

        specs = [spec_of(form, kind, file) for form in forms]
        message: Json = {"do": "define", "sources": [astuple(spec.source) for spec in specs]}
        if any(spec.source.language == LIVE for spec in specs):  # No other owner can be given these.
            message = None
            if not self._access.run:
                self._take_over()
        self._warn(self._access.call(lambda runtime: runtime.change(specs), message))
