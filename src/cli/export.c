#include "base/file.h"
#include "cli/commands.h"
#include "cli/reading.h"
#include "cli/terminal.h"
#include "output/flame_graph.h"
#include "output/tree_text.h"

struct settings {
	struct reading reading;
	const struct exporter *exporter;
	const char *path;
	const char *event;
	const char *title;
};

/* What there is to write. */
struct subject {
	const struct settings *settings;
	const struct recording_info *info;
	const struct event *event;
	const struct ledger *ledger;
	struct call_tree tree;
};

struct exporter {
	const char *name;
	const char *extensions; /* a comma-separated list */
	struct error *(*write)(const struct subject *subject, struct output *output);
	/* For a format that is not made from stacks: opens the recording and does all the rest. */
	struct error *(*run)(struct settings *settings);
};

static void settings_deinit(struct settings *settings)
{
	reading_deinit(&settings->reading);
}

static void subject_deinit(struct subject *subject)
{
	call_tree_deinit(&subject->tree);
}

static struct error *write_folded(const struct subject *subject, struct output *output)
{
	return tree_write_folded_stacks(&subject->tree, output);
}

static struct error *write_svg(const struct subject *subject, struct output *output)
{
	AUTO(buffer_deinit) struct buffer command_line = { 0 };

	vec_for_each(word, &subject->info->command_line)
		buffer_printf(&command_line, "%s%s", command_line.size ? " " : "",
			      command_line.size ? *word : path_base_name(*word));

	const char *title = command_line.size ? buffer_text(&command_line) : "Flame graph";

	return flame_graph_write(&subject->tree, subject->settings->title ?: title, subject->event,
				 subject->ledger, output);
}

static const struct exporter exporters[] = {
	{ "folded", ".folded,.collapsed,.txt", write_folded },
	{ "svg", ".svg,.SVG", write_svg },
};

static const char *list_formats(struct buffer *names)
{
	for (size_t i = 0; i < ARRAY_SIZE(exporters); i++)
		buffer_printf(names, "%s%s", i ? ", " : "", exporters[i].name);
	return buffer_text(names);
}

static struct error *set_exporter(void *member, const char *value)
{
	AUTO(buffer_deinit) struct buffer names = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(exporters); i++) {
		if (strcmp(value, exporters[i].name) == 0) {
			*(const struct exporter **)member = &exporters[i];
			return NULL;
		}
	}
	return error_usage("there is no format '%s'; there are %s", value, list_formats(&names));
}

#define AT(member) offsetof(struct settings, member)

static const struct option_spec options[] = {
	{ 'f', "format", "FORMAT", set_exporter, AT(exporter),
	  "folded: a line for each stack, with its count;\nsvg: a flame graph (default: by the "
	  "extension)" },
	{ 'o', "output", "FILE", set_text, AT(path), "where to write (default: standard output)" },
	{ 'e', "event", "NAME", set_text, AT(event),
	  "which event (default: the first with samples)" },
	{ 0, "title", "TEXT", set_text, AT(title),
	  "of the flame graph (default: the command line)" },
	{ 0, "force", NULL, set_nothing, 0, NULL },
	{ 0 },
};

static struct error *check_destination(struct settings *settings)
{
	AUTO(buffer_deinit) struct buffer names = { 0 };
	const char *extension =
		settings->path ? strrchr(path_base_name(settings->path), '.') : NULL;

	for (size_t i = 0; !settings->exporter && extension && i < ARRAY_SIZE(exporters); i++) {
		if (list_contains(exporters[i].extensions, slice_of(extension)))
			settings->exporter = &exporters[i];
	}
	if (!settings->exporter)
		return error_usage(
			"which format? Give -o a file such as flame.svg, or -f one of %s",
			list_formats(&names));
	if (settings->path && file_is_same(settings->path, settings->reading.options.path))
		return error_usage("%s is the recording itself; choose another name for the export",
				   settings->path);
	return NULL;
}

static struct error *choose_event(const struct settings *settings, struct subject *subject)
{
	const struct event_table *events = &subject->info->events;
	AUTO(buffer_deinit) struct buffer names = { 0 };
	size_t with_samples = 0;

	vec_for_each(event, &events->events) {
		bool has_samples = session_total(settings->reading.session, *event).samples;
		bool is_wanted = settings->event ? strcmp((*event)->name, settings->event) == 0 :
						   has_samples;

		buffer_printf(&names, "%s%s", names.size ? ", " : "", (*event)->name);
		with_samples += has_samples;
		subject->event = subject->event ?: is_wanted ? *event : NULL;
	}
	if (!subject->event && settings->event)
		return error_usage("the recording has no event '%s'; it has %s", settings->event,
				   buffer_text(&names));
	subject->event = subject->event ?: events->events.items[0];
	if (with_samples > 1 && !settings->event)
		say("exporting only %s, out of %s; choose with -e", subject->event->name,
		    buffer_text(&names));
	return NULL;
}

static struct error *export_session(const struct settings *settings)
{
	struct session *session = settings->reading.session;
	AUTO(profile_deinit) struct profile profile = { 0 };
	AUTO(site_table_deinit) struct site_table sites = { 0 };
	AUTO(subject_deinit)
	struct subject subject = { .settings = settings, .info = &session_source(session)->info };
	struct results results;

	TRY(profile_collect(&profile, session, &(struct profile_options){ .details = KEEP_COMM }));
	TRY(choose_event(settings, &subject));
	TRY(site_table_build(&sites, profile.frames,
			     settings->reading.hides_inlines ? DETAIL_SYMBOL : DETAIL_INLINES));
	TRY(call_tree_of_event(&subject.tree, &profile, &sites, subject.event));
	TRY(session_close_ledger(session, &subject.ledger));

	if (settings->path && strcmp(settings->path, "-") != 0)
		TRY(results_to_file(&results, settings->path));
	else
		results_to_stdout(&results, false);
	TRY(results_close(&results, settings->exporter->write(&subject, &results.output)));
	reading_say_losses(&settings->reading, subject.ledger);
	return NULL;
}

static struct error *run(const struct command *command, char **argv, int *status)
{
	AUTO(settings_deinit)
	struct settings settings = { .reading.options.prefetches_symbols = true };

	(void)status;
	TRY(options_parse(command, argv, &settings, NULL));
	TRY(reading_prepare(&settings.reading));
	TRY(check_destination(&settings));
	if (settings.exporter->run)
		return settings.exporter->run(&settings);
	TRY(reading_open(&settings.reading));
	return export_session(&settings);
}

const struct command export_command = {
	.name = "export",
	.summary = "Write a recording's stacks as a flame graph, or for other tools",
	.usage = "[-f FORMAT] [-o FILE] [OPTIONS]",
	.examples = "  kymo export -o flame.svg           a flame graph with zoom and search\n"
		    "  kymo export -f folded | grep malloc\n",
	.groups = { { options, 0 }, READING_GROUPS(AT(reading)) },
	.run = run,
};
