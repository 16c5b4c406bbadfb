"""From a workload, its result and the options to the cues of a run."""

import pytest

from slicebed.api.place import place
from slicebed.emulation.live.script import faulty_links, script_of
from slicebed.model.errors import InputError
from tests.live.harness import SUBSTRATE, chain, workload_of


def script(*requests, **options):
    workload = workload_of(*requests)
    return script_of(workload, place(workload, "bestfit"), 3.0, **options)


def outline(played):
    return [(cue.time, cue.kind) for cue in played.cues]


FIRST = chain("first", "h1", arrival=10, lifetime=2)
SECOND = chain("second", "h2", arrival=11, lifetime=4, rate=200)


def test_an_ordinary_run_has_no_script():
    assert script(FIRST) is None


def test_a_timeline_lasts_from_the_first_arrival_to_the_last_departure():
    hasty = chain("rejected", "h1", arrival=12, lifetime=50, deadline=1e-9)
    played = script(FIRST, SECOND, hasty, timeline=True)
    assert (played.start, played.end) == (10, 15)
    assert outline(played) == [
        (10, "arrival"),
        (11, "arrival"),
        (12, "departure"),
        (15, "departure"),
    ]
    assert [cue.end for cue in played.cues[:2]] == [12, 15]
    assert [held.request.id for held in played.peak] == ["first", "second"]


def test_a_request_that_never_leaves_runs_on_after_the_last_change():
    assert script(FIRST, chain("stays", "h1", arrival=11), timeline=True).end == 12 + 3


def test_until_cuts_a_timeline_short():
    played = script(FIRST, SECOND, timeline=True, until=10.5)
    assert [(cue.time, cue.end) for cue in played.cues] == [(10, 10.5)]


def test_a_fault_without_a_timeline_hits_the_slices_still_present():
    played = script(FIRST, SECOND, link_down=["a1,c1@1"], link_up=["c1,a1@2.5"])
    assert outline(played) == [(0, "arrival"), (0, "arrival"), (1, "down"), (2.5, "up")]
    assert faulty_links(played.workload, ["a1,c1@1"]) == {SUBSTRATE.link_named("c1,a1")}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"link_down": ["a1,c1"]}, "takes U,V@SECONDS"),
        ({"link_down": ["1.5"]}, "takes U,V@SECONDS"),
        ({"link_down": ["a1,c1@soon"]}, "takes U,V@SECONDS"),
        ({"link_down": ["a1,c9@1"]}, "no link 'a1,c9'"),
        ({"link_down": ["a1,c1@3"]}, "outside the run"),
        ({"link_down": ["a1,c1@nan"]}, "outside the run"),
        ({"link_down": ["a1,c1@1", "c1,a1@2"]}, "already down"),
        ({"link_up": ["a1,c1@1"]}, "already up"),
        ({"until": 5}, "ends a --timeline"),
        ({"until": 5, "timeline": True}, "after the first arrival"),
    ],
)
def test_a_wrong_option_is_named(options, cause):
    with pytest.raises(InputError, match=cause):
        script(FIRST, **options)


def test_a_timeline_that_would_not_fit_in_memory_is_refused():
    with pytest.raises(InputError, match=r"100,000,000 packets.*--until"):
        script(chain("long", "h1", lifetime=1e6), timeline=True)
