"""Probes from the DWARF of Debian's kernel. It is a 1 GB download, so this runs only if asked."""

import os
import shutil

import pytest

import lab
import perf_probes
from support import run

pytestmark = pytest.mark.skipif(not os.environ.get("KYMO_TEST_VMLINUX"),
                                reason="KYMO_TEST_VMLINUX is not set")


def test_parameters_are_perfs_and_fire_in_the_guest(tmp_path):
    fetched = lab.capture(lab.HERE / "vmlinux")
    assert fetched.returncode == 0, fetched.stderr
    vmlinux = fetched.stdout.strip()
    symbols = {name: int(address, 16) for address, _, name in
               map(str.split, run(["nm", "--defined-only", vmlinux]).stdout.splitlines())}

    def address_of(place):
        name, offset = place.split("+")
        return symbols[name] + int(offset)

    definitions, compared = perf_probes.compare(["-k", vmlinux], ["vfs_*", "tcp_*"], address_of)
    assert compared >= 200

    (tmp_path / "definitions").write_text(definitions)
    shutil.copy(lab.HERE / "scripts" / "vmlinux_probes.sh", tmp_path / "run.sh")
    shutil.copy(lab.HERE / "scripts" / "steps.sh", tmp_path)
    result = lab.run("x86_64", tmp_path)
    assert result.returncode == 0, result.stderr
    guest = lab.Guest(tmp_path)
    assert guest.step("load").stdout == ""
    assert guest.step("loaded").stdout.count("\n") == definitions.count("\n")
    assert guest.step("fields").stdout.count(f"count={4321:#x} ") == 1000
