"""Place network slices with reinforcement learning, and check them on real packets.

Each name is imported on first use, so that commands start fast.
"""

lazy from slicebed.agent.chains.environment import CandidateEnv, ChainEnv
lazy from slicebed.agent.networks.environment import NetworkEnv
lazy from slicebed.agent.networks.paths import embed, hosts_with_room
lazy from slicebed.agent.placer import Context, Placer, read_options
lazy from slicebed.agent.weights import Weights, load_weights
lazy from slicebed.api.assess import metrics, offline_optimum, priority_bound, validate
lazy from slicebed.api.compare import compare
lazy from slicebed.api.doctor import doctor
lazy from slicebed.api.emulate import Emulation, emulate
lazy from slicebed.api.exec import node_command
lazy from slicebed.api.place import place
lazy from slicebed.api.reproduce import Reproduction, reproduce
lazy from slicebed.api.topology import describe_topology, draw_topology
lazy from slicebed.api.train import Training, train
lazy from slicebed.api.workload import draw_like, draw_workload
lazy from slicebed.emulation.emulator import Emulator
lazy from slicebed.emulation.example import example_workload
lazy from slicebed.emulation.settings import Settings
lazy from slicebed.emulation.summary import Summary
lazy from slicebed.model.calibration import Calibration
lazy from slicebed.model.errors import InputError, InvalidPlacement, Overloaded, SlicebedError
lazy from slicebed.model.ledger import Resources
lazy from slicebed.model.placement import Outcome, Placement, Rejection, Slice
lazy from slicebed.model.probe import Probe, Trace
lazy from slicebed.model.reading import load_result, load_workload
lazy from slicebed.model.requests import ChainRequest, NetworkRequest
lazy from slicebed.model.result import Decision, Result
lazy from slicebed.model.simulation import AnalyticProbe
lazy from slicebed.model.sizing import place_on
lazy from slicebed.model.workload import Workload, save_workload
lazy from slicebed.study.comparison.sweeps import Sweep
lazy from slicebed.study.results import Results

__all__ = [
    "AnalyticProbe",
    "Calibration",
    "CandidateEnv",
    "ChainEnv",
    "ChainRequest",
    "Context",
    "Decision",
    "Emulation",
    "Emulator",
    "InputError",
    "InvalidPlacement",
    "NetworkEnv",
    "NetworkRequest",
    "Outcome",
    "Overloaded",
    "Placement",
    "Placer",
    "Probe",
    "Rejection",
    "Reproduction",
    "Resources",
    "Result",
    "Results",
    "Settings",
    "Slice",
    "SlicebedError",
    "Summary",
    "Sweep",
    "Trace",
    "Training",
    "Weights",
    "Workload",
    "compare",
    "describe_topology",
    "doctor",
    "draw_like",
    "draw_topology",
    "draw_workload",
    "embed",
    "emulate",
    "example_workload",
    "hosts_with_room",
    "load_result",
    "load_weights",
    "load_workload",
    "metrics",
    "node_command",
    "offline_optimum",
    "place",
    "place_on",
    "priority_bound",
    "read_options",
    "reproduce",
    "save_workload",
    "train",
    "validate",
]
