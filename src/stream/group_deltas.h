/*
 * A sample can carry the running totals of a whole group of counters. Each member then gets a
 * sample of its own, whose period is what the counter gained since it was last seen.
 */
#pragma once

#include "abi/sample.h"
#include "stream/ledger.h"

/* A zeroed one has seen nothing. */
struct group_deltas {
	struct interner counters; /* numbers each id, or id and thread */
	u64_vec highest;
	struct map incarnations; /* tid -> how often it has been given to a new thread */
};

struct member_delta {
	const struct event *event;
	uint64_t period;
};

typedef VEC(struct member_delta) member_deltas;

void group_deltas_deinit(struct group_deltas *deltas);

/* Replaces `members` with those that gained anything. A value below the highest gains nothing. */
MUST_USE struct error *group_deltas_read(struct group_deltas *deltas,
					 const struct event_table *events,
					 const struct record *sample, struct ledger *ledger,
					 member_deltas *members);
/* Call it for each FORK record: a thread id that is used again starts from zero. */
MUST_USE struct error *group_deltas_fork(struct group_deltas *deltas, const struct record *fork);
