/*
 * What each thread of one recording did, and when: for the page's timeline and for Chrome traces.
 * Samples and waits come from the named profile, with its paths. All else comes from stages, which
 * run in the reading that collects the profile (see `tracks` in struct profile_options).
 */
#pragma once

#include "aggregate/stacks/named_profile.h"
#include "aggregate/tracks/wakeup_log.h"
#include "pipeline/stages/process_tree.h"
#include "pipeline/stages/sched/schedule.h"
#include "pipeline/stages/syscalls.h"
#include "pipeline/stages/timed_calls.h"

/* The page's script has the same list. */
enum slice_kind {
	SLICE_RUNNING,
	SLICE_WAIT, /* its label is a path, which ends in the kind of wait */
	SLICE_SAMPLE, /* a moment. Its label is a path, and its detail an event */
	SLICE_CALL, /* of a probed function. Its label is a name */
	SLICE_SYSCALL, /* its label is a name, and its detail the name of its result */
	SLICE_WAKEUP, /* a moment. Its label is 1 + the position of the waker's track, or 0 */
	SLICE_BARE_WAIT, /* one without a stack. Its label is a wait_kind */
};

struct track_slice {
	uint64_t begin;
	uint64_t end;
	uint32_t label;
	uint32_t detail;
	uint32_t stack; /* of either kind of call: 1 + the path at one of its ends, or 0 */
	uint32_t row; /* calls that overlap have different rows, and callees are below callers */
	enum slice_kind kind;
};

struct track {
	uint32_t pid;
	uint32_t tid;
	const char *comm;
	uint64_t named_at; /* a thread goes by its last name */
	VEC(struct track_slice) slices; /* by time, and the longest first */
	VEC(struct named_moment) call_ends; /* private: the samples that have the calls' stacks */
};

/* A zeroed one is empty. It must not move, and its results must not outlive the session. */
struct tracks {
	KEYED(struct track) threads; /* in the end a plain array, by pid and tid */
	struct process_tree tree;
	struct interner names;
	uint64_t start; /* of the first slice */
	uint64_t end;
	size_t slice_count;
	bool has_schedule; /* the states come from the scheduler's tracepoints */
	struct error *without_syscalls; /* why the recording's are not among the slices; or NULL */

	/* Private. */
	struct session *session;
	struct timed_calls calls;
	struct syscall_stage syscalls;
	struct wakeup_log wakeups;
	struct schedule schedule;
};

void tracks_deinit(struct tracks *tracks);

/* Before the session is read. */
MUST_USE struct error *tracks_attach(struct tracks *tracks, struct session *session);
/* After it. The profile is finished, and has kept its moments. */
MUST_USE struct error *tracks_finish(struct tracks *tracks, const struct named_profile *profile);

/* The last process to have had that id; or NULL. */
const struct process *tracks_process(const struct tracks *tracks, uint32_t pid);

static inline const char *tracks_name(const struct tracks *tracks, uint32_t label)
{
	return interner_data(&tracks->names, label);
}
