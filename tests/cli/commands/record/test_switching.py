"""record --switch-output: each file stands alone, and together they are one recording."""

import contextlib
import os
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

from conditions import need_context_switches
from support import (KYMO, PYTHON, assert_one_error, folded, kymo, ledger_count, perf, report, rows,
                     sample_count, samples_by, samples_in, share, start, wait_until)
from test_losses import SAMPLES, recorder

pytestmark = pytest.mark.usefixtures("can_record")


def series():
    return sorted(Path().glob("perf.data.2*"))


def sampled_series():
    return [path for path in series() if sample_count("-i", path)]


@pytest.mark.parametrize("flags", [[], ["-z"]])
def test_each_file_has_names_and_stacks_without_the_binary(program, flags):
    app = Path(shutil.copy(program("named.c"), "app")).resolve()
    with recorder(*flags, "--switch-output=0.2s", app, "60") as process:
        wait_until(lambda: len(sampled_series()) >= 3)
        process.send_signal(signal.SIGINT)
        said = process.communicate()[1]
    assert process.returncode == 0 and not Path("perf.data").exists()
    assert all(re.fullmatch(r"perf\.data\.\d{16}", path.name) for path in series())
    assert (sum(sample_count("-i", path) for path in series())
            == int(re.search(rf"wrote (\d+) samples .* to {len(series())} files", said)[1]))
    later = max(sampled_series()[1:], key=sample_count)
    fields = "script", "-i", later, "-G", "--ns", "-F", "comm,tid,time,ip,dso"
    assert kymo(*fields).stdout.split() == perf(*fields).stdout.split() != []
    assert "original" in perf("report", "-i", later, "--stdio").stdout
    assert re.search(r"\w{40} .*/app\n", perf("buildid-list", "-i", later).stdout)
    app.unlink()
    assert share(folded("-i", later), "app", "_start", "main", "original") > 0.8


def test_no_sample_is_lost_or_doubled(program):
    kymo("record", "-e", "page-faults:u", "-c", "1", "-m", "16M", "--switch-output=1K",
         program("faults.c"), "200000")
    assert len(series()) >= 2
    assert sum(samples_by("symbol", "-i", path)["touch"] for path in sampled_series()) == 200000


def test_counters_start_again_in_each_file(program):
    kymo("record", "-e", "{cpu-clock,page-faults}:S", "--switch-output=0.05s", program("faults.c"),
         "150000")
    assert len(sampled_series()) >= 2
    faults = 0
    for path in sampled_series():
        own = sum(event["period"] for event in report("-i", path)["events"]
                  if event["name"].startswith("page-faults"))
        assert own == sum(map(int, re.findall(
            r"(\d+) +page-faults", perf("script", "-i", path, "-F", "event,period").stdout)))
        faults += own
    assert 130000 < faults < 151000


