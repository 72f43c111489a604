"""Runs the harnesses of a build: briefly and seeded, or for some seconds each."""

import argparse
import re
import shutil
import subprocess
import sys
from pathlib import Path

import seeds

SHORT_RUN = ["-seed=1", "-runs=2000"]
# Leaks are looked for once, at the end, since each search takes as long as many inputs.
FLAGS = ["-max_len=8192", "-timeout=20", "-rss_limit_mb=1024", "-close_fd_mask=3",
         "-detect_leaks=0", "-verbosity=0", "-print_final_stats=1"]


def fuzz(build, name, seconds):
    """A long run adds to the inputs that earlier ones found. A short one starts afresh."""
    corpus = build / "corpus" / ("long" if seconds else "short") / name
    if not seconds:
        shutil.rmtree(corpus, ignore_errors=True)
    corpus.mkdir(parents=True, exist_ok=True)
    for seed, contents in getattr(seeds, name)().items():
        (corpus / f"seed-{seed}").write_bytes(contents)
    if seconds and name == "recording":  # what the recorder writes differs from run to run
        subprocess.run([build / "kymo", "record", "-o", corpus / "recorded", "true"])
    length = [f"-max_total_time={seconds}"] if seconds else SHORT_RUN
    result = subprocess.run([build / "tests" / "fuzz" / f"fuzz_{name}", *length, *FLAGS,
                             f"-artifact_prefix={build}/{name}-", corpus],
                            stderr=subprocess.PIPE, text=True, errors="replace")
    runs = re.search(r"number_of_executed_units: (\d+)", result.stderr)
    print(f"{name}:", result.stderr if result.returncode else f"{runs[1]} inputs, no fault",
          flush=True)
    return result.returncode == 0


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--seconds", type=int)
    options = parser.parse_args()
    names = options.names or sorted(path.stem.removeprefix("fuzz_")
                                    for path in Path(__file__).parent.glob("fuzz_*.c"))
    passed = [fuzz(options.build, name, options.seconds) for name in names]
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
