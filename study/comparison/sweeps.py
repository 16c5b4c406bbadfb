"""Sweeps: the same workload at other loads and sizes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from slicebed.model import limits
from slicebed.model.errors import InputError, suggestion
from slicebed.model.generate import build_substrate, draw_like
from slicebed.model.requests import NetworkRequest, Request
from slicebed.model.schema import Floats
from slicebed.model.topology.fattree import fat_tree_for
from slicebed.model.workload import ChainWorkload, Workload

AXES = {"load": "Load (× the workload's)", "requests": "Requests", "servers": "Servers"}
"""What can be swept, with the label of its axis."""

_RANGES = {"load": (1e-6, 1e6), "requests": (1, limits.REQUESTS), "servers": (1, limits.NODES)}


@dataclass(frozen=True)
class Sweep:
    """Run every workload with `setting` ("load", "requests" or "servers") at each of `values`."""

    setting: str
    values: Sequence[float]

    def __post_init__(self) -> None:
        if self.setting not in AXES:
            raise InputError(
                f"cannot sweep {self.setting!r}.{suggestion(self.setting, AXES)} "
                f"Choose from {', '.join(AXES)}."
            )
        if not self.values:
            raise InputError(f"the sweep of {self.setting} has no values")
        (low, high), whole = _RANGES[self.setting], self.setting != "load"
        for value in self.values:
            if not low <= value <= high or (whole and value % 1):
                wanted = f"whole numbers from 1 to {high:,}" if whole else "factors above 0"
                raise InputError(f"a sweep of {self.setting} takes {wanted}, not {value:g}")

    @classmethod
    def parse(cls, text: str) -> Sweep:
        """Read a sweep typed as SETTING=A,B,C."""
        setting, _, listed = text.partition("=")
        try:
            values = [float(value) for value in listed.rstrip(", ").split(",")]
        except ValueError:
            raise InputError(f"--sweep {text}: write it as in load=0.5,1,2") from None
        return cls(setting.strip().lower(), values)

    def __str__(self) -> str:
        return f"{self.setting}={','.join(f'{value:g}' for value in self.points)}"

    @property
    def points(self) -> list[float]:
        return sorted({float(value) for value in self.values})

    def apply(self, workload: Workload, point: float, seed: int) -> Workload:
        """Return `workload` at one point of the sweep."""
        if self.setting == "servers":
            return _on_servers(workload, int(point), seed)
        if self.setting == "load" and any(r.lifetime is not None for r in workload.requests):
            return workload.replace(requests=[_hastened(r, point) for r in workload.requests])
        # Where nobody leaves, the rate of arrivals changes nothing: load is their number.
        unit = len(workload.requests) if self.setting == "load" else 1
        count = max(1, round(point * unit))
        if round(self.points[-1] * unit) > len(workload.requests):
            return draw_like(workload, seed, count)  # At every point, so that all are alike.
        first = sorted(workload.requests, key=lambda request: request.arrival)[:count]
        horizon = workload.horizon and math.ceil(workload.horizon * count / len(workload.requests))
        return workload.replace(requests=first, horizon=horizon)


def _hastened(request: Request, factor: float) -> Request:
    """Let a request arrive `factor` times as early, and then live just as it did."""
    arrival = request.arrival / factor
    if isinstance(request, NetworkRequest):
        resizes = [each.replace(at=arrival + each.at - request.arrival) for each in request.resizes]
        return request.replace(arrival=arrival, resizes=resizes)
    return request.replace(arrival=arrival)


def _on_servers(workload: Workload, servers: int, seed: int) -> Workload:
    """Move the requests to a fat-tree, or to a Waxman graph of equal mean degree, of that size."""

    def span(values: Floats) -> tuple[float, float] | None:
        return (float(values.min()), float(values.max())) if len(values) else None

    graph = workload.substrate.graph
    capacities = {"cpu": span(graph.cpu[graph.servers]), "bw": span(graph.link_bw)}
    if isinstance(workload, ChainWorkload):
        if any(vnf.servers for request in workload.requests for vnf in request.vnfs):
            raise InputError("cannot sweep servers, since some VNFs name the servers they run on")
        substrate = build_substrate(
            fat_tree_for(servers),
            "chains",
            seed,
            server_bw=float(graph.nic[graph.servers].mean()),
            watts=float(graph.watts[graph.servers].mean()),
            **capacities,
        )
    else:
        links = round(servers * len(graph.link_bw) / len(graph.cpu))
        links = min(max(links, servers - 1), servers * (servers - 1) // 2)
        substrate = build_substrate(f"waxman:{servers}:{links}", "networks", seed, **capacities)
    return workload.replace(substrate=substrate, description=None)
