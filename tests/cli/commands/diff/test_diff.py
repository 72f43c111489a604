import csv
import io
import json
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest

from perfdata import CLOCK, Event, Recording
from schedule import ARRIVES, BLOCKS, MS, Schedule
from support import assert_one_error, kymo, run


def changes(*arguments):
    return {row["symbol"]: row
            for row in json.loads(kymo("diff", "--format", "json", *arguments).stdout)}


def brief(*arguments):
    return {name: (row["before"], row["after"], row["significant"])
            for name, row in changes(*arguments).items()}


def write_folded(before, after):
    for path, stacks in ("perf.data.old", before), ("perf.data", after):
        Path(path).write_text("".join(f"{stack} {count}\n" for stack, count in stacks.items()))


def test_a_second_saved_is_found_in_a_rebuilt_and_renamed_binary(can_record, program):
    for name, milliseconds in ("old", 1200), ("new", 200):
        shutil.copy(program("changing.c", f"-DCHANGED_MS={milliseconds}"), name)
        kymo("record", "-e", "cpu-clock:u,task-clock", "-F", 999, "-g", "-o", f"{name}.data",
             f"./{name}")
    # The kernel's part is left out, since it does change with the machine's load.
    output = kymo("diff", "old.data", "new.data", "-e", "cpu-clock:u", "--format", "csv").stdout
    assert output.startswith("symbol,dso,before,after,delta,significant\nchanged,new,")
    table = list(csv.DictReader(io.StringIO(output)))
    assert [row["symbol"] for row in table if row["significant"] == "true"] == ["changed"]
    # The times that the program spends by its own clock include that part.
    whole = changes("old.data", "new.data", "-e", "task-clock", "--children")
    assert whole["changed"]["delta"] == pytest.approx(-10**9, rel=0.07)
    assert whole["untouched"]["before"] == pytest.approx(500 * MS, rel=0.1)
    assert whole["untouched"]["after"] == pytest.approx(500 * MS, rel=0.1)


def test_code_without_names_is_matched_by_address_only_in_one_build(can_record, program):
    for name, milliseconds in ("a", 1), ("b", 2):
        run(["strip", "-o", "app", program("shares.c", f"-Wl,--build-id=0x{milliseconds:040}")])
        kymo("record", "-o", name, "./app", "0.1")
    assert any(name.startswith("app@0x") for name in changes("a", "a"))
    (ours,) = (row for row in changes("a", "b").values() if row["dso"] == "app")
    assert ours["symbol"] == "[app]" and ours["before"] and ours["after"]


def test_the_rate_of_sampling_does_not_matter(functions):
    for path, count in ("slow", 100), ("fast", 1000):
        stacks = {"main;same": count, "main;grown": count * (1 if path == "slow" else 2)}
        functions.add(functions.start(Recording([CLOCK])), stacks,
                      period=1000 * MS // count).write(path)
    assert brief("slow", "fast") == {"grown": (10**9, 2 * 10**9, True),
                                     "same": (10**9, 10**9, False)}
    assert kymo("diff", "slow", "fast").stdout.splitlines()[-2].split()[:8] == [
        "1000.0", "ms", "2000.0", "ms", "+1000.0", "ms", "+100.0%", "*"]


def test_noise_is_three_deviations_and_more_among_many_functions():
    before, after = {"within": 100, "beyond": 100, "rare": 1}, {"within": 146, "beyond": 148}
    write_folded(before, after)
    assert brief() == {"beyond": (100, 148, True), "within": (100, 146, False),
                       "rare": (1, 0, False)}
    crowd = {f"f{number}": 50 for number in range(1000)}
    write_folded(before | crowd, after | crowd)
    assert not any(row["significant"] for row in changes().values())


def test_clones_match_and_recursion_counts_once():
    write_folded({"main;walk;walk;hash.isra.0": 300, "main;hash.cold": 100},
                 {"main;walk;hash.constprop.3": 400, "main;Foo.part.x": 50})
    assert brief() == {"hash": (400, 400, False), "Foo.part.x": (0, 50, True)}
    assert brief("--children")["walk"] == (300, 400, True)


def test_one_long_wait_is_not_taken_for_one_sample(functions):
    for path, milliseconds in ("perf.data.old", 1200), ("perf.data", 200):
        schedule = Schedule(functions)
        schedule.switch(1000, BLOCKS, "main;untouched")
        schedule.switch(1500 + milliseconds // 1000, ARRIVES)
        schedule.switch(2000, BLOCKS, "main;changed")
        schedule.switch(2000 + milliseconds, ARRIVES)
        schedule.recording.write(path)
    found = brief("--children")
    assert found["changed"] == (1200 * MS, 200 * MS, True)
    assert found["untouched"] == (501 * MS, 500 * MS, False)


@pytest.mark.parametrize("after, limit, offenders", [
    ({"a": 1300, "b": 1000}, "10", ["the total", "a"]),
    ({"a": 1300, "b": 1000}, "16%", []),
    ({"a": 1300, "b": 700}, "10", ["a"]),
    ({"a": 1050, "b": 100}, "0", []),
    ({"a": 9000, "b": 1000}, "500", []),
])
def test_fail_above_needs_a_large_and_significant_rise(after, limit, offenders):
    write_folded({"a": 1000, "b": 1000}, after)
    result = kymo("diff", "--fail-above", limit, status=1 if offenders else 0)
    assert [line.split(": ")[2] for line in result.stderr.splitlines()] == offenders
    assert "Delta" in result.stdout


def test_the_flame_graph_shows_what_came_and_what_went():
    write_folded({"main;gone": 100, "main;same": 100}, {"main;new": 100, "main;same": 100})
    kymo("diff", "-o", "diff.svg")
    boxes = {title.text.split()[0]: (float(box.get("width")), bytes.fromhex(box.get("fill")[1:]))
             for title, box, _ in ElementTree.parse("diff.svg").find("{*}g[@id='frames']")}
    assert boxes["gone"][0] == boxes["new"][0] == boxes["same"][0] / 2
    warmth = {name: round((red - blue) / 100) for name, (_, (red, _, blue)) in boxes.items()}
    assert warmth == {"all": 0, "main": 0, "same": 0, "gone": -2, "new": 2}


def test_the_event_is_one_that_both_have(functions):
    functions.add(functions.start(Recording([Event("misses")])), {"f": 2}).write("one")
    both = functions.add(functions.start(Recording([Event(), Event("misses:u")])), {"f": 5})
    functions.add(both, {"f": 3}, event=1).write("two")
    assert brief("one", "two") == {"f": (2, 3, False)}
    assert "comparing misses with misses:u" in kymo("diff", "one", "two").stderr
    assert "do not compare" in kymo("diff", "two", "one", status=1).stderr
    assert brief("two", "-e", "misses", "one") == {"f": (3, 2, False)}


@pytest.mark.parametrize("arguments, status, words", [
    (["perf.data", "absent"], 1, ["absent", "No such file"]),
    (["a", "b", "c", "--fail-above", "5"], 2, ["a third recording"]),
    (["-", "-"], 2, ["standard input"]),
    (["-o", "perf.data.old"], 2, ["one of the recordings"]),
    (["--fail-above", "-1"], 2, ["percentage"]),
    (["-c", "cycles"], 2, ["delta-abs"]),
])
def test_mistakes_get_one_error(arguments, status, words):
    write_folded({"a": 1}, {"a": 1})
    assert_one_error(kymo("diff", *arguments, status=status), *words)
