"""Clocks, peak memory and the table of results."""

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

BANDSIFT = str(Path(sys.executable).with_name("bandsift"))

# A child's peak memory starts at its parent's, so commands start from this small process.
_LAUNCHER = """
import os, sys, time
start = time.perf_counter()
silent = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
child = os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=silent)
_, status, usage = os.wait4(child, 0)
print(time.perf_counter() - start, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6)
sys.exit(status != 0)
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def calls(*functions, repeats=15):
    """The median seconds of each function, called in turn so that all meet the same machine."""
    seconds = [[] for _ in functions]
    for _ in range(repeats + 1):
        for function, record in zip(functions, seconds, strict=True):
            start = time.perf_counter()
            function()
            record.append(time.perf_counter() - start)
    return [statistics.median(record[1:]) for record in seconds]


def commands(*lines, repeats=3, before=None):
    """The median seconds and the peak resident memory of each command, run in turn."""
    costs = [[] for _ in lines]
    for _ in range(repeats):
        for line, record in zip(lines, costs, strict=True):
            if before:
                before()
            done = subprocess.run(
                [sys.executable, "-S", "-c", _LAUNCHER, *map(str, line)], capture_output=True, text=True
            )
            if done.returncode:
                raise RuntimeError(f"{line} failed:\n{done.stderr}")
            record.append(Cost(*map(float, done.stdout.split())))
    return [Cost(statistics.median(c.seconds for c in record), max(c.megabytes for c in record)) for record in costs]


def warm(path):
    buffer = bytearray(4 << 20)
    with Path(path).open("rb", buffering=0) as file:
        while file.readinto(buffer):
            pass


def evict(path):
    """Drop a file from the page cache. A virtual machine's host may still hold it."""
    with Path(path).open("rb") as file:
        os.fsync(file.fileno())
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def duration(seconds):
    return f"{seconds * 1000:.3g} ms" if seconds < 1 else f"{seconds:.3g} s"


def heading(title, *columns):
    print(f"\n### {title}\n")
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def at_most(value, target, unit="x"):
    return f"{value:.3g}{unit}" + ("" if value <= target else " (missed)")


def at_least(value, target, unit="x"):
    return f"{value:.3g}{unit}" + ("" if value >= target else " (missed)")
