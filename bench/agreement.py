"""Whether kymo and a peer said the same. A check takes their commands, and lists what differs."""

import gzip
import json
import re
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

from measure import output_of

REPORT_ROW = re.compile(r"^ +(\d+\.\d\d)%.*?(?:\[[.k]\] (\S+)| (\S+\.[chS]:\d+)) *$", re.MULTILINE)
LEAST_PERCENT_COMPARED = 0.05
FRAME = re.compile(r"\t *(?!f{16})([0-9a-f]+) (.*?)(?:\+0x\w+)? \([^()]*\)$")
SAMPLES_COMPARED = 1000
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


@dataclass
class Sample:
    words: list[str]  # of its own line
    addresses: list[str] = field(default_factory=list)  # one for each inlined call too
    names: list[str] = field(default_factory=list)


def first_samples(command: list[str]) -> list[Sample]:
    samples: list[Sample] = []
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL,
                          text=True) as process:
        for line in process.stdout or []:
            if frame := FRAME.match(line):
                if frame[2] != "[truncated]":
                    samples[-1].addresses.append(frame[1])
                    samples[-1].names.append(frame[2])
            elif line.strip() and line[0] != "\t":
                if len(samples) == SAMPLES_COMPARED:
                    break
                samples.append(Sample(line.split()))
        process.kill()
    return samples


def are_alike(ours: Sample, theirs: Sample) -> bool:
    """Where perf gives up on a stack, kymo's goes on. The two may choose different aliases."""
    pairs = [(mine, name) for mine, name in zip(ours.names, theirs.names) if name != "[unknown]"]
    return (ours.words == theirs.words
            and ours.addresses[:len(theirs.addresses)] == theirs.addresses
            and 2 * sum(mine == name for mine, name in pairs) >= len(pairs))


def of_scripts(ours: list[str], theirs: list[str]) -> list[str]:
    pairs = list(zip(first_samples(ours), first_samples(theirs)))
    unlike = [pair for pair in pairs if not are_alike(*pair)]
    if len(pairs) - len(unlike) >= LEAST_SHARE_ALIKE * SAMPLES_COMPARED:
        return []
    return [f"{len(unlike)} of the first {len(pairs)} samples, such as {unlike[-1:]}"]


def with_samply(ours: list[str], theirs: list[str]) -> list[str]:
    counted = sum(int(line.rsplit(" ", 1)[1]) for line in output_of(ours).splitlines())
    output_of(theirs)
    profile = json.loads(gzip.decompress(Path(theirs[-1]).read_bytes()))
    imported = sum(thread["samples"]["length"] for thread in profile["threads"])
    return [] if counted == imported else [f"{counted} samples against {imported}"]
