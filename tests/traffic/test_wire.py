import subprocess
import sys

import pytest

# The sender outranks the reader on one core, so it fills the ring at any point of a read.
FLOOD = """
import os, socket, subprocess, time
from slicebed.traffic.wire import Interface, Ring, take_drops

for command in ("add name va type veth peer name vb", "set dev va up", "set dev vb up"):
    subprocess.run(["ip", "link", *command.split()], check=True)
ring = Ring(Interface(os.getpid(), "vb"), 48, 512)
frame = bytes.fromhex("020101010101 020202020202 88b5") + bytes(50)
sender = socket.socket(socket.AF_PACKET, socket.SOCK_RAW, 0)
sender.bind(("va", 0))
os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
if not (flooder := os.fork()):
    os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(5))
    end = time.monotonic() + 1.5
    while time.monotonic() < end:
        for _ in range(60):
            sender.send(frame)
        time.sleep(1e-5)
    os._exit(0)
while not os.waitpid(flooder, os.WNOHANG)[0]:
    ring.read()
time.sleep(0.05)
ring.read()
sender.send(frame)
time.sleep(0.05)
print(take_drops(ring.socket), len(ring.read()))
"""


@pytest.mark.testbed
def test_a_ring_that_overflowed_stays_in_step_with_the_kernel():
    command = ["unshare", "--net", sys.executable, "-c", FLOOD]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    if "PermissionError" in done.stderr:
        pytest.skip("needs real-time scheduling")
    dropped, read = map(int, done.stdout.split())
    assert dropped > 0
    assert read == 1
