#!/usr/bin/env python3
"""Shows whether top's memory stays flat while it follows short-lived processes.

Each process runs a program of its own under a name of its own, so that nothing can be shared.
Its file is deleted as soon as it ends, so on a busy machine top misses some, and cuts their stacks.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

PARTS = 10
WARM_UP_PARTS = 3
MOST_GROWTH = 1.1


def churn(seconds: float, rate: float) -> None:
    with tempfile.TemporaryDirectory() as folder:
        start = time.monotonic()
        count = 0
        while time.monotonic() < start + seconds:
            count += 1
            program = shutil.copy("/bin/sh", f"{folder}/p{count}")
            subprocess.run([program, "-c", 'i=0; while [ $i -lt 500 ]; do i=$((i+1)); done'],
                           check=True)
            os.unlink(program)
            time.sleep(max(0, start + count / rate - time.monotonic()))
    print(f"{count} processes", file=sys.stderr)


def footprint(pid: int) -> tuple[float, int]:
    """Resident megabytes, and open files."""
    pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
    return (pages * os.sysconf("SC_PAGE_SIZE") / 2**20,
            len(os.listdir(f"/proc/{pid}/fd")))


def measure(kymo: str, seconds: float, rate: float) -> int:
    command = [kymo, "top", "-g", "-s", "pid,dso,sym", sys.executable, __file__, "--churn",
               "--seconds", str(seconds + 1), "--rate", str(rate)]
    means: list[float] = []
    print("| Until | Resident | Open files |\n|---|---|---|")
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as top:
        start = time.monotonic()
        for part in range(1, PARTS + 1):
            readings: list[tuple[float, int]] = []
            while not readings or time.monotonic() < start + seconds * part / PARTS:
                readings.append(footprint(top.pid))
                time.sleep(0.1)
            resident, files = map(statistics.fmean, zip(*readings))
            means.append(resident)
            print(f"| {seconds * part / PARTS:.0f} s | {resident:.1f} MB | {files:.0f} |",
                  flush=True)
    if means[-1] > MOST_GROWTH * means[WARM_UP_PARTS]:
        print("the memory grew", file=sys.stderr)
        return 1
    return top.returncode


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kymo", default="kymo")
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--rate", type=float, default=40, help="processes a second")
    parser.add_argument("--churn", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if not options.churn:
        return measure(options.kymo, options.seconds, options.rate)
    churn(options.seconds, options.rate)
    return 0


if __name__ == "__main__":
    sys.exit(main())
