"""Reads a seed file as lines, as rows of cells or as JSON values. None of them is held in memory."""

from __future__ import annotations

import codecs
import csv
import json
from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import IO

from ..core.errors import UsageError
from ..core.values import Json, plain

CHUNK = 2**18
_REMEDY = 'save it as UTF-8 ("CSV UTF-8" in Excel), or name its encoding as in --encoding'


def decoded(content: IO[bytes], file: str, encoding: str) -> Iterator[str]:
    line = 1
    try:
        "".encode(encoding)  # This also refuses a codec that is not for text, such as hex.
        for text in codecs.iterdecode(iter(partial(content.read, CHUNK), b""), encoding):
            if "\0" in text:
                raise UsageError(f"{file} is not {encoding} text; {_REMEDY} utf-16")
            line += text.count("\n")
            yield text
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
        try:
            for cells in csv.reader(lines(), delimiter=separator, skipinitialspace=True):
                typed = "".join(taken)
                has_spaces = typed[0] == " " or f"{separator} " in typed
                yield line, _with_spaces(cells, taken, separator) if has_spaces else cells
                line += len(taken)
                taken.clear()
        except csv.Error as error:
            raise UsageError(f"{self._file}:{line}: {error}; is a quote left open in this row?") from None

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
