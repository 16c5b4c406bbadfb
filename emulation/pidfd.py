"""Descriptors that stand for processes. Standalone builds of Python lack `os.pidfd_open`."""

import ctypes

from slicebed.traffic.wire import checked

# These system calls have the same numbers on x86 and Arm.
_PIDFD_OPEN = 434
_PIDFD_GETFD = 438

_libc = ctypes.CDLL(None, use_errno=True)


def open_process(pid: int) -> int:
    """Return a descriptor that becomes readable when the process ends."""
    return checked(_libc.syscall(_PIDFD_OPEN, pid, 0))


def copy_descriptor(process: int, descriptor: int) -> int:
    """Return a copy of one of the descriptors of `process`, which comes from `open_process`."""
    return checked(_libc.syscall(_PIDFD_GETFD, process, descriptor, 0))
