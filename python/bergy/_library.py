"""Loads the extension so that it uses its own libraries, whatever else the process has loaded."""

import ctypes
import os
import sys

__all__ = ["native"]


def _has_own_allocator() -> bool:
    """Deep binding would then give the extension another malloc than the C library's calls get."""
    process, library = (
        ctypes.cast(ctypes.CDLL(name).malloc, ctypes.c_void_p).value for name in (None, "libc.so.6")
    )
    return process != library


# Ray, for one, makes its symbols and the system's C++ library global.
_flags = sys.getdlopenflags()
sys.setdlopenflags(os.RTLD_NOW | os.RTLD_LOCAL | (0 if _has_own_allocator() else os.RTLD_DEEPBIND))
try:
    import bergy._native as native
finally:
    sys.setdlopenflags(_flags)
