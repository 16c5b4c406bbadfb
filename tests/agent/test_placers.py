"""What holds for every placer, and how placers are found."""

import sys

import pytest

from slicebed.agent.online import REFUSED
from slicebed.agent.placer import Placer
from slicebed.agent.registry import PLACERS, find_placer
from slicebed.api.place import place
from slicebed.model.delay import mean_delay
from slicebed.model.errors import InputError
from slicebed.model.generate import preset
from slicebed.model.placement import Placement
from slicebed.model.replay import replay

WORKLOADS = {
    "chains": preset("saddqn-departures").with_requests(count=40, lifetime=20).draw(1),
    "networks": preset("inds").on("waxman:20:30").with_requests(count=16).draw(1),
}
OWN = """
from slicebed import Placer, Rejection

class Never(Placer):
    def place(self, request, resources):
        return Rejection("never")
"""


@pytest.mark.parametrize("name", PLACERS)
def test_a_placer_is_valid_seeded_and_blind_to_later_requests(name):
    workload = WORKLOADS[find_placer(name).kind]
    result = place(workload, name, seed=3)
    assert any(placement for _, placement in replay(workload, result))
    assert not any(getattr(d.outcome, "reason", "").startswith(REFUSED) for d in result.decisions)
    early = place(workload.replace(requests=workload.requests[:10]), name, seed=3)
    assert [d.outcome for d in early.decisions] == [d.outcome for d in result.decisions[:10]]


def test_headroom_shortens_every_delay():
    workload = WORKLOADS["chains"]
    for event, placement in replay(workload, place(workload, "bestfit", headroom=0.1)):
        assert not placement or mean_delay(event.request, placement) <= 0.9 * event.request.deadline


def test_a_cheating_placer_is_refused_with_the_reason():
    class Cheat(Placer):
        def place(self, request, resources):
            host = int(resources.substrate.graph.servers[0])
            count = len(request.vnfs)
            return Placement((host,) * count, ((host,),) * (count + 1), (5000,) * count)

    for decision in place(WORKLOADS["chains"], Cheat).decisions:
        assert decision.outcome.reason.startswith(f"{REFUSED}: a path should lead from")


@pytest.mark.parametrize("spec", ["own_by_name:Never", "own-by-path.py:Never", "never"])
def test_a_placer_of_ones_own_is_found_by_module_file_or_entry_point(spec, tmp_path, monkeypatch):
    for module in ("own_by_name", "own-by-path", "own_plugin"):
        (tmp_path / f"{module}.py").write_text(OWN)
    (info := tmp_path / "own-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: own\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[slicebed.placers]\nnever = own_plugin:Never\n")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path + [str(tmp_path)] * (spec == "never"))
    assert {d.outcome.reason for d in place(WORKLOADS["networks"], spec).decisions} == {"never"}


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("sadqn", "Did you mean 'saddqn'"),
        ("beam", "beam places networks, and this workload holds chains"),
        ("bestfit@treshold=1", "Did you mean 'threshold'"),
        ("bestfit@threshold=2", "less than or equal to 1"),
        ("bestfit@threshold", "KEY=VALUE"),
        ("no_such_module:Mine", "No module named"),
        ("no_such_folder/json.py:Mine", "No such file"),
        ("./no_such_file:Mine", "No such file"),
        ("json:loads", "not a subclass"),
    ],
)
def test_a_wrong_placer_gets_the_cause(spec, cause):
    with pytest.raises(InputError, match=cause):
        place(WORKLOADS["chains"], spec)


def test_a_file_never_stands_in_for_another_of_its_name(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    for folder in ("old", "new"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "own_twice.py").write_text(OWN)
    find_placer(f"{tmp_path}/old/own_twice.py:Never")
    with pytest.raises(InputError, match=r"taken by .*old.*rename"):
        find_placer(f"{tmp_path}/new/own_twice.py:Never")
