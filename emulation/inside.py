"""The first process of a run's namespaces. It builds the testbed and does what the caller asks.

When it ends, the kernel kills every other process in there and frees all interfaces and files.
"""

import os
import resource
import select
import signal
import sys
import tempfile
import threading
import traceback
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path

from slicebed.emulation.commands import run
from slicebed.emulation.watchdog import Watchdog
from slicebed.model.errors import SlicebedError

#: Open vSwitch's tools look here by default, so in the run they can reach only its own daemons.
FOLDER = Path("/run/openvswitch")
_OPEN_FILES = 8192  # Not more: Mininet closes every possible descriptor for each shell.


def main() -> None:
    """Serve the caller at the socket whose descriptor is the first argument."""
    # The kernel keeps signals with a default action from the first process. Ctrl-C is for the
    # caller to handle, and still reaches the commands that users run in here.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    caller = Connection(int(sys.argv[1]))
    os.set_inheritable(caller.fileno(), False)
    threading.Thread(target=_end_with, args=(caller,), daemon=True).start()
    try:
        _serve(caller)
    except EOFError, ConnectionError:
        pass
    except Exception as error:
        _give_up(caller, error)
    finally:
        _end()


def _serve(caller: Connection) -> None:
    _make_private()
    from slicebed.emulation.live.door import announce
    from slicebed.emulation.testbed import Testbed

    watchdog = Watchdog()
    # Open vSwitch's tools would wait for minutes on a daemon that died as the network came up.
    watchdog.on_failure = partial(_give_up, caller)
    testbed = Testbed(caller.recv(), FOLDER, watchdog)
    watchdog.on_failure = lambda _: None
    announce(testbed)
    testbed.progress = lambda share, activity: caller.send(("progress", (share, activity)))
    caller.send(("answer", None))
    while True:
        function, arguments = caller.recv()
        try:
            watchdog.sleep(0)
            caller.send(("answer", function(testbed, *arguments)))
        except Exception as error:
            caller.send(("error", _portable(watchdog.failure or error)))


def _make_private() -> None:
    if os.getpid() != 1:
        raise SlicebedError("the testbed runs only in namespaces of its own")
    FOLDER.mkdir(parents=True, exist_ok=True)
    run("mount", "-t", "tmpfs", "-o", "mode=0700", "slicebed", str(FOLDER))
    run("ip", "link", "set", "dev", "lo", "up")
    for name in ("OVS_RUNDIR", "OVS_DBDIR", "OVS_LOGDIR", "TMPDIR"):
        os.environ[name] = str(FOLDER)
    tempfile.tempdir = None
    _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(_OPEN_FILES, hard), hard))


def _portable(error: Exception) -> Exception:
    """Return an error that can be raised outside. A fault in the code keeps its traceback."""
    if isinstance(error, SlicebedError):
        return error
    if isinstance(error, OSError):
        return SlicebedError(f"the testbed failed: {error}")
    return RuntimeError("in the testbed:\n" + "".join(traceback.format_exception(error)))


def _give_up(caller: Connection, error: Exception) -> None:
    with suppress(OSError):
        caller.send(("error", _portable(error)))
    _end()


def _end_with(caller: Connection) -> None:
    """End as soon as the caller hangs up or dies, whatever the main thread is doing."""
    hang_up = select.poll()
    hang_up.register(caller.fileno(), select.POLLRDHUP)
    hang_up.poll()
    _end()


def _end() -> None:
    os._exit(0)
