"""A firewall: `--vnf firewall=firewall.py:firewall`."""

import struct

BLOCKED_PORTS = {23, 445}
IPV4, TCP, UDP = b"\x08\x00", 6, 17


def firewall(frame: bytes) -> bytes | None:
    """Drop TCP and UDP packets for a blocked port, and pass all else."""
    if frame[12:14] == IPV4 and frame[23] in (TCP, UDP):
        fragment_offset = struct.unpack_from("!H", frame, 20)[0] & 0x1FFF
        transport = 14 + 4 * (frame[14] & 0x0F)
        port = int.from_bytes(frame[transport + 2 : transport + 4])
        if fragment_offset == 0 and port in BLOCKED_PORTS:
            return None
    return frame
