"""The testbed's stages, and its source and sink beside Scapy's `sendp` and `sniff`."""

import math
import os
import socket
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from benchmarks.harness import Row, command_row
from slicebed.api.emulate import emulate
from slicebed.api.place import place
from slicebed.emulation.commands import batch
from slicebed.emulation.emulator import Emulator
from slicebed.emulation.settings import Settings
from slicebed.emulation.vnf import Stage
from slicebed.emulation.vnf_host import VnfHost
from slicebed.model.generate import preset
from slicebed.model.placement import Slice
from slicebed.model.replay import still_present
from slicebed.traffic import source
from slicebed.traffic.frames import probe_frame
from slicebed.traffic.sink import LOG_COLUMNS, Sink
from slicebed.traffic.wire import BUFFER_BYTES, SO_RCVBUFFORCE, Interface

if TYPE_CHECKING:
    from slicebed.emulation.testbed import Testbed

TESTBED = True

_TAG = bytes.fromhex("06ffffffffff")
_FRAME_BYTES = 1400
_BATCH = 2_000  # Frames that a socket's buffer is sure to hold.


def run(scale: int) -> Iterator[Row]:
    k = 4 if scale == 1 else 8
    workload = preset("saddqn-pinned").on(f"fattree:{k}").with_requests(count=30 * scale).draw()
    slices = still_present(workload, place(workload, "bestfit"))
    with Emulator(Settings.of(workload)) as emulator:
        yield Row(f"testbed ready, k = {k}", emulator.ready_seconds)
        yield from emulator.call(_installing, slices)
        yield from emulator.call(_packets, 10_000 * scale)
        started = time.perf_counter()
    yield Row(f"testbed gone, k = {k}", time.perf_counter() - started)

    seconds = 0.3 * scale
    with tempfile.TemporaryDirectory() as folder:
        name = f"the example for {seconds:g} s"
        yield command_row(f"emulate {name}", "emulate", f"--seconds={seconds}", "--out", folder)
        started = time.perf_counter()
        emulate(seconds=seconds, out=Path(folder, "api"))
        yield Row(f"emulate() {name}", time.perf_counter() - started)


def _installing(testbed: Testbed, slices: Sequence[Slice]) -> list[Row]:
    testbed.prepare(slices)
    started = time.perf_counter()
    for held in slices:
        testbed.add([held])
    installed = time.perf_counter()
    for held in slices:
        testbed.remove([held.request.id])
    return [
        Row("install rules and VNFs", installed - started, len(slices), "chain"),
        Row("remove rules and VNFs", time.perf_counter() - installed, len(slices), "chain"),
    ]


def _packets(_: Testbed, count: int) -> list[Row]:
    """The processor time of each part, on a veth pair of its own in the run's namespace."""
    batch("ip", ["link add left up type veth peer right", "link set right up"])
    frame = probe_frame(_TAG, "10.0.0.1", "10.0.0.2", _FRAME_BYTES)
    sink = Sink({0: Interface(os.getpid(), "right")})
    sending, receiving, sent = _against_source(frame, count, sink.work)
    if len(sink.take_log()[0]) != 8 * LOG_COLUMNS * sent:
        raise RuntimeError("the sink missed frames")
    del sink
    sendp, sniff = _scapy(frame, count)
    host = VnfHost(Interface(os.getpid(), "right"), _FRAME_BYTES, {})
    host.configure([Stage(0, 0, "VNF", _TAG, _TAG, False, 1e-9, 0.0, queue_limit=count)])
    _, passing, _ = _against_source(frame, count, host.work)
    return [
        Row("Scapy sendp", sendp, count, "packet"),
        Row("source", sending, sent, "packet", against="Scapy sendp"),
        Row("Scapy sniff", sniff, count, "packet"),
        Row("sink", receiving, sent, "packet", against="Scapy sniff"),
        Row("VNF host", passing, host.take_report().sent, "packet"),
    ]


def _against_source(
    frame: bytes, count: int, receive: Callable[[], object]
) -> tuple[float, float, int]:
    """Send about `count` frames flat out. Return the time to send and to receive, and the count."""
    sender = source.Source()
    sender.start([source.Emission(0, Interface(os.getpid(), "left"), frame, 1e9, 0)], count / 1e9)
    sending = receiving = wake_at = 0.0
    while wake_at < math.inf:
        started = time.thread_time()
        wake_at, _ = sender.work()
        between = time.thread_time()
        receive()
        sending, receiving = sending + between - started, receiving + time.thread_time() - between
    return sending, receiving, len(sender.take_log()) // (8 * source.LOG_COLUMNS)


def _scapy(frame: bytes, count: int) -> tuple[float, float]:
    """Scapy at its best: one ready-made packet, which it neither stamps nor paces."""
    from scapy.all import Ether, conf, sendp, sniff

    conf.ifaces.reload()
    packet, sending, receiving = Ether(frame), 0.0, 0.0
    with conf.L2listen(iface="right") as listener, conf.L2socket(iface="left") as sender:
        listener.ins.setsockopt(socket.SOL_SOCKET, SO_RCVBUFFORCE, BUFFER_BYTES)
        for _ in range(count // _BATCH):
            started = time.thread_time()
            sendp(packet, count=_BATCH, socket=sender, verbose=False)
            between = time.thread_time()
            if len(sniff(opened_socket=listener, count=_BATCH, timeout=60)) < _BATCH:
                raise RuntimeError("sniff missed frames")
            sending += between - started
            receiving += time.thread_time() - between
    return sending, receiving
