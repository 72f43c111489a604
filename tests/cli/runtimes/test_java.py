"""JVMs that are given no options for us. KYMO_JDK names the home of another JDK than PATH's."""

import os
import platform
import re
import shutil
import signal
import subprocess
from collections import Counter
from pathlib import Path

import pytest
from support import (KYMO, PROGRAMS, TRUNCATED, folded, kymo, need, perf, rows, run,
                     sample_count, samples_in, start, wait_until)

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="Java needs x86-64")

EXACT = ["-XX:+UnlockDiagnosticVMOptions", "-XX:+DebugNonSafepoints"]
INLINED = ["-Xbatch", "-XX:CompileCommand=quiet", "-XX:CompileCommand=inline,Work::mix"]
SHARES = {"Work.sixty": 0.6, "Work.thirty": 0.3, "Work.ten": 0.1}
ON_HEAP = "[frames on the heap]"
CALLS = ("Work.main", "Work.calls", "Work.a", "Work.b", "Work.c", "Work.d")


def tool(name):
    home = os.environ.get("KYMO_JDK")
    return Path(home, "bin", name) if home else need(name)


@pytest.fixture(scope="module")
def java(can_record, tmp_path_factory):
    """The start of a command that runs our classes."""
    classes = tmp_path_factory.mktemp("classes")
    run([tool("javac"), "-J-XX:TieredStopAtLevel=1", "-d", classes, PROGRAMS / "Work.java",
         PROGRAMS / "Mixed.java"])
    return [tool("java"), "-cp", classes]


def record(*command):
    return kymo("record", "-N", "-F", "4000", *command)


def only(stacks, *calls):
    return Counter({stack: count for stack, count in stacks.items()
                    if samples_in({stack: count}, *calls)})


def place(mark):
    lines = (PROGRAMS / "Work.java").read_text().splitlines()
    [number] = [n for n, line in enumerate(lines, 1) if line.endswith(f"// line: {mark}")]
    return f"Work.java:{number}"


def commonest_places():
    blocks = kymo("script", "-F", "ip,sym,srcline").stdout.split("\n\n")
    stacks = Counter(tuple(re.findall(r" (Work\.\w+)\n +(\S+)", block)) for block in blocks)
    return next(stack for stack, _ in stacks.most_common() if stack)


@pytest.mark.parametrize("options", [["-Xint"], [*EXACT, *INLINED]],
                         ids=["interpreted", "inlined"])
def test_methods_have_their_shares_and_lines(java, options):
    result = record(*java, *options, "Work", "turns", "500")
    stacks = only(folded(), "Work.turns")
    for method, expected in SHARES.items():
        found = samples_in(stacks, "JavaMain", "Work.main", "Work.turns", method, "Work.mix")
        assert found / stacks.total() == pytest.approx(expected, abs=0.05)
    assert commonest_places() == tuple((f"Work.{name}", place(name))
                                       for name in ("mix", "sixty", "turns", "main"))
    assert "DebugNonSafepoints" not in result.stderr
    assert "[java]" in perf("script").stdout


@pytest.mark.parametrize("options", ["-Xint", "-XX:-Inline"])
def test_half_built_frames_skip_no_caller(java, options):
    record(*java, options, "Work", "calls", "250")
    right = wrong = 0
    for stack, count in folded().items():
        ours = tuple(name for name in stack if name.startswith("Work."))
        if set(ours) & set(CALLS[1:]):
            is_right = ours == CALLS[:len(ours)] and TRUNCATED not in stack
            right, wrong = right + count * is_right, wrong + count * (not is_right)
    assert right > 500 and wrong <= right / 100
    assert samples_in(folded(), "Work.calls", "[Interpreter]") < right / 20


def test_stacks_pass_through_every_kind_of_code(java):
    record(*java, "Mixed", "60")
    stacks = only(folded(), "mixed")
    assert samples_in(stacks, "JavaMain", "Mixed.main") > 0.97 * stacks.total()
    assert samples_in(stacks, "Mixed.round", "Mixed.natives", "java.util.zip.Deflater.deflate",
                      "Java_java_util_zip_Deflater_deflateBytesBytes")
    assert samples_in(stacks, "Mixed.exceptions", *["Mixed.fail"] * 9, "JVM_FillInStackTrace")


def test_unloaded_classes_keep_their_names(java):
    record(*java, "-XX:+UseSerialGC", "Work", "copies", "8")
    pairs = {(stack[0], match[1]) for stack in folded() for name in stack
             if (match := re.match(r"Work\$(Copy\d+)\.spin", name))}
    assert len(pairs) > 4 and all(thread == copy for thread, copy in pairs)


