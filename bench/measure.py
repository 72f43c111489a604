"""Runs commands and times them, for all the benchmarks."""

import argparse
import os
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

RUNS = 5
LONG_SECONDS = 5  # a command that takes longer is run only once


@dataclass
class Run:
    seconds: float
    resident_mb: float

    def __str__(self) -> str:
        return f"{self.seconds:.3g} s, {self.resident_mb:.0f} MB"


@dataclass
class Tools:
    kymo: str
    perf: str
    inputs: Path


def parse_tools(description: str) -> Tools:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--kymo", required=True, type=Path)
    parser.add_argument("--perf", required=True)
    parser.add_argument("--inputs", required=True, type=Path, help="where recordings are kept")
    options = parser.parse_args()
    options.inputs.mkdir(parents=True, exist_ok=True)
    os.environ["HOME"] = str(options.inputs.resolve())  # for both tools' build-id stores
    return Tools(str(options.kymo.resolve()), options.perf, options.inputs.resolve())


def timed(command: list[str]) -> Run:
    """The peak of memory comes from GNU time, since a child of ours would start with our own."""
    start = time.perf_counter()
    result = subprocess.run(["/usr/bin/time", "-f", "%M", *command], stdout=subprocess.DEVNULL,
                            stderr=subprocess.PIPE)
    seconds = time.perf_counter() - start
    if result.returncode:
        sys.exit(f"{' '.join(command)} failed: {result.stderr.decode(errors='replace')}")
    return Run(seconds, int(result.stderr.split()[-1]) / 1024)


def timed_in_turn(*commands: list[str]) -> list[Run]:
    """The median time of each command, and its greatest memory."""
    runs: list[list[Run]] = [[] for _ in commands]
    for _ in range(RUNS):
        for command, done in zip(commands, runs):
            if not done or done[0].seconds < LONG_SECONDS:
                done.append(timed(command))
    return [Run(statistics.median(run.seconds for run in done),
                max(run.resident_mb for run in done)) for done in runs]


def output_of(command: list[str]) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_heading(*cells: str) -> None:
    print()
    print_row(*cells)
    print("|" + "---|" * len(cells))
