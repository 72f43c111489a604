/* perf_event_open(), and what to tell a user when it refuses. */
#pragma once

#include "abi/perf_abi.h"
#include "base/error.h"

#define PARANOID_PATH "/proc/sys/kernel/perf_event_paranoid"
#define MAX_SAMPLE_RATE_PATH "/proc/sys/kernel/perf_event_max_sample_rate"

struct open_request {
	struct perf_event_attr attr;
	const char *name;
	uint32_t thread; /* NO_ID for all */
	uint32_t cpu;
	int leader_fd; /* -1 if it leads, or stands alone */
	int cgroup_fd; /* -1 unless only that cgroup's threads count */
};

/* The descriptor, or -1 with errno set. */
int open_event(const struct open_request *request);
/* Names the cause and the cure of a refusal. */
MAKES_ERROR struct error *open_event_refusal(const struct open_request *request, int errnum);
