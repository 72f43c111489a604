"""Encodes samples of loads and stores, with the data sources of <linux/perf_event.h>."""

import perfdata as pd
from support import run

HIT, MISS, L1, LFB, L2, L3, RAM, REMOTE_RAM, _, REMOTE_CACHE, _, IO, UNCACHED = (
    1 << bit + 5 for bit in range(1, 14))
LOAD, STORE, NO_LEVEL, SNOOP_HIT, HITM, LOCKED, REMOTE, PEER, BY_DATA, BY_ADDRESS = (
    1 << bit for bit in (1, 2, 5, 21, 23, 25, 37, 39, 41, 42))
CONTENDED, WRITTEN = LOAD | L3 | HIT | HITM, STORE | L1 | HIT
CPU_COUNT, NUMA_TOPOLOGY = 7, 14
BASE = 0x400000


class Accesses(pd.Recording):
    """Process 10 runs a program that is not position-independent, and prints its addresses."""

    def __init__(self, program):
        super().__init__([pd.Event("mem", pd.USUAL_FIELDS | pd.ADDR | pd.WEIGHT | pd.DATA_SRC)])
        self.sections[CPU_COUNT] = self.pack("II", 8, 8)
        self.sections[NUMA_TOPOLOGY] = self.pack("IIQQ", 1, 0, 1, 1) + self.string("0-7")
        self.at = addresses(program)
        self.comm(10, "app")
        for tid in range(11, 16):
            self.fork(10, 10, tid)
        self.mmap(10, BASE + 0x1000, 0x1000, str(program), offset=0x1000)

    def map_data(self, pid, start, inode, offset=0, is_shared=True, path="/dev/zero (deleted)"):
        body = self.pack("IIQQQIIQQII", pid, pid, start, 0x4000, offset, 0, 1, inode, 0, 3,
                         1 if is_shared else 2) + pd.padded(path, 8)
        self.add_stamped(pd.MMAP2, body, pid, misc=pd.USER | 1 << 13)

    def access(self, tid, address, source, count=1, pid=10, cpu=None, latency=100):
        code = self.at["produce" if source & STORE else "consume"]
        for _ in range(count):
            self.sample(pid, [code, self.at["main"] + 9], tid=tid, addr=address, source=source,
                        cpu=tid % 8 if cpu is None else cpu, weight=latency)

    def update(self, tid, address, count=20, **options):
        self.access(tid, address, CONTENDED, count, **options)
        self.access(tid, address, WRITTEN, count, **options)


def addresses(program):
    words = run([program]).stdout.split()
    return {name: int(address, 16) for name, address in zip(words[::2], words[1::2])}
