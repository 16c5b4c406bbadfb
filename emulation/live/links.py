"""Taking links down and bringing them back."""

import fcntl
import socket
import struct
import time
from collections.abc import Collection
from typing import TYPE_CHECKING

from slicebed.model.errors import SlicebedError

if TYPE_CHECKING:  # That module needs Mininet.
    from slicebed.emulation.testbed import Testbed

_NOTICE_SECONDS = 30.0
_SIOCGIFFLAGS, _SIOCSIFFLAGS, _IFF_UP = 0x8913, 0x8914, 0x1
_IFREQ = struct.Struct("16sH22x")


class Links:
    """Pulls cables. The controller is not told: it hears of it from the switches."""

    def __init__(self, testbed: Testbed) -> None:
        self._testbed = testbed
        #: When each link was last switched, on the monotonic clock.
        self.changed_at: dict[int, float] = {}

    def switch(self, links: Collection[int], up: bool) -> None:
        """Switch links, given by their positions in the substrate."""
        cables = [cable for cable in self._testbed.fabric.cables if cable.link in links]
        # A host's end stays up and only loses its carrier, or it would forget its neighbours.
        ends = [end for cable in cables for end in (cable.a, cable.b) if end.dpid is not None]
        changing = (link for link in links if (link in self._testbed.controller.links_down) == up)
        self.changed_at |= dict.fromkeys(changing, time.monotonic())
        for end in ends:
            _set_interface(end.interface, up)

    def wait_noticed(self, links: Collection[int], up: bool) -> None:
        """Wait until the controller has heard that these links were switched."""
        deadline = time.monotonic() + _NOTICE_SECONDS
        while any((link in self._testbed.controller.links_down) == up for link in links):
            if time.monotonic() > deadline:
                raise SlicebedError("the switches did not report that a link has changed")
            self._testbed.watchdog.sleep(0.005)

    def restore(self) -> None:
        """Bring all links up."""
        down = self._testbed.controller.links_down | self.changed_at.keys()
        self.switch(down, up=True)
        self.wait_noticed(down, up=True)
        self._testbed.controller.avoid(())


def _set_interface(name: str, up: bool) -> None:
    """Do as `ip link set` does (see netdevice(7)), which under load takes 100 ms to start."""
    with socket.socket() as handle:
        _, flags = _IFREQ.unpack(fcntl.ioctl(handle, _SIOCGIFFLAGS, _IFREQ.pack(name.encode(), 0)))
        flags = flags | _IFF_UP if up else flags & ~_IFF_UP
        fcntl.ioctl(handle, _SIOCSIFFLAGS, _IFREQ.pack(name.encode(), flags))
