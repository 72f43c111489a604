"""Naps in all kinds of frames. Before each nap it prints the stack, as Python itself sees it.

It first waits a second, in which the recorder can learn of the process. If the recorder is its
parent, $AWAIT_RECORDER makes that wait independent of the machine's speed.
"""

import asyncio
import json
import os
import subprocess
import sys
import threading
import time
from pathlib import Path


def describe(frame):
    while frame:
        code = frame.f_code
        name = getattr(code, "co_qualname", code.co_name)
        yield f"{name} {os.path.basename(code.co_filename)}:{frame.f_lineno}"
        frame = frame.f_back


def announce():
    os.write(1, json.dumps(list(describe(sys._getframe(1)))).encode() + b"\n")
    return [0.003] * 6  # on a busy machine, one may be over before the thread has left the CPU


def nap(*_):
    any(map(time.sleep, announce()))
    return 0


class Thing:
    def __init__(self, naps):
        if naps:
            nap()


def generator():
    yield 1
    yield nap()


async def coroutine():
    await asyncio.sleep(0)
    nap()


def through_c():
    return sorted([1], key=lambda _: list(map(nap, [1])))


def recurse(depth):
    return recurse(depth - 1) if depth else nap()


def größe_函数():
    try:
        raise ValueError
    except ValueError:
        nap()


def reuse_addresses():
    """Each function is freed before the next is made, and differs from it in one thing."""
    filler = "\n _ = nap" * 60  # it makes the line table long
    bodies = [*("\n" * 40 * i + "\n nap()" for i in range(10)),
              *("\n" * i + "\n nap()" + filler for i in range(4, 8)),
              *(filler + "\n" * i + "\n return nap()" for i in range(4, 8))]
    for name, file, body in [*((f"made_{i}", "made", "\n nap()") for i in range(10)),
                             *(("made", f"made_{i}", "\n nap()") for i in range(10)),
                             *(("made", "made", body) for body in bodies)]:
        names = {"nap": nap}
        exec(compile(f"def {name}():{body}", file, "exec"), names)
        names.pop(name)()
    for i in range(6):  # Python has not hashed these names and paths, whose ends are the same
        names = {"nap": nap}
        source = f"class Model{i // 2}:\n def validate_all_the_input_fields(): nap()"
        exec(compile(source, f"model_{(i + 1) // 2}_of_the_generated_handlers", "exec"), names)
        model = names.pop(f"Model{i // 2}")
        model.validate_all_the_input_fields()
        del model.validate_all_the_input_fields


def in_threads():
    def work(depth):
        for _ in range(100):  # without the GIL, a thread then has bytecode of its own
            Thing(False)
        recurse(depth)

    threads = [threading.Thread(target=work, args=[depth]) for depth in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


def in_children():
    if not os.fork():
        nap()
        os._exit(0)
    os.wait()
    subprocess.run([sys.executable, "-I", __file__, "child"], check=True)


def main():
    for i in range(101):  # by the last, the interpreter has specialised the call
        Thing(i == 100)
    list(generator())
    asyncio.run(coroutine())
    through_c()
    recurse(60)
    größe_函数()
    reuse_addresses()
    in_threads()
    in_children()


def is_idle(pid):
    try:
        return all(Path(task, "stat").read_text().rpartition(")")[2].split()[0] == "S"
                   for task in Path(f"/proc/{pid}/task").iterdir())
    except OSError:  # a thread has just ended
        return False


def await_recorder():
    """Counts only the moments in which the recorder has nothing left to do."""
    recorder = os.environ.setdefault("RECORDER", str(os.getppid()))
    idle = 0
    while idle < 30:
        threading.Event().wait(0.05)
        idle += is_idle(recorder)


def mask():
    os.umask(0)


if "AWAIT_RECORDER" in os.environ:
    await_recorder()
else:
    threading.Event().wait(1)
if "child" in sys.argv:
    nap()
elif "calls" in sys.argv:
    for _ in range(100):
        mask()
else:
    main()
