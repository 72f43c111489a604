"""Running kymo and perf, and reading what they print."""

import errno
import json
import os
import re
import shutil
import subprocess
import time
from collections import Counter, namedtuple
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = ROOT / "tests" / "programs"
KYMO = str(Path(os.environ.get("KYMO", ROOT / "build" / "kymo")).resolve())
PYTHON = "/usr/bin/python3"
TRUNCATED = "[truncated]"
TIMEOUT = 120
KERNEL_START = 1 << 63

Frame = namedtuple("Frame", "address symbol dso")
FRAME_LINE = re.compile(r"\t *([0-9a-f]+) (.*?)(?:\+0x[0-9a-f]+)? \(([^()]*(?: \(deleted\))?)\)$")


def run(command, status=0, **options):
    options.setdefault("text", True)
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    result = subprocess.run([str(word) for word in command], capture_output=True, timeout=TIMEOUT,
                            **options)
    assert status is None or result.returncode == status, result.stderr
    return result


def kymo(*arguments, **options):
    result = run([KYMO, *arguments], **options)
    # An ordinary user's ring holds only 64 copies of the stack, which a burst of faults can exceed.
    if os.geteuid() and "the limit on locked memory kept rings to" in str(result.stderr):
        pytest.skip("this user may lock too little memory to keep every sample")
    return result


def need(program):
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")
    return program


def need_to_compile(compiler, source, *flags):
    """Skips the test if a header or a library that `source` needs is not installed."""
    result = run([need(compiler), *flags, "-x", "c++" if "++" in compiler else "c", "-", "-o",
                  os.devnull], input=source, status=None)
    if result.returncode:
        pytest.skip(result.stderr.splitlines()[0])


def perf(*arguments, status=0, **options):
    result = run([need("perf"), *arguments], status=None, **options)
    if result.returncode and os.geteuid() and "perf_event_paranoid setting" in str(result.stderr):
        pytest.skip("perf refuses this to an ordinary user")
    assert status is None or result.returncode == status, result.stderr
    return result


def start(command, **options):
    return subprocess.Popen([str(word) for word in command], text=True, **options)


def on_one_cpu():
    """A preexec_fn."""
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})


def is_asleep(pid):
    return ") S " in Path(f"/proc/{pid}/stat").read_text()


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


def open_fifo_to_write(path):
    """Unlike open(), it fails if no reader comes."""
    opened = []

    def has_reader():
        try:
            opened.append(os.open(path, os.O_WRONLY | os.O_NONBLOCK))
        except OSError as error:
            if error.errno != errno.ENXIO:
                raise
        return opened

    wait_until(has_reader)
    os.set_blocking(opened[0], True)
    return open(opened[0], "wb", buffering=0)


def sample_count(*arguments):
    """0 while the recording does not exist yet."""
    counts = kymo("report", "--stats", *arguments, status=None).stdout
    return int((re.findall(r"SAMPLE events: +(\d+)", counts) or [0])[0])


def report(*arguments, **options):
    return json.loads(kymo("report", "--format", "json", *arguments, **options).stdout)


def rows(*arguments, **options):
    return report(*arguments, **options)["events"][0]["rows"]


def samples_by(key, *arguments):
    counts = Counter()
    for row in rows("--no-children", "-s", key, *arguments):
        counts[row[key]] += row["samples"]
    return counts


def folded(*arguments, **options):
    """Maps each stack, as a tuple from the thread's name to the leaf, to its count."""
    stacks = Counter()
    for line in kymo("export", "-f", "folded", *arguments, **options).stdout.splitlines():
        path, count = line.rsplit(" ", 1)
        stacks[tuple(path.split(";"))] += int(count)
    return stacks


def samples_in(stacks, *calls):
    """The number of samples whose stacks have these functions, in this order."""
    def has_calls(stack):
        rest = iter(stack)
        return all(call in rest for call in calls)

    return sum(count for stack, count in stacks.items() if has_calls(stack))


def share(stacks, *calls):
    """The same, as a share of all samples."""
    return samples_in(stacks, *calls) / stacks.total()


def parse_stacks(script_output):
    return [[Frame(int(match[1], 16), match[2], match[3])
             for match in map(FRAME_LINE.match, block.splitlines()) if match]
            for block in script_output.split("\n\n") if block.strip()]


def user_stacks(*arguments):
    """Of the samples that have one; innermost frame first."""
    stacks = parse_stacks(kymo("script", "--no-inline", *arguments).stdout)
    user = ([frame for frame in stack if frame.address < KERNEL_START] for stack in stacks)
    return [stack for stack in user if stack]


def ledger_count(stderr, noun):
    """For a noun such as "stacks? truncated"."""
    return int((re.findall(rf"(\d+) {noun}", stderr) or [0])[0])


def assert_one_error(result, *words):
    lines = [line for line in result.stderr.splitlines() if "using cpu-clock" not in line
             and "user code only" not in line]
    assert len(lines) == 1 and lines[0].startswith("kymo: error: "), result.stderr
    assert all(word in lines[0] for word in words), result.stderr
    assert result.stdout == ""


def corpus():
    folder = Path(os.environ.get("KYMO_CORPUS", ROOT.parent / "shared" / "corpus"))
    if not (folder / "manifest.tsv").exists():
        pytest.skip("the public recordings are not in KYMO_CORPUS")
    return folder


def paranoid_level():
    return int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())
