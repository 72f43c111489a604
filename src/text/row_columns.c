#include "text/row_columns.h"

#include <math.h>

#define PERCENT_WIDTH 8
#define NUMBER_WIDTH 12
#define TIME_WIDTH 8

static const struct {
	const char *field; /* as -F names it */
	struct table_column column;
} measures[] = {
	[MEASURE_CHILDREN] = { "overhead_children",
			       { "Children", "children", COLUMN_PERCENT, PERCENT_WIDTH } },
	[MEASURE_SELF] = { "overhead", { "Overhead", "overhead", COLUMN_PERCENT, PERCENT_WIDTH } },
	[MEASURE_KERNEL] = { "overhead_sys",
			     { "sys", "overhead_sys", COLUMN_PERCENT, PERCENT_WIDTH } },
	[MEASURE_USER] = { "overhead_us", { "usr", "overhead_us", COLUMN_PERCENT, PERCENT_WIDTH } },
	[MEASURE_GUEST_KERNEL] = { "overhead_guest_sys",
				   { "guest sys", "overhead_guest_sys", COLUMN_PERCENT,
				     PERCENT_WIDTH } },
	[MEASURE_GUEST_USER] = { "overhead_guest_us",
				 { "guest usr", "overhead_guest_us", COLUMN_PERCENT,
				   PERCENT_WIDTH } },
	[MEASURE_SAMPLES] = { "sample", { "Samples", "samples", COLUMN_NUMBER, NUMBER_WIDTH } },
	[MEASURE_PERIOD] = { "period", { "Period", "period", COLUMN_NUMBER, NUMBER_WIDTH } },
	[MEASURE_WALL] = { "wall",
			   { "Wall", "wall_ns", COLUMN_NUMBER, TIME_WIDTH, .is_spare = true } },
	[MEASURE_ON_CPU] = { "on_cpu", { "On-CPU", "on_cpu_ns", COLUMN_NUMBER, TIME_WIDTH } },
	[MEASURE_OFF_CPU] = { "off_cpu", { "Off-CPU", "off_cpu_ns", COLUMN_NUMBER, TIME_WIDTH } },
	[MEASURE_BLOCKED] = { "blocked", { "Blocked", "blocked_ns", COLUMN_NUMBER, TIME_WIDTH } },
	[MEASURE_PREEMPTED] = { "preempted",
				{ "Preempted", "preempted_ns", COLUMN_NUMBER, TIME_WIDTH } },
	[MEASURE_RUNNABLE] = { "runnable",
			       { "Runnable", "runnable_ns", COLUMN_NUMBER, TIME_WIDTH } },
	[MEASURE_WAITS] = { "waits", { "Waits", "waits", COLUMN_NUMBER, .is_spare = true } },
	[MEASURE_LONGEST] = { "longest",
			      { "Longest", "longest_wait_ns", COLUMN_NUMBER, TIME_WIDTH,
				.is_spare = true } },
};

enum report_measure report_measure_named(struct slice name)
{
	for (size_t i = MEASURE_NONE + 1; i < ARRAY_SIZE(measures); i++) {
		if (slice_equals(name, measures[i].field))
			return (enum report_measure)i;
	}
	return MEASURE_NONE;
}

static bool report_columns_have(const report_columns *columns, struct report_column column)
{
	vec_for_each(present, columns) {
		if (present->measure == column.measure && present->key == column.key)
			return true;
	}
	return false;
}

struct error *report_columns_add(report_columns *columns, struct report_column column)
{
	return report_columns_have(columns, column) ? NULL : vec_push(columns, column);
}

struct error *report_columns_parse(report_columns *columns, const char *text, sort_key_list *keys,
				   struct session *session)
{
	for (struct slice rest = slice_of(text), name; slice_next(&rest, ',', &name);) {
		struct report_column column = { report_measure_named(name) };

		if (!column.measure)
			TRY(error_context(
				sort_keys_add(keys, name, session, &column.key),
				"a field is overhead, overhead_children, sample, period, wall, "
				"on_cpu, off_cpu, blocked, preempted, runnable, waits, longest or "
				"a sort key"));
		TRY(report_columns_add(columns, column));
	}
	return NULL;
}

