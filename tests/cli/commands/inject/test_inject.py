"""inject, against known answers and Debian's perf."""

import re
import shutil
import struct
import subprocess
from collections import Counter
from pathlib import Path

import pytest

import perfdata
import tracepoints
from support import (KYMO, PROGRAMS, assert_one_error, corpus, kymo, ledger_count, need, perf, run,
                     sample_count, samples_by, start)


def script(path, tool=kymo, *flags):
    return tool("script", "-i", path, *flags).stdout


def build_ids(path):
    return set(perf("buildid-list", "-i", path).stdout.splitlines())


@pytest.mark.parametrize("name", ["plain-6.16", "zstd-arm64-6.5", "pipe-aligned-6.12", "lbr-4.14",
                                  "tp-user-events-pipe-6.6", "group-desc-4.14", "pt-pipe-4.14"])
def test_a_copy_has_the_same_samples_as_a_file_and_as_a_pipe(name):
    original = corpus() / f"{name}.data"
    piped = kymo("inject", "-i", original, text=False).stdout
    kymo("inject", "-o", "copy.data", input=piped, text=False)
    assert script("copy.data", kymo, "--no-itrace") == script(original, kymo, "--no-itrace")
    if name.startswith("pt"):
        assert (kymo("aux", "list", "-i", "copy.data").stdout
                == kymo("aux", "list", "-i", original).stdout)


def test_a_copy_keeps_the_sections_that_kymo_does_not_use():
    def header(path):
        lines = perf("report", "--header-only", "-I", "-i", path).stdout.splitlines()
        return [line for line in lines if re.match(r"# (sibling|CPU|node|pmu| +L\d|memory)", line)]

    kymo("inject", "-i", corpus() / "group-desc-4.14.data", "-o", "copy.data")
    assert header("copy.data") == header(corpus() / "group-desc-4.14.data") != []


def test_names_survive_a_flowing_pipe(can_record, program):
    # Lazy binding would run the head of the PLT, which has no name to keep.
    Path("gone").write_bytes(program("shares.c", "-Wl,-z,now").read_bytes())
    Path("gone").chmod(0o700)
    piped = kymo("record", "-N", "-o", "-", "./gone", "0.1", text=False).stdout
    kymo("inject", "-o", "perf.data", input=piped, text=False)
    Path("gone").unlink()
    assert "gone@" not in kymo("report").stdout and "[unknown]" not in samples_by("symbol")


