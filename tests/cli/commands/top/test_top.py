"""`top`, as printed tables and on a real terminal, against programs with known profiles."""

import contextlib
import json
import os
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

from conditions import need_tracepoints
from support import KYMO, assert_one_error, kymo, ledger_count, need, run, start, wait_until
from terminal import Terminal

pytestmark = pytest.mark.usefixtures("can_record")

# One sample for each page that is touched, however busy the machine is.
FAULTS = "-e", "page-faults:u", "-c", "1"


def refreshes(*arguments):
    return [json.loads(line)
            for line in kymo("top", "--format", "json", *arguments).stdout.splitlines()]


@contextlib.contextmanager
def refreshing(*arguments):
    """Gives the tables as they come, and a function that ends the workload's phase "wait"."""
    with start([KYMO, "top", "--format", "json", *FAULTS, "-d", 0.1, *arguments],
               stdin=subprocess.PIPE, stdout=subprocess.PIPE) as top:
        yield map(json.loads, top.stdout), top.stdin.close
    assert top.returncode == 0


def up_to(function, tables):
    """The last is the first that has it."""
    seen = []
    wait_until(lambda: seen.append(next(tables)) or function in column(seen[-1], "samples"))
    return seen


def column(refresh, name, key="symbol", event=0):
    return {row[key]: row[name] for row in refresh["events"][event]["rows"]}


def share(screen, function):
    found = re.search(rf"([\d.]+)% +(?:\S+ +)?\[\.\] {function}$", screen, re.M)
    return float(found[1]) if found else None


@pytest.fixture
def phases(program):
    return program("phases.c")


def test_counts_are_exact_and_the_last_records_come(phases):
    last = refreshes(*FAULTS, phases, "first", 600, "second", 200)[-1]
    assert column(last, "samples").items() >= {"first": 600, "second": 200}.items()
    assert not any(last["ledger"].values())


def test_the_time_of_short_threads_is_reported_as_unsampled(program):
    result = kymo("top", "--format", "json", "-e", "cpu-clock", "-F", 100, program("mixed.c"),
                  "t:100:2000", "p:50:2000")
    unsampled = ledger_count(result.stderr, "ms of CPU time unsampled")
    assert unsampled >= 250
    assert json.loads(result.stdout.splitlines()[-1])["ledger"]["unsampled_ms"] == unsampled
    assert re.search(r"\d+ ms in thread, \d+ ms in process", result.stderr)
    assert ("151 threads ended partway through a sampling period of 10 ms; raise -F, or use -a, "
            "or 'kymo record' as root") in result.stderr


def test_samples_that_a_filter_hides_are_not_unsampled(phases):
    result = kymo("top", "-e", "page-faults:u", "-c", 10, "--comms", "nobody", phases,
                  "first", 20000)
    assert "unsampled" not in result.stderr


def test_samples_fade_by_the_half_life(phases):
    with refreshing("--half-life", 0.4, phases, "first", 2000, "second", 100,
                    "wait", 0) as (tables, release):
        full = up_to("second", tables)[-1]
        faded = next(table for table in tables if table["seconds"] > full["seconds"] + 0.5)
        release()
        list(tables)
    (then, before), (now, after) = ((table["seconds"], column(table, "samples")["first"])
                                    for table in (full, faded))
    assert after == pytest.approx(before * 0.5 ** ((now - then) / 0.4), 0.02)


def test_without_history_the_intervals_add_up(phases):
    with refreshing("-z", phases, "first", 300, "second", 100, "wait", 0,
                    "second", 100) as (coming, release):
        tables = up_to("second", coming)
        release()
        tables += coming
    assert sum(column(table, "samples").get("first", 0) for table in tables) == 300
    assert "first" not in column(tables[-1], "samples")


def test_stacks_are_complete(phases):
    text = kymo("top", *FAULTS, "-g", "--symbols", "first", phases, "first", 500).stdout
    assert re.search(r"Children +Self", text)
    assert re.search(r"---first\s+run_phase\s+main\s+(__libc_start\S+\s+)+_start\n", text)


