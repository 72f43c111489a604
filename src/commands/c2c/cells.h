/* The columns and cells that the table of lines and the table of accesses have in common. */
#pragma once

#include "commands/c2c/table.h"

/* Some of a line's accesses: all of them, or those of a row. */
struct group {
	struct access_counts counts;
	uint64_t contended;
	uint64_t latency; /* the sum, of the contended loads */
	KEYED(const char *) threads; /* their names, by tid */
	u32_vec pids;
	u32_vec cpus;
};

void group_deinit(struct group *group);

MUST_USE struct error *group_add(struct group *group, const struct c2c_report *report,
				 const struct line_access *access);

/* Takes the text, and leaves the buffer empty. */
MUST_USE struct error *cells_add_buffer(struct table *table, struct buffer *text);

/* Which line a row is about. */
MUST_USE struct error *cells_declare_line(struct table *table, bool is_hidden);
MUST_USE struct error *cells_add_line(struct table *table, const struct c2c_report *report,
				      size_t index);

/* A group's counts, CPUs and threads. */
MUST_USE struct error *cells_declare_group(const struct c2c_report *report, struct table *table,
					   bool shows_pids);
MUST_USE struct error *cells_add_group(struct table *table, const struct group *group);
