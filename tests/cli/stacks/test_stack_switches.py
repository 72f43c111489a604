"""Programs that run on more than one stack: Go, and fibers."""

import re

import pytest

from support import TRUNCATED, folded, kymo, ledger_count, need_to_compile, samples_in, share

pytestmark = pytest.mark.usefixtures("can_record")


def callers_of(stacks, function):
    return {stack[stack.index(function) - 1] for stack in stacks if function in stack}


@pytest.mark.parametrize("flags", [(), ("-ldflags=-s -w",)])
def test_go_keeps_its_callers_on_the_system_stack(program, flags):
    said = kymo("record", "-v", "-e", "cpu-clock:u", "-g", program("allocating.go", *flags),
                "100000").stderr
    stacks = folded("--no-inline")
    assert share(stacks, TRUNCATED) < 0.01
    assert re.search(r"\d+ frames found by frame pointers across Go's stack switches", said)

    traced = samples_in(stacks, "runtime.callers.func1")
    assert traced == samples_in(stacks, "runtime.main", "main.main", "main.trace",
                                "runtime.callers", "runtime.callers.func1") > 0
    marked = samples_in(stacks, "runtime.gcBgMarkWorker.func2")
    assert marked == samples_in(stacks, "runtime.gcBgMarkWorker",
                                "runtime.gcBgMarkWorker.func2") > 0
    assert callers_of(stacks, "main.allocate") == {"main.main"}
    assert samples_in(stacks, "runtime.newproc", "runtime.gcDrain") == 0


def test_c_code_keeps_its_go_callers(program):
    kymo("record", program("calling_c.go"))
    assert share(folded(), "main.main", "main.work", "runtime.cgocall", "spin") > 0.8


def test_without_the_kernels_chain_go_stacks_are_marked(program):
    said = kymo("record", "--keep-stacks", program("calling_c.go")).stderr
    assert ledger_count(said, "on Go's system stack") > 0
    stacks = folded()
    assert samples_in(stacks, TRUNCATED, "spin") == samples_in(stacks, "spin") > 0


def test_a_fiber_is_complete_where_it_starts(program):
    need_to_compile("g++", "#include <boost/context/fiber.hpp>\nint main() {}", "-E")
    kymo("record", program("fiber.cpp", "-Wl,--no-as-needed", "-lboost_context"))
    stacks = folded()
    assert share(stacks, "in_fiber") > 0.8
    assert {stack[1] for stack in stacks if "in_fiber" in stack} == {"make_fcontext"}
