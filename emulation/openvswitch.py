"""A private Open vSwitch: its two daemons, its bridges, and its sockets' buffers."""

import os
import re
import select
import socket
import subprocess
import time
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from slicebed.controller.fabric import Cable, Fabric, Port
from slicebed.emulation.commands import load_module, run
from slicebed.emulation.pidfd import copy_descriptor, open_process
from slicebed.emulation.scheduling import Urgency, favour, prioritise
from slicebed.emulation.watchdog import Watchdog
from slicebed.model.errors import SlicebedError
from slicebed.traffic.wire import (
    BUFFER_BYTES,
    SEND_BUFFER_BYTES,
    SO_RCVBUFFORCE,
    SO_SNDBUFFORCE,
    take_drops,
)

_START_SECONDS = 60.0
_LONGEST_COMMAND = 20_000  # Words in one call of ovs-vsctl.
_FEW_PORTS = 64  # With more to poll, the userspace daemon is busy all the time.

_SETTINGS = [
    "other_config:n-handler-threads=1",
    "other_config:n-revalidator-threads=1",
    # The daemon's main thread forwards the packets, so its housekeeping is made rare.
    "other_config:stats-update-interval=3600000",
    "other_config:max-idle=600000",
]
# The userspace datapath allocates and frees 32 buffers for each port that it polls. Left to its
# defaults, the C library would merge that memory and give it back to the kernel each time.
_ALLOCATOR = {
    "GLIBC_TUNABLES": f"glibc.malloc.trim_threshold={1 << 28}:glibc.malloc.top_pad={1 << 24}:"
    "glibc.malloc.tcache_count=512:glibc.malloc.mxfast=0"
}


