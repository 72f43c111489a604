"""What goes around the counts, and what is shown in their place."""

import json
import re
from pathlib import Path

import pytest

from stat_output import in_intervals
from support import KYMO, kymo

pytestmark = pytest.mark.usefixtures("can_record")


def test_pre_and_post_surround_each_run_and_are_not_counted(program):
    said = kymo("stat", "-x,", "-r", 2, "-e", "faults:u", "--post", "echo post >>log", "--pre",
                f"echo pre >>log; {program('faults.c')} 5000", "sh", "-c", "echo run >>log").stderr
    assert Path("log").read_text().split() == ["pre", "run", "post"] * 2
    assert int(said.split(",")[0]) < 500
    assert "--pre failed" in kymo("stat", "--pre", "false", "touch", "ran", status=1).stderr
    assert not Path("ran").exists()


def test_the_table_has_the_times_that_make_the_mean():
    said = kymo("stat", "-n", "-r", 3, "--table", "true").stderr
    times = [float(time) for time in re.findall(r"([\d.]+) \([-+][\d.]+\) #", said)]
    mean = re.search(r"([\d.]+) \+- ", said)[1]
    assert len(times) == 3
    assert sum(times) / 3 == pytest.approx(float(mean), abs=10 ** -len(mean.split(".")[1]))


def test_the_summary_adds_up_the_intervals(program):
    said = in_intervals(KYMO, "stat", "-x,", "-I", 10, "--summary", "-e", "faults:u", "sh", "-c",
                        f"{program('faults.c')} 2000; read _; {program('faults.c')} 2000")
    *intervals, summary = [line.strip().split(",") for line in said.splitlines()]
    assert summary[0] == "summary" and len(intervals) > 1
    assert int(summary[1]) == sum(int(row[1]) for row in intervals if row[1].isdigit()) > 4000


def test_metric_only_has_the_ratios_of_the_usual_rows(machine, program):
    model = machine("zen3")
    said = model.kymo("stat", "record", "-j", "--metric-only", "-e",
                      "cycles:u,instructions:u,faults:u", program("shares.c"), "0.05").stderr
    usual = [json.loads(line) for line in kymo("stat", "report", "-j").stderr.splitlines()]
    ratio = f"{usual[1]['metric-value']:.2f}"
    assert json.loads(said)["insn per cycle"] == ratio
    assert kymo("stat", "report", "-x,", "--metric-only").stderr.splitlines()[-2:] == [
        "GHz,insn per cycle,", f",{ratio},"]
