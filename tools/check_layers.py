#!/usr/bin/env python3
"""Check that includes point only down the layers, and that only the top layer prints or exits."""

import re
import sys
from pathlib import Path
from typing import Iterator

# From the top down. Folders that share a layer may include each other.
LAYERS = [
    ["cli", "tui"],
    ["api"],
    ["output"],
    ["analysis"],
    ["pipeline"],
    ["hwtrace"],
    ["profile"],
    ["capture"],
    ["events", "probe"],
    ["perfdata"],
    ["stream"],
    ["unwind", "tracepoint"],
    ["symbols"],
    ["abi", "arch"],
    ["base"],
]
DEPTH = {folder: depth for depth, layer in enumerate(LAYERS) for folder in layer}

INCLUDE = re.compile(r'\s*#\s*include\s+"([^"]*)"')
PRINT_OR_EXIT = re.compile(r"(?<![\w.>])(printf|fprintf|puts|fputs|perror|exit|abort)\((?!\))")


def faults_in(path: Path) -> Iterator[str]:
    folder = path.parts[1]
    if folder not in DEPTH:
        yield f"{path}: its folder is in no layer"
        return
    for number, line in enumerate(path.read_text().splitlines(), 1):
        include = INCLUDE.match(line)
        if include and DEPTH.get(include[1].split("/")[0], -1) < DEPTH[folder]:
            yield f"{path}:{number}: {folder} may not include {include[1]}"
        call = PRINT_OR_EXIT.search(line)
        if call and DEPTH[folder] > 0:
            yield f"{path}:{number}: the library may not call {call[1]}()"


def main(paths: list[str]) -> int:
    faults = [fault for path in paths for fault in faults_in(Path(path))]
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
