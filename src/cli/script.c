#include "output/script.h"

#include "cli/commands.h"
#include "cli/reading.h"
#include "cli/terminal.h"

struct settings {
	struct reading reading;
	struct script_style style;
};

static void settings_deinit(struct settings *settings)
{
	reading_deinit(&settings->reading);
}

static struct error *set_fields(void *member, const char *value)
{
	return field_selection_parse(value, member);
}

#define AT(member) offsetof(struct settings, member)

static const struct option_spec options[] = {
	{ 'F', "fields", "FIELDS", set_fields, AT(style.fields),
	  "print these: comm, pid, tid, cpu, time, period,\nevent, addr, ip, sym, symoff, dso, "
	  "srcline;\n"
	  "or change the default with + and -" },
	{ 'G', "hide-call-graph", NULL, set_true, AT(style.hides_stacks),
	  "one line for each sample, with no stack" },
	{ 0, "ns", NULL, set_true, AT(style.shows_nanoseconds), "times in nanoseconds" },
	FORCE_OPTION,
	{ 0 },
};

static struct error *run(const struct command *command, char **argv, int *status)
{
	AUTO(settings_deinit) struct settings settings = { 0 };
	struct reading *reading = &settings.reading;
	const struct ledger *ledger;
	struct results results;

	(void)status;
	TRY(options_parse(command, argv, &settings, NULL));
	TRY(reading_prepare(reading));
	settings.style.with_inlines = !reading->hides_inlines;
	if (settings.style.hides_stacks)
		reading->options.max_depth = 1;
	TRY(reading_open(reading));
	results_to_stdout(&results, true);
	TRY(results_close(&results,
			  script_write(reading->session, &settings.style, &results.output)));
	TRY(session_close_ledger(reading->session, &ledger));
	reading_say_losses(reading, ledger);
	return NULL;
}

const struct command script_command = {
	.name = "script",
	.summary = "Print every sample of a recording, as perf script does",
	.usage = "[OPTIONS]",
	.examples = "  kymo script                        samples with their stacks\n"
		    "  kymo script -G -F time,tid,ip,sym  one line each\n"
		    "  kymo script -F +pid,+srcline       the default fields and two more\n",
	.groups = { { options, 0 }, { reading_options, AT(reading) } },
	.run = run,
};
