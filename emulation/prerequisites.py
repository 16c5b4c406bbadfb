"""What the testbed needs from the machine, and how to get it."""

import importlib.util
import os
import shlex
import shutil
import sys
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType

from slicebed.model.errors import SlicebedError

#: Each program that the testbed runs, with its package in Debian and Ubuntu.
PROGRAMS = {
    "mnexec": "mininet",
    "ifconfig": "net-tools",
    "ovs-vswitchd": "openvswitch-switch",
    "ovsdb-server": "openvswitch-switch",
    "ovs-vsctl": "openvswitch-switch",
    "ip": "iproute2",
    "tc": "iproute2",
    "unshare": "util-linux",
    "nsenter": "util-linux",
    "mount": "mount",
}
_SYSTEM_PACKAGES = "/usr/lib/python3/dist-packages"


def search_path() -> str:
    """The PATH, with the folders of system programs that an ordinary user's may lack."""
    return os.pathsep.join([os.environ.get("PATH", os.defpath), "/usr/sbin", "/sbin"])


def missing_packages() -> list[str]:
    """The system packages that have yet to be installed."""
    path = search_path()
    missing = {package for name, package in PROGRAMS.items() if not shutil.which(name, path=path)}
    return sorted(missing if _mininet_spec() else missing | {"mininet"})


def check_machine() -> None:
    """Raise an error that says what to do, unless a testbed can start."""
    if sys.platform != "linux":
        raise SlicebedError("the testbed needs Linux; `vagrant up` in a checkout gives you one")
    if missing := missing_packages():
        raise SlicebedError(
            "the testbed needs Mininet and Open vSwitch. On Debian or Ubuntu, run:\n"
            f"  sudo apt-get install {' '.join(missing)}"
        )
    if os.geteuid() != 0:
        command = shlex.join([sys.executable, *sys.orig_argv[1:]])
        raise SlicebedError(
            f"the testbed needs root to make its namespaces. Run:\n  sudo {command}"
        )


def load_mininet() -> None:
    """Make `mininet` importable, from the system's packages if this environment lacks it.

    Only that one package is taken from there, so that none of the others shadows our own.
    """
    if "mininet" in sys.modules:
        return
    spec = _mininet_spec()
    if spec is None or spec.loader is None:
        raise SlicebedError("Mininet is missing. On Debian or Ubuntu: sudo apt-get install mininet")
    sys.modules["mininet"] = package = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(package)
    # Mininet 2.3.0 imports distutils, which Python 3.12 lacks, to spot an Open vSwitch of 2013.
    stand_in = ModuleType("distutils.version")
    stand_in.__dict__["StrictVersion"] = lambda text: tuple(map(int, text.split(".")))
    borrowed = "distutils.version" not in sys.modules
    sys.modules.setdefault("distutils.version", stand_in)
    try:
        importlib.import_module("mininet.node")
    finally:
        if borrowed:
            del sys.modules["distutils.version"]


def _mininet_spec() -> ModuleSpec | None:
    for folders in (sys.path, [_SYSTEM_PACKAGES]):
        spec = PathFinder.find_spec("mininet", folders)
        if spec and spec.origin:  # A mere folder of that name, such as a clone, has no origin.
            return spec
    return None
