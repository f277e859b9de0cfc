"""Runs a Ray instance on loopback, as a process. It prints its address, and ends when its input does.

So it cannot outlive its parent, however that dies.
"""

from __future__ import annotations

import importlib
import os
import signal
import sys
import tempfile
import traceback
from typing import Any

SETTINGS = {
    "RAY_USAGE_STATS_ENABLED": "0",
    # Ray then takes loopback for its address, and does not look for a route to a public one.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_enable_metrics_collection": "0",
    "RAY_enable_ray_event": "0",
    "RAY_task_events_report_interval_ms": "0",
    "RAY_worker_niceness": "0",
}
_AGENT = "--dashboard_agent_command"
_STORE_BYTES = 512 * 2**20


def _leave_out_the_dashboard() -> None:
    """Keeps Ray from starting a dashboard process and an agent, for which it has no setting.

    That process is for usage reports, and asks the clouds' metadata addresses where it is.
    """
    from ray._private import node, services

    native: Any = importlib.import_module("ray._raylet")
    start: Any = services.start_ray_process

    def without_agent(command: list[str], *arguments: Any, **options: Any) -> Any:
        """Starts a node without its agent.

        A node requires one, so it gets a process that only waits, and -1 for its ports.
        """
        flags = dict(word.partition("=")[::2] for word in command)
        if _AGENT in flags:
            command = [f"{_AGENT}=sh -c cat" if word.startswith(_AGENT) else word for word in command]
            for port in ("METRICS_AGENT", "METRICS_EXPORT", "DASHBOARD_AGENT_LISTEN"):
                name = getattr(native, f"{port}_PORT_NAME")
                native.persist_port(flags["--session_dir"], flags["--node_id"], name, -1)
        return start(command, *arguments, **options)

    setattr(services, "start_ray_process", without_agent)  # noqa: B010
    for part in ("start_api_server", "start_monitor", "start_log_monitor"):
        setattr(node.Node, part, lambda *_, **__: None)


def serve(cpus: int | None) -> None:
    os.environ.update(SETTINGS)
    import ray
    from ray._private.accelerators import get_all_accelerator_resource_names

    _leave_out_the_dashboard()
    # Stated counts keep Ray from detecting accelerators, for which it would ask a metadata address too.
    accelerators = dict.fromkeys(set(get_all_accelerator_resource_names()) - {"GPU"}, 0.0)
    # Not under TMPDIR, which may be too long for the names of Ray's sockets.
    with tempfile.TemporaryDirectory(prefix="ifish-ray-", dir="/tmp", ignore_cleanup_errors=True) as folder:
        try:
            context: Any = ray.init(
                "local",
                num_cpus=cpus,
                num_gpus=0,
                resources=accelerators,
                object_store_memory=_STORE_BYTES,
                include_dashboard=False,
                log_to_driver=False,
                _node_ip_address="127.0.0.1",
                _temp_dir=folder,
            )
            print(context.address_info["gcs_address"], flush=True)
            sys.stdin.read()
        finally:
            ray.shutdown()


if __name__ == "__main__":
    try:
        serve(int(sys.argv[1]) or None)
    except Exception:
        traceback.print_exc()
    os.killpg(os.getpid(), signal.SIGKILL)  # One of Ray's agents would linger for a minute.
