"""Training the agents for chains."""

import numpy as np
import pytest
import torch

from slicebed.agent.chains.environment import CandidateEnv
from slicebed.agent.chains.network import candidate_values
from slicebed.agent.chains.rollout import play
from slicebed.agent.chains.train import train
from slicebed.agent.training import TrainJob, Verdict
from slicebed.agent.weights import Weights, load_weights
from slicebed.api.place import place
from slicebed.model.calibration import Calibration
from slicebed.model.errors import InputError
from slicebed.model.generate import draw_like
from slicebed.model.metrics import metrics


@pytest.fixture(scope="module")
def toy(star, chain):
    """One server holds nine chains, and nine of the 27 have a high priority: 81 is the best."""
    requests = [chain(priority=9 if n % 3 == 0 else 1) for n in range(27)]
    return star(requests, servers=1, horizon=27)


def job(workload, folder, steps, seed=0, **options):
    options["steps"] = str(steps)
    return TrainJob("saddqn", folder / "w.safetensors", workload, seed=seed, options=options)


def reached(workload, weights, folder):
    weights.save(path := folder / "judged.safetensors")
    drawn = [draw_like(workload, seed) for seed in range(8)]
    return np.mean([metrics(w, place(w, weights=path))["priority_sum"] for w in drawn])


def test_it_unlearns_taking_whatever_comes(toy, tmp_path):
    shipped = load_weights(None, "saddqn").arrays
    greedy = shipped | {"weight2": 0 * shipped["weight2"], "bias2": 0 * shipped["bias2"] - 2}
    learner = job(toy, tmp_path, 2_500)
    learner.checkpoint(greedy, {"step": 0, "reports": 0})
    assert reached(toy, Weights("saddqn", greedy), tmp_path) < 45
    assert reached(toy, train(learner), tmp_path) > 60


def test_the_papers_design_learns_to_wait_for_high_priorities(star, chain, tmp_path):
    # Its state has no priority, so the two types differ in deadline too.
    requests = [chain(share=0.3, priority=5), chain(share=0.3, priority=0.1, deadline=1)] * 3
    toy = star(requests, servers=1)
    assert reached(toy, train(job(toy, tmp_path, 6_000, design="paper")), tmp_path) == 15


def test_equal_seeds_give_equal_weights_and_others_do_not(toy, tmp_path):
    runs = []
    for seed in (1, 1, 2):
        learner = job(toy, tmp_path, 600, seed)
        runs.append(train(learner).arrays["weight2"])
        learner.checkpoint_path.unlink()
    assert np.array_equal(runs[0], runs[1])
    assert not np.array_equal(runs[0], runs[2])


def test_an_interrupted_run_resumes_where_it_was_saved(toy, tmp_path):
    def interrupt(done, curve):
        if done > 0.6:
            raise KeyboardInterrupt

    first, second, shares = job(toy, tmp_path, 400), job(toy, tmp_path, 400), []
    first.on_progress, second.on_progress = interrupt, lambda done, curve: shares.append(done)
    with pytest.raises(KeyboardInterrupt):
        train(first)
    train(second)
    assert (shares[0] >= 0.5, shares[-1]) == (True, 1)
    assert second.curve[: len(first.curve)] == first.curve


class Misses:
    """A testbed on which every chain misses its deadline."""

    calibration = Calibration()

    def due(self):
        return True

    def judge(self, slices):
        return [Verdict(False, 1.0, 0.0)] * len(slices)


def test_a_measured_miss_takes_the_priority_out_of_its_steps_reward(toy):
    rollout = play(CandidateEnv(toy), lambda seen, mask: 0, shaped=True)
    lost = rollout.transitions().rewards - rollout.transitions(Misses()).rewards
    assert (lost > 0).tolist() == [True] * 9
    assert rollout.earned < 0


def test_misleading_verdicts_do_not_wreck_the_shipped_policy(toy, tmp_path):
    learner = job(toy, tmp_path, 700)
    learner.start, learner.feedback = load_weights(None, "saddqn"), Misses()
    assert reached(toy, train(learner), tmp_path) >= 0.99 * reached(toy, learner.start, tmp_path)
    assert {point.source for point in learner.curve[:-1]} == {"measured"}


def test_numpy_decides_as_torch_would(toy):
    arrays = load_weights(None, "saddqn").arrays
    seen = play(CandidateEnv(toy), lambda seen, mask: 0).transitions().observations
    tensors = {name: torch.tensor(array) for name, array in arrays.items()}
    expected = candidate_values(tensors, torch.tensor(seen), torch).numpy()
    assert candidate_values(arrays, seen) == pytest.approx(expected, abs=1e-4)


def test_weights_of_another_design_or_shape_are_refused(toy, tmp_path):
    shipped, path = load_weights(None, "saddqn"), tmp_path / "other.safetensors"
    shipped.save(path)
    with pytest.raises(InputError, match="not for design=paper"):
        place(toy, "saddqn@design=paper", weights=path)
    Weights("saddqn", shipped.arrays | {"bias2": np.zeros(2)}).save(path)
    with pytest.raises(InputError, match="shape"):
        place(toy, weights=path)