struct error *report_column_describe(struct report_column column,
				     const struct histogram_options *options,
				     const struct event *member, struct table *table)
{
	struct table_column described = measures[column.measure].column;

	if (!column.measure) {
		const struct sort_key *key = &options->keys.items[column.key];

		described =
			(struct table_column){ key->header ?: key->field, sort_key_name(key),
					       key->is_number ? COLUMN_NUMBERED : COLUMN_TEXT, 0 };
		described.is_spare = strcmp(described.key, "dso") == 0;
	} else if (column.measure == MEASURE_SELF && options->with_children) {
		described.header = "Self";
		described.key = "self";
	}
	if (member) {
		bool is_plain_share = column.measure == MEASURE_SELF && !options->with_children;

		described.header =
			is_plain_share ? member->name :
					 table_keep(table, "%s:%s", described.header, member->name);
		described.key = table_keep(table, "%s:%s", described.key, member->name);
	}
	return table_add_column(table, described);
}

static uint64_t time_of(const struct histogram_row *row, enum report_measure measure)
{
	uint64_t waited = row->waited[WAIT_BLOCKED].period + row->waited[WAIT_PREEMPTED].period +
			  row->waited[WAIT_RUNNABLE].period;

	switch (measure) {
	case MEASURE_ON_CPU:
		return row->children.period - waited;
	case MEASURE_OFF_CPU:
		return waited;
	case MEASURE_BLOCKED:
		return row->waited[WAIT_BLOCKED].period;
	case MEASURE_PREEMPTED:
		return row->waited[WAIT_PREEMPTED].period;
	case MEASURE_RUNNABLE:
		return row->waited[WAIT_RUNNABLE].period;
	case MEASURE_LONGEST:
		return row->longest_wait;
	default:
		return row->children.period;
	}
}

/* A sleep and the wait for a CPU after it are one wait. The row of either mark has only its part.
 */
static uint64_t wait_count(const struct histogram_row *row)
{
	return MAX(row->waited[WAIT_BLOCKED].samples, row->waited[WAIT_RUNNABLE].samples) +
	       row->waited[WAIT_PREEMPTED].samples;
}

struct error *report_column_fill(struct report_column column, const struct histogram *histogram,
				 const struct event *event, const struct histogram_row *row,
				 struct table *table)
{
	struct tally total = histogram_total(histogram, event);
	struct cell cell;
	uint64_t number;

	switch (column.measure) {
	case MEASURE_CHILDREN:
		return table_add_percent(table, row->children.period, total.period);
	case MEASURE_SELF:
		return table_add_percent(table, row->self.period, total.period);
	case MEASURE_KERNEL:
		return table_add_percent(table, row->self_by_level[LEVEL_KERNEL], total.period);
	case MEASURE_USER:
		return table_add_percent(table, row->self_by_level[LEVEL_USER], total.period);
	case MEASURE_GUEST_KERNEL:
		return table_add_percent(table, row->self_by_level[LEVEL_GUEST_KERNEL],
					 total.period);
	case MEASURE_GUEST_USER:
		return table_add_percent(table, row->self_by_level[LEVEL_GUEST_USER], total.period);
	case MEASURE_SAMPLES:
		return table_add_number(table, row->self.samples);
	case MEASURE_PERIOD:
		return table_add_number(table, row->self.period);
	case MEASURE_WAITS:
		return event_is_wall_time(event) ? table_add_number(table, wait_count(row)) :
						   table_add_real(table, NAN, 0);
	case MEASURE_NONE:
		cell = histogram_cell(histogram, row, column.key);
		if (histogram_key(histogram, column.key)->is_summed &&
		    parse_decimal(slice_of(cell.value), &number))
			return table_add_number(table, number * row->children.samples);
		return table_add_text(table, cell.shown, cell.value);
	default:
		return event_is_wall_time(event) ?
			       table_add_duration(table, time_of(row, column.measure)) :
			       table_add_real(table, NAN, 0);
	}
}
