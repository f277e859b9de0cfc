"""`teach`: from a URL and values that can be seen there to a spec with an example."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from os import PathLike
from pathlib import Path
from urllib.parse import urlsplit

from ...content.response import Response
from ...core.errors import UsageError
from ...core.files import replacing
from ...core.values import Json, canonical
from ...lang.compile.outputs import Output, Variables
from ...lang.compile.program import Program
from ...lang.templates.selectors import Reply
from .. import examples
from ..infer.choice import Outputs, Selectors
from ..infer.search import Search
from ..sources.draft import ServiceDraft
from ..sources.fetcher import Fetcher, holding
from ..sources.options import TeachOptions, Values, as_texts
from ..sources.table import draft_for
from ..trial import Outcome
from ..writer import write_yaml
from .pages import find_paging


@dataclass
class Lesson:
    """A taught spec. `text` is its YAML, and `found` what it finds on the `pages` that were read."""

    text: str
    service: str
    found: dict[str, list[Json]]
    pages: int
    notes: list[str]
    _example: Callable[[], Outcome] = field(repr=False)
    _input: Json = field(repr=False)
    _selectors: dict[str, Selectors] = field(repr=False)

    def save(self, path: str | PathLike[str]) -> None:
        """Writes a new file, with the reply as an example in the folder `examples` beside it."""
        file, outcome = Path(path), self._example()
        if file.suffix.lower() not in (".yaml", ".yml"):
            raise UsageError(f"{file} will not do for a spec; give a name that ends in .yaml")
        replies = [response for _, response in outcome.exchanges]
        example, bodies = examples.example_of(
            outcome.definition.node, file, self._input, replies, outcome.found, {}
        )
        try:
            with replacing(file) as draft:
                text = examples.with_example(self.text, outcome.definition.node, example)
                draft.write_text(text, encoding="utf-8")
                file.touch(exist_ok=False)  # This fails if the name is taken, and then nothing is replaced.
            examples.save_bodies(bodies)
        except FileExistsError:
            raise UsageError(f"{file} exists; remove it, or name another file") from None
        except OSError as error:
            raise UsageError(f"cannot write {file}: {error.strerror}") from None


def teach(
    url: str | None = None,
    values: Values | None = None,
    *,
    rows: str | None = None,
    follow: bool | str = False,
    input: tuple[str, str] | str | None = None,
    form: int | None = None,
    curl: str | None = None,
    har: str | PathLike[str] | None = None,
    render: bool = False,
    login: str | None = None,
    user: str | None = None,
    password: str | None = None,
    fish: str | PathLike[str] | None = None,
) -> Lesson:
    """Writes a service for a page or a request. The keywords are the flags of `ifish teach`."""
    input_type, input_value = input if isinstance(input, tuple) else (input, None)
    options = TeachOptions(
        url=url,
        values=as_texts(values),
        rows=rows,
        follow=follow,
        input_type=input_type,
        input_value=input_value,
        form=form,
        curl=curl,
        har=har,
        render=render,
        login=login,
        user=user,
        password=password,
        fish=fish,
    )
    fetcher = Fetcher()
    return Teacher(draft_for(options, fetcher), fetcher).lesson(options.values, rows)


class Teacher:
    def __init__(self, draft: ServiceDraft, fetcher: Fetcher) -> None:
        self._draft = draft
        self._fetcher = fetcher

    def _program(self, name: str, keys: Mapping[str, Json]) -> tuple[str, Program]:
        spec = {"services": {name: self._draft.keys | dict(keys)}}
        return write_yaml(spec), self._fetcher.program(spec)

    def _attempt(
        self, name: str, keys: Mapping[str, Json], replies: Sequence[Response] | None, most: int
    ) -> Outcome:
        with holding(self._draft.secrets):
            return self._fetcher.apply(self._program(name, keys)[1], name, self._draft.input, replies, most)

    def lesson(
        self,
        wanted: Mapping[str, Sequence[str]],
        rows: str | None,
        page_on: bool = True,
    ) -> Lesson:
        if not wanted:
            raise UsageError('give a value that you can see there, as in title="Blue kettle"')
        replies = self._draft.replies
        reply = Reply(replies[-1])
        search = Search(reply)
        outputs = Outputs(search, reply, "render" in self._draft.keys)
        is_list = bool(rows) or any(len(values) > 1 for values in wanted.values())
        gives = rows or next(iter(wanted))
        site = re.sub(r"^www\.|^[\d.:]+$", "", urlsplit(replies[0].url).hostname or "")
        name, keys = f"{site}/{gives}" if site else f"find-{gives}", {}
        keys["output"] = outputs.written(wanted, rows)
        text, program = self._program(name, keys)
        values, pages = _found(program.definitions[name].outputs, reply), 1
        if is_list and page_on:
            paging = find_paging(self._draft, self._fetcher, keys["output"])
            outputs.notes += paging.notes
            if paging.paginate:
                read = [Reply(response) for response in paging.replies if response.status < 300]
                # The next page may show that a field is no number after all.
                outputs = Outputs(search, reply, "render" in self._draft.keys, read[1:])
                keys = {"paginate": paging.paginate, "output": paging.fitted(outputs.written(wanted, rows))}
                values = self._attempt(name, keys, paging.replies, 0).found
                text = self._program(name, keys)[0]
                pages = len(read)
        example = partial(self._attempt, name, keys, replies, 0)
        return Lesson(
            text,
            name,
            values,
            pages,
            self._draft.notes + outputs.notes,
            example,
            self._draft.input,
            outputs.chosen,
        )


def _found(outputs: Sequence[Output], reply: Reply) -> dict[str, list[Json]]:
    """What a run would find in this one reply."""
    scope = Variables()
    scope.reply = reply

    def distinct(output: Output) -> list[Json]:
        values = (
            output.finish(output.transform(match, scope), scope, None, [])
            for match in output.matches(reply, scope)
        )
        return list({canonical(value): value for value in values if value not in (None, "")}.values())

    return {output.type: distinct(output) for output in outputs}
