"""Code with neither unwind tables nor frame pointers is unwound from its instructions."""

import os
import platform
from itertools import compress
from pathlib import Path

import pytest

import hidden_tables
from support import (PROGRAMS, TRUNCATED, folded, kymo, need, parse_stacks, run, samples_in,
                     share, user_stacks)

pytestmark = pytest.mark.usefixtures("can_record")

SAMPLING = "-e", "cpu-clock:u", "-F", "5000", "-g", "-N"
NO_TABLES = "-O2", "-fomit-frame-pointer", "-fno-asynchronous-unwind-tables", "-fno-unwind-tables"
CALLS = {
    "mixed": [("_start", "main", "callback", "compare", "spin"),
              ("_start", "main", "variable_frame", "spin"),
              ("_start", "main", "large_frame", "spin"),
              ("_start", "main", "raise_signal", "raise", "handler", "spin")],
    "in_thread": [("in_thread", "spin")],
    "never_returns": [("_start", "main", "never_returns", "spin")],
}


def build_with_musl(*flags):
    run([need("musl-gcc"), *NO_TABLES, *flags, PROGRAMS / "without_tables.c", "-o", "app"])


@pytest.mark.parametrize("flags", [["-static"], []], ids=["static", "shared"])
def test_musl_with_and_without_symbols(flags):
    build_with_musl(*flags)
    named = {}
    for case, chains in CALLS.items():
        kymo("record", *SAMPLING, "--keep-stacks", "-o", case, "./app", case)
        stacks = folded("-i", case)
        assert all(share(stacks, *calls) > 0.01 for calls in chains)
        assert sum(share(stacks, *calls) for calls in chains) > 0.9
        assert share(stacks, TRUNCATED) <= 0.01
        named[case] = user_stacks("-i", case)

    hidden_tables.hide_symbols(Path("app"))
    for case, truth in named.items():
        # Now and then a sample falls in exit(), where a stripped stack may have to be marked.
        exits = [any(frame.symbol == "exit" for frame in stack) for stack in truth]
        stripped = user_stacks("-i", case)
        verdicts = hidden_tables.judge(truth, stripped)
        at_exit = hidden_tables.judge(compress(truth, exits), compress(stripped, exits))
        assert verdicts["right"] and not verdicts["wrong"]
        assert verdicts["marked"] == at_exit["marked"]


@pytest.mark.parametrize("name, amount", [("libc", 0.25), ("python3", 0.25), ("sqlite3", 1)])
def test_real_programs_give_the_stacks_that_their_tables_give(program, name, amount):
    command = hidden_tables.commands(program("libc_work.c", "-s"), amount)[name]
    need(command[0])
    truth, found = hidden_tables.stacks_with_and_without_tables(command, Path.cwd(), 2000)
    verdicts = hidden_tables.judge(truth, found)
    assert verdicts.total() > 200
    assert verdicts["right"] >= 0.95 * verdicts.total()
    assert verdicts["wrong"] < 0.005 * verdicts.total()

    # The tables really were out of sight.
    unaided = parse_stacks(kymo("script", "--no-inline", env=without_capstone()).stdout)
    assert hidden_tables.judge(truth, unaided)["right"] < 0.1 * verdicts.total()


def without_capstone():
    Path("broken").mkdir()
    for version in 4, 5, 6:
        Path(f"broken/libcapstone.so.{version}").touch()
    return {**os.environ, "LD_LIBRARY_PATH": str(Path("broken").resolve())}


def test_without_capstone_the_stacks_are_marked_and_the_cure_is_named():
    build_with_musl("-static")
    said = kymo("record", *SAMPLING, "./app", "never_returns", env=without_capstone()).stderr
    assert "neither unwind tables" in said and "capstone" in said
    assert share(folded(), TRUNCATED) > 0.9


def test_a_symbol_without_a_size_does_not_name_the_stripped_code_after_it():
    # In musl, clone() follows memset().
    run([need("musl-gcc"), *NO_TABLES, PROGRAMS / "shares.c", "-o", "app"])
    kymo("record", *SAMPLING, "./app", "0.3")
    stacks = folded()
    assert samples_in(stacks, "thread_main") > 0 == samples_in(stacks, "memset", "thread_main")


def test_capstone_is_not_loaded_for_code_that_has_tables(program):
    kymo("record", "-e", "cpu-clock:u", "-g", "--keep-stacks", program("recurse.c", "-static"), "1",
         "0.05")
    said = kymo("report", env={**os.environ, "LD_DEBUG": "files"}).stderr
    assert "libdw" in said and "capstone" not in said


@pytest.mark.skipif(platform.machine() != "x86_64", reason="it has x86-64 assembly")
def test_an_address_that_follows_no_call_is_not_taken_for_the_caller():
    Path("app.s").write_text("""
        .globl main
        main:   lea decoy + 1(%rip), %rax
                push %rax; push %rax; push %rax
                xor %ebp, %ebp
                mov $100000000, %ecx
        1:      dec %ecx
                jnz 1b
                ret
        .fill 32, 1, 0x90
        decoy:  nop
                xor %edi, %edi
                call _exit
        .section .note.GNU-stack, "", @progbits
        """)
    run([need("gcc"), "app.s", "-o", "app"])
    kymo("record", *SAMPLING, "./app")
    stacks = folded()
    assert share(stacks, "main") > 0.9
    assert share(stacks, "decoy", "main") == 0
