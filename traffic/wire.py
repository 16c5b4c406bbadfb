"""Raw sockets on a host's interface: one to send with, and a ring that receives without calls.

The constants and layouts are those of packet(7) and <linux/if_packet.h>.
"""

import ctypes
import mmap
import os
import socket
import struct
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

SO_SNDBUFFORCE = 32
SO_RCVBUFFORCE = 33
BUFFER_BYTES = 32 << 20  # A limit only: memory is taken as frames wait.
SEND_BUFFER_BYTES = 512 << 20  # A frame in a link's queue counts against its sender.

_SO_ATTACH_FILTER = 26
_SOL_PACKET = 263
_PACKET_RX_RING = 5
_PACKET_STATISTICS = 6
_PACKET_VERSION = 10
_PACKET_IGNORE_OUTGOING = 23
_TPACKET_V2 = 1
_TP_STATUS_USER = 1
_SLOT_HEADER = struct.Struct("4xIIH2xII")  # After the status: length, bytes kept, offset, s, ns.
_CLOCKS_VALID_NS = 20_000_000  # The calendar clock may be set at any time.
_SLOT_OVERHEAD = 80  # The kernel's own headers, ahead of the frame.
_BLOCK_BYTES = 1 << 16

# Classic BPF: keep a frame only if it is addressed to someone else, as every tagged frame is.
_TAGGED_ONLY = [
    (0x20, 0, 0, 0xFFFFF004),  # Load the packet type.
    (0x15, 0, 1, socket.PACKET_OTHERHOST),
    (0x06, 0, 0, 0xFFFFFFFF),  # Keep.
    (0x06, 0, 0, 0),  # Discard.
]

_libc = ctypes.CDLL(None, use_errno=True)


class Interface(NamedTuple):
    """A network interface in the namespace of process `pid`."""

    pid: int
    name: str


@contextmanager
def inside(pid: int) -> Iterator[None]:
    """Move this thread into a process's network namespace. Sockets opened there stay there."""
    with (
        Path("/proc/thread-self/ns/net").open("rb") as home,
        Path(f"/proc/{pid}/ns/net").open("rb") as away,
    ):
        os.setns(away.fileno(), os.CLONE_NEWNET)
        try:
            yield
        finally:
            os.setns(home.fileno(), os.CLONE_NEWNET)


def checked(result: int) -> int:
    """Return the result of a C library call, or raise the `OSError` that it stands for."""
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def open_sender(interface: Interface) -> socket.socket:
    """Return a socket that sends whole frames, never blocks and receives nothing."""
    with inside(interface.pid):
        sender = socket.socket(socket.AF_PACKET, socket.SOCK_RAW, 0)
    sender.bind((interface.name, 0))
    sender.setsockopt(socket.SOL_SOCKET, SO_SNDBUFFORCE, SEND_BUFFER_BYTES)
    sender.setblocking(False)
    return sender


def take_drops(packet_socket: socket.socket) -> int:
    """Return how many frames a packet socket had no room for since the last call."""
    _, drops = struct.unpack("II", packet_socket.getsockopt(_SOL_PACKET, _PACKET_STATISTICS, 8))
    return int(drops)


class Ring:
    """Memory into which the kernel writes arriving frames, each with its time of arrival.

    Reading takes no system call, and a reader that wakes late still learns the true times.
    """

    def __init__(
        self, interface: Interface, keep_bytes: int, slots: int, *, everything: bool = False
    ) -> None:
        """Keep the start of each tagged frame that arrives or, with `everything`, of all frames."""
        self._slot_bytes = 1 << (keep_bytes + _SLOT_OVERHEAD - 1).bit_length()
        blocks = -(-slots * self._slot_bytes // _BLOCK_BYTES)
        self._size = blocks * _BLOCK_BYTES
        self._offset = self._boot_ns = self._clocks_read_at = 0
        with inside(interface.pid):
            self.socket = socket.socket(socket.AF_PACKET, socket.SOCK_RAW, 0)
        if not everything:
            self._ignore_untagged()
        self.socket.setsockopt(_SOL_PACKET, _PACKET_VERSION, _TPACKET_V2)
        shape = struct.pack(
            "4I", _BLOCK_BYTES, blocks, self._slot_bytes, self._size // self._slot_bytes
        )
        # This call sleeps for milliseconds. Through ctypes it lets other threads run meanwhile.
        checked(
            _libc.setsockopt(self.socket.fileno(), _SOL_PACKET, _PACKET_RX_RING, shape, len(shape))
        )
        self._memory = mmap.mmap(self.socket.fileno(), self._size)
        self._words = memoryview(self._memory).cast("I")
        self.socket.bind((interface.name, socket.ETH_P_ALL))

    def read(self) -> list[tuple[float, bytes, int]]:
        """Return each waiting frame: arrival (s, monotonic clock), bytes kept, and full length."""
        memory, slot, step, size = self._memory, self._offset, self._slot_bytes, self._size
        words, frames = self._words, []
        for _ in range(size // step):
            if not words[slot // 4] & _TP_STATUS_USER:
                break
            length, kept, start, seconds, nanoseconds = _SLOT_HEADER.unpack_from(memory, slot)
            stamp = seconds * 1_000_000_000 + nanoseconds
            if not 0 <= stamp - self._clocks_read_at < _CLOCKS_VALID_NS:
                self._boot_ns, self._clocks_read_at = _boot_time_ns(), stamp
            start += slot
            frames.append(((stamp - self._boot_ns) * 1e-9, memory[start : start + kept], length))
            # One store hands the slot back. memcpy may write it twice, and on a full ring the
            # second write can erase a new frame, which leaves reader and kernel out of step.
            words[slot // 4] = 0
            slot = (slot + step) % size
        self._offset = slot
        return frames

    def _ignore_untagged(self) -> None:
        code = b"".join(struct.pack("HBBI", *instruction) for instruction in _TAGGED_ONLY)
        buffer = ctypes.create_string_buffer(code)
        program = struct.pack("HP", len(_TAGGED_ONLY), ctypes.addressof(buffer))
        self.socket.setsockopt(socket.SOL_SOCKET, _SO_ATTACH_FILTER, program)
        self.socket.setsockopt(_SOL_PACKET, _PACKET_IGNORE_OUTGOING, 1)


def _boot_time_ns() -> int:
    """The calendar clock, which stamps frames, less the monotonic one, which times all else."""
    best_gap, best = 1 << 62, 0
    for _ in range(3):  # A reading that was interrupted between the clocks is taken again.
        before, calendar, after = time.monotonic_ns(), time.time_ns(), time.monotonic_ns()
        if after - before < best_gap:
            best_gap, best = after - before, calendar - after
        if best_gap < 5_000:
            break
    return best
