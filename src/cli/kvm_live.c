#include "capture/live.h"
#include "capture/waiting.h"
#include "cli/commands.h"
#include "cli/interrupt.h"
#include "cli/kvm_options.h"
#include "cli/sampling_options.h"
#include "cli/terminal.h"
#include "cli/watching.h"
#include "events/kvm.h"

struct settings {
	struct kvm_settings kvm;
	struct watching watching;
	struct sampling sampling;
	uint64_t interval_ns;
};

static void settings_deinit(struct settings *settings)
{
	kvm_settings_deinit(&settings->kvm);
	watching_deinit(&settings->watching);
}

#define AT(member) offsetof(struct settings, member)

static const struct option_spec options[] = {
	{ 'd', "display", "SECONDS", set_seconds, AT(interval_ns), "between tables (default: 1)" },
	{ 'm', "mmap-pages", "SIZE", set_ring_size, AT(sampling.ring_size),
	  "each CPU's ring, in pages or as a size such as 8M" },
	{ 0 },
};

static struct error *print_intervals(struct settings *settings, struct kvm_stats *stats,
				     uint64_t start, struct output *output)
{
	struct kvm_block block = settings->kvm.block;

	block.view.of_interval = true;
	for (uint64_t due = start + settings->interval_ns; !stats->is_over;) {
		TRY(kvm_stats_read(stats));

		uint64_t now = monotonic_ns();

		if (now < due && !stats->is_over)
			continue;
		due += ((now - MIN(due, now)) / settings->interval_ns + 1) * settings->interval_ns;
		block.seconds = (double)(now - start) / NS_PER_SECOND;
		TRY(kvm_stats_end_interval(stats));
		if (block.format != FORMAT_CSV) /* which has room for one table only */
			TRY(kvm_block_write(&block, output));
	}
	return NULL;
}

static struct error *show(struct settings *settings, struct kvm_stats *stats, struct output *output)
{
	uint64_t start = monotonic_ns();

	TRY(print_intervals(settings, stats, start, output));
	settings->kvm.block.seconds = (double)(monotonic_ns() - start) / NS_PER_SECOND;
	return kvm_block_write(&settings->kvm.block, output);
}

static struct error *watch(struct settings *settings, bool *has_started)
{
	struct watching *watching = &settings->watching;
	struct live_options live = { &watching->target, &settings->sampling, notices_to_stderr,
				     watching->stop_fd };
	OWNED(source) *source = NULL;
	AUTO(kvm_stats_deinit) struct kvm_stats stats = { 0 };
	struct results results;

	TRY(live_open(&live, &watching->events, &source));
	stats.source = source;
	TRY(kvm_settings_start(&settings->kvm, &stats));
	TRY(live_start(source));
	*has_started = true;
	results_to_stdout(&results, false);
	TRY(results_close(&results, show(settings, &stats, &results.output)));
	say_ledger(&source->ledger);
	return NULL;
}

static struct error *run(const struct command *command, char **argv, int *status)
{
	AUTO(settings_deinit) struct settings settings = { .interval_ns = NS_PER_SECOND };
	struct watching *watching = &settings.watching;
	bool has_started = false;
	char **workload;

	TRY(options_parse(command, argv, &settings, &workload));
	watching->target.all_cpus |= !*workload && target_is_workload(&watching->target);
	TRY(kvm_events_add(&watching->events));
	TRY(watching_prepare(watching, workload, settings.kvm.block.format != FORMAT_TEXT));

	struct error *error = watch(&settings, &has_started);

	if (has_started && *workload)
		*status = interrupt_finish_workload(watching->target.workload);
	return error;
}

const struct command kvm_live_command = {
	.name = "kvm stat live",
	.summary = "Show the exits of KVM guests as they happen",
	.usage = "[OPTIONS] [-- COMMAND [ARGUMENTS]]",
	.examples = "  kymo kvm stat live                 every guest; press ? for the keys\n"
		    "  kymo kvm stat live -p 1234 --by vcpu --format json\n",
	.groups = { { options, 0 }, { kvm_options, AT(kvm) }, { target_options, AT(watching) } },
	.run = run,
};
