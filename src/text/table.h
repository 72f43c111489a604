/* A table that is filled once, and written as aligned text, separated fields, CSV or JSON. */
#pragma once

#include "base/arena.h"
#include "base/vec.h"
#include "text/json.h"
#include "text/output.h"

enum column_kind {
	COLUMN_TEXT,
	COLUMN_VERBATIM, /* text that is never shortened to fit */
	COLUMN_NUMBERED, /* shown as text, with a number for its value */
	COLUMN_NUMBER,
	COLUMN_PERCENT,
};

struct table_column {
	const char *header; /* for people */
	const char *key; /* for programs */
	enum column_kind kind;
	uint32_t width; /* the least, at first; it grows with the cells */
	bool is_spare; /* a screen may leave it out, to make room for the last column */
	bool is_main; /* it gets the room that the last column otherwise does */
	bool is_hidden; /* from text */
};

struct table_cell {
	const char *shown;
	const char *value;
	const char *colour;
};

/* A zeroed table is empty. Add all the columns, then the cells, row by row. */
struct table {
	VEC(struct table_column) columns;
	VEC(struct table_cell) cells;
	struct arena strings;
};

void table_deinit(struct table *table);

MUST_USE struct error *table_add_column(struct table *table, struct table_column column);
MUST_USE struct error *table_add_columns(struct table *table, const struct table_column *columns,
					 size_t count);
/* The strings must outlive the table. */
MUST_USE struct error *table_add_text(struct table *table, const char *shown, const char *value);
MUST_USE struct error *table_add_number(struct table *table, uint64_t number);
MUST_USE struct error *table_add_percent(struct table *table, uint64_t part, uint64_t whole);
/* For a COLUMN_NUMBER. NaN is shown as "-", and has no value: null in JSON, and empty in CSV. */
MUST_USE struct error *table_add_real(struct table *table, double number, int decimals);
/* The same with two significant digits or more, and nine for programs. */
MUST_USE struct error *table_add_ratio(struct table *table, double ratio);
/* Milliseconds for people, and nanoseconds for programs. */
MUST_USE struct error *table_add_duration(struct table *table, uint64_t nanoseconds);
/* A copy that lives as long as the table, for a header or a cell; NULL if memory ran out. */
PRINTF_LIKE(2) const char *table_keep(struct table *table, const char *format, ...);

size_t table_row_count(const struct table *table);
/* Hides spare columns, from the left, while the last one would be too narrow to read. */
void table_hide_spare_columns(struct table *table, size_t width);
/* Narrows the widest columns of text until the lines fit the output's width. */
void table_fit(struct table *table, const struct output *output);

/* With a `separator`, nothing is padded. */
void table_write_header(const struct table *table, const char *separator, struct output *output);
void table_write_row(const struct table *table, size_t row, const char *separator,
		     struct output *output);
MUST_USE struct error *table_write_csv(const struct table *table, bool with_header,
				       struct output *output);
/* An array of objects, each on a line that starts with `indent`; or all on one, if that is NULL. */
void table_write_json(const struct table *table, const char *key, const char *indent,
		      struct json *json);
/* One row, into an object that the caller has begun. */
void table_write_json_members(const struct table *table, size_t row, struct json *json);

/* A whole table that is all of a command's result. */
MUST_USE struct error *table_write(struct table *table, enum output_format format,
				   struct output *output);

double percent_of(uint64_t part, uint64_t whole);
/* NULL for a small share. */
const char *percent_colour(double percent);
