"""Bringing up switches, hosts and the controller, in the order that lets them overlap."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from slicebed.controller.client import Controller
from slicebed.controller.fabric import Cable, Fabric
from slicebed.emulation.network import Network
from slicebed.emulation.openvswitch import OpenVSwitch
from slicebed.emulation.settings import Settings
from slicebed.emulation.shaping import Shapers, shaped_links
from slicebed.emulation.watchdog import Watchdog
from slicebed.traffic.probe_format import ETHERNET_HEADER_BYTES


class Infrastructure:
    """An empty network in which every host reaches every other. It ends with its namespaces."""

    def __init__(self, settings: Settings, folder: Path, watchdog: Watchdog) -> None:
        self.fabric = fabric = Fabric.of(settings.substrate, settings.kind)
        self.controller = Controller(fabric, folder, settings.ryu_manager)
        self.controller.start()
        patched = _patched_cables(settings, fabric)
        with ThreadPoolExecutor(1) as pool:
            starting = pool.submit(OpenVSwitch, folder, watchdog)
            mtu = settings.frame_bytes - ETHERNET_HEADER_BYTES
            self.network = Network(fabric, patched, mtu, watchdog)
        self.switches = starting.result()
        self.controller.wait_listening()
        if not settings.veth:
            self.switches.forgo_snooping(fabric)
        self.switches.build(fabric, patched, self.controller.target)
        # Open vSwitch clears a port's queueing when it takes the port over, so this comes after.
        self.shapers = Shapers(settings, fabric, self.network.interfaces)
        self.controller.wait_ready()


def _patched_cables(settings: Settings, fabric: Fabric) -> set[Cable]:
    """The cables that can be patch ports, which cost a packet nothing to cross."""
    wired = shaped_links(settings) | settings.wired
    return {
        cable
        for cable in fabric.cables
        if not (settings.veth or cable.link in wired or None in (cable.a.dpid, cable.b.dpid))
    }
