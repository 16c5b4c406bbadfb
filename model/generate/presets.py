"""The settings of the two papers and of Virne."""

from slicebed.model.errors import InputError
from slicebed.model.generate.chains import ChainTraffic
from slicebed.model.generate.networks import NetworkTraffic
from slicebed.model.generate.scenario import Scenario
from slicebed.model.generate.substrates import SubstrateSettings
from slicebed.model.parsing.records import unknown_word
from slicebed.model.workload import WORKLOADS

_SADDQN = Scenario(
    substrate=SubstrateSettings(topology="fattree:4:8"),
    requests=ChainTraffic(count=150, arrivals="regular"),
)
_INDS = Scenario(
    # The paper's substrate is RedBestel, from the Topology Zoo; this graph has its size.
    substrate=SubstrateSettings(topology="waxman:84:93", cpu=(10, 500), bw=(10, 500)),
    requests=NetworkTraffic(
        count=1_000,
        arrival_rate=0.4,
        link_probability=0.4,
        connect="attach",
        cpu=(1, 10),
        bw=(1, 5),
        resized=0.25,
    ),
    max_link_utilization=0.945,
)
# The code of InDS's authors leaves out the upper end of each range, and resizes nothing.
_INDS_CODE = _INDS.with_requests(
    arrivals="regular", arrival_rate=1, cpu=(1, 9), bw=(1, 4), resized=0
)
_VIRNE = Scenario(
    substrate=SubstrateSettings(topology="waxman:100", cpu=(50, 100), bw=(50, 100)),
    requests=NetworkTraffic(count=1_000, arrival_rate=0.16, arrivals="whole", lifetime=500),
)

PRESETS = {
    name: scenario.replace(name=name)
    for name, scenario in {
        "saddqn": _SADDQN,
        "saddqn-16": _SADDQN.on("fattree:4").with_requests(count=300),
        "saddqn-pinned": _SADDQN.on("fattree:4").with_requests(count=200, pinned=4),
        "saddqn-departures": _SADDQN.with_requests(count=1_000, arrivals="poisson", lifetime=170),
        "saddqn-p99": _SADDQN.with_requests(percentile=99),
        "inds": _INDS,
        "inds-table3": _INDS_CODE,
        "inds-test": _INDS_CODE.on(cpu=(200, 1_000), bw=(500, 1_000)),
        "virne": _VIRNE,
        "virne-geant": _VIRNE.on("topohub:topozoo/Geant2012").with_requests(arrival_rate=0.016),
        "virne-brain": _VIRNE.on("topohub:sndlib/brain").with_requests(arrival_rate=0.004),
        "virne-wx500": _VIRNE.on("waxman:500").with_requests(arrival_rate=4.5),
    }.items()
}


def preset(name: str) -> Scenario:
    """Return the scenario with that name."""
    if name.lower() not in PRESETS:
        raise InputError(unknown_word("preset", name, list(PRESETS)))
    return PRESETS[name.lower()]


def starting_point(name: str | None, kind: str | None) -> Scenario:
    """Return the preset `name` or, without one, a scenario that keeps a topology's capacities."""
    if kind is not None and kind.lower() not in WORKLOADS:
        raise InputError(unknown_word("kind", kind, list(WORKLOADS)))
    if name is not None:
        if kind is not None and kind.lower() != preset(name).kind:
            raise InputError(f"the preset {name!r} is for {preset(name).kind}, not {kind}")
        return preset(name)
    if kind is None:
        raise InputError(
            "name a preset, such as saddqn, inds or virne, or a kind: chains or networks"
        )
    plain = _SADDQN if kind.lower() == "chains" else _VIRNE.on(cpu=None, bw=None)
    return plain.with_requests(arrivals="poisson").replace(name=kind.lower())
