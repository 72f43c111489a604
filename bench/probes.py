#!/usr/bin/env python3
"""Times the look-up of a function and its parameters in DWARF, by kymo and by perf."""

import argparse
import os
import sys
import tempfile
from pathlib import Path

from measure import output_of, timed_in_turn

LIBC = "/usr/lib/x86_64-linux-gnu/libc.so.6"
VMLINUX_SCRIPT = Path(__file__).resolve().parents[1] / "tests" / "vm" / "vmlinux"


def run_case(name: str, arguments: list[str], kymo: str, perf: str) -> bool:
    commands = [[tool, "probe", *arguments] for tool in (kymo, perf)]
    fetched = [output_of(command).split()[2:] for command in commands]
    ours, theirs = (run.seconds for run in timed_in_turn(*commands))
    print(f"| {name} | `{arguments[-1]}` | {theirs:.3f} s | {ours:.3f} s | {theirs / ours:.1f}× |",
          flush=True)
    if fetched[0] != fetched[1]:
        print(f"  the results differ: {fetched[0]} against {fetched[1]}", file=sys.stderr)
    return fetched[0] == fetched[1]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kymo", required=True)
    parser.add_argument("--perf", required=True)
    options = parser.parse_args()

    # Debian compresses libc's DWARF, and both tools spend most of their time inflating it.
    cases = {"kymo": ["-x", options.kymo, "-D", "symbol_table_find $params"],
             "libc, compressed": ["-x", LIBC, "-D", "getenv $params"]}
    if os.environ.get("KYMO_TEST_VMLINUX"):
        cases["vmlinux"] = ["-k", output_of([str(VMLINUX_SCRIPT)]).strip(), "-D",
                            "vfs_read $params"]
    print("\n| Binary | Probe | perf | kymo | Ratio |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as home:
        os.environ["HOME"] = home  # so that neither tool has a cache yet
        agreed = [run_case(*case, options.kymo, options.perf) for case in cases.items()]
        saved = f"{home}/saved.probes"
        output_of([options.kymo, "probe", "-x", LIBC, "--output", saved, "-a", "getenv $params"])
        output_of([options.kymo, "probe", "-x", LIBC, "--load", saved])
        agreed.append(run_case("libc, cached", cases["libc, compressed"], options.kymo,
                               options.perf))
    return 0 if all(agreed) else 1


if __name__ == "__main__":
    sys.exit(main())
