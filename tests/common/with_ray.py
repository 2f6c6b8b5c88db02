"""Runs the Python command in its arguments against a Ray cluster that stays on loopback."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

with tempfile.TemporaryDirectory() as home:
    # Without this file, Ray asks the metadata addresses of three clouds where it is running.
    Path(home, "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
    os.environ.update(HOME=home, RAY_USAGE_STATS_ENABLED="0")
    # Off, it makes Ray listen on loopback alone. Ray reads it as it is imported.
    os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
    import ray

    cluster = ray.init(
        address="local", num_cpus=2, include_dashboard=False, object_store_memory=1 << 29
    )
    address = cluster.address_info["gcs_address"]
    assert address.startswith("127.0.0.1:"), address
    environment = {**os.environ, "RAY_ADDRESS": address}
    status = subprocess.call([sys.executable, *sys.argv[1:]], env=environment)
    ray.shutdown()
sys.exit(status)
