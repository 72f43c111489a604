"""annotate, against a program that spins on a known line, and against objdump."""

import json
import os
import re
import shutil
from collections import Counter
from pathlib import Path

import pytest

import perfdata
from support import PROGRAMS, kymo, need, run, samples_by


def line_of(comment):
    lines = (PROGRAMS / "inlined.c").read_text().splitlines()
    return next(number for number, text in enumerate(lines, 1) if comment in text)


def instructions(*arguments):
    return json.loads(kymo("annotate", "--format", "json", *arguments).stdout)


def objdump_lines(tool, path, function):
    text = run([need(tool), "-d", "--no-show-raw-insn", f"--disassemble={function}", path]).stdout
    return {int(address, 16): rest for address, rest in re.findall(r"^ +(\w+):\t(.*)", text, re.M)}


def assert_like_objdump(ours, theirs):
    assert [int(row["address"], 16) for row in ours] == list(theirs)
    targets = [(re.findall("<.*>", row["instruction"]), re.findall("<.*>", line))
               for row, line in zip(ours, theirs.values()) if re.match("j|call|b", line)]
    assert any(named for named, _ in targets) and all(named == known for named, known in targets)


@pytest.fixture
def spinner(can_record):
    """Built in one folder from source in another, so that DWARF has relative names."""
    Path("build").mkdir()
    Path("src").mkdir()
    for name in "inlined.c", "burn.h":
        shutil.copy(PROGRAMS / name, "src")
    run([need("gcc"), "-O2", "-g", "../src/inlined.c", "-o", "spinner"], cwd="build")
    kymo("record", "build/spinner")
    return Path("build/spinner")


def test_lines_and_instructions_have_their_costs(spinner):
    rows = instructions("outer")
    assert_like_objdump(rows, objdump_lines("objdump", spinner, "outer"))
    by_line = Counter()
    for row in rows:
        by_line[row["line"], row["inlined"]] += row["samples"]
    assert by_line.total() == samples_by("symbol")["outer"]
    assert by_line[line_of("the hot line"), "innermost"] > 0.95 * by_line.total()
    hottest = max(by_line.values())
    assert f" {hottest}  inlined.c:" in kymo("annotate", "--stdio2", "-n", "outer").stdout
    assert "no function has" in kymo("annotate", "--comms", "nobody").stderr

    text = kymo("annotate", "outer", "--stdio").stdout
    assert "Warning" not in text and re.search(r"> \w+:", text)
    assert re.search(rf"(9\d|100)\.\d\d%  inlined.c:{line_of('the hot line')}  BURN.*\[innermost, "
                     rf"inlined at inlined.c:{line_of('the inner call')}, "
                     rf"inlined at inlined.c:{line_of('the outer call')}\]", text)
    assert kymo("annotate", "innermost").stdout == text == kymo("annotate").stdout
    assert kymo("annotate", "outter", status=1).stderr.endswith(
        "kymo: error: no sample was taken in 'outter' itself; did you mean 'outer'?\n")


def test_source_that_is_newer_or_missing_is_flagged(spinner):
    built = spinner.stat().st_mtime_ns
    spinner.unlink()  # the store's copy keeps the time of the build
    os.utime("src/inlined.c", ns=(built + 10**6, built + 10**6))
    assert "inlined.c is newer than spinner" in kymo("annotate", "outer").stdout
    assert "is newer than" in kymo("annotate", "outer", "--format", "csv").stderr
    Path("src").rename("moved")
    assert "inlined.c is missing" in kymo("annotate", "outer").stdout
    depth = len(Path.cwd().parts) + 2
    assert "BURN(" in kymo("annotate", "--prefix", "moved", "--prefix-strip", depth).stdout
    shutil.rmtree(Path.home() / ".debug")
    assert "spinner is missing" in kymo("annotate", "outer", status=1).stderr


def test_a_name_stands_for_its_clones(spinner):
    run([need("objcopy"), "--redefine-sym", "outer=parse.isra.0", spinner])
    kymo("record", "-N", spinner)
    shutil.rmtree(Path.home() / ".debug")
    assert kymo("annotate", "parse").stdout.startswith("# parse.isra.0 in")
    assert "parse.isra.0" in kymo("report", "-S", "parse").stdout


def test_arm64_code_is_read_on_any_host():
    run([need("aarch64-linux-gnu-gcc"), "-O2", "-g", PROGRAMS / "inlined.c", "-o", "arm"])
    theirs = objdump_lines("aarch64-linux-gnu-objdump", "arm", "outer")
    sampled = list(theirs)[5]
    recording = perfdata.Recording()
    recording.mmap(7, 0x400000, 0x10000, str(Path("arm").resolve()))
    recording.sample(7, [0x400000 + sampled])
    recording.write()
    rows = instructions("outer")
    assert_like_objdump(rows, theirs)
    assert [row["address"] for row in rows if row["samples"]] == [hex(sampled)]


def test_shares_can_be_of_the_whole_event_and_files_can_have_their_folders(spinner):
    def total(*flags):
        text = kymo("annotate", "--no-source", *flags, "outer").stdout
        return sum(map(float, re.findall(r"([\d.]+)%", text.split("# Its code:")[1])))

    kymo("record", "sh", "-c", f"{spinner}; head -c 20M /dev/zero | md5sum")
    samples = samples_by("symbol")
    assert total("--percent-type", "local-hits") == pytest.approx(100, abs=0.5)
    assert total("--percent-type", "global-hits") == pytest.approx(
        100 * samples["outer"] / sum(samples.values()), abs=0.5)
    assert "src/inlined.c:" in kymo("annotate", "-P", "outer").stdout


def test_the_bytes_of_instructions_are_those_of_the_file(spinner):
    code = b"".join(bytes.fromhex(re.match(r"(\w\w )+", row["instruction"].split("  ")[0] + " ")[0])
                    for row in instructions("--asm-raw", "outer"))
    assert len(code) > 20 and code in spinner.read_bytes()
