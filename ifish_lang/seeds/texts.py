"""Reads a seed file as lines, as rows of cells or as JSON values. None of them is held in memory."""

from __future__ import annotations

import codecs
import csv
import json
import re
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice
from typing import IO

from ..core.errors import UsageError
from ..core.values import Json, plain

CHUNK = 2**18
_FENCE = re.compile(r"^[ \t]*`{3,}[ \t\w+-]*$", re.MULTILINE)
_FENCE_WITHIN = 20  # Its first line is among so many.
_REMEDY = 'save it as UTF-8 ("CSV UTF-8" in Excel), or name its encoding as in --encoding'


def decoded(content: IO[bytes], file: str, encoding: str) -> Iterator[str]:
    line = 1
    last = ""
    try:
        "".encode(encoding)  # This also refuses a codec that is not for text, such as hex.
        for text in codecs.iterdecode(iter(partial(content.read, CHUNK), b""), encoding):
            if "\0" in text:
                raise UsageError(f"{file} is not {encoding} text; {_REMEDY} utf-16")
            line += text.count("\n")
            # Each of several files that were joined may begin with a byte order mark.
            yield (last + text).replace("\n\ufeff", "\n")[len(last) :] if "\ufeff" in text else text
            last = text[-1:]
    except LookupError:
        raise UsageError(
            f"there is no encoding '{encoding}'; write one such as cp1252, latin-1 or utf-16"
        ) from None
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError):
            line += error.object.count(b"\n", 0, error.start)
        raise UsageError(f"{file}:{line}: this is not {encoding} text; {_REMEDY} cp1252") from None


class Text:
    """Reads a decoded text file. `opening` has its first lines, and each reading starts at the beginning."""

    def __init__(self, stream: IO[str], file: str) -> None:
        self._stream = stream
        self._file = file
        stream.seek(0)
        self._start = stream.tell() if stream.read(1) == "\ufeff" else 0
        self.opening = "".join(self.lines().readlines(CHUNK))

    def lines(self) -> IO[str]:
        self._stream.seek(self._start)
        return self._stream

    @property
    def is_fenced(self) -> bool:
        """Tells whether it has a Markdown code block, as text from a chat does. One in a quoted cell is data."""
        first_lines = "".join(islice(self.lines(), _FENCE_WITHIN))
        found = _FENCE.search(first_lines)
        return found is not None and first_lines.count('"', 0, found.start()) % 2 == 0

    def unfenced(self) -> Iterator[str]:
        """Yields the lines with a blank one for each fence, so that messages keep the lines' numbers."""
        fences = 0
        for number, line in enumerate(self.lines(), 1):
            if _FENCE.match(line):
                fences += 1
                yield "\n"
            elif fences == 1 or line.isspace():
                yield line
            else:
                raise UsageError(
                    f"{self._file}:{number}: this line is outside the file's first code block (```); "
                    "keep only what stands between the fences"
                )

    def rows(self, separator: str, skipped: int) -> Iterator[tuple[int, list[Json]]]:
        """Returns the cells of each row as they were typed, with the line on which the row begins."""
        stream = self.lines()
        for _ in range(skipped):
            stream.readline()
        taken: list[str] = []

        def lines() -> Iterator[str]:
            for text in stream:
                taken.append(text)
                yield text
            if taken:
                raise UsageError(
                    f"{self._file}:{line}: a quote is left open in this row; close it, or remove it"
                )

        line = skipped + 1
        source = lines()
        reader = csv.reader(source, delimiter=separator, skipinitialspace=True, strict=True)
        try:
            while True:
                try:
                    cells = next(reader)
                except StopIteration:
                    return
                except csv.Error:
                    # This takes the row's further lines.
                    next(csv.reader(chain(taken.copy(), source), delimiter=separator, skipinitialspace=True))
                    cells = _with_stray_quotes("".join(taken), separator)
                else:
                    typed = "".join(taken)
                    if typed[0] == " " or f"{separator} " in typed:
                        cells = _with_spaces(cells, taken, separator)
                yield line, cells
                line += len(taken)
                taken.clear()
        except csv.Error as error:
            raise UsageError(f"{self._file}:{line}: {error}; is a quote left open in this row?") from None

    @property
    def begins_as_json(self) -> bool:
        """Tells whether its first lines are a JSON list or object, and nothing else."""
        opening = self.opening.lstrip()
        if not opening.startswith(("[", "{")):
            return False
        try:
            _, end = json.JSONDecoder().raw_decode(opening)
        except json.JSONDecodeError as error:
            return error.pos == len(opening) > CHUNK // 2  # It goes on after the opening.
        except (ValueError, RecursionError):
            return False
        return not opening[end:].partition("\n")[0].strip()

    def json_values(self) -> Iterator[Json]:
        """Returns one value, or one for each line. The text is read further only while a value is unfinished."""
        stream = self.lines()
        decoder = json.JSONDecoder()
        text = ""
        lines_before = 0
        while True:
            more = stream.readlines(max(CHUNK, 8 * len(text)))
            text = "".join(chain([text], more))
            position = 0
            while (position := json.decoder.WHITESPACE.match(text, position).end()) < len(text):  # type: ignore[attr-defined]
                try:
                    value, position = decoder.raw_decode(text, position)
                except json.JSONDecodeError as error:
                    if more and error.pos == len(text):
                        break
                    raise self._not_json(lines_before + error.lineno, error.msg) from None
                except (ValueError, RecursionError):
                    line = lines_before + text.count("\n", 0, position) + 1
                    raise self._not_json(line, "it nests too deeply, or a number is too long") from None
                yield plain(value)
            if not more:
                return
            lines_before += text.count("\n", 0, position)
            text = text[position:]

    def _not_json(self, line: int, reason: str) -> UsageError:
        return UsageError(f"{self._file}:{line}: this is not JSON: {reason}")


def _with_spaces(cells: list[str], lines: list[str], separator: str) -> list[str]:
    """Gives leading spaces back to the cells without quotes. The reader skips them to find a quote after them."""
    spaced = next(csv.reader(lines, delimiter=separator))
    if len(spaced) != len(cells):
        return cells
    return [typed if typed.lstrip(" ") == cell else cell for typed, cell in zip(spaced, cells, strict=True)]


def _with_stray_quotes(row: str, separator: str) -> list[str]:
    """Reads a row in which text follows a closing quote. Such a cell stays as typed, as in `"Hamlet" revisited`."""
    mark = re.escape(separator)
    cell = re.compile(rf'( *"((?:[^"]|"")*+)")?([^{mark}]*){mark}')
    cells = []
    for in_quotes, content, rest in cell.findall(row.removesuffix("\n") + separator):
        if in_quotes and not rest.strip():
            cells.append(content.replace('""', '"'))
        elif "\n" in in_quotes:  # The rows up to the next quote would vanish into this cell.
            raise csv.Error("a cell runs over several lines, and text follows its closing quote")
        else:
            cells.append(in_quotes + rest)
    return cells
