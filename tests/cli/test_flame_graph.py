import os
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest

from perfdata import Recording
from support import kymo, need, run

HOSTILE = "</title><script>]]>&"
STACKS = {"main;parse;read": 5, "main;parse": 1, "main;solve;solve;read": 3, f"main;{HOSTILE}": 1}
SVG = "{http://www.w3.org/2000/svg}"


@pytest.fixture
def graph(functions):
    functions.add(functions.start(Recording()), STACKS).write()
    kymo("export", "-o", "flame.svg")
    return Path("flame.svg").read_text()


def visible_frames(svg):
    """Each as its name, and its left edge and width in percent."""
    container = ElementTree.fromstring(svg).find(f"{SVG}g[@id='frames']")
    left, width = float(container.get("data-left")), float(container.get("data-width"))
    return [(title.text.rsplit(" (", 1)[0], round(100 * (float(box.get("x")) - left) / width),
             round(100 * float(box.get("width")) / width))
            for group in container if "hidden" not in group.get("class", "")
            for title, box, _ in [group]]


def in_browser(svg, script="", query=""):
    Path("page.svg").write_text(svg.replace("</svg>", f"<script>{script}</script></svg>"))
    return run([need("chromium"), "--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
                "--disable-background-networking", "--disable-component-update", "--disable-sync",
                "--user-data-dir=browser", *(["--no-sandbox"] if os.geteuid() == 0 else []),
                "--dump-dom", Path("page.svg").resolve().as_uri() + query]).stdout


def test_widths_follow_the_samples(graph):
    assert visible_frames(graph) == [
        ("all", 0, 100), ("demo", 0, 100), ("main", 0, 100), (HOSTILE, 0, 10), ("parse", 10, 60),
        ("read", 10, 50), ("solve", 70, 30), ("solve", 70, 30), ("read", 70, 30)]


def test_the_extension_chooses_the_format_unless_f_does(graph):
    kymo("export", "-o", "stacks.folded")
    kymo("export", "-o", "odd.svg", "-f", "folded")
    assert Path("stacks.folded").read_text() == Path("odd.svg").read_text()
    assert "demo;main;parse;read 5\n" in Path("odd.svg").read_text()


def test_a_click_zooms(graph):
    click = 'document.getElementById("frames").children[4].dispatchEvent(new Event("click"));'
    assert visible_frames(in_browser(graph, click)) == [
        ("all", 0, 100), ("demo", 0, 100), ("main", 0, 100), ("parse", 0, 100), ("read", 0, 83)]


def test_a_search_counts_each_sample_once(graph):
    page = in_browser(graph, query="?s=solve|read")
    assert len(re.findall(r'<g [^>]*class="match"', page)) == 4
    assert "Matched: 80.00%" in page
