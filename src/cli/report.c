#include "output/report.h"

#include "cli/commands.h"
#include "cli/reading.h"
#include "cli/terminal.h"
#include "output/info_text.h"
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
	const char *fields;
	bool hides_children;
	bool shows_samples;
	bool shows_period;
	bool wants_branches;
	bool refuses_branches;
	bool shows_counts;
	bool shows_header;
	bool shows_header_only;
};

static void settings_deinit(struct settings *settings)
{
	reading_deinit(&settings->reading);
	vec_deinit(&settings->histogram.keys);
	vec_deinit(&settings->style.columns);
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
	  "group by comm, pid, tid, cpu, dso, sym, srcline,\n"
	  "srcfile, cgroup, local_weight, mem, trace, or a\n"
	  "tracepoint's field (default: comm,dso,sym)" },
	{ 'F', "fields", "FIELDS", set_text, AT(fields),
	  "the columns: overhead, overhead_children, sample,\nperiod and sort keys" },
	{ 'b', "branch-stack", NULL, set_true, AT(wants_branches),
	  "count branches (the default, if there are some), by\n"
	  "dso_, symbol_ or srcline_ and from or to,\nmispredict or cycles" },
	{ 0, "no-branch-stack", NULL, set_true, AT(refuses_branches), "count the samples instead" },
	{ 0, "children", NULL, set_false, AT(hides_children),
	  "also count the time in callees (the default,\nif there are stacks)" },
	{ 0, "no-children", NULL, set_true, AT(hides_children),
	  "count only each function's own time" },
	{ 'g', "call-graph", "[HOW]", set_trees, AT(trees),
	  "show call trees. A list of: none, graph or folded;\ncaller or callee (which comes "
	  "first); percent,\n"
	  "period or count; and the least share (0.5)" },
	{ 'n', "show-nr-samples", NULL, set_true, AT(shows_samples),
	  "add a column of sample counts" },
	{ 0, "show-total-period", NULL, set_true, AT(shows_period),
	  "add a column of event counts" },
	{ 0, "percent-limit", "PERCENT", set_percent, AT(style.min_percent),
	  "leave out smaller rows" },
	{ 't', "field-separator", "TEXT", set_text, AT(style.separator),
	  "separate the fields instead of aligning them" },
	{ 0, "format", "FORMAT", set_format, AT(style.format), "text, csv or json" },
	{ 0, "stats", NULL, set_true, AT(shows_counts), "only count the records of each type" },
	{ 0, "header", NULL, set_true, AT(shows_header),
	  "start with what the recording says of itself" },
	{ 0, "header-only", NULL, set_true, AT(shows_header_only), "print only that" },
	{ 0, "stdio", NULL, set_nothing, 0, "print plain text (default)" },
	FORCE_OPTION,
	{ 0 },
};

static void open_results(const struct settings *settings, struct results *results)
{
	results_to_stdout(results, true);
	if (settings->shows_header || settings->shows_header_only)
		info_write_header(&session_source(settings->reading.session)->info,
				  &results->output.text);
}

static struct error *report_counts(struct settings *settings)
{
	struct source *source = session_source(settings->reading.session);
	AUTO(record_counts_deinit) struct record_counts counts = { 0 };
	struct results results;

	if (!settings->shows_header_only)
		TRY(error_context(record_counts_collect(&counts, source), "%s",
				  settings->reading.options.path));
	open_results(settings, &results);
	TRY(results_close(&results,
			  settings->shows_header_only ?
				  NULL :
				  record_counts_write(&counts, source, settings->style.format,
						      &results.output)));

	say_ledger(&source->ledger);
	return NULL;
}

static const struct event_table *events_of(const struct settings *settings)
{
	return &session_source(settings->reading.session)->info.events;
}

static bool any_event(const struct settings *settings, bool (*has)(const struct event *event))
{
	vec_for_each(event, &events_of(settings)->events) {
		if (has(*event))
			return true;
	}
	return false;
}

/* Keys that the user names decide between samples and branches, unless a flag does. */
static struct error *choose_keys(struct settings *settings)
{
	struct histogram_options *histogram = &settings->histogram;
	struct session *session = settings->reading.session;
	bool has_branches = any_event(settings, event_has_branches);
	bool is_open = !settings->fields && (!settings->sort || settings->sort[0] == '+');
	bool has_branch_key = false;

	histogram->of_branches = settings->wants_branches ||
				 (has_branches && is_open && !settings->refuses_branches);

	const char *defaults = sort_keys_default(events_of(settings), histogram->of_branches);

