"""VNF instances that several chains share, each chain within a rate reserved for it."""

from dataclasses import dataclass, replace

from slicebed.model.claims import TOLERANCE
from slicebed.model.errors import InvalidPlacement
from slicebed.model.placement import Placement
from slicebed.model.requests import ChainRequest, Request


@dataclass(frozen=True, slots=True)
class Shared:
    """A running instance. It holds `cpu` of its host, of which its `users` have `reserved` some."""

    name: str
    host: int
    cpu: float
    reserved: float = 0.0
    users: int = 0


def instances_after(
    running: dict[int, Shared], request: Request, placement: Placement, sign: int
) -> dict[int, Shared]:
    """Return the instances of `placement` once it has joined them (+1) or left them (-1).

    Raises `InvalidPlacement` if it cannot join.
    """
    if not placement.instances:
        return {}
    if not isinstance(request, ChainRequest) or len(placement.instances) != len(request.vnfs):
        raise InvalidPlacement("only chains share instances, and then each VNF needs one")
    changed: dict[int, Shared] = {}
    stages = zip(request.vnfs, placement.hosts, placement.rates, placement.instances, strict=True)
    for vnf, host, rate, (number, cpu) in stages:
        old = changed.get(number) or running.get(number) or Shared(vnf.name, host, cpu)
        if (old.name, old.host, old.cpu) != (vnf.name, host, cpu):
            raise InvalidPlacement(f"instance {number} runs with another VNF, server or size")
        reserved = old.reserved + sign * rate / vnf.cpu_pps
        if not reserved <= cpu + TOLERANCE:
            raise InvalidPlacement(
                f"instance {number} of {vnf.name} holds {cpu:.6g} of a CPU, "
                f"and {reserved:.6g} is asked"
            )
        changed[number] = replace(old, reserved=reserved, users=old.users + sign)
    return changed
