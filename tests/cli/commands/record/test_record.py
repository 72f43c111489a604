"""The recorder's targets, flags and errors."""

import os
import pty
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from support import (KYMO, PYTHON, assert_one_error, folded, kymo, ledger_count, on_one_cpu, report,
                     sample_count, samples_by, share, start, wait_until)

pytestmark = pytest.mark.usefixtures("can_record")
FAULTS = "-e", "page-faults:u", "-c", "1"


@pytest.fixture
def spinning(program):
    """On one CPU the two threads get equal shares, whatever else runs."""
    process = start([program("threads.c")], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                    preexec_fn=on_one_cpu)
    process.tids = process.stdout.readline().split()
    yield process
    process.communicate()


def start_recorder(*arguments, **options):
    recorder = start([KYMO, "record", *arguments], stderr=subprocess.PIPE, **options)
    wait_until(lambda: sample_count() > 50)
    return recorder


def test_it_says_which_event_it_took():
    said = kymo("record", "true").stderr
    assert re.search(r"samples? of (cycles|cpu-clock)(:u)? at 999 Hz to perf.data", said)
    assert ("no PMU" in said) == ("cpu-clock" in said)
    assert os.stat("perf.data").st_mode & 0o777 == 0o600
    assert "wrote" not in kymo("record", "-q", "true").stderr


def test_it_runs_when_copied_alone(tmp_path):
    copy = shutil.copy(KYMO, tmp_path)
    assert subprocess.run([copy, "record", "-q", "true"], env={}).returncode == 0


def test_every_event_is_sampled_exactly_once(program):
    # All these samples fit in a ring, however late the recorder is scheduled.
    kymo("record", *FAULTS, "--call-graph", "dwarf,1024", program("faults.c"), "1000")
    assert sum(count for stack, count in folded().items()
               if stack[-2:] == ("main", "touch")) == 1000


def test_a_period_samples_every_nth_event(program):
    kymo("record", "-e", "page-faults:u", "-c", "10", program("faults.c"), "10000")
    assert samples_by("symbol")["touch"] == pytest.approx(1000, abs=os.cpu_count())
    assert report()["events"][0]["period"] == 10 * sample_count()


def test_the_frequency_is_kept(program):
    kymo("record", "-F", "200", program("shares.c"), "1")
    assert sample_count() == pytest.approx(200, rel=0.25)


def test_a_chosen_event_has_stacks_only_with_g(program):
    for flags, has_stacks in ([], False), (["-g"], True), (["--call-graph", "dwarf"], True):
        kymo("record", *FAULTS, *flags, program("faults.c"), "100")
        assert (share(folded(), "_start", "main", "touch") > 0) == has_stacks
    kymo("record", "--call-graph", "none", program("shares.c"), "0.1")
    # A sample in an inlined function would have that as a further frame.
    assert {len(stack) for stack in folded("--no-inline")} == {2}


def test_several_events_and_groups(program):
    kymo("record", "-e", "{minor-faults/period=1/,page-faults/period=100,name=rare/}:u",
         "-e", "cpu-clock", program("faults.c"), "3000")
    touches = {event["name"]: sum(row["samples"] for row in event["rows"]
                                  if row["symbol"] == "touch")
               for event in report()["events"]}
    assert touches["minor-faults/period=1/"] == 3000
    assert touches["rare"] == pytest.approx(30, abs=os.cpu_count())


def test_children_are_followed_unless_told_otherwise(program):
    script = f"{program('faults.c')} 300 & {program('faults.c')} 700; wait"
    kymo("record", *FAULTS, "sh", "-c", script)
    assert sorted(samples_by("pid", "-S", "touch").values()) == [300, 700]
    kymo("record", *FAULTS, "--no-inherit", "sh", "-c", script)
    assert set(samples_by("comm")) == {"sh"}


def test_attaching_to_a_process_until_ctrl_c(spinning):
    recorder = start_recorder("-p", spinning.pid)
    # The few milliseconds that go unsampled at the start and the end must stay under 3%.
    wait_until(lambda: sample_count() > 700)
    recorder.send_signal(signal.SIGINT)
    assert "wrote" in recorder.communicate()[1] and recorder.returncode == 0
    assert spinning.poll() is None
    stacks = folded()
    assert share(stacks, "left", "start_thread", "spin_left") > 0.1
    assert share(stacks, "right", "start_thread", "spin_right") > 0.1
    assert not any(report()["ledger"].values())


