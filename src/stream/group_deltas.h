/*
 * A sample can carry the running totals of a whole group of counters. Each member then gets a
 * sample of its own, whose period is what the counter gained since it was last seen.
 *
 * PEBS latches values early and delivers them late, in batches, so one can be older than a value
 * that has been seen. Gains are therefore measured from the highest value, and always sum to it.
 */
#pragma once

#include "abi/sample.h"
#include "stream/ledger.h"

/* A zeroed one has seen nothing. */
struct group_deltas {
	struct interner counters; /* numbers each id, or id and thread */
	VEC(struct counter_state) states;
	struct map incarnations; /* tid -> how often it has been given to a new thread */
	struct map gaps; /* CPU, or NO_ID for any -> how often records have been lost there */
};

struct member_delta {
	const struct event *event;
	uint64_t period;
};

typedef VEC(struct member_delta) member_deltas;

static inline bool event_reads_counters(const struct event *event)
{
	return event_has(event, PERF_SAMPLE_READ) && (event->attr.read_format & PERF_FORMAT_ID);
}

void group_deltas_deinit(struct group_deltas *deltas);

/* Replaces `members` with those that gained anything. A value below the highest gains nothing. */
MUST_USE struct error *group_deltas_read(struct group_deltas *deltas,
					 const struct event_table *events,
					 const struct record *sample, struct ledger *ledger,
					 member_deltas *members);
/* Call it for every other record: it notes losses, and thread ids that are used again. */
MUST_USE struct error *group_deltas_apply(struct group_deltas *deltas, const struct record *record);
