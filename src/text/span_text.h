/* The durations of spans as columns of a table, and as a histogram. */
#pragma once

#include "spans/span_table.h"
#include "text/table.h"

/* In three digits and a unit, as table_keep() keeps it. */
const char *table_keep_time(struct table *table, double nanoseconds);
/* For a COLUMN_NUMBER: that for people, and nanoseconds for programs. */
MUST_USE struct error *table_add_time(struct table *table, uint64_t nanoseconds);
/* A moment on the recording's clock, to the microsecond. `width` is that of the whole seconds. */
void put_seconds(struct buffer *out, uint64_t time, unsigned width);

/* The columns total_ns, min_ns, p50_ns, p99_ns and max_ns, and a row's cells for them. */
MUST_USE struct error *span_columns_add(struct table *table);
MUST_USE struct error *span_cells_add(struct table *table, const struct latencies *latencies);

/* How many spans fell between each power of two and the next. A zeroed one is empty. */
struct span_histogram {
	uint64_t counts[LATENCY_OCTAVES];
	uint64_t highest;
	size_t first; /* the octaves from the shortest span's to the longest's */
	size_t end;
};

void span_histogram_add(struct span_histogram *histogram, const struct latencies *latencies);
uint64_t span_histogram_start(size_t octave);
const char *span_histogram_bar(const struct span_histogram *histogram, size_t octave);
/* Fills an empty table. `counted` heads the counts, and `title` the bars. */
MUST_USE struct error *span_histogram_fill(const struct span_histogram *histogram,
					   const char *counted, const char *title,
					   struct table *table);
/* The member "histogram". `counted` is the key of each count. */
void span_histogram_write_json(const struct span_histogram *histogram, const char *counted,
			       struct json *json);
