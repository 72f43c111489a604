"""Top-down on modelled machines, and metrics from files. The percentages were worked out from the
vendors' formulas, and not by kymo."""

import csv
import io
import json
import os
from errno import ENOENT
from pathlib import Path

import pytest

from support import assert_one_error, kymo, rows

M = 1_000_000
INTEL = {"slots": 1000, "topdown-fe-bound": 200, "topdown-bad-spec": 100, "topdown-be-bound": 400,
         "topdown-retiring": 300}
INTEL_2 = {"topdown-fetch-lat": 150, "topdown-br-mispredict": 70, "topdown-mem-bound": 250,
           "topdown-heavy-ops": 40}
ATOM = {"topdown-fe-bound": 50, "topdown-bad-spec": 25, "topdown-be-bound": 300,
        "topdown-retiring": 125}
AMD = {"cycles": 200, "r1000001a0": 240, "r100001ea0": 480, "r1000060a0": 120, "r7aa": 360,
       "rc1": 300}
ARM = {"cycles": 1000, "stall_slot_frontend": 2000, "stall_slot_backend": 2000, "stall_slot": 4000,
       "op_retired": 900, "op_spec": 1000}
MISPREDICTS = ARM | {"br_mis_pred": 10}
FLUSHES = ARM | {"r8162": 50}
CLASSES = ["frontend_bound", "bad_speculation", "backend_bound", "retiring"]


def shares(*values, name="{}"):
    return {name.format(metric): value
            for metric, value in zip([*CLASSES, "smt_contention"], values)}


def intel(*values, pmu=None):
    return shares(*values, name=f"{pmu}/tma_{{}}/" if pmu else "tma_{}")


def model_with(machine, name, groups, **options):
    return machine(name, counts={f"{pmu}/{event}": count * M for pmu, events in groups.items()
                                 for event, count in events.items()}, **options)


def measure(run, *flags, workload=("true",)):
    document = json.loads(run("stat", "--format", "json", "-o", "-", *flags, *workload).stdout)
    shown = [row for row in document["counts"] if row["running_ns"] is None]
    return {row["event"]: row["metric"] for row in shown}, " ".join(document.get("notices", []))


def groups_of(model):
    return [[member.name for member in event.group] for event in model.opened() if not event.leader]


def write_metrics(*entries, **formulas):
    Path("m.json").write_text(json.dumps([*entries, *(
        {"MetricName": name, "MetricExpr": formula, "MetricGroup": "Mine;Other"}
        for name, formula in formulas.items())]))
    return "--metrics-file", "m.json"


ATOM_SHARES = intel(10, 5, 60, 25, pmu="cpu_atom")
TOPDOWN = {
    "ice-lake": ({"cpu": INTEL | {"r100d": 20, "r104010d": 2}}, intel(18, 11, 41, 30)),
    "sapphire-rapids": ({"cpu": INTEL | {"r10ad": 20}}, intel(18, 12, 40, 30)),
    "alder-lake": ({"cpu_core": INTEL | {"r10ad": 20}, "cpu_atom": ATOM},
                   intel(18, 12, 40, 30, pmu="cpu_core") | ATOM_SHARES),
    "lunar-lake": ({"cpu_core": INTEL, "cpu_atom": ATOM},
                   intel(20, 10, 40, 30, pmu="cpu_core") | ATOM_SHARES),
    "zen4": ({"cpu": AMD}, shares(20, 5, 40, 25, 10)),
    "zen5": ({"cpu": AMD}, shares(15, 3.75, 30, 18.75, 7.5)),
    "graviton": ({"armv8_pmuv3_0": MISPREDICTS}, shares(21, 9, 25, 45)),
    "neoverse-v2": ({"armv8_pmuv3_0": MISPREDICTS}, shares(24, 9, 22, 45)),
    "neoverse-n2-r0p0": ({"armv8_pmuv3_0": MISPREDICTS}, shares(19, 8, 37, 36)),
    "neoverse-n2-r0p3": ({"armv8_pmuv3_0": MISPREDICTS}, shares(39, 6, 37, 18)),
    "cobalt-100": ({"armv8_pmuv3_0": MISPREDICTS}, shares(19, 8, 37, 36)),
    "neoverse-n3": ({"armv8_pmuv3_0": FLUSHES}, shares(35, 7, 40, 18)),
    "neoverse-v3": ({"armv8_pmuv3_0": FLUSHES}, shares(15, 11, 20, 54)),
}


