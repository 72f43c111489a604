/*
 * The built-in top-down metrics. Each vendor has one set of formulas, whose private parts, such as
 * _width, are filled in for the model of CPU. docs/metrics.md gives the source of each.
 */
#include "aggregate/metrics/library.h"

#include "base/cleanup.h"
#include "events/pmu.h"

/* Each list ends with a zeroed entry. */
typedef const struct metric_definition definitions[];
typedef const struct metric_event events[];

#define PART(name, formula) \
	{ \
		name, formula, "", "", "" \
	}
#define LEVEL(level, name, formula, description) \
	{ \
		name, formula, "TopdownL" #level, description, "100% of slots" \
	}

#define FRONTEND "The front end delivered no operation"
#define BACKEND "The back end could not take an operation"
#define BAD_SPECULATION "Work was thrown away, or the core recovered from that"
#define RETIRING "An operation was issued, and later retired"

static definitions intel_level_1 = {
	LEVEL(1, "tma_frontend_bound", "_frontend / _slots - _dropped", FRONTEND),
	LEVEL(1, "tma_bad_speculation",
	      "max(1 - tma_frontend_bound - tma_backend_bound - tma_retiring, 0)", BAD_SPECULATION),
	LEVEL(1, "tma_backend_bound", "_backend / _slots + _cleared", BACKEND),
	LEVEL(1, "tma_retiring", "_retiring / _slots", RETIRING),
	PART("_frontend", "topdown\\-fe\\-bound"),
	PART("_backend", "topdown\\-be\\-bound"),
	PART("_retiring", "topdown\\-retiring"),
	PART("_slots", "_frontend + topdown\\-bad\\-spec + _backend + _retiring"),
	PART("_dropped", "0"),
	PART("_cleared", "0"),
	{ 0 },
};

static definitions intel_level_2 = {
	LEVEL(2, "tma_fetch_latency", "topdown\\-fetch\\-lat / _slots - _dropped",
	      "Front end: it delivered nothing at all, as after a cache or TLB miss"),
	LEVEL(2, "tma_fetch_bandwidth", "max(tma_frontend_bound - tma_fetch_latency, 0)",
	      "Front end: it delivered too few operations"),
	LEVEL(2, "tma_branch_mispredicts", "topdown\\-br\\-mispredict / _slots",
	      "Bad speculation: a branch was mispredicted"),
	LEVEL(2, "tma_machine_clears", "max(tma_bad_speculation - tma_branch_mispredicts, 0)",
	      "Bad speculation: the pipeline was cleared, as for memory ordering"),
	LEVEL(2, "tma_memory_bound", "topdown\\-mem\\-bound / _slots",
	      "Back end: it waited for loads or stores"),
	LEVEL(2, "tma_core_bound", "max(tma_backend_bound - tma_memory_bound, 0)",
	      "Back end: it waited for execution units or results"),
	LEVEL(2, "tma_heavy_operations", "topdown\\-heavy\\-ops / _slots",
	      "Retiring: instructions of several operations, or of microcode"),
	LEVEL(2, "tma_light_operations", "max(tma_retiring - tma_heavy_operations, 0)",
	      "Retiring: instructions of one operation"),
	{ 0 },
};

/* The kernel lets no event that samples lead the topdown-* events of a P-core. */
static definitions intel_in_samples = {
	PART("_frontend", "IDQ_UOPS_NOT_DELIVERED.CORE"),
	PART("_backend", "TOPDOWN.BACKEND_BOUND_SLOTS"),
	PART("_retiring", "UOPS_RETIRED.SLOTS"),
	PART("_slots", "TOPDOWN.SLOTS_P"),
	PART("_all_slots", "_slots"),
	{ 0 },
};

static events intel_p_core_events = {
	{ "IDQ_UOPS_NOT_DELIVERED.CORE", "event=0x9c,umask=0x01" },
	{ "TOPDOWN.BACKEND_BOUND_SLOTS", "event=0xa4,umask=0x02" },
	{ "TOPDOWN.SLOTS_P", "event=0xa4,umask=0x01" },
	{ "UOPS_RETIRED.SLOTS", "event=0xc2,umask=0x02" },
	{ 0 },
};

/* Intel's names for the fixed counters, which its metric files use. */
static events intel_fixed_events = {
	{ "INST_RETIRED.ANY", "instructions" },
	{ "CPU_CLK_UNHALTED.THREAD", "cpu-cycles" },
	{ "CPU_CLK_UNHALTED.CORE", "cpu-cycles" },
	{ "CPU_CLK_UNHALTED.REF_TSC", "ref-cycles" },
	{ "TOPDOWN.SLOTS", "slots" },
	{ "TSC", "msr/tsc/" },
	{ 0 },
};

