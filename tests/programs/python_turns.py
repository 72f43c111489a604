"""60, 30 and 10% in functions that take turns every 0.1 ms or so; then some time in zlib."""

import random
import sys
import time
import zlib


def sixty(size):
    for _ in range(60):
        for _ in range(size):
            pass


def thirty(size):
    for _ in range(30):
        for _ in range(size):
            pass


def ten(size):
    for _ in range(10):
        for _ in range(size):
            pass


def turns(until):
    while time.process_time() < until:
        # Rounds of one length could fall into step with the samples.
        for size in random.choices(range(50, 150), k=20):
            sixty(size)
            thirty(size)
            ten(size)


def squeeze(until):
    while time.process_time() < until:
        zlib.compress(bytes(range(256)) * 400, 9)


print("ready", flush=True)
turns(time.process_time() + float(sys.argv[1]))
squeeze(time.process_time() + 0.05)
