"""With no flags, stacks reach their roots; those that do not say so."""

import os
import platform
import re
from pathlib import Path

import pytest

from support import (PROGRAMS, PYTHON, TRUNCATED, folded, kymo, ledger_count, need, rows,
                     sample_count, samples_in, share, user_stacks)

pytestmark = pytest.mark.usefixtures("can_record")
only_x86_64 = pytest.mark.skipif(platform.machine() != "x86_64", reason="it has x86-64 assembly")

# The outermost frame is the entry point of the program or of ld.so, or starts a thread. A stripped
# program has no name for its entry point, but that calls libc's.
ROOTS = {"_start", "_dl_start_user", "clone", "clone3", "__clone", "__clone3", "thread_start"}


def share_rooted():
    stacks = user_stacks()
    assert len(stacks) > 200
    rooted = [stack for stack in stacks if stack[-1].symbol in ROOTS
              or (len(stack) > 1 and stack[-2].symbol.startswith("__libc_start_main"))]
    return len(rooted) / len(stacks)


def test_python():
    kymo("record", PYTHON, PROGRAMS / "work.py", "1.5")
    assert share_rooted() >= 0.99
    assert os.path.getsize("perf.data") / sample_count() <= 420


def test_sqlite():
    kymo("record", need("sqlite3"), ":memory:", f".read {PROGRAMS / 'index.sql'}")
    assert share_rooted() >= 0.99


@pytest.mark.parametrize("flags", [(), ("-static",)])
def test_optimised_cpp(program, flags):
    kymo("record", program("containers.cpp", *flags))
    assert share_rooted() >= 0.99
    assert any(re.fullmatch(r"shop::Index<.*>::sort_all", row["symbol"]) for row in rows())


def test_node():
    kymo("record", need("node"), "--perf-basic-prof", PROGRAMS / "work.js")
    try:
        assert share_rooted() >= 0.95
        assert any("fibonacci" in row["symbol"] and row["self"] > 5 for row in rows())
    finally:
        for row in rows("-s", "pid"):
            Path(f"/tmp/perf-{row['pid']}.map").unlink(missing_ok=True)


def test_a_frameless_go_function_keeps_its_caller(program):
    kymo("record", program("spin.go"))
    # The leaf has no frame, so frame pointers alone would skip its caller.
    assert share(folded(), "runtime.main", "main.main", "main.outer", "main.inner") > 0.9


def test_a_recursion_50_kb_deep_is_complete(program):
    kymo("record", program("recurse.c"), "50", "1")
    assert share_rooted() >= 0.99
    assert max(map(len, user_stacks())) > 500


def test_a_recursion_200_kb_deep_is_truncated_and_says_so(program):
    recorded = kymo("record", program("recurse.c"), "200")
    stacks = folded()
    truncated = sum(count for stack, count in stacks.items() if TRUNCATED in stack)
    assert truncated > 0.95 * stacks.total()
    assert {stack[1] for stack in stacks if "bottom" in stack} == {TRUNCATED}
    assert ledger_count(recorded.stderr, "stacks truncated") == truncated
    for command in ["report"], ["report", "--no-children"], ["report", "--stats"], ["script", "-G"]:
        assert ledger_count(kymo(*command).stderr, "stacks truncated") == truncated


def test_shares_under_a_callback_a_signal_handler_and_a_thread(shares_recording):
    stacks = folded("-i", shares_recording)
    assert share(stacks, "_start", "main", "compare", "sixty") == pytest.approx(0.6, abs=0.03)
    assert share(stacks, "_start", "main", "handler", "thirty") == pytest.approx(0.3, abs=0.03)
    assert share(stacks, "thread_main", "ten") == pytest.approx(0.1, abs=0.03)
    # The kernel's own share is left out: it grows each time the program is preempted.
    own = {row["symbol"]: row["self"] for row in rows("-i", shares_recording)
           if row["dso"] == "shares"}
    parts = [own[name] / sum(own.values()) for name in ("sixty", "thirty", "ten")]
    assert parts == pytest.approx([0.6, 0.3, 0.1], abs=0.03)


