"""The sink: it logs every probe that reaches a host, with the kernel's time of arrival."""

import socket
import time
from array import array
from concurrent.futures import ThreadPoolExecutor

from slicebed.traffic.probe_format import PAYLOAD, PAYLOAD_OFFSET, SMALLEST_FRAME_BYTES, is_probe
from slicebed.traffic.wire import Interface, Ring, take_drops

#: The columns of the log: flow number, sequence number, proof, ideal and true arrival, and node.
LOG_COLUMNS = 6
_READ_EVERY = 0.01  # s. The kernel keeps the times, so reading late costs no accuracy.
_SLOTS = 8192


class Sink:
    """Receives at any number of hosts."""

    def __init__(self, interfaces: dict[int, Interface]) -> None:
        """Listen on these interfaces, which are given by node."""
        slots = max(2048, _SLOTS // len(interfaces))
        with ThreadPoolExecutor(16) as pool:
            rings = pool.map(lambda at: Ring(at, SMALLEST_FRAME_BYTES, slots), interfaces.values())
            self._rings = dict(zip(interfaces, rings, strict=True))
        self._log = array("d")

    def take_log(self) -> tuple[bytes, int]:
        """Return the rows logged since the last call, as doubles, and how many frames it missed."""
        self.work()
        log, self._log = self._log, array("d")
        return log.tobytes(), sum(take_drops(ring.socket) for ring in self._rings.values())

    def work(self) -> tuple[float, list[socket.socket]]:
        """Log what has arrived. Return when to be called again, and no sockets to watch."""
        for node, ring in self._rings.items():
            for arrival, frame, _ in ring.read():
                if is_probe(frame):
                    self._log.extend((*PAYLOAD.unpack_from(frame, PAYLOAD_OFFSET), arrival, node))
        return time.monotonic() + _READ_EVERY, []
