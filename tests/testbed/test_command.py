"""`slicebed emulate`, as users run it."""

import csv
import gzip
import json
import math
import os
import re
import subprocess
import sys
from datetime import timedelta

import pytest
from scapy.utils import RawPcapReader

from slicebed.model.workload import save_workload
from tests.testbed.scenes import H1, H2, H3, chain, chains, line_of_four, two_switches

pytestmark = pytest.mark.testbed

FILES = {"workload.json", "result.json", "summary.json", "report.html", "packets.csv.gz"}
LIMITS = {
    "excess_median": 0.02,
    "excess_max": 0.05,
    "lost_share": 0.001,
    "early_share": 0.001,
    "poisson_distance": 0.02,
}


def read(folder):
    with gzip.open(folder / "packets.csv.gz", "rt", encoding="utf-8", newline="") as file:
        return json.loads((folder / "summary.json").read_text()), list(csv.DictReader(file))


def placed(folder, *slices, **options):
    """Write a workload and its result, and return the arguments that run them."""
    workload, result = chains(*slices, **options)
    save_workload(workload, folder / "w.json")
    result.save(folder / "r.json")
    return "emulate", "w.json", "--placement", "r.json"


def test_the_example_meets_its_deadlines_and_belongs_to_the_caller(cli, tmp_path):
    sudo = os.environ | {"SUDO_UID": "4321", "SUDO_GID": "4321"}
    done = cli("emulate", "--seconds", 1, env=sudo)
    (folder,) = (tmp_path / "runs").iterdir()
    summary, packets = read(folder)
    assert summary["totals"]["verdicts"] == {"met": 12}
    assert summary["totals"]["delivered"] == len(packets) > 0.95 * summary["totals"]["requested"]
    assert {path.name for path in folder.iterdir()} == FILES
    assert {path.stat().st_uid for path in tmp_path.rglob("*")} == {4321}
    assert "Accepted 12 of 13" in done.stdout
    wall = timedelta(seconds=math.ceil(summary["dilation"]))
    assert f"Sending packets at dilation {summary['dilation']:g}, for {wall}" in done.stderr


def test_odd_names_a_slow_server_and_a_capture(cli, tmp_path):
    names = ["the gate's way", "-s 1", '"quoted", twice', "$(touch hacked)", "é" * 30, "a=b,c; d"]
    slices = chain("=1+1, 'ü'", [H1, H2]), chain(7, [H3], rate=30, service=100, deadline=0.08)
    command = placed(tmp_path, *slices, substrate=two_switches(names))
    done = cli(*command, "--seconds", 1, "--slow", "a=b,c; d=0.5", "--pcap", "--out", "o")
    summary, packets = read(tmp_path / "o")
    assert [(flow["request"], flow["hosts"], flow["verdict"]) for flow in summary["flows"]] == [
        ("=1+1, 'ü'", names[3:5], "met"),
        (7, names[5:], "missed"),
    ]
    assert {row["request"] for row in packets} == {"=1+1, 'ü'", "7"}
    assert "$(touch hacked)" in done.stdout
    assert not (tmp_path / "hacked").exists()
    with RawPcapReader(str(tmp_path / "o" / "packets.pcap")) as capture:
        assert sum(len(frame) == 500 for frame, _ in capture) == 2 * len(packets)


def test_networks_are_reported_by_virtual_link(cli, tmp_path):
    workload = line_of_four()
    (request,) = workload.requests
    requests = request.replace(id="early", lifetime=1), request.replace(arrival=1)
    save_workload(workload.replace(requests=requests), tmp_path / "w.json")
    (tmp_path / "o").mkdir()
    done = cli("emulate", "w.json", "--placer", "nrm", "--seconds", 1, "--out", "o")
    assert "Accepted 2 of 2 requests." in done.stdout
    assert "1 had left by the last arrival" in done.stdout
    summary, packets = read(tmp_path / "o")
    (flow,), scale = summary["flows"], summary["scale"]
    assert flow["rate"] == pytest.approx(10 * scale["load"] * scale["packets_per_unit"])
    assert [(row["link"], int(row["seq"])) for row in packets] == [
        ("0", seq) for seq in range(flow["delivered"])
    ]


def test_an_overloaded_testbed_gives_no_result(cli, tmp_path):
    flood = [chain(n, [H1], 9000, 9900, deadline=0.002, packet_bits=8) for n in range(10)]
    said = cli(*placed(tmp_path, *flood), "--dilation", 1, "--out", "o", status=1).stderr
    assert "overloaded at dilation 1: " in said
    assert "Try --dilation " in said
    assert not (tmp_path / "o").exists()


@pytest.mark.parametrize(
    ("options", "said"),
    [([], "disk/o/report.html: could not be written"), (["--pcap"], "the packet capture stopped")],
)
def test_a_full_disk_is_named_and_leaves_no_part_of_a_run(tmp_path, options, said):
    (tmp_path / "disk").mkdir()
    script = 'mount -t tmpfs -o size=16k small disk && "$@"; status=$?; ls -A disk; exit $status'
    emulate = [*placed(tmp_path, chain(0, [H1])), "--seconds", "0.3", "--out", "disk/o", *options]
    command = ["unshare", "--mount", "sh", "-c", script, "sh", sys.executable, "-m", "slicebed"]
    done = subprocess.run([*command, *emulate], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (1, "")
    assert re.search(f"{said}: .*No space left on device", done.stderr)
    assert "Traceback" not in done.stderr


@pytest.mark.optin
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("fattree16-30-pinned-s1", []),
        ("fattree8-150-s1", []),
        ("fattree16-30-s1", ["--dilation", 3]),
        ("fattree8-150-s1", ["--dilation", 12]),
    ],
)
def test_outside_workloads_are_measured_faithfully(cli, tmp_path, shared, referee, name, options):
    cli("emulate", shared / "workloads" / f"{name}.json.gz", *options, "--out", ".")
    seen = referee(*(tmp_path / f for f in ("workload.json", "result.json", "packets.csv.gz")))
    totals = read(tmp_path)[0]["totals"]
    assert {key: seen[key] for key, limit in LIMITS.items() if seen[key] > limit} == {}
    assert seen["acceptance"] >= 0.9
    assert totals["sent"] >= 0.97 * totals["requested"]
    assert totals["verdicts"] == {"met": seen["accepted"]}


@pytest.mark.optin
@pytest.mark.parametrize(("preset", "topology"), [("saddqn-pinned", "fattree:8"), ("inds", None)])
def test_the_largest_substrates_run(cli, tmp_path, preset, topology):
    document = {"preset": preset, "substrate": topology, "requests": {"count": 20}}
    (tmp_path / "w.json").write_text(json.dumps(document))
    cli("emulate", "w.json", "--seconds", 0.5, "--out", "o")
    assert read(tmp_path / "o")[0]["totals"]["verdicts"].keys() == {"met"}
