"""Adding and removing probes, their cache, and taking them to another machine."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from conditions import need_tracepoints
from support import KYMO, assert_one_error, kymo, need, perf, run, sample_count, start

APP = f"app{os.getpid()}"
GROUP = f"probe_{APP}"
ALL = list(range(1000))


@pytest.fixture
def app(program):
    return Path(shutil.copy(program("probed.c"), APP)).resolve()


@pytest.fixture
def kernel():
    """Probes may be added to our own group, and are removed afterwards."""
    need_tracepoints()
    yield
    kymo("probe", "-d", f"{GROUP}:*", status=None)


def listed():
    return kymo("probe", "-l", f"{GROUP}:*").stdout


def values(*arguments):
    kymo("record", *arguments)
    return [int(value) for value in re.findall(r"n=(\d+)", kymo("script").stdout)]


def strip(binary):
    run([need("strip"), binary])


def test_add_list_use_and_delete(kernel, app):
    assert f"{GROUP}:work" in kymo("probe", "-x", app, "work", "n").stderr
    assert re.fullmatch(rf"  {GROUP}:work +\(on work@\S*probed.c in {app} with n\)\n", listed())
    assert values("-e", f"{GROUP}:work", app) == ALL
    assert_one_error(kymo("probe", "-x", app, "work", status=1), "exists already", "-f")
    kymo("probe", "-x", app, "-f", "work")
    kymo("probe", "-x", app, "-n", "main")
    assert re.findall(r":(\w+)", listed()) == ["work", "work_1"]
    kymo("probe", "-d", f"{GROUP}:work*")
    assert listed() == ""
    assert_one_error(kymo("probe", "-d", f"{GROUP}:work", status=1), "no probe matches")


@pytest.mark.parametrize("bad", ["no_such_function", "work x=%nosuch"])
def test_several_are_added_as_a_whole(kernel, app, bad):
    assert_one_error(kymo("probe", "-x", app, "-a", "main", "-a", bad, status=1))
    assert listed() == ""


@pytest.mark.parametrize("in_place", [False, True])
def test_a_changed_binary_makes_it_stale(kernel, app, program, in_place):
    kymo("probe", "-x", app, "work")
    if not in_place:
        app.unlink()
    shutil.copy(program("probed.c", "-DFACTOR=3"), app)
    assert "stale" in listed()
    for command in "record", "stat":
        assert_one_error(kymo(command, "-e", f"{GROUP}:work", app, status=1), "stale", str(app))


def test_a_probe_for_one_run(kernel, app):
    assert values("--probe", "work n", "-x", app, app) == ALL
    assert f"{GROUP}:work" in perf("script").stdout
    assert values("--probe", "work n", "--filter", "n < 3", app) == [0, 1, 2]
    for flags in ["-x", app, "-x", ","], ["-x", ",", "--exec", app]:
        assert kymo("stat", "--probe", "work%return", *flags, app).stderr.startswith("1000,")
    assert str(app) not in kymo("probe", "-l").stdout


def test_a_path_with_blanks_is_no_syntax(kernel, app):
    odd = app.rename("a b#c")
    assert values("--probe", "work n", "-x", odd, odd.resolve()) == ALL


def test_what_a_killed_run_left_is_cleared(kernel, app):
    with start([KYMO, "record", "--probe", "work", app, "ready"], stdin=subprocess.PIPE,
               stdout=subprocess.PIPE) as recorder:
        recorder.stdout.readline()
        listing = kymo("probe", "-l").stdout  # once it is dead, any other test's kymo may clear it
        recorder.kill()
    assert str(app) in listing
    kymo("record", "--probe", "main", app)
    assert sample_count() == 1 and str(app) not in kymo("probe", "-l").stdout


@pytest.mark.parametrize("writer, reader", [(kymo, kymo), (kymo, perf), (perf, kymo)])
@pytest.mark.parametrize("asked", ["work n", "%work"])
def test_a_cached_probe_works_on_the_stripped_binary(kernel, app, writer, reader, asked):
    if reader is perf and asked == "%work":
        pytest.skip("perf finds only entries that were given a name")
    writer("probe", "-x", app, "--cache", "-a", "work n")
    kymo("probe", "-d", f"{GROUP}:*")
    strip(app)
    for stored in Path.home().rglob("elf"):
        stored.unlink()
        shutil.copy(app, stored)
    assert "work n" in reader("probe", "--cache", "-l").stdout
    reader("probe", "-x", app, "-a", asked)
    assert values("-e", f"{GROUP}:work", app) == ALL


def test_the_cache_has_perfs_bytes(kernel, app):
    texts = []
    for tool in perf, kymo:
        tool("probe", "-x", app, "--cache", "-a", "work n", "-a", "named=main")
        kymo("probe", "-d", f"{GROUP}:*")
        texts.append(next(Path.home().rglob("probes")).read_text())
        shutil.rmtree(Path.home() / ".debug")
    assert texts[0] == texts[1]


def test_the_cache_lists_and_deletes_and_takes_writers_at_once(app):
    writers = [start([KYMO, "probe", "-x", app, "--cache", "-D", f"e{number}=work"],
                     stdout=subprocess.DEVNULL) for number in range(12)]
    assert [writer.wait() for writer in writers] == [0] * 12
    assert kymo("probe", "--cache", "-l").stdout.count("=work") == 12
    assert f"{GROUP}/e7 {app}:" in kymo("probe", "-D", "%e7").stdout
    kymo("probe", "--cache", "-d", "e1*")
    assert kymo("probe", "--cache", "-l", "-x", app).stdout.count("=work") == 9
    assert_one_error(kymo("probe", "-x", app, "-D", "%e1", status=1), "the cache has no e1")


@pytest.fixture
def saved(app):
    kymo("probe", "-x", app, "--no-inlines", "--output", "app.probes", "-a", "* $params")
    kymo("probe", "-x", app, "-n", "--output", "app.probes", "main")  # which must change nothing
    assert not (Path.home() / ".debug").exists()
    Path("elsewhere").mkdir()
    moved = app.rename(Path("elsewhere", APP).resolve())
    strip(moved)
    return moved


@pytest.mark.parametrize("line_end", ["\n", "\r\n\r\n"])
def test_saved_probes_work_elsewhere(kernel, saved, line_end):
    Path("app.probes").write_bytes(Path("app.probes").read_bytes().replace(b"\n",
                                                                           line_end.encode()))
    kymo("probe", "-x", saved, "--load", "app.probes")
    assert f"/work {saved}:" in kymo("probe", "-x", saved, "-D", "* $params").stdout
    kymo("probe", "-x", saved, "-a", "%work")
    assert values("-e", f"{GROUP}:work", saved) == ALL


def test_saved_probes_are_checked(saved, program):
    other = program("probed.c", "-DFACTOR=3")
    assert_one_error(kymo("probe", "-x", other, "--load", "app.probes", status=1), "build id")
    assert_one_error(kymo("probe", "--load", "app.probes", status=1), "-x")
    whole = Path("app.probes").read_text()
    Path("app.probes").write_text(whole[:-9])
    assert_one_error(kymo("probe", "-x", saved, "--load", "app.probes", status=1), "cut off")
    Path("app.probes").write_text(whole.removesuffix("end\n") + "-:other/event\nend")
    lines = whole.count("\n")
    assert_one_error(kymo("probe", "-x", saved, "--load", "app.probes", status=1), f"line {lines}")
    assert not (Path.home() / ".debug").exists()
