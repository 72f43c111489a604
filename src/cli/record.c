#include "cli/commands.h"
#include "cli/interrupt.h"
#include "cli/terminal.h"
#include "events/branch_filter.h"
#include "events/parse.h"
#include "events/pmu.h"
#include "perfdata/pack.h"
#include "pipeline/recorder.h"
#include "symbols/store.h"

#include <ctype.h>
#include <inttypes.h>
#include <pwd.h>
#include <time.h>

#define LARGEST_RING (1024 * MIB)

struct settings {
	struct recorder_options recorder;
	bool is_quiet;
	bool skips_store;
	struct path store;
};

static void settings_deinit(struct settings *settings)
{
	target_deinit(&settings->recorder.target);
	event_spec_list_deinit(&settings->recorder.events);
}

static struct error *add_events(void *member, const char *value)
{
	return events_parse(value, PMU_DIRECTORY, member);
}

static struct error *set_frequency(void *member, const char *value)
{
	if (strcmp(value, "max") != 0)
		return set_count(member, value);
	*(uint64_t *)member = MAX_FREQUENCY;
	return NULL;
}

static struct error *set_ring_size(void *member, const char *value)
{
	size_t *size = member;
	uint64_t wanted = 0;

	*size = (size_t)sysconf(_SC_PAGESIZE);
	if (parse_decimal(slice_of(value), &wanted))
		wanted = MIN(wanted, LARGEST_RING) * *size;
	else if (!parse_byte_size(slice_of(value), &wanted))
		wanted = 0;
	if (!wanted || wanted > LARGEST_RING)
		return error_usage(
			"'%s' is not a number of pages, or a size such as 8M, of up to 1G", value);
	while (*size < wanted) /* the kernel takes only powers of two */
		*size *= 2;
	return NULL;
}

static struct error *set_stacks(void *member, const char *value)
{
	return stack_request_parse(slice_of(value), member);
}

static struct error *enable_stacks(void *member, const char *value)
{
	struct stack_request *stacks = member;

	(void)value;
	return stacks->method > STACKS_NONE ? NULL : set_stacks(stacks, "dwarf");
}

/* It goes with every event of the last -e, which a wildcard may have made many. */
static struct error *set_filter(void *member, const char *value)
{
	event_spec_list *events = member;

	if (!events->count)
		return error_usage("it must follow the -e that it is for");
	for (size_t i = vec_last(events)->argument; i < events->count; i++) {
		if (!events->items[i].tracepoint || events->items[i].filter)
			return error_usage(events->items[i].filter ?
						   "%s has a filter already; join the two with &&" :
						   "%s is not a tracepoint",
					   events->items[i].name);
		events->items[i].filter = value;
	}
	return NULL;
}

static struct error *set_branches(void *member, const char *value)
{
	return branch_filter_parse(value ?: "any", member);
}

static struct error *set_user(void *member, const char *value)
{
	struct target *target = member;
	const struct passwd *user = getpwnam(value);
	uint64_t id = user ? user->pw_uid : 0;

	if (!user && (!parse_decimal(slice_of(value), &id) || id >= UINT32_MAX))
		return error_usage("there is no user '%s'", value);
	target->has_user = true;
	target->user = (uid_t)id;
	return NULL;
}

static struct error *set_clock(void *member, const char *value)
{
	static const char *const names[] = { [CLOCK_REALTIME] = "realtime,real",
					     [CLOCK_MONOTONIC] = "monotonic,mono",
					     [CLOCK_MONOTONIC_RAW] = "monotonic_raw,raw",
					     [CLOCK_BOOTTIME] = "boottime,boot",
					     [CLOCK_TAI] = "tai" };
	char name[32] = "";

	for (size_t i = 0; value[i] && i + 1 < sizeof(name); i++)
		name[i] = (char)tolower((uint8_t)value[i]);

	struct slice wanted = slice_of(name);
	uint64_t number = UINT64_MAX;

	slice_eat(&wanted, "clock_");
	parse_decimal(wanted, &number);
	for (size_t id = 0; id < ARRAY_SIZE(names); id++) {
		if (names[id] &&
		    (list_contains(names[id], wanted) || (wanted.size && number == id))) {
			*(struct clock_choice *)member = (struct clock_choice){ true, (int32_t)id };
			return NULL;
		}
	}
	return error_usage(
		"'%s' is not one of monotonic, monotonic_raw, realtime, boottime and tai", value);
}

