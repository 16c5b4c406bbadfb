"""Users' own VNFs: loading them, and the example."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from scapy.layers.inet import ICMP, IP, TCP, UDP, IPOption_NOP
from scapy.layers.l2 import Ether

from slicebed.emulation.live.functions import checked_functions, load
from slicebed.model.errors import InputError
from slicebed.model.workload import save_workload
from tests.live.harness import chain, workload_of

WORKLOAD = workload_of(chain(1, "h1", "h2"))
CODE = """
from dataclasses import dataclass

@dataclass
class Tally:
    frames: int = 0

tally = Tally()

def thin(frame):
    tally.frames += 1
    print("frame", tally.frames)
    return frame if tally.frames % 2 else None

def grow(frame):
    return frame + b"more"

def crash(frame):
    return 1 / 0

def two(frame, state):
    return frame
"""


@pytest.fixture
def code(tmp_path):
    path = tmp_path / "my vnfs.py"
    path.write_text(CODE, encoding="utf-8-sig", newline="\r\n")
    return path


def test_each_vnf_has_its_own_state(code, monkeypatch):
    monkeypatch.chdir(code.parent)
    functions = checked_functions(["f0=my vnfs.py:thin"], WORKLOAD)
    assert functions == {"f0": f"{code}:thin"}
    one, other = load(functions["f0"]), load(functions["f0"])
    assert [one(b"a"), other(b"b"), one(b"c")] == [b"a", b"b", None]


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ("{}:thin", "takes NAME=FILE.py:FUNCTION"),
        ("f0={}", "takes NAME=FILE.py:FUNCTION"),
        ("F0={}:thin", "no VNF named 'F0'. Did you mean 'f0'"),
        ("f0={}:thinn", "no function 'thinn'. Did you mean 'thin'"),
        ("f0={}:two", "must take one argument"),
        ("f0={}.py:thin", "No such file"),
        ("f0=module:thin", "FILE.py:FUNCTION"),
    ],
)
def test_a_wrong_option_is_named(code, option, cause):
    with pytest.raises(InputError, match=cause):
        checked_functions([option.format(code)], WORKLOAD)


def test_a_file_that_exits_does_not_end_the_run_in_silence(code):
    code.write_text("raise SystemExit(0)")
    with pytest.raises(InputError, match=r"cannot load .*SystemExit"):
        checked_functions([f"f0={code}:thin"], WORKLOAD)


def test_a_file_that_does_not_load_is_named_with_its_line(code):
    code.write_text("def thin(frame):\nreturn frame\n")
    with pytest.raises(InputError, match=r"IndentationError.*line 2"):
        checked_functions([f"f0={code}:thin"], WORKLOAD)


@pytest.mark.parametrize(
    ("packet", "passes"),
    [
        (IP() / UDP(dport=7), True),
        (IP() / UDP(sport=23, dport=7), True),
        (IP() / ICMP(), True),
        (IP() / UDP(dport=23), False),
        (IP(options=[IPOption_NOP()] * 4) / TCP(dport=445), False),
    ],
)
def test_the_example_firewall(root, packet, passes):
    frame = bytes(Ether(src="02:00:00:00:00:01", dst="06:00:00:00:00:01") / packet)
    firewall = load(f"{root}/examples/own_vnf/firewall.py:firewall")
    assert firewall(frame) == (frame if passes else None)


@pytest.mark.testbed
def test_the_example_filters_and_counts_ordinary_traffic(root, tmp_path):
    command = ["sh", root / "examples/own_vnf/run.sh", "--placer", "bestfit"]
    environment = os.environ | {"SLICEBED": str(Path(sys.executable).with_name("slicebed"))}
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    for line in (
        "UDP to port 7: intact",
        "UDP to port 23: dropped",
        "TCP to port 7: intact",
        "monitor: UDP packet 100 to 10.0.0.5",
        "monitor: TCP packet 10 to 10.128.0.1",
    ):
        assert line in done.stdout


@pytest.mark.testbed
def test_frames_that_a_function_drops_are_not_counted_as_lost(cli, code, tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    save_workload(WORKLOAD, tmp_path / "w.json")
    own = "--vnf", f"f0={code}:grow", "--vnf", f"f1={code}:thin"
    done = cli("emulate", "w.json", "--placer", "bestfit", "--seconds", 0.5, *own, "--out", "run")
    assert "frame 1\n" in done.stdout
    totals = json.loads((tmp_path / "run/summary.json").read_text())["totals"]
    assert totals["lost"] == 0
    assert abs(totals["filtered"] - totals["delivered"]) <= 1 < totals["delivered"]


@pytest.mark.testbed
def test_a_function_that_raises_ends_the_run_with_its_error(cli, code, tmp_path):
    save_workload(WORKLOAD, tmp_path / "w.json")
    done = cli("emulate", "w.json", "--placer", "bestfit", "--vnf", f"f1={code}:crash", status=1)
    assert "VNF host on h2" in done.stderr
    assert "the function of f1 raised ZeroDivisionError" in done.stderr
