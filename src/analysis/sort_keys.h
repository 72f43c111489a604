/* The columns by which a report can group its samples. */
#pragma once

#include "analysis/profile.h"
#include "analysis/sites.h"

struct cell_text {
	struct buffer shown; /* in a table for people */
	struct buffer value; /* in JSON and CSV; the same as `shown` if left empty */
	struct buffer identity; /* keeps apart things that look the same */
};

/* A key looks either at a sample's context or at a site in its stack, so it has one of the two. */
struct sort_key {
	const char *name;
	const char *alias;
	const char *header;
	void (*of_context)(const struct stack_context *context, struct cell_text *cell);
	void (*of_site)(const struct site *site, struct cell_text *cell);
	unsigned profile_details;
	unsigned frame_detail;
	bool needs_symbols;
	bool is_number;
};

typedef VEC(struct sort_key) sort_key_list;

#define DEFAULT_SORT_KEYS "comm,dso,symbol"

/* Appends the keys of a comma-separated list, each once. A leading '+' adds to the default. */
MUST_USE struct error *sort_keys_parse(const char *text, sort_key_list *keys);
