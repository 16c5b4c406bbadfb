"""Names, ports and addresses."""

import re

from hypothesis import given
from hypothesis import strategies as st

from slicebed.controller.fabric import Fabric
from slicebed.controller.names import safe_names
from slicebed.model.substrate import Substrate
from tests.controller.fake_network import fabrics

ids = st.one_of(st.text(min_size=1), st.integers(), st.from_regex(r"n?\d{1,2}", fullmatch=True))


def test_safe_ids_are_kept():
    given_ids = ["h1", "gw", 7, "São Paulo $(id)", "ping", "n3", "h1\n", "sit0"]
    assert safe_names(given_ids) == ["h1", "gw", "n7", "n11", "n4", "n3", "n6", "n15"]


@given(st.lists(ids, min_size=1, unique_by=str))
def test_any_ids_give_distinct_plain_names(given_ids):
    names = safe_names(given_ids)
    assert len(set(names)) == len(given_ids)
    assert all(re.fullmatch(r"[A-Za-z][A-Za-z0-9]{1,9}", name) for name in names)


@given(fabrics())
def test_each_port_has_one_cable_and_each_host_one_port(fabric):
    ports = [end for cable in fabric.cables for end in (cable.a, cable.b)]
    assert len({port.interface for port in ports}) == len(ports)
    assert sum(port.dpid is None for port in ports) == len(fabric.hosts)
    assert all(host.uplink.dpid is not None for host in fabric.hosts.values())


def test_interface_names_fit_the_kernel():
    leaves = range(1, 120)
    fabric = Fabric(["abcdefghi1", *leaves], [(0, leaf) for leaf in leaves], [0], leaves)
    interfaces = {end.interface for cable in fabric.cables for end in (cable.a, cable.b)}
    assert len(interfaces) == 2 * len(fabric.cables)
    assert max(map(len, interfaces)) == 15


def test_only_hosts_that_need_a_switch_get_one():
    roles = {"gw": "gateway", "s1": "switch", "h1": "server", "h2": "server"}
    pairs = [("gw", "s1"), ("s1", "h1"), ("gw", "h2")]
    substrate = Substrate(
        nodes=[{"id": name, "role": role} for name, role in roles.items()],
        links=[{"u": u, "v": v, "bw": 1} for u, v in pairs],
    )

    def switches(kind):
        return [switch.name for switch in Fabric.of(substrate, kind).switches.values()]

    assert switches("chains") == ["gw_sw", "s1", "h2_sw"]
    assert switches("networks") == ["gw", "s1", "h1_sw", "h2_sw"]
    assert Fabric.of(substrate, "chains").hosts[2].ip == "10.0.0.1"
