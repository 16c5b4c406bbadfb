"""Keeping the start-up of slicebed's helpers out of the time of a user's placer."""

from slicebed.agent.chains.placer import TRIAL
from slicebed.agent.networks.paths import embed
from slicebed.agent.networks.rehearsal import rehearse
from slicebed.model.ledger import Ledger
from slicebed.model.sizing import place_on
from slicebed.model.workload import Workload


def load_helpers(workload: Workload) -> None:
    """Load the kernels behind `place_on` or `embed`, as a built-in placer's constructor does."""
    if workload.kind == "chains":
        place_on([workload.substrate.graph.servers[0]], TRIAL, Ledger(workload).resources)
    else:
        rehearse(lambda request, resources: embed(request, [0, 1], resources))
