"""The app's process: starting it under os-ken or Ryu, and talking to it."""

from __future__ import annotations

import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from slicebed.controller.rules import Rule
from slicebed.controller.wire import DESCRIPTORS_VARIABLE, Wire
from slicebed.model.errors import InputError

LISTEN_HOST = "127.0.0.1"
_START_SECONDS = 120.0
_APP = "slicebed.controller.app"


class AppProcess:
    """One life of the app. Methods raise `OSError` once it is dead."""

    def __init__(self, folder: Path, port: int, ryu_manager: Path | None) -> None:
        """Start the process without waiting for it. It logs to `folder`."""
        self._port = port
        self._log = folder / "controller.log"
        ours, theirs = zip(socket.socketpair(), socket.socketpair())
        self.requests, self.reports = map(Wire, ours)
        descriptors = [end.fileno() for end in theirs]
        environment = {**os.environ, DESCRIPTORS_VARIABLE: ",".join(map(str, descriptors))}
        command = [sys.executable, "-P", "-m", "slicebed.controller.manager"]
        if ryu_manager:
            command = [str(ryu_manager)]
            environment["PYTHONPATH"] = str(_expose_app(folder))
            environment["PYTHONDONTWRITEBYTECODE"] = "1"
        command += ["--ofp-listen-host", LISTEN_HOST, "--ofp-tcp-listen-port", str(port), _APP]
        with theirs[0], theirs[1], self._log.open("ab") as log:
            self._process = subprocess.Popen(
                command,
                env=environment,
                pass_fds=descriptors,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,  # Ctrl-C is for the run to handle.
            )

    @property
    def pid(self) -> int:
        """The process id."""
        return self._process.pid

    def load(self, rules: Sequence[Rule]) -> None:
        """Hand over the rules, and wait until switches can connect."""
        self.requests.socket.settimeout(_START_SECONDS)
        self.requests.send(rules)
        deadline = time.monotonic() + _START_SECONDS
        while self._process.poll() is None and time.monotonic() < deadline:
            with socket.socket() as probe:
                if probe.connect_ex((LISTEN_HOST, self._port)) == 0:
                    return
            time.sleep(0.01)
        raise ConnectionError("it does not listen for switches")

    def last_words(self) -> str:
        """Return the last line of the log."""
        lines = self._log.read_text(errors="replace").strip().splitlines()
        return lines[-1] if lines else "its log is empty"

    def stop(self) -> None:
        """End the process. It holds nothing that needs saving."""
        self._process.kill()
        self._process.wait()
        self.requests.close()


def checked_ryu_manager(path: Path | str | None) -> Path | None:
    """Return the full path of a `ryu-manager` that was given by path or by name."""
    if path is None:
        return None
    found = shutil.which(Path(path).expanduser())
    if found is None:
        raise InputError(f"--ryu-manager: there is no program {path}")
    return Path(found).absolute()


def _expose_app(folder: Path) -> Path:
    """Return an import path that offers this package, and nothing else, to another Python."""
    link = folder / "ryu" / "slicebed" / "controller"
    if not link.exists():
        link.parent.mkdir(parents=True)
        link.symlink_to(Path(__file__).parent)
    return link.parents[1]
