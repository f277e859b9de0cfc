"""Reads the replies of a rule's examples, holds results against them, and writes new examples."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from ..content.media import type_by_ending
from ..content.response import Response
from ..core.errors import UsageError
from ..core.files import write_file
from ..core.values import Json, as_text, brief, canonical, plain
from ..lang.compile.parsing import parse
from ..lang.spec.library import MAX_SPEC_BYTES, read_text
from ..lang.spec.model import YAML, Node, Source

_ONE_LINE = 100
_LONGEST_STEM = 60
_ENVELOPE = {"status", "headers", "body", "file", "json"}
_FILE_NAME = re.compile(r"[\w./ -]+\.(json|jsonl|html?|xml|txt|csv)")
_ENDINGS = {"json": "json", "jsonl": "jsonl", "html": "html", "xml": "xml", "csv": "csv", "text": "txt"}
_TELLING_HEADER = re.compile(
    r"content-type|link|(content-)?location|.*(next|cursor|page|continu|total|count|more).*"
)


def replies_of(example: Node, folder: Path) -> list[Response]:
    written = example["responses"].value or ([example["response"].value] if example["response"] else [])
    return [_reply(reply, folder) for reply in written]


def _reply(written: Json, folder: Path) -> Response:
    if isinstance(written, str) and _FILE_NAME.fullmatch(written):
        written = {"file": written}
    wraps = isinstance(written, dict) and written and written.keys() <= _ENVELOPE
    if not (
        wraps and isinstance(written.get("status", 200), int) and isinstance(written.get("headers", {}), dict)
    ):
        written = {"body": written}
    body = written.get("json", written.get("body", ""))
    if "file" in written:
        path = (folder / str(written["file"])).resolve()
        if not (path.is_relative_to(folder.resolve()) and path.is_file()):
            raise UsageError(f"there is no file '{written['file']}' in or under the spec's folder")
        content = path.read_bytes()
        kind = "application/jsonl" if path.suffix == ".jsonl" else type_by_ending(path.name)
    else:
        content = as_text(body).encode()
        opening = content.lstrip()[:5]
        kind = "text/xml" if opening == b"<?xml" else "text/html" if opening[:1] == b"<" else "text/plain"
        kind = "application/json" if opening[:1] in (b"{", b"[") else f"{kind}; charset=utf-8"
    headers = {"content-type": kind or "text/plain"} | {
        k.lower(): as_text(v) for k, v in written.get("headers", {}).items()
    }
    return Response("", written.get("status", 200), headers, content)


def _fits(found: Json, expected: Json) -> bool:
    if isinstance(found, dict) and isinstance(expected, dict):
        return all(
            name in found and canonical(found[name]) == canonical(value) for name, value in expected.items()
        )
    # YAML makes a number of an id that was meant as text.
    return canonical(found) == canonical(expected) or (
        isinstance(expected, (int, float)) and found == str(expected)
    )


def differences(example: Node, found: Mapping[str, Sequence[Json]], more_is_fine: bool) -> list[str]:
    expect = example["expect"].value
    if expect == {} and not more_is_fine:
        expect = {kind: [] for kind in found}
    said = []
    for kind, values in plain(expect or {}).items():
        wanted = values if isinstance(values, list) else [values]
        got = found.get(kind, [])
        said += [f"missing {kind}: {brief(v, 200)}" for v in wanted if not any(_fits(g, v) for g in got)]
        if not more_is_fine or said:
            said += [
                f"{'now' if more_is_fine else 'unexpected'} {kind}: {brief(g, 200)}"
                for g in got
                if not any(_fits(g, v) for v in wanted)
            ]
    return said


def record(
    rule: Node,
    path: Path,
    value: Json,
    responses: Sequence[Response],
    found: Mapping[str, Json],
    variables: Mapping[str, Json],
) -> list[Path]:
    """Inserts text, so that the file's comments and layout stay. Gives the files that hold the bodies."""
    example, bodies = example_of(rule, path, value, responses, found, variables)
    text = with_example(read_text(path, str(path), MAX_SPEC_BYTES), rule, example)
    save_bodies(bodies)
    write_file(path, text)
    return list(bodies)


