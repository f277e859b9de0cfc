"""Declares the parameters that several operations have."""

from __future__ import annotations

from ..model import FORMAT, LIMIT, OUTPUT, VERBATIM, Kind, Parameter, argument

SPECS = argument("specs", "a .yaml or .hy file, or a bundled name", many=True, placeholder="SPEC")
OPTIONAL_SPECS = SPECS._replace(required=False)
VAR = Parameter("var", "set a var", many=True, placeholder="NAME=VALUE")
PORT = Parameter("port", "the page's port (any free one)", Kind.NUMBER, placeholder="N")
VALUE = argument("value", "a chunk's data, or a value in a record", Kind.VALUE, required=False)
ID = Parameter("id", "the chunk's id, as `show` gives it", Kind.NUMBER, placeholder="N")
VALUE_OR_ID = ("value", "id")


def formats(*choices: str) -> Parameter:
    """Returns the flag `--format`, whose default is the first choice."""
    return FORMAT._replace(choices=choices, default=choices[0])


def _sheet_formats() -> list[str]:
    from ...results.formats import export_formats

    return list(dict.fromkeys((*FORMAT.allowed, *export_formats("rows", "tables"))))


# These are the options of a command whose rows may also go to a file.
SHEET_OPTIONS = (
    Parameter("format", "how to write it (by the file's ending, or else table)", choices=_sheet_formats),
    LIMIT,
    VERBATIM,
    OUTPUT,
)
