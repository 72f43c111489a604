"""Python's frames, from BPF. KYMO_PYTHONS lists the interpreters to try, in place of Debian's."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from python_stacks import FIELDS, announced_naps, recorded_naps
from support import (KYMO, PROGRAMS, PYTHON, folded, kymo, ledger_count, need, perf, run,
                     samples_in, start)

NAPS = PROGRAMS / "python_naps.py"
TURNS = PROGRAMS / "python_turns.py"
SWITCHES = ["-e", "context-switches", "-c", "1", "-g", "-m", "32M"]
LACKING = "stacks? lacks? Python frames"
PYTHONS = os.environ.get("KYMO_PYTHONS", PYTHON).split()
each_python = pytest.mark.parametrize("python", PYTHONS, ids=lambda path: Path(path).parts[-3])
# It naps in the function `inner`, once the recorder has learnt of it and so has nothing left to do.
ONE_NAP = """import os, threading, time
def state(task):
    with open(task.path + "/stat") as file: return file.read().rpartition(")")[2].split()[0]
def is_idle(pid):
    try: return set(map(state, list(os.scandir(f"/proc/{pid}/task")))) == {"S"}
    except OSError: return False  # a thread has just ended
def inner(): any(map(time.sleep, [0.003] * 6))
idle = 0
while idle < 16:
    threading.Event().wait(0.05)
    idle += is_idle(os.getppid())
