#include "output/report.h"

#include "cli/commands.h"
#include "cli/reading.h"
#include "cli/terminal.h"
#include "output/record_counts_text.h"

#define DEFAULT_TREE_PERCENT 0.5

struct tree_choice {
	struct tree_style style;
	bool has_order;
};

struct settings {
	struct reading reading;
	struct report_style style;
	struct tree_choice trees;
	struct histogram_options histogram;
	const char *sort;
	bool hides_children;
	bool shows_counts;
};

static void settings_deinit(struct settings *settings)
{
	reading_deinit(&settings->reading);
	vec_deinit(&settings->histogram.keys);
}

static bool parse_tree_word(struct slice word, struct tree_choice *trees)
{
	struct tree_style *style = &trees->style;
	uint64_t billionths;

	if (slice_equals(word, "none") || slice_equals(word, "graph") ||
	    slice_equals(word, "folded")) {
		style->layout = word.data[0] == 'n' ? TREE_NONE :
				word.data[0] == 'g' ? TREE_GRAPH :
						      TREE_FOLDED;
	} else if (slice_equals(word, "caller") || slice_equals(word, "callee")) {
		style->order = slice_equals(word, "caller") ? CALLERS_FIRST : CALLEES_FIRST;
		trees->has_order = true;
	} else if (slice_equals(word, "percent")) {
		style->value = VALUE_PERCENT;
	} else if (slice_equals(word, "period")) {
		style->value = VALUE_PERIOD;
	} else if (slice_equals(word, "count")) {
		style->value = VALUE_COUNT;
	} else if (parse_billionths(word, &billionths)) {
		style->min_percent = (double)billionths / NS_PER_SECOND;
	} else {
		return slice_equals(word, "function"); /* what we merge frames by anyway */
	}
	return true;
}

static struct error *set_trees(void *member, const char *value)
{
	struct tree_choice *trees = member;

	trees->style.layout = TREE_GRAPH;
	for (struct slice rest = slice_of(value ?: "graph"), word; slice_next(&rest, ',', &word);) {
		if (!parse_tree_word(word, trees))
			return error_usage("'%.*s' is not one of none, graph, folded, caller, "
					   "callee, percent, period, "
					   "count, or a least percentage",
					   SLICE_ARGS(word));
	}
	return NULL;
}

#define AT(member) offsetof(struct settings, member)

static const struct option_spec options[] = {
	{ 's', "sort", "KEYS", set_text, AT(sort),
	  "group by comm, pid, tid, cpu, dso, sym, srcline or\nsrcfile (default: comm,dso,sym)" },
	{ 0, "children", NULL, set_false, AT(hides_children),
	  "also count the time in callees (the default,\nif there are stacks)" },
	{ 0, "no-children", NULL, set_true, AT(hides_children),
	  "count only each function's own time" },
	{ 'g', "call-graph", "[HOW]", set_trees, AT(trees),
	  "show call trees. A list of: none, graph or folded;\ncaller or callee (which comes "
	  "first); percent,\n"
	  "period or count; and the least share (0.5)" },
	{ 'n', "show-nr-samples", NULL, set_true, AT(style.shows_samples),
	  "add a column of sample counts" },
	{ 0, "show-total-period", NULL, set_true, AT(style.shows_period),
	  "add a column of event counts" },
	{ 0, "percent-limit", "PERCENT", set_percent, AT(style.min_percent),
	  "leave out smaller rows" },
	{ 't', "field-separator", "TEXT", set_text, AT(style.separator),
	  "separate the fields instead of aligning them" },
	{ 0, "format", "FORMAT", set_format, AT(style.format), "text, csv or json" },
	{ 0, "stats", NULL, set_true, AT(shows_counts), "only count the records of each type" },
	{ 0, "stdio", NULL, set_nothing, 0, "print plain text (default)" },
	FORCE_OPTION,
	{ 0 },
};

