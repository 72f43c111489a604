/*
 * Which thread ran on each CPU, and what each process had mapped, at any time. The sequencer knows
 * this only for its present moment, while pieces of trace are decoded ahead of it and at once. Once
 * it is built, any thread may ask it.
 */
#pragma once

#include "abi/aux.h"
#include "base/keyed.h"
#include "process/machine.h"
#include "stream/source.h"

struct task_id {
	uint32_t pid;
	uint32_t tid;
};

/* A stretch of time in which a process's mappings stayed the same. */
struct era {
	uint64_t start;
	struct address_space *space;
	bool is_last; /* of its program: nothing follows, or an exec does */
};

/* From this time on the id is that of a new thread, or its thread runs a new program. */
struct thread_start {
	uint64_t time;
	uint32_t tid;
};

typedef VEC(struct era) era_list;
typedef VEC(struct turn) turn_list;

/* Zeroed, it is empty. */
struct history {
	struct machine machine;
	struct kernel_code *kernel; /* the recording's copy; or NULL */
	KEYED(era_list) eras_by_pid;
	KEYED(turn_list) turns_by_cpu;
	struct map pid_by_tid; /* -> 1 + pid */
	VEC(struct thread_start) thread_starts; /* by time */
	enum switch_source switch_source;

	/* What has been added, until it is built. */
	struct source_batch changes; /* copies of the records of mappings, names and forks */
	VEC(struct context_switch) switches;
};

/* For each batch of the recording, as it is stored. */
MUST_USE struct error *history_add(struct history *history, const record_list *records);
/* After the last batch, and before any question. */
MUST_USE struct error *history_build(struct history *history, const struct recording_info *info,
				     struct binary_set *binaries);
void history_deinit(struct history *history);

/* False if the recording does not say. */
bool history_task_on(const struct history *history, uint32_t cpu, uint64_t time,
		     struct task_id *task);
struct task_id history_task(const struct history *history, uint32_t tid);
/* NULL for an unknown process. */
const struct era *history_era(const struct history *history, uint32_t pid, uint64_t time);
/* A trace's clock lags a little, so where nothing is mapped yet, this gives what soon will be. */
struct mapping era_mapping(const struct era *era, uint64_t address);