static events ice_lake_events = {
	{ "INT_MISC.UOP_DROPPING", "event=0x0d,umask=0x10" },
	{ "INT_MISC.CLEARS_COUNT", "event=0x0d,umask=0x01,cmask=1,edge=1" },
	{ 0 },
};

static events golden_cove_events = { { "INT_MISC.UOP_DROPPING", "event=0xad,umask=0x10" }, { 0 } };

#define AMD_LEVEL(name, formula, description) \
	{ \
		name, formula " / (_width * cycles)", "TopdownL1;PipelineL1", description, \
			"100% of slots" \
	}

static definitions amd = {
	AMD_LEVEL("frontend_bound", "no_dispatch.frontend", FRONTEND),
	AMD_LEVEL("bad_speculation", "(ops_dispatched - ops_retired)",
		  "An operation was dispatched, and did not retire"),
	AMD_LEVEL("backend_bound", "no_dispatch.backend", BACKEND),
	AMD_LEVEL("retiring", "ops_retired", RETIRING),
	AMD_LEVEL("smt_contention", "no_dispatch.smt", "The core's other thread had the slot"),
	{ 0 },
};

static events amd_events = {
	{ "no_dispatch.frontend", "event=0x1a0,umask=0x01" },
	{ "no_dispatch.backend", "event=0x1a0,umask=0x1e" },
	{ "no_dispatch.smt", "event=0x1a0,umask=0x60" },
	{ "ops_dispatched", "event=0xaa,umask=0x07" },
	{ "ops_retired", "event=0xc1" },
	{ 0 },
};

/* The cycles in which a core recovers from a flush count as stalls, and belong to speculation. */
static definitions arm = {
	LEVEL(1, "frontend_bound",
	      "(stall_slot_frontend - _excess) / _slots - _frontend_recovery / cycles", FRONTEND),
	LEVEL(1, "bad_speculation",
	      "(1 - op_retired / op_spec) * _issued + (_frontend_recovery + _backend_recovery) / "
	      "cycles",
	      BAD_SPECULATION),
	LEVEL(1, "backend_bound", "stall_slot_backend / _slots - _backend_recovery / cycles",
	      BACKEND),
	LEVEL(1, "retiring", "op_retired / op_spec * _issued", RETIRING),
	PART("_slots", "_width * cycles"),
	PART("_issued", "1 - (stall_slot - _excess) / _slots"),
	{ 0 },
};

static events arm_events = {
	{ "br_mis_pred", "event=0x10" },
	{ "op_retired", "event=0x3a" },
	{ "op_spec", "event=0x3b" },
	{ "stall_slot_backend", "event=0x3d" },
	{ "stall_slot_frontend", "event=0x3e" },
	{ "stall_slot", "event=0x3f" },
	{ "stall_frontend_flush", "event=0x8162" },
	{ 0 },
};

enum { ARM_LIMITED = 0x41, MICROSOFT = 0x6d };
enum { NEOVERSE_N2 = 0xd49, AMD_FAMILY_19H = 0x19, AMD_FAMILY_1AH };

static const struct neoverse {
	uint64_t part;
	const char *width, *frontend_recovery, *backend_recovery;
} neoverses[] = {
	{ 0xd40, "8", "4 * br_mis_pred", "0" }, /* V1 */
	{ NEOVERSE_N2, "5", "br_mis_pred", "3 * br_mis_pred" },
	{ 0xd4f, "8", "br_mis_pred", "3 * br_mis_pred" }, /* V2 */
	{ 0xd8e, "5", "stall_frontend_flush", "0" }, /* N3 */
	{ 0xd84, "10", "stall_frontend_flush", "0" }, /* V3 */
};

static struct error *add(struct metric_table *table, const struct metric_definition *definition,
			 const struct metric_event *event)
{
	for (; definition && definition->name; definition++)
		TRY(metric_table_define(table, *definition));
	for (; event && event->name; event++)
		TRY(vec_push(&table->events, *event));
	return NULL;
}

static struct error *set_part(struct metric_table *table, const char *name, const char *formula)
{
	return metric_table_define(table, (struct metric_definition)PART(name, formula));
}

/* `cpu` is its text in /proc/cpuinfo, and all that follows. */
static struct slice cpu_field(struct slice cpu, const char *key)
{
	for (struct slice line, name; slice_next_line(&cpu, &line);) {
		if (slice_next(&line, ':', &name) && line.data &&
		    slice_equals(slice_trim(name), key))
			return slice_trim(line);
	}
	return slice_of("");
}

static uint64_t cpu_number(struct slice cpu, const char *key)
{
	uint64_t number;

	return parse_number(cpu_field(cpu, key), &number) ? number : 0;
}