@pytest.mark.parametrize("case, calls, least", [
    ("vdso", ["_start", "main", "in_vdso"], 0.95),
    pytest.param("plt-loop", ["_start", "main", "around_plt", "getpagesize@plt"], 0.95,
                 marks=only_x86_64),
    ("realigned", ["_start", "main", "realigned", "spin"], 0.95),
    ("hole", ["start_thread", "above_hole", "spin"], 0.8),
    ("coroutine", ["coroutine", "spin"], 0.95),
    pytest.param("bare", ["_start", "main", "in_bare_leaf", "bare_loop"], 0.9, marks=only_x86_64),
    pytest.param("jit", ["_start", "under_jit", "generated function", "spin"], 0.95,
                 marks=only_x86_64),
    pytest.param("stale", ["_start", "after_runtime", "caller", "leaf"], 0.9, marks=only_x86_64),
])
def test_awkward_places(program, case, calls, least):
    jit_map = kymo("record", program("awkward.c"), case).stdout.strip()
    stacks = folded()
    if jit_map:
        os.unlink(jit_map)
    assert share(stacks, *calls) >= least
    assert share(stacks, "runtime", "leaf") < 0.01
    assert share(stacks, TRUNCATED) <= (0.2 if case == "hole" else 0.01)


def test_code_with_frame_pointers_and_no_cfi(program):
    flags = "-O0", "-g0", "-fno-omit-frame-pointer", "-fno-asynchronous-unwind-tables"
    kymo("record", program("recurse.c", *flags), "1")
    stacks = folded()
    assert share(stacks, "_start", "main", "descend", "bottom") > 0.95
    assert len({stack.count("descend") for stack in stacks if "bottom" in stack}) == 1


def test_short_lived_children_keep_their_stacks():
    kymo("record", "-F", "4000", "sh", "-c", "for i in $(seq 400); do ls -l /usr; done")
    stacks = folded("--no-inline")
    # While a new page of the stack is being faulted in, the kernel can copy nothing of the stack.
    in_faults = sum(count for stack, count in stacks.items()
                    if stack[1:2] == (TRUNCATED,) and stack[3:4] == ("asm_exc_page_fault",))
    assert samples_in(stacks, TRUNCATED) - in_faults <= 0.01 * stacks.total()
    assert share(folded("-c", "ls"), "ls", "__libc_start_call_main") > 0.1


def test_a_smaller_copy_truncates_sooner(program):
    kymo("record", "--call-graph", "dwarf,4096", program("recurse.c"), "8")
    assert share(folded(), TRUNCATED, "descend", "bottom") > 0.95


def test_frame_pointer_chains_cut_by_the_kernel_are_marked(program):
    deep = program("recurse.c", "-O0", "-fno-omit-frame-pointer")
    assert "truncated" not in kymo("record", "--call-graph", "fp", deep, "4").stderr
    assert share(folded(), "main", "descend", "bottom") > 0.9
    assert "stacks truncated" in kymo("record", "--call-graph", "fp", deep, "50").stderr
    assert share(folded(), TRUNCATED, "descend", "bottom") > 0.9


def test_raw_stacks_are_kept_only_on_request(program):
    for flags, is_stored in ([], False), (["--keep-stacks"], True):
        kymo("record", *flags, program("recurse.c"), "1")
        assert (b"a secret on the stack" in Path("perf.data").read_bytes()) == is_stored
        assert share_rooted() >= 0.99


def test_frame_pointer_stacks_that_break_off_are_counted(program):
    for flags, breaks in (["-fomit-frame-pointer"], True), (["-O0"], False):
        kymo("record", "-e", "page-faults:u", "-c", "1", "--call-graph", "fp",
             program("faults.c", *flags), "5000")
        assert (ledger_count(kymo("report").stderr, "frame-pointer stacks broke") >= 5000) == breaks


def test_stripped_go_has_names(program):
    kymo("record", program("spin.go", "-ldflags=-s -w"))
    assert share(folded(), "runtime.main", "main.main") > 0.9
