/* perf_event_open(), and what to tell a user when it refuses. */
#pragma once

#include "capture/target/target.h"
#include "events/event_spec.h"

#define PARANOID_PATH "/proc/sys/kernel/perf_event_paranoid"
#define MLOCK_PATH "/proc/sys/kernel/perf_event_mlock_kb"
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
/* Opens it, and closes it again. Returns 0 or the errno. */
int open_event_try(const struct open_request *request);
/* The same, but the event does not count meanwhile. */
bool event_would_open(struct open_request request);
/* Whether the refusal was because no event at all can be opened in the request's cgroup. */
bool open_event_blames_cgroup(const struct open_request *request, int errnum);
/* Names the cause and the cure of a refusal. */
MAKES_ERROR struct error *open_event_refusal(const struct open_request *request, int errnum);
/* Gives the kernel the event's filter, if it has one. */
MUST_USE struct error *event_apply_filter(int fd, const struct event_spec *spec);
/* Whether the event is to be opened on that CPU. */
bool event_runs_on(const struct event_spec *spec, const struct target *target, uint32_t cpu);

/* Whether a core's PMU counts it, and not software, a PMU outside the cores, or a trace. */
bool event_is_of_core(const struct event_spec *spec);