@pytest.mark.parametrize("name", TOPDOWN)
def test_level_1_is_one_group_with_the_right_shares(machine, name):
    groups, expected = TOPDOWN[name]
    model = model_with(machine, name, groups, root=False)
    assert measure(model.kymo, "--topdown")[0] == pytest.approx(expected, abs=0.001)
    assert list(map(sorted, groups_of(model))) == list(map(sorted, groups.values()))


def test_level_2(machine):
    model = model_with(machine, "sapphire-rapids", {"cpu": INTEL | INTEL_2 | {"r10ad": 20}})
    assert measure(model.kymo, "--td-level", "2")[0] == pytest.approx(intel(18, 12, 40, 30) | {
        "tma_fetch_latency": 13, "tma_fetch_bandwidth": 5, "tma_branch_mispredicts": 7,
        "tma_machine_clears": 5, "tma_memory_bound": 25, "tma_core_bound": 15,
        "tma_heavy_operations": 4, "tma_light_operations": 26})
    assert len(groups_of(model)) == 1
    assert measure(model.kymo, "-M", "TMA_retiring")[0] == {"tma_retiring": 30}
    assert groups_of(model)[0][0] == "slots"
    assert_one_error(machine("zen4").kymo("stat", "--td-level", "2", "true", status=1), "level 2")


@pytest.mark.parametrize("name", ["zen4", "graviton"])
def test_groups_leave_the_watchdog_its_counter(machine, name):
    groups, expected = TOPDOWN[name]
    model = model_with(machine, name, groups, watchdog=True)
    assert measure(model.kymo, "--topdown") == (pytest.approx(expected), "")
    assert ["cycles" in group for group in groups_of(model)] == [True, True]


def test_a_metric_that_fits_in_no_group_is_split_with_a_notice(machine):
    model = machine("skylake-5.10", counts={f"r{code}": code for code in range(1, 7)})
    found, notices = measure(model.kymo, *write_metrics(big="r1+r2+r3+r4+r5+r6", small="r6/r1"),
                             "-M", "mine")
    assert found == {"big": 21, "small": 6} and notices.endswith("steady workload: big")
    assert any({"r1", "r6"} <= set(group) for group in groups_of(model))


def test_a_metric_has_no_value_without_each_of_its_counts(machine):
    model = model_with(machine, "zen4", {"cpu": AMD}, refused={"rc1": ENOENT})
    assert measure(model.kymo, "--topdown")[0] == shares(20, None, 40, None, 10)


def test_each_layout_has_the_metrics(machine):
    model = model_with(machine, "zen4", {"cpu": AMD})

    def shown(*flags):
        return model.kymo("stat", "-o", "-", *flags, "true").stdout

    assert " retiring #  25.00% of slots".split() in map(str.split, shown("--topdown").splitlines())
    [row] = csv.DictReader(io.StringIO(shown("--topdown", "-x,").split("\n\n")[-1]))
    assert row["backend_bound"] == "40.00" and list(row)[0] == "frontend_bound"
    assert json.loads(shown("--topdown", "-j"))["retiring"] == "25.00"
    *_, count, metric = shown("-M", "retiring", "-r2", "-x,").splitlines()
    assert metric.endswith(",25.00,% of slots  retiring") and metric.count(",") == count.count(",")
    last = json.loads(shown("-M", "retiring", "-j").splitlines()[-1])
    assert (last["metric-value"], last["metric-unit"]) == (25, "% of slots  retiring")


