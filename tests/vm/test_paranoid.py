"""An ordinary user gets what kernel.perf_event_paranoid allows, or one error with the cure."""

import pytest

from support import assert_one_error, share

SPINNING = "recurse", "_start", "main", "descend", "bottom"


@pytest.fixture(scope="module")
def guest(boot):
    return boot("x86_64", "paranoid.sh", ["recurse.c"])


def test_debians_default_refuses_everything(guest):
    assert guest.step("default_level").stdout == "3\n"
    assert_one_error(guest.step("own3", status=1), "perf_event_paranoid is 3", "needs 2 or less")


def test_root_is_not_refused(guest):
    assert share(guest.folded("root"), *SPINNING) > 0.5


@pytest.mark.parametrize("level", [2, 1, 0, -1])
def test_ones_own_processes_have_complete_stacks(guest, level):
    stacks = guest.folded(f"own{level}")
    in_bottom = share(stacks, "bottom")
    assert in_bottom * stacks.total() > 30  # of 300, on a host that may be busy
    assert share(stacks, *SPINNING) == in_bottom


def test_level_2_leaves_out_the_kernel_and_says_so(guest):
    assert "user code only" in guest.step("own2").stderr
    assert share(guest.folded("own2"), "do_syscall_64") == 0


@pytest.mark.parametrize("level", [1, 0, -1])
def test_lower_levels_show_the_kernel_by_name(guest, level):
    assert "user code only" not in guest.step(f"own{level}").stderr
    assert share(guest.folded(f"own{level}"), "dd", "do_syscall_64", "vfs_read") > 0.05


@pytest.mark.parametrize("level", [3, 2, 1])
def test_the_whole_system_is_refused_above_0(guest, level):
    assert_one_error(guest.step(f"all{level}", status=1), f"perf_event_paranoid is {level}",
                     "whole system", "needs 0 or less")


@pytest.mark.parametrize("level", [0, -1])
def test_the_whole_system_includes_roots_processes(guest, level):
    guest.step(f"all{level}")
    samples = {row["comm"]: row["samples"] for row in guest.rows(f"all{level}.report")}
    assert samples["recurse"] > 15


def test_the_doctors_commands_lift_every_limit(guest):
    before, after = ({row["check"]: row["status"] for row in guest.report(name)}
                     for name in ("doctor", "cured"))
    for check in "own_processes", "kernel_code", "kernel_symbols", "whole_system", "tracefs":
        assert (before[check], after[check]) == ("limited", "yes")
    for check in "tracepoints", "kprobes", "uprobes", "locked_memory":
        assert (before[check], after[check]) == ("unknown", "yes")
    guest.step("cured.probe")
