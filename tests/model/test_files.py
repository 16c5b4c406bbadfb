import errno
import os
from pathlib import Path

import pytest

from slicebed.model.errors import InputError, SlicebedError
from slicebed.model.files import atomic, check_output, write_file


def write_half(path, failure):
    with atomic(path) as draft:
        draft.write_text("half")
        raise failure


@pytest.mark.parametrize(
    ("failure", "raised", "cause"),
    [
        (OSError(errno.ENOSPC, "No space left on device"), SlicebedError, "No space left"),
        (KeyboardInterrupt(), KeyboardInterrupt, None),
    ],
)
def test_a_failed_write_leaves_the_old_file_and_no_other(tmp_path, failure, raised, cause):
    write_file(path := tmp_path / "result.json", "old")
    with pytest.raises(raised, match=cause):
        write_half(path, failure)
    assert [(file, file.read_text()) for file in tmp_path.iterdir()] == [(path, "old")]


def test_writing_through_a_link_keeps_the_link(tmp_path):
    (link := tmp_path / "latest").symlink_to("target")
    write_file(link, "é")
    assert link.is_symlink()
    assert (tmp_path / "target").read_bytes() == "é".encode()


def test_an_output_may_not_be_an_input_or_a_folder(tmp_path):
    with pytest.raises(InputError, match="overwrite an input"):
        check_output(tmp_path / "a" / ".." / "w.json", None, tmp_path / "w.json")
    with pytest.raises(InputError, match="is a folder"):
        check_output(tmp_path)


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root to change owners")
def test_outputs_belong_to_the_user_who_called_sudo(tmp_path, monkeypatch):
    monkeypatch.setenv("SUDO_UID", "1234")
    monkeypatch.setenv("SUDO_GID", "1234")
    write_file(path := tmp_path / "new" / "file", "text")
    assert [made.stat().st_uid for made in (path, path.parent, tmp_path)] == [1234, 1234, 0]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_device_is_explained():
    with pytest.raises(SlicebedError, match="No space left"):
        write_file(Path("/dev/full"), "text")


def test_a_private_file_stays_private(tmp_path):
    (path := tmp_path / "result.json").touch(0o600)
    write_file(path, "new")
    assert path.stat().st_mode & 0o777 == 0o600


def test_an_output_that_cannot_exist_is_refused_with_the_cause(tmp_path):
    (tmp_path / "loop").symlink_to("loop")
    (tmp_path / "file").touch()
    for name, cause in [("x" * 300, "too long"), ("loop", "symbolic"), ("file/x", "this folder")]:
        with pytest.raises(InputError, match=cause):
            check_output(tmp_path / name)
