"""Comparing what `kymo stat` and `perf stat` print."""

import re
import subprocess

from support import start


def in_intervals(*command):
    """What it prints. The workload's input ends only once an interval of faults:u is shown."""
    with start(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as counter:
        said = ""
        while "faults:u" not in said and (line := counter.stderr.readline()):
            said += line
        counter.stdin.close()
        said += counter.stderr.read()
    assert counter.returncode == 0, said
    return said


def shape(text):
    """The lines without their figures, but with the columns in which aligned ones end."""
    def blank(match):
        decimals = re.sub(r"\d", "0", match[2] or "")
        return "0".rjust(len(match[1]) if match[1].startswith("  ") else 0) + decimals

    text = re.sub(r"[KMG]/sec", "/sec", text)
    text = re.sub(r"\( \+- *[\d.]+% \)", "(spread)", text)
    text = re.sub(r" +\(spread\)", " (spread)", text)
    text = re.sub(r" *[\d.]+ \+- [\d.]+", "mean +- error", text)
    text = re.sub(r"# +(?=\d)", "# ", text)
    return [re.sub(r"( *\d+)(\.\d+)?", blank, line).rstrip() for line in text.splitlines()]
