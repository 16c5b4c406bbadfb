"""The weights file: safetensors, with a checksummed header that says whose weights they are."""

import hashlib
import json
import stat
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open

from slicebed.model.calibration import Calibration
from slicebed.model.errors import InputError
from slicebed.model.files import write_file

FORMAT = 1
SHIPPED = Path(__file__).parent / "shipped"


@dataclass(frozen=True, eq=False)
class Weights:
    """A trained agent. `details` holds whatever else it wants kept, as JSON values."""

    agent: str
    arrays: Mapping[str, NDArray[Any]]
    details: Mapping[str, Any] = field(default_factory=dict)
    calibration: Calibration = field(default_factory=Calibration)

    def save(self, path: Path | str) -> None:
        arrays = {name: np.array(array, order="C") for name, array in self.arrays.items()}
        header = {
            "format": FORMAT,
            "agent": self.agent,
            "details": dict(self.details),
            "calibration": self.calibration.model_dump(),
        }
        # One key, since safetensors writes several in an order that changes from run to run.
        text = json.dumps(header | {"sha256": _checksum(header, arrays)})
        write_file(Path(path), safetensors.numpy.save(arrays, {"slicebed": text}))


def readable(path: Path) -> Path:
    """Return `path` if it is a file that opens. safetensors calls any other one missing."""
    try:
        if not stat.S_ISREG(path.stat().st_mode):  # Opening a pipe would wait for its writer.
            raise InputError(f"{path}: weights must be a regular file")
        path.open("rb").close()
    except FileNotFoundError:
        raise InputError(f"{path}: there is no such weights file") from None
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None
    return path


def load_weights(path: Path | str | None, agent: str | None = None) -> Weights:
    """Read `path`, or without one the shipped weights of `agent`, and check whose they are."""
    path = readable(SHIPPED / f"{agent}.safetensors" if path is None else Path(path))
    try:
        with safe_open(path, framework="numpy") as file:
            text = (file.metadata() or {}).get("slicebed")
            if text is None:
                raise InputError(f"{path}: these weights were not written by slicebed")
            header = json.loads(text)
            if header["format"] > FORMAT:
                raise InputError(
                    f"{path}: these weights have format {header['format']}, and this slicebed "
                    f"reads up to {FORMAT}; upgrade it"
                )
            arrays = file.get_tensors()
        if header.pop("sha256") != _checksum(header, arrays):
            raise InputError(f"{path}: the weights are damaged; their checksum does not match")
    except InputError:
        raise
    except (SafetensorError, OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path}: not a weights file, or a damaged one ({error})") from None
    if agent not in (None, header["agent"]):
        raise InputError(f"{path}: these are weights for {header['agent']}, not for {agent}")
    calibration = Calibration.model_validate(header["calibration"])
    return Weights(header["agent"], arrays, header["details"], calibration)


def _checksum(header: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]]) -> str:
    digest = hashlib.sha256(json.dumps(header).encode())
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype} {array.shape}".encode() + array.tobytes())
    return digest.hexdigest()
