"""Fuzzes on a Ray cluster while a worker and then a node are killed, and writes outcome.json.

test_ray.py runs this in new network, process and mount namespaces, so that Ray can reach nothing
but loopback and none of its processes outlives the test.
"""

import json
import os
import secrets
import signal
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

assert [name for _, name in socket.if_nameindex()] == ["lo"] and os.getpid() == 1
subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
subprocess.run(["mount", "-t", "tmpfs", "ray", "/mnt"], check=True)  # short, for Ray's sockets
# Without this file Ray asks the clouds' metadata services where it is, even with reporting off.
Path("/mnt/ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
os.environ.update(
    HOME="/mnt",
    RAY_TMPDIR="/mnt",
    RAY_health_check_initial_delay_ms="0",
    RAY_health_check_period_ms="1000",
    RAY_AUTH_MODE="token",
    RAY_AUTH_TOKEN=secrets.token_hex(32),
    RAY_USAGE_STATS_ENABLED="0",
    RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0",  # take 127.0.0.1, and do not probe for an address
)
NODES = """
import time
from ray.cluster_utils import Cluster

cluster = Cluster()
for cpus in (0, 1, 1):
    cluster.add_node(num_cpus=cpus, node_ip_address="127.0.0.1", include_dashboard=False)
print("address", cluster.address, flush=True)
time.sleep(3600)
"""


def start_cluster():
    """The address of a head and two working nodes, to which the driver's folder looks empty."""
    hide = 'mount -t tmpfs hidden "$PWD" && cd / && exec "$@"'
    command = ["unshare", "--mount", "sh", "-c", hide, "sh", sys.executable, "-c", NODES]
    nodes = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
    return next(line.split()[1] for line in nodes.stdout if line.startswith("address "))


def parent_of(process):
    return int(Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[1])


def searches():
    """(process, its worker, shard) for each search that has begun."""
    for process in Path("/proc").glob("[0-9]*"):
        try:
            words = (process / "cmdline").read_text().split("\0")
            shards = [
                word.removeprefix("--shard=") for word in words if word.startswith("--shard=")
            ]
            if shards and (process / "cwd/shard/run.sqlite").exists():
                yield int(process.name), parent_of(process.name), shards[0]
        except OSError:
            continue


def kill_two(starts, killed):
    while True:
        for process, worker, shard in searches():
            if process not in starts and len(killed) < 2:
                # A worker's parent is its node's raylet.
                victims = [parent_of(worker), worker] if killed else [worker]
                for victim in victims:
                    os.kill(victim, signal.SIGKILL)
                killed.append(shard)
            starts[process] = shard
        time.sleep(0.02)


def main(runs):
    import nnfuzz.ray
    import ray

    starts, killed = {}, []
    threading.Thread(target=kill_two, args=[starts, killed], daemon=True).start()
    flags = {"train": "train.npz", "guide": "kmnc", "runs": runs, "address": start_cluster()}
    flags |= {"against": "other.onnx", "classes": "names.txt", "sample": 300}
    run = nnfuzz.ray.fuzz("lenet.onnx", "seeds.npz", "run", shards=3, **flags)
    outcome = {"run": run.to_dict(), "starts": list(starts.values()), "killed": killed}
    outcome["nodes"] = [node["NodeManagerAddress"] for node in ray.nodes() if node["Alive"]]
    pair = ["other.onnx", "lenet.onnx", "seeds.npz", "check"]
    checked = nnfuzz.ray.check(*pair, shards=2, runs=1000, markdown="check.md", check=False)
    outcome["check"] = checked.to_dict()
    try:
        nnfuzz.ray.fuzz("lenet.onnx", "seeds.npz", "bad", shards=1, mutation="wild", **flags)
    except nnfuzz.InputError as error:
        outcome["error"] = str(error)
    Path("outcome.json").write_text(json.dumps(outcome))


main(int(sys.argv[1]))
