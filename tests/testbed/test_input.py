"""What `emulate` refuses before anything starts. None of this needs root."""

import json
import os
from pathlib import Path

import pytest

from slicebed.api.emulate import emulate
from slicebed.api.place import place
from slicebed.emulation import outputs, prerequisites
from slicebed.emulation.example import example_workload
from slicebed.emulation.measurement import Traffic, check_size
from slicebed.emulation.settings import Settings
from slicebed.model.errors import InputError, SlicebedError
from slicebed.model.files import write_file
from slicebed.model.workload import save_workload
from tests.testbed.scenes import H1, chain, chains


def test_an_oversized_packet_is_named_with_its_file(cli, tmp_path):
    save_workload(chains(chain("big", [H1], packet_bits=100_000))[0], tmp_path / "w.json")
    said = cli("emulate", "w.json", status=2).stderr
    assert said.startswith("error: w.json: request 'big': packet_bits is 100,000")
    assert [path.name for path in tmp_path.iterdir()] == ["w.json"]


def test_an_unknown_node_is_named(cli):
    assert "no node 'h99'" in cli("emulate", "--slow", "h99=0.5", status=2).stderr


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"seconds": 0}, "--seconds"),
        ({"seconds": float("nan")}, "--seconds"),
        ({"dilation": -1}, "--dilation"),
        ({"overdrive": {"b": 2}}, "no request 'b'"),
        ({"overdrive": {"a": 0}}, "factor"),
        ({"placer": "bestfit", "placement": chains(chain("a", [H1]))[1]}, "takes no --placer"),
        ({"placement": chains(chain("a", [H1], service=90))[1]}, "does not fit this workload"),
    ],
)
def test_bad_options(options, said):
    with pytest.raises(InputError, match=said):
        emulate(chains(chain("a", [H1]))[0], **options)


def test_a_run_too_long_for_memory_is_refused():
    held = chain(0, [H1])
    with pytest.raises(InputError, match="use --seconds 190000"):
        check_size([held], Settings.of(chains(held)[0]), Traffic(seconds=1e7))


def test_missing_software_is_named(monkeypatch, tmp_path):
    monkeypatch.setattr(prerequisites, "search_path", lambda: str(tmp_path))
    with pytest.raises(SlicebedError, match=r"apt-get install .*mininet .*openvswitch-switch"):
        emulate()


def test_without_root_the_command_that_works_is_given(monkeypatch):
    monkeypatch.setattr(prerequisites, "missing_packages", list)
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    with pytest.raises(SlicebedError, match=r"needs root.*\n  sudo /"):
        emulate()


def test_each_run_gets_a_folder_of_its_own(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    with outputs.folder(None, "../a b", False) as one, outputs.folder(None, "../a b", False) as two:
        assert one != two
        assert one.parent == two.parent == Path("runs")
        (one / outputs.SUMMARY).write_text("{}")
    assert not two.exists()
    with pytest.raises(InputError, match="--overwrite"), outputs.folder(one, "", False):
        pass


def test_files_land_together_or_not_at_all(tmp_path):
    def write(text, fail):
        with outputs.drafts(tmp_path) as draft:
            write_file(draft(outputs.SUMMARY), text)
            if fail:
                raise KeyboardInterrupt

    (tmp_path / outputs.CAPTURE).write_text("of an earlier run")
    write("1", fail=False)
    with pytest.raises(KeyboardInterrupt):
        write("2", fail=True)
    assert [json.loads(path.read_text()) for path in tmp_path.iterdir()] == [1]


def test_the_example_crosses_pods_and_has_one_hopeless_deadline():
    *accepted, refused = place(example_workload(), "bestfit", headroom=0.05).decisions
    assert sum(max(map(len, each.outcome.paths)) == 7 for each in accepted) >= 4
    assert "deadline" in refused.outcome.reason
