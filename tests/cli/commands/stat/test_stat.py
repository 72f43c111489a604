"""Counting: known answers, perf's layouts, and the ways in which a count ends."""

import csv
import json
import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from stat_output import in_intervals, shape
from support import KYMO, assert_one_error, is_asleep, kymo, perf, start, wait_until

pytestmark = pytest.mark.usefixtures("can_record")
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="it needs the kernel's events")
START_UP_FAULTS = 200


def stat(*arguments, **options):
    return json.loads(kymo("stat", "--format", "json", *arguments, **options).stderr)


def values(*arguments):
    return [row["value"] for row in stat(*arguments)["counts"]]


@pytest.fixture
def faults(program):
    return program("faults.c")


@pytest.fixture
def spinners(program):
    with start([program("threads.c")], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.tids = process.stdout.readline().split()
        wait_until(lambda: is_asleep(process.pid))
        yield process


def test_a_known_number_of_faults(faults):
    first, second = values("-e", "{faults:u,minor-faults:u}", faults, 5000)
    assert 5000 <= first == second < 5000 + START_UP_FAULTS


def test_children_count_unless_they_are_left_out(faults):
    command = "sh", "-c", f"{faults} 3000; {faults} 4000; true"
    assert 7000 <= values("-e", "faults:u", *command)[0] < 7000 + 3 * START_UP_FAULTS
    assert values("-i", "-e", "faults:u", *command)[0] < START_UP_FAULTS


@as_root
def test_tracepoints_and_filters(faults):
    event = "-e", "syscalls:sys_enter_madvise"
    assert values(*event, *event, "--filter", "behavior == 4", *event, "--filter", "behavior != 4",
                  faults, 321) == [321, 321, 0]
    assert_one_error(kymo("stat", *event, "--filter", "nonsense", "true", status=1), "nonsense")


@as_root
def test_the_mean_and_spread_of_runs(faults):
    Path("n").write_text("100")
    result = stat("-r", 3, "-e", "syscalls:sys_enter_madvise", "sh", "-c",
                  f"read n <n; echo $((n + 100)) >n; {faults} $n")
    assert result["runs"] == 3
    assert result["counts"][0]["value"] == 200
    assert result["counts"][0]["spread_percent"] == 28.87  # 100 / sqrt(3), of 200


def test_every_run_has_the_limits_that_we_were_given():
    shown = subprocess.run(["sh", "-c", f"ulimit -Sn 99; {KYMO} stat -r 2 sh -c 'ulimit -Sn'"],
                           capture_output=True, text=True)
    assert shown.stdout.split() == ["99", "99"]


def test_derived_figures_and_times(faults):
    result = stat("-e", "task-clock,faults,duration_time,user_time,system_time", faults, 20000)
    clock, faulted, duration, user, system = result["counts"]
    assert clock["metric"] == pytest.approx(clock["value"] / 1e3 / result["elapsed"], rel=1e-3)
    rate = faulted["metric"] * {"K/sec": 1e3, "M/sec": 1e6}[faulted["metric_unit"]]
    assert rate == pytest.approx(faulted["value"] / clock["value"] * 1e3, rel=1e-3)
    assert [row["value"] / 1e9 for row in (duration, user, system)] == pytest.approx(
        [result["elapsed"], result["user"], result["system"]])
    assert result["user"] + result["system"] > 0


def test_intervals_add_up_to_the_whole(faults):
    intervals = json.loads(in_intervals(KYMO, "stat", "--format", "json", "-I", 2, "-e", "faults:u",
                                        "sh", "-c", f"read _; exec {faults} 30000"))
    rows = [interval["counts"][0] for interval in intervals]
    assert len(rows) > 1 and [row["time"] for row in rows] == sorted(row["time"] for row in rows)
    assert 30000 <= sum(row["value"] or 0 for row in rows) < 30000 + START_UP_FAULTS


def test_a_number_of_intervals_as_csv():
    text = kymo("stat", "-I", 20, "--interval-count", 3, "--format", "csv", "-e", "faults:u",
                "sleep", 100).stderr
    assert [row["event"] for row in csv.DictReader(text.splitlines())] == ["faults:u"] * 3


def test_a_delay_leaves_out_the_start(faults):
    assert values("-D", 100000, "-e", "faults:u", faults, 1000) == [None]
    assert values("-D", 10, "-e", "faults:u", "sh", "-c", f"sleep 1; {faults} 1000")[0] >= 1000


def test_a_timeout_ends_the_command():
    assert 0.05 <= stat("--timeout", 50, "sleep", 100)["elapsed"] < 50


def test_threads_of_a_running_process(spinners):
    rows = stat("--per-thread", "-e", "task-clock", "-p", spinners.pid, "--timeout", 300)["counts"]
    left, right = spinners.tids
    assert {row["thread"]: row["state"] for row in rows} == {
        f"threads-{spinners.pid}": "not counted", f"left-{left}": "counted",
        f"right-{right}": "counted"}
    assert values("-e", "task-clock", "-t", left, "sleep", 0.3)[0] > 0
    assert values("-e", "task-clock", "-t", spinners.pid, "sleep", 0.05) == [None]


def test_counting_ends_with_the_process(spinners):
    with start([KYMO, "stat", "-I", 10, "-p", spinners.pid], stderr=subprocess.PIPE) as counter:
        assert any("counts unit events" in line for line in counter.stderr)
        spinners.stdin.close()
        counter.communicate(timeout=30)
    assert counter.returncode == 0


@pytest.mark.parametrize("options", [[], ["-r", 0]])
def test_ctrl_c_prints_the_counts(options):
    with start([KYMO, "stat", *options, "sh", "-c", ": >started; exec sleep 100"],
               stderr=subprocess.PIPE, start_new_session=True) as counter:
        wait_until(Path("started").exists)
        os.killpg(counter.pid, signal.SIGINT)
        assert "seconds time elapsed" in counter.communicate(timeout=30)[1]
    assert counter.returncode == 0


def test_the_commands_output_and_status_are_its_own():
    result = kymo("stat", "sh", "-c", "echo hello; exit 7", status=7)
    assert result.stdout == "hello\n" and "task-clock" in result.stderr
    kymo("stat", "sh", "-c", "kill -USR1 $$", status=128 + signal.SIGUSR1)
    assert_one_error(kymo("stat", "-x,", "no-such-program", status=1), "not found")


def test_files_are_replaced_or_added_to():
    for options in [], [], ["--append"]:
        kymo("stat", "-x,", "-e", "faults:u", "-o", "out", *options, "true")
    text = Path("out").read_text()
    assert text.startswith("# started on ") and text.count(",faults:u,") == 2
    for options in ["-o", "-"], ["--log-fd", 1]:
        assert ",faults:u," in kymo("stat", "-x,", "-e", "faults:u", *options, "true").stdout


def test_the_next_event_leads_a_group_whose_first_is_missing(faults):
    missing, counted = stat("-e", "{software/config=999/,faults:u}", faults, 500)["counts"]
    assert missing["state"] == "not supported" and counted["value"] >= 500


@as_root
@pytest.mark.parametrize("layout", [[], ["-x,"], ["-j"]])
@pytest.mark.parametrize("options", [
    ["-e", "task-clock,faults,software/config=999/"], ["-r", 3, "-e", "task-clock"],
    ["-I", 10000, "-e", "task-clock,faults"], ["-n"]])
def test_layouts_are_perfs(layout, options):
    # perf prints no interval if the command has ended before it starts to wait.
    command = ["sleep", 0.2] if "-I" in options else ["true"]
    arguments = "stat", "--no-big-num", *layout, *options, *command
    assert shape(kymo(*arguments).stderr) == shape(perf(*arguments).stderr)


@as_root
@pytest.mark.parametrize("layout", [[], ["-x,"], ["-j"], ["-I", 10000]])
def test_the_layout_of_threads_is_perfs(spinners, layout):
    arguments = ("stat", "--no-big-num", *layout, "--per-thread", "-e", "task-clock",
                 "-t", spinners.tids[0], "sleep", 0.2)
    assert shape(kymo(*arguments).stderr) == shape(perf(*arguments).stderr)


@as_root
@pytest.mark.skipif(Path("/sys/bus/event_source/devices/cpu").exists(),
                    reason="perf adds metrics of its own on some CPUs")
@pytest.mark.parametrize("detail", [[], ["-d"], ["-dd"], ["-d", "-d", "-d"]])
def test_the_default_events_are_perfs(detail):
    ours, theirs = ([line.split(",")[2] for line in
                     tool("stat", "-x,", *detail, "true").stderr.splitlines()]
                    for tool in (kymo, perf))
    assert ours == theirs


def test_an_ordinary_user_is_not_shown_meaningless_zeros(ordinary_user):
    notice, *lines = ordinary_user("stat", "sleep", 0.01).stderr.splitlines()
    assert "user code only" in notice and "context-switches, cpu-migrations" in notice
    assert any("<not counted>      context-switches" in line for line in lines)
    switches, faulted = ordinary_user("stat", "-x,", "-e", "cs,faults", "true").stderr.splitlines()
    assert switches == "<not counted>,,cs,0,100.00,,needs kernel mode"
    assert faulted.split(",")[2] == "faults:u" and int(faulted.split(",")[0]) > 0
    assert_one_error(ordinary_user("stat", "-e", "faults:k", "true", status=1), "needs 1 or less")


@pytest.fixture
def parent():
    """The options that watch a shell, and so leave out its child."""
    with start(["sh", "-c", "cat; true"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as shell:
        print(file=shell.stdin, flush=True)
        shell.stdout.readline()
        yield "-e", "faults:u,minor-faults:u", "-p", shell.pid


@pytest.mark.parametrize("options", [["true"], ["-r", 2, "true"],
                                     ["-I", 5, "--interval-count", 2]])
def test_a_notice_comes_once_in_every_format_and_breaks_none(parent, options):
    def printed(*layout):
        text = kymo("stat", *layout, *parent, *options).stderr
        assert text.count("child process is left out") == 1
        return text

    assert printed().startswith("kymo: 1 child")
    comment, *lines = printed("-x,").splitlines()
    assert comment.startswith("# kymo: 1 child") and all("faults:u," in line for line in lines)
    for rows in (list(map(json.loads, printed("-j").splitlines())),
                 list(csv.DictReader(printed("--format", "csv").splitlines()))):
        assert "1 child" in str(rows[0]["notices"])
        assert all(row["event"].endswith("faults:u") for row in rows)
    document = json.loads(printed("--format", "json"))
    assert "1 child" in (document[0] if "-I" in options else document)["notices"][0]


@pytest.mark.parametrize("layout", [[], ["-x,"], ["-j"], ["--format", "csv"], ["--format", "json"]])
def test_a_notice_reaches_both_a_file_and_the_terminal(parent, layout):
    assert kymo("stat", *layout, "-o", "out", *parent, "true").stderr.startswith("kymo: 1 child")
    assert Path("out").read_text().count("1 child") == 1


def test_a_notice_needs_no_counts(parent):
    [notice] = json.loads(kymo("stat", "-j", "-n", *parent[2:], "true").stderr)["notices"]
    assert notice.startswith("1 child")
    assert "1 child" in kymo("stat", "-j", *parent, "no-such-program", status=1).stderr


@as_root
def test_a_setuid_program_that_escapes_the_counters_is_a_notice(program):
    binary = shutil.copy(program("shares.c"), "privileged")
    os.chown(binary, 65534, 65534)
    assert "notices" not in stat("sh", "-c", "./privileged 0.1; true")
    os.chmod(binary, 0o4755)
    if (os.statvfs(".").f_flag & os.ST_NOSUID
            or "NoNewPrivs:\t1" in Path("/proc/self/status").read_text()
            or Path("/proc/sys/fs/suid_dumpable").read_text() == "1\n"):
        pytest.skip("setuid programs are ordinary ones here")
    [direct] = stat("./privileged", 0)["notices"]
    assert direct.startswith("./privileged is setuid")
    [indirect] = stat("-r", 2, "sh", "-c", "./privileged 0.1; true")["notices"]
    assert "setuid" in indirect


@pytest.mark.parametrize("arguments, words", [
    ("-A true", "need -a or -C"),
    ("--per-thread true", "needs -p"),
    ("-A --per-core true", "exclude each other"),
    ("-x, -j true", "exclude each other"),
    ("-r 2 -I 10 true", "exclude each other"),
    ("-r 2 -p SELF", "needs a command"),
    ("-C 0 -p SELF", "whole CPUs"),
    ("--interval-count 2 true", "needs -I"),
    ("-n -d true", "counts nothing"),
    ("-I 0 true", "above 0"),
    ("-e duration_tim true", "did you mean 'duration_time'"),
])
def test_mistakes_are_named(arguments, words):
    arguments = arguments.replace("SELF", str(os.getpid())).split()
    assert_one_error(kymo("stat", *arguments, status=2), words)


def test_times_cannot_be_sampled():
    assert_one_error(kymo("record", "-e", "user_time", "true", status=2), "kymo stat")
