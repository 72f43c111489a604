"""What the recorder knew reaches every reader, and a truncation comes with its own cause."""

import re
import subprocess
from pathlib import Path

import pytest

import perfdata
from support import KYMO, folded, kymo, ledger_count, perf, report, samples_in, start, wait_until

TOO_FAST = ["-e", "cpu-clock", "-F", "999999999"]
NOTICE = "that is the limit in kernel.perf_event_max_sample_rate"


@pytest.fixture(scope="module")
def noticed(can_record, tmp_path_factory):
    path = tmp_path_factory.mktemp("noticed") / "perf.data"
    assert NOTICE not in kymo("record", "-q", "-N", "-o", path, *TOO_FAST, "sleep", "0.01").stderr
    return path


@pytest.mark.parametrize("command", [
    "report", "report --stats", "report --format csv", "report --format json", "script",
    "export -f folded", "export -f jsonl", "evlist", "buildid-list"])
def test_every_reader_prints_a_notice(noticed, command):
    assert kymo(*command.split(), "-i", noticed).stderr.count(NOTICE) == 1


@pytest.mark.parametrize("command", ["report --format json", "export -f svg", "export -f html",
                                     "export -f speedscope"])
def test_results_that_travel_alone_hold_it(noticed, command):
    assert NOTICE in kymo(*command.split(), "-i", noticed).stdout


def test_merging_says_it_once_and_perf_is_not_troubled(noticed):
    assert kymo("report", noticed, noticed).stderr.count(NOTICE) == 1
    assert "sleep" in perf("script", "-i", noticed).stdout


@pytest.mark.parametrize("output", ["perf.data", "-"])
def test_it_survives_a_killed_recorder_and_a_repair(can_record, output):
    with open("perf.data" if output == "-" else "unused", "w") as stdout, start(
            [KYMO, "record", "-o", output, *TOO_FAST, "sh", "-c", "touch ready; cat"],
            stdin=subprocess.PIPE, stdout=stdout) as recorder:
        wait_until(lambda: Path("ready").exists() and Path("perf.data").exists()
                   and NOTICE in kymo("evlist", status=None).stderr)
        wait_until(lambda: kymo("script", "--show-task-events", status=None).stdout)  # a record
        recorder.kill()
    kymo("repair")
    assert kymo("report").stderr.count(NOTICE) == 1


def causes(*arguments):
    told = kymo("report", *arguments).stderr
    lines = re.findall(r"^    (\d+) (.*)", told.split("[truncated]\n")[1].split("kymo: ")[0], re.M)
    assert sum(int(count) for count, _ in lines) == ledger_count(told, "stacks? truncated")
    return [cause for _, cause in lines]


@pytest.mark.parametrize("build, flags, cause", [
    ([], [], "deeper than the copy"),
    ([], ["--keep-stacks"], "deeper than the copy"),
    (["-fno-omit-frame-pointer"], ["--call-graph", "fp"], "kernel.perf_event_max_stack"),
    (["-g0", "-fno-asynchronous-unwind-tables", "-fomit-frame-pointer"], [], "deeper than")])
def test_a_truncation_has_its_own_cause(can_record, program, build, flags, cause):
    kymo("record", *flags, program("recurse.c", *build), "200", "0.05")
    assert cause in causes()[0]


def test_a_missing_binary_is_a_cause(can_record, program):
    Path("app").write_bytes(program("shares.c").read_bytes())
    Path("app").chmod(0o755)
    kymo("record", "-N", "--keep-stacks", "./app", "0.05")
    Path("app").unlink()
    assert "binary that is missing" in causes()[0]


def test_older_recordings_give_no_cause(functions):
    recording = functions.start(perfdata.Recording())
    recording.sample(functions.pid, [0x1000, 0x7fffdead00000000])
    recording.write()
    assert "does not give" in causes()[0]


def test_lost_mappings_are_read_again(can_record, program):
    libraries = [program("swapping.c", "-shared", "-fPIC", f"-DTOUCHER=touch_{name}")
                 for name in ("first", "second")]
    with start([KYMO, "record", "-e", "page-faults:u", "-c", "1", "-m", "64",
                program("swapping.c"), *libraries],
               stdin=subprocess.PIPE, stdout=subprocess.PIPE) as recorder:
        assert recorder.stdout.readline() == "swapped\n"
        wait_until(Path("perf.data").exists)  # the recorder may have been stopped before that
        wait_until(lambda: str(libraries[1]) in kymo("script", "--show-mmap-events").stdout)
    stacks = folded()
    assert samples_in(stacks, "touch_second") in (100, 101)  # its own code may fault too
    assert not samples_in(stacks, "touch_first") and report()["ledger"]["lost_mappings"]