	if (settings->fields)
		TRY(report_columns_parse(&settings->style.columns, settings->fields,
					 &histogram->keys, session));
	if (settings->sort || !settings->fields)
		TRY(sort_keys_parse(&histogram->keys, settings->sort ?: defaults, defaults,
				    session));
	vec_for_each(key, &histogram->keys)
		has_branch_key |= key->role != NOT_OF_BRANCHES;
	histogram->of_branches |= has_branch_key;
	if (histogram->of_branches && !has_branches)
		return error_failed("%s has no branch records; record with -b",
				    settings->reading.options.path);
	return NULL;
}

/* Programs get every number, whatever the flags. */
static struct error *choose_columns(struct settings *settings)
{
	report_columns *columns = &settings->style.columns;
	bool is_for_programs = settings->style.format != FORMAT_TEXT && !settings->fields;
	bool has_measure[] = {
		[MEASURE_CHILDREN] = !settings->fields && settings->histogram.with_children,
		[MEASURE_SELF] = !settings->fields,
		[MEASURE_SAMPLES] = settings->shows_samples || is_for_programs,
		[MEASURE_PERIOD] = settings->shows_period || is_for_programs,
	};

	for (enum report_measure measure = MEASURE_NONE; measure < ARRAY_SIZE(has_measure);
	     measure++) {
		if (has_measure[measure])
			TRY(report_columns_add(columns,
					       (struct report_column){ .measure = measure }));
	}
	for (size_t key = 0; key < settings->histogram.keys.count; key++)
		TRY(report_columns_add(columns, (struct report_column){ .key = key }));
	return NULL;
}

/* Settles what depends on whether the recording has stacks. */
static void choose_stacks(struct settings *settings)
{
	struct histogram_options *histogram = &settings->histogram;
	struct tree_style *trees = &settings->style.trees;
	bool has_stacks = any_event(settings, event_has_stacks) && !histogram->of_branches;

	*trees = settings->trees.style;
	if (trees->layout != TREE_NONE && !has_stacks) {
		say("there are no call trees, since %s",
		    histogram->of_branches ? "this report is of branches; try --no-branch-stack" :
					     "the recording has no stacks; record with -g");
		trees->layout = TREE_NONE;
	}
	histogram->with_children =
		has_stacks && !settings->hides_children &&
		(!settings->fields ||
		 report_columns_have(&settings->style.columns,
				     (struct report_column){ MEASURE_CHILDREN }));
	histogram->with_trees = trees->layout != TREE_NONE;
	histogram->with_inlines = !settings->reading.hides_inlines;
	if (!settings->trees.has_order)
		trees->order = histogram->with_children ? CALLERS_FIRST : CALLEES_FIRST;
	if (trees->min_percent < 0)
		trees->min_percent = settings->style.min_percent ?: DEFAULT_TREE_PERCENT;
}

static struct error *report_samples(struct settings *settings)
{
	struct reading *reading = &settings->reading;
	OWNED(histogram) *histogram = NULL;
	struct report report = { .session = reading->session,
				 .options = &settings->histogram,
				 .style = &settings->style };
	struct results results;

	TRY(choose_keys(settings));
	choose_stacks(settings);
	TRY(choose_columns(settings));
	/* These two choose rows and not samples, so that a caller can be asked for. */
	settings->histogram.binaries = TAKE(reading->options.filter.binaries);
	settings->histogram.symbols = TAKE(reading->options.filter.symbols);
	histogram_prepare_session(&settings->histogram, &reading->options);

	TRY(histogram_create(&settings->histogram, reading->session, &histogram));
	TRY(session_close_ledger(reading->session, &report.ledger));
	report.histogram = histogram;
	open_results(settings, &results);
	TRY(results_close(&results, report_write(&report, &results.output)));
	reading_say_losses(reading, report.ledger);
	return NULL;
}

static struct error *run(const struct command *command, char **argv, int *status)
{
	AUTO(settings_deinit) struct settings settings = { .trees.style.min_percent = -1 };

	(void)status;
	TRY(options_parse(command, argv, &settings, NULL));
	if (settings.style.format != FORMAT_TEXT && settings.trees.style.layout != TREE_NONE)
		return error_usage("call trees come only as text; for stacks as data, use 'kymo "
				   "export -f folded'");
	if (settings.style.format != FORMAT_TEXT &&
	    (settings.shows_header || settings.shows_header_only))
		return error_usage("the header comes only as text");
	TRY(reading_prepare(&settings.reading));
	TRY(reading_open(&settings.reading));
	return settings.shows_counts || settings.shows_header_only ? report_counts(&settings) :
								     report_samples(&settings);
}

const struct command report_command = {
	.name = "report",
	.summary = "Show where the samples of a recording fell",
	.usage = "[OPTIONS]",
	.examples = "  kymo report --no-children          functions by their own time\n"
		    "  kymo report -g caller              with call trees\n"
		    "  kymo report -s srcline -d myprog   the hottest lines of one binary\n",
	.groups = { { options, 0 }, READING_GROUPS(AT(reading)) },
	.run = run,
};
