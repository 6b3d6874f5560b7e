"""Start or join a Ray cluster."""

import contextlib
import logging
import os
import warnings
from collections.abc import Iterator
from typing import Any
from unittest import mock

from flashgym._util.processes import usable_cores
from flashgym.errors import Error, needs_extra

os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
with needs_extra("ray", "Using a cluster"):
    import ray as ray

_LOOPBACK_ONLY = "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"  # when 0, on every system


@contextlib.contextmanager
def staying_local() -> Iterator[None]:
    """Make Ray nodes that are started in this context listen on loopback, and contact no one.

    Ray takes orders from whoever can reach it. And its API server, which is not needed here, asks
    the cloud providers' metadata addresses where it is running, even with usage reporting off.
    """
    with (
        mock.patch.dict(os.environ, {_LOOPBACK_ONLY: "0", "RAY_USAGE_STATS_ENABLED": "0"}),
        mock.patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False),
        mock.patch("ray._private.services.start_api_server", return_value=(None, None)),
    ):
        yield


@contextlib.contextmanager
def connected(address: str) -> Iterator[None]:
    """Join the Ray cluster at `address` for this context.

    "local" starts one on this machine. If the caller has joined a cluster already, that one is
    used, and stays joined.
    """
    if ray.is_initialized():
        yield
        return
    quietly: dict[str, Any] = {"log_to_driver": False, "logging_level": logging.ERROR}
    with contextlib.ExitStack() as stack:
        if address == "local":
            stack.enter_context(staying_local())
            quietly |= {"num_cpus": usable_cores(), "include_dashboard": False}
        try:
            with warnings.catch_warnings(action="ignore"):
                ray.init(address, **quietly)
        except (ConnectionError, ValueError, RuntimeError) as cause:
            reason = str(cause).partition("\n")[0].rstrip(".")
            raise Error(
                f"No Ray cluster can be joined at {address!r}: {reason}. Run this on one of its"
                " nodes, or use --ray local."
            ) from None
        stack.callback(ray.shutdown)
        yield


def cores() -> int:
    """Return the number of CPUs in the cluster."""
    return max(int(ray.cluster_resources().get("CPU", 0)), 1)