static struct error *report_counts(struct settings *settings)
{
	struct source *source = session_source(settings->reading.session);
	AUTO(record_counts_deinit) struct record_counts counts = { 0 };
	struct results results;

	TRY(error_context(record_counts_collect(&counts, source), "%s",
			  settings->reading.options.path));
	results_to_stdout(&results, false);
	TRY(results_close(&results, record_counts_write(&counts, source, settings->style.format,
							&results.output)));
	say_ledger(&source->ledger);
	return NULL;
}

/* Settles what depends on whether the recording has stacks. */
static struct error *choose_histogram(struct settings *settings)
{
	struct reading *reading = &settings->reading;
	struct histogram_options *histogram = &settings->histogram;
	struct tree_style *trees = &settings->style.trees;
	bool has_stacks = false;

	vec_for_each(event, &session_source(reading->session)->info.events.events)
		has_stacks |= event_has_stacks(*event);
	*trees = settings->trees.style;
	if (trees->layout != TREE_NONE && !has_stacks) {
		say("there are no call trees, since %s has no stacks; record with -g",
		    reading->options.path);
		trees->layout = TREE_NONE;
	}
	histogram->with_children = has_stacks && !settings->hides_children;
	histogram->with_trees = trees->layout != TREE_NONE;
	histogram->with_inlines = !reading->hides_inlines;
	if (!settings->trees.has_order)
		trees->order = histogram->with_children ? CALLERS_FIRST : CALLEES_FIRST;
	if (trees->min_percent < 0)
		trees->min_percent = settings->style.min_percent ?: DEFAULT_TREE_PERCENT;

	/* These two choose rows and not samples, so that a caller can be asked for. */
	histogram->binaries = TAKE(reading->options.filter.binaries);
	histogram->symbols = TAKE(reading->options.filter.symbols);
	TRY(sort_keys_parse(settings->sort, &histogram->keys));
	histogram_prepare_session(histogram, &reading->options);
	return NULL;
}

static struct error *report_samples(struct settings *settings)
{
	struct session *session = settings->reading.session;
	AUTO(profile_deinit) struct profile profile = { 0 };
	OWNED(histogram) *histogram = NULL;
	struct report report = { .session = session,
				 .options = &settings->histogram,
				 .style = &settings->style };
	struct results results;

	TRY(choose_histogram(settings));
	TRY(profile_collect(&profile, session, histogram_profile_details(&settings->histogram)));
	TRY(histogram_create(&settings->histogram, &profile, &histogram));
	TRY(session_close_ledger(session, &report.ledger));
	report.histogram = histogram;
	results_to_stdout(&results, true);
	TRY(results_close(&results, report_write(&report, &results.output)));
	reading_say_losses(&settings->reading, report.ledger);
	return NULL;
}

static struct error *run(const struct command *command, char **argv, int *status)
{
	AUTO(settings_deinit)
	struct settings settings = { .sort = DEFAULT_SORT_KEYS, .trees.style.min_percent = -1 };

	(void)status;
	TRY(options_parse(command, argv, &settings, NULL));
	if (settings.style.format != FORMAT_TEXT && settings.trees.style.layout != TREE_NONE)
		return error_usage("call trees come only as text; for stacks as data, use 'kymo "
				   "export -f folded'");
	TRY(reading_prepare(&settings.reading));
	TRY(reading_open(&settings.reading));
	return settings.shows_counts ? report_counts(&settings) : report_samples(&settings);
}

const struct command report_command = {
	.name = "report",
	.summary = "Show where the samples of a recording fell",
	.usage = "[OPTIONS]",
	.examples = "  kymo report --no-children          functions by their own time\n"
		    "  kymo report -g caller              with call trees\n"
		    "  kymo report -s srcline -d myprog   the hottest lines of one binary\n",
	.groups = { { options, 0 }, { reading_options, AT(reading) } },
	.run = run,
};
