/* Which columns a report shows, and in what order. */
#pragma once

#include "aggregate/rows/histogram.h"
#include "text/table.h"

enum report_measure {
	MEASURE_NONE,
	MEASURE_CHILDREN,
	MEASURE_SELF,
	MEASURE_KERNEL, /* these four are parts of MEASURE_SELF */
	MEASURE_USER,
	MEASURE_GUEST_KERNEL,
	MEASURE_GUEST_USER,
	MEASURE_SAMPLES,
	MEASURE_PERIOD,
	/* Of wall time, with the row's children if those are counted. */
	MEASURE_WALL,
	MEASURE_ON_CPU,
	MEASURE_OFF_CPU,
	MEASURE_BLOCKED,
	MEASURE_PREEMPTED,
	MEASURE_RUNNABLE,
	MEASURE_WAITS,
	MEASURE_LONGEST,
};

struct report_column {
	enum report_measure measure;
	size_t key; /* if it shows no measure */
};

typedef VEC(struct report_column) report_columns;

/* By its name in -F and -s; MEASURE_NONE if there is none. */
enum report_measure report_measure_named(struct slice name);
/* Does nothing if the column is there. */
MUST_USE struct error *report_columns_add(report_columns *columns, struct report_column column);
/* Adds a comma-separated list of measures and sort keys. The keys join `keys` too. */
MUST_USE struct error *report_columns_parse(report_columns *columns, const char *text,
					    sort_key_list *keys, struct session *session);

/* With a `member`, the column is one of several for the same measure, and is named after it. */
MUST_USE struct error *report_column_describe(struct report_column column,
					      const struct histogram_options *options,
					      const struct event *member, struct table *table);
MUST_USE struct error *report_column_fill(struct report_column column,
					  const struct histogram *histogram,
					  const struct event *event,
					  const struct histogram_row *row, struct table *table);
