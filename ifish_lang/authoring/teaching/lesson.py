"""`teach`: from a URL and values that can be seen there to a spec with an example."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from os import PathLike
from pathlib import Path
from urllib.parse import quote, quote_plus, urlsplit

from ...content import urls
from ...content.response import Response
from ...core.errors import Failure, UsageError
from ...core.files import replacing
from ...core.values import Json, as_text, brief, canonical
from ...lang.compile.outputs import Output, Variables
from ...lang.compile.program import Program
from ...lang.spec.model import YAML, Source
from ...lang.templates.selectors import Reply
from ...runtime.loader import Loader
from .. import examples
from ..infer import paging
from ..infer.choice import Outputs, Selectors
from ..infer.search import Search
from ..infer.texts import key
from ..trial import Outcome, attempt
from ..writer import write_yaml

MAX_VALUES, _LONGEST = 100, 10_000
_GUESSES = 5
_HOPS = 12
_NAME = re.compile(r"[^\W\d][\w-]*")
Values = Mapping[str, Json]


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
    url: str,
    values: Values,
    *,
    rows: str | None = None,
    input: tuple[str, str] | None = None,
    render: bool = False,
) -> Lesson:
    """Fetches the URL, and writes a service that finds the values there. Each is a text, or a list of several."""
    teacher = Teacher(url, input, render)
    wanted = checked(values, rows)
    return teacher.lesson(teacher.fetch(), wanted, rows)


def checked(values: Values, rows: str | None) -> dict[str, list[str]]:
    wanted = {
        name: [as_text(each) for each in (value if isinstance(value, list | tuple) else [value])]
        for name, value in values.items()
    }
    if not wanted:
        raise UsageError('give a value that you can see there, as in title="Blue kettle"')
    if sum(map(len, wanted.values())) > MAX_VALUES or any(
        len(v) > _LONGEST for vs in wanted.values() for v in vs
    ):
        raise UsageError(f"teach takes {MAX_VALUES} values at most, each of up to {_LONGEST:,} characters")
    for name in [*wanted, *([] if rows is None else [rows])]:
        if not _NAME.fullmatch(name):
            raise UsageError(f"'{name}' will not do as a name; use letters, digits, - and _")
    for name, texts in wanted.items():
        if not (texts and all(map(key, texts))):
            raise UsageError(f"the value of {name} is empty")
    return wanted


class Teacher:
    def __init__(
        self, url: str, input: tuple[str, str] | None, render: bool, allowed: Sequence[str] = ()
    ) -> None:
        normal = urls.resolve_link(url.strip(), None)
        if not (normal and urls.is_web(normal)):
            raise UsageError(f"'{brief(url)}' is no web address; it must start with http:// or https://")
        self._url, self._value = normal.replace("{", "%7B").replace("}", "%7D"), input and input[1]
        self._loader, self._allowed = Loader(Path.cwd()), allowed
        self._service: dict[str, Json] = {"request": self._url}
        if input:
            self._service = {"input": input[0], "request": _with_input(self._url, *input)}
        self._service |= {"render": True} if render else {}

    def _program(self, name: str, keys: Mapping[str, Json]) -> tuple[str, Program]:
        text = write_yaml({"services": {name: self._service | dict(keys)}})
        return text, self._loader.build([], {}, [Source("./taught.yaml", YAML, text, "taught.yaml")]).program

    def _attempt(
        self, name: str, keys: Mapping[str, Json], replies: Sequence[Response] | None, most: int
    ) -> Outcome:
        program = self._program(name, keys)[1]
        return attempt(self._loader, program, {}, name, self._value, replies, None, self._allowed, most)

    def fetch(self) -> list[Response]:
        """The reply, after any redirects that led to it."""
        outcome = self._attempt("page", {"output": {"type": "page", "value": "."}}, None, _HOPS)
        replies = [response for _, response in outcome.exchanges]
        if outcome.error or not replies or replies[-1].status >= 300:
            raise Failure(
                outcome.error or (replies[-1].summary() if replies else f"{self._url} did not answer")
            )
        return replies

    def lesson(
        self,
        replies: Sequence[Response],
        wanted: Mapping[str, Sequence[str]],
        rows: str | None,
        page_on: bool = True,
    ) -> Lesson:
        reply = Reply(replies[-1])
        search = Search(reply)
        outputs = Outputs(search, reply, "render" in self._service)
        is_list = bool(rows) or any(len(values) > 1 for values in wanted.values())
        gives = rows or next(iter(wanted))
        site = re.sub(r"^www\.|^[\d.:]+$", "", urlsplit(self._url).hostname or "")
        name, keys = f"{site}/{gives}" if site else f"find-{gives}", {}
        keys["output"] = outputs.written(wanted, rows)
        text, program = self._program(name, keys)
        values, pages = _found(program.definitions[name].outputs, reply), 1
        for guess in islice(
            paging.guesses(search, reply, self._value), _GUESSES if is_list and page_on else 0
        ):
            paged = {"paginate": guess, **keys}
            outcome = self._attempt(name, paged, None, 2 * len(replies))
            if _count(outcome.found) > _count(values) and not outcome.error:
                responses = [response for _, response in outcome.exchanges]
                read = [Reply(response) for response in responses if response.status < 300]
                # The next page may show that a field is no number after all.
                outputs = Outputs(search, reply, "render" in self._service, read[1:])
                keys = paged | {"output": outputs.written(wanted, rows)}
                values = (outcome if keys == paged else self._attempt(name, keys, responses, 0)).found
                text = self._program(name, keys)[0]
                pages = len(read)
                break
        example = partial(self._attempt, name, keys, replies, 0)
        return Lesson(text, name, values, pages, outputs.notes, example, self._value, outputs.chosen)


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


def _count(found: Mapping[str, Sequence[Json]]) -> int:
    return sum(map(len, found.values()))


def _with_input(url: str, kind: str, value: str) -> str:
    if not _NAME.fullmatch(kind):
        raise UsageError(f"'{kind}' will not do as a type; use letters, digits, - and _")
    if urls.resolve_link(value, None) == url:
        return "{{ input }}"
    start = url.index("/", url.index("//") + 2)
    spellings = "|".join(map(re.escape, {value, quote(value), quote(value, ""), quote_plus(value)}))
    for edge in (r"(?<=[/=])(?:%s)(?=$|[/?&])", r"(?<![^\W_])(?:%s)(?![^\W_])", r"(?<!\d)(?:%s)(?!\d)"):
        if value and (found := list(re.compile(edge % spellings).finditer(url, start))):
            last = found[-1]
            inserted = "{{ input | path }}" if "/" in last[0] else "{{ input }}"
            return url[: last.start()] + inserted + url[last.end() :]
    raise UsageError(f"'{brief(value)}' is not in the URL's path or query, so it cannot be the input")
