"""Sampling cycles and unwinding on arm64, and reading the result on another architecture."""

from collections import Counter

import pytest

from lab import HERE, Program
from support import TRUNCATED, kymo, ledger_count, report, rows, samples_in, share

SHARES = [
    Program("shares", "shares.c"),
    Program("shares_static", "shares.c", ["-static"]),
    Program("shares_frameless", "shares.c", ["-fomit-frame-pointer"]),
    # This CPU signs nothing, but the CFI has the operations that say where it would.
    Program("shares_signed", "shares.c", ["-mbranch-protection=standard"]),
]
NO_CFI = Program("recurse_no_cfi", "recurse.c",
                 ["-O0", "-g0", "-fno-asynchronous-unwind-tables", "-fno-unwind-tables"])
NEITHER = ["-g0", "-fomit-frame-pointer", "-fno-asynchronous-unwind-tables", "-fno-unwind-tables"]
NO_TABLES = [Program("no_tables", "without_tables.c", NEITHER),
             Program("no_tables_stripped", "without_tables.c", [*NEITHER, "-s"])]
LOOP = Program("instructions", HERE / "programs" / "instructions.c", ["-static"])
GO = [Program("go", "allocating.go"), Program("go_stripped", "allocating.go", ["-ldflags=-s -w"])]

GO_SWITCHES = "runtime.systemstack", "runtime.nanotime1", "runtime.walltime"


@pytest.fixture(scope="module")
def guest(boot):
    return boot("aarch64", "arm64.sh", [*SHARES, NO_CFI, *NO_TABLES, *GO, "recurse.c", "awkward.c",
                                        "split.c", HERE / "programs" / "interrupted.c",
                                        HERE / "programs" / "arm64_fiber.c",
                                        HERE / "programs" / "forked.c", LOOP])


def test_the_default_event_is_cycles(guest):
    said = guest.step("loop").stderr
    assert "samples of cycles at 999 Hz" in said and "no PMU" not in said
    # CPU time would be no reference: the kernel stops the PMU while it takes a sample.
    cycles = report("-i", guest.recording("loop"))["events"][0]["period"]
    assert cycles == pytest.approx(4e8, rel=0.05)  # 100 million instructions of four cycles


@pytest.mark.parametrize("name", [program.name for program in SHARES])
def test_shares_under_a_callback_a_signal_handler_and_a_thread(guest, name):
    stacks = guest.folded(name)
    assert share(stacks, "_start", "main", "compare", "sixty") == pytest.approx(0.6, abs=0.03)
    assert share(stacks, "_start", "main", "raise", "__kernel_rt_sigreturn", "handler",
                 "thirty") == pytest.approx(0.3, abs=0.03)
    assert share(stacks, "start_thread", "thread_main", "ten") == pytest.approx(0.1, abs=0.03)
    assert share(stacks, TRUNCATED) <= 0.01


@pytest.mark.parametrize("name", ["interrupted", "alternate_stack"])
def test_a_signal_handler_hangs_under_the_function_that_it_interrupted(guest, name):
    stacks = guest.folded(name)
    in_handler = share(stacks, "handler")
    assert in_handler > 0.7
    # Only the handler's stack is recorded; from another, just the saved registers are known.
    callers = ["_start", "main"] if name == "interrupted" else [TRUNCATED]
    calls = *callers, "outer", "leaf", "__kernel_rt_sigreturn", "handler"
    assert share(stacks, *calls) == in_handler


def test_a_recursion_50_kb_deep_is_complete(guest):
    stacks = guest.folded("deep")
    assert share(stacks, "_start", "main", "descend", "bottom") > 0.85
    assert all(stack.count("descend") > 500 for stack in stacks if "bottom" in stack)
    assert share(stacks, TRUNCATED) <= 0.01


def test_a_recursion_200_kb_deep_is_truncated_and_says_so(guest):
    stacks = guest.folded("too_deep")
    truncated = sum(count for stack, count in stacks.items() if TRUNCATED in stack)
    assert truncated > 0.85 * stacks.total()
    assert share(stacks, "bottom") > 0.85
    assert all(stack[1] == TRUNCATED for stack in stacks if "bottom" in stack)
    assert ledger_count(guest.step("too_deep").stderr, "stacks truncated") == truncated


def test_code_with_neither_unwind_tables_nor_frame_pointers(guest):
    stacks = guest.folded("no_tables")
    counts = [samples_in(stacks, "_start", "main", *calls, "spin") for calls in
              (["callback", "compare"], ["variable_frame"], ["large_frame"],
               ["raise_signal", "handler"])]
    assert min(counts) > 0 and sum(counts) == samples_in(stacks, "spin")
    # The kernel cannot copy a page of the stack while it is still faulting that page in.
    in_fault = samples_in(stacks, TRUNCATED, "large_frame", "do_page_fault")
    assert samples_in(stacks, TRUNCATED) - in_fault <= 0.01 * stacks.total()


