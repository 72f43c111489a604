"""stat record and stat report, with kymo and perf on either side."""

import json
import os
import random
import struct
import subprocess
from pathlib import Path

import pytest

from stat_output import in_intervals
from support import KYMO, assert_one_error, kymo, need, perf, run, start

pytestmark = pytest.mark.usefixtures("can_record")
EVENTS = "-e", "task-clock:u,{faults:u,minor-faults:u},duration_time"


def counts(text):
    """Each row of -x, up to the event's name."""
    return [line.strip().split(",") for line in text.splitlines() if line.count(",") >= 5]


def shown(tool, *arguments, width=3):
    return [row[:width] for row in counts(tool("stat", "-x,", *arguments).stderr)]


@pytest.mark.parametrize("reader", [kymo, perf])
@pytest.mark.parametrize("writer", [kymo, perf])
def test_a_file_gives_the_counts_that_were_shown(program, writer, reader):
    live = shown(writer, "record", "-o", "perf.data", *EVENTS, program("faults.c"), 3000)
    assert 3000 <= int(live[1][0]) < 3200 and len(live) == 4
    assert shown(reader, "report") == live


@pytest.mark.skipif(os.geteuid() != 0, reason="it needs the kernel's events")
def test_perf_reads_the_count_of_a_tracepoint(program):
    kymo("stat", "record", "-e", "syscalls:sys_enter_madvise", program("faults.c"), 321)
    assert shown(perf, "report") == [["321", "", "syscalls:sys_enter_madvise"]]


@pytest.mark.parametrize("writer, reader", [(KYMO, kymo), (KYMO, perf), ("perf", kymo)],
                         ids=["kymo-kymo", "kymo-perf", "perf-kymo"])
def test_intervals_are_kept(program, writer, reader):
    said = in_intervals(need(writer), "stat", "-x,", "-I", 20, "record", "-o", "perf.data", "-e",
                        "faults:u", "sh", "-c", f"sleep 0.1; read _; {program('faults.c')} 3000")
    live = [row[:4] for row in counts(said)]
    assert len(live) >= 2
    assert shown(reader, "report", width=4) == live
    total = sum(int(row[1]) for row in live if row[1].isdigit())
    assert shown(kymo, "report", "--summary")[-1] == ["summary", str(total), ""]
    assert len(json.loads(kymo("stat", "report", "--format", "json").stderr)) == len(live)


@pytest.mark.parametrize("writer", [kymo, perf])
def test_threads_keep_their_names(program, writer):
    with start([program("threads.c")], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        live = shown(writer, "record", "-o", "perf.data", "--per-thread", "-e", "task-clock:u",
                     "-p", process.pid, "sleep", 0.1)
    assert len(live) > 1 and sorted(shown(kymo, "report", "--per-thread")) == sorted(live)
    assert_one_error(kymo("stat", "report", "--per-core", status=1), "for each core", "-a")


@pytest.mark.parametrize("writer, reader", [(KYMO, KYMO), (KYMO, "perf"), ("perf", KYMO)])
def test_through_a_pipe(program, writer, reader):
    perf("version")
    said = run(["sh", "-c", f"{writer} stat record -o - -e faults:u {program('faults.c')} 3000 "
                f"2>/dev/null | {reader} stat -x, report -i -"]).stderr
    assert 3000 <= int(counts(said)[0][0]) < 3200


def test_each_kind_of_file_names_its_reader():
    kymo("stat", "record", "-q", "true")
    assert "stat report" in kymo("report", status=None).stderr
    kymo("record", "-e", "faults:u", "-c", 1, "true")
    assert_one_error(kymo("stat", "report", status=1), "'kymo report'")


def test_a_failed_start_keeps_the_previous_file():
    Path("perf.data").write_text("precious")
    kymo("stat", "record", "no-such-program", status=1)
    assert [path.read_text() for path in Path().glob("perf.data*")] == ["precious"]


def test_the_largest_running_time_is_kept():
    kymo("stat", "record", "-q", "-e", "page-faults:u", "true")
    data = bytearray(Path("perf.data").read_bytes())
    count = data.rindex(struct.pack("IHH", 76, 0, 48))  # PERF_RECORD_STAT, which ends in two times
    data[count + 32:count + 48] = b"\xff" * 16
    Path("perf.data").write_bytes(data)
    [row] = json.loads(kymo("stat", "report", "--format", "json", "-o", "-").stdout)["counts"]
    assert row["running_ns"] == float(2**64 - 1)  # times are averaged as doubles


def test_damage_never_crashes():
    kymo("stat", "record", "-q", *EVENTS, "true")
    whole = Path("perf.data").read_bytes()
    offset, size = (int.from_bytes(whole[at:at + 8], "little") for at in (40, 48))
    chance = random.Random(1)
    for _ in range(60):
        damaged = bytearray(whole)
        damaged[offset + chance.randrange(size)] = chance.choice([0, 1, 2, 127, 255])
        Path("damaged.data").write_bytes(damaged)
        assert kymo("stat", "report", "-i", "damaged.data", status=None,
                    errors="replace").returncode in (0, 1)
