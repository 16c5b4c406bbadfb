import gzip

import pytest

from slicebed.api.workload import draw_workload
from slicebed.model import limits
from slicebed.model.errors import InputError
from slicebed.model.parsing.json import parse_json
from slicebed.model.reading import load_workload
from slicebed.model.topology.load import load_topology


def test_file_size_is_limited_packed_and_unpacked(refusal, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 2**20)
    large = b" " * 2**20 + b"{}"
    assert refusal("a.json", large) == "the file is larger than the limit of 1 MiB"
    assert refusal("a.gz", gzip.compress(large)) == "unpacked, it is larger than the limit of 1 MiB"


def test_yaml_has_its_own_size_limit(refusal):
    assert "16 MiB for YAML" in refusal("a.yaml", b"#" * (limits.YAML_BYTES + 1))


def test_yaml_aliases_count_as_if_written_out(refusal):
    lines = [f"k{n + 1}: &k{n + 1} [{f'*k{n}, ' * 9}]" for n in range(12)]
    assert "aliases expanded" in refusal("a.yaml", "\n".join(["k0: &k0 x", *lines]))


@pytest.mark.parametrize(
    ("name", "content", "load"),
    [
        ("a.json", "[" * 10**5, load_workload),
        ("a.yaml", "a: " + "[" * 10**5, load_workload),
        ("a.gml", "graph [ " * 10**5, load_topology),
        ("a.xml", "<graphml>" * 10**5, load_topology),
    ],
    ids=["JSON", "YAML", "GML", "XML"],
)
def test_nesting_is_limited(refusal, name, content, load):
    assert "nested deeper than the limit of 100" in refusal(name, content, load)


def test_a_list_at_the_limit_passes_and_a_longer_one_does_not(refusal):
    entries = "0," * (limits.REQUESTS - 1) + "0"
    assert len(parse_json(f'{{"requests": [{entries}]}}'.encode())["requests"]) == limits.REQUESTS
    assert "limit of 1,000,000" in refusal("a.json", f'{{"requests": [{entries}, {{}}]}}')


def test_punctuation_within_names_counts_for_nothing():
    text = '[,\\"' * 200
    assert parse_json(f'["{text}", "\\\\"]'.encode()) == ['[,"' * 200, "\\"]


@pytest.mark.parametrize(
    "pattern",
    [
        ("graph [ %s ]", "node [ id 0 ] "),
        ("<graphml><graph>%s</graph></graphml>", '<node id="0"/>'),
        ('{"nodes": [%s {}], "links": []}', "{},"),
        ("NODES (\n%s)\nLINKS ()", "a\n"),
        ("Nodes: ( 100001 )\n%s", ""),
    ],
    ids=["GML", "GraphML", "JSON", "SNDlib", "BRITE"],
)
def test_nodes_are_limited(refusal, pattern):
    content = pattern[0] % (pattern[1] * (limits.NODES + 1))
    assert "nodes are more than the limit of 100,000" in refusal("a", content, load_topology)


def test_rows_are_limited(write, refusal, monkeypatch):
    monkeypatch.setattr(limits, "REQUESTS", 2)
    write("a.csv", "type,rate\n" + "SFC1,100\n" * 3)
    assert "more rows than the limit of 2" in refusal("a.yaml", "preset: saddqn\nrequests: a.csv")


def test_chain_length_is_limited(chains, write, refusal):
    vnfs = chains["requests"][0]["vnfs"]
    vnfs *= limits.CHAIN_LENGTH
    assert len(load_workload(write("a.json", chains)).requests[0].vnfs) == 64
    vnfs.append(vnfs[0])
    assert refusal("a.json", chains) == "requests[0].vnfs: more entries than the limit of 64"


@pytest.mark.parametrize(
    "options",
    [
        {"topology": "fattree:1000"},
        {"topology": "waxman:100000"},
        {"requests": {"count": 10**9}},
        {"requests": {"nodes": 5_000}},
        {"requests": {"count": 10**6, "nodes": 100}},
    ],
)
def test_drawing_is_limited(options):
    with pytest.raises(InputError, match=r"limit|at most|1 to 2,000"):
        draw_workload(preset="virne", **options)


def test_the_manual_states_every_limit(root):
    page = (root / "docs/formats.md").read_text()
    for name, value in vars(limits).items():
        if name.isupper() and name != "MAGNITUDE":
            assert (f"{value >> 20} MiB" if value % 2**20 == 0 else f"{value:,}") in page, name