static struct error *set_delay(void *member, const char *value)
{
	return strcmp(value, "0") == 0 ? NULL : set_count(member, value);
}

static struct error *set_compression(void *member, const char *value)
{
	uint64_t level = PACK_DEFAULT_LEVEL;

	if (value && (!parse_decimal(slice_of(value), &level) || level > PACK_MAX_LEVEL))
		return error_usage("'%s' is not a level from 0 to %d", value, PACK_MAX_LEVEL);
	*(uint32_t *)member = (uint32_t)level;
	return NULL;
}

#define AT(member) offsetof(struct settings, member)

static const struct option_spec options[] = {
	{ 'e', "event", "EVENTS", add_events, AT(recorder.events),
	  "what to sample (default: cycles, or else cpu-clock,\nwith stacks)" },
	{ 0, "filter", "FILTER", set_filter, AT(recorder.events),
	  "keep only such hits of the last -e's tracepoints" },
	{ 'F', "freq", "HZ", set_frequency, AT(recorder.sampling.frequency),
	  "samples a second, or max (default: 999)" },
	{ 'c', "count", "N", set_count, AT(recorder.sampling.period),
	  "instead, a sample for every N events" },
	{ 'g', NULL, NULL, enable_stacks, AT(recorder.sampling.stacks), "record complete stacks" },
	{ 0, "call-graph", "HOW", set_stacks, AT(recorder.sampling.stacks),
	  "dwarf[,SIZE] (the same as -g), fp, lbr or none" },
	{ 0, "keep-stacks", NULL, set_true, AT(recorder.keeps_stacks),
	  "store raw stacks, to be unwound when read" },
	{ 'd', "data", NULL, set_true, AT(recorder.sampling.with_data_addresses),
	  "record data addresses" },
	{ 'W', "weight", NULL, set_true, AT(recorder.sampling.with_weights),
	  "record weights, such as latencies" },
	{ 'b', "branch-any", NULL, set_branches, AT(recorder.sampling.branch_type),
	  "record the last branches taken" },
	{ 'j', "branch-filter", "KINDS", set_branches, AT(recorder.sampling.branch_type),
	  "only some, such as any_call,u" },
	{ 0, "switch-events", NULL, set_true, AT(recorder.sampling.with_switches),
	  "record context switches" },
	{ 'p', "pid", "IDS", add_ids, AT(recorder.target.pids), "watch these processes" },
	{ 't', "tid", "IDS", add_ids, AT(recorder.target.tids), "watch these threads" },
	{ 'a', "all-cpus", NULL, set_true, AT(recorder.target.all_cpus), "watch the whole system" },
	{ 'C', "cpu", "CPUS", add_ids, AT(recorder.target.cpus),
	  "watch these CPUs, such as 0-3,8" },
	{ 'u', "uid", "USER", set_user, AT(recorder.target), "watch this user's processes" },
	{ 'G', "cgroup", "NAME", set_text, AT(recorder.target.cgroup), "watch this cgroup" },
	{ 'i', "no-inherit", NULL, set_true, AT(recorder.sampling.no_inherit),
	  "do not follow new threads and children" },
	{ 'D', "delay", "MS", set_delay, AT(recorder.sampling.delay_ms),
	  "start sampling only after this long" },
	{ 'k', "clockid", "CLOCK", set_clock, AT(recorder.sampling.clock),
	  "take times from this clock, such as monotonic" },
	{ 0, "overwrite", NULL, set_true, AT(recorder.sampling.overwrites),
	  "keep only the last ringful of samples" },
	{ 'm', "mmap-pages", "SIZE", set_ring_size, AT(recorder.sampling.ring_size),
	  "each CPU's ring, in pages or as a size such as 8M" },
	{ 'o', "output", "FILE", set_text, AT(recorder.path),
	  "where to write (default: " DEFAULT_RECORDING ")" },
	{ 'z', "compression-level", "[=LEVEL]", set_compression, AT(recorder.compression_level),
	  "compress with zstd (default level: 1)" },
	{ 'N', "no-buildid-cache", NULL, set_true, AT(skips_store),
	  "do not add the binaries to the build-id store" },
	{ 'q', "quiet", NULL, set_true, AT(is_quiet), "print only errors and losses" },
	{ 'T', "timestamp", NULL, set_nothing, 0, NULL },
	{ 'R', "raw-samples", NULL, set_nothing, 0, NULL },
	{ 0, "sample-cpu", NULL, set_nothing, 0, NULL },
	{ 0 },
};