static struct slice first_cpu(const struct core_pmu *core, const char *cpuinfo)
{
	struct path heading;

	path_format(&heading, "processor\t: %u\n", core->cpus.count ? core->cpus.items[0] : 0);
	return slice_of(strstr(cpuinfo, heading.text) ?: cpuinfo);
}

static const char *pmu_file(const struct metric_table *table, const char *name, struct path *path)
{
	return path_format(path, "%s/%s/%s", PMU_DIRECTORY, table->core->name, name);
}

static bool pmu_has(const struct metric_table *table, const char *name)
{
	struct path path;

	return access(pmu_file(table, name, &path), F_OK) == 0;
}

/* Up to Redwood Cove, the PMU puts some slots in the wrong class. */
static struct error *correct_p_core(struct metric_table *table)
{
	char model[64] = "";
	struct path path;

	file_read_line(pmu_file(table, "caps/pmu_name", &path), model, sizeof(model));
	if (strcmp(model, "icelake") == 0) {
		TRY(add(table, NULL, ice_lake_events));
		TRY(set_part(table, "_cleared", "5 * INT_MISC.CLEARS_COUNT / _all_slots"));
	} else if (list_contains(
			   "sapphire_rapids,granite_rapids,alderlake_hybrid,meteorlake_hybrid",
			   slice_of(model))) {
		TRY(add(table, NULL, golden_cove_events));
	} else {
		return NULL;
	}
	return set_part(table, "_dropped", "INT_MISC.UOP_DROPPING / _all_slots");
}

static struct error *define_intel(struct metric_table *table, bool is_for_samples)
{
	TRY(add(table, NULL, intel_fixed_events));
	if (!pmu_has(table, "events/topdown-retiring"))
		return NULL;
	TRY(add(table, intel_level_1, NULL));
	if (!pmu_has(table, "events/slots"))
		return NULL;
	TRY(add(table, (definitions){ PART("_all_slots", "slots"), { 0 } }, intel_p_core_events));
	TRY(correct_p_core(table));
	if (is_for_samples)
		return add(table, intel_in_samples, NULL);
	return pmu_has(table, "events/topdown-mem-bound") ? add(table, intel_level_2, NULL) : NULL;
}

static struct error *define_amd(struct metric_table *table, struct slice cpu)
{
	uint64_t family = cpu_number(cpu, "cpu family");
	uint64_t series = cpu_number(cpu, "model") >> 4;
	bool is_zen4 = family == AMD_FAMILY_19H &&
		       (series == 0x1 || series == 0x6 || series == 0x7 || series == 0xa);
	bool is_zen5 = family == AMD_FAMILY_1AH && series <= 0x7 && series != 0x5;

	if (!is_zen4 && !is_zen5)
		return NULL;
	TRY(add(table, amd, amd_events));
	return set_part(table, "_width", is_zen4 ? "6" : "8");
}

static struct error *define_arm(struct metric_table *table, struct slice cpu)
{
	uint64_t part = cpu_number(cpu, "CPU part");
	/* Before r0p3, N2 counts one stalled slot too many in each cycle. */
	bool has_excess = part == NEOVERSE_N2 && cpu_number(cpu, "CPU variant") == 0 &&
			  cpu_number(cpu, "CPU revision") < 3;

	for (size_t i = 0; i < ARRAY_SIZE(neoverses); i++) {
		if (neoverses[i].part != part)
			continue;
		TRY(add(table, arm, arm_events));
		TRY(set_part(table, "_width", neoverses[i].width));
		TRY(set_part(table, "_frontend_recovery", neoverses[i].frontend_recovery));
		TRY(set_part(table, "_backend_recovery", neoverses[i].backend_recovery));
		TRY(set_part(table, "_excess", has_excess ? "cycles" : "0"));
	}
	return NULL;
}

struct error *topdown_define(struct metric_table *table, bool is_for_samples)
{
	AUTO(buffer_deinit) struct buffer cpuinfo = { 0 };

	TRY(error_tolerate(file_read("/proc/cpuinfo", &cpuinfo)));

	struct slice cpu = first_cpu(table->core, buffer_text(&cpuinfo));
	struct slice vendor = cpu_field(cpu, "vendor_id");

	if (slice_equals(vendor, "GenuineIntel"))
		return define_intel(table, is_for_samples);
	if (slice_equals(vendor, "AuthenticAMD"))
		return define_amd(table, cpu);

	uint64_t implementer = cpu_number(cpu, "CPU implementer");
	/* Microsoft's Cobalt 100 is an N2, under its own maker's number. */
	bool is_cobalt = implementer == MICROSOFT && cpu_number(cpu, "CPU part") == NEOVERSE_N2;

	return implementer == ARM_LIMITED || is_cobalt ? define_arm(table, cpu) : NULL;
}
