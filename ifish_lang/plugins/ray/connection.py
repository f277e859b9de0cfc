"""Connects this process to Ray for the length of a run."""

from __future__ import annotations

import contextlib
import importlib.util
import logging
import os
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator

from ...core.errors import FishError, UsageError
from .instance import SETTINGS

CONNECT_SECONDS = 5.0
MAX_WORKERS = 1000


@contextlib.contextmanager
def local_instance(cpus: int | None) -> Iterator[str]:
    """Gives its address."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("IFISH_SECRET_")}
    command = [sys.executable, "-P", "-m", f"{__package__}.instance", str(cpus or 0)]
    pipe = subprocess.PIPE
    with (
        tempfile.TemporaryFile("w+") as log,
        subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=log, text=True, env=environment, start_new_session=True
        ) as process,
    ):
        assert process.stdout
        if not (address := process.stdout.readline().strip()):
            log.seek(0)
            raise FishError(f"Ray did not start: {log.read().strip().rpartition(chr(10))[2]}")
        yield address


def _require_an_answer(address: str) -> None:
    """Where there is no cluster, Ray itself would go on trying for minutes."""
    host, _, port = address.rpartition(":")
    if not (host and port.isdecimal() and int(port) < 65536) or "/" in host:
        raise UsageError(f"'{address}' is not the address of a Ray cluster; write its head's HOST:PORT")
    try:
        with socket.create_connection((host.strip("[]"), int(port)), CONNECT_SECONDS) as connection:
            connection.sendall(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n")
            if connection.recv(9).startswith(b"HTTP/"):
                raise FishError(f"{address} is a web server; give the port of Ray's head, usually 6379")
    except (OSError, UnicodeError) as error:
        reason = getattr(error, "strerror", None) or error
        raise FishError(f"no Ray cluster answers at {address}: {reason}") from None


def validate_options(address: str | None, workers: int | None) -> None:
    """Raises an error if a run on Ray cannot work with these options."""
    if workers is not None and not (isinstance(workers, int) and 0 < workers <= MAX_WORKERS):
        raise UsageError(f"--workers takes a number from 1 to {MAX_WORKERS}, not {workers}")
    if importlib.util.find_spec("ray") is None:
        raise UsageError("--ray needs Ray; run `pip install '.[ray]'` in the clone")
    if address:
        _require_an_answer(address)


@contextlib.contextmanager
def connected(address: str | None, workers: int | None) -> Iterator[None]:
    """Connects to the cluster at the address, or else to an instance of its own."""
    with contextlib.ExitStack() as stack:
        address = address or stack.enter_context(local_instance(workers))
        _require_an_answer(address)
        os.environ.update(SETTINGS)
        import ray
        from ray._private import ray_constants, utils

        if ray.is_initialized():
            raise UsageError("this process is already connected to Ray; run the fish in one of its own")
        ray_constants.ENABLE_RAY_CLUSTER = False  # as in SETTINGS, where Ray was imported before
        # Ray would publish the command line, which may hold a database's password.
        setattr(utils, "get_entrypoint_name", lambda: "ifish")  # noqa: B010
        stack.callback(ray.shutdown)
        try:
            ray.init(address, log_to_driver=False, logging_level=logging.ERROR)
        except Exception as error:
            raise FishError(f"cannot join the Ray cluster at {address}: {error}") from None
        yield
