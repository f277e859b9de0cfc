"""Implements the operations with which the page starts a job: uploads, lists and bundled specs."""

from __future__ import annotations

import filecmp
import re
import shutil
import unicodedata
from itertools import count, islice
from pathlib import Path
from typing import TypedDict

from ..authoring import survey
from ..core.errors import FishError, UsageError, did_you_mean
from ..core.files import replacing
from ..core.goals import Planner
from ..core.plan import TypeGraph
from ..core.units import counted
from ..core.values import Json, as_text, brief
from ..fish import Fish
from ..lang.spec.library import bundled
from ..net.middleware.secrets import placeholder, variable_of
from ..runtime.loader import Loader
from ..runtime.messages import with_wants
from ..seeds.files import read_seeds
from ..seeds.grids import Wanted

UPLOADS = "uploads"  # In a folder of its own, no upload can pass for a file of the fish or for a spec.
_LONGEST_STEM = 50
_ROWS_SHOWN = 5
_DEVICES = re.compile(r"(?i)con|prn|aux|nul|(com|lpt)\d")  # Windows takes these names for no files.


class Upload(TypedDict):
    file: str


class Sheet(TypedDict):
    columns: list[str]
    rows: list[list[str]]
    count: int
    doubt: str | None


class BundledSpec(TypedDict):
    name: str
    description: str


class BundledSpecs(TypedDict):
    specs: list[BundledSpec]


class Offer(TypedDict):
    leads: dict[str, list[str]]  # For each type that can be given, these types can be asked for.
    vars: dict[str, Json]
    unset_secrets: list[str]


def _folder(fish: Fish) -> Path:
    return fish._drafts.loader.library.home / UPLOADS


def safe_name(name: str) -> str:
    """Returns a file's name without its folders, and with only such signs as any system and shell takes."""
    last = re.split(r"[/\\]", unicodedata.normalize("NFC", name))[-1]
    stem, ending = re.fullmatch(r"(?s)(.*?)((?:\.[A-Za-z0-9]{1,10})?)", last).groups()  # type: ignore[union-attr]
    stem = re.sub(r"[^\w.-]+", "-", stem).strip(".-")[:_LONGEST_STEM].strip(".-")
    return f"{'file' if not stem or _DEVICES.fullmatch(stem) else stem}{ending}"


def upload(fish: Fish, name: str, content: Path) -> Upload:
    """Stores the content under a name that no other file has. The same file again keeps its name."""
    if not content.stat().st_size:
        raise UsageError(f"{brief(name)} is empty")
    wanted = _folder(fish) / safe_name(name)
    paths = (wanted.with_stem(f"{wanted.stem}-{number}") if number > 1 else wanted for number in count(1))
    try:
        wanted.parent.mkdir(exist_ok=True)
        path = next(each for each in paths if _is_free_for(each, content))
        if not path.exists():
            with replacing(path, must_be_new=True) as draft:
                shutil.copyfile(content, draft)
    except OSError as error:
        raise FishError(f"cannot write {wanted}: {error.strerror}") from None
    return {"file": path.name}


def _is_free_for(path: Path, content: Path) -> bool:
    return not path.is_symlink() and (not path.exists() or filecmp.cmp(path, content, shallow=False))


def _uploaded(fish: Fish, file: str) -> str:
    """Returns the path of an upload, as short as the working folder allows."""
    path = _folder(fish) / file
    if Path(file).name != file or "\0" in file or not path.is_file():
        raise UsageError(f"no file '{brief(file)}' has been uploaded")
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def sheet(fish: Fish, file: str, encoding: str | None) -> Sheet:
    """Returns the header and the first rows of an uploaded table."""
    _, listed = read_seeds(Wanted("row of any sheet", takes_any_header=True), _uploaded(fish, file), encoding)
    rows = (_cells(listed.columns, value, cells) for value, cells in listed.rows if value is not None)
    first = list(islice(rows, _ROWS_SHOWN))
    return Sheet(
        columns=listed.columns, rows=first, count=len(first) + sum(1 for _ in rows), doubt=listed.doubt
    )


def _cells(columns: list[str], value: Json, cells: list[Json] | None) -> list[str]:
    own = [value.get(name) for name in columns] if isinstance(value, dict) else [value]
    return ["" if cell is None else as_text(cell) for cell in cells or own]


def add_list(
    fish: Fish,
    type: str,
    file: str,
    column: str | None,
    headless: bool,
    encoding: str | None,
    want: list[str],
) -> None:
    """Adds the seeds of an uploaded file. With a column, the file is read as `sheet` has shown it."""
    choices = {"column": column, "takes_any_header": True, "has_header": not headless} if column else {}
    change = fish._change()
    change["lists"] = fish._read_lists(change, [(type.strip(), _uploaded(fish, file))], encoding, **choices)
    unread = [why for *_, rows in change["lists"] for value, _, why in rows if value is None and why]
    fish._send_change(with_wants(change, want, False))
    if unread:
        fish._warn([f"{counted(len(unread), 'record')} of {file} left out: {unread[0]}"])


def bundled_specs(fish: Fish) -> BundledSpecs:
    described = survey.bundled_descriptions().items()
    return {"specs": [BundledSpec(name=name, description=text) for name, text in described]}


def _bundled_only(spec: str | None) -> list[str]:
    """Returns a bundled spec, and refuses any other. A path could name Hy, which the page must not load."""
    if spec is not None and spec not in bundled():
        hint = did_you_mean(spec, bundled()) or f"there are: {', '.join(sorted(bundled()))}"
        raise UsageError(f"'{brief(spec)}' is no bundled spec; {hint}")
    return [spec] if spec else []


def offer(fish: Fish, spec: str | None) -> Offer:
    """Returns what a bundled spec takes and needs, or else the fish's own specs. All of them may lead on from there."""
    program = fish._access.program_after(fish._change(_bundled_only(spec)))
    own = Loader(Path.cwd()).check([spec], {}) if spec else program
    graph = TypeGraph.of(program.rules, program.types.types)
    planner = Planner(graph)
    internal = {name for name, about in program.types.definitions.items() if about.get("internal")}
    # What a service takes is likelier to be at hand than what only a local rule does.
    rules = sorted(own.rules.values(), key=lambda rule: not rule.service)
    taken = [
        kind
        for kind in dict.fromkeys(kind for rule in rules for kind in rule.inputs or ())
        if kind not in internal
    ]
    given = sorted(graph.given_types() - internal)
    return Offer(
        leads={
            kind: [name for name in given if name != kind and planner.leads(kind, name)] for kind in taken
        },
        vars={
            name: value
            for name, value in program.vars.items()
            if name in own.vars and isinstance(value, str | int | float)
        },
        unset_secrets=[variable_of(name) for name in survey.secrets(own) if not placeholder(name)],
    )


def use(fish: Fish, spec: str | None, vars: dict[str, Json]) -> None:
    fish.load(*_bundled_only(spec), vars=vars)
