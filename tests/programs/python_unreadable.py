"""Naps while the part that its argument names cannot be read, and then again once it can.

To a reader, a pointer to no page is the same as one to a page that the kernel has taken away.
"""

import ctypes
import sys
import threading
import time

assert sys.version_info[:2] == (3, 11)
NOWHERE = 8


def nap(pointer, value):
    saved, pointer.value = pointer.value, value
    any(map(time.sleep, [0.003] * 6))
    pointer.value = saved


ctypes.pythonapi.PyThreadState_Get.restype = ctypes.c_void_p
CODE = id(nap.__code__)
POINTERS = {"name": CODE + 128, "lines": CODE + 136,
            "thread": ctypes.pythonapi.PyThreadState_Get() + 56}
chosen = ctypes.c_uint64.from_address(POINTERS[sys.argv[1]])

threading.Event().wait(1)  # for the recorder to learn of this process
nap(chosen, NOWHERE)
nap(chosen, chosen.value)
