"""Small samples of each format, and ways to load them."""

import json

import pytest

from slicebed.model.errors import InputError
from slicebed.model.reading import load_workload


@pytest.fixture
def write(tmp_path):
    """Write text, bytes or, as JSON, any other value to a file, and return its path."""

    def save(name, content):
        if not isinstance(content, str | bytes):
            content = json.dumps(content)
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def refusal(write):
    """Return the message with which a file is refused, which must start with the file's name."""

    def message(name, content, load=load_workload):
        path = write(name, content)
        with pytest.raises(InputError) as caught:
            load(path)
        assert str(caught.value).startswith(f"{path}: ")
        return str(caught.value).removeprefix(f"{path}: ")

    return message


@pytest.fixture
def chains():
    return {
        "kind": "chains",
        "substrate": {
            "nodes": [
                {"id": "gw", "role": "gateway"},
                {"id": "s1", "role": "switch"},
                {"id": "h1", "role": "server", "cpu": 3000, "bw": 1000, "watts": 250},
            ],
            "links": [{"u": "gw", "v": "s1", "bw": 1000}, {"u": "s1", "v": "h1", "bw": 1000}],
        },
        "requests": [
            {
                "id": name,
                "arrival": arrival,
                "lifetime": None,
                "rate": 500,
                "packet_bits": 4000,
                "deadline": 0.02,
                "vnfs": [{"name": "nat", "cpu_pps": 2000, "link_pps": 250000}],
            }
            for arrival, name in enumerate(["first", 2])
        ],
    }


@pytest.fixture
def networks():
    return {
        "kind": "networks",
        "substrate": {
            "nodes": [{"id": 0, "cpu": 10}, {"id": 1, "cpu": 10}, {"id": 2, "cpu": 10}],
            "links": [{"u": 0, "v": 1, "bw": 10}, {"u": 1, "v": 2, "bw": 10}],
        },
        "requests": [
            {
                "id": 0,
                "arrival": 1,
                "lifetime": 9,
                "nodes": [{"id": "a", "cpu": 4}, {"id": "b", "cpu": 0}],
                "links": [{"u": "a", "v": "b", "bw": 5}],
                "resizes": [{"at": 3, "cpu": [8, 1], "bw": [6]}],
            }
        ],
    }


@pytest.fixture(scope="session")
def topology_texts():
    """One graph in every format: 0–1 twice, at 1,000 and 500 Mbit/s, 1–2 unstated, and 3 alone."""
    return {
        "GML": """Creator "by hand"
graph [
  node [ id 0 label "Z&#252;rich" Longitude 8.5 Latitude 47.4 ]
  node [ id 1 label "None" ]
  node [ id 2 label "None" ]
  node [ id 3 ]
  edge [ source 0 target 1 LinkSpeedRaw 1000000000.0 ]
  edge [ source 0 target 1 LinkLabel "500 Mbit/s" ]
  edge [ source 1 target 2 LinkLabel "100-155 Mbit/s" ]
]""",
        "GraphML": """<?xml version="1.0" encoding="utf-8"?>
<graphml xmlns="http://graphml.graphdrawing.org/xmlns">
  <key attr.name="label" for="node" id="d0"/> <key attr.name="LinkSpeedRaw" for="edge" id="d1"/>
  <key attr.name="Longitude" for="node" id="d2"/> <key attr.name="Latitude" for="node" id="d3"/>
  <graph edgedefault="undirected">
    <node id="0"><data key="d0">Zürich</data><data key="d2">8.5</data><data key="d3">47.4</data>
    </node> <node id="1"/> <node id="2"/> <node id="3"/>
    <edge source="0" target="1"><data key="d1">1e9</data></edge>
    <edge source="1" target="0"><data key="d1">5e8</data></edge>
    <edge source="1" target="2"/>
  </graph>
</graphml>""",
        "SNDlib XML": """<network xmlns="http://sndlib.zib.de/network" version="1.0">
 <meta><unit>GBITPERSEC</unit></meta>
 <networkStructure>
  <nodes><node id="0"><coordinates><x>8.5</x><y>47.4</y></coordinates></node>
   <node id="1"/><node id="2"/><node id="3"/></nodes>
  <links>
   <link id="a"><source>0</source><target>1</target>
    <preInstalledModule><capacity>1.0</capacity></preInstalledModule></link>
   <link id="b"><source>0</source><target>1</target>
    <preInstalledModule><capacity>0.5</capacity></preInstalledModule></link>
   <link id="c"><source>1</source><target>2</target>
    <additionalModules><addModule><capacity>40</capacity></addModule></additionalModules></link>
  </links>
 </networkStructure>
</network>""",
        "SNDlib native": """?SNDlib native format; type: network; version: 1.0
META (
  origin = by hand (twice)
)
# <node_id> [(<longitude>, <latitude>)]
NODES (
  0 (8.5 47.4)
  1 ( 2.0 3.0 )
  2
  3
)
DEMANDS ()
ADMISSIBLE_PATHS (
  D (
    P_0 ( a c )
  )
)
LINKS (
  a ( 0 1 ) 1000.00 0.00 0.00 0.00 ( )
  b ( 0 1 ) 500.00 0.00 0.00 0.00 ( )
  c ( 1 2 ) 0.00 0.00 0.00 0.00 ( 40.00 1.00 )
)""",
        "node-link JSON": """{"directed": false, "multigraph": true, "graph": {},
"nodes": [{"id": 0, "name": "Zürich", "pos": [8.5, 47.4]}, {"id": 1}, {"id": 2.0}, {"id": 3}],
"edges": [{"source": 0, "target": 1, "bw": 1000}, {"source": 1, "target": 0, "capacity": "500M"},
          {"source": "1", "target": 2}]}""",
        # BRITE states every bandwidth. Its C++ version ends the model's line with a NUL.
        "BRITE": """Topology: ( 4 Nodes, 3 Edges )
Model ( 3 ): 4 1000 100 1 1 2 0.15 0.2 1 10 1024\0

Nodes: (4)
0 8.50 47.40 2 2 -1 RT_NODE
1 1.00 1.00 3 3 -1 RT_NODE
2 2.00 2.00 1 1 -1 RT_NODE
3 3.00 3.00 0 0 -1 RT_NODE

Edges: (3):
0 0 1 1.00 -1.00 1000.00 -1 -1 E_RT U
1 1 0 1.00 -1.00 500.00 -1 -1 E_RT U
2 1 2 1.00 -1.00 10.00 -1 -1 E_RT U""",
    }
