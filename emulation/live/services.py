"""Ordinary traffic through a chain."""

from typing import TYPE_CHECKING

from slicebed.controller.addresses import tag_mac
from slicebed.emulation.commands import run
from slicebed.model.errors import InputError
from slicebed.model.schema import Id

if TYPE_CHECKING:  # That module needs Mininet.
    from slicebed.emulation.testbed import Testbed


def open_service(testbed: Testbed, chain: Id) -> str:
    """Return the address at which programs on the gateway reach the gateway through a chain.

    The gateway is told that the address lives at the tag of the chain's first leg.
    """
    address = testbed.controller.service_address(chain)
    if address is None:
        raise InputError("only chains carry ordinary traffic, on a testbed with veth links")
    pid, device = testbed.interfaces[testbed.settings.substrate.gateway]
    tag = tag_mac(testbed.controller.tags(chain)[0])
    entry = address, "lladdr", tag, "dev", device, "nud", "permanent"
    run("ip", "neighbour", "replace", *entry, pid=pid)
    return address


def close_service(testbed: Testbed, chain: Id) -> None:
    """Undo `open_service` before a chain goes, since its tag will be used again."""
    if address := testbed.controller.service_address(chain):
        pid, device = testbed.interfaces[testbed.settings.substrate.gateway]
        run("ip", "neighbour", "delete", address, "dev", device, pid=pid)
