/*
 * Private to a session. session.c opens it: the source, the binaries, the stages and the workers.
 * session_read.c then filters its samples, gives them stacks, and hands them to a consumer. All
 * that runs for each sample is in that one file, where the compiler can inline it.
 */
#pragma once

#include "pipeline/field_weights.h"
#include "pipeline/session.h"
#include "pipeline/slow_calls.h"
#include "pipeline/stages/counter_groups.h"
#include "pipeline/stages/deferred_chains.h"
#include "pipeline/stages/parallelism.h"
#include "pipeline/stages/wait_samples.h"
#include "stacks/wakers.h"

/* While the session is read, only the worker's own thread uses it. */
struct session_worker {
	struct resolver resolver;
	VEC(struct tally) totals; /* for each event */
	uint64_t accepted_samples;
	struct truncation_counts truncations;
	uint64_t walked_chains; /* by the kernel, from frame pointers */
	uint64_t broken_chains;
	uint64_t negative_weights;
	size_t prefetched_frames;
	VEC(uint8_t) verdicts; /* of the filter, for each frame */
	struct frame_description description;
	struct waker waker; /* of the next item, if it has a name */
	struct trace_printer *printer;
	const struct sample *printed_sample;
	char padding[64]; /* keeps the workers out of each other's cache lines */
};

struct session {
	const struct session_options *options;
	struct source *source;
	bool is_live;
	struct path kernel_copy;
	struct binary_set *binaries;
	struct runtimes *runtimes; /* or NULL */
	struct sequencer sequencer;
	struct wait_samples waits;
	struct deferred_chains deferred;
	struct counter_groups groups;
	struct parallelism parallelism;
	const struct arch *arch;
	struct tracing_data tracing_data;
	time_filter times;
	stay_list stays; /* if the filter has calls */
	field_weights weights; /* if there is a field to weigh by */
	const struct sample_consumer *consumer;
	VEC(struct session_worker) workers;
};
