/*
 * From Linux 6.19, the kernel can put off walking the user's stack until the thread returns to user
 * mode. The samples taken until then end in a cookie, and one later record has the chain for them
 * all. Such samples wait here, and come out whole.
 */
#pragma once

#include "stream/record.h"

/* Past this many, all go on without their user stacks. */
#define DEFERRED_SAMPLES_MAX (1024 * KIB)

/* A zeroed one is empty. */
struct deferred_chains {
	struct map by_thread; /* -> 1 + index in `waiting` */
	VEC(record_list) waiting;
	size_t count;
	struct record_store store;
};

void deferred_chains_deinit(struct deferred_chains *deferred);

/* Keeps a sample, with a reference of its own, if its chain is incomplete. */
MUST_USE struct error *deferred_chains_hold(struct deferred_chains *deferred,
					    const struct record *sample, bool *is_held);
/* Appends to `ready` the samples that a CALLCHAIN_DEFERRED record, or their thread's EXIT, sets
 * free. */
MUST_USE struct error *deferred_chains_apply(struct deferred_chains *deferred,
					     const struct record *record, record_list *ready);
/* Appends all that are waiting, as they are. */
MUST_USE struct error *deferred_chains_flush(struct deferred_chains *deferred, record_list *ready);

/* It is the attr's flag defer_callchain, which the headers of Linux 6.1 do not name. */
bool event_defers_chains(const struct event *event);
