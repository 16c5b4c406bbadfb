"""Writing outputs: whole or not at all, and owned by the user who called sudo."""

import gzip
import os
import secrets
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

from slicebed.model.errors import InputError, SlicebedError


def give_to_caller(path: Path) -> None:
    """Under sudo, make `path` belong to the user who called it."""
    if "SUDO_UID" in os.environ and os.geteuid() == 0:
        owner = int(os.environ["SUDO_UID"]), int(os.environ.get("SUDO_GID", -1))
        with suppress(PermissionError):  # Some shared folders have one fixed owner.
            os.chown(path, *owner, follow_symlinks=False)


def make_folder(path: Path) -> None:
    """Create `path` and its missing parents."""
    try:
        for folder in reversed([p for p in (path, *path.parents) if not p.is_dir()]):
            folder.mkdir(exist_ok=True)
            give_to_caller(folder)
    except OSError as error:
        raise InputError(f"{path}: cannot create this folder: {error.strerror}") from None


def check_output(path: Path, *inputs: Path | None) -> None:
    """Refuse, before any work is done, an output that cannot be written or is one of `inputs`."""
    try:
        mode = path.stat().st_mode
    except FileNotFoundError, NotADirectoryError:
        mode = None
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from None
    if mode and stat.S_ISDIR(mode):
        raise InputError(f"{path}: this is a folder; name a file to write")
    if any(other is not None and path.resolve() == other.resolve() for other in inputs):
        raise InputError(f"{path}: writing here would overwrite an input; name another file")
    make_folder(path.parent)
    if not os.access(path if mode else path.parent, os.W_OK):
        raise InputError(f"{path}: no permission to write here")


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a path to write to, which replaces `path` only if the block ends well."""
    try:
        is_device = path.exists() and not path.is_file()  # One, or a pipe, must not be replaced.
        with nullcontext(path) if is_device else _draft_for(path) as draft:
            yield draft
    except OSError as error:
        raise SlicebedError(f"{path}: could not be written: {error.strerror or error}") from None


@contextmanager
def _draft_for(path: Path) -> Iterator[Path]:
    make_folder(path.parent)
    target = path.resolve()
    # The ending is kept, since libraries choose the format by it.
    draft = target.with_name(f".{secrets.token_hex(4)}.{target.name[-100:]}")
    try:
        yield draft
        with draft.open("rb") as written:
            os.fsync(written.fileno())
        give_to_caller(draft)
        with suppress(FileNotFoundError, PermissionError):  # A private file stays private.
            shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def write_file(path: Path, content: str | bytes) -> None:
    """Write `content` to `path` atomically, text as UTF-8."""
    with atomic(path) as draft:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)


def write_document(path: Path | str, text: str) -> None:
    """Write a workload or a result, gzipped if `path` ends in .gz."""
    path, content = Path(path), f"{text}\n".encode()
    write_file(path, gzip.compress(content, mtime=0) if path.suffix == ".gz" else content)
