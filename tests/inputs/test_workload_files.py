import gzip
import json
import math

import pytest
import yaml

from slicebed.api.place import place
from slicebed.model.reading import draws_requests, load_result, load_workload
from slicebed.model.workload import save_workload

ODD_NAMES = ["a 'b' \"c\" $(d) é, and 30 long", "=1+1", "<script>", "007", "NO", "1.10", "true"]


def put(document, path, value):
    *way, last = (int(step) if step.isdigit() else step for step in path.split("."))
    for step in way:
        document = document[step]
    document[last] = value


@pytest.mark.parametrize(
    ("name", "save"),
    [
        (
            "a.json",
            lambda data: json.dumps(data, indent=1).replace("\n", "\r\n").encode("utf-8-sig"),
        ),
        ("a.json.gz", lambda data: gzip.compress(json.dumps(data).encode())),
        ("a.json", lambda data: json.dumps(data).replace("packet_bits", "Packet bits")),
        ("a.json", lambda data: json.dumps(data).replace("gateway", "Gateway")),
        ("a.json", lambda data: json.dumps(data).replace('"id": 2', '"id": 2.0')),
        ("a", json.dumps),
        ("a.yaml", yaml.safe_dump),
        ("a.YML", lambda data: yaml.safe_dump(data).replace("\n", "\r\n").encode("utf-8-sig")),
        (
            "a.yaml",
            lambda data: yaml.safe_dump(data).replace("0.02", "2e-2").replace("4000", "4E3"),
        ),
        (
            "a.yaml",
            lambda data: f"# A title\n---\n{yaml.safe_dump(data)}\n\n".replace("null", "None"),
        ),
    ],
)
def test_a_workload_means_the_same_however_it_is_saved(chains, write, name, save):
    expected = load_workload(write("a.json", chains))
    assert expected.requests[1].deadline == 0.02
    assert load_workload(write(name, save(chains))) == expected


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        ("requests.1.dedline", 1, "requests[1]: unknown key 'dedline'. Did you mean 'deadline'?"),
        ("requests.0.vnfs.0.server", [], "requests[0].vnfs[0]: unknown key 'server'. Did you mean"),
        ("horizn", 1, "unknown key 'horizn'. Did you mean 'horizon'?"),
        ("kind", "chain", "unknown kind 'chain'. Did you mean 'chains'?"),
        ("requests.0.rate", math.nan, "requests[0].rate: expected a finite number, not nan"),
        ("requests.0.lifetime", math.inf, "requests[0].lifetime: expected a finite number"),
        ("requests.0.rate", -5, "requests[0].rate: expected a number above 0, not -5"),
        ("requests.0.rate", True, "requests[0].rate: expected a number, not true"),
        ("requests.0.rate", 1e300, "requests[0].rate: expected a finite number of at most 1e+15"),
        ("requests.0.deadline", "20 ms", "requests[0].deadline: expected a plain number, without"),
        ("requests.0.percentile", 0.99, "requests[0].percentile: a percentile is in per cent"),
        ("requests.0.percentile", 100, "requests[0].percentile: expected a number below 100"),
        ("requests.1.packet_bits", 10**6, "requests[1].packet_bits: a packet of 1,000,000 bits is"),
        ("requests.0.vnfs", [], "requests[0].vnfs: the list is empty"),
        ("requests.0.vnfs.0.servers", ["h11"], "request 'first': nat names 'h11', which is not a"),
        ("requests.0.vnfs.0.servers", ["s1"], "request 'first': nat names 's1', which is not a"),
        ("requests.0.id", "2", "two requests have the id 2"),
        ("requests.0", 5, "requests[0]: expected keys with their values, not 5"),
        ("substrate.nodes.1.id", "h1", "substrate: two nodes have the id 'h1'"),
        ("substrate.links.1.v", "h2", "substrate: the link from 's1' to 'h2' names the unknown"),
        ("substrate.links.1.v", "gw", "substrate: two links join 's1' and 'gw'"),
        ("substrate.links.1.v", "s1", "substrate: a link joins the node 's1' to itself"),
        ("substrate.nodes.0.role", "switch", 'chains need one node with the role "gateway", not 0'),
        ("substrate.nodes.2.watts", None, "the server 'h1' has no 'watts'"),
    ],
)
def test_a_fault_is_named_with_its_place(chains, refusal, path, value, message):
    put(chains, path, value)
    assert refusal("a.json", chains).startswith(message)


