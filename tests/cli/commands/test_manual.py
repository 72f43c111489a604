"""Help, man pages, completion and the doctor, for whatever commands there are."""

import json
import os
import re
from pathlib import Path

import pytest

from conditions import need_tracepoints
from support import KYMO, ROOT, assert_one_error, kymo, need, run


@pytest.fixture(scope="module")
def helps():
    names = re.findall(r"^  ([a-z0-9-]+(?: [a-z0-9-]+)*)  +[A-Z]", kymo("--help").stdout, re.M)
    assert {"record", "kvm stat live", "doctor"} <= set(names)
    return {name: kymo(*name.split(), "--help").stdout for name in names}


def long_options(text):
    return set(re.findall(r"^  (?:-\w, |    )(--[\w-]+)", text, re.M))


def complete(line):
    return kymo("help", "--complete", line).stdout.split()


def test_every_command_has_examples_that_use_its_own_options(helps):
    for name, text in helps.items():
        examples = re.findall(rf"^  (?:sudo )?kymo {name}\b(.*)", text.split("Examples:")[1], re.M)
        assert examples, name
        for example in examples:
            assert set(re.findall(r" (--\w[\w-]*)", re.split(r"  | -- |\|", example)[0])) \
                <= long_options(text), name


def test_every_command_has_a_clean_page_with_all_of_its_help(helps):
    kymo("help", "--man", "man")
    pages = {name: Path(f"man/kymo-{name.replace(' ', '-')}.1") for name in helps}
    assert set(Path("man").iterdir()) == {*pages.values(), Path("man/kymo.1"), *(
        Path(f"man/kymo-{name.split()[0]}.1") for name in helps)}

    def words_of(page):
        result = run([need("groff"), "-man", "-ww", "-Tutf8", "-P-cbou", page])
        assert result.stderr == ""
        return set(result.stdout.split())

    index = words_of("man/kymo.1")
    for name, page in pages.items():
        assert f"{page.stem}(1)" in index
        assert set(helps[name].split()) - words_of(page) == {"Usage:", "Options:", "Examples:"}


def test_every_command_and_option_is_completed(helps):
    for name, text in helps.items():
        assert name.split()[-1] in complete(f"kymo {name[:-1]}")
        assert set(complete(f"kymo {name} --")) == {*long_options(text), "--help"}


@pytest.mark.parametrize("line, expected", [
    ("kymo kv", "kvm"),
    ("kymo kvm stat re", "record report"),
    ("kymo help mem ", "record report"),
    ("kymo --buildid-dir store doc", "doctor"),
    ("kymo stat -e page-f", "page-faults"),
    ("kymo stat -ae page-f", "page-faults"),
    ("kymo stat -epage-f", "-epage-faults"),
    ("kymo record -F 99 --event={cs,task-c", "--event={cs,task-clock"),
    ("kymo record --counters page-f", "page-faults"),
    ("kymo report --format j", "json"),
    ("kymo record -o page-f", ""),
    ("kymo record -o -e page-f", ""),
    ("kymo record make --ev", ""),
    ("kymo diff old new --fail", "--fail-above"),
    ("kymo nonsense --", ""),
    ("", ""),
])
def test_completion_knows_what_the_word_is(can_record, line, expected):
    assert complete(line) == expected.split()


def test_bash_replaces_only_what_follows_a_colon():
    need_tracepoints()
    script = """. "$1"; COMP_WORDS=("$2"); COMP_LINE='kymo stat -e sched:sched_swit make'
        COMP_POINT=29; _kymo kymo sched_swit :; echo "${COMPREPLY[@]}" """
    result = run([need("bash"), "-c", script, "bash", ROOT / "packaging/kymo.bash", KYMO])
    assert result.stdout == "sched_switch\n"


@pytest.mark.parametrize("line, nearest", [
    ("mme report", "mem"), ("kvm stat lve", "live"), ("--verison", "--version"),
    ("help recrod", "record"), ("stat --repaet=3 true", "--repeat"), ("report -stdio", "--stdio"),
])
def test_a_mistyped_word_gets_the_nearest(line, nearest):
    assert_one_error(kymo(*line.split(), status=2), f"did you mean '{nearest}'?")


def findings(run_kymo):
    return {row["check"]: row for row in
            json.loads(run_kymo("doctor", "--format", "json").stdout)}


def test_the_doctor_agrees_with_what_happens(ordinary_user):
    for run_kymo in kymo, ordinary_user:
        found = findings(run_kymo)
        for check, flags in {"own_processes": "-e cpu-clock:u", "kernel_code": "-e cpu-clock:k",
                             "hardware_counters": "-e instructions:u",
                             "tracepoints": "-e sched:sched_switch"}.items():
            result = run_kymo("record", "-o", os.devnull, *flags.split(), "true", status=None)
            assert (found[check]["status"] == "yes") == (result.returncode == 0), check
    assert found["whole_system"]["cure"] == "sudo sysctl kernel.perf_event_paranoid=0"


def test_the_doctor_finds_too_little_locked_memory(cramped_user):
    if int(Path("/proc/sys/kernel/perf_event_mlock_kb").read_text()) > 4096:
        pytest.skip("kernel.perf_event_mlock_kb alone is enough")
    found = findings(cramped_user)["locked_memory"]
    assert found["status"] == "limited" and "'ulimit -l' is 64 KB" in found["detail"]
    assert found["cure"].startswith("sudo sysctl kernel.perf_event_mlock_kb=")
