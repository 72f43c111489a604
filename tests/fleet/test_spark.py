"""The Spark job of examples/fleet gives the totals that kymo gives."""

import csv
import json
import os
from collections import Counter

import pytest

import perfdata
from support import PROGRAMS, ROOT, folded, kymo, need, report, run

JOB = ROOT / "examples/fleet/job.py"


def record_build(folder, level):
    """Returns its build id and its recordings."""
    app = folder / level / "app"
    app.parent.mkdir()
    run([need("gcc"), f"-{level}", "-g", "-pthread", PROGRAMS / "shares.c", "-o", app])
    kymo("record", "-e", "cpu-clock", "-g", "--switch-output=0.2s", "-o", app.parent / "perf.data",
         app, "2")
    recordings = sorted(app.parent.glob("perf.data.*"))
    listed = "".join(kymo("buildid-list", "-i", path).stdout for path in recordings[:3])
    [build_id] = {line.split()[0] for line in listed.splitlines() if line.endswith("/app")}
    return build_id, recordings


def encode(functions, path, number):
    """Of one of three other hosts."""
    recording = functions.start(perfdata.Recording([perfdata.CLOCK]))
    recording.sections[perfdata.HOSTNAME] = recording.string(f"web{number % 3}")
    stacks = {"main;serve": 5 + number, 'main;serve;map<a, "b">': 3, f"main;job{number % 4}": 2}
    functions.add(recording, stacks, period=1000 + number).write(path)
    return path


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    """The folder of exports, all the recordings, and those of each build."""
    folder = tmp_path_factory.mktemp("fleet")
    functions = perfdata.Functions(os.getpid())
    builds = dict(record_build(folder, level) for level in ("O1", "O2"))
    recordings = [encode(functions, folder / f"{number}.data", number) for number in range(12)]
    recordings += sum(builds.values(), [])
    assert len(recordings) >= 20 and len(builds) == 2
    exports = folder / "exports"
    exports.mkdir()
    for number, path in enumerate(recordings):
        kymo("export", "-i", path, "-o", exports / f"{number}.jsonl")
    print(f"{len(recordings)} recordings")
    yield exports, recordings, builds
    functions.path.unlink()


def hottest(output):
    [table] = (output / "hottest").glob("*.csv")
    with table.open() as lines:
        return list(csv.DictReader(lines))


def totals(rows, part):
    counts = Counter()
    for row in rows:
        # An export names unknown code by its binary, and a report by its address.
        symbol = "" if row["symbol"].startswith(("0x", "[")) else row["symbol"]
        for measure in "samples", "period":
            counts[part(row), row["dso"], symbol, measure] += int(row[measure])
    return counts


def reported(recordings):
    events = report("--no-children", "-s", "host,dso,sym", *recordings)["events"]
    return [row for event in events for row in event["rows"]]


def test_by_host(spark, fleet, tmp_path):
    exports, recordings, _ = fleet
    spark.submit(JOB, exports, tmp_path / "out", "--by-host", events=tmp_path / "events")
    ours = totals(reported(recordings), lambda row: row["host"])
    assert len({key[0] for key in ours}) == 4
    assert totals(hottest(tmp_path / "out"), lambda row: row["part"]) == ours
    assert (folded(*(tmp_path / "out/folded").glob("*/*.txt"))
            == folded("-s", "host", *recordings))

    [log] = (tmp_path / "events").glob("app-*")
    tasks = [event["Task Info"] for event in map(json.loads, log.read_text().splitlines())
             if event["Event"] == "SparkListenerTaskEnd"]
    assert len({task["Executor ID"] for task in tasks}) == 2


def test_by_build(spark, fleet, tmp_path):
    exports, recordings, builds = fleet
    spark.submit(JOB, exports, tmp_path / "out", "--by-build", "app", events=tmp_path / "events")
    rows = hottest(tmp_path / "out")
    assert totals(rows, lambda row: "") == totals(reported(recordings), lambda row: "")
    expected = Counter()
    for build_id, own in builds.items():
        expected += totals((row for row in reported(own) if row["dso"] == "app"),
                           lambda row: build_id)
    assert expected
    assert totals((row for row in rows if row["dso"] == "app"), lambda row: row["part"]) == expected
