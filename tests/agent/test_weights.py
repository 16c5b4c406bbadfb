import os

import numpy as np
import pytest
import safetensors.numpy

from slicebed.agent import weights as module
from slicebed.agent.registry import TRAINERS
from slicebed.agent.weights import Weights, load_weights
from slicebed.model.calibration import Calibration
from slicebed.model.errors import InputError

WEIGHTS = Weights(
    "saddqn",
    {"layer": np.arange(600, dtype=np.float32).reshape(20, 30).T},
    {"width": 20},
    Calibration(server_speed={"h2": 0.8}, link_capacity={"é,b": 0.5}),
)


@pytest.fixture
def path(tmp_path):
    WEIGHTS.save(tmp_path / "w.safetensors")
    return tmp_path / "w.safetensors"


def test_weights_come_back_whole(path):
    loaded = load_weights(path, "saddqn")
    assert (loaded.arrays["layer"] == WEIGHTS.arrays["layer"]).all()
    assert (loaded.details, loaded.calibration) == (WEIGHTS.details, WEIGHTS.calibration)


@pytest.mark.parametrize("agent", TRAINERS)
def test_every_learner_ships_weights_that_assume_no_fault(agent):
    assert load_weights(None, agent).calibration == Calibration()


def test_weights_of_another_agent_are_refused(path):
    with pytest.raises(InputError, match=r"saddqn.*inds"):
        load_weights(path, "inds")


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[:-100],
        lambda data: data[:-1] + b"\x01",
        lambda data: data.replace(b"0.8", b"0.9"),
        lambda data: b"",
        lambda data: b"\x80\x02 a pickle",
    ],
)
def test_damaged_weights_are_refused(path, damage):
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(InputError, match=r"are damaged|a damaged one"):
        load_weights(path)


def test_weights_of_a_newer_format_are_refused(path, monkeypatch):
    with monkeypatch.context() as newer:
        newer.setattr(module, "FORMAT", module.FORMAT + 1)
        WEIGHTS.save(path)
    with pytest.raises(InputError, match="have format 2, and this slicebed reads up to 1"):
        load_weights(path)


def test_weights_of_other_software_are_refused(path):
    safetensors.numpy.save_file({"x": np.zeros(3)}, path)
    with pytest.raises(InputError, match="not written by slicebed"):
        load_weights(path)


def test_weights_that_cannot_be_read_get_the_cause(tmp_path):
    with pytest.raises(InputError, match="cannot be read: File name too long"):
        load_weights(tmp_path / ("x" * 300))


def test_a_pipe_is_refused_without_waiting_for_its_writer(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(InputError, match="must be a regular file"):
        load_weights(tmp_path / "pipe")