def test_a_running_process_is_followed_to_its_end(phases):
    with start([phases, "wait", 0, "first", 300], stdin=subprocess.PIPE) as process, \
            start([KYMO, "top", *FAULTS, "-d", 0.1, "--format", "json", "-p", process.pid],
                  stdout=subprocess.PIPE) as top:
        top.stdout.readline()
        process.stdin.close()
        tables = [json.loads(line) for line in top.stdout]
    assert top.returncode == 0
    assert max(column(table, "samples").get("first", 0) for table in tables) > 250


def test_a_watchpoint_has_a_table_of_its_own(phases):
    last = refreshes("-e", "mem:phases_run:w:u", *FAULTS, phases, *["first", 2] * 7)[-1]
    assert column(last, "samples") == {"run_phase": 7}
    assert column(last, "samples", event=1)["first"] == 14


def test_a_probe_is_grouped_by_its_argument(phases):
    need_tracepoints()
    last = refreshes("--probe", "first pages", "-s", "pages", phases,
                     "first", 3, "first", 5, "first", 3)[-1]
    assert column(last, "samples", "pages") == {"0x3": 2, "0x5": 1}


def test_a_jit_map_is_read_again(program):
    with start([KYMO, "top", "-d", 0.1, "sh", "-c", f"{program('jit.c')} >path; read _"],
               stdin=subprocess.PIPE, stdout=subprocess.PIPE) as top:
        wait_until(lambda: "generated" in top.stdout.readline() and Path("path").read_text())
        path = Path(Path("path").read_text().strip())
        path.write_text(path.read_text().replace("generated", "recompiled"))
        try:
            wait_until(lambda: "recompiled" in top.stdout.readline())
        finally:
            path.unlink()
            top.communicate()


def test_the_status_is_the_commands_and_bad_usage_is_refused():
    assert "Overhead" in kymo("top", "sh", "-c", "exit 3", status=3).stdout
    assert_one_error(kymo("top", *FAULTS, "./absent", status=1), "./absent")
    assert_one_error(kymo("top", *FAULTS, "-s", "symbol_to", "true", status=2), "symbol_to")


class Top(Terminal):
    """Follows a shell script, in which `hold` waits until the test calls release()."""

    def __init__(self, script, *flags, **terminal):
        os.mkfifo("gate")
        # Without this, a `hold` could take the close() of the last release() for the next one.
        self._gate = os.open("gate", os.O_RDWR)
        super().__init__([KYMO, "top", *FAULTS, "-d", 0.1, "--half-life", 1000, *flags, "sh", "-c",
                          f"hold() {{ read _ <gate; }}; {script}"], **terminal)

    @staticmethod
    def release():
        """Fails, and does not hang, if the workload never comes to its gate."""
        run(["timeout", 30, "sh", "-c", "echo >gate"])

    def __exit__(self, *_):
        super().__exit__()
        os.close(self._gate)

    def after(self, keys, wanted):
        self.press(*keys.split())
        return self.wait_for(wanted)


def test_the_keys_zoom_filter_and_show_callers(phases):
    shutil.copy(phases, "other")
    with Top(f"{phases} first 1500; ./other second 500; hold", "--no-children",
             "--call-graph", "dwarf,2048") as top:
        top.wait_for(lambda text: share(text, "second") and share(text, "first") ==
                     pytest.approx(3 * share(text, "second"), 0.05))

        screen = top.after("Enter", "Callers of phases  [.] first")
        assert re.search(r"% +first\n.*% +run_phase\n.*% +main\n(.*\n)+.*% +_start\n", screen)
        top.after("Left", "Shared Object")

        screen = top.after("Down p", "Process: ")
        assert re.search(r"Process: \d+ other", screen) and "ld-linux" in screen
        assert share(screen, "second") and not share(screen, "first")
        assert "ld-linux" not in top.after("d", "Binary: other")
        top.after("Left Left", lambda text: "Process:" not in text and share(text, "first"))

        screen = top.after("/ SECO Enter", "Filter: SECO")
        assert share(screen, "second") and not share(screen, "first")
        top.after("Escape", lambda text: share(text, "first"))

        assert re.search(r">.*\d+:phases\n.*\d+:other\n", top.after("s", "Pid:Command"))
        assert share(top.after("Enter", "Process: "), "first")
        assert " main\n" in top.after("c", "Children")
        top.after("?", "zoom into this row's binary")
        top.press("x", "q")
        assert top.finish() == 0


