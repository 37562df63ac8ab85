"""Let saves go first."""

import ctypes
import os
import sys

NICENESS = 10
_BELOW_NORMAL_PRIORITY_CLASS, _THIS_PROCESS = 0x4000, -1


def lower_priority() -> None:
    """Call before starting threads: on Linux only those that start later inherit it."""
    if sys.platform == "win32":
        this_process = ctypes.c_void_p(_THIS_PROCESS)
        ctypes.windll.kernel32.SetPriorityClass(this_process, _BELOW_NORMAL_PRIORITY_CLASS)
    else:
        os.nice(NICENESS)
