"""The trainer of `inds-beam`."""

import numpy as np
import pytest

from slicebed.agent.networks.search.network import initial_weights
from slicebed.agent.networks.search.scenarios import TRAINING_TOPOLOGIES, draw_scenario
from slicebed.agent.networks.search.train import train
from slicebed.agent.training import TrainJob, Verdict
from slicebed.agent.weights import Weights, load_weights
from slicebed.api.place import place
from slicebed.model.calibration import Calibration
from slicebed.model.generate import preset
from slicebed.model.metrics import metrics
from slicebed.model.topology.load import load_topology


@pytest.fixture(scope="module")
def small():
    return preset("virne").on("waxman:12:20").with_requests(count=20, arrival_rate=0.01).draw(0)


def job(tmp_path, workload, options, **settings):
    return TrainJob("inds-beam", tmp_path / "w.safetensors", workload, options=options, **settings)


def same(first, second):
    return all(np.array_equal(array, second.arrays[name]) for name, array in first.arrays.items())


def test_it_learns_to_keep_room_for_small_requests(build, tmp_path):
    """There is room for 18 requests of size 1, or for fewer if one of size 9 gets in."""
    toy = build([18], [], [([size], []) for size in (1, 1, 1, 9) * 6], horizon=24)

    def accepted(weights):
        weights.save(file := tmp_path / "toy.safetensors")
        return round(24 * metrics(toy, place(toy, "inds-beam", weights=file))["acceptance"])

    assert accepted(Weights("inds-beam", initial_weights(0))) == 10
    assert accepted(train(job(tmp_path, toy, {"steps": 48, "rate": 0.3}))) == 18


def test_equal_seeds_give_equal_weights(small, tmp_path):
    first, again, other = (train(job(tmp_path, small, {"steps": 6}, seed=s)) for s in (1, 1, 2))
    assert same(first, again)
    assert not same(first, other)


def test_an_interrupted_run_resumes_to_the_same_weights(small, tmp_path):
    shares = []

    def interrupt(done, curve):
        if done > 0.9:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(job(tmp_path, small, {"steps": 30}, on_progress=interrupt))
    resumed = train(job(tmp_path, small, {"steps": 30}, on_progress=lambda d, _: shares.append(d)))
    assert shares[0] == 25 / 30
    (tmp_path / "w.safetensors.checkpoint").unlink()
    assert same(resumed, train(job(tmp_path, small, {"steps": 30})))


def test_fine_tuning_that_does_harm_is_thrown_away(small, tmp_path, caplog):
    caplog.set_level("INFO", "slicebed")
    shipped = load_weights(None, "inds-beam")
    wrecked = train(job(tmp_path, small, {"steps": 10, "rate": 30}, start=shipped))
    assert wrecked.details["kept_start"]
    assert "the earlier one is kept" in caplog.text
    assert same(wrecked, shipped)


class Judge:
    """A testbed that is always due, and passes the slices that `passes` picks."""

    calibration = Calibration()

    def __init__(self, passes):
        self.passes = passes

    def due(self):
        return True

    def judge(self, slices):
        return [Verdict(self.passes(each), 0.0, 0.0) for each in slices]


def test_measured_verdicts_set_the_reward_and_move_the_weights(small, tmp_path):
    def run(passes):
        start = load_weights(None, "inds-beam")
        measured = job(tmp_path, small, {"steps": 4}, start=start, feedback=Judge(passes))
        weights = train(measured)
        measured.checkpoint_path.unlink()
        assert {point.source for point in measured.curve} == {"measured"}
        return weights, sum(point.reward for point in measured.curve)

    sound, sound_reward = run(lambda each: True)
    faulty, faulty_reward = run(lambda each: 0 not in each.placement.hosts)
    assert faulty_reward < sound_reward
    assert not same(sound, faulty)


def test_scenarios_vary_and_repeat_with_their_seed():
    drawn = [draw_scenario(np.random.default_rng(seed), count=12) for seed in (*range(10), 0)]
    assert drawn[0].model_dump() == drawn[-1].model_dump()
    assert {workload.requests[0].lifetime is None for workload in drawn} == {True, False}
    assert len({len(workload.substrate.nodes) for workload in drawn}) > 5


@pytest.mark.parametrize("name", TRAINING_TOPOLOGIES)
def test_every_training_topology_loads(name):
    assert len(load_topology(f"topohub:{name}").sites) >= 20
