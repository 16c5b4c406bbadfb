"""`slicebed doctor`."""

import json

import pytest

from slicebed.api import doctor
from slicebed.emulation import prerequisites


def test_it_names_what_to_install(monkeypatch, tmp_path):
    for module in (doctor, prerequisites):
        monkeypatch.setattr(module, "search_path", lambda: str(tmp_path))
    found = {finding.subject: finding for finding in doctor.doctor()}
    assert found["libraries"].state == "ok"
    assert found["Open vSwitch"].state == found["Mininet"].state == "missing"
    assert "apt-get install openvswitch-switch" in found["Open vSwitch"].detail
    assert found["tcpdump"].state == "optional"
    assert found["testbed"].state == "skipped"


@pytest.mark.testbed
def test_it_finds_the_versions_and_a_packet_rate(cli):
    found = {each["subject"]: each for each in json.loads(cli("doctor", "--json").stdout)}
    assert found["Mininet"]["detail"].startswith("2.")
    assert found["Open vSwitch"]["detail"][0].isdigit()
    assert found["capacity"]["packets_per_second"] > 0
