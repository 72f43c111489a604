"""The machines. Their files follow the kernel's Documentation/ABI/testing/sysfs-bus-event_source-*,
and their encodings the vendors' manuals."""

from dataclasses import dataclass, field

from trace_model import FORMATS, SKYLAKE

from .attr import RAW
from .pmus import AmdCore, ArmCore, Core, Ibs, IntelCore, IntelTrace, Spe


@dataclass
class Machine:
    version: tuple
    cpuinfo: str
    libpfm: str  # libpfm's name for the PMU, or for the nearest that its version 4.13 knows
    pmus: list
    cpu_count: int = 0  # a Model sets this and the next
    host_types: dict = field(default_factory=dict)

    @property
    def cores(self):
        return [pmu for pmu in self.pmus if isinstance(pmu, Core)]

    def pmu(self, name):
        return next((pmu for pmu in self.pmus if pmu.name == name), None)

    def cpus_of(self, pmu):
        """The kinds of core share the CPUs evenly, in order."""
        if pmu not in self.cores:
            return range(self.cpu_count)
        kind, kinds = self.cores.index(pmu), len(self.cores)
        return range(kind * self.cpu_count // kinds, (kind + 1) * self.cpu_count // kinds)


def config(**terms):
    return {term: bits if ":" in bits else f"config:{bits}" for term, bits in terms.items()}


def words(*lines):
    return tuple(" ".join(lines).split())


COMMON = "cycles instructions cache-references cache-misses branches branch-misses"
X86_FORMATS = config(event="0-7", umask="8-15", edge="18", inv="23", cmask="24-31")

INTEL_FORMATS = X86_FORMATS | config(pc="19", offcore_rsp="config1:0-63", ldlat="config1:0-15")
INTEL_EVENTS = {"cpu-cycles": "event=0x3c", "instructions": "event=0xc0",
                "cache-references": "event=0x2e,umask=0x4f",
                "cache-misses": "event=0x2e,umask=0x41", "branch-instructions": "event=0xc4",
                "branch-misses": "event=0xc5", "bus-cycles": "event=0x3c,umask=0x01",
                "ref-cycles": "event=0x00,umask=0x03"}
INTEL_GENERIC = words(COMMON, "bus-cycles ref-cycles L1-dcache-loads L1-dcache-stores",
                      "L1-icache-load-misses LLC-loads LLC-load-misses LLC-stores LLC-store-misses",
                      "dTLB-loads dTLB-load-misses dTLB-stores dTLB-store-misses iTLB-load-misses",
                      "branch-loads branch-load-misses")
INTEL_FIXED = words("cycles instructions ref-cycles")
LOADS = "event=0xcd,umask=0x1,ldlat=3"
METRICS = words("topdown-retiring topdown-bad-spec topdown-fe-bound topdown-be-bound",
                "topdown-heavy-ops topdown-br-mispredict topdown-fetch-lat topdown-mem-bound")
PT = IntelTrace("intel_pt", 4001, config(**FORMATS), caps=SKYLAKE,
                other_files={"nr_addr_filters": 2, "tsc_art_ratio": "216:2",
                             "max_nonturbo_ratio": 26})
BTS = IntelTrace("intel_bts", 4002)  # not with page-table isolation, which Skylake needs


def intel_caps(pmu_name):
    return {"pmu_name": pmu_name, "max_precise": 3, "branches": 32}


def skylake():
    events = {"mem-loads": LOADS, "mem-stores": "event=0xd0,umask=0x82",
              "topdown-total-slots": "event=0x3c,umask=0x0,any=1", "topdown-total-slots.scale": "2",
              "topdown-slots-issued": "event=0xe,umask=0x1",
              "topdown-slots-retired": "event=0xc2,umask=0x2",
              "topdown-fetch-bubbles": "event=0x9c,umask=0x1",
              "topdown-recovery-bubbles": "event=0xd,umask=0x1,any=1",
              "topdown-recovery-bubbles.scale": "2"}
    return IntelCore("cpu", RAW, INTEL_FORMATS | config(any="21", frontend="config1:0-23"),
                     INTEL_EVENTS | events, intel_caps("skylake"), counters=4, fixed=INTEL_FIXED,
                     generic=INTEL_GENERIC + words("L1-dcache-load-misses iTLB-loads node-loads",
                                                   "node-load-misses"))


def p_core(name, pmu_name, counters=8, needs_aux=True, levels=2):
    """Golden Cove and later; or, with one level of top-down, Ice Lake."""
    events = {"mem-loads": LOADS, "mem-stores": "event=0xcd,umask=0x2",
              "slots": "event=0x00,umask=0x4",
              **({"mem-loads-aux": "event=0x03,umask=0x82"} if needs_aux else {}),
              **{metric: f"event=0x00,umask={0x80 + i:#x}"
                 for i, metric in enumerate(METRICS[:4 * levels])}}
    return IntelCore(name, RAW, INTEL_FORMATS | config(frontend="config1:0-23"),
                     INTEL_EVENTS | events, intel_caps(pmu_name), counters=counters,
                     fixed=(*INTEL_FIXED, "slots", *METRICS),
                     generic=INTEL_GENERIC + words("L1-dcache-load-misses node-loads",
                                                   "node-load-misses"))


def e_core(name, type, pmu_name, counters=6):
    """Gracemont and later. Its top-down events are ordinary ones."""
    events = {"mem-loads": "event=0xd0,umask=0x5,ldlat=3", "mem-stores": "event=0xd0,umask=0x6",
              "topdown-retiring": "event=0xc2", "topdown-bad-spec": "event=0x73",
              "topdown-fe-bound": "event=0x71", "topdown-be-bound": "event=0x74"}
    return IntelCore(name, type, INTEL_FORMATS, INTEL_EVENTS | events, intel_caps(pmu_name),
                     counters=counters, fixed=INTEL_FIXED,
                     generic=INTEL_GENERIC + words("L1-icache-loads"))


def zen(caps, **ibs_terms):
    events = {"cpu-cycles": "event=0x76", "instructions": "event=0xc0",
              "cache-references": "event=0x60,umask=0xff", "cache-misses": "event=0x64,umask=0x09",
              "branch-instructions": "event=0xc2", "branch-misses": "event=0xc3",
              "stalled-cycles-frontend": "event=0xa9"}
    generic = words(COMMON, "stalled-cycles-frontend L1-dcache-loads L1-dcache-load-misses",
                    "L1-dcache-prefetches L1-icache-loads L1-icache-load-misses dTLB-loads",
                    "dTLB-load-misses iTLB-loads iTLB-load-misses branch-loads branch-load-misses")
    ibs_caps = {"zen4_ibs_extensions": 1} if "l3missonly" in ibs_terms else {}
    return [AmdCore("cpu", RAW, X86_FORMATS | config(event="0-7,32-35"), events,
                    {"max_precise": 0, **caps}, counters=6, generic=generic),
            Ibs("ibs_op", 4011, config(cnt_ctl="19", **ibs_terms), caps=ibs_caps)]


def arm_core(name, type, slots=0):
    numbers = {"l1i_cache_refill": 0x1, "l1d_cache_refill": 0x3, "l1d_cache": 0x4,
               "inst_retired": 0x8, "br_mis_pred": 0x10, "cpu_cycles": 0x11, "mem_access": 0x13,
               "l2d_cache": 0x16, "l2d_cache_refill": 0x17, "inst_spec": 0x1b, "br_retired": 0x21,
               "br_mis_pred_retired": 0x22, "stall_frontend": 0x23, "stall_backend": 0x24}
    if slots:
        numbers |= {"op_retired": 0x3a, "op_spec": 0x3b, "stall_slot_backend": 0x3d,
                    "stall_slot_frontend": 0x3e, "stall_slot": 0x3f}
    generic = words(COMMON, "bus-cycles stalled-cycles-frontend stalled-cycles-backend",
                    "L1-dcache-loads L1-dcache-load-misses L1-icache-loads L1-icache-load-misses",
                    "LLC-loads LLC-load-misses dTLB-loads dTLB-load-misses iTLB-loads",
                    "iTLB-load-misses branch-loads branch-load-misses")
    return ArmCore(name, type, config(event="0-15", long="config1:0", rdpmc="config1:1"),
                   {event: f"event={number:#06x}" for event, number in numbers.items()},
                   {"slots": f"{slots:#010x}"}, counters=6, fixed=("cycles",), generic=generic)


SPE = Spe("arm_spe_0", 4021,
          config(ts_enable="0", pa_enable="1", pct_enable="2", jitter="16", branch_filter="32",
                 load_filter="33", store_filter="34", event_filter="config1:0-63",
                 min_latency="config2:0-11"),
          caps={"min_interval": 1024, "arch_inst": 1, "count_size": 12, "ernd": 0})


def x86(vendor, family, model, name):
    return (f"vendor_id\t: {vendor}\ncpu family\t: {family}\nmodel\t\t: {model}\n"
            f"model name\t: {name}\nstepping\t: 1\nflags\t\t: fpu tsc")


def intel(version, model, name, libpfm, *pmus):
    return Machine(version, x86("GenuineIntel", 6, model, f"Intel {name}"), libpfm, [*pmus, PT])


def arm(part, revision=0, implementer=0x41):
    return (f"model name\t: ARMv8 Processor\nCPU implementer\t: {implementer:#x}\n"
            f"CPU variant\t: 0x0\nCPU part\t: {part:#x}\nCPU revision\t: {revision}")


def neoverse(part, slots, **identity):
    return Machine((6, 12), arm(part, **identity), "", [arm_core("armv8_pmuv3_0", 4020, slots)])


MACHINES = {
    "skylake-4.18": intel((4, 18), 85, "Skylake", "skx", skylake()),
    "skylake-5.10": intel((5, 10), 85, "Skylake", "skx", skylake()),
    "sapphire-rapids": intel((6, 8), 143, "Sapphire Rapids", "spr",
                             p_core("cpu", "sapphire_rapids"), BTS),
    "alder-lake": intel((6, 12), 151, "Alder Lake", "spr",
                        p_core("cpu_core", "alderlake_hybrid"),
                        e_core("cpu_atom", 4010, "alderlake_hybrid"), BTS),
    "lunar-lake": intel((6, 15), 189, "Lunar Lake", "spr",
                        p_core("cpu_core", "lunarlake_hybrid", counters=10, needs_aux=False),
                        e_core("cpu_atom", 4010, "lunarlake_hybrid", counters=8), BTS),
    "zen3": Machine((6, 8), x86("AuthenticAMD", 25, 1, "AMD Zen 3"), "amd64_fam19h_zen3", zen({})),
    "zen4": Machine((6, 14), x86("AuthenticAMD", 25, 17, "AMD Zen 4"), "amd64_fam19h_zen4",
                    zen({"branches": 16}, l3missonly="16", swfilt="config2:0")),
    "graviton": Machine((6, 8), arm(0xd40), "", [arm_core("armv8_pmuv3_0", 4020, slots=8), SPE]),
    "big-little": Machine((6, 12), arm(0xd05), "", [arm_core("armv8_cortex_a55", 4020),
                                                    arm_core("armv8_cortex_a76", 4022)]),
}

# For tests of one feature; the manual's examples are not run on these.
VARIANTS = {
    "ice-lake": intel((5, 15), 106, "Ice Lake", "icx",
                      p_core("cpu", "icelake", needs_aux=False, levels=1)),
    "zen5": Machine((6, 14), x86("AuthenticAMD", 26, 2, "AMD Zen 5"), "", zen({"branches": 16})),
    "neoverse-n2-r0p0": neoverse(0xd49, 5),
    "neoverse-n2-r0p3": neoverse(0xd49, 5, revision=3),
    "cobalt-100": neoverse(0xd49, 5, implementer=0x6d),
    "neoverse-v2": neoverse(0xd4f, 8),
    "neoverse-n3": neoverse(0xd8e, 5),
    "neoverse-v3": neoverse(0xd84, 10),
    "arrow-lake": intel((6, 15), 197, "Arrow Lake", "spr",
                        p_core("cpu_core", "arrowlake_h_hybrid", counters=10, needs_aux=False),
                        e_core("cpu_atom", 4010, "arrowlake_h_hybrid", counters=8),
                        e_core("cpu_lowpower", 4012, "arrowlake_h_hybrid", counters=8)),
}
