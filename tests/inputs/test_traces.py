import pytest

from slicebed.model.errors import InputError
from slicebed.model.reading import load_workload

TRACE = "id,arrival,lifetime,type,rate\ncafé,0.5,,SFC1,250.25\n7,1200,30,SFC3,1500\n"


@pytest.fixture
def traced(write):
    def load(content, preset="saddqn"):
        write("trace.csv", content)
        return load_workload(write("a.yaml", f"{{preset: {preset}, requests: trace.csv}}")).requests

    return load


@pytest.mark.parametrize(
    "content",
    [
        TRACE,
        TRACE.replace("\n", "\r\n").encode("utf-8-sig"),
        TRACE.replace("\n", "\r"),
        TRACE.replace(",", "\t"),
        TRACE.replace(",", " , "),
        TRACE.replace(",", ";").replace(".", ",").replace("1500", "1.500"),
        TRACE.replace("1500", '"1,500"').replace("1200", "1.20E+03"),
        TRACE.replace("arrival", "ARRIVAL").replace("SFC", "sfc"),
        TRACE.replace(",,", ",never,"),
        TRACE.replace("\n", ",,\n\n,,,,,,\n"),
        f"Requests of week 3,,,,\n\n{TRACE}",
        f"sep=,\n# a comment\n{TRACE}",
        TRACE.replace("\n7", "\nid,arrival,lifetime,type,rate\n7"),
        ",id,arrival,lifetime,type,rate,Notes\n0,café,0.5,,SFC1,250.25,new\n1,7,1200,30,SFC3,1500,",
    ],
)
def test_a_trace_means_the_same_however_it_is_saved(traced, content):
    found = [(r.id, r.arrival, r.lifetime, r.type, r.rate, r.deadline) for r in traced(content)]
    assert found == [("café", 0.5, None, "SFC1", 250.25, 0.02), (7, 1200, 30, "SFC3", 1500, 0.04)]


def test_a_trace_of_networks(traced):
    first, second = traced("cpu,links\n5 10 2.5,0-1:5 2-1:7.5\n20,", "virne")
    assert first.demand.cpu.tolist() == [5, 10, 2.5]
    assert first.demand.ends.tolist() == [[0, 1], [2, 1]]
    assert first.demand.bw.tolist() == [5, 7.5]
    assert (second.id, second.arrival, second.links) == (1, 1, ())


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("type;rate\nSFC3;1.500", "line 2: rate: '1.500' could hold decimals or thousands"),
        (
            "type,rate,dedline\nSFC1,5,1",
            "line 1: unknown column 'dedline'. Did you mean 'deadline'",
        ),
        ("type,rate\nSFC1,1,500", "line 2: expected 2 cells, as in the header, not 3"),
        ("type,rate\n\nSFC1,NaN", "line 3: rate: expected a finite number"),
        ("type,rate\nSFC1,", "line 2: 'rate' is missing"),
        ("type,rate\nSFC1,5\n,5", "line 3: 'type' is missing"),
        ("type,rate,packet_bits\nSFC1,5,8e6", "line 2: packet_bits: a packet of 8,000,000 bits"),
        ("type,rate\n", "there are no rows"),
        ("a,b\n1,2", "no header row"),
        (TRACE.encode("cp1252"), "line 2: not UTF-8"),
    ],
)
def test_a_doubtful_trace_is_refused_with_its_line(traced, content, cause):
    with pytest.raises(InputError) as caught:
        traced(content)
    assert f"trace.csv: {cause}" in str(caught.value)
