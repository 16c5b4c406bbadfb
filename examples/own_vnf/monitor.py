"""A monitor: `--vnf monitor=monitor.py:monitor`. Each VNF has its own copy of `seen`."""

from collections import Counter
from socket import inet_ntoa

PROTOCOLS = {1: "ICMP", 6: "TCP", 17: "UDP"}
seen: Counter[tuple[int, bytes]] = Counter()


def monitor(frame: bytes) -> bytes:
    """Count packets by protocol and destination, and report the 1st, 10th, 100th and so on."""
    protocol, destination = key = frame[23], frame[30:34]
    seen[key] += 1
    if str(seen[key]).rstrip("0") == "1":
        name = PROTOCOLS.get(protocol, protocol)
        print(f"monitor: {name} packet {seen[key]} to {inet_ntoa(destination)}", flush=True)
    return frame
