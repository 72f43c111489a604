"""The books balance: samples and unsampled time add up to the kernel's own account."""

import os
import random
import re
import shutil
import signal
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from conditions import need_context_switches, need_own_cgroup
from support import KYMO, folded, kymo, ledger_count, report, rows, run, share, start, wait_until

MS = 10**6
UNSAMPLED = "ms of CPU time unsampled"


def running_time(*arguments):
    """In nanoseconds, by command."""
    found = rows("--no-children", "-s", "comm", *arguments)
    return Counter({row["comm"]: row.get("on_cpu_ns", row["period"]) for row in found})


def explained(path="perf.data"):
    return running_time("-i", path).total() + report("-i", path)["ledger"]["unsampled_ms"] * MS


def stolen_ns():
    """A clock goes on while a hypervisor has the CPU, and the scheduler's account does not."""
    return int(Path("/proc/stat").read_text().split()[8]) * 10 * MS


def random_mix(seed):
    """About half a second, in tasks from 0.05 to 100 ms."""
    dice = random.Random(seed)
    lengths = [int(50 * 2000**dice.random()**2) for _ in range(4)]
    return [f"{dice.choice('ttpm')}:{min(125_000 // length, 500)}:{length}" for length in lengths]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("way", ["", "--off-cpu", "--no-own-cgroup", "--off-cpu --no-own-cgroup",
                                 "ordinary user"])
def test_reported_and_unsampled_time_is_the_kernels(can_record, program, request, way, seed):
    mix = [*random_mix(f"{way}{seed}"), "m:1:200000"]
    stolen = stolen_ns()
    if way == "ordinary user":
        user = request.getfixturevalue("ordinary_user")
        result = user("record", shutil.copy(program("mixed.c"), user.folder), *mix)
        shutil.copy(user.folder / "perf.data", ".")
    else:
        if "off-cpu" in way:
            need_context_switches()
        result = kymo("record", "-e", "cpu-clock", *way.split(), program("mixed.c"), *mix)
    if "cycles" in report()["events"][0]["name"]:
        pytest.skip("the default event here is no clock")
    used = int(result.stdout)
    assert 0.97 * used <= explained() <= 1.03 * used + stolen_ns() - stolen, mix


@pytest.mark.parametrize("flags", [[], ["--off-cpu"]])
def test_short_threads_get_their_share(program, flags):
    need_own_cgroup()
    # Threads of one length could keep step with the samples, which would hit or miss them all.
    threads = [f"t:1:{length}" for length in [*range(150, 650)] * 2]
    random.Random(1).shuffle(threads)
    kymo("record", "-e", "cpu-clock", "-g", *flags, program("mixed.c"), *threads, "m:1:400000")
    stacks = Counter({stack: count for stack, count in folded().items()
                      if stack[-1] not in ("[blocked]", "[preempted]")})
    assert share(stacks, "in_thread") == pytest.approx(share(stacks, "in_main"), abs=0.1)


def test_a_shell_loop_of_short_processes_gets_its_share(program):
    need_own_cgroup()
    shutil.copy(program("mixed.c"), "long")
    loop = "i=0; while [ $i -lt 1000 ]; do /bin/true; i=$((i + 1)); done; times"
    lines = kymo("record", "-e", "cpu-clock", "bash", "-c",
                 f"./long m:1:600000 >used & bash -c '{loop}'; wait").stdout
    short = sum(float(seconds) for seconds in re.findall(r"m([\d.]+)s", lines)) * 1000 * MS
    long = int(Path("used").read_text())
    times = running_time()
    assert times["long"] / times.total() == pytest.approx(long / (long + short), abs=0.05)


def test_what_went_unsampled_is_said_with_its_commands_and_cause(can_record, program):
    told = kymo("record", "-q", "-e", "cpu-clock", "-F", "100", "--no-own-cgroup",
                program("mixed.c"), "t:100:2000", "p:50:2000").stderr
    assert ledger_count(told, UNSAMPLED) >= 250
    assert re.search(r"\d+ ms in thread, \d+ ms in process", told)
    assert "151 threads ended partway through a sampling period of 10 ms" in told
    assert told[told.index("kymo: "):] in kymo("report").stderr


def test_a_pipe_carries_the_books(can_record, program):
    piped = kymo("record", "-e", "cpu-clock", "-F", "100", "--no-own-cgroup", "-o", "-",
                 program("mixed.c"), "t:50:2000", text=False)
    told = kymo("script", "-i", "-", input=piped.stdout, text=False).stderr.decode()
    assert ledger_count(told, UNSAMPLED) == ledger_count(piped.stderr.decode(), UNSAMPLED) > 50


def test_the_kernels_total_is_stored(can_record, program):
    kymo("record", "-e", "page-faults:u", "-c", "1", "/bin/true")
    counted, sampled = re.search(r"page-faults:u: the kernel counted (\d+), and samples stand "
                                 r"for (\d+)", kymo("report", "--header-only").stdout).groups()
    assert int(counted) == int(sampled) == report()["events"][0]["samples"] > 0