def test_intels_ways_to_name_events(machine):
    model = machine("sapphire-rapids", counts=INTEL | {
        "instructions": 600, "cycles": 300, "r20001ae": 30, "r1234": 7, "r1ae": 90})
    flags = write_metrics(
        {"EventName": "NEW.EVENT", "EventCode": "0x34", "UMask": "0x12", "CounterMask": "0"},
        {"MetricName": "scaled", "MetricExpr": "NEW.EVENT / cpi", "ScaleUnit": "1e3per_x",
         "MetricGroup": "Mine"},
        cpi="CPU_CLK_UNHALTED.THREAD / INST_RETIRED.ANY",
        masked=r"cpu@UOPS_ISSUED.ANY\,cmask\=0x2@ / UOPS_ISSUED.ANY:k",
        share=r"topdown\-retiring / TOPDOWN.SLOTS", uncore="UNC_M_CAS_COUNT.RD / cycles")
    found, notices = measure(model.kymo, *flags, "-M", "Mine")
    assert found == pytest.approx({"scaled": 14000, "cpi": 0.5, "masked": 1 / 3, "share": 0.3},
                                  abs=1e-6)
    assert "leaving out uncore: UNC_M_CAS_COUNT.RD is an uncore event" in notices
    assert [event.attr.exclude_user for event in model.opened() if event.name == "r1ae"] == [1]


def test_the_tscs_frequency_is_the_one_that_the_kernel_counts(can_record):
    if os.geteuid() != 0 or not Path("/sys/bus/event_source/devices/msr/events/tsc").exists():
        pytest.skip("counting msr/tsc/ needs root on x86")
    flags = write_metrics(hertz="#SYSTEM_TSC_FREQ + 0 * duration_time")
    busy = ["sh", "-c", "i=0; while [ $i -lt 50000 ]; do i=$((i + 1)); done"]
    counted = json.loads(kymo("stat", "--format", "json", "-o", "-", "-e", "msr/tsc/", *flags,
                              "-M", "hertz", *busy).stdout)["counts"]
    ticks, hertz = counted[0], counted[-1]["metric"]
    assert hertz == pytest.approx(1e9 * ticks["value"] / ticks["running_ns"], rel=0.1)


def test_a_files_metric_is_worked_out_for_each_kind_of_core(machine):
    model = model_with(machine, "alder-lake", {"cpu_core": {"cycles": 1, "instructions": 3},
                                               "cpu_atom": {"cycles": 2, "instructions": 1}})
    flags = write_metrics({"MetricName": "own", "MetricExpr": "cycles / 1e6", "Unit": "cpu_atom"},
                          ipc="instructions / cycles", soft=r"0 * page\-faults")
    assert measure(model.kymo, *flags, "-M", "mine,own")[0] == pytest.approx(
        {"cpu_core/ipc/": 3, "cpu_atom/ipc/": 0.5, "soft": 0, "cpu_atom/own/": 2}, abs=0.001)


def test_the_language_of_formulas(can_record):
    one = r"(page\-faults / page\-faults)"
    cases = {f"2 if {one} > 0 else 3": 2, f"2 if {one} < 1 else 3 if {one} <= 0 else 4": 4,
             "absent if #num_cpus < 1 else 5": 5, "6 if #num_cpus_online else absent": 6,
             f"min(2, {one}) + max(-3, -{one} * .5)": 0.5, f"d_ratio({one}, 0)": 0,
             f"max({one} / 0, 1)": None, f"1 + {one} >= 2 & 0 | 1 < 2": 1, "1e3 - 2 - 3": 995,
             "duration_time < 1000 & duration_time > 0": 1}
    flags = write_metrics(**{f"m{i}": formula for i, formula in enumerate(cases)})
    assert dict(zip(cases, measure(kymo, *flags, "-M", "other")[0].values())) == cases


