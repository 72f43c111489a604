"""record --off-cpu, against the waits that a program timed itself, and against encoded ones."""

import json
import signal
import subprocess
import time
from pathlib import Path

import pytest

import perfdata
from conditions import need_context_switches
from schedule import ARRIVES, BLOCKS, IS_PREEMPTED, MS, Schedule
from support import (KYMO, TRUNCATED, assert_one_error, folded, is_asleep, kymo, ledger_count, perf,
                     rows, share, start, wait_until)


@pytest.fixture
def waits(program):
    need_context_switches()
    return program("waits.c")


def times(*flags):
    return {row["symbol"]: row for row in rows("-s", "symbol", *flags)}


def record(*command):
    result = kymo("record", "--off-cpu", *command)
    return [int(word) for word in result.stdout.split()]


def weight(stacks, *calls):
    return share(stacks, *calls) * stacks.total()


@pytest.mark.parametrize("mode, calls, flags", [
    ("sleep", ["main", "nap"], []),
    ("sleep", ["main", "nap"], ["--keep-stacks"]),
    ("lock", ["start_thread", "contend"], []),
])
def test_a_wait_comes_back_under_its_stack(waits, mode, calls, flags):
    [measured] = record(*flags, waits, mode)
    row = times()[calls[-1]]
    assert row["off_cpu_ns"] == pytest.approx(measured, rel=0.05)
    assert row["blocked_ns"] == pytest.approx(measured, rel=0.05)
    assert weight(folded(), *calls, "[blocked]") == pytest.approx(measured / 1000, rel=0.05)


def test_threads_that_share_a_cpu_are_preempted(waits):
    measured = sum(record(waits, "share"))
    row = times()["spin"]
    assert row["wall_ns"] == pytest.approx(measured, rel=0.1)
    assert row["on_cpu_ns"] == pytest.approx(400 * MS, rel=0.1)
    assert row["preempted_ns"] > 300 * MS > 10 * row["blocked_ns"]
    assert " spin" in perf("report", "--stdio", "-g", "none").stdout


def test_a_thread_that_sleeps_throughout_is_seen(waits):
    with start([waits, "idle"], stdout=subprocess.PIPE) as sleeper:
        try:
            wait_until(lambda: is_asleep(sleeper.pid))
            kymo("record", "--off-cpu", "-p", sleeper.pid, "sleep", 0.3)
            assert weight(folded(), "main", "idle", "[blocked]") >= 300_000
            assert " [-01] " in kymo("script").stdout
            with start([KYMO, "record", "--off-cpu", "-p", sleeper.pid, "-o", "killed"]) as killed:
                try:
                    wait_until(lambda: "[blocked]" in kymo("script", "-i", "killed",
                                                           status=None).stdout)
                finally:
                    killed.kill()
            assert times("-i", "killed")["idle"]["blocked_ns"] >= 200 * MS
        finally:
            sleeper.kill()


def test_an_ordinary_user_is_told_what_is_needed(ordinary_user):
    assert_one_error(ordinary_user("record", "--off-cpu", "true", status=1),
                     "--off-cpu", "kernel.perf_event_paranoid is 2", "CAP_PERFMON")


@pytest.mark.parametrize("flags", [["-C", "0"], ["-D", "5"], ["--overwrite"]])
def test_a_partial_view_is_refused(flags):
    assert_one_error(kymo("record", "--off-cpu", *flags, "true", status=2), flags[0])


@pytest.fixture
def schedule(functions):
    return Schedule(functions)


def test_times_add_up_and_are_cut_to_a_range(schedule):
    schedule.switch(1000, BLOCKS, "main;read")
    schedule.switch(1500, ARRIVES)
    schedule.run(1501, "main;read")
    schedule.switch(1502, IS_PREEMPTED, "main;parse")
    schedule.switch(1522, ARRIVES)
    schedule.recording.write()
    keys = "wall_ns", "on_cpu_ns", "off_cpu_ns", "blocked_ns", "preempted_ns"
    assert [times()["main"][key] / MS for key in keys] == [521, 1, 520, 500, 20]
    assert folded() == {("demo", "main", "read", "[blocked]"): 500_000,
                        ("demo", "main", "read"): 1000,
                        ("demo", "main", "parse", "[preempted]"): 20_000}
    assert times("--time", "1.1,1.3 1.2,1.4")["main"]["wall_ns"] == 300 * MS + 1
    assert "1.0 ms on a CPU, 500.0 ms blocked and 20.0 ms pre-empted" in kymo("report").stdout


def test_lost_records_invent_no_time(schedule):
    schedule.switch(1000, BLOCKS, "main;unended")
    schedule.switch(2000, BLOCKS)
    schedule.switch(2100, ARRIVES)
    schedule.switch(2200, BLOCKS, "main;last")
    schedule.switch(2250, ARRIVES, pid=2**32 - 1)
    schedule.recording.write()
    assert folded() == {("demo", TRUNCATED, "[blocked]"): 100_000,
                        ("demo", "main", "last", "[blocked]"): 50_000}
    assert ledger_count(kymo("report").stderr, "wait left out") == 1


