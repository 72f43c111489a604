"""A mixed Python workload that runs for the given number of CPU seconds."""

import json
import re
import sys
import time


def fibonacci(n):
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


def one_round():
    rows = [{"id": i, "name": f"item {i * 7919 % 1000}", "tags": ["a", "b"]} for i in range(2000)]
    text = json.dumps(rows)
    words = sorted(re.findall(r"\w+", text), key=str.lower)
    return fibonacci(18) + len(words) + len(json.loads(text))


end = time.process_time() + float(sys.argv[1])
while time.process_time() < end:
    one_round()
