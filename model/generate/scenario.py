"""A scenario: everything about a workload but its seed."""

from pathlib import Path
from typing import Any, Self

from slicebed.model.errors import InputError
from slicebed.model.generate.chains import ChainTraffic, draw_chains
from slicebed.model.generate.networks import NetworkTraffic, draw_networks
from slicebed.model.generate.substrates import SubstrateSettings, equip
from slicebed.model.parsing.records import checked
from slicebed.model.parsing.source import collector_paused
from slicebed.model.schema import Kind, Name, Record, Share
from slicebed.model.substrate import Substrate
from slicebed.model.workload import WORKLOADS, Workload


class Scenario(Record):
    """A substrate to build, and the requests to draw on it."""

    name: Name = "workload"
    substrate: SubstrateSettings
    requests: ChainTraffic | NetworkTraffic
    max_link_utilization: Share = 1.0
    """For networks: the share of a link's capacity that may be given out."""

    @property
    def kind(self) -> Kind:
        return "chains" if isinstance(self.requests, ChainTraffic) else "networks"

    def on(self, topology: Path | str | None = None, **settings: Any) -> Self:
        """Return the scenario on another topology, or with other `SubstrateSettings`."""
        changes = settings | ({} if topology is None else {"topology": str(topology)})
        changed = checked(SubstrateSettings, dict(self.substrate) | changes, "substrate")
        return self.replace(substrate=changed)

    def with_requests(self, /, **settings: Any) -> Self:
        """Return the scenario with other settings of its `ChainTraffic` or `NetworkTraffic`."""
        other_kind, other = (
            ("networks", NetworkTraffic) if self.kind == "chains" else ("chains", ChainTraffic)
        )
        for key in settings:
            if key in other.model_fields and key not in type(self.requests).model_fields:
                raise InputError(f"requests: `{key}` is for {other_kind}, not {self.kind}")
        changed = checked(type(self.requests), dict(self.requests) | settings, "requests")
        return self.replace(requests=changed)

    @collector_paused()
    def draw(self, seed: int = 0, substrate: Substrate | None = None) -> Workload:
        """Return the workload of `seed`, on `substrate` if one is built already."""
        if seed < 0:
            raise InputError(f"a seed is 0 or more, not {seed}")
        fields: dict[str, Any] = {"name": f"{self.name}-s{seed}", "substrate": substrate}
        if substrate is None:
            equipped = equip(self.substrate, self.kind, seed)
            substrate = equipped.substrate
            fields |= {"substrate": substrate, "description": str(equipped)}
        fields |= self.draw_requests(substrate, seed) | self.rules()
        return checked(WORKLOADS[self.kind], fields)

    def draw_requests(self, substrate: Substrate, seed: int) -> dict[str, Any]:
        """Return a workload's `requests` and its `horizon`, which networks that leave lack."""
        if isinstance(self.requests, NetworkTraffic):
            networks = draw_networks(self.requests, seed)
            horizon = None if self.requests.lifetime else len(networks)
            return {"requests": networks, "horizon": horizon}
        chains = draw_chains(self.requests, substrate, seed)
        return {"requests": chains, "horizon": len(chains)}

    def rules(self) -> dict[str, Any]:
        """Return the workload's fields that do not depend on the seed."""
        capped = self.kind == "networks"
        return {"max_link_utilization": self.max_link_utilization} if capped else {}