inner()"""
DEEP_NAP = ONE_NAP + """
import sys; sys.setrecursionlimit(2000)
def down(depth): down(depth - 1) if depth else inner()
down(1500)"""


@pytest.fixture(scope="module")
def bpf():
    if os.geteuid():
        pytest.skip("BPF needs root")
    notices = kymo("record", "-o", "/dev/null", PYTHON, "-ISc", "").stderr
    for reason in "built without", "CAP_BPF", "CONFIG_DEBUG_INFO_BTF":
        if reason in notices:
            pytest.skip(notices)


def assert_naps_match(result):
    announced = announced_naps(result.stdout)
    assert len(announced) >= 40
    assert recorded_naps(kymo("script", *FIELDS).stdout) == announced


@each_python
def test_names_and_lines_are_those_that_python_gives(bpf, python):
    assert_naps_match(kymo("record", *SWITCHES, python, "-I", NAPS))
    stacks = folded("--interpreter-frames", "--no-inline")
    calls = [stack[stack.index("through_c"):] for stack in stacks if "nap" in stack
             and "through_c" in stack]
    # Each call through C starts the interpreter again, just outside the function that it runs.
    assert calls and all(stack[stack.index("nap") - 1].startswith("_PyEval_EvalFrameDefault")
                         and stack.index("nap") > 6 for stack in calls)


@each_python
def test_functions_that_take_turns_get_their_shares(bpf, python):
    # About 12,000 samples, so 3 points are over 6 standard deviations.
    kymo("record", "-F", "7993", "-m", "64M", python, "-I", TURNS, "1.5")
    stacks = folded()
    counts = [samples_in(stacks, "_start", "<module>", "turns", name)
              for name in ("sixty", "thirty", "ten")]
    assert [count / sum(counts) for count in counts] == pytest.approx([0.6, 0.3, 0.1], abs=0.03)
    assert samples_in(stacks, "squeeze", "deflate") == samples_in(stacks, "deflate") > 0


@each_python
def test_the_users_own_trampolines_give_no_second_frame(bpf, python):
    if run([python, "-Xperf", "-c", "import sys, os; sys.is_stack_trampoline_active();"
            "os.remove(f'/tmp/perf-{os.getpid()}.map')"], status=None).returncode:
        pytest.skip("this Python has no trampolines")
    result = kymo("record", *SWITCHES, python, "-ISXperf", "-c",
                  ONE_NAP + "\nprint(os.getpid())")
    Path(f"/tmp/perf-{int(result.stdout)}.map").unlink()
    naps = [stack for stack in folded() if "inner" in stack]
    assert naps and not [name for stack in naps for name in stack if name.startswith("py::")]


def test_a_container_with_a_virtual_environment(bpf):
    """The recorder is in a pid namespace, and the interpreter in another, under a borrowed path."""
    run([PYTHON, "-m", "venv", "--without-pip", "--copies", "env"])
    Path("inside").mkdir()
    unshare = [need("unshare"), "--pid", "--fork", "--mount-proc"]
    if run([*unshare, "true"], status=None).returncode:
        pytest.skip("namespaces cannot be made here")
    # Under such a name, the command does not start until the BPF program has loaded.
    Path("python-unshare").symlink_to(shutil.which("unshare"))
    assert_naps_match(run([*unshare, KYMO, "record", *SWITCHES, "./python-unshare", *unshare[1:],
                           "sh", "-c",
                           'mount --bind env inside && exec inside/bin/python -I "$0"', NAPS]))


def test_an_embedded_interpreter(bpf, program):
    flags = run(["pkg-config", "--cflags", "--libs", "python3-embed"], status=None)
    if flags.returncode:
        pytest.skip("libpython3-dev is not installed")
    host = program("embeds_python.c", "-Wl,--no-as-needed", *flags.stdout.split())
    kymo("record", *SWITCHES, host, ONE_NAP)
    assert samples_in(folded(), "main", "run_script", "<module>", "inner") >= 1


def test_a_running_process_in_top(bpf):
    with start([PYTHON, TURNS, "60"], stdout=subprocess.PIPE) as process:
        try:
            process.stdout.readline()
            result = kymo("top", "-g", "-p", process.pid, "--format", "json", "-E", "50", "sleep",
                          "0.5")
        finally:
            process.kill()
    assert '"sixty"' in result.stdout


def test_waits_and_perf(bpf):
    kymo("record", "--off-cpu", PYTHON, "-ISc", ONE_NAP)
    assert samples_in(folded(), "<module>", "Event.wait", "Condition.wait") > 0
    assert "[python]" in perf("script", "-F", "ip,dso").stdout


def test_every_hit_of_a_tracepoint_has_its_frames(bpf):
    script = ONE_NAP + "\ndef mask(): os.umask(0)\nfor _ in range(100): mask()"
    result = kymo("record", "-e", "syscalls:sys_enter_umask", "-g", "-m", "32M", PYTHON, "-ISc",
                  script, status=None)
    if "tracefs" in result.stderr:
        pytest.skip(result.stderr)
    stacks = folded()
    assert samples_in(stacks, "<module>", "mask") == stacks.total() == 100


def test_a_stack_that_is_too_deep_is_counted(bpf):
    result = kymo("record", *SWITCHES, PYTHON, "-ISc", DEEP_NAP)
    deep = [stack for stack in folded() if "down" in stack and "inner" in stack]
    assert deep and all(stack.count("down") == 1023 for stack in deep)
    assert ledger_count(result.stderr, LACKING) >= 1


def test_top_counts_such_stacks_too(bpf):
    result = kymo("top", *SWITCHES, "--stdio", PYTHON, "-ISc", DEEP_NAP)
    assert ledger_count(result.stderr, LACKING) >= 1


@pytest.fixture
def python_3_11():
    if not run([PYTHON, "-V"]).stdout.startswith("Python 3.11."):
        pytest.skip("the program knows only the structs of Python 3.11")


@pytest.mark.parametrize("part, frame", [("name", "[unknown] python_unreadable.py:17"),
                                         ("lines", "nap python_unreadable.py:0"),
                                         ("thread", None)])
def test_memory_that_cannot_be_read_is_marked_or_counted(bpf, python_3_11, part, frame):
    result = kymo("record", *SWITCHES, PYTHON, "-I", PROGRAMS / "python_unreadable.py", part)
    assert recorded_naps(kymo("script", *FIELDS).stdout) == {
        (frame, "<module> python_unreadable.py:28") if frame else (),
        ("nap python_unreadable.py:17", "<module> python_unreadable.py:29")}
    # Views fold the evaluator away only where there are Python frames to replace it.
    frameless = samples_in(folded(), "_PyEval_EvalFrameDefault", "do_nanosleep")
    assert bool(frameless) == (not frame)
    assert ledger_count(result.stderr, LACKING) >= frameless


def test_damaged_frames_are_counted_and_the_process_is_unharmed(bpf, python_3_11):
    result = kymo("record", *SWITCHES, PYTHON, "-I", PROGRAMS / "python_garbage.py")
    assert result.stdout == "unharmed\n"
    assert ledger_count(result.stderr, LACKING) >= 10
    naps = recorded_naps(kymo("script", *FIELDS).stdout)
    names = {frame.split()[0] for nap in naps for frame in nap}
    assert names == {"<module>", "victim", "damaged"}


@pytest.mark.parametrize("version, reason", [
    (0x030f00f0, "is newer than the versions that kymo knows"),
    (0x030c00b1, "is not a usual build of a released Python 3.12"),
    (0x030d00f0, "is not a usual build of a released Python 3.13"),
])
def test_an_unknown_interpreter_gets_a_notice(bpf, program, version, reason):
    pretender = program("pretends_python.c", "-rdynamic", f"-DVERSION={version}")
    assert reason in kymo("record", pretender).stderr


def test_an_ordinary_user_is_told_what_would_give_names(ordinary_user):
    notices = ordinary_user("record", PYTHON, "-ISc", "").stderr
    assert re.search("Python's functions.* are not shown: .*(CAP_BPF|built without)", notices)


def test_a_profile_without_stacks_gets_a_hint(can_record):
    notices = kymo("record", "-e", "cpu-clock", PYTHON, "-ISc", "").stderr
    assert "Python's functions are not shown without stacks" in notices


def test_two_capabilities_are_enough(bpf, ordinary_user):
    rights = "+bpf,+perfmon"
    recorder = shutil.copy(KYMO, ordinary_user.folder)
    run([need("setpriv"), "--reuid=65534", "--regid=65534", "--clear-groups", "--inh-caps", rights,
         "--ambient-caps", rights, recorder, "record", "-e", "context-switches", "-c", "1", "-g",
         PYTHON, "-ISc", ONE_NAP], cwd=ordinary_user.folder, env={"HOME": ordinary_user.folder})
    assert samples_in(folded("--force", "-i", ordinary_user.folder / "perf.data"),
                      "<module>", "inner") >= 1