def test_a_function_is_annotated_and_a_zoom_keeps_the_cursor(phases):
    with Top(f"{phases} first 900 second 400; hold", columns=len(str(phases)) + 60) as top:
        top.wait_for(lambda text: share(text, "first") and share(text, "second"))
        assert re.search(r"^>.* second$", top.after("Down d", "Binary: phases"), re.M)
        heading = re.compile(r"(?s)Code of.*# second in [^\n]*: (\d+) samples")
        samples = heading.search(top.after("a", heading.search))
        assert 0 < int(samples[1]) <= 400
        top.after("Enter", lambda text: re.search(r"^> +100.00% .* \w+:  \w+", text, re.M))
        assert re.search(r"^>.* second$", top.after("Left", "Shared Object"), re.M)


def test_it_fits_any_size_and_ctrl_c_restores_the_terminal(phases):
    with Top(f"echo chatter; {phases} first 500; hold") as top:
        for columns, lines in (80, 24), (44, 6), (1, 1), (130, 40):
            top.resize(columns, lines)
            screen = top.wait_for(lambda text: lines == 1 or (
                share(text, "first") and text.splitlines()[lines - 1].startswith("Enter open")))
            assert "chatter" not in screen
        top.press("C-c")
        assert top.finish() == 0
        assert re.search(r"chatter\n(.*\n)+.*\[\.\] first", top.text("-S", "-"))


def test_a_pause_holds_the_picture(phases):
    with Top(f"{phases} first 500; hold; {phases} second 500; touch done; hold; "
             f"{phases} second 90; hold") as top:
        top.wait_for("] first")
        top.after("Space", "[paused]")
        paused = top.text()
        top.release()
        wait_until(Path("done").exists)
        time.sleep(0.3)  # for a few refreshes
        top.after("?", "Keys")
        top.after("?", lambda text: text == paused)
        top.after("Space", lambda text: "[paused]" not in text)
        top.release()
        top.wait_for("] second")
        top.release()
        assert top.finish() == 0


def test_the_callers_of_a_row_that_has_gone_say_so(phases):
    with Top(f"until [ -e stop ]; do {phases} first 50 sleep 50; done; hold", "-g",
             "--half-life", 0.2, "--symbols", "first") as top:
        top.wait_for("] first")
        top.after("Enter", "Callers of phases  [.] first")
        Path("stop").touch()
        top.wait_for("No samples left of phases  [.] first")
        top.press("q")
        assert top.finish() == 0


def test_lost_records_are_on_the_screen(phases):
    with Top(f"hold; {phases} first 2000; touch done; hold", "-m", 1) as top:
        top.wait_for("page-faults")
        os.kill(top.pid(), signal.SIGSTOP)
        top.release()
        wait_until(Path("done").exists)
        os.kill(top.pid(), signal.SIGCONT)
        top.wait_for("records lost")
        top.press("q")
        assert top.finish() == 0
        assert ledger_count(top.text("-J", "-S", "-"), "records lost") > 1800


def test_a_notice_about_a_language_waits_until_the_screen_has_ended():
    with Top(f"hold; {need('perl')} -e '@x = 1..1e6'; hold", "-s", "dso") as top:
        top.wait_for("page-faults")
        top.release()
        top.wait_for("perl")
        top.press("q")
        top.finish()
        assert "Perl functions are not shown" in top.text("-J", "-S", "-")


def test_exited_programs_are_let_go_even_while_the_terminal_is_stopped(phases):
    def holds_it():
        return "/brief\n" in run(["ls", "-l", f"/proc/{top.pid()}/fd"], status=None).stdout

    shutil.copy(phases, "brief")
    with Top("hold; ./brief first 50 wait 0 <gate; hold", "-z") as top:
        top.wait_for("page-faults")
        top.press("C-s")
        top.release()
        wait_until(holds_it)
        top.release()
        wait_until(lambda: not holds_it())
        top.press("C-q", "q")
        assert top.finish() == 0


@pytest.mark.skipif(os.geteuid() != 0, reason="it needs the kernel's events")
def test_either_mode_can_be_hidden(program):
    def touches(flag):
        rows = column(refreshes(flag, "-z", "-d", 1000, "-e", "page-faults", "-c", 1,
                                program("faults.c"), 100)[-1], "samples")
        return rows.get("touch", 0)

    assert (touches("-K"), touches("-U")) == (100, 0)
