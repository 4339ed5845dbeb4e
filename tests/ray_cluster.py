"""Fuzzes on a Ray cluster while a worker and then a node are killed, and writes outcome.json.

test_ray.py runs this in new network, process and mount namespaces, so that Ray can reach nothing
but loopback and none of its processes outlives the test. It also ends any wait here that hangs.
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
from contextlib import suppress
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
import signal
from ray.cluster_utils import Cluster

cluster = Cluster()
for cpus in (0, 1, 1):
    cluster.add_node(num_cpus=cpus, node_ip_address="127.0.0.1", include_dashboard=False)
print("address", cluster.address, flush=True)
signal.pause()
"""
STARTS = Path("/mnt/starts")
# The nodes' nnfuzz. It notes each start, and the first two searches go on until they are killed.
WRAPPER = """#!{python}
import os, sys

if sys.argv[1] == "--version":
    os.execv("{programs}/nnfuzz", sys.argv)
flags = dict(word.split("=", 1) for word in sys.argv if "=" in word)
note = f"{{os.getpid()}} {{os.getppid()}} {{flags['--shard']}}\\n"
with open("{starts}", "a") as starts:
    starts.write(note)
if note in open("{starts}").readlines()[:2]:
    sys.argv[sys.argv.index("--runs=" + flags["--runs"])] = "--runs={endless}"
os.execv("{programs}/nnfuzz", sys.argv)
"""


def start_cluster(endless):
    """The address of a head and two working nodes, to which the driver's folder looks empty."""
    names = {"python": sys.executable, "programs": os.environ["NNFUZZ_BIN"], "starts": STARTS}
    Path("/mnt/nnfuzz").write_text(WRAPPER.format(endless=endless, **names))
    Path("/mnt/nnfuzz").chmod(0o755)
    STARTS.touch()
    hide = 'mount -t tmpfs hidden "$PWD" && cd / && exec "$@"'
    command = ["unshare", "--mount", "sh", "-c", hide, "sh", sys.executable, "-c", NODES]
    environment = os.environ | {"NNFUZZ_BIN": "/mnt"}
    nodes = subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True)
    return next(line.split()[1] for line in nodes.stdout if line.startswith("address "))


def parent_of(process):
    return int(Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[1])


def starts():
    """(process, its worker, shard) for each search so far."""
    return [line.split() for line in STARTS.read_text().splitlines()]


def until(event):
    while not event():
        time.sleep(0.05)


def search_under_way(number):
    until(lambda: len(starts()) > number)
    process, worker, shard = starts()[number]
    until(Path(f"/proc/{process}/cwd/shard/run.sqlite").exists)
    return int(worker), shard


def kill_two(killed):
    for number in range(2):
        worker, shard = search_under_way(number)
        killed.append(shard)
        # A worker's parent is its node's raylet.
        for victim in [parent_of(worker), worker] if number else [worker]:
            with suppress(ProcessLookupError):  # a worker may follow its raylet at once
                os.kill(victim, signal.SIGKILL)


def main(runs, endless):
    import nnfuzz.ray
    import ray

    killed, address = [], start_cluster(endless)
    threading.Thread(target=kill_two, args=[killed], daemon=True).start()
    flags = {"train": "train.npz", "guide": "kmnc", "runs": runs, "address": address}
    flags |= {"against": "other.onnx", "classes": "names.txt", "sample": 300}
    run = nnfuzz.ray.fuzz("lenet.onnx", "seeds.npz", "run", shards=3, **flags)
    outcome = {"run": run.to_dict(), "starts": [shard for *_, shard in starts()], "killed": killed}
    # Ray retries a shard as soon as its worker is gone, and misses the node only some checks later.
    until(lambda: not all(node["Alive"] for node in ray.nodes()))
    outcome["nodes"] = [node["NodeManagerAddress"] for node in ray.nodes() if node["Alive"]]
    pair = ["other.onnx", "lenet.onnx", "seeds.npz", "check"]
    checked = nnfuzz.ray.check(*pair, shards=2, runs=1000, markdown="check.md", check=False)
    outcome["check"] = checked.to_dict()
    try:
        nnfuzz.ray.fuzz("lenet.onnx", "seeds.npz", "bad", shards=1, mutation="wild", **flags)
    except nnfuzz.InputError as error:
        outcome["error"] = str(error)
    Path("outcome.json").write_text(json.dumps(outcome))


main(*map(int, sys.argv[1:]))
