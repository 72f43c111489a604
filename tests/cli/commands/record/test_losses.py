"""A recording outlives its recorder, its disk and its binaries, and owns up to what it lacks."""

import contextlib
import os
import re
import resource
import shutil
import signal
import struct
import subprocess
import sys
import time
from pathlib import Path

import pytest

import perfdata
from conditions import need_tracepoints, with_mounts
from support import (KYMO, assert_one_error, corpus, folded, kymo, ledger_count, need, on_one_cpu,
                     perf, report, run, sample_count, samples_by, share, start, wait_until)

pytestmark = pytest.mark.usefixtures("can_record")

SAMPLES = "script", "-G", "--ns", "-F", "tid,time,ip"
COMPLETE = "_start", "main", "original"
NO_ID = "-Wl,--build-id=none"


@contextlib.contextmanager
def recorder(*arguments, **options):
    """In a process group of its own, so that no workload is left behind."""
    with start([KYMO, "record", *arguments], start_new_session=True, stdin=subprocess.DEVNULL,
               stdout=subprocess.PIPE, stderr=subprocess.PIPE, **options) as process:
        try:
            yield process
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def ledger(*arguments):
    return {key: count for key, count in report(*arguments)["ledger"].items() if count}


def assert_perf_agrees(*arguments):
    ours = kymo(*SAMPLES, *arguments).stdout
    assert ours and ours == perf(*SAMPLES, *arguments).stdout


def assert_named(*arguments):
    stacks = folded(*arguments)
    assert stacks.total() > 50 and share(stacks, *COMPLETE) > 0.8


@pytest.fixture
def app(program):
    return Path(shutil.copy(program("named.c"), "app")).resolve()


@pytest.mark.parametrize("flags", [[], ["-z"]])
def test_a_killed_recorder_loses_at_most_half_a_second(app, flags):
    with recorder(*flags, "-k", "monotonic", app, "60") as process:
        wait_until(lambda: sample_count() > 600)
        time.sleep(0.13)
        killed_at = time.monotonic()
        process.kill()
    assert killed_at - float(kymo("script", "-G", "-F", "time").stdout.split()[-1][:-1]) < 0.5
    assert_named()
    assert ledger()["unfinished_recordings"] == 1

    before = kymo(*SAMPLES).stdout
    kymo("repair")
    assert kymo(*SAMPLES).stdout == before
    assert "unfinished_recordings" not in ledger()
    assert_perf_agrees()
    assert "original" in perf("report", "--stdio").stdout
    app.unlink()
    assert_named()


def test_a_recorder_killed_before_its_first_sample(app):
    with recorder("-D", "60000", app, "60") as process:
        # With no record at all, there would be nothing to repair.
        wait_until(lambda: re.search(r"TOTAL events: +[1-9]",
                                     kymo("report", "--stats", status=None).stdout))
        process.kill()
    assert ledger() == {"unfinished_recordings": 1}
    kymo("repair")
    assert ledger() == {}


def test_a_killed_recorder_leaves_its_tracepoint_formats():
    need_tracepoints()
    with recorder("-e", "sched:sched_process_exec", "sh", "-c", "/bin/true; sleep 60") as process:
        wait_until(lambda: sample_count() == 3)
        process.kill()
    assert "filename=/bin/true pid=" in kymo("script").stdout
    kymo("repair")
    assert "filename=/bin/true pid=" in perf("script").stdout


def test_repair_leaves_a_running_recording_alone(app):
    with recorder(app, "60"):
        wait_until(sample_count)
        assert_one_error(kymo("repair", status=1), "still being recorded")
        kymo("repair", "-o", "copy.data")
    assert_perf_agrees("-i", "copy.data")


def assert_saved_from_a_full_disk(result, cause, path):
    assert re.search(f"kymo: error: .*perf.data.*{cause}", result.stderr), result.stderr
    assert sample_count("-i", path) == int(re.search(r"wrote (\d+) samples", result.stderr)[1])
    assert_named("-i", path)
    kymo("repair", path)
    assert_perf_agrees("-i", path)


@pytest.mark.parametrize("flags, size", [([], "128k"), (["-z"], "16k")])
def test_a_full_disk(app, flags, size):
    Path("disk").mkdir()
    script = f'mount -t tmpfs -o size={size} none disk; trap "cp disk/perf.data ." EXIT; "$0" "$@"'
    result = run(with_mounts(script, KYMO, "record", *flags, "-F", "2000", "-o", "disk/perf.data",
                             app, "20"), status=1)
    assert_saved_from_a_full_disk(result, "No space left on device", "perf.data")


