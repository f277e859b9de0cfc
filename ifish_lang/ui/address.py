"""Takes the page's port and token before anything slow is imported, so that a failure comes at once."""

from __future__ import annotations

import os
import secrets
import socket

from ..core.errors import UsageError


class Address:
    def __init__(self, port: int) -> None:
        if not 0 <= port < 2**16:
            raise UsageError(f"--port {port} is no port; choose one from 1024 to 65535")
        try:
            self.listener = socket.create_server(("127.0.0.1", port))
        except OSError as error:
            reason = os.strerror(error.errno or 0).lower()
            raise UsageError(f"cannot listen on port {port} ({reason}); choose another --port") from None
        self.token = secrets.token_hex(16)
        self.url = f"http://127.0.0.1:{self.listener.getsockname()[1]}/?token={self.token}"
