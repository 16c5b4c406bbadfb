"""The layout of a probe: a UDP frame that carries its own name and history.

Every process that handles packets imports this, so it needs the standard library alone.
"""

import struct
import zlib
from collections.abc import Iterable

#: Probes have this source address, which no host has. It tells them from any other traffic.
PROBE_MAC = "02:50:52:4f:42:45"
PROBE_MARK = bytes.fromhex(PROBE_MAC.replace(":", ""))

#: The payload starts after the Ethernet, IPv4 and UDP headers.
PAYLOAD_OFFSET = 42
#: Flow number, sequence number, proof of the VNFs passed, and the time (s, monotonic clock) at
#: which the packet would have left its last stop if the machine were infinitely fast.
PAYLOAD = struct.Struct("!IIId")

ETHERNET_HEADER_BYTES = 14
SMALLEST_FRAME_BYTES = 64
LARGEST_FRAME_BYTES = 9000 + ETHERNET_HEADER_BYTES


def is_probe(frame: bytes | bytearray) -> bool:
    """Whether a frame is a whole probe."""
    return frame[6:12] == PROBE_MARK and len(frame) >= PAYLOAD_OFFSET + PAYLOAD.size


def frame_bytes(packet_bits: float) -> int:
    """The length of the frame that stands for a packet. Short ones are padded, as on Ethernet."""
    return max(SMALLEST_FRAME_BYTES, int(-(-packet_bits // 8)))


def extend_proof(proof: int, stamp: bytes) -> int:
    """Add one VNF's stamp to a packet's proof: a checksum of all stamps so far, in order."""
    return zlib.crc32(stamp, proof)


def proof_of(stamps: Iterable[bytes]) -> int:
    """The proof on a packet that passed exactly these VNFs, in this order."""
    return extend_proof(0, b"".join(stamps))