@pytest.mark.parametrize("entries, words", [
    ("[{", ["m.json is not JSON", "line 1"]),
    ("{}", ["has no metrics"]),
    ('[{"MetricName": "a", "Formula": "1"}]', ["entry 1", "_perf.json"]),
    ('[{"MetricName": "a", "MetricExpr": 1}]', ["not a string"]),
    ({"a": "b", "b": "a + 1"}, ["a is defined by itself"]),
    ({"a": "1 +"}, ["cannot work out a", "expected a number"]),
    ({"a": "(" * 5000}, ["too deeply"]),
    ({"a": "-" * 5000}, ["too deeply"]),
    ({"a": "x0", **{f"x{i}": f"x{i + 1} + x{i + 1}" for i in range(30)}}, ["too many"]),
    ({"a": "#nonsense"}, ["#nonsense"]),
    ({"a": "source_count(x)"}, ["source_count()"]),
])
def test_a_bad_file_gets_one_error(entries, words):
    if isinstance(entries, str):
        Path("m.json").write_text(entries)
    else:
        write_metrics(**entries)
    assert_one_error(kymo("stat", "--metrics-file", "m.json", "-M", "a", "true", status=1), *words)


def test_list_has_metrics_and_groups(machine):
    model = machine("alder-lake")
    write_metrics(ipc="instructions / cycles")
    model.env["KYMO_METRICS"] = "m.json"
    listed = json.loads(model.kymo("list", "metrics", "--format", "json").stdout)
    names = [entry["name"] for entry in listed]
    assert names[:5] == ["TopdownL1", "TopdownL2", "Mine", "Other", "tma_frontend_bound"]
    assert len(names) == 4 + 12 + 1 and "ipc" in names
    assert_one_error(model.kymo("stat", "-M", "tma_retirng", "true", status=2), "'tma_retiring'")


@pytest.mark.parametrize("name, flags, events, expected", [
    ("lunar-lake", ["-e", "cpu_core/cycles/"], "cycles r19c r1a4 r2a4 r2c2",
     intel(100, 0, 100, 100)),
    ("zen4", [], " ".join(AMD), shares(100 / 6, 0, 100 / 6, 100 / 6, 100 / 6)),
])
def test_topdown_for_each_function(machine, name, flags, events, expected):
    """In a model's samples, every counter counts the same nanoseconds."""
    model = machine(name, root=False)
    on_first_cpu = ["taskset", "-c", "0", "sh", "-c", "for i in $(seq 30000); do :; done"]
    model.kymo("record", *flags, "--counters", "topdown", *on_first_cpu)
    assert {frozenset(group) for group in groups_of(model)} == {frozenset(events.split())}
    [row] = rows("--group", "-s", "pid", "--comms", "sh")[:1]
    assert {metric: row[metric] for metric in expected} == pytest.approx(expected, abs=5)


def test_a_recording_keeps_its_metrics(can_record):
    flags = write_metrics(twice=r"2 * minor\-faults / page\-faults", slow="1 / duration_time")
    record = ["record", "-e", "page-faults:u", "-c", "1", *flags, "--counters"]
    kymo(*record, "twice,cpu-clock", "true")
    assert_one_error(kymo(*record, "slow", "true", status=1), "duration_time", "stat -M")
    Path("m.json").unlink()
    [row] = rows("--group", "-s", "comm")
    assert row["twice"] == pytest.approx(
        2 * row["period:minor-faults"] / row["period:page-faults:u"], abs=0.01)
    assert row["twice"] > 1


def test_the_trials_of_groups_grow_only_in_step_with_the_metrics(machine):
    model = machine("zen4")
    flags = write_metrics(**{f"m{i}": " + ".join(f"r{0x100 * i + j:x}" for j in range(0x20, 0x24))
                             for i in range(30)})
    assert len(measure(model.kymo, *flags, "-M", "Mine")[0]) == 30
    assert len(groups_of(model)) == 30
    assert len(model.log) < 30 * 50  # to try each metric in each group would take 30 * 120
