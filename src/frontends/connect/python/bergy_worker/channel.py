"""The worker's side of process.h. It needs only the standard library, of any Python 3."""

import fcntl
import os
import signal
import struct

SOCKET, MEMORY, LIFELINE, PACKAGE = range(3, 7)
HEADER = struct.Struct("8q")

# The kinds of request, and of reply.
ROWS, OPEN_ROWS, LAST_ROWS, NEXT, DROP, GREET = range(6)
READY, HAS_MORE, RAISED = range(3)


def attach() -> None:
    """Has the kernel kill this process and its children when the server goes, however it does."""
    os.closerange(PACKAGE + 1, min(os.sysconf("SC_OPEN_MAX"), 1 << 16))
    for number in (SOCKET, MEMORY, LIFELINE):
        os.set_inheritable(number, False)
    fcntl.fcntl(LIFELINE, fcntl.F_SETOWN, -os.getpgrp())
    fcntl.fcntl(LIFELINE, fcntl.F_SETSIG, signal.SIGKILL)
    fcntl.fcntl(LIFELINE, fcntl.F_SETFL, os.O_ASYNC)


def receive() -> "tuple[int, list[bytes]]":
    header = os.read(SOCKET, HEADER.size)
    if not header:
        os._exit(0)
    kind, *sizes = HEADER.unpack(header)
    parts, place = [], 0
    for size in sizes:
        parts.append(_read(place, size))
        place += size
    return kind, parts


def _read(place: int, size: int) -> bytes:
    # One call reads less than 2 GB.
    step = 1 << 30
    return b"".join(os.pread(MEMORY, min(step, size - i), place + i) for i in range(0, size, step))


def send(kind: int, data: bytes = b"") -> None:
    view, done = memoryview(data), 0
    while done < len(view):
        done += os.pwrite(MEMORY, view[done:], done)
    os.write(SOCKET, HEADER.pack(kind, done, *[0] * 6))
