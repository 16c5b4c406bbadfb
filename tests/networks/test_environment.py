import re
import runpy

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import slicebed
from slicebed import AnalyticProbe, Calibration, InputError, Overloaded
from slicebed.agent.networks.embedding import Embedding
from slicebed.agent.networks.environment import NetworkEnv
from slicebed.emulation.emulator import Emulator
from slicebed.emulation.settings import Settings

LINE = [10, 10, 10], [(0, 1, 20), (1, 2, 10)]
PAIR = [2, 2], [(0, 1, 8)]
REJECT = 3


def draw(seed):
    requests = {"count": 40, "lifetime": 20, "resized": 0.8, "cpu": (1, 60)}
    settings = {"seed": 1, "cpu": (50, 100)}
    return slicebed.draw_workload(
        "waxman:20:30", preset="inds", seed=seed, substrate=settings, requests=requests
    )


def started(workload, **options):
    env = NetworkEnv(workload, **options)
    env.reset(seed=0)
    return env


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("measured", [False, True])
def test_it_passes_the_checker_of_gymnasium(measured):
    probe = AnalyticProbe(draw(0).substrate) if measured else None
    name = "slicebed.agent.environment:slicebed/Networks-v0"
    check_env(gymnasium.make(name, workloads=draw, probe=probe).unwrapped)


def test_an_episode_decides_as_the_online_loop_does():
    class FirstAllowed(slicebed.Placer):
        def place(self, request, resources):
            embedding = Embedding(request, resources, env.embedding.features)
            while not embedding.complete:
                if not embedding.allowed.any():
                    return embedding.dead_end()
                gain = embedding.assign(int(embedding.allowed.argmax()))
                if isinstance(gain, slicebed.Rejection):
                    return gain
            return embedding.placement()

    env, arrivals, remappings = started(workload := draw(0)), [], []
    while not env.episode.over:
        settled = remappings if env.episode.remapping else arrivals
        observation, _, _, _, info = env.step(env.action_masks().argmax())
        assert observation in env.observation_space
        settled += [info["accepted"]] if info else []
    assert arrivals == [d.accepted for d in slicebed.place(workload, FirstAllowed).decisions]
    assert set(arrivals) == set(remappings) == {True, False}
    assert np.array_equal(env.episode.resources.free_bw, env.episode.resources.total_bw)


def test_the_mask_leaves_out_hosts_that_are_full_taken_or_out_of_reach(build):
    substrate = [10, 10, 10, 1, 10], [(0, 1, 20), (1, 2, 5), (2, 3, 20), (0, 4, 5), (1, 4, 5)]
    env = started(build(substrate, PAIR))
    assert env.action_masks().nonzero()[0].tolist() == [0, 1, 2, 5]
    env.step(0)
    assert env.action_masks().nonzero()[0].tolist() == [1, 5]


def test_the_reward_follows_the_equations_of_inds(build):
    env = started(build(LINE, PAIR, PAIR))
    assert env.step(0)[1] == pytest.approx(0.5 / 0.99, rel=1e-5)
    congestion = (8 / 20 + 8 / 10) / 2
    assert env.step(2)[1] == pytest.approx(10 / 18 * (1 - congestion) / 0.99, rel=1e-5)
    assert env.step(0)[1] == pytest.approx(0.5 / (0.99 * (0.99**2 + 1)), rel=1e-5)
    assert env.step(REJECT)[1:] == (-1, True, False, {"request": 1, "accepted": False})


def test_a_masked_action_rejects_and_releases_everything(build):
    env = started(build(LINE, PAIR, PAIR))
    fresh = env.embedding.observe()
    env.step(0)
    observation, _, _, _, info = env.step(0)
    assert not info["accepted"]
    assert np.array_equal(observation["substrate"], fresh["substrate"])


@pytest.mark.parametrize(("second_host", "served"), [(0, True), (2, False)])
def test_lost_packets_turn_a_success_into_a_failure(build, second_host, served):
    workload = build(LINE, PAIR)
    probe = AnalyticProbe(workload.substrate, Calibration(link_capacity={"1,2": 0.4}))
    env = started(workload, probe=probe)
    env.step(1)
    assert (env.step(second_host)[1] > 0) == served


@pytest.mark.parametrize("overloads", [2, 3])
def test_an_overloaded_measurement_is_taken_again_and_never_rewarded(build, overloads):
    workload, failures = build(LINE, PAIR), [Overloaded("late")] * overloads

    class Unsteady(AnalyticProbe):
        def measure(self, *arguments):
            if failures:
                raise failures.pop()
            return super().measure(*arguments)

    env = started(workload, probe=Unsteady(workload.substrate))
    env.step(0)
    if overloads == 2:
        assert env.step(1)[1] > 0
    else:
        with pytest.raises(Overloaded):
            env.step(1)
        with pytest.raises(gymnasium.error.ResetNeeded):
            env.step(1)


def test_misuse_is_explained(build):
    with pytest.raises(InputError, match="holds chains"):
        NetworkEnv(slicebed.draw_workload(preset="saddqn"))
    with pytest.raises(gymnasium.error.ResetNeeded):
        NetworkEnv(build(LINE, PAIR)).step(0)
    env = started(build(LINE, PAIR))
    with pytest.raises(InputError, match="same substrate"):
        env.reset(options={"workload": draw(0)})
    with pytest.raises(InputError, match="action 4"):
        env.step(4)
    env.step(REJECT)
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(0)


def test_maskable_ppo_beats_random_placement(root, capsys):
    pytest.importorskip("sb3_contrib")
    runpy.run_path(str(root / "examples" / "maskable_ppo.py"))
    random, trained = map(float, re.findall(r"([\d.]+)%", capsys.readouterr().out))
    assert trained > random + 3


@pytest.mark.testbed
def test_real_packets_decide_the_reward(build):
    workload = build(LINE, PAIR)
    settings = Settings.of(workload, faults=Calibration(link_capacity={"1,2": 0.2}))
    with Emulator(settings) as testbed:
        env, rewards = NetworkEnv(workload, probe=testbed), []
        for second_host in (0, 2):
            env.reset(seed=0)
            env.step(1)
            rewards.append(env.step(second_host)[1])
    assert rewards[0] > 0
    assert rewards[1] == -1
