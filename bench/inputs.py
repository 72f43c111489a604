"""Makes the benchmark's recordings, with perf, so that both tools read the same files."""

import subprocess
from pathlib import Path

PYTHON_WORKLOAD = Path(__file__).resolve().parent.parent / "tests" / "programs" / "work.py"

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


def chains_source() -> str:
    names = [f"function_{number}" for number in range(FUNCTIONS)]
    lines = [
        f"enum {{ FUNCTIONS = {FUNCTIONS}, STACKS = {STACKS}, DEPTH = {GENERATED_FRAMES},",
        f"       ROUNDS = {SAMPLES_PER_STACK} }};",
        "typedef void step(const unsigned short *path);",
        f"static step {', '.join(names)}, leaf;",
        f"static step *const table[] = {{ {', '.join(names)}, leaf }};",
    ]
    lines += [
        f"static void {name}(const unsigned short *path) {{ table[*path](path + 1); }}"
        for name in names
    ]
    return "\n".join(lines) + CHAINS_MAIN


def record(perf: str, path: Path, arguments: list[str]) -> None:
    partial = path.with_suffix(".partial")
    subprocess.run([perf, "record", "-q", "-m", "1024", "-o", str(partial), *arguments], check=True)
    partial.rename(path)


def chains(perf: str, folder: Path) -> Path:
    """A million frame-pointer samples over 50,000 distinct stacks."""
    path = folder / "chains.data"
    if not path.exists():
        program = folder / "chains"
        subprocess.run(
            ["gcc", "-O0", "-g", "-fno-omit-frame-pointer", "-x", "c", "-", "-o", str(program)],
            input=chains_source(), text=True, check=True)
        record(perf, path, ["-e", "page-faults:u", "-c", "1", "-g", str(program)])
    return path


def raw(perf: str, folder: Path) -> Path:
    """24,000 samples of Debian's Python, each with its raw stack."""
    path = folder / "raw.data"
    if not path.exists():
        record(perf, path, [
            "-e", "cpu-clock", "-F", str(RAW_FREQUENCY), "--call-graph", "dwarf",
            "/usr/bin/python3", str(PYTHON_WORKLOAD), str(RAW_SAMPLES / RAW_FREQUENCY)])
    return path
