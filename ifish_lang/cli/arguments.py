"""Makes a command's parser from its operation. Only the parser that is needed is built."""

from __future__ import annotations

import argparse
import re
import sys
from collections.abc import Sequence
from typing import Any, NoReturn

from ..core.errors import did_you_mean
from ..operations import registry
from ..operations.model import Kind, Operation, Parameter
from ..store.db.urls import is_fish_url, without_passwords
from ..version import VERSION

# A fish's URL in one of these was meant for --fish.
_NEVER_A_FISH = ("type", "output", "spec", "specs", "names", "words")


def _refuse(program: str, message: str, words: Sequence[str]) -> NoReturn:
    print(f"{program}: {without_passwords(message, words)}\nSee `{program} --help`.", file=sys.stderr)
    sys.exit(2)


class CommandParser(argparse.ArgumentParser):
    """Parses the arguments of one command. Its errors are short, and show no password."""

    def __init__(self, operation: Operation, words: Sequence[str] = ()) -> None:
        super().__init__(
            f"ifish {operation.command_name}", description=operation.description, allow_abbrev=False
        )
        self._words = words
        for parameter in operation.command_parameters:
            self._add(parameter)

    def error(self, message: str) -> NoReturn:
        _refuse(self.prog, message, self._words)

    def _add(self, parameter: Parameter) -> None:
        settings: dict[str, Any] = {"help": help_of(parameter).replace("%", "%%")}
        if parameter.kind is Kind.FLAG:
            settings["action"] = "store_true"
        else:
            settings |= _value_settings(parameter)
        if parameter.positional:
            self.add_argument(parameter.keyword, nargs=_count_of(parameter), **settings)
            return
        if parameter.many:
            settings["action"] = "append"
        flags = filter(None, (f"--{parameter.name}", parameter.short_flag))
        self.add_argument(*flags, required=parameter.required, **settings)


def help_of(parameter: Parameter) -> str:
    """Returns the description of a parameter, with the default among its choices."""
    if parameter.choices and parameter.default:
        return f"{parameter.description} ({parameter.default})"
    return parameter.description


def _count_of(parameter: Parameter) -> Any:
    """Returns how many words a positional parameter takes, as argparse spells it."""
    if parameter.many:
        return "+" if parameter.required else "*"
    return None if parameter.required else "?"


def _value_settings(parameter: Parameter) -> dict[str, Any]:
    settings = {"metavar": parameter.shown_value, "default": parameter.absent}
    if parameter.choices:
        spellings = {choice.lower(): choice for choice in parameter.allowed}
        settings["choices"] = parameter.allowed
        settings["metavar"] = None
        settings["type"] = lambda word: spellings.get(word.lower(), word)
    elif parameter.kind is Kind.NUMBER:
        settings["type"] = int
    elif parameter.kind is Kind.FLAG_OR_TEXT:
        settings["nargs"] = "?"
        settings["type"] = lambda word: word or True
    elif parameter.kind in (Kind.LIST, Kind.RECORD):
        settings["type"] = lambda word: _json_of(word, parameter)
    return settings


def _json_of(word: str, parameter: Parameter) -> object:
    import json

    try:
        value = json.loads(word)
    except (ValueError, RecursionError):
        value = None
    if not isinstance(value, type(parameter.absent)):
        raise argparse.ArgumentTypeError(f"it must be a {parameter.kind.value}")
    return value


def overview() -> str:
    """Returns the text of `ifish --help`."""
    lines = [
        "usage: ifish COMMAND [ARGUMENTS]",
        "",
        "Chains web services by type, and remembers how it knows each fact.",
    ]
    for group, operations in registry.commands_by_group().items():
        lines += ["", f"{group}:"]
        lines += [f"  {operation.command_name:15} {operation.description}" for operation in operations]
    lines += [
        "",
        "Start with `ifish demo`. `ifish COMMAND --help` has each command's flags, and `ifish --version` the version.",
    ]
    return "\n".join(lines)


def _operation_of(words: list[str]) -> Operation:
    """Returns the operation that the first word names. It exits if the word asks for help or names none."""
    name = words[0] if words else "--help"
    if name in ("help", "--help", "-h", "--version"):
        print(f"ifish {VERSION}" if name == "--version" else overview(), flush=True)
        sys.exit(0)
    if operation := registry.command_named(name):
        return operation
    from ..core.plugins import missing, switched_off

    sentences = [f"there is no command '{name}'.", did_you_mean(name, registry.commands()).capitalize()]
    if switched_off():
        sentences.append(f"({missing('it')})")
    _refuse("ifish", " ".join(filter(None, sentences)), words)


def _with_values_attached(words: list[str], operation: Operation) -> list[str]:
    """Joins each flag that has a pattern to its value, where argparse could not tell which word that is."""
    patterned = {f"--{each.name}": each for each in operation.command_parameters if each.pattern}
    greedy = {f"--{each.name}" for each in operation.command_parameters if each.greedy}
    remaining = list(words)
    attached = []
    while remaining:
        word = remaining.pop(0)
        if parameter := patterned.get(word):
            if remaining and re.search(parameter.pattern or "", remaining[0]):
                word = f"{word}={remaining.pop(0)}"
            elif parameter.kind is Kind.FLAG_OR_TEXT:
                word = f"{word}="
        attached.append(word)
        if word in greedy and len(remaining) > 1 and re.fullmatch(r"\w[\w-]*", remaining[1]):
            remaining.insert(1, word)  # It comes again for the next word.
    return attached


def _has_misplaced_fish(arguments: argparse.Namespace, unknown: list[str]) -> bool:
    words: list[object] = list(unknown)
    for name in _NEVER_A_FISH:
        given = getattr(arguments, name, None)
        words += given if isinstance(given, list) else [given]
    return "fish" in arguments and any(is_fish_url(word) for word in words if isinstance(word, str))


def parse_arguments(words: list[str]) -> tuple[Operation, argparse.Namespace]:
    """Returns the operation that a command line asks for, and its arguments."""
    operation = _operation_of(words)
    parser = CommandParser(operation, words)
    rest = _with_values_attached(words[1:], operation)
    # Intermixed parsing lets flags stand between values, but loses the meaning of `--`.
    parse = parser.parse_known_args if "--" in rest else parser.parse_known_intermixed_args
    arguments, unknown = parse(rest)
    if unknown and unknown[0].startswith("-"):
        from ..core.plugins import missing, switched_off

        flag = unknown[0].partition("=")[0]
        hint = did_you_mean(flag, parser._option_string_actions) or "put quotes around a value with spaces"
        if switched_off():
            hint += f" ({missing(flag)})"
        parser.error(f"unexpected '{unknown[0]}'; {hint}")
    if _has_misplaced_fish(arguments, unknown):
        parser.error("the URL of a fish goes after --fish")
    if unknown:
        parser.error(f"unexpected '{unknown[0]}'; put quotes around a value with spaces")
    arguments.command = operation.command_name
    return operation, arguments
