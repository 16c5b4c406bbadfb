"""The folder that a run writes, and its table of packets."""

import csv
import gzip
import itertools
import os
import re
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from slicebed.emulation.recording import Recording
from slicebed.model.errors import InputError, SlicebedError
from slicebed.model.files import atomic, check_output, give_to_caller, make_folder
from slicebed.model.schema import Kind

WORKLOAD, RESULT, SUMMARY = "workload.json", "result.json", "summary.json"
REPORT, PACKETS, CAPTURE = "report.html", "packets.csv.gz", "packets.pcap"
FILES = (WORKLOAD, RESULT, SUMMARY, REPORT, PACKETS, CAPTURE)
RUNS = Path("runs")


@contextmanager
def folder(out: Path | str | None, name: str, overwrite: bool) -> Iterator[Path]:
    """Yield `out`, or else a new folder under runs/. One made here goes again if it stays empty."""
    is_new = out is None or not os.path.lexists(out)
    chosen = _new_folder(name) if out is None else Path(out)
    for path in (chosen / file for file in FILES):
        if os.path.lexists(path) and not overwrite:
            raise InputError(f"{path} exists already; name another folder, or add --overwrite")
        check_output(path)
    try:
        yield chosen
    finally:
        if is_new:
            with suppress(OSError):
                chosen.rmdir()


@contextmanager
def drafts(home: Path) -> Iterator[Callable[[str], Path]]:
    """Yield a function from a file's name to where to write it. All land in `home`, or none."""
    written = set()
    try:
        with ExitStack() as files:

            def draft(name: str) -> Path:
                written.add(name)
                return files.enter_context(atomic(home / name))

            yield draft
    except SlicebedError as error:  # A writer names its draft, which users never see.
        error.args = (re.sub(r"(?<=/)\.[0-9a-f]{8}\.", "", str(error)),)
        raise
    for name in set(FILES) - written:  # It would pass for a part of this run.
        (home / name).unlink(missing_ok=True)


def write_packets(path: Path, recording: Recording, kind: Kind) -> None:
    """Write a row for each packet sent. Ids stand exactly as in the workload."""
    with gzip.open(path, "wt", compresslevel=3, encoding="utf-8", newline="") as file:
        table = csv.writer(file)
        link = ["link"] if kind == "networks" else []
        table.writerow(["request", *link, "seq", "sent", "received"])
        for flow in recording.flows:
            key = [flow.slice.request.id, *([flow.link] if link else [])]
            times = zip(flow.packets.sent.tolist(), flow.packets.received.tolist(), strict=True)
            table.writerows(
                [*key, seq, f"{sent:.9f}", f"{received:.9f}".replace("nan", "")]
                for seq, (sent, received) in enumerate(times)
            )


def _new_folder(name: str) -> Path:
    make_folder(RUNS)
    stem = time.strftime("%Y%m%d-%H%M%S-") + re.sub(r"[^\w.-]+", "_", name)[:40]
    candidate, numbers = RUNS / stem, itertools.count(2)
    while True:
        try:
            candidate.mkdir()
        except FileExistsError:
            candidate = RUNS / f"{stem}-{next(numbers)}"
        except OSError as error:
            raise InputError(f"{candidate}: cannot create this folder: {error.strerror}") from None
        else:
            give_to_caller(candidate)
            return candidate
