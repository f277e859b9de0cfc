"""Writes a file beside its place and renames it, so that a kill leaves either the old file or the whole new one."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a draft to write to. It takes the place and the permissions of the file if the block ends well."""
    if path.exists() and not path.is_file():
        # A pipe or a device such as /dev/stdout has no content to lose, and must not be renamed away.
        yield path
        return
    # The file behind a symbolic link is replaced, and the link stays.
    target = path.resolve()
    draft = target.with_name(f".ifish-{secrets.token_hex(4)}{target.suffix}")
    try:
        draft.touch(exist_ok=False)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    try:
        if target.exists():
            shutil.copymode(target, draft)
        yield draft
        with draft.open("rb") as written:
            os.fsync(written.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def write_file(path: Path, content: str | bytes) -> None:
    """Replaces the file with this content, or creates it. Text is written as UTF-8."""
    with replacing(path) as draft:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)
