"""Runs kymo on a modelled machine, and answers the library that is preloaded into it."""

import copy
import os
import socket
import struct
import threading
import uuid
from errno import EACCES
from pathlib import Path

from support import kymo

from . import counting
from .attr import CPU_CLOCK, DUMMY, SOFTWARE, TASK_CLOCK, Attr, Sample
from .kernel import Event, Refusal, admit, refuse_if
from .pmus import ArmCore, Core, Ibs, IntelTrace, Spe
from .table import MACHINES, VARIANTS

OPEN, CONTROL, READ, CLOSE, WITHDRAW = range(5)
HEADER = struct.Struct("6i")
PID_CGROUP = 4
NOBODY = 65534
HOST_PMUS = Path("/sys/bus/event_source/devices")
KERNEL_PMUS = ("software", "tracepoint", "breakpoint", "kprobe", "uprobe")
SIDE_BAND = ("mmap", "mmap2", "mmap_data", "comm", "task", "context_switch", "ksymbol", "bpf_event")
SHORTEST_PERIOD = 100_000  # nanoseconds


class Model:
    """The keys of `counts`, `running`, `silent` and `refused` are names of events, such as
    "cycles" or "cpu_atom/cycles". A test may change them between runs.

    counts    what read() gives: a number, or a function of the Event and the nanoseconds it ran
    running   the share of the time for which an event is on its PMU, where 0 is never
    silent    the events that open, and give no samples
    refused   an errno, or a function of the Event that returns one or 0
    """

    def __init__(self, name, folder, library, *, root=True, paranoid=2, version=None, cpus=0,
                 watchdog=False, counts=(), running=(), silent=(), refused=()):
        self.machine = copy.deepcopy((MACHINES | VARIANTS)[name])
        self.machine.version = version or self.machine.version
        self.machine.cpu_count = max(cpus, os.cpu_count(), len(self.machine.cores))
        self.folder, self.has_watchdog = folder, watchdog
        self.paranoid = -1 if root else paranoid
        self.counts, self.running, self.refused = dict(counts), dict(running), dict(refused)
        self.silent = set(silent)
        self.has_traces = False
        self.log = []
        self.describe_machine(paranoid)

        address = f"kymo-machine-{uuid.uuid4()}"
        self.env = {**os.environ, "LD_PRELOAD": str(library), "MACHINE_SOCKET": address,
                    "MACHINE_FOLDER": str(folder),
                    "MACHINE_EUID": str(0 if root else os.geteuid() or NOBODY),
                    "MACHINE_RELEASE": "{}.{}.0".format(*self.machine.version),
                    "LIBPFM_FORCE_PMU": self.machine.libpfm or "none",
                    "ASAN_OPTIONS": "verify_asan_link_order=0"}
        self.listener = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        self.listener.bind("\0" + address)
        self.listener.listen()
        self.server = threading.Thread(target=self.serve, daemon=True)
        self.server.start()

    def close(self):
        self.listener.shutdown(socket.SHUT_RDWR)
        self.server.join()
        self.listener.close()

    def kymo(self, *arguments, **options):
        self.log = []
        return kymo(*arguments, env=self.env, **options)

    def opened(self, hardware=True):
        """The events that the last run went on to use, without its trials."""
        return [event for event in self.log
                if event.is_used and (not hardware or self.machine.pmu(event.pmu))]

    def describe(self, files):
        """Writes files of the PMUs' folder, or of /sys and /proc if their paths are absolute."""
        for name, line in files.items():
            path = self.folder / (f"files{name}" if name.startswith("/") else f"sysfs/{name}")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(f"{line}\n")

    def add_traces(self, library):
        """Hands Intel PT, BTS and SPE to trace_kernel.c, for a workload of trace_cpu.c."""
        os.mkfifo(self.folder / "wake")
        with open(self.folder / "memory", "wb") as memory:
            memory.truncate(1 << 38)
        self.env["LD_PRELOAD"] += f" {library}"
        self.env["TRACE_MODEL"] = str(self.folder)
        self.has_traces = True

    def describe_machine(self, paranoid):
        machine = self.machine
        for pmu in machine.pmus:
            files, cpus = pmu.files(), machine.cpus_of(pmu)
            if isinstance(pmu, Spe):
                files["cpumask"] = list_cpus(cpus)
            elif isinstance(pmu, ArmCore) or pmu.name.startswith("cpu_"):
                files["cpus"] = list_cpus(cpus)
            self.describe({f"{pmu.name}/{name}": line for name, line in files.items()})
        for name in KERNEL_PMUS:
            if (HOST_PMUS / name).exists():
                (self.folder / "sysfs" / name).symlink_to(HOST_PMUS / name)
                machine.host_types[int((HOST_PMUS / name / "type").read_text())] = name
        cpus = range(machine.cpu_count)
        self.describe({"/sys/devices/system/cpu/online": list_cpus(cpus),
                       "/proc/sys/kernel/perf_event_paranoid": paranoid,
                       "/proc/sys/kernel/nmi_watchdog": int(self.has_watchdog),
                       "/proc/cpuinfo": "\n".join(f"processor\t: {cpu}\n{machine.cpuinfo}\n"
                                                  for cpu in cpus)})

    @staticmethod
    def setting(settings, event):
        return settings.get(f"{event.pmu}/{event.name}", settings.get(event.name))

    def serve(self):
        events = [None]
        while True:
            try:
                connection, _ = self.listener.accept()
            except OSError:
                return
            with connection:
                if message := connection.recv(8192):
                    connection.send(self.answer(events, message))

    def answer(self, events, message):
        request, number, thread, cpu, flags, errno = HEADER.unpack_from(message)
        event, data = events[number], message[HEADER.size:]
        if request == OPEN:
            event = Event(Attr.of(data), thread, cpu, leader=event)
            number = len(events)
            events.append(event)
            self.open(event, flags)
            self.forget_earlier_attempt(event)
            errno, data = event.errno, bytes(self.stand_in(event))
            cpu = cpu % os.cpu_count() if cpu >= 0 else cpu
        elif request == CONTROL:
            for member in event.group:
                member.is_used = True
        elif request == READ:
            data = counting.rewrite(self, event, data)
        else:
            event.is_open = False
            if request == WITHDRAW:
                event.errno, event.reason = errno, "the host refuses its stand-in"
            if event.leader and not event.is_used:
                event.leader.members.remove(event)
        return HEADER.pack(request, number, thread, cpu, flags, errno) + data

    def forget_earlier_attempt(self, event):
        """Where the host's locked memory is short, kymo closes all and tries smaller rings."""
        for old in self.log:
            if (old.pmu, old.name, old.thread, old.cpu) == (event.pmu, event.name, event.thread,
                                                            event.cpu):
                old.is_used &= old.is_open or old.reads > 0

    def open(self, event, flags):
        self.log.append(event)
        try:
            refuse_if(event.thread < 0 or flags & PID_CGROUP, EACCES,
                      "the model has no events for a whole CPU or a cgroup")
            admit(self.machine, event, self.paranoid)
            errno = self.setting(self.refused, event)
            errno = errno(event) if callable(errno) else errno
            refuse_if(errno, errno, "the test asked for this")
        except Refusal as refusal:
            event.errno, event.reason = refusal.args
            return
        event.is_open = True
        if event.leader:
            event.leader.members.append(event)

    def stand_in(self, event):
        """The event that the host opens. Its samples have the layout that kymo asked for."""
        attr = Attr.of(bytes(event.attr))
        pmu = self.machine.pmu(event.pmu)
        if os.geteuid() != 0:
            attr.exclude_kernel = attr.exclude_callchain_kernel = 1
        if pmu and not (self.has_traces and isinstance(pmu, IntelTrace | Spe)):
            is_silent = (not isinstance(pmu, Core | Ibs) or attr.sample_type & Sample.BRANCH_STACK
                         or {event.name, f"{event.pmu}/{event.name}"} & self.silent
                         or event.name == "mem-loads-aux")
            attr.type, attr.config = SOFTWARE, CPU_CLOCK if attr.sample_period else TASK_CLOCK
            attr.config1 = attr.config2 = attr.config3 = attr.precise_ip = 0
            attr.sample_type &= ~int(Sample.BRANCH_STACK)
            attr.branch_sample_type = attr.aux_output = 0
            if attr.sample_period and not attr.freq:
                attr.sample_period = max(attr.sample_period, SHORTEST_PERIOD)
            if is_silent:
                attr.sample_period = attr.freq = 0
        if event.cpu >= os.cpu_count():  # nothing ever runs there
            attr.type, attr.config = SOFTWARE, DUMMY
            for bit in SIDE_BAND:
                setattr(attr, bit, 0)
        return attr


def list_cpus(cpus):
    return f"{cpus[0]}-{cpus[-1]}" if len(cpus) > 1 else str(cpus[0])
