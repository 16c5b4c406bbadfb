"""A workload: a substrate, and the requests that arrive at it."""

from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from slicebed.model import limits
from slicebed.model.files import write_document
from slicebed.model.requests import ChainRequest, NetworkRequest
from slicebed.model.schema import (
    Amount,
    Count,
    Many,
    Name,
    Record,
    Share,
    absent,
    id_suggestion,
    positions,
)
from slicebed.model.substrate import Substrate


class Prices(Record):
    """The price of a watt (α), a MIPS (γ) and a Mbit/s over one link (β); SADDQN's by default."""

    watt: Amount = 1.0
    mips: Amount = 0.1
    mbps: Amount = 0.1


class _Common(Record):
    name: Name = "workload"
    description: str | None = Field(default=None, exclude_if=absent)
    horizon: Count | None = Field(default=None, exclude_if=absent)
    substrate: Substrate

    def _check_servers(self, *keys: str) -> None:
        servers = [node for node in self.substrate.nodes if node.role == "server"]
        if not servers:
            raise ValueError("the substrate has no server")
        for server in servers:
            for key in keys:
                if getattr(server, key) is None:
                    raise ValueError(f"the server {server.id!r} has no {key!r}")


class ChainWorkload(_Common):
    """Chains of VNFs. Links are full duplex, and only switches forward."""

    kind: Literal["chains"] = "chains"
    prices: Prices = Field(default_factory=Prices)
    requests: Many[ChainRequest] = Field(min_length=1, max_length=limits.REQUESTS)

    @model_validator(mode="after")
    def _check(self) -> Self:
        positions((request.id for request in self.requests), "request")
        gateways = sum(node.role == "gateway" for node in self.substrate.nodes)
        if gateways != 1:
            raise ValueError(f'chains need one node with the role "gateway", not {gateways}')
        self._check_servers("cpu", "bw", "watts")
        servers = {node.id for node in self.substrate.nodes if node.role == "server"}
        # Requests of one type share their VNFs, whose lists of servers can be long.
        pinned = {
            id(vnf): (request, vnf)
            for request in reversed(self.requests)
            for vnf in request.vnfs
            if vnf.servers
        }
        for request, vnf in reversed(pinned.values()):
            for name in vnf.servers or ():
                if name not in servers:
                    raise ValueError(
                        f"request {request.id!r}: {vnf.name} names {name!r}, which is not a "
                        f"server.{id_suggestion(name, sorted(servers, key=str))}"
                    )
        return self


class NetworkWorkload(_Common):
    """Virtual networks. A link's capacity is shared by both directions, and every node forwards."""

    kind: Literal["networks"] = "networks"
    max_link_utilization: Share = 1.0
    requests: Many[NetworkRequest] = Field(min_length=1, max_length=limits.REQUESTS)

    @model_validator(mode="after")
    def _check(self) -> Self:
        positions((request.id for request in self.requests), "request")
        self._check_servers("cpu")
        return self


Workload = ChainWorkload | NetworkWorkload
WORKLOADS: dict[str, type[Workload]] = {"chains": ChainWorkload, "networks": NetworkWorkload}


def counts(workload: Workload) -> dict[str, Any]:
    """Return a workload's kind, and how many requests, nodes, servers and links it has."""
    substrate = workload.substrate
    return {
        "kind": workload.kind,
        "requests": len(workload.requests),
        "nodes": len(substrate.nodes),
        "servers": len(substrate.graph.servers),
        "links": len(substrate.links),
    }


def summary(workload: Workload) -> str:
    """Return a workload's counts as words, and on a second line its description."""
    text = "{requests:,} {kind} on {nodes:,} nodes ({servers:,} servers) and {links:,} links."
    return "\n".join(filter(None, [text.format_map(counts(workload)), workload.description]))


def save_workload(workload: Workload, path: Path | str) -> None:
    """Write `workload` as JSON, gzipped if `path` ends in .gz."""
    write_document(path, workload.model_dump_json())
