"""Probe frames, built once with Scapy. The source then stamps and sends copies of them."""

from functools import lru_cache

from scapy.layers.inet import IP, UDP
from scapy.layers.l2 import Ether
from scapy.packet import Raw

from slicebed.traffic.probe_format import PAYLOAD_OFFSET, PROBE_MAC

SOURCE_PORT = 50000
DESTINATION_PORT = 50001


def probe_frame(tag: bytes, source_ip: str, destination_ip: str, length: int) -> bytes:
    """Return a frame of `length` bytes with `tag` as its destination address and a zero payload."""
    return tag + _untagged_frame(source_ip, destination_ip, length)[len(tag) :]


@lru_cache(maxsize=4096)
def _untagged_frame(source_ip: str, destination_ip: str, length: int) -> bytes:
    return bytes(
        Ether(src=PROBE_MAC, dst=PROBE_MAC)
        / IP(src=source_ip, dst=destination_ip)
        # The payload changes on the way, so the optional UDP checksum is left out.
        / UDP(sport=SOURCE_PORT, dport=DESTINATION_PORT, chksum=0)
        / Raw(bytes(length - PAYLOAD_OFFSET))
    )
