#!/usr/bin/env python3
"""Measures how much slower a program in each language runs while it is sampled at 999 Hz."""

import argparse
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from measure import output_of, print_heading, print_row

BENCH = Path(__file__).resolve().parent
SLOW_RIVAL = 5  # one that makes the program this many times as slow is run only once


@dataclass
class Case:
    name: str
    command: list[str]  # it prints the seconds that its work took
    function: str  # which the recording must name
    rivals: dict[str, list[str]] = field(default_factory=dict)  # each goes before the command


def java_cases(folder: str) -> list[Case]:
    output_of(["javac", "-d", folder, str(BENCH / "Deep.java")])
    java = ["java", "-cp", folder]
    return [Case("Java, compiled", [*java, "Deep", "200000"], "Deep.descend"),
            Case("Java, interpreted", [*java, "-Xint", "Deep", "15000"], "Deep.descend")]


def python_cases(folder: str, py_spy: str) -> list[Case]:
    record = [py_spy, "record", "-r", "999", "-f", "raw", "-o", f"{folder}/py-spy.txt"]
    rivals = {f"py-spy {flag}".strip(): [*record, *flag.split(), "--"]
              for flag in ("", "--native", "--nonblocking")}
    if not shutil.which(py_spy):
        print(f"{py_spy} is missing, and so is left out", file=sys.stderr)
        rivals = {}
    command = [sys.executable, str(BENCH / "deep.py"), "40000000"]
    return [Case("Python", command, "level_48", rivals)]


def seconds_of(command: list[str]) -> float:
    """py-spy writes to the same stream, even in the middle of the program's line."""
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    # After writing its profile, py-spy can fail to wait for a program that it has already reaped.
    if "py-spy> Wrote" not in result.stdout:
        result.check_returncode()
    [seconds] = re.findall(r"^\d+\.\d+", result.stdout, re.MULTILINE)
    return float(seconds)


def describe_slowdown(times: list[float], alone: list[float]) -> tuple[str, str]:
    """Each run is set against the unprofiled run of its own round, since the machine drifts."""
    changes = [seconds / base - 1 for seconds, base in zip(times, alone)]
    if len(changes) == 1:
        return f"{changes[0]:+.1%}", "one run"
    low, median, high = statistics.quantiles(changes)
    return f"{median:+.1%}", f"{low:+.1%} to {high:+.1%}"


def run_case(case: Case, options: argparse.Namespace, data: str) -> None:
    record = [options.kymo, "record", "-N", "-F", "999"]
    profilers: dict[str, list[str]] = {
        "none": [], "kymo": [*record, "-o", data],
        "kymo --no-languages": [*record, "-o", f"{data}.native", "--no-languages"],
        "perf, with no stacks": [options.perf, "record", "-N", "-B", "--no-bpf-event", "-F", "999",
                                 "-o", f"{data}.perf"],
        **case.rivals}
    times: dict[str, list[float]] = {name: [] for name in profilers}
    for _ in range(options.runs):
        for name, words in profilers.items():
            if not times[name] or times[name][0] < SLOW_RIVAL * times["none"][0]:
                times[name].append(seconds_of([*words, *case.command]))
    if case.function not in output_of([options.kymo, "report", "-i", data]):
        sys.exit(f"{case.name}: the recording does not name {case.function}")
    for name, done in times.items():
        print_row(case.name, name, f"{statistics.median(done):.3f} s",
                  *describe_slowdown(done, times["none"]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kymo", required=True)
    parser.add_argument("--perf", default="perf")
    parser.add_argument("--py-spy", default="py-spy")
    parser.add_argument("--runs", type=int, default=25)
    options = parser.parse_args()

    print_heading("Program, 50 frames deep", "Profiler", "Median time", "Slowdown",
                  "Middle half of the runs")
    with tempfile.TemporaryDirectory() as folder:
        for case in *python_cases(folder, options.py_spy), *java_cases(folder):
            run_case(case, options, f"{folder}/perf.data")


if __name__ == "__main__":
    main()
