"""Writes a file beside its place and renames it, so that a kill leaves either the old file or the whole new one."""

import errno
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

PRIVATE = 0o600
_USUAL = 0o666
_FOLDERS_OF_STREAMS = ("/dev", "/dev/fd", "/proc/self/fd")


@contextmanager
def replacing(path: Path, *, must_be_new: bool = False, mode: int | None = None) -> Iterator[Path]:
    """Yields a draft to write to. It takes the place and the permissions of the file if the block ends well.

    A new file gets the `mode`, or the usual one. It raises PermissionError for a file that is write-protected,
    and FileExistsError for any file if it `must_be_new`.
    """
    _check(path, must_be_new)
    if path.exists() and (not path.is_file() or str(path.parent) in _FOLDERS_OF_STREAMS):
        # A pipe or a device such as /dev/stdout has no content to lose, and must not be renamed away.
        yield path
        return
    # The file behind a symbolic link is replaced, and the link stays.
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".ifish-{secrets.token_hex(4)}.tmp")
    old = target.stat() if target.exists() else None
    mode = old.st_mode & 0o777 if old else mode
    try:
        draft.touch(_USUAL if mode is None else PRIVATE, exist_ok=False)
    except OSError as error:
        raise _error(error.errno or errno.EIO, path) from None
    try:
        yield draft
        with draft.open("rb") as written:
            os.fsync(written.fileno())
        if old:
            with suppress(OSError):  # Only root may give a file to another user.
                os.chown(draft, old.st_uid if os.geteuid() == 0 else -1, old.st_gid)
        if mode is not None:
            with suppress(OSError):  # A memory stick may know no permissions.
                draft.chmod(mode)
        _check(path, must_be_new)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def write_file(path: Path, content: str | bytes, *, must_be_new: bool = False) -> None:
    """Replaces the file with this content, or creates it. Text is written as UTF-8."""
    with replacing(path, must_be_new=must_be_new) as draft:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)


def _check(path: Path, must_be_new: bool) -> None:
    if must_be_new and os.path.lexists(path):
        raise _error(errno.EEXIST, path)
    # A rename would pass over the file's protection, and root would pass over it in any case.
    if path.is_file() and not (os.access(path, os.W_OK) and path.stat().st_mode & 0o222):
        raise _error(errno.EACCES, path)


def _error(code: int, path: Path) -> OSError:
    return OSError(code, os.strerror(code), str(path))
