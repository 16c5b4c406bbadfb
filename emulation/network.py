"""The Mininet network: a namespace for each host, and the cables between hosts and switches.

Mininet runs several programs for each interface, which takes seconds on a fat-tree. Here one call
of `ip` makes them all, and Mininet is told of the result.
"""

import array
import fcntl
import socket
import struct
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from slicebed.controller.addresses import HOST_PREFIX_LENGTH
from slicebed.controller.fabric import Cable, Fabric, Host, Port
from slicebed.emulation.commands import batch
from slicebed.emulation.prerequisites import load_mininet
from slicebed.emulation.watchdog import Watchdog
from slicebed.traffic.wire import Interface, inside

load_mininet()

from mininet.link import Intf, Link  # noqa: E402
from mininet.net import Mininet  # noqa: E402
from mininet.node import Host as MininetHost  # noqa: E402
from mininet.node import OVSSwitch  # noqa: E402

_SIOCETHTOOL = 0x8946
_ETHTOOL_STXCSUM = 0x17


class _MadeInterface(Intf):  # type: ignore[misc]
    """An interface that is set up already."""

    def config(self, **_: object) -> dict[str, object]:
        return {}


class _MadeLink(Link):  # type: ignore[misc]
    """A cable that exists already."""

    @classmethod
    def makeIntfPair(cls, *_: object, **__: object) -> None:
        pass


class _MadeSwitch(OVSSwitch):  # type: ignore[misc]
    """A bridge of the run's own daemon, which is still starting when Mininet would look for it."""

    isSetup = True
    OVSVersion = "2.0"  # Mininet asks only whether it is older than 1.10.


class _WatchedHost(MininetHost):  # type: ignore[misc]
    """A host whose shell, which holds its namespace, is watched. Mininet would wait for ever."""

    def _popen(self, command: list[str], **options: object) -> Any:
        process = super()._popen(command, **options)
        if not self.shell:  # Then this is it.
            self.params["watchdog"].watch(process.pid, lambda: f"the shell of {self.name} died")
        return process


class Network:
    """The hosts and cables of a fabric. They end with the namespaces that they are made in."""

    def __init__(
        self, fabric: Fabric, patched: Collection[Cable], mtu: int, watchdog: Watchdog
    ) -> None:
        """Make every cable a veth pair, but for the `patched` ones."""
        self._fabric = fabric
        _disable_ipv6()
        Mininet.inited = True  # Or it would raise sysctls that belong to the whole machine.
        self.net: Any = Mininet(
            controller=None, switch=_MadeSwitch, link=_MadeLink, intf=_MadeInterface, build=False
        )
        self.interfaces: dict[int, Interface] = {}
        for node, host in fabric.hosts.items():
            address = f"{host.ip}/{HOST_PREFIX_LENGTH}"
            pid = self.net.addHost(host.name, _WatchedHost, ip=address, watchdog=watchdog).pid
            self.interfaces[node] = Interface(pid, host.port.interface)
        for switch in fabric.switches.values():
            self.net.addSwitch(switch.name, dpid=f"{switch.dpid:x}")
        wired = [cable for cable in fabric.cables if cable not in patched]
        batch("ip", [line for cable in wired for line in self._veth_commands(cable, mtu)])
        for cable in fabric.cables:
            a, b = cable.a, cable.b
            self.net.addLink(
                a.device, b.device, a.number, b.number, intfName1=a.interface, intfName2=b.interface
            )
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(self._configure, fabric.hosts.values()))
        self.net.built = True

    def _veth_commands(self, cable: Cable, mtu: int) -> list[str]:
        def describe(end: Port) -> str:
            home = "" if end.dpid is not None else f" netns {self.net[end.device].pid}"
            return f"name {end.interface} mtu {mtu}{home}"

        return [
            f"link add {describe(cable.a)} type veth peer {describe(cable.b)}",
            *(f"link set dev {e.interface} up" for e in (cable.a, cable.b) if e.dpid is not None),
        ]

    def _configure(self, host: Host) -> None:
        pid, name = self.interfaces[host.node]
        with inside(pid):
            _disable_ipv6()
            _disable_offloads(name)
        # Switches never flood, so each host is told all the others' addresses.
        others = (other for other in self._fabric.hosts.values() if other is not host)
        lines = [
            "link set dev lo up",
            f"link set dev {name} address {host.mac} up",
            f"address add {host.ip}/{HOST_PREFIX_LENGTH} dev {name}",
            *(f"neighbour add {o.ip} lladdr {o.mac} dev {name} nud permanent" for o in others),
        ]
        batch("ip", lines, pid)
        interface = self.net[host.name].defaultIntf()
        interface.ip, interface.prefixLen, interface.mac = host.ip, HOST_PREFIX_LENGTH, host.mac


def _disable_ipv6() -> None:
    """Silence neighbour discovery in this thread's network namespace, which owns the setting."""
    setting = Path("/proc/sys/net/ipv6/conf/all/disable_ipv6")
    if setting.exists():
        setting.write_text("1")


def _disable_offloads(name: str) -> None:
    """Have the kernel fill in checksums, and so cut TCP into frames, before a raw socket looks."""
    setting = array.array("I", [_ETHTOOL_STXCSUM, 0])
    with socket.socket() as handle:
        request = struct.pack("16sP16x", name.encode(), setting.buffer_info()[0])
        fcntl.ioctl(handle, _SIOCETHTOOL, request)