def test_a_deoptimized_caller_keeps_its_inlined_methods(java):
    record(*java, "-Xbatch", "-XX:CompileCommand=dontinline,Work::load",
           "Work", "deoptimize", "500")
    stacks = only(folded(), "Work.turns")
    whole = samples_in(stacks, "Work.main", "Work.outer", "Work.inner", "Work.load")
    assert whole > 0.98 * stacks.total()


def test_a_child_has_its_parents_frames_until_it_calls_exec(java):
    kymo("record", "-N", "-g", "-e", "page-faults", "-c", "3", *java,
         "-Djdk.lang.Process.launchMechanism=FORK", "Work", "spawn", "30")
    stacks = only(folded(), "Java_java_lang_ProcessImpl_forkAndExec")
    assert samples_in(stacks, "Work.main", "java.lang.ProcessBuilder.start") == stacks.total()
    assert len({row["pid"] for row in rows("-s", "pid,symbol") if row["symbol"] == "Work.main"}) > 1


def test_frames_that_a_virtual_thread_left_on_the_heap_are_marked(java):
    if int(re.search(r"\d+", run([tool("java"), "--version"]).stdout)[0]) < 21:
        pytest.skip("this JDK has no virtual threads")
    result = record(*java, "-XX:-Inline", "-Xbatch", "Work", "virtual", "1000")
    stacks = only(folded(), "Work.resume", "Work.turns")
    whole = samples_in(stacks, "java.lang.VirtualThread.run", *["Work.resume"] * 21)
    marked = samples_in(stacks, "jdk.internal.vm.Continuation.run", ON_HEAP, "Work.resume")
    assert marked and whole + marked > 0.98 * stacks.total() and ON_HEAP in result.stderr


def test_top_names_compiled_methods_without_stacks(java):
    result = kymo("top", "--format", "json", "-E", "50", *java, "-Xbatch", "Work", "turns", "400")
    assert '"Work.mix"' in result.stdout or '"Work.sixty"' in result.stdout


def test_a_jvm_in_a_container(java):
    """It has its own pids, and its JDK is at a path that exists only there."""
    unshare = [need("unshare"), "--pid", "--fork", "--mount-proc"]
    if run([*unshare, "true"], status=None).returncode:
        pytest.skip("namespaces cannot be made here")
    Path("jdk").mkdir()
    # The program waits for the recorder, which it can see only through a descriptor.
    record("sh", "-c", 'exec "$0" "$@" 9</proc/$PPID/task', *unshare,
           "sh", "-c", 'mount --bind "$0" jdk && exec jdk/bin/java "$@"',
           Path(shutil.which(java[0])).resolve().parents[1], *java[1:],
           "-Drecorder.tasks=/proc/self/fd/9", "Work", "turns", "200")
    stacks = only(folded(), "Work.turns")
    assert samples_in(stacks, "JavaMain", "Work.main") > max(100, 0.98 * stacks.total())


def test_a_running_jvm_that_is_killed(java):
    notices, advice = Path("notices"), " ".join(EXACT)
    with start([*java, *INLINED, "Work", "turns", "100000"], stdout=subprocess.PIPE) as jvm:
        try:
            jvm.stdout.readline()
            with notices.open("w") as file:
                recorder = start([KYMO, "record", "-N", "-p", jvm.pid], stderr=file)
            # The advice comes only once the JVM has got round to inlining.
            wait_until(lambda: advice in notices.read_text() and sample_count() > 500)
        finally:
            jvm.send_signal(signal.SIGKILL)
    assert recorder.wait() == 0 and notices.read_text().count(advice) == 1
    stacks = only(folded(), "Work.turns")
    assert samples_in(stacks, "JavaMain", "Work.main") > max(200, 0.98 * stacks.total())


def test_a_library_that_only_has_the_name_gets_a_notice(can_record, program):
    Path("libjvm.so").write_bytes(program("small_library.c", "-shared", "-fPIC").read_bytes())
    notices = Path("notices")
    with notices.open("w") as file:
        recorder = start([KYMO, "record", "env", "LD_PRELOAD=./libjvm.so", need("node"),
                          PROGRAMS / "turns.js", "1e9"], stderr=file)
    try:
        wait_until(lambda: re.search("Java methods are not shown: .*libjvm.so is not HotSpot's",
                                     notices.read_text()))
    finally:
        recorder.terminate()
        recorder.wait()