def test_such_code_that_is_stripped_and_never_returns(guest):
    stacks = guest.folded("no_tables_stripped")
    own = "[no_tables_stripped]"
    in_spin = samples_in(stacks, "__libc_start_call_main", own, own, own)
    assert in_spin > 0.9 * samples_in(stacks, own)
    assert samples_in(stacks, own, own, own, own) == 0
    assert share(stacks, TRUNCATED) <= 0.01


@pytest.mark.parametrize("name", ["no_cfi", "frame_pointers"])
def test_frame_pointers(guest, name):
    stacks = guest.folded(name)
    assert share(stacks, "_start", "main", "descend", "bottom") > 0.85
    assert len({stack.count("descend") for stack in stacks if "bottom" in stack}) == 1


@pytest.mark.parametrize("place, calls, least", [
    ("vdso", ["_start", "main", "in_vdso", "__kernel_clock_gettime"], 0.5),
    ("plt", ["_start", "main", "in_plt", "getpagesize@plt"], 0.01),
    ("realigned", ["_start", "main", "realigned", "spin"], 0.9),
    ("hole", ["start_thread", "above_hole", "spin"], 0.9),
    ("coroutine", ["coroutine", "spin"], 0.9),
])
def test_awkward_places(guest, place, calls, least):
    stacks = guest.folded(place)
    assert share(stacks, *calls) >= least
    # A hole cuts stacks short until the recorder has filled it, and they share one CPU.
    assert share(stacks, TRUNCATED) <= (0.35 if place == "hole" else 0.01)


def test_a_fiber_is_complete_where_it_starts(guest):
    stacks = guest.folded("fiber")
    assert share(stacks, "in_fiber") > 0.8
    assert {stack[1] for stack in stacks if "in_fiber" in stack} == {"start_fiber"}


@pytest.mark.parametrize("name", [program.name for program in GO])
def test_go_is_complete_except_in_closures_whose_callers_vary(guest, name):
    stacks = guest.folded(name)
    marking = samples_in(stacks, "runtime.gcBgMarkWorker.func2")
    assert marking > 0 == samples_in(stacks, TRUNCATED, "runtime.gcBgMarkWorker.func2")
    assert marking == samples_in(stacks, "runtime.gcBgMarkWorker", "runtime.gcBgMarkWorker.func2")
    assert (samples_in(stacks, "runtime.callers", "runtime.callers.func1")
            == samples_in(stacks, "runtime.callers.func1") > 0)
    # In the middle of a switch there are only frame pointers, which end where the stack last grew.
    settled = Counter({stack: count for stack, count in stacks.items()
                       if not any(name.startswith(GO_SWITCHES) for name in stack)})
    assert (samples_in(settled, "runtime.main", "main.main", "main.allocate")
            == samples_in(settled, "main.allocate") > 0)
    assert samples_in(settled, TRUNCATED, "main.allocate") == 0
    truncated = sum(count for stack, count in stacks.items() if TRUNCATED in stack)
    assert truncated - ledger_count(guest.step(name).stderr, "on Go's system stack") <= (
        0.01 * stacks.total())


def test_lazy_binding_has_its_callers_once(guest):
    stacks = guest.folded("binding")
    assert (samples_in(stacks, "_start", "main", "_dl_runtime_resolve", "_dl_fixup")
            == samples_in(stacks, "main", "_dl_fixup") > 0)
    assert samples_in(stacks, "main", "main") == samples_in(stacks, TRUNCATED, "_dl_fixup") == 0


def test_a_childs_stack_is_copied_only_as_far_as_it_has_touched_it(guest):
    # A fork clears the child's access flags, and this CPU takes a fault to set one.
    assert samples_in(guest.folded("forked"), TRUNCATED, "in_child") > 0
    assert ledger_count(guest.step("forked").stderr, "at a page of the stack") > 0
    assert samples_in(guest.folded("forked_touched"), "_start", "main", "in_child") == 20


def test_the_loaders_stacks_are_complete(guest):
    stacks = guest.folded("start_up")
    assert share(stacks, "_dl_start") > 0.3
    assert share(stacks, TRUNCATED, "_dl_start") == 0


@pytest.mark.parametrize("command", ["report", "script"])
def test_a_recording_reads_the_same_on_the_host(guest, command, tmp_path):
    there = guest.step(f"travel.{command}")
    for name in "thirty", "start_thread", "__kernel_rt_sigreturn", "el0_svc":
        assert name in there.stdout
    here = kymo(command, "--no-inline", "-i", guest.recording("travel"),
                env={"HOME": str(tmp_path)})
    assert here.stdout == there.stdout
    assert here.stderr.startswith(there.stderr)
    assert not ledger_count(there.stderr, "binar(?:y|ies) missing")


@pytest.mark.parametrize("name", ["split", "counters"])
def test_counter_snapshots_give_shares_and_ipc(guest, name):
    found = {row["symbol"]: row for row in rows("--group", "-i", guest.recording(name))}
    large, small = found["three_quarters"], found["one_quarter"]
    for counter in "period:cycles", "period:instructions":
        assert large[counter] / (large[counter] + small[counter]) == pytest.approx(0.75, abs=0.005)
    assert [large["IPC"], small["IPC"]] == pytest.approx([0.25, 0.25], abs=0.001)
