"""Seeded workloads: substrates on any topology, requests of either kind, and presets."""

from slicebed.model.generate.chains import PAPER_TYPES, ChainTraffic, ChainType, draw_chains
from slicebed.model.generate.like import draw_like
from slicebed.model.generate.networks import NetworkTraffic, draw_networks
from slicebed.model.generate.presets import PRESETS, preset
from slicebed.model.generate.scenario import Scenario
from slicebed.model.generate.substrates import SubstrateSettings, build_substrate

__all__ = [
    "PAPER_TYPES",
    "PRESETS",
    "ChainTraffic",
    "ChainType",
    "NetworkTraffic",
    "Scenario",
    "SubstrateSettings",
    "build_substrate",
    "draw_chains",
    "draw_like",
    "draw_networks",
    "preset",
]