@pytest.mark.parametrize(
    ("path", "value", "cause"),
    [
        ("requests.0.resizes.0.at", 10, "before the departure"),
        ("requests.0.resizes.0.cpu", [1], "needs 2 cpu and 1 bw values"),
        ("requests.0.links.0.v", "c", "requests[0]: the link from 'a' to 'c' names the unknown"),
        ("substrate.links.0.u", "0", "A number and its text are different ids"),
        ("max_link_utilization", 94.5, "at most 1,"),
    ],
)
def test_faults_of_networks(networks, refusal, path, value, cause):
    put(networks, path, value)
    assert cause in refusal("a.json", networks)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.json", '{"kind": "chains", "requests": [{"id', "line 1, column 34: the file is cut"),
        ("a.json", '{"kind": "chains",\n}', "remove the comma before the closing bracket"),
        ("a.json", "// mine\n{}", "line 1, column 1: not valid JSON: it allows no comments"),
        ("a.json", '{"kind": 1, "kind": 2}', "the key 'kind' appears twice"),
        ("a.json", '{"name": "é"}'.encode("latin-1"), "save the file as UTF-8"),
        ("a.json", '{"decisions": []}', "this is a result"),
        ("a.json", '{"nodes": [], "links": []}', "this is a topology"),
        ("a.gml", "graph [\n  node [ id 0 ]\n]", "not a workload"),
        ("a.json.gz", gzip.compress(b"{}" * 99)[:-9], "cut short"),
        ("a.yaml", "kind: chains\nkind: networks", "line 2: the key 'kind' appears twice"),
        ("a.yaml", "substrate:\n\ttopology: x", "indent with spaces"),
        ("a.yaml", "kind:\u00a0chains\nseed: 1", "no-break space"),
        ("a.yaml", "kind: !!python/name:os.getcwd x", "is not supported"),
        ("a.yaml", "preset: saddqn\n---\npreset: inds", "2 YAML documents"),
        ("a.yaml", "preset: saddqn\nrequests: {cout: 5}", "requests: unknown key 'cout'. Did you"),
        ("a.yaml", "preset: saddqn\nrequests: [{type: SFC4}]", "requests[0]: unknown type 'SFC4'"),
        ("a.yaml", "preset: saddqn\nsubstrate: gone.gml", "gone.gml: cannot be read"),
        ("a.yaml", "preset: virne\nrequests: {cpu: .inf}", "expected a finite number"),
    ],
)
def test_a_broken_file_is_refused_with_the_cause(refusal, name, content, cause):
    assert cause in refusal(name, content)


def test_a_named_substrate_and_a_distribution_follow_the_seed(write):
    path = write("a.yaml", "kind: chains\nseed: 4\nsubstrate: fattree:4\nrequests: {count: 9}")
    workload = load_workload(path)
    assert (len(workload.substrate.graph.servers), len(workload.requests)) == (16, 9)
    assert workload == load_workload(path, seed=4) != load_workload(path, seed=5)
    assert draws_requests(path)


def test_listed_chains_take_the_rest_from_their_type(write):
    text = """
preset: saddqn
requests:
  - &base {type: sfc2, rate: 120, arrival: 1}
  - {<<: *base, deadline: 1e-3}
"""
    first, second = load_workload(write("a.yaml", text)).requests
    assert (first.id, first.type, first.deadline, len(first.vnfs)) == (0, "SFC2", 0.03, 4)
    assert second == first.replace(id=1, deadline=0.001)
    assert not draws_requests(write("a.yaml", text))


@pytest.mark.parametrize("name", ODD_NAMES)
def test_odd_names_come_back_as_typed(chains, write, tmp_path, name):
    for path in ("substrate.nodes.2.id", "substrate.links.1.v", "requests.0.id", "requests.0.type"):
        put(chains, path, "NAME")
    typed = name if name.replace(".", "").isalnum() else json.dumps(name)
    workload = load_workload(write("a.yaml", yaml.safe_dump(chains).replace("NAME", typed)))
    save_workload(workload, tmp_path / "b.json")
    assert load_workload(tmp_path / "b.json").requests[0].type == name
    assert workload.substrate.link_named(f"{name},s1") == 1

    result = place(workload, "bestfit")
    result.save(tmp_path / "result.json")
    written = json.loads((tmp_path / "result.json").read_bytes())["decisions"][0]
    assert (written["id"], written["hosts"]) == (name, [name])
    assert load_result(tmp_path / "result.json", workload).decisions == result.decisions
