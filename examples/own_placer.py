"""A placer of one's own: each VNF goes to the fullest server on which the chain still fits.

slicebed workload --preset saddqn --out chains.json
slicebed place chains.json --placer examples/own_placer.py:Fullest --out result.json
"""

from slicebed import Placement, Placer, Rejection, place_on


class Fullest(Placer):
    kind = "chains"

    def place(self, request, resources):
        substrate, outcome = resources.substrate, Rejection("there is no server")
        servers = sorted(substrate.graph.servers, key=lambda s: resources.free_nic[s])
        for first in servers:
            hosts = [
                next(s for s in (first, *servers) if not v.servers or substrate.ids[s] in v.servers)
                for v in request.vnfs
            ]
            outcome = place_on(hosts, request, resources, self.context.prices)
            if isinstance(outcome, Placement):
                break
        return outcome
