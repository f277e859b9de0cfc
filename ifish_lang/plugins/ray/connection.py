"""Connects this process to Ray for the rest of a run."""

from __future__ import annotations

import asyncio
import contextlib
import importlib.util
import logging
import os
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator

from ...core.errors import FishError, UsageError
from .instance import SETTINGS

CONNECT_SECONDS = 5.0
MAX_WORKERS = 1000
_IN_USE = "this process is already connected to Ray; run the fish in one of its own"


class LocalInstance:
    """Runs ray on this machine, in processes that end when this object is closed or its own process dies."""

    def __init__(self, cpus: int | None) -> None:
        environment = {
            name: value for name, value in os.environ.items() if not name.startswith("IFISH_SECRET_")
        }
        self._log = tempfile.TemporaryFile("w+")  # noqa: SIM115
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", f"{__package__}.instance", str(cpus or 0)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            text=True,
            env=environment,
            start_new_session=True,
        )
        assert self._process.stdin and self._process.stdout
        self._input = self._process.stdin
        self._output = self._process.stdout

    def read_address(self) -> str:
        """Blocks until the instance has started, and returns its address."""
        if address := self._output.readline().strip():
            return address
        self._log.seek(0)
        last_line = self._log.read().strip().rpartition("\n")[2]
        raise FishError(f"Ray did not start: {last_line or 'its process has ended'}")

    async def wait_for_address(self) -> str:
        loop = asyncio.get_running_loop()
        has_output = asyncio.Event()
        loop.add_reader(self._output.fileno(), has_output.set)
        try:
            await has_output.wait()
        finally:
            loop.remove_reader(self._output.fileno())
        os.set_blocking(self._output.fileno(), True)  # The loop has turned that off.
        return self.read_address()

    def close(self) -> None:
        """Tells the instance to end, and does not wait for the seconds that this takes."""
        for file in (self._input, self._output, self._log):
            file.close()
        threading.Thread(target=self._process.wait, daemon=True).start()


def _require_an_answer(address: str) -> None:
    """Raises an error if no cluster answers, where Ray itself would go on trying for minutes."""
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
    if "ray" in sys.modules and sys.modules["ray"].is_initialized():
        raise UsageError(_IN_USE)
    if address:
        _require_an_answer(address)


@contextlib.contextmanager
def connected(address: str) -> Iterator[None]:
    """Joins the cluster at the address."""
    _require_an_answer(address)
    os.environ.update(SETTINGS)
    import ray
    from ray._private import ray_constants, utils

    if ray.is_initialized():
        raise UsageError(_IN_USE)
    ray_constants.ENABLE_RAY_CLUSTER = False  # SETTINGS comes too late where Ray was imported before.
    # Ray would publish the command line, which may hold a database's password.
    setattr(utils, "get_entrypoint_name", lambda: "ifish")  # noqa: B010
    try:
        try:
            with _keeping_sigterm():
                ray.init(address, log_to_driver=False, logging_level=logging.ERROR)
        except Exception as error:
            raise FishError(f"cannot join the Ray cluster at {address}: {error}") from None
        yield
    finally:
        ray.shutdown()


@contextlib.contextmanager
def _keeping_sigterm() -> Iterator[None]:
    """Puts back the run's handler of SIGTERM, which Ray replaces."""
    handler = signal.getsignal(signal.SIGTERM)
    try:
        yield
    finally:
        if threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, handler)