class OpenVSwitch:
    """The daemons run in the caller's namespaces, and end with them."""

    def __init__(self, folder: Path, watchdog: Watchdog) -> None:
        """Start the daemons. `folder` holds their database, sockets and logs."""
        self._folder, self._watchdog = folder, watchdog
        self._sockets: list[socket.socket] = []
        self._lost = 0
        self.daemons: dict[str, subprocess.Popen[bytes]] = {}
        self.datapath = "kernel" if _has_kernel_datapath() else "userspace"
        database, address = folder / "conf.db", folder / "db.sock"
        run("ovsdb-tool", "create", str(database))
        self._spawn("ovsdb-server", str(database), f"--remote=punix:{address}")
        self._wait_for(address)
        self._watch("ovsdb-server")
        run(
            "ovs-vsctl",
            "--no-wait",
            "--retry",
            "init",
            "--",
            "set",
            "Open_vSwitch",
            ".",
            *_SETTINGS,
        )
        self._spawn("ovs-vswitchd", f"unix:{address}")
        self._watch("ovs-vswitchd")

    def build(self, fabric: Fabric, patched: Collection[Cable], controller: str) -> None:
        """Make the fabric's bridges. The `patched` cables become patch ports; the rest exist."""
        ports: dict[int, list[str]] = {switch.dpid: [] for switch in fabric.switches.values()}
        for cable in fabric.cables:
            for end, peer in ((cable.a, cable.b), (cable.b, cable.a)):
                if end.dpid is not None:
                    ports[end.dpid] += _port_commands(end, peer if cable in patched else None)
        words: list[str] = []
        for switch in fabric.switches.values():
            words += self._bridge_commands(switch.name, switch.dpid, controller)
            words += ports[switch.dpid]
            if len(words) > _LONGEST_COMMAND:
                run("ovs-vsctl", "--no-wait", *words)
                words = []
        failed = run("ovs-vsctl", f"--timeout={_START_SECONDS:.0f}", *words, "--", "comment") + run(
            "ovs-vsctl", "--bare", "--columns=error", "find", "Interface", "error!=[]"
        )
        if failures := [line for line in failed.splitlines() if " " in line]:
            raise SlicebedError(f"Open vSwitch could not make a port: {failures[0]}")
        pid = self.daemons["ovs-vswitchd"].pid
        favour(pid)  # Its other threads hold locks that the forwarding one waits for.
        if self.datapath == "userspace":
            # The daemon sends on all ports through one socket, which it opens for its first frame.
            port = next(iter(fabric.hosts.values())).uplink
            frame = f"in_port=controller packet={'00' * 60} actions=output:{port.number}"
            run("ovs-ofctl", "packet-out", port.device, frame)
            self._sockets = list(_packet_sockets(pid))
            for each in self._sockets:
                each.setsockopt(socket.SOL_SOCKET, SO_RCVBUFFORCE, BUFFER_BYTES)
                each.setsockopt(socket.SOL_SOCKET, SO_SNDBUFFORCE, SEND_BUFFER_BYTES)
            if len(self._sockets) + len(fabric.switches) <= _FEW_PORTS:
                prioritise(pid, Urgency.SWITCH)

    def forgo_snooping(self, fabric: Fabric) -> None:
        """Before `build`, take the names of the sockets for `ovs-ofctl snoop`, so that none opens.

        The userspace daemon would ask each for a caller every time that it wakes for a frame.
        """
        if self.datapath == "userspace":
            for switch in fabric.switches.values():
                (self._folder / f"{switch.name}.snoop").mkdir()

    def take_drops(self) -> int:
        """Return how many frames the daemon was too slow to read, since the last call."""
        if self.datapath == "userspace":
            return sum(map(take_drops, self._sockets))
        # The kernel asks the daemon about the first frames of each flow, through a bounded queue.
        lost = sum(map(int, re.findall(r" lost:(\d+)", run("ovs-dpctl", "show"))))
        drops, self._lost = lost - self._lost, lost
        return drops

    def is_behind(self) -> bool:
        """Whether frames wait for the userspace daemon."""
        waiting = select.poll()
        for each in self._sockets:
            waiting.register(each, select.POLLIN)
        return any(events & select.POLLIN for _, events in waiting.poll(0))

    def discard(self) -> None:
        """Drop the frames that the userspace daemon has yet to read."""
        for each in self._sockets:
            with suppress(OSError):
                while True:
                    each.recv(1, socket.MSG_DONTWAIT)

    def _bridge_commands(self, name: str, dpid: int, controller: str) -> list[str]:
        return [
            *("--", f"--id=@c{dpid}", "create", "Controller", f'target="{controller}"'),
            *("max_backoff=1000", "inactivity_probe=0"),
            *("--", "add-br", name, "--", "set", "Bridge", name, f"controller=@c{dpid}"),
            f"datapath_type={'system' if self.datapath == 'kernel' else 'netdev'}",
            f"other_config:datapath-id={dpid:016x}",
            "other_config:disable-in-band=true",
            "fail_mode=secure",
            "protocols=OpenFlow10,OpenFlow13",  # ovs-ofctl speaks 1.0 unless told otherwise.
        ]

    def _spawn(self, program: str, *arguments: str) -> None:
        with (self._folder / f"{program}.log").open("wb") as log:
            self.daemons[program] = subprocess.Popen(
                [program, *arguments, "--pidfile", "-vsyslog:off", "-vconsole:warn"],
                env=os.environ | _ALLOCATOR,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,  # Ctrl-C is for the run to handle.
            )

    def _watch(self, program: str) -> None:
        self._watchdog.watch(self.daemons[program].pid, lambda: f"the switch daemon {program} died")

    def _wait_for(self, address: Path) -> None:
        deadline = time.monotonic() + _START_SECONDS
        while not address.exists():
            if self.daemons["ovsdb-server"].poll() is not None or time.monotonic() > deadline:
                log = (self._folder / "ovsdb-server.log").read_text(errors="replace").strip()
                raise SlicebedError(f"ovsdb-server did not start: {log[-300:]}")
            time.sleep(0.002)


def _port_commands(end: Port, patched_to: Port | None) -> list[str]:
    words = ["--", "add-port", end.device, end.interface]
    words += ["--", "set", "Interface", end.interface, f"ofport_request={end.number}"]
    if patched_to:
        words += ["type=patch", f"options:peer={patched_to.interface}"]
    return words


def _has_kernel_datapath() -> bool:
    load_module("openvswitch")
    try:
        run("ovs-dpctl", "add-dp", "system@trial")
        run("ovs-dpctl", "del-dp", "system@trial")
    except SlicebedError:
        return False
    return True


def _packet_sockets(pid: int) -> Iterator[socket.socket]:
    """Yield copies of a process's raw sockets, whose buffers it offers no way to enlarge.

    With the default of about fifty large frames, any pause of the daemon would lose packets, and
    the sysctl that sets the default is the whole machine's.
    """
    rows = Path(f"/proc/{pid}/net/packet").read_text().splitlines()[1:]
    names = {f"socket:[{row.split()[-1]}]" for row in rows}
    process = open_process(pid)
    try:
        for link in Path(f"/proc/{pid}/fd").iterdir():
            with suppress(FileNotFoundError):
                if str(link.readlink()) in names:
                    yield socket.socket(fileno=copy_descriptor(process, int(link.name)))
    finally:
        os.close(process)
