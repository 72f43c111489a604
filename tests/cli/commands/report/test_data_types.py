"""The sort keys type and typeoff."""

from pathlib import Path

import pytest
from memory_samples import CONTENDED, Accesses
from support import PROGRAMS, kymo, need, run, samples_by

MEMBERS = {
    ("counters", 40): "struct counter +0x8 (misses)",
    ("work", 0): "struct queue +0 (inherited)",
    ("work", 10): "struct queue +0xa (lock)",
    ("work", 12): "struct queue +0xc (low)",
    ("work", 13): "struct queue +0xd (high)",
    ("work", 24): "struct queue +0x18 (stats.depth[1][2])",
    ("work", 28): "struct queue +0x1c (no field)",
    ("work", 32): "struct queue +0x20 (as_number)",
    ("total", 0): "long int +0 (no field)",
    ("named", 0): "struct counter +0 (hits)",
    ("local", 9): "struct counter +0x9 (misses)",
    ("total", 2**40): "(unknown)",
}


@pytest.mark.parametrize("flags", [(), ("-gdwarf-4",), ("-gsplit-dwarf",)])
def test_members_are_named(program, flags):
    recording = Accesses(program("sharing.cpp", "-no-pie", *flags))
    for count, (variable, offset) in enumerate(MEMBERS, 1):
        recording.access(10, recording.at[variable] + offset, CONTENDED, count)
    recording.write()
    assert samples_by("typeoff", "--mem-mode") == {
        name: count for count, name in enumerate(MEMBERS.values(), 1)}
    assert samples_by("type", "--mem-mode")["struct counter"] == 1 + 10 + 11


AWKWARD = {
    ("sent", 8): "struct net::entry +0x8 (out)",
    ("stored", 0): "struct disk::entry +0 (sector)",
    ("part", 4): "struct disk::entry::part +0x4 (high)",
    ("bases", 0): "struct mixed +0 (in)",
    ("tight", 0): "struct packed +0 (something)",
    ("open_ended", 12): "struct flexible +0xc (items[2])",
    ("declared", 24 + 16): "struct net::keyed +0x10 (second)",
    ("outer", 8 + 24 + 8): "struct owner +0x28 (parts[1].first)",
    ("nameless", 4): "struct {...} nameless +0x4 (right)",
    ("hidden", 0): "struct net::entry +0 (in)",
}


def awkward_accesses(program, flags, other_flags):
    run([need("g++"), "-c", "-g", "-DELSEWHERE", *other_flags, PROGRAMS / "variables.cpp", "-o",
         "other.o"])
    recording = Accesses(program("variables.cpp", "-no-pie", *flags, Path("other.o").resolve()))
    for count, (variable, offset) in enumerate(AWKWARD, 1):
        recording.access(10, recording.at[variable] + offset, CONTENDED, count)
    recording.write()
    return samples_by("typeoff", "--mem-mode")


@pytest.mark.parametrize("flags", [(), ("-fdebug-types-section",)])
def test_awkward_types(program, flags):
    assert awkward_accesses(program, flags, flags) == {
        name: count for count, name in enumerate(AWKWARD.values(), 1)}


def test_a_class_that_no_unit_defines(program):
    found = awkward_accesses(program, (), ["-g0"])
    assert found["struct net::keyed[] +0x28 (no field)"] == 7
    assert found["struct owner +0x28 (parts)"] == 8


def test_a_mapped_file_of_data_is_no_missing_binary(program):
    Path("table").write_text("no code")
    recording = Accesses(program("sharing.cpp", "-no-pie"))
    recording.map_data(10, 0x7000000, 1, path=str(Path("table").resolve()))
    recording.access(10, 0x7000008, CONTENDED)
    recording.write()
    result = kymo("report", "--mem-mode", "-s", "type,dso_daddr")
    assert result.stdout.split()[-2:] == ["(unknown)", "table"] and "missing" not in result.stderr


def test_real_faults_in_a_relocated_program(can_record, program):
    kymo("mem", "record", "-e", "page-faults", "-c", 1, program("sharing.cpp"))
    found = samples_by("typeoff", "--mem-mode", "-S", "produce")
    assert found == {"paged_t +0x2018 (inner[1].misses)": 1, "struct counter +0x8 (misses)": 2}


def test_a_variable_without_dwarf_says_so(program):
    recording = Accesses(program("sharing.cpp", "-no-pie", "-g0"))
    recording.access(10, recording.at["work"], CONTENDED)
    recording.write()
    assert samples_by("type", "--mem-mode") == {"(no debug information)": 1}
