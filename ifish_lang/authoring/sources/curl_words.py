"""Splits a pasted command into words, as bash or Windows' cmd would. It runs nothing and reads no file."""

from __future__ import annotations

import re
from collections.abc import Callable

from ...core.errors import UsageError

# These signs of cmd count only before the first single quote, since bash's quoted text may hold anything.
_CMD = re.compile(r"""[^']*?(?:\s\^"|\s\^\r?\n|"[{\[]+""\w|"\^?%")""")
_BASH_PIECE = re.compile(
    r"""(?P<joint>\\[ \t]*\r?\n|(?<=\s)`[ \t]*\r?\n|(?<=\s)\\(?=\s)|\\\Z)
    |(?P<comment>(?<!\S)\#[^\n]*)
    |(?P<space>\s)
    |'(?P<single>[^']*+)'
    |\$'(?P<ansi>(?:[^'\\]++|\\.)*+)'
    |"(?P<double>(?:[^"\\]++|\\.)*+)"
    |\\(?P<escaped>.)
    |(?P<end>(?<!\S)\d>|[|>;&<])
    |(?P<bare>(?:[^\s'"\\|>;&<$]++|\$(?!'))++)""",
    re.VERBOSE | re.DOTALL,
)
_EXPANSION = re.compile(
    r'\\\r?\n|\\(?P<escaped>[$`"\\])|\$\{?(?P<variable>[A-Za-z_]\w*)\}?|(?P<command>\$\(|`)'
)
_ANSI_ESCAPE = re.compile(
    rb"\\(?:x([0-9a-fA-F]{1,2})|([0-7]{1,3})|([^uU]))|((?:\\u[0-9a-fA-F]{4})+|\\U\w{8})", re.S
)
_ANSI_LETTERS = dict(zip(b"abefnrtv\\'\"?", b"\a\b\x1b\f\n\r\t\v\\'\"?", strict=True))
_CMD_PIECE = re.compile(r'"[^"]*"?|\^\r?\n(?P<line>\r?\n)?|\^(?P<escaped>.)|(?P<end>[|>&<])', re.DOTALL)
_WINDOWS_PIECE = re.compile(r'(?P<slashes>\\*)"|\\+|\s|[^\\"\s]+')
_UNCLOSED = "the command has a quote that is not closed; copy all of it, or pipe it to `--curl -`"


def split_command(command: str, variable: Callable[[str], str]) -> list[str]:
    """Returns the words before any pipe or redirection. `variable` gives the value of a `$NAME`."""
    text = re.sub(r"\A[$>] +", "", command.lstrip("\ufeff").strip())
    return _windows_words(text) if _CMD.match(text) else _bash_words(text, variable)


def _bash_words(text: str, variable: Callable[[str], str]) -> list[str]:
    words: list[list[str]] = [[]]
    position = 0
    while position < len(text):
        piece = _BASH_PIECE.match(text, position)
        if piece is None:
            raise UsageError(_UNCLOSED)
        position = piece.end()
        kind = piece.lastgroup or ""
        if kind == "end":
            _check_end(text[piece.start() :])
            break
        if kind == "space":
            words.append([])
        elif kind == "ansi":
            words[-1].append(_unescaped(piece[kind]))
        elif kind in ("double", "bare"):
            words[-1].append(_expanded(piece[kind], variable))
        elif kind in ("single", "escaped"):
            words[-1].append(piece[kind])
    return ["".join(pieces) for pieces in words if pieces]


def _check_end(rest: str) -> None:
    """Refuses what follows the command, unless it only deals with curl's output."""
    if re.match(r"[;&\s]+curl\b", rest):
        raise UsageError("that is several commands; give one, or save them as a HAR file and use --har")
    if rest.startswith("<"):
        raise UsageError(
            "the command reads its input with `<`, and teach reads no file; put the text in its place"
        )
    if re.match(r"&[^&>]|;\S", rest):
        raise UsageError(
            f"the command has a `{rest[0]}` outside quotes, where it would end; put its URL in quotes"
        )


def _expanded(text: str, variable: Callable[[str], str]) -> str:
    def replace(found: re.Match[str]) -> str:
        if found["command"]:
            raise UsageError(
                "the command runs another with $(…) or `…`, and teach runs none; put the result there"
            )
        return variable(found["variable"]) if found["variable"] else found["escaped"] or ""

    return _EXPANSION.sub(replace, text)


def _unescaped(text: str) -> str:
    """Reads the inside of bash's $'…'."""

    def replace(found: re.Match[bytes]) -> bytes:
        hexadecimal, octal, letter, codes = found.groups()
        if codes:
            halves = codes.decode("unicode-escape", "replace").encode("utf-16", "surrogatepass")
            return halves.decode("utf-16", "replace").encode()
        if letter:
            return bytes([_ANSI_LETTERS[letter[0]]]) if letter[0] in _ANSI_LETTERS else found[0]
        return bytes([int(hexadecimal, 16) if hexadecimal else int(octal, 8) % 256])

    content = _ANSI_ESCAPE.sub(replace, text.encode(errors="replace"))
    # Firefox and Safari write é as \xe9, which is no UTF-8.
    loose = content.decode(errors="surrogateescape")
    return re.sub("[\udc80-\udcff]", lambda byte: chr(ord(byte[0]) - 0xDC00), loose)


def _without_carets(text: str) -> str:
    """Returns the line that cmd hands to a program."""
    pieces = []
    position = 0
    for found in _CMD_PIECE.finditer(text):
        pieces.append(text[position : found.start()])
        position = found.end()
        if found["end"]:
            _check_end(text[found.start() :])
            return "".join(pieces)
        pieces.append(found[0] if found[0].startswith('"') else found["line"] or found["escaped"] or "")
    return "".join(pieces) + text[position:]


def _windows_words(text: str) -> list[str]:
    # Browsers that quote with ^" double every backslash, and not only those before a quote.
    doubles_backslashes = bool(re.search(r'\s\^"', text))
    line = _without_carets(text)
    words: list[list[str]] = [[]]
    is_quoted = False
    closed_at = -1
    for piece in _WINDOWS_PIECE.finditer(line):
        if piece["slashes"] is not None:
            pairs, is_escaped = divmod(len(piece["slashes"]), 2)
            is_doubled = piece.end() == closed_at + 1
            words[-1].append("\\" * pairs + ('"' if is_escaped or is_doubled else ""))
            if not is_escaped:
                closed_at = piece.end() if is_quoted else -1
                is_quoted = not is_quoted
        elif piece[0].isspace() and not is_quoted:
            words.append([])
        else:
            words[-1].append(piece[0].replace("\\\\", "\\") if doubles_backslashes else piece[0])
    if is_quoted:
        raise UsageError(_UNCLOSED)
    return ["".join(pieces) for pieces in words if pieces]