def example_of(
    rule: Node,
    path: Path,
    value: Json,
    responses: Sequence[Response],
    found: Mapping[str, Json],
    variables: Mapping[str, Json],
) -> tuple[dict[str, Json], dict[Path, bytes]]:
    """Returns a new example, with the files that it names, which are still to be saved."""
    stem = re.sub(r"\W+", "-", str(rule.path[-1]))[-_LONGEST_STEM:].strip("-")
    bodies: dict[Path, bytes] = {}
    replies = []
    for response in responses:
        names = (
            path.parent / "examples" / f"{stem}-{n}.{_ENDINGS[response.format]}" for n in range(1, 10**6)
        )
        file = next(name for name in names if name not in bodies and not name.exists())
        bodies[file] = response.content
        headers = {
            name: text
            for name, text in response.headers.items()
            if _TELLING_HEADER.fullmatch(name) or name in str(rule.value).lower()
        }
        replies.append({"status": response.status, "headers": headers, "file": f"examples/{file.name}"})
    example = {} if value is None else {"input": value}
    example |= {"vars": dict(variables)} if variables else {}
    example |= {"response": replies[0]} if len(replies) == 1 else {"responses": replies} if replies else {}
    example["expect"] = dict(found)
    return example, bodies


def with_example(text: str, rule: Node, example: Mapping[str, Json]) -> str:
    source = rule.spec.source
    text = _inserted(text, rule, example) if source.language == YAML else _inserted_in_hy(text, rule, example)
    if parse(Source("./recorded", source.language, text, source.file)).problems:
        raise UsageError(f"could not add this to {source.file} as it is laid out: {json.dumps(example)}")
    return text


def save_bodies(bodies: Mapping[Path, bytes]) -> None:
    for file, content in bodies.items():
        file.parent.mkdir(exist_ok=True)
        write_file(file, content)


def _offset(text: str, node: Node) -> int:
    line, column = node.spec.locate(node.path)
    return sum(len(before) + 1 for before in text.split("\n")[: line - 1]) + column - 1


def _flow(value: Json) -> str:
    return re.sub(
        "[\x7f-\x9f\u2028\u2029]", lambda m: f"\\u{ord(m[0]):04x}", json.dumps(value, ensure_ascii=False)
    )


def _lines(key: str, value: Json) -> Iterator[str]:
    """Yields one entry of an example. Long expectations get a line for each value."""
    if key != "expect" or len(_flow(value)) <= _ONE_LINE:
        yield f"{key}: {_flow(value)}"
        return
    yield "expect:"
    for kind, values in value.items():
        if isinstance(values, list) and values:
            yield f"  {_flow(kind)}:"
            yield from (f"    - {_flow(each)}" for each in values)
        else:
            yield f"  {_flow(kind)}: {_flow(values)}"


def _inserted(text: str, rule: Node, example: Mapping[str, Json]) -> str:
    holder = rule["examples"] or rule
    at = _offset(text, holder)
    indent = " " * (holder.spec.locate(holder.path)[1] - 1)
    if text[at] in "[{":
        entry = _flow(example) if text[at] == "[" else f'"examples": [{_flow(example)}]'
        return f"{text[: at + 1]}{entry}, {text[at + 1 :]}"
    inner = indent if holder is not rule else indent + "  "
    item = "- " + f"\n{inner}  ".join(line for key, value in example.items() for line in _lines(key, value))
    if holder is not rule:
        return f"{text[:at]}{item}\n{indent}{text[at:]}"
    block = re.compile(rf".*(?:\n(?:[ ]*\n)*{indent}.*)*").match(text, at)
    end = block.end() if block else at
    return f"{text[:end]}\n{indent}examples:\n{inner}{item}{text[end:]}"


def _inserted_in_hy(text: str, rule: Node, example: Mapping[str, Json]) -> str:
    import hy

    if rule["examples"]:
        at = _offset(text, rule["examples"]) + 1
        return f"{text[:at]}{hy.repr(example)}\n  {text[at:]}"
    head = re.compile(r'\(\S+\s+\S+(\s+\[[^\]]*\])?(\s+"(\\.|[^"\\])*")?').match(text, _offset(text, rule))
    at = head.end() if head else 0
    return f"{text[:at]}\n  :examples [{hy.repr(example)}]{text[at:]}"
