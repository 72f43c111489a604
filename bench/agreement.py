"""Whether kymo and a peer said the same. A check takes their commands, and lists what differs."""

import gzip
import itertools
import json
import re
import subprocess
from pathlib import Path

from measure import output_of

REPORT_ROW = re.compile(r"^ +(\d+\.\d\d)%.*?(?:\[[.k]\] (\S+)| (\S+\.[chS]:\d+)) *$", re.MULTILINE)
LEAST_PERCENT_COMPARED = 0.05
SCRIPT_LINES_COMPARED = 20_000
LEAST_SHARE_ALIKE = 0.95


def shares(command: list[str]) -> dict[str, float]:
    """The first percentage of each function or line that has a name."""
    return {symbol or line: float(share)
            for share, symbol, line in reversed(REPORT_ROW.findall(output_of(command)))
            if not symbol.startswith("0x")}


def of_reports(ours: list[str], theirs: list[str]) -> list[str]:
    our_rows = shares(ours)
    compared = {name: share for name, share in shares(theirs).items()
                if share >= LEAST_PERCENT_COMPARED}
    if not compared:
        return ["perf named nothing"]
    # Where perf loses a stack that kymo completes, its callers differ a little.
    return [f"{name}: {our_rows.get(name, 0)}% against {share}%" for name, share in compared.items()
            if abs(our_rows.get(name, 0) - share) > 0.01 * share + 0.05]


def first_samples(command: list[str]) -> list[list[str]]:
    """The words of each sample's own line, and the address of its innermost frame."""
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL,
                          text=True) as process:
        lines = list(itertools.islice(process.stdout or [], SCRIPT_LINES_COMPARED))
        process.kill()
    return [line.split() + (following.split()[:1] if following.startswith("\t") else [])
            for line, following in zip(lines, lines[1:]) if line.strip() and line[0] != "\t"]


def of_scripts(ours: list[str], theirs: list[str]) -> list[str]:
    pairs = list(zip(first_samples(ours), first_samples(theirs)))
    unlike = [pair for pair in pairs if pair[0] != pair[1]]
    if pairs and len(unlike) <= (1 - LEAST_SHARE_ALIKE) * len(pairs):
        return []
    return [f"{len(unlike)} of the first {len(pairs)} samples, such as {unlike[:1]}"]


def with_samply(ours: list[str], theirs: list[str]) -> list[str]:
    counted = sum(int(line.rsplit(" ", 1)[1]) for line in output_of(ours).splitlines())
    output_of(theirs)
    profile = json.loads(gzip.decompress(Path(theirs[-1]).read_bytes()))
    imported = sum(thread["samples"]["length"] for thread in profile["threads"])
    return [] if counted == imported else [f"{counted} samples against {imported}"]
