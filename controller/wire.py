"""The control interface between a run and its app: lines of JSON on a Unix socket."""

from __future__ import annotations

import json
import socket
from typing import Any

# Names the descriptors that the app inherits, as "REQUESTS,EVENTS". The sockets have no address,
# so no other process can reach them.
DESCRIPTORS_VARIABLE = "SLICEBED_CONTROL_DESCRIPTORS"


class Wire:
    """One end of a connection."""

    def __init__(self, connection: socket.socket) -> None:
        self.socket = connection
        self._lines = connection.makefile("rb")

    def send(self, message: object) -> None:
        """Send one message."""
        self.socket.sendall(json.dumps(message).encode() + b"\n")

    def receive(self) -> Any:
        """Wait for one message. Raises `ConnectionError` once the other end is gone."""
        line = self._lines.readline()
        if not line.endswith(b"\n"):
            raise ConnectionError("the other end has closed the connection")
        return json.loads(line)

    def close(self) -> None:
        """Close this end."""
        self._lines.close()
        self.socket.close()