def test_attaching_to_one_thread_for_as_long_as_a_command(spinning):
    kymo("record", "-t", spinning.tids[1], "sleep", "0.3")
    assert set(samples_by("comm")) == {"right"}


def test_it_ends_when_the_attached_process_does(spinning):
    recorder = start_recorder("-p", spinning.pid)
    spinning.terminate()
    recorder.communicate(timeout=30)
    assert recorder.returncode == 0


@pytest.mark.parametrize("send", [os.kill, os.killpg])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_ctrl_c_ends_a_command_cleanly(program, send, number):
    recorder = start_recorder(program("shares.c"), "100", start_new_session=True)
    send(recorder.pid, number)
    recorder.communicate(timeout=30)
    assert recorder.returncode == 0
    assert not report()["ledger"]["unfinished_recordings"]
    assert not Path(f"/proc/{next(iter(samples_by('pid')))}").exists()


def test_the_workload_keeps_its_streams_limits_and_status():
    script = "cat; ulimit -Sn; ls /proc/$$/fd; exit 7"
    direct = subprocess.run(["sh", "-c", script], input="in\n", capture_output=True, text=True)
    assert kymo("record", "sh", "-c", script, input="in\n", status=7).stdout == direct.stdout
    assert "Segmentation" in kymo("record", "sh", "-c", "kill -SEGV $$", status=139).stderr


def test_lost_records_are_all_counted(program):
    # The recorder is stopped for the whole flood, so most of the loss comes after the last record.
    script = f"kill -STOP $PPID; {program('faults.c')} 20000; kill -CONT $PPID"
    said = kymo("record", *FAULTS, "-m", "1", "sh", "-c", script).stderr
    lost = ledger_count(said, "records lost")
    assert lost > 15000
    assert 20000 <= lost + sample_count() <= 20500
    assert ledger_count(kymo("report").stderr, "records lost") == lost


def test_an_ordinary_user_gets_complete_stacks(ordinary_user, program):
    shares = shutil.copy(program("shares.c"), ordinary_user.folder)
    # This user's rings are small, so the workload must not run on while the recorder waits.
    assert "user code only" in ordinary_user("record", shares, preexec_fn=on_one_cpu).stderr
    stacks = folded("-i", ordinary_user.folder / "perf.data")
    assert share(stacks, "_start", "main", "sixty") == pytest.approx(0.6, abs=0.05)
    told = ordinary_user("report").stderr
    assert "user code only" in told and "truncated" not in told and "missing" not in told


def test_rings_shrink_to_the_locked_memory_limit(cramped_user):
    # A ring holds a few samples, so the workload must not run on while the recorder waits.
    said = cramped_user("record", "-m", "4M", PYTHON, "-c", "sum(range(10**7))",
                        preexec_fn=on_one_cpu).stderr
    assert re.search(r"using rings of (128|256|512) KB, not 4096: 'ulimit -l' is 64 KB", said)
    assert sample_count("-i", cramped_user.folder / "perf.data") > 20


def test_stack_copies_fit_small_rings(cramped_user):
    def copied(*flags):
        said = cramped_user("record", "--keep-stacks", *flags, "true").stderr
        attr = cramped_user("evlist", "-v").stdout
        return int(re.search(r"sample_stack_user\D+(\d+)", attr)[1]), "using rings" in said

    assert copied() in [(16384, False), (32768, False)]
    assert copied("--call-graph", "dwarf,65528") == (65528, True)


def test_larger_rings_are_not_advised_beyond_the_limit(cramped_user):
    flood = "kill -STOP $PPID; for i in 1 2 3 4 5; do ls >/dev/null; done; kill -CONT $PPID"
    recorded = cramped_user("record", "-e", "faults:u", "-c", "1", "-g", "sh", "-c", flood)
    for said in recorded.stderr, cramped_user("report").stderr:
        assert "records lost" in said and "the limit on locked memory kept rings to" in said
        assert "(-m)" not in said


@pytest.mark.parametrize("arguments, words", [
    (["-e", "cpu-clock:k", "true"], ["perf_event_paranoid is 2", "needs 1 or less", "CAP_PERFMON"]),
    (["-e", "context-switches", "true"], ["perf_event_paranoid is 2"]),
    (["-a", "true"], ["perf_event_paranoid is 2", "whole system", "needs 0 or less"]),
])
def test_a_refused_permission_names_the_cure(ordinary_user, arguments, words):
    assert_one_error(ordinary_user("record", *arguments, status=1), *words)


