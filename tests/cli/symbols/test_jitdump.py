"""Generated code that is named through a jitdump."""

from collections import Counter
from pathlib import Path

import pytest

from support import PROGRAMS, folded, kymo, ledger_count, need, perf, rows, share


@pytest.fixture
def generator(can_record, program):
    return program("jitdump.c")


def assert_one_to_three():
    # The kernel's own share is left out: it grows each time the program is preempted.
    counts = Counter()
    for row in rows("--no-children", "-s", "dso,symbol"):
        if row["dso"] != "[kernel.kallsyms]":
            counts[row["symbol"]] += row["samples"]
    assert counts["first"] / counts.total() == pytest.approx(0.25, abs=0.06)
    assert counts["second"] / counts.total() == pytest.approx(0.75, abs=0.06)
    assert "JIT" not in kymo("report").stderr


def test_a_reused_address_has_the_name_of_its_time_even_without_the_log(generator):
    assert "JIT" not in kymo("record", generator).stderr
    assert_one_to_three()
    assert share(folded(), "main", "second") > 0.65
    [log] = Path().glob("jit-*.dump")
    contents = log.read_bytes()
    log.write_bytes(contents[:24] + bytes([1] * 8) + contents[32:].replace(b"first", b"wrong"))
    assert_one_to_three()
    log.unlink()
    assert_one_to_three()


def test_perfs_recordings_need_no_inject_step(generator):
    perf("record", "-o", "perf.data", "-k", "mono", "-e", "cpu-clock", generator)
    assert_one_to_three()


def test_another_clock_is_reported(generator):
    kymo("record", "-k", "realtime", generator)
    assert ledger_count(kymo("report").stderr, "jitdump goes by another clock") == 1


def test_node(can_record):
    kymo("record", need("node"), "--perf-prof", "--interpreted-frames-native-stack",
         PROGRAMS / "work.js")
    named = sum(count for stack, count in folded().items() if "work.js" in "".join(stack))
    assert named > folded().total() / 2
