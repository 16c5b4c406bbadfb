"""Small workloads and hand-made placements."""

from slicebed.emulation.outcomes import summarise_flows
from slicebed.model.calibration import Calibration
from slicebed.model.placement import Placement, Slice
from slicebed.model.requests import ChainRequest, NetworkRequest
from slicebed.model.result import Decision, Result
from slicebed.model.substrate import Substrate
from slicebed.model.workload import ChainWorkload, NetworkWorkload

GW, S1, S2, H1, H2, H3 = range(6)
_PATHS = {GW: (GW, S1), H1: (H1, S1), H2: (H2, S2), H3: (H3, S2)}


def two_switches(names=("gw", "s1", "s2", "h1", "h2", "h3")):
    """The gateway and h1 on one switch, h2 and h3 on the other; all links have 10 Mbit/s."""
    nodes = [{"role": "gateway"}, *[{"role": "switch"}] * 2]
    nodes += [{"cpu": 3000, "bw": 1000, "watts": 250}] * 3
    links = [(S1, S2), *_PATHS.values()]
    return Substrate(
        nodes=[node | {"id": name} for node, name in zip(nodes, names, strict=True)],
        links=[{"u": names[u], "v": names[v], "bw": 10} for u, v in links],
    )


def chain(key, hosts, rate=100, service=200, deadline=0.25, **fields):
    """A chain on `two_switches` whose VNFs all serve `service` packets/s."""
    vnfs = [{"name": f"f{n}", "cpu_pps": 1e5, "link_pps": 1e5} for n in range(len(hosts))]
    fields = {"packet_bits": 4000} | fields
    request = ChainRequest(id=key, rate=rate, deadline=deadline, vnfs=vnfs, **fields)
    paths = [
        (a,) if a == b else tuple(dict.fromkeys([*_PATHS[a], *_PATHS[b][::-1]]))
        for a, b in zip([GW, *hosts], [*hosts, GW], strict=True)
    ]
    return Slice(request, Placement(tuple(hosts), tuple(paths), (service,) * len(hosts)))


def chains(*slices, substrate=None):
    """The workload and the result that hold these chains."""
    requests = [held.request for held in slices]
    workload = ChainWorkload(substrate=substrate or two_switches(), requests=requests)
    decisions = tuple(Decision(held.request.id, held.placement) for held in slices)
    return workload, Result(workload.substrate, decisions, 0.0)


def virtual_link(key, path, bw):
    """A virtual network of two nodes, at the ends of `path`."""
    nodes = [{"id": 0, "cpu": 1}, {"id": 1, "cpu": 1}]
    request = NetworkRequest(id=key, nodes=nodes, links=[{"u": 0, "v": 1, "bw": bw}])
    return Slice(request, Placement((path[0], path[-1]), (path,)))


def line_of_four():
    """Servers a, b, c and d in a row, with links of 100 units."""
    substrate = Substrate(
        nodes=[{"id": name, "cpu": 100} for name in "abcd"],
        links=[{"u": u, "v": v, "bw": 100} for u, v in ("ab", "bc", "cd")],
    )
    return NetworkWorkload(substrate=substrate, requests=[virtual_link(0, (0, 1), 10).request])


def figures(recording, substrate=None, known=None):
    """Each flow's summary, by the id of its request."""
    flows = summarise_flows(recording, substrate or two_switches(), known or Calibration())
    return {flow.request: flow for flow in flows}