def test_a_file_size_limit(app):
    result = kymo("record", app, "20", status=1,
                  preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (60000, 60000)))
    assert_saved_from_a_full_disk(result, "File too large", "perf.data")


def test_a_disk_that_is_full_already_costs_no_recording():
    Path("disk").mkdir()
    script = ('mount -t tmpfs -o size=4k none disk; echo old >disk/perf.data; '
              'trap "cp -r disk after" EXIT; "$0" "$@"')
    result = run(with_mounts(script, KYMO, "record", "-o", "disk/perf.data", "true"), status=1)
    assert_one_error(result, "No space left on device")
    assert {path.name: path.read_text() for path in Path("after").iterdir()} == {
        "perf.data": "old\n"}


@pytest.mark.parametrize("tool, output", [(kymo, "whole"), (kymo, "-"), (perf, "whole")])
def test_a_cut_file_gives_what_it_holds(app, tool, output):
    # perf writes one CPU's records after another's, so a cut could take the first mappings.
    piped = tool("record", "-F", "2000", "-o", output, app, "0.4", text=False,
                 preexec_fn=on_one_cpu).stdout
    data = piped if output == "-" else Path(output).read_bytes()
    Path("whole").write_bytes(data)
    # After its records, perf's file describes any BPF programs on the machine, at any length.
    end = len(data) if output == "-" else sum(struct.unpack_from("QQ", data, 40))
    Path("perf.data").write_bytes(data[:end * 2 // 3 | 1])
    whole, cut = kymo(*SAMPLES, "-i", "whole").stdout.splitlines(), kymo(*SAMPLES)
    assert len(whole) / 3 < len(cut.stdout.splitlines()) < len(whole)
    assert set(cut.stdout.splitlines()) < set(whole)
    assert "1 recording is cut off" in cut.stderr
    assert samples_by("symbol").most_common(1)[0][0] == "original"
    kymo("repair")
    assert "cut_recordings" not in ledger()
    assert perf(*SAMPLES).stdout == cut.stdout


def test_mistyped_commands_destroy_nothing():
    kymo("record", "true")
    kymo("record", "true")
    Path("plain").touch()
    before = {path: path.read_bytes() for path in Path().glob("p*")}
    for mistake in ["no-such-command"], ["./plain"], ["-e", "cycels", "true"], ["-p", "4194305"]:
        assert kymo("record", *mistake, status=None).returncode
    assert {path: path.read_bytes() for path in Path().glob("p*")} == before
    kymo("record", "true")
    assert Path("perf.data.old").read_bytes() == before[Path("perf.data")]


@pytest.fixture(params=["file", "compressed", "pipe", "compressed pipe"])
def record_portably(request):
    """Into perf.data, leaving nothing in the store. Returns what the workload printed."""
    def record(*command):
        flags = ["-N", *["-z"] * ("compressed" in request.param)]
        if "pipe" not in request.param:
            return kymo("record", *flags, *command).stdout
        result = kymo("record", *flags, "-o", "-", *command, text=False)
        Path("perf.data").write_bytes(result.stdout)
        return result.stderr.decode()

    return record


def test_names_travel_with_the_recording(app, record_portably):
    record_portably(app)
    before = folded("--no-inline")
    app.unlink()
    Path("empty").mkdir()
    assert folded("--no-inline", "--symfs", "empty") == before
    assert_named("--symfs", "empty")
    assert_perf_agrees()


def test_a_damaged_end_of_a_pipe_costs_only_its_names(app):
    data = kymo("record", "-o", "-", app, text=False).stdout
    for size in 8, len(data) // 2, 1 << 60:
        Path("perf.data").write_bytes(data[:-16] + size.to_bytes(8, sys.byteorder) + data[-8:])
        assert ledger()["damaged_sections"] == 1
    assert_named()


def test_generated_code_keeps_its_names(program, record_portably):
    os.unlink(re.search(r"/tmp/perf-\d+\.map", record_portably(program("jit.c")))[0])
    assert samples_by("symbol")["generated"] > 0.7 * sample_count()
    assert "missing_jit_maps" not in ledger()


def test_the_kernel_keeps_its_names(program, record_portably):
    record_portably(program("faults.c"), "100000")
    before = folded()
    if not share(before, "handle_mm_fault"):
        pytest.skip("this user sees no kernel symbols")
    hidden = run(with_mounts('mount --bind /dev/null /proc/kallsyms; exec "$0" "$@"',
                             KYMO, "export", "-f", "folded"))
    assert hidden.stdout == kymo("export", "-f", "folded").stdout


@pytest.mark.parametrize("flags", [[], [NO_ID]])
@pytest.mark.parametrize("change, loss", [
    ("rm app", "missing_binaries"),
    ("cp other new; mv new app", "changed_binaries"),
    ("cp other app", "changed_binaries"),
])
def test_a_binary_that_changes_during_the_recording(program, flags, change, loss):
    shutil.copy(program("named.c", *flags), "app")
    shutil.copy(program("named.c", "-DNAME=impostor", *flags), "other")
    kymo("record", "-N", "sh", "-ec", f"./app 0.4; {change}")
    assert_named()
    assert "impostor" not in kymo("script").stdout
    assert ledger()[loss] == 1


@pytest.mark.parametrize("flags", [[], [NO_ID]])
@pytest.mark.parametrize("install", ["mv other app", "rm app; cp other app"])
def test_two_builds_at_one_path_each_keep_their_names(program, flags, install):
    shutil.copy(program("named.c", *flags), "app")
    shutil.copy(program("named.c", "-DNAME=successor", *flags), "other")
    kymo("record", "-N", "sh", "-ec", f"./app 0.4; {install}; ./app 0.2")
    stacks = folded()
    assert share(stacks, "original") == pytest.approx(2 / 3, abs=0.1)
    assert share(stacks, "successor") == pytest.approx(1 / 3, abs=0.1)


@pytest.mark.parametrize("flags", [[], [NO_ID]])
def test_a_build_written_over_another_never_gets_its_names(program, flags):
    shutil.copy(program("named.c", *flags), "app")
    shutil.copy(program("named.c", "-DNAME=successor", *flags), "other")
    result = kymo("record", "-N", "sh", "-ec", "./app 0.3; cp other app; ./app 0.3")
    samples = samples_by("symbol")
    assert max(samples["original"], samples["successor"]) < 0.6 * sample_count()
    if flags:  # nothing in the kernel's records tells the two apart
        assert "1 binary changed" in result.stderr
    else:
        assert min(samples["original"], samples["successor"]) > 0.4 * sample_count()


def test_a_binary_overwritten_at_once_never_lends_its_names(program, app):
    shutil.copy(program("named.c", "-DNAME=impostor"), "other")
    result = kymo("record", "sh", "-ec", "./app 0.01; cp other app")
    assert "impostor" not in kymo("script").stdout
    assert samples_by("symbol")["original"] or "binary changed" in result.stderr


def test_a_binary_deleted_before_the_recording(app):
    with start([app, "60"], stdout=subprocess.PIPE) as process:
        try:
            process.stdout.readline()
            app.unlink()
            with recorder("-N", "-p", process.pid) as attached:
                wait_until(lambda: sample_count() > 100)
                attached.send_signal(signal.SIGINT)
                said = attached.communicate()[1]
            assert attached.returncode == 0, said
        finally:
            process.kill()
    assert_named()


@pytest.mark.parametrize("flags", [[], [NO_ID]])
def test_a_binary_in_another_mount_namespace(program, flags):
    Path("box").mkdir()
    shutil.copy(program("named.c", "-DNAME=impostor", *flags), "box/app")
    kymo("record", "-N", *with_mounts('mount -t tmpfs none box; cp "$0" box/app; box/app 0.3',
                                      program("named.c", *flags)))
    assert_named()
    assert "impostor" not in kymo("script").stdout


def test_the_children_of_make_keep_their_stacks(app):
    Path("Makefile").write_text(
        "all: $(shell seq 30)\n$(shell seq 30):\n\tcp app $@; ./$@ 0.01; rm $@\n")
    # The recorder must see each child while it lives, so they wait for the same CPU.
    kymo("record", "-N", need("make"), "-j2", preexec_fn=on_one_cpu)
    stacks = folded()
    children = type(stacks)({stack: count for stack, count in stacks.items() if stack[0].isdigit()})
    assert len({stack[0] for stack in children}) > 25
    assert share(children, *COMPLETE) > 0.8


def test_the_wrong_file_is_never_used_for_perfs_recording(program, app):
    perf("record", "-N", "-o", "perf.data", app)
    shutil.copy(program("named.c", "-DNAME=impostor"), app)
    result = kymo("script")
    assert "impostor" not in result.stdout
    assert "1 binary changed" in result.stderr and str(app) in result.stderr
    moved = Path("root" + str(app))
    moved.parent.mkdir(parents=True)
    shutil.copy(program("named.c"), moved)
    assert samples_by("symbol", "--symfs", "root").most_common(1)[0][0] == "original"


@pytest.fixture
def lossy(functions):
    recording = functions.start(perfdata.Recording())
    pid, event = functions.pid, recording.events[0].id
    recording.add_stamped(perfdata.LOST, recording.words([event, 12]), pid)
    recording.add_stamped(perfdata.LOST_SAMPLES, recording.words([5]), pid)
    for kind in [perfdata.THROTTLE, perfdata.UNTHROTTLE] * 2:
        recording.add_stamped(kind, recording.words([recording.time, event, event]), pid)
    for _ in range(3):
        functions.add(recording, {"main": 1}).add(perfdata.FINISHED_ROUND)
    functions.add(recording, {"main": 1}, time=10**9 + 2500).write()


@pytest.mark.parametrize("command", [
    "report", "report --stats", "report --format csv", "report --header", "script", "script -D",
    "export -f folded", "export -o flame.svg", "evlist", "buildid-list", "buildid-list -H",
    "repair"])
def test_every_reader_prints_the_ledger(lossy, command):
    stderr = kymo(*command.split()).stderr
    nouns = "records lost", "samples lost", "times throttled"
    assert [ledger_count(stderr, noun) for noun in nouns] == [12, 5, 2]


@pytest.mark.parametrize("had_room, cause", [
    ([True, True], "the kernel dropped them although the rings had room; take fewer samples"),
    ([True, False], "a ring was full")])
def test_a_full_ring_is_blamed_only_if_there_was_one(functions, had_room, cause):
    with_lost_count = perfdata.Event(read_format=1 << 4)
    recording = functions.start(perfdata.Recording([with_lost_count]))
    for flag in had_room:
        recording.add_stamped(perfdata.LOST_SAMPLES, recording.words([6]), functions.pid,
                              misc=flag << 12, time=0)
    functions.add(recording, {"main": 1}).write()
    assert f"12 records lost: {cause}" in kymo("report").stderr
    assert f"24 records lost: {cause}" in kymo("report", "perf.data", "perf.data").stderr


@pytest.mark.parametrize("samples", [{"main": 3}, {}])
def test_the_statistics_give_an_events_lost_samples_as_perf_does(functions, samples):
    recording = functions.start(perfdata.Recording())
    for lost in 5, 6:
        recording.add_stamped(perfdata.LOST_SAMPLES, recording.words([lost]), functions.pid)
    functions.add(recording, samples).write()
    ours = kymo("report", "--stats").stdout
    assert ours.endswith("LOST_SAMPLES events:         11\n")
    assert ours == perf("report", "--stats").stdout


def test_rings_that_hold_a_whole_recording_are_not_blamed(program):
    """Some kernels drop samples at this rate, whatever room they have."""
    result = kymo("record", "-e", "cpu-clock", "-F", 50000, "-m", "8M", program("shares.c"), 0.2)
    assert "a ring was full" not in result.stderr + kymo("report").stderr


def test_json_carries_the_ledger(lossy):
    assert ledger() == {"lost_records": 12, "lost_samples": 5, "throttled": 2, "late_records": 1}
    assert ledger("--stats")["lost_records"] == 12


def test_the_recorder_and_the_readers_agree_on_the_ledger(program):
    result = kymo("record", "-q", program("recurse.c"), "200", "0.1")
    assert ledger_count(result.stderr, "stacks truncated") == ledger()["truncated_stacks"] > 50


def test_a_binary_without_an_id_that_is_newer_than_perfs_recording_is_not_used(program):
    shutil.copy(program("shares.c", "-Wl,--build-id=none"), "app")
    perf("record", "-o", "perf.data", "./app", "0.1")
    assert "sixty" in kymo("report").stdout
    shutil.copy(program("recurse.c", "-Wl,--build-id=none"), "app")
    assert "1 binary changed" in kymo("report").stderr


def test_an_unnamed_kernel_at_another_address_is_not_ours():
    result = kymo("report", "-i", corpus() / "pipe-eventtype-3.8.data", "-d", "[kernel.kallsyms]")
    assert set(re.findall(r"\[k\] (..)", result.stdout)) == {"0x"}


def test_jit_code_in_a_container_has_names():
    script = f"mount -t tmpfs none /tmp; exec {need('node')} --perf-basic-prof -"
    if run(["unshare", "-pfm", "true"], status=None).returncode:
        pytest.skip("this user may not make namespaces")
    said = kymo("record", "unshare", "-pfm", "sh", "-c", script,
                input="function hot() { for (let i = 0; i < 1e9; i++); } "
                      "process.chdir('/'); hot();").stderr
    assert "map missing" not in said and "JS:hot" in kymo("report").stdout
