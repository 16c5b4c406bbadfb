"""Reading a file's bytes, and naming the file in what goes wrong."""

import gc
import gzip
import io
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from slicebed.model import limits
from slicebed.model.errors import InputError

_GZIP_MAGIC = b"\x1f\x8b"
_CHUNK_BYTES = 2**20


@contextmanager
def naming(place: object) -> Iterator[None]:
    """Put `place` in front of the message of any `InputError` raised within."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


@contextmanager
def collector_paused() -> Iterator[None]:
    """Keep Python's cycle collector from scanning a growing document again and again."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


def read_bytes(path: Path) -> bytes:
    """Return the content of a file, unpacked if it is gzipped."""
    try:
        with path.open("rb") as file:
            data = _read_within_limit(file, "the file is")
        if data.startswith(_GZIP_MAGIC):
            data = _read_within_limit(gzip.GzipFile(fileobj=io.BytesIO(data)), "unpacked, it is")
    except EOFError:
        raise InputError("the file is cut short: its gzip stream ends early") from None
    except InputError:
        raise
    except (gzip.BadGzipFile, zlib.error) as error:
        raise InputError(f"its gzip stream is damaged: {error}") from None
    except (OSError, ValueError) as error:  # The second: a name that no file can have.
        raise InputError(f"cannot be read: {getattr(error, 'strerror', error)}") from None
    if not data or data.isspace():
        raise InputError("the file is empty")
    return data


def too_deep() -> str:
    """Return the cause to give when a document is nested past the limit."""
    return f"nested deeper than the limit of {limits.NESTING} levels"


def _read_within_limit(file: io.BufferedIOBase, subject: str) -> bytes:
    content = io.BytesIO()
    while chunk := file.read(_CHUNK_BYTES):
        content.write(chunk)
        if content.tell() > limits.FILE_BYTES:
            raise InputError(f"{subject} larger than the limit of {limits.FILE_BYTES >> 20} MiB")
    return content.getvalue()


def typed_path(text: Path | str, folder: Path) -> Path:
    """Return the path that a file in `folder` names, be it with `~` or with Windows' separator."""
    return folder / os.path.expanduser(str(text).replace("\\", "/"))  # noqa: PTH111 (never raises)
