#include "cli/commands.h"
#include "cli/recording.h"
#include "events/counter_group.h"
#include "events/pmu.h"

struct settings {
	struct recording recording;
	struct buffer counters;
};

static void settings_deinit(struct settings *settings)
{
	recording_deinit(&settings->recording);
	buffer_deinit(&settings->counters);
}

#define AT(member) offsetof(struct settings, member)

static const struct option_spec options[] = {
	{ 0, "counters", "EVENTS", add_names, AT(counters),
	  "read these with each sample, for 'report --group'" },
	{ 0 },
};

static struct error *run(const struct command *command, char **argv, int *status)
{
	AUTO(settings_deinit) struct settings settings = { 0 };
	char **workload;

	TRY(options_parse(command, argv, &settings, &workload));
	TRY(watching_complete(&settings.recording.watching, workload));
	if (settings.counters.size)
		TRY(error_context(counter_group_make(buffer_text(&settings.counters), PMU_DIRECTORY,
						     &settings.recording.watching.events),
				  "--counters"));
	return recording_run(&settings.recording, argv, workload, status);
}

const struct command record_command = {
	.name = "record",
	.summary = "Sample a command, some processes or the whole system into " DEFAULT_RECORDING,
	.usage = "[OPTIONS] [COMMAND [ARGUMENTS]]",
	.examples = "  kymo record make -j8               cycles, or else cpu-clock, with stacks\n"
		    "  kymo record -p 1234 sleep 10       a running process, for ten seconds\n"
		    "  kymo record -a                     everything, until Ctrl-C\n"
		    "  kymo record -e page-faults -c 1 -g ./server\n"
		    "  kymo record --counters instructions,cache-misses ./server\n",
	.groups = { RECORDING_GROUPS(AT(recording)), { options, 0 } },
	.run = run,
};
