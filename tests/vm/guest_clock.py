"""The guest's time, which timing.c writes into a shared page before QEMU asks a model anything."""

import mmap
import os

FD = os.memfd_create("imcvm-clock")
os.ftruncate(FD, 8)
_NANOSECONDS = memoryview(mmap.mmap(FD, 8)).cast("q")


def seconds() -> float:
    return _NANOSECONDS[0] / 1e9