def test_a_loss_is_in_one_file_only(program):
    flood = f"kill -STOP $PPID; {program('faults.c')} 20000; kill -CONT $PPID"
    with start([KYMO, "record", "-e", "page-faults:u", "-c", "1", "-m", "1",
                "--switch-output=0.05s", "sh", "-c", f"while read _; do {flood}; echo; done"],
               stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        for _ in range(2):
            print(file=process.stdin, flush=True)
            process.stdout.readline()
            files = len(series())
            wait_until(lambda: len(series()) >= files + 2)
        said = process.communicate()[1]
    lost = sum(report("-i", path)["ledger"]["lost_records"] for path in series())
    assert lost == ledger_count(said, "records? lost") > 0


def test_a_signal_switches_and_old_files_go(program):
    Path("perf.data.2000010100000000").write_text("of an earlier run")
    seen = set(series())
    with recorder("--switch-output", "--switch-max-files", "2", program("named.c"),
                  "60") as process:
        for _ in range(3):
            wait_until(lambda: sample_count() > 20)
            process.send_signal(signal.SIGUSR2)
            wait_until(lambda: set(series()) - seen)
            seen |= set(series())
        process.send_signal(signal.SIGINT)
        process.communicate()
    assert len(series()) == 3 and series()[:2] == [min(seen), max(seen)]
    assert kymo(*SAMPLES, "-i", max(seen)).stdout


def test_generated_code_keeps_its_names(program):
    kymo("record", "--switch-output=0.1s", program("jitdump.c"))
    for log in Path().glob("jit-*.dump"):
        log.unlink()
    files = [folded("-i", path) for path in sampled_series()]
    named = sum(samples_in(stacks, name) for stacks in files for name in ("first", "second"))
    assert len(files) > 1 and named > 0.85 * sum(stacks.total() for stacks in files)


def test_kernel_functions_have_names_in_later_files(program):
    kymo("record", "-e", "cpu-clock", "--switch-output=0.1s", program("faults.c"), "200000")
    said = kymo("report", *series())
    if "[kernel.kallsyms]" not in said.stdout or "hidden" in said.stderr:
        pytest.skip("this user cannot sample the kernel, or see its names")
    later = max(sampled_series()[1:], key=sample_count)
    assert re.search(r"\[k\] [a-z_]{6}", kymo("report", later).stdout)
    assert re.search(r"\[k\] [a-z_]{6}", perf("report", "-i", later, "--stdio").stdout)


def test_short_programs_come_back_while_a_file_is_finished(program):
    """The draining thread opens binaries while the main thread lists them, for `make test-threads`.

    Only binaries with samples are listed, and those are open already unless they were missing. So
    each program first runs and is deleted while the recorder is stopped, and then runs again.
    They are static, since the lock of a shared libc would order the two threads.
    """
    def shell(line):
        print(line, file=process.stdin, flush=True)
        return process.stdout.readline().strip()

    def run_copy(name):
        shutil.copy(program("faults.c", "-static"), name)
        shell(f"./{name} 5; echo")

    names = [f"brief{number}" for number in range(100)]
    with start([KYMO, "record", "-e", "page-faults/period=1/u,cpu-clock:u", "-m", "4M",
                "--switch-output", "sh", "-e"], stdin=subprocess.PIPE,
               stdout=subprocess.PIPE) as process, contextlib.ExitStack() as cleanup:
        shell("echo")
        cleanup.callback(process.send_signal, signal.SIGCONT)
        process.send_signal(signal.SIGSTOP)
        os.waitpid(process.pid, os.WUNTRACED)
        for name in names:
            run_copy(name)
            os.unlink(name)

        # The main thread is slow to read this long map, just before it lists the binaries.
        jit_map = Path(shell(program("jit.c")))
        cleanup.callback(jit_map.unlink)
        with jit_map.open("a") as lines:
            lines.writelines(f"{address:x} 1 filler\n" for address in range(1, 300000))
        process.send_signal(signal.SIGCONT)
        wait_until(lambda: "jit" in kymo("report", "-s", "comm", status=None).stdout.split())

        process.send_signal(signal.SIGUSR2)
        for name in names:
            run_copy(name)
            time.sleep(0.01)
        wait_until(lambda: series() or process.poll() is not None)
        process.communicate()
    assert process.returncode == 0 and len(series()) == 2
    touches = rows("--no-children", "-s", "dso", "--symbols", "touch", *series())
    assert {row["dso"]: row["samples"] for row in touches} == dict.fromkeys(names, 10)


def test_a_child_keeps_what_it_had_from_a_parent_that_is_gone():
    need_context_switches()
    script = ("import os, time\n"
              "if os.fork(): os._exit(0)\n"
              "end = time.monotonic() + 2.8\n"
              "while time.monotonic() < end: time.sleep(0.001)\n")
    kymo("record", "-e", "cs", "-c", "1", "--call-graph", "dwarf", "--switch-output=0.4s", "sh",
         "-c", f"{PYTHON} -c '{script}' | cat")
    # The very last file may have nothing but the shell's exit.
    last = max(sampled_series()[-2:], key=lambda path: sample_count("-i", path))
    assert share(folded("-i", last), "python3", "Py_BytesMain") > 0.5
    assert "python3" in {row["comm"] for row in rows("-i", last)}


@pytest.mark.parametrize("flags, words", [
    (["--switch-output", "-o", "-"], "pipe"),
    (["--switch-output", "--overwrite"], "--overwrite"),
    (["--switch-output=10"], "30s"),
    (["--switch-output=0s"], "30s"),
    (["--switch-output", "10m"], "write --switch-output=10m"),
    (["--switch-max-files", "2"], "needs --switch-output"),
])
def test_refusals(flags, words):
    assert_one_error(kymo("record", *flags, "true", status=2), words)
    assert not list(Path().glob("perf.data*"))
