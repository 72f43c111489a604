/* Waiting for a target to finish, for those who have no rings to tell them. */
#pragma once

#include "capture/target.h"

#define NO_DEADLINE UINT64_MAX

enum wait_outcome {
	WAIT_DEADLINE,
	WAIT_STOPPED, /* `stop_fd` is readable */
	WAIT_EXITED, /* the workload has, or all the processes or threads that were named */
};

/* The clock of deadlines. */
uint64_t monotonic_ns(void);
/* If the deadline has passed, moves it on by whole intervals into the future, and says so. */
bool deadline_advance(uint64_t *deadline_ns, uint64_t interval_ns);
/* Does not reap the workload. `stop_fd` may be -1. */
enum wait_outcome target_wait(const struct target *target, int stop_fd, uint64_t deadline_ns);
