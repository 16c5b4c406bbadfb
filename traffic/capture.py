"""A capture file for Wireshark, of everything that some hosts send and receive."""

import socket
import time
from pathlib import Path

from scapy.data import DLT_EN10MB
from scapy.utils import RawPcapWriter

from slicebed.traffic.wire import Interface, Ring, take_drops

_READ_EVERY = 0.01  # s


class Capture:
    """Writes whole frames to a pcap file. Its times are those of the wall clock."""

    def __init__(self, interfaces: list[Interface], frame_bytes: int, path: Path) -> None:
        slots = max(512, 4096 // len(interfaces))
        self._rings = [Ring(at, frame_bytes, slots, everything=True) for at in interfaces]
        self._path = path
        self._boot_time = time.time() - time.monotonic()
        self._writer = self._open()

    def restart(self) -> None:
        """Throw away what was captured so far."""
        self.work()
        self._writer.close()
        self._writer = self._open()
        for ring in self._rings:
            take_drops(ring.socket)

    def finish(self) -> int:
        """Close the file, and return how many frames were missed."""
        self.work()
        self._writer.close()
        rings, self._rings = self._rings, []
        return sum(take_drops(ring.socket) for ring in rings)

    def work(self) -> tuple[float, list[socket.socket]]:
        """Write what has been seen. Return when to be called again, and no sockets to watch."""
        for seen, frame, length in sorted(entry for ring in self._rings for entry in ring.read()):
            seconds, microseconds = divmod(int((seen + self._boot_time) * 1e6), 1_000_000)
            self._writer.write_packet(frame, sec=seconds, usec=microseconds, wirelen=length)
        return time.monotonic() + _READ_EVERY, []

    def _open(self) -> RawPcapWriter:
        writer = RawPcapWriter(str(self._path), linktype=DLT_EN10MB, bufsz=1 << 20)
        writer.write_header(None)
        return writer
