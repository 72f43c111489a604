/* How many records of each type a recording holds. */
#pragma once

#include "stream/group_deltas.h"
#include "stream/source.h"

struct event_records {
	uint64_t samples;
	uint64_t lost_samples;
};

/* A zeroed one is empty. */
struct record_counts {
	uint64_t total;
	uint64_t by_type[RECORD_TYPE_END];
	uint64_t unknown;
	VEC(struct event_records) by_event;
	struct group_deltas deltas; /* for the ledger's sake */
	member_deltas members;
};

void record_counts_deinit(struct record_counts *counts);

/* Reads the source to its end, and enters its losses in its ledger. */
MUST_USE struct error *record_counts_collect(struct record_counts *counts, struct source *source);
