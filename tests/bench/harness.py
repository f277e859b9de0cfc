"""What the benchmarks share: nginx on loopback, and whole processes measured in turn."""

import compileall
import contextlib
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path
from typing import NamedTuple

IFISH = [sys.executable, "-m", "ifish_lang"]
UNLIMITED = ["--max-requests", "none", "--max-depth", "none", "--concurrency", "16", "--per-host", "16"]
RECORD_SPEC = """
types:
  id: {is: integer}
services:
  record:
    input: id
    request: "{{ vars.base }}/{{ input }}.json"
    output:
      - {type: record, fields: {url: "{{ response.url }}", title: name}}
      - {type: id, json: refs}
"""
_CONFIGURATION = """
daemon off; master_process off; pid {scratch}/pid; error_log {scratch}/log;
events {{ worker_connections 1024; }}
http {{
  access_log off; sendfile on; keepalive_requests 1000000;
  client_body_temp_path {scratch}; proxy_temp_path {scratch}; fastcgi_temp_path {scratch};
  uwsgi_temp_path {scratch}; scgi_temp_path {scratch};
  types {{ text/html html; application/json json; }}
  default_type application/octet-stream;
  server {{ listen 127.0.0.1:{port}; root {root}; }}
}}
"""


@contextlib.contextmanager
def nginx(root):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as scratch:
        configuration = Path(scratch, "nginx.conf")
        configuration.write_text(_CONFIGURATION.format(scratch=scratch, port=port, root=Path(root).resolve()))
        program = shutil.which("nginx") or "/usr/sbin/nginx"
        with subprocess.Popen([program, "-e", f"{scratch}/log", "-c", configuration]) as server:
            try:
                while not Path(scratch, "pid").exists():
                    assert server.poll() is None, "nginx did not start"
                    time.sleep(0.05)
                yield f"http://127.0.0.1:{port}"
            finally:
                server.terminate()


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    said: str
    processor: float  # seconds, with those of its children


def _watch_children(pid, peaks, ended):
    while not ended.wait(0.5):
        with contextlib.suppress(OSError, IndexError):
            for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
                peaks[child] = int(Path(f"/proc/{child}/status").read_text().split("VmHWM:")[1].split()[0])


def warm_up():
    """Compiles the checkout as an install would, and fills the cache of compiled Hy."""
    compileall.compile_dir(Path(__file__).parents[2] / "ifish_lang", quiet=1)
    subprocess.run([*IFISH, "check", "web"], check=True, stdout=subprocess.DEVNULL)


def measure(command, output=os.devnull):
    """Wall time and peak memory of a whole process, with the peaks of its children added."""
    with tempfile.TemporaryFile("w+") as said, open(output, "wb") as printed:
        os.sync()  # so that no process waits for what an earlier one wrote
        began = time.perf_counter()
        process = subprocess.Popen(
            list(map(str, command)),
            stdout=printed,
            stderr=said,
            env=os.environ | {"no_proxy": "*"},
        )
        helpers, ended = {}, threading.Event()
        threading.Thread(target=_watch_children, args=(process.pid, helpers, ended), daemon=True).start()
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - began
        ended.set()
        said.seek(0)
        assert status == 0, said.read()
        megabytes = (usage.ru_maxrss + sum(helpers.values())) / 1024
        return Cost(seconds, megabytes, said.read(), usage.ru_utime + usage.ru_stime)


def shown(fish, kind):
    command = [*IFISH, "show", kind, "--fish", str(fish), "--format", "jsonl"]
    return [json.loads(line)["data"] for line in subprocess.check_output(command, text=True).splitlines()]


def write_records(folder, count):
    """Each record names three others, and all can be reached from 0."""
    folder.mkdir()
    for n in range(count):
        record = {"name": f"Record {n}", "refs": [(3 * n + step) % count for step in (1, 2, 3)]}
        (folder / f"{n}.json").write_text(json.dumps(record))
