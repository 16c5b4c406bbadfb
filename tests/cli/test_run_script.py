"""emulation/run.py, which has the standard library alone."""

import os
import runpy
import sys

import pytest


@pytest.fixture
def script(root):
    return runpy.run_path(str(root / "emulation" / "run.py"))


def test_without_root_it_prints_the_command_that_works(script, monkeypatch, capsys):
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    monkeypatch.setattr(sys, "argv", ["emulation/run.py", "my file.json"])
    with pytest.raises(SystemExit, match="2"):
        script["main"]()
    assert "sudo python3 emulation/run.py 'my file.json'" in capsys.readouterr().err


def test_it_hands_over_to_emulate_or_to_measured_training(script):
    translate = script["slicebed_arguments"]
    assert translate(["w.json", "--timeline"]) == ["emulate", "w.json", "--timeline"]
    assert translate(["w.json", "--train", "inds"]) == ["train", "inds", "--measured", "w.json"]
