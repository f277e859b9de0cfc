"""Writes the tables of commands and routes in docs/reference from the declared operations.

Run it after you have changed a declaration: python tests/project/reference_tables.py
"""

import re
from pathlib import Path
from typing import get_origin, is_typeddict

from ifish_lang.cli.arguments import help_of
from ifish_lang.core.files import write_file
from ifish_lang.operations import registry
from ifish_lang.operations.model import Front, Kind

REFERENCE = Path(__file__).parents[2] / "docs/reference"
_MARKED = re.compile(r"(<!-- reference_tables\.py writes the (\w[\w ]*) -->\n).*?(<!-- end -->)", re.S)


def _table(head, rows):
    lines = ["| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |" for row in (head, *rows)]
    lines.insert(1, "|" + "---|" * len(head))
    return "\n".join(lines) + "\n"


def _code(names):
    return ", ".join(f"`{name}`" for name in names)


def _meaning(parameter):
    text = help_of(parameter)
    text = re.sub(r"(?<![\w`])(--[\w-]+(?:=-\w+)?|\*\.fish|postgresql://)", r"`\1`", text)
    if parameter.choices:
        text += f": {_code(parameter.allowed)}"
    if parameter.many and not parameter.positional:
        text += "; may be repeated"
    return text[0].upper() + text[1:]


def _usage(operation):
    words = ["ifish", operation.command_name]
    for parameter in operation.command_parameters:
        if parameter.positional:
            word = f"{parameter.spelling}…" if parameter.many else parameter.spelling
            words.append(word if parameter.required else f"[{word}]")
    return " ".join(words)


def _is_ours(operation):
    """Tells whether an operation comes with ifish, and not from a plug-in that happens to be installed."""
    from ifish_lang.core.plugins import installed

    return operation.plugin not in {plugin.name for plugin in installed() if plugin.package}


def _commands():
    for group, operations in registry.commands_by_group().items():
        yield from ((group, operation) for operation in operations if _is_ours(operation))


def commands():
    rows = [
        (group, f"[`{_usage(operation)}`](#ifish-{operation.command_name})", operation.description)
        for group, operation in _commands()
    ]
    return _table(("Task", "Command", "What it does"), rows)


def flags():
    sections = []
    for _, operation in _commands():
        rows = [
            (_code(filter(None, (parameter.spelling, parameter.short_flag))), _meaning(parameter))
            for parameter in operation.command_parameters
        ]
        sections.append(f"### ifish {operation.command_name}\n\n`{_usage(operation)}`\n")
        sections.append(_table(("Argument or flag", "Meaning"), rows) if rows else "It takes no flags.\n")
    return "\n".join(sections)


def _request_parameter(parameter, operation):
    name = f"`{parameter.request_name}`"
    if parameter.required and parameter.name not in operation.one_of:
        name = f"**{name}**"
    if parameter.many and parameter.kind is Kind.TEXT:
        return f"{name} (JSON list)"
    return name if parameter.kind is Kind.TEXT else f"{name} ({parameter.kind.value})"


def _fields(operation):
    if operation.route.paged and not operation.route.answer:
        return ["rows", "next"]
    result = operation.result_type(Front.ROUTE)
    shape = get_origin(result) or result
    return list(shape.__annotations__) if is_typeddict(shape) else []


def _routes(method):
    rows = [
        (
            f"`{name}`",
            operation.description,
            ", ".join(_request_parameter(each, operation) for each in operation.route_parameters),
            _code(_fields(operation)),
        )
        for name, operation in sorted(registry.routes().items())
        if operation.method == method and _is_ours(operation)
    ]
    return _table(("Route", "What it does", "Parameters", "Fields of the answer"), rows)


_PARTS = {
    "commands": commands,
    "flags": flags,
    "GET routes": lambda: _routes("GET"),
    "POST routes": lambda: _routes("POST"),
}


def current(page):
    """Returns the text of a page with its tables made anew."""
    text = (REFERENCE / page).read_text()
    return _MARKED.sub(lambda marked: f"{marked[1]}\n{_PARTS[marked[2]]()}\n{marked[3]}", text)


if __name__ == "__main__":
    for page in ("commands.md", "api.md"):
        write_file(REFERENCE / page, current(page))
