"""The network of `inds-beam`, and what its shipped weights do."""

import subprocess
import sys

import numpy as np
import pytest

from slicebed.agent.networks.search.features import Shape
from slicebed.agent.networks.search.network import convolve
from slicebed.agent.weights import Weights
from slicebed.api.place import place
from slicebed.model.errors import InputError
from slicebed.model.generate import build_substrate, preset
from slicebed.model.metrics import metrics
from slicebed.model.placement import Placement


def test_the_convolution_is_the_chebyshev_polynomial_of_the_laplacian():
    substrate, rng = build_substrate("waxman:12:20", "networks"), np.random.default_rng(0)
    linked = np.zeros((12, 12))
    linked[tuple(substrate.graph.ends.T)] = 1
    linked += linked.T
    scaled = -linked / np.sqrt(np.outer(linked.sum(0), linked.sum(0)))
    features, weights = rng.normal(size=(2, 12)), rng.normal(size=(3, 7))
    polynomials = np.eye(12), scaled, 2 * scaled @ scaled - np.eye(12)
    linear = weights @ np.vstack([*(features @ each for each in polynomials), np.ones(12)])
    found = convolve(features, Shape.of(substrate), weights)
    assert found == pytest.approx(linear / (1 + abs(linear)))


@pytest.mark.parametrize("name", ["virne-geant", "inds-table3"])
def test_the_shipped_weights_beat_the_search_alone(name):
    workload = preset(name).draw(7)
    plain, priced = (
        metrics(workload, place(workload, f"{placer}@width=8")) for placer in ("beam", "inds-beam")
    )
    assert priced["acceptance"] > 1.01 * plain["acceptance"]
    assert priced["long_term_r2c"] > 1.01 * plain["long_term_r2c"]


@pytest.mark.parametrize("name", ["virne", "inds-test"])
def test_nothing_is_refused_at_a_light_load(name):
    workload = preset(name).with_requests(count=300, arrival_rate=0.03).draw(7)
    assert metrics(workload, place(workload, "inds-beam@width=8"))["acceptance"] == 1


def test_the_last_request_of_a_known_horizon_is_never_refused(build):
    requests = [([1], [])] * 30 + [([900], [])]
    for horizon, accepted in ((31, True), (1000, False)):
        result = place(build([1000], [], requests, horizon=horizon), "inds-beam")
        assert isinstance(result.decisions[-1].outcome, Placement) == accepted


def test_weights_of_another_shape_are_refused(build, tmp_path):
    Weights("inds-beam", {"first": np.zeros(3)}).save(file := tmp_path / "w.safetensors")
    with pytest.raises(InputError, match="do not fit"):
        place(build([1], [], [([1], [])]), "inds-beam", weights=file)


def test_placing_does_not_import_torch():
    script = """
import sys
from slicebed.api.place import place
from slicebed.model.generate import preset
place(preset("virne").with_requests(count=3).draw(0), "inds-beam")
sys.exit("torch" in sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


@pytest.mark.optin
@pytest.mark.parametrize(
    ("pattern", "acceptance", "r2c"),
    [
        ("virne-wx100-*", 0.99, 0.89),
        ("virne-geant-*", 0.87, 0.89),
        ("virne-brain-*", 0.86, 0.89),
        ("virne-wx500-*", 0.83, 0.97),
        ("inds-test-*", 1.0, 0.87),
        ("inds-table3-*", 0.69, 0.90),
    ],
)
def test_outside_workloads(shared, referee, cli, tmp_path, pattern, acceptance, r2c):
    verdicts = []
    for number, file in enumerate(sorted((shared / "workloads").glob(pattern))):
        cli("place", file, "--out", f"{number}.json")
        verdicts.append(referee(file, tmp_path / f"{number}.json"))
    assert np.mean([verdict["acceptance"] for verdict in verdicts]) >= acceptance
    assert np.mean([verdict["long_term_r2c"] for verdict in verdicts]) >= r2c