def printed(*flags):
    """The time in nanoseconds and the period of each sample."""
    lines = kymo("script", "-G", "--ns", "-F", "time,period", *flags).stdout.splitlines()
    return [(int(stamp.strip(":").replace(".", "")), int(period))
            for stamp, period in map(str.split, lines)]


def test_a_wait_that_is_cut_lies_within_the_range(schedule):
    schedule.switch(1000, BLOCKS, "main;read")
    schedule.switch(9000, ARRIVES)
    schedule.recording.write()
    assert printed() == [(9000 * MS, 8000 * MS)]
    assert printed("--time", "2,3 5,5.5 8.5,") == [
        (3000 * MS, 1000 * MS + 1), (5500 * MS, 500 * MS + 1), (9000 * MS, 500 * MS)]
    assert printed("--time", "0,0.5 9.5,") == []
    lines = kymo("export", "-f", "jsonl", "--interval", "1", "--time", "2.5,3.5").stdout
    assert [(row["start_ns"], row["period"]) for row in map(json.loads, lines.splitlines())] == [
        (2000 * MS, 500 * MS), (3000 * MS, 500 * MS + 1)]


@pytest.mark.parametrize("kind, left_out", [(perfdata.LOST, 1), (perfdata.THROTTLE, 0)])
def test_no_wait_is_paired_across_lost_records(schedule, kind, left_out):
    schedule.switch(1000, BLOCKS, "main;across")
    schedule.lose(1500, kind=kind)
    schedule.switch(2000, ARRIVES)
    schedule.switch(2100, BLOCKS, "main;after")
    schedule.switch(2200, ARRIVES)
    schedule.recording.write()
    assert times()["main"]["blocked_ns"] == (100 if left_out else 1100) * MS
    assert ledger_count(kymo("report").stderr, "wait left out") == left_out


def test_a_lost_sample_costs_only_its_stack(schedule):
    schedule.switch(1000, BLOCKS, "main;across")
    schedule.switch(1500, BLOCKS, pid=77)
    schedule.lose(1501, count=1, pid=77)
    schedule.switch(1600, ARRIVES, pid=77)
    schedule.switch(2000, ARRIVES)
    schedule.recording.write()
    assert sorted(folded().values()) == [100_000, 1_000_000]
    assert "left out" not in kymo("report").stderr


def test_a_series_has_each_exit_once():
    need_context_switches()
    kymo("record", "--off-cpu", "--switch-output=0.2s", "sh", "-c",
         "for i in 1 2 3 4 5; do /bin/true; done; sleep 0.7")
    exits = [line for path in Path().glob("perf.data.*") for line in
             kymo("script", "--show-task-events", "-i", path).stdout.splitlines() if "EXIT" in line]
    assert len(exits) == 7


@pytest.mark.parametrize("is_lost", [False, True])
def test_a_loss_may_be_announced_after_the_thread_has_woken_elsewhere(schedule, is_lost):
    schedule.switch(1000, BLOCKS, "main;doubtful", cpu=0)
    schedule.switch(1200, ARRIVES, cpu=1)
    schedule.run(1201, "main;work")
    schedule.recording.time = 1300 * MS
    schedule.recording.comm(schedule.functions.pid, "other", is_exec=True)
    if is_lost:
        schedule.lose(1400, cpu=0)
    schedule.recording.write()
    wait = {} if is_lost else {("demo", "main", "doubtful", "[blocked]"): 200_000}
    assert folded() == {("demo", "main", "work"): 1000, **wait}
    assert [end for end, _ in printed()] == [1200 * MS, 1201 * MS][is_lost:]


def series():
    return sorted(Path().glob("perf.data.2*"))


def test_a_wait_is_shared_among_the_files_of_a_series(waits):
    with start([waits, "idle"], stdout=subprocess.PIPE) as sleeper:
        try:
            wait_until(lambda: is_asleep(sleeper.pid))
            with start([KYMO, "record", "--off-cpu", "--switch-output=1s", "-p",
                        sleeper.pid]) as recorder:
                wait_until(lambda: len(series()) >= 2)
                recorder.send_signal(signal.SIGINT)
        finally:
            sleeper.kill()
    parts = [part for path in series() for part in printed("-i", path)]
    assert len(parts) == len(series()) >= 3
    assert [end - length for end, length in parts[1:]] == [end for end, _ in parts[:-1]]
    for path in series():
        assert share(folded(path), "main", "idle", "[blocked]") == 1


def test_a_series_holds_all_of_a_wait_once(waits):
    with start([KYMO, "record", "--off-cpu", "--switch-output=1B", waits, "input"],
               stdin=subprocess.PIPE, stdout=subprocess.PIPE) as recorder:
        wait_until(series)
        time.sleep(0.3)  # the wait goes on in the next file
        measured = int(recorder.communicate()[0])
    assert recorder.returncode == 0 and len(series()) > 1
    assert times(*series())["await_input"]["blocked_ns"] == pytest.approx(measured, rel=0.05)
