"""Makes the benchmark's recordings, with perf, so that both tools read the same files."""

import re
import subprocess
from pathlib import Path

from measure import Tools, output_of

PROGRAMS = Path(__file__).resolve().parent.parent / "tests" / "programs"

FUNCTIONS = 2000
STACKS = 50_000
SAMPLES_PER_STACK = 20
GENERATED_FRAMES = 19  # with main, libc and the leaf, a stack has 22

RAW_SAMPLES = 24_000
RAW_FREQUENCY = 4000

# Each function calls the next one on a path. The last takes one page fault, and so one sample.
CHAINS_MAIN = """
#include <stdlib.h>
#include <sys/mman.h>

#define PAGES 256

static void leaf(const unsigned short *path)
{
    static char *pages;
    static unsigned used;

    if (!pages)
        pages = mmap(0, PAGES * 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (used == PAGES) {
        madvise(pages, PAGES * 4096, MADV_DONTNEED);
        used = 0;
    }
    pages[4096 * used++] = 1;
}

int main(void)
{
    static unsigned short paths[STACKS][DEPTH + 1];

    for (int stack = 0; stack < STACKS; stack++) {
        for (int depth = 0; depth < DEPTH; depth++)
            paths[stack][depth] = random() % FUNCTIONS;
        paths[stack][DEPTH] = FUNCTIONS;
    }
    for (int round = 0; round < ROUNDS; round++) {
        for (int stack = 0; stack < STACKS; stack++)
            table[paths[stack][0]](paths[stack] + 1);
    }
    return 0;
}
"""


def chains_source(rounds: int) -> str:
    names = [f"function_{number}" for number in range(FUNCTIONS)]
    lines = [
        f"enum {{ FUNCTIONS = {FUNCTIONS}, STACKS = {STACKS}, DEPTH = {GENERATED_FRAMES},",
        f"       ROUNDS = {rounds} }};",
        "typedef void step(const unsigned short *path);",
        f"static step {', '.join(names)}, leaf;",
        f"static step *const table[] = {{ {', '.join(names)}, leaf }};",
    ]
    lines += [
        f"static void {name}(const unsigned short *path) {{ table[*path](path + 1); }}"
        for name in names
    ]
    return "\n".join(lines) + CHAINS_MAIN


def recorded(tools: Tools, name: str, *arguments: object) -> Path:
    path = tools.inputs / f"{name}.data"
    partial = path.with_suffix(".partial")
    if not path.exists():
        subprocess.run([tools.perf, "record", "-q", "-m", "1024", "-o", str(partial),
                        *map(str, arguments)], check=True)
        partial.rename(path)
    return path


def sample_count(tools: Tools, recording: Path) -> int:
    counts = output_of([tools.kymo, "report", "--stats", "-i", str(recording)])
    return int(re.findall(r"SAMPLE events: +(\d+)", counts)[0])


def workload(tools: Tools) -> str:
    return str(Path(tools.kymo).parent / "bench" / "workload")


def chains(tools: Tools, millions: int = 1) -> Path:
    """Frame-pointer samples over 50,000 distinct stacks."""
    name = "chains" if millions == 1 else f"chains{millions}"
    program = tools.inputs / name
    if not program.exists():
        subprocess.run(
            ["gcc", "-O0", "-g", "-fno-omit-frame-pointer", "-x", "c", "-", "-o", str(program)],
            input=chains_source(millions * SAMPLES_PER_STACK), text=True, check=True)
    return recorded(tools, name, "-e", "page-faults:u", "-c", 1, "-g", program)


def raw(tools: Tools) -> Path:
    """24,000 samples of Debian's Python, each with its raw stack."""
    return recorded(tools, "raw", "-e", "cpu-clock", "-F", RAW_FREQUENCY, "--call-graph", "dwarf",
                    "/usr/bin/python3", PROGRAMS / "work.py", RAW_SAMPLES / RAW_FREQUENCY)


def compile_job(tools: Tools) -> Path:
    return recorded(tools, "g++", "-e", "cpu-clock", "-F", RAW_FREQUENCY, "--call-graph", "dwarf",
                    "g++", "-O2", "-g", "-c", PROGRAMS / "containers.cpp", "-o", "/dev/null")


def syscalls(tools: Tools) -> Path:
    return recorded(tools, "syscalls", "-e", "raw_syscalls:*", workload(tools), "syscalls", 500_000)


def many(tools: Tools, kind: str, count: int) -> Path:
    """Of processes or mappings, with a sample for each of their page faults."""
    return recorded(tools, f"{kind}{count}", "-e", "page-faults:u", "-c", 1, "-g",
                    workload(tools), kind, count)