def test_other_events_are_accounted_for_too(can_record):
    script = "for i in 1 2 3 4 5 6 7 8 9 10 11 12; do /bin/true; done"
    told = kymo("record", "-e", "page-faults:u", "-c", "200", "sh", "-c", script).stderr
    assert ledger_count(told, "events unsampled") > 400 and " in true" in told


@pytest.mark.parametrize("child", ["/bin/true", "(:)", "(: & wait)"])
def test_counts_are_not_mixed_up_when_parent_and_child_share_a_cpu(can_record, child):
    run(["taskset", "-c", min(os.sched_getaffinity(0)), KYMO, "record", "-e", "page-faults:u",
         "-c", "2", "sh", "-c", f"for i in 1 2 3 4 5 6 7 8; do {child}; done"])
    counted = int(re.search(r"counted (\d+)", kymo("report", "--header-only").stdout)[1])
    assert 0 <= counted - report()["events"][0]["period"] <= 2 * 17


def test_each_file_of_a_series_has_its_own_books(can_record, program):
    used = int(kymo("record", "-e", "cpu-clock", "--no-own-cgroup", "--switch-output=0.7s",
                    program("mixed.c"), "t:3000:500").stdout)
    files = list(Path().glob("perf.data.*"))
    unsampled = [report("-i", path)["ledger"]["unsampled_ms"] * MS for path in files]
    assert len(files) > 1 and max(unsampled) < sum(unsampled)
    # On a busy machine, more of the threads last long enough to be sampled.
    sampled = sum(event["period"] for path in files for event in report("-i", path)["events"])
    assert sum(unsampled) + sampled == pytest.approx(used, rel=0.2)


def test_off_cpu_threads_have_their_exact_running_time(program):
    need_context_switches()
    kymo("record", "--off-cpu", "-F", "100", "--no-own-cgroup", program("mixed.c"), "t:20:3000")
    threads = [row["on_cpu_ns"] for row in rows("--no-children", "-s", "tid", "--comms", "thread")]
    assert len(threads) == 20 and all(time >= 3 * MS for time in threads)
    assert min(threads) < 4 * MS
    assert ("thread", "[unsampled]") in folded()


@pytest.fixture
def setuid(program):
    if os.geteuid() or os.statvfs(".").f_flag & os.ST_NOSUID:
        pytest.skip("it takes root, and a file system that honours setuid")
    shutil.copy(program("mixed.c"), "privileged")
    os.chown("privileged", 65534, -1)
    os.chmod("privileged", 0o4755)
    return ["sh", "-c", "./privileged m:1:300000; true"]


def test_a_setuid_child_is_sampled_in_a_cgroup(setuid):
    need_own_cgroup()
    kymo("record", "-e", "cpu-clock", "-g", *setuid)
    assert share(folded(), "privileged", "main", "in_main") > 0.9


def test_a_setuid_child_that_is_detached_is_named(setuid):
    kymo("record", "-q", "-e", "cpu-clock", "--no-own-cgroup", *setuid)
    told = kymo("report").stderr
    assert "privileged is setuid" in told and ledger_count(told, UNSAMPLED) >= 290


def test_nothing_outside_the_workload_is_sampled(program):
    need_own_cgroup()
    with start([program("mixed.c"), "m:1:500000"], stdout=subprocess.DEVNULL) as other:
        kymo("record", "-e", "cpu-clock", "-F", "20000", "sh", "-c", "sleep 0.1; /bin/true")
        other.kill()
    assert set(running_time()) <= {"sh", "sleep", "true"}


def test_a_process_that_leaves_the_cgroup_is_followed(program):
    parent = need_own_cgroup()
    kymo("record", "-e", "cpu-clock", "-g", "sh", "-c",
         f"echo $$ >{parent}/cgroup.procs; exec {program('mixed.c')} m:1:1000000")
    assert running_time()["mixed"] > 500 * MS and share(folded(), "main", "in_main") > 0.9
    assert explained() >= 970 * MS


def test_the_cgroup_goes_and_what_is_left_in_it_runs_on():
    parent = need_own_cgroup()
    pid, path = kymo("record", "sh", "-c", "sleep 60 >/dev/null 2>&1 & echo $!; "
                     "grep ^0:: /proc/self/cgroup").stdout.split()
    try:
        assert not (parent / Path(path).name).exists()
        assert pid in (parent / "cgroup.procs").read_text().split()
    finally:
        os.kill(int(pid), signal.SIGKILL)


def test_cgroups_that_the_workload_made_go_too():
    parent = need_own_cgroup()
    made = kymo("record", "sh", "-c", f"mkdir -pv {parent}/kymo-$PPID/a/b").stdout
    assert not Path(re.search(r"(/\S*kymo-\d+)/a", made)[1]).exists()


def test_a_killed_recorders_cgroup_goes_with_the_next_run():
    parent = need_own_cgroup()
    with start([KYMO, "record", "cat"], stdin=subprocess.PIPE) as recorder:
        wait_until(Path("perf.data").exists)
        recorder.kill()
    folder = parent / f"kymo-{recorder.pid}"
    wait_until(lambda: kymo("record", "true") and not folder.exists())
