"""The CLI, from a script and on a terminal, and `exec` from beside it."""

import json
import os
import pty
import re
import select
import signal
import subprocess
import sys
import termios
from fcntl import ioctl

import pytest

from slicebed.api.exec import node_command
from slicebed.emulation.live import door
from slicebed.model.errors import InputError, SlicebedError
from slicebed.model.workload import save_workload
from tests.live.harness import chain, workload_of

ODD_ID = "a b $(id) #é"
WORKLOAD = workload_of(chain(1, "h1", "h5"), chain(ODD_ID, "h2"))
EMULATE = "emulate", "w.json", "--seconds", "0.2", "--cli"


@pytest.mark.testbed
def test_mininets_commands_and_the_added_ones(cli, root, tmp_path):
    expected = {
        "pingall": r"0% dropped \(72/72",
        "iperf h3 h4": r"connected with 10\.0\.0\.4 .*bits/sec",
        "iperf h3 e1": r"\*\*\* usage: iperf",
        "net": r"h1 h1-eth0:e1-eth3",
        "dpctl dump-flows": r"\*\*\* e1 -+.*dl_dst=06:00:00:00:00:",
        "h1 timeout 60 tcpdump -n -c 2 udp": r"10\.0\.0\.9\.50000 > .*2 packets captured",
        "chains": r"1 +light +100 +500 ms +10\.128\.0\.1 +h1 \(\d+\) h5 \(\d+\)",
        "rules 1": r"to f1: h1 > e1 > .* > h5, tag 06:.*\n  e1 +in_port=3 +output:[12]",
        f"measure {ODD_ID} 0.3": r"(\d+) sent, \1 delivered, 0 lost, mean .* deadline 500 ms",
        f"remove {ODD_ID}": r"#é removed",
        f"rules {ODD_ID}": r"\*\*\* no request .* is running",
        f"add {ODD_ID}": r"#é added on h2",
        "add 1": r"\*\*\* request 1 is running already",
        "add light": r"request 2 added on h1 h5",
        "sh ovs-appctl bridge/reconnect e1": r"",
        "wait": r"\Await\n\Z",
        "switch a1 stop": r"link a1,e1 down",
        "switch a1 start": r"link a1,e1 up",
        "link a2 e1 down": r"link a2,e1 down.*request 1 rerouted in \d+ ms",
        "link h5 e3 down": r"request 1 lost",
        "link e3 h5 up": r"request 1 restored",
        "h5 ping -c 1 h1": r"1 received",
        "measure 1 0.3": r"(\d+) sent, \1 delivered, 0 lost",
        "link h1 h2 down": r"\*\*\* no link joins h1 and h2",
        "source nothing": r"error reading file nothing",
        "measure 1 soon": r"\*\*\* usage: measure ID",
        "measure 1 -1": r"\*\*\* usage: measure ID",
    }
    save_workload(WORKLOAD, tmp_path / "w.json")
    (tmp_path / "own.txt").write_text("weights in a format of the placer's own")
    own = "--placer", f"{root}/examples/own_placer.py:Fullest", "--weights", "own.txt"
    done = cli(*EMULATE, *own, input="".join(f"{line}\n" for line in expected))
    answers = done.stdout.split("mininet> ")[1:-1]
    for (line, pattern), answer in zip(expected.items(), answers, strict=True):
        assert re.search(pattern, answer, re.DOTALL), f"{line}: {answer}"


class Terminal:
    """`slicebed emulate --cli` on a pseudo-terminal."""

    def __init__(self, folder):
        self.screen, self.device = pty.openpty()
        self.modes = termios.tcgetattr(self.device)
        self.process = subprocess.Popen(
            [sys.executable, "-m", "slicebed", *EMULATE, "--placer", "bestfit"],
            cwd=folder,
            **dict.fromkeys(("stdin", "stdout", "stderr"), self.device),
            start_new_session=True,
            preexec_fn=lambda: ioctl(0, termios.TIOCSCTTY, 0),
        )
        self._unread = b""

    def type(self, keys):
        os.write(self.screen, keys.encode())

    def expect(self, text):
        while text.encode() not in self._unread:
            assert select.select([self.screen], [], [], 120)[0], self._unread.decode()
            self._unread += os.read(self.screen, 4096)
        self._unread = self._unread.partition(text.encode())[2]


