"""The Gymnasium environments for chains."""

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from slicebed.agent.chains.environment import CandidateEnv, ChainEnv
from slicebed.agent.chains.hindsight import Hindsight
from slicebed.agent.chains.network import candidate_values
from slicebed.agent.chains.rollout import play
from slicebed.agent.weights import load_weights
from slicebed.api.place import place
from slicebed.model.calibration import Calibration
from slicebed.model.generate import preset
from slicebed.model.metrics import metrics
from slicebed.model.simulation import AnalyticProbe


@pytest.mark.parametrize("name", ["slicebed/Chains-v0", "slicebed/ChainCandidates-v0"])
@pytest.mark.parametrize("measured", [False, True])
def test_it_passes_the_checker_of_gymnasium(name, measured):
    scenario = preset("saddqn-pinned").with_requests(count=10)
    probe = AnalyticProbe(scenario.draw(0).substrate) if measured else None
    check_env(gymnasium.make(name, workloads=scenario.draw, probe=probe).unwrapped)


@pytest.mark.parametrize("kind", [ChainEnv, CandidateEnv])
def test_observations_stay_in_their_space_until_the_servers_are_full(kind):
    env, rng = kind(preset("saddqn").draw), np.random.default_rng(0)

    def any_placement(observation, mask):
        assert observation in env.observation_space
        return rng.choice(np.flatnonzero(mask[:-1])) if mask[:-1].any() else len(mask) - 1

    assert 60 < len(play(env, any_placement).stakes) < 150


def test_the_mask_leaves_out_servers_that_are_barred_or_full(star, chain):
    env = ChainEnv(star([chain(2, share=0.6, servers=["h1", "h3"])], servers=3))
    env.reset()
    assert env.action_masks().tolist() == [True, False, True, True]
    env.step(0)
    assert env.action_masks().tolist() == [False, False, True, True]
    assert env.step(1)[1:] == (0.0, True, False, {"request": 0, "accepted": False})


def test_an_episodes_reward_is_the_papers_objective_for_saddqns_decisions():
    workload, weights = preset("saddqn").draw(1), load_weights(None, "saddqn").arrays
    rollout = play(CandidateEnv(workload), lambda seen, _: candidate_values(weights, seen).argmax())
    found = metrics(workload, place(workload, "saddqn"))
    cost = found["server_cost"] + found["traffic_cost"] + found["power_cost"]
    assert rollout.earned == pytest.approx(found["priority_sum"] - 0.001 * cost)


@pytest.mark.parametrize(
    ("server", "known", "earned"), [(0, False, 2), (1, False, 0), (1, True, 2)]
)
def test_packets_decide_whether_the_priority_is_earned(star, chain, server, known, earned):
    workload, fault = star([chain(priority=2)]), Calibration(server_speed={"h2": 0.8})
    probe = AnalyticProbe(workload.substrate, fault)
    env = ChainEnv(workload, probe=probe, calibration=fault if known else None)
    env.reset(seed=1)
    assert earned - 0.35 < env.step(server)[1] < earned - 0.25


@pytest.mark.parametrize(("action", "regretted"), [(0, True), (4, False)])
def test_hindsight_regrets_taking_room_that_better_requests_need(star, chain, action, regretted):
    requests = [chain(priority=1), *[chain(priority=3)] * 12]
    game = Hindsight(CandidateEnv(star(requests, servers=1)))
    game.reset()
    assert (game.step(action)[1] < -0.5) == regretted
