"""Names for Mininet nodes that are safe in a shell, in the CLI and as interface names."""

from __future__ import annotations

import re
from collections.abc import Sequence

# At most ten characters, so that "NAME-eth0" fits the kernel's fifteen. The closing digit keeps
# names apart from commands: the Mininet CLI replaces every word that names a node by its address.
_SAFE = re.compile(r"gw|gateway|(?=.{2,10}\Z)[A-Za-z][A-Za-z0-9]*[0-9]")
# Commands, and interfaces that some kernels put into every new network namespace.
_TAKEN = frozenset(
    {"python3", "iperf3", "ping4", "ping6", "base64", "bzip2"}
    | {"tunl0", "sit0", "gre0", "gretap0", "erspan0", "ip6tnl0", "ip6gre0"}
)


def _is_safe(name: str) -> bool:
    return _SAFE.fullmatch(name) is not None and name not in _TAKEN


def safe_names(ids: Sequence[str | int]) -> list[str]:
    """Name each node: `h1` and `gw` stay, `7` becomes `n7`, and any other id `n<its index>`."""
    used = {node for node in ids if isinstance(node, str) and _is_safe(node)}
    names = [node if isinstance(node, str) and node in used else "" for node in ids]
    for index, node in enumerate(ids):
        numbered = f"n{node}"
        if not names[index] and str(node).isdigit() and _is_safe(numbered) and numbered not in used:
            names[index] = numbered
            used.add(numbered)
    for index in range(len(ids)):
        number = index
        while not names[index]:
            if f"n{number}" not in used:
                names[index] = f"n{number}"
                used.add(names[index])
            number += len(ids)
    return names
