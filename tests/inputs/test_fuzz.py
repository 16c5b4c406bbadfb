"""Whatever a file holds, it loads or is refused with an `InputError`. Nothing else is raised."""

import copy
import json
import math
import random
import re
from contextlib import suppress
from functools import partial

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from slicebed.api.place import place
from slicebed.api.topology import describe_topology
from slicebed.model.errors import InputError, InvalidPlacement
from slicebed.model.parsing.json import parse_json
from slicebed.model.parsing.yaml import parse_yaml
from slicebed.model.reading import load_result, load_workload
from slicebed.model.validate import validate

ROUNDS = 300
WORDS = [
    *(bytes([mark]) for mark in b"[]{}()<>\"',;:&*#!|-.\\\t\r\n \0\xff"),
    *b"nan -1 1e999 1e-320 null &#xD800; &#0; \\ud800 <<: \xc2\xb2 \xd9\xa3".split(),
    b"9" * 5_000,
]
VALUES = [
    None,
    True,
    -1,
    0,
    0.5,
    10**400,
    math.nan,
    "",
    " ",
    "x",
    "\ud800",
    "\0",
    [],
    [[]],
    [0],
    {},
]
VALUES += [{"id": []}, 1e-320, 1e15, "1e999"]


def damaged_bytes(rng, data):
    pieces = re.findall(rb"[\w.]+|.", data, re.DOTALL)
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(pieces))
        other = rng.choice([[], [rng.choice(WORDS)], [rng.choice(pieces)]])
        pieces[at : at + rng.choice([0, 1, 1, 4])] = other
    return b"".join(pieces)


def damaged_values(rng, document):
    document = copy.deepcopy(document)
    places, open_ones = [], [document]
    while open_ones:
        parent = open_ones.pop()
        for key in parent if isinstance(parent, dict) else range(len(parent)):
            places.append((parent, key))
            open_ones += [parent[key]] if isinstance(parent[key], dict | list) else []
    parent, key = rng.choice(places)
    parent[key] = rng.choice(VALUES)
    return json.dumps(document)


def fuzz(damage, sample, save, load):
    rng, loaded = random.Random(0), 0
    for _ in range(ROUNDS):
        path = save(damage(rng, sample))
        with suppress(InputError, InvalidPlacement):
            load(path)
            loaded += 1
    assert 0 < loaded < ROUNDS


def load_and_save(path):
    load_workload(path).model_dump_json()


def test_topologies(topology_texts, write):
    save = partial(write, "graph")
    for text in topology_texts.values():
        fuzz(damaged_bytes, text.encode(), save, describe_topology)
    fuzz(damaged_values, json.loads(topology_texts["node-link JSON"]), save, describe_topology)


@pytest.mark.parametrize("kind", ["chains", "networks"])
def test_workloads_and_results(request, write, kind):
    document, save = request.getfixturevalue(kind), partial(write, "a.json")
    fuzz(damaged_bytes, json.dumps(document).encode(), save, load_and_save)
    fuzz(damaged_values, document, save, load_and_save)
    workload = load_workload(save(document))
    result = place(workload, "bestfit" if kind == "chains" else "nrm").to_dict()
    fuzz(damaged_values, result, save, lambda path: validate(workload, load_result(path, workload)))


def test_hand_written_files(root, write):
    files = {path.name: path.read_bytes() for path in root.glob("examples/own_topology/*.*")}
    files["networks.yaml"] = files["networks.yaml"].replace(b"count: 200", b"count: 3")
    paths = {name: write(name, content) for name, content in files.items()}
    for name in ("chains.yaml", "networks.yaml"):
        fuzz(damaged_bytes, files[name], partial(write, "a.yaml"), load_and_save)
        fuzz(damaged_values, parse_yaml(files[name]), partial(write, "a.json"), load_and_save)
    save = partial(write, "trace.csv")
    fuzz(damaged_bytes, files["trace.csv"], save, lambda _: load_and_save(paths["chains.yaml"]))


DOCUMENTS = st.recursive(
    st.none() | st.integers(-(10**9), 10**9) | st.text(max_size=8),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text("ab[\\\"'"), inner, max_size=3)
    ),
    max_leaves=8,
)


@given(DOCUMENTS)
def test_what_the_libraries_write_is_read_back(value):
    assert parse_json(json.dumps([value]).encode()) == [value]
    assert parse_yaml(yaml.safe_dump([value]).encode()) == [value]