@pytest.fixture
def terminal(tmp_path):
    save_workload(WORKLOAD, tmp_path / "w.json")
    opened = Terminal(tmp_path)
    try:
        opened.expect("mininet> ")
        yield opened
    finally:
        opened.process.kill()
        opened.process.wait()
        os.close(opened.screen)
        os.close(opened.device)


@pytest.mark.testbed
def test_ctrl_c_exec_and_a_dead_vnf_host(terminal, cli, tmp_path):
    for line, sign in (("h1 tcpdump -n", "UDP, length"), ("measure 1 500", "Sending packets")):
        terminal.type(f"{line}\n")
        terminal.expect(sign)
        terminal.type("\x03")
        terminal.expect("mininet> ")
    terminal.type("slices\n")
    terminal.expect("10.128.0.2")

    run = terminal.process.pid

    def on(node, *command, status=0):
        return cli("exec", "--run", run, node, "--", *command, status=status, timeout=120)

    assert "10.0.0.5/8" in on("h5", "ip", "-o", "address").stdout
    assert "dl_dst=06:" in on("e1", "ovs-ofctl", "dump-flows", "e1").stdout
    on("h5", "tcpdump", "-c", "3", "-Z", "root", "-w", "seen.pcap")
    assert (tmp_path / "seen.pcap").stat().st_size > 3 * 500
    on("gw", "sh", "-c", "exit 7", status=7)
    assert on("gw", "sh", "-c", "yes | head -1").stderr == ""
    assert "Did you mean 'h1'?" in on("H1", "true", status=2).stderr

    listing = subprocess.check_output(node_command("h5", ["ps", "-eo", "pid,comm"], run=run))
    (pid,) = re.findall(r"(\d+) vnf-h5", listing.decode())
    on("h5", "sh", "-c", f"kill -{signal.SIGKILL.value} {pid}; exec sleep 60", status=-9)
    terminal.expect("error: the VNF host on h5 died")
    assert terminal.process.wait(60) == 1
    assert termios.tcgetattr(terminal.device) == terminal.modes


def test_exec_picks_the_only_testbed_and_never_guesses_among_several(monkeypatch, tmp_path):
    monkeypatch.setattr(door, "_PROC", tmp_path)
    monkeypatch.setattr(door, "_door_of", lambda at: door.Door(int(at.name), (), {}))
    with pytest.raises(SlicebedError, match="no testbed is running"):
        door.find_door()
    (tmp_path / "41").mkdir()
    assert door.find_door().pid == 41
    (tmp_path / "42").mkdir()
    with pytest.raises(InputError, match=r"(?s)2 testbeds are running.*--run 4"):
        door.find_door()
    assert door.find_door(42).pid == 42


@pytest.mark.testbed
def test_rules_and_measure_name_a_virtual_link_by_its_ends(cli, tmp_path):
    def graph(first, second, amount):
        nodes = [{"id": key, "cpu": amount} for key in (first, second)]
        return {"nodes": nodes, "links": [{"u": first, "v": second, "bw": amount}]}

    requests = [{"id": 1, "arrival": 0, **graph("web", "db", 1)}]
    workload = {"kind": "networks", "substrate": graph("x", "y", 10), "requests": requests}
    (tmp_path / "w.json").write_text(json.dumps(workload))
    done = cli(*EMULATE, "--placer", "nrm", input="rules 1\nmeasure 1 0.2\n")
    assert done.stdout.count("link web-db: ") == 2
