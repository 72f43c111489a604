#!/usr/bin/env python3
"""Runs kymo and perf in turn, with the same flags on the same files, and prints their times."""

import argparse
import os
import re
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import inputs

RUNS = 3
REPORT_ROW = re.compile(r"^ +(\d+\.\d\d)%.*\[[.k]\] (\S+) *$", re.MULTILINE)
LEAST_PERCENT_COMPARED = 0.05


@dataclass
class Case:
    recording: Path
    arguments: list[str]


@dataclass
class Run:
    seconds: float
    resident_mb: float


def timed(command: list[str]) -> Run:
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"{' '.join(command)} failed")
    return Run(seconds, usage.ru_maxrss / 1024)


def output_of(command: list[str]) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def disagreements(ours: str, theirs: str) -> list[str]:
    """Compares the first percentage of each function that perf has a name for."""
    our_rows = {name: float(share) for share, name in reversed(REPORT_ROW.findall(ours))}
    their_rows = {name: float(share) for share, name in reversed(REPORT_ROW.findall(theirs))}
    compared = {name: share for name, share in their_rows.items()
                if share >= LEAST_PERCENT_COMPARED and not name.startswith("0x")}
    if not compared:
        return ["perf named no function"]
    # Where perf loses a stack that kymo completes, its callers differ a little.
    return [f"{name}: {our_rows.get(name, 0)}% against {share}%" for name, share in compared.items()
            if abs(our_rows.get(name, 0) - share) > 0.01 * share + 0.05]


def run_case(case: Case, kymo: str, perf: str) -> bool:
    arguments = [*case.arguments, "-i", str(case.recording)]
    problems = disagreements(output_of([kymo, *arguments]), output_of([perf, *arguments]))
    pairs = [(timed([kymo, *arguments]), timed([perf, *arguments])) for _ in range(RUNS)]
    ours, theirs = (
        Run(statistics.median(run.seconds for run in runs), max(run.resident_mb for run in runs))
        for runs in zip(*pairs))
    print(f"| {case.recording.stem} | `{' '.join(case.arguments)}` "
          f"| {theirs.seconds:.2f} s, {theirs.resident_mb:.0f} MB "
          f"| {ours.seconds:.3f} s, {ours.resident_mb:.0f} MB "
          f"| {theirs.seconds / ours.seconds:.0f}× |", flush=True)
    for problem in problems:
        print(f"  the results differ: {problem}", file=sys.stderr)
    return not problems


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kymo", required=True)
    parser.add_argument("--perf", required=True)
    parser.add_argument("--inputs", required=True, type=Path, help="where recordings are kept")
    options = parser.parse_args()

    folder = options.inputs.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    chains = inputs.chains(options.perf, folder)
    raw = inputs.raw(options.perf, folder)
    for recording in chains, raw:
        counts = output_of([options.kymo, "report", "--stats", "-i", str(recording)])
        samples = re.findall(r"SAMPLE events: +(\d+)", counts)[0]
        print(f"{recording.stem}: {samples} samples, {recording.stat().st_size / 1e6:.0f} MB")

    report = ["report", "--stdio", "--no-inline", "-g", "none"]
    cases = [
        Case(chains, report),
        Case(chains, ["report", "--stdio", "--no-children", "-g", "none"]),
        Case(raw, report),
    ]
    version = output_of([options.perf, "--version"]).strip()
    print(f"\n| Input | Command | {version} | kymo | Ratio |")
    print("|---|---|---|---|---|")
    agreed = [run_case(case, options.kymo, options.perf) for case in cases]
    return 0 if all(agreed) else 1


if __name__ == "__main__":
    sys.exit(main())
