"""The browser of `report`, in tmux."""

import os
import re

import pytest

import perfdata
from schedule import ARRIVES, BLOCKS, Schedule
from conditions import need_context_switches
from support import KYMO, kymo, open_fifo_to_write
from terminal import Terminal


@pytest.fixture
def browser(functions):
    recording = functions.start(perfdata.Recording([perfdata.Event(), perfdata.Event("faults")]))
    recording.comm(functions.pid, "helper", tid=7)
    recording.add_stamped(perfdata.LOST, recording.words([100, 12]), functions.pid)
    functions.add(recording, {"main;parse;scan;copy": 50, "main;print;format;copy": 30})
    functions.add(recording, {"worker;compress": 20}, tid=7)
    functions.add(recording, {"main;touch": 5}, event=1)
    recording.write()
    with Terminal([KYMO, "report"]) as terminal:
        terminal.wait_for("100 samples of cycles")
        yield terminal


def go_to(terminal, name):
    terminal.press("/", name, "Enter")
    terminal.wait_for(lambda text: re.search(rf"^>.*{name}", text, re.M))


def test_callers_and_callees_open_and_close(browser):
    assert "12 records lost" in browser.text()
    go_to(browser, "copy")
    browser.press("Enter")
    text = browser.wait_for("Callers of copy")
    assert re.search(r"50.00% +- scan\n.* parse\n.* main\n +30.00% +\+ format\n\n", text)
    go_to(browser, "format")
    browser.press("Enter")
    browser.wait_for(" print")
    browser.press("Down", "Enter")
    browser.wait_for(lambda text: re.search(r"^>.*\+ format\n\n", text, re.M))
    browser.press("Left")
    go_to(browser, "main")
    browser.press("C")
    assert re.search(r"80.00% +main\n +50.00% +- parse\n.* scan\n.* copy\n +30.00% +\+ print",
                     browser.wait_for("Callees of main"))
    browser.press("q")
    assert browser.finish() == 0 and "12 records lost" in browser.text()


def test_zoom_events_help_and_interruption(browser):
    go_to(browser, "compress")
    browser.press("t")
    assert "parse" not in browser.wait_for("Thread: 7 helper")
    browser.press("d")
    browser.wait_for("Binary: [JIT]")
    browser.press("Left", "Left")
    browser.wait_for("parse")
    browser.press("/", "nowhere", "Enter")
    browser.wait_for("no row here has 'nowhere'")
    browser.press("Tab")
    assert "touch" in browser.wait_for("5 samples of faults")
    browser.resize(50, 20)
    browser.press("?")
    browser.wait_for("its callees")
    browser.press("C-c")
    assert browser.finish() == 0


def test_it_opens_on_own_cost_and_the_cursor_keeps_its_row(functions):
    scaffolding = ";".join(f"std::rt::start{n}" for n in range(30))
    stacks = {f"main;{scaffolding};app::run;<core::Map as core::Iterator>::fold;app::hash": 60,
              f"main;{scaffolding};app::save;app::hash": 10, f"main;{scaffolding};app::save": 30}
    functions.add(functions.start(perfdata.Recording()), stacks).write()
    with Terminal([KYMO, "report"]) as terminal:
        text = terminal.wait_for("by own cost")
        assert re.search(r"Symbol\n> +70.00% +70.00% .*app::hash\n.* 30.00% .*app::save", text)
        assert "Hottest path, 60.0%: main > ... > app::run > ... > app::hash\n" in text
        terminal.press("o")
        assert re.search(r"Symbol\n> +100.00% +0.00%", terminal.wait_for("with callees"))
        go_to(terminal, "app::save")
        for key, sign in ("o", "by own cost"), ("t", "Thread:"), ("d", "Binary:"):
            terminal.press(key)
            assert re.search(r"^>.*app::save", terminal.wait_for(sign), re.M)
    with Terminal([KYMO, "report", "--children"]) as terminal:
        terminal.wait_for("with callees")


def test_it_opens_on_the_contended_lock(can_record, program):
    need_context_switches()
    kymo("record", "--off-cpu", program("contended.c"))
    with Terminal([KYMO, "report"]) as terminal:
        text = terminal.wait_for("set aside")
        assert re.search(r"^>.* update_account +\w*pthread_mutex_lock$", text, re.M), text
        assert "update_account > " in text and re.search("Idle: 1[67] of 21 threads", text)
        terminal.press("i")
        text = terminal.wait_for("counted")
        assert re.search(r"^>.* await_request +\w*pthread_cond_wait", text, re.M)


def test_columns_make_room_for_names(functions):
    name = "wait_for_the_next_request"
    schedule = Schedule(functions)
    schedule.switch(1000, BLOCKS, f"main;{name}")
    schedule.switch(1500, ARRIVES)
    schedule.recording.write()
    with Terminal([KYMO, "report"]) as terminal:
        assert "Wall" not in terminal.wait_for(name)
        terminal.resize(120, 24)
        terminal.wait_for(lambda text: re.search("Wall .* Shared Object", text))


def test_a_function_is_annotated(can_record, program):
    kymo("record", program("inlined.c"))
    with Terminal([KYMO, "report", "--no-children"], columns=100) as terminal:
        terminal.wait_for("outer")
        terminal.press("a")
        terminal.wait_for("BURN(0.4); /* the hot line */")
        terminal.press("Enter")
        terminal.wait_for(lambda text: re.search(r"^> +\d+\.\d\d% .* \w+:  \w+", text, re.M))


def test_a_slow_recording_shows_progress_and_then_does_not(functions):
    contents = functions.add(functions.start(perfdata.Recording()), {"main": 3}).as_pipe()
    os.mkfifo("slow")
    with Terminal([KYMO, "report", "--stdio", "-i", "slow"], PAGER="cat") as terminal:
        with open_fifo_to_write("slow") as pipe:
            pipe.write(contents)
            terminal.wait_for("kymo: read 0 MB (")
        assert terminal.finish() == 0
        assert "[.] main" in terminal.text() and "kymo: read" not in terminal.text()


def test_several_recordings_are_browsed_as_one(functions):
    for path, stack in ("a.data", "main;parse;copy"), ("b.data", "main;print;copy"):
        functions.add(functions.start(perfdata.Recording()), {stack: 5}).write(path)
    with Terminal([KYMO, "report", "a.data", "b.data"]) as terminal:
        terminal.wait_for("10 samples of cycles")
        go_to(terminal, "copy")
        terminal.press("Enter")
        assert re.search(r"50.00% +- parse\n.* main\n +50.00% +\+ print",
                         terminal.wait_for("Callers of copy"))
        terminal.press("a")
        terminal.wait_for("kymo annotate -i")