static struct error *check_settings(struct settings *settings, char **command)
{
	struct recorder_options *recorder = &settings->recorder;
	const struct target *target = &recorder->target;

	if (!*command && target_is_workload(target))
		return error_usage(
			"record needs something to watch: a command, -p PID, -t TID, -a or -C CPU");
	if ((target->all_cpus || target->cgroup) + (target->pids.count > 0) +
		    (target->tids.count > 0) + target->has_user >
	    1)
		return error_usage("-a or -G, -p, -t and -u exclude each other");
	if (recorder->sampling.branch_type && recorder->sampling.stacks.method == STACKS_LBR)
		return error_usage(
			"the branch records can hold either branches or a call stack, not both");
	if (recorder->sampling.frequency && recorder->sampling.period)
		return error_usage("-F and -c exclude each other");
	if (!recorder->keeps_stacks)
		return NULL;
	if (recorder->sampling.stacks.method && recorder->sampling.stacks.method != STACKS_UNWIND)
		return error_usage(
			"--keep-stacks needs raw stacks, which only --call-graph dwarf has");
	recorder->sampling.with_data_mappings = true; /* perf reads unwind tables through them */
	return enable_stacks(&recorder->sampling.stacks, NULL);
}

static void say_summary(const struct recorder_summary *summary, const char *path)
{
	AUTO(buffer_deinit) struct buffer events = { 0 };

	vec_for_each(item, &summary->events->events) {
		const struct perf_event_attr *attr = &(*item)->attr;

		if (events.size > 200) {
			buffer_puts(&events, " and more");
			break;
		}
		buffer_printf(&events, "%s%s", events.size ? ", " : "", (*item)->name);
		if (attr->freq)
			buffer_printf(&events, " at %" PRIu64 " Hz", (uint64_t)attr->sample_freq);
	}
	say("wrote %" PRIu64 " sample%s of %s to %s (%.3f MB)", summary->samples,
	    summary->samples == 1 ? "" : "s", buffer_text(&events),
	    strcmp(path, "-") == 0 ? "standard output" : path, (double)summary->file_size / MIB);
}

static struct error *record(struct settings *settings, bool *has_started)
{
	OWNED(recorder) *recorder = NULL;

	TRY(recorder_create(&settings->recorder, &recorder));
	TRY(recorder_start(recorder));
	*has_started = true;

	struct error *error = recorder_run(recorder);
	struct recorder_summary summary = recorder_summarise(recorder);

	if (!settings->is_quiet)
		say_summary(&summary, settings->recorder.path);
	say_ledger(summary.ledger);
	return error;
}

static struct error *run(const struct command *command, char **argv, int *status)
{
	AUTO(settings_deinit)
	struct settings settings = { .recorder = { .path = DEFAULT_RECORDING,
						   .command_line = argv } };
	struct recorder_options *recorder = &settings.recorder;
	bool has_started = false;
	char **workload;

	TRY(options_parse(command, argv, &settings, &workload));
	TRY(check_settings(&settings, workload));
	if (!settings.skips_store)
		recorder->store = store_default(&settings.store);
	if (!settings.is_quiet)
		recorder->notices = notices_to_stderr;
	/* The child is forked first, so that it keeps the signals and limits that we were given. */
	if (*workload)
		TRY(workload_create(workload, strcmp(recorder->path, "-") == 0,
				    &recorder->target.workload));
	raise_descriptor_limit();
	TRY(interrupt_catch(&recorder->stop_fd));

	struct error *error = record(&settings, &has_started);

	if (has_started && *workload)
		*status = interrupt_finish_workload(recorder->target.workload);
	return error;
}

const struct command record_command = {
	.name = "record",
	.summary = "Sample a command, some processes or the whole system into a recording",
	.usage = "[OPTIONS] [COMMAND [ARGUMENTS]]",
	.examples = "  kymo record make -j8               a command and all that it starts\n"
		    "  kymo record -p 1234 sleep 10       a running process, for ten seconds\n"
		    "  kymo record -a                     everything, until Ctrl-C\n"
		    "  kymo record -e page-faults -c 1 -g ./server\n",
	.groups = { { options, 0 } },
	.run = run,
};