def test_a_copy_of_a_cut_recording_says_so(shares_recording):
    whole = shares_recording.read_bytes()
    offset, size = struct.unpack_from("QQ", whole, 40)
    Path("cut.data").write_bytes(whole[:offset + size // 2])
    kymo("inject", "-i", "cut.data", "-o", "once.data")
    kymo("inject", "-i", "once.data", "-o", "twice.data")
    assert sample_count("-i", "twice.data") == sample_count("-i", "cut.data") > 0
    assert ledger_count(kymo("report", "-i", "twice.data").stderr, "recording") == 1


def test_build_ids_are_those_that_perf_finds(can_record, program):
    # perf lists the vDSO even if it has no samples, so this program spends its time there.
    perf("record", "-B", "-g", "-e", "cpu-clock", "-o", "bare.data", program("awkward.c"), "vdso")
    kymo("inject", "-b", "-i", "bare.data", "-o", "ours.data")
    perf("inject", "-b", "-i", "bare.data", "-o", "theirs.data")
    kymo("inject", "--buildid-all", "-i", "bare.data", "-o", "all.data")
    assert build_ids("theirs.data") <= build_ids("ours.data") <= build_ids("all.data")
    assert any(line.endswith("/awkward") for line in build_ids("ours.data"))
    assert any("/ld-" in line for line in build_ids("all.data"))


def test_a_pipe_has_a_build_id_before_a_mapping_that_is_sampled_much_later(program):
    gone = Path(shutil.copy(program("shares.c"), "gone")).resolve()
    [main] = re.findall(r"(\w+) T main\n", run(["nm", gone]).stdout)
    base = 0x10000000
    recording = perfdata.Recording()
    recording.mmap(1, base, 0x10000, str(gone))
    for _ in range(100):
        for _ in range(500):
            recording.sample(2, [0x1000])
        recording.add(perfdata.FINISHED_ROUND)
    recording.sample(1, [base + int(main, 16)])
    piped = kymo("inject", "-b", input=recording.as_pipe(), text=False).stdout
    gone.unlink()
    named = kymo("script", "-i", "-", "-G", "-F", "ip,sym", input=piped, text=False).stdout
    assert named.split()[-1] == b"main"


def test_build_ids_in_a_pipe_find_a_binary_that_has_gone(can_record, program):
    Path("gone").write_bytes(program("shares.c").read_bytes())
    Path("gone").chmod(0o700)
    piped = perf("record", "-e", "cpu-clock", "-o", "-", "./gone", "0.1", text=False).stdout
    piped = kymo("inject", "-b", input=piped, text=False).stdout
    expected = kymo("script", "-i", "-", "-F", "ip,sym", input=piped, text=False).stdout
    Path("gone").unlink()
    assert kymo("script", "-i", "-", "-F", "ip,sym", input=piped, text=False).stdout == expected
    hottest = Counter(expected.split()[1::2]).most_common(1)[0][0]
    assert hottest in perf("report", "-i", "-", "--stdio", input=piped, text=False).stdout


def generated(path, tool):
    return Counter(re.findall(r" (first|second) \(.*/jitted-\d+-\d+\.so\)",
                              script(path, tool, "-G", "-F", "ip,sym,dso")))


@pytest.mark.parametrize("recorder", [kymo, perf])
def test_perf_names_generated_code_as_kymo_does(can_record, program, recorder):
    recorder("record", "-o", "perf.data", "-k", "mono", "-e", "cpu-clock", program("jitdump.c"))
    counts = samples_by("symbol")
    kymo("inject", "-j", "-i", "perf.data", "-o", "jit.data")
    expected = {"first": counts["first"], "second": counts["second"]}
    assert generated("jit.data", perf) == generated("jit.data", kymo) == expected


def test_a_jitdump_is_read_after_the_pipe_has_ended(can_record, program):
    with start([KYMO, "record", "-q", "-o", "-", program("jitdump.c")],
               stdout=subprocess.PIPE) as recorder:
        kymo("inject", "--jit", "-o", "jit.data", stdin=recorder.stdout)
    assert set(generated("jit.data", kymo)) == {"first", "second"}


def test_a_missing_jitdump_is_reported_and_its_carried_names_stay(can_record, program):
    kymo("record", program("jitdump.c"))
    next(Path().glob("jit-*.dump")).unlink()
    said = kymo("inject", "-ji", "perf.data", "-o", "jit.data").stderr
    assert "1 of 1 jitdumps are missing" in said
    assert script("jit.data") == script("perf.data")


def test_source_lines_of_generated_code(can_record):
    kymo("record", need("node"), "--perf-prof", PROGRAMS / "work.js")
    kymo("inject", "--jit", "-i", "perf.data", "-o", "jit.data")
    listed = script("jit.data", kymo, "-G", "-F", "ip,sym,srcline")
    assert set(re.findall(r"JS:.fibonacci .*\n  (.*)", listed)) == {"work.js:4", "work.js:5"}


def sleeps(functions):
    """Thread 1 sleeps for 500 ns in one place and 70 in another; 3 was never seen to."""
    formats = {"sched_switch": ["prev_pid"], "sched_stat_sleep": ["pid", "delay"],
               "sched_process_exit": ["pid"]}
    recording = perfdata.Recording([
        perfdata.Event(f"sched:{name}", perfdata.USUAL_FIELDS | perfdata.RAW, type=2, config=number)
        for number, name in enumerate(formats, 1)])
    tracepoints.describe(recording, "sched", formats)
    functions.start(recording)
    for event, tid, stack, fields in [
            (0, 1, "main;read", [1]), (0, 2, "main;poll", [2]), (1, 9, "waker", [1, 500]),
            (0, 1, "main;write", [1]), (1, 9, "waker", [2, 6000]), (1, 9, "waker", [1, 70]),
            (2, 2, "exit", [2]), (1, 9, "waker", [2, 1]), (1, 9, "waker", [3, 1])]:
        recording.sample(functions.pid, functions.chain(stack), tid=tid, event=event,
                         period=fields[1] if event == 1 else 1,
                         raw=tracepoints.raw(recording, *fields))
    return recording.write()


def test_a_sleep_has_the_stack_of_its_switch(functions):
    said = kymo("inject", "-s", "-i", sleeps(functions), "-o", "ours.data").stderr
    assert "2 of 5 sleeps are left out" in said
    fields = ["-G", "-F", "tid,period,event,ip,sym"]
    found = [line.split() for line in script("ours.data", kymo, *fields).splitlines()]
    assert [(*line[:3], line[-1]) for line in found] == [
        ("1", "500", "sched:sched_switch:", "read"), ("2", "6000", "sched:sched_switch:", "poll"),
        ("1", "70", "sched:sched_switch:", "write")]


@pytest.mark.parametrize("flags, status, words", [
    (["-s"], 1, "sched:sched_stat_sleep"), (["--strip"], 2, "needs --itrace"),
    (["--itrace", "--strip"], 1, "no hardware trace")])
def test_a_refusal_leaves_no_file(functions, flags, status, words):
    recording = perfdata.Recording()
    functions.start(recording)
    assert_one_error(kymo("inject", *flags, "-i", recording.write(), "-o", "out", status=status),
                     words)
    assert not list(Path().glob("out*"))


def test_a_recording_whose_names_would_be_lost_is_refused():
    assert_one_error(kymo("inject", "-i", corpus() / "dwarf-arm64-simpleperf.data", status=1),
                     "simpleperf")


def test_the_other_byte_order_is_refused():
    assert_one_error(kymo("inject", "-i", perfdata.Recording(order=">").write(), status=1),
                     "byte order")