@pytest.mark.skipif(os.geteuid() != 0, reason="it needs a process of another user")
def test_another_users_process_is_refused(ordinary_user, spinning):
    assert_one_error(ordinary_user("record", "-p", spinning.pid, status=1), "belongs to user 0")


def test_a_closed_folder_in_path_does_not_hide_a_typing_mistake(ordinary_user):
    closed = "mkdir -m 0 closed; PATH=$PWD/closed:$PATH"
    assert_one_error(ordinary_user("record", "no-such-program", shell_prefix=closed, status=1),
                     "command not found")
    assert_one_error(ordinary_user("record", "notes", shell_prefix="touch notes; PATH=.:$PATH",
                                   status=1), "Permission denied")


@pytest.mark.parametrize("arguments, status, words", [
    (["no-such-program"], 1, ["cannot run 'no-such-program'", "not found"]),
    (["/etc/passwd"], 1, ["cannot run", "Permission denied"]),
    (["-D", "-1", "true"], 2, ["--control"]),
    (["--control", "fifo:perf.data", "true"], 2, ["not a FIFO"]),
    (["--control", "fd:99", "true"], 1, ["descriptor 99"]),
    (["--user-regs=nonsense", "true"], 2, ["no register 'nonsense'"]),
    (["-I?"], 2, ["available registers"]),
    (["-e", "cylces", "true"], 2, ["'cylces'", "did you mean 'cycles'"]),
    (["-e", "nopmu/event=1/", "true"], 1, ["no PMU called 'nopmu'"]),
    (["-F", "0", "true"], 2, ["-F", "'0'"]),
    (["-F", "9", "-c", "9", "true"], 2, ["exclude each other"]),
    (["-m", "lots", "true"], 2, ["-m", "'lots'"]),
    (["--call-graph", "dwarf,99999", "true"], 2, ["65528"]),
    (["--call-grpah", "fp", "true"], 2, ["did you mean '--call-graph'"]),
    (["--kcore", "--switch-output", "true"], 2, ["--kcore cannot go with"]),
    (["-p", "2147483647"], 1, ["no process 2147483647"]),
    (["-C", "9999", "true"], 1, ["CPU 9999 is not online"]),
    (["-o", "absent/perf.data", "touch", "ran"], 1, ["absent/perf.data", "No such file"]),
])
def test_a_mistake_gets_one_error_and_costs_nothing(arguments, status, words):
    Path("perf.data").write_text("precious")
    Path("perf.data.old").write_text("older")
    assert_one_error(kymo("record", *arguments, status=status), *words)
    assert {path.name: path.read_text() for path in Path().glob("[!.]*")} == {
        "perf.data": "precious", "perf.data.old": "older"}


def test_what_needs_a_pmu_says_so_where_there_is_none():
    if "no PMU" not in kymo("record", "true").stderr:
        pytest.skip("this machine has a PMU")
    for arguments in ["-e", "instructions"], ["-e", "r1c4"], ["--call-graph", "lbr"]:
        assert_one_error(kymo("record", *arguments, "true", status=1), "not supported", "PMU")
    assert "using cpu-clock" in kymo("record", "-e", "cycles:upp", "true").stderr
    assert kymo("evlist").stdout == "cpu-clock:u\n"


def test_the_previous_recording_becomes_old():
    Path("perf.data").write_text("previous")
    kymo("record", "true")
    assert Path("perf.data.old").read_text() == "previous"


def test_after_the_terminals_ctrl_c_a_command_may_clean_up():
    script = "trap 'sleep 1; touch saved; exit' INT; touch ready; while :; do :; done"
    pid, terminal = pty.fork()
    if not pid:
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # a background job inherits it ignored
        os.execv(KYMO, [KYMO, "record", "sh", "-c", script])
    wait_until(Path("ready").exists)
    os.write(terminal, b"\x03")
    os.waitpid(pid, 0)
    os.close(terminal)
    assert Path("saved").exists()


def test_a_filter_that_nothing_passes_is_pointed_out(shares_recording):
    assert "passes the filters" in kymo("script", "-i", shares_recording, "--comms", "x").stderr
    assert "no sample is in" in kymo("report", "-i", shares_recording, "--symbols", "x").stderr
