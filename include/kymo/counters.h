/* Counts events around a piece of code: open, then start, stop and read as often as you like. */
#ifndef KYMO_COUNTERS_H
#define KYMO_COUNTERS_H

#include <kymo/common.h>

#ifdef __cplusplus
extern "C" {
#endif

struct kymo_counters;

struct kymo_counters_options {
	size_t size;
	enum kymo_scope scope;
	uint32_t id;
	kymo_notice_fn *notice;
	void *notice_context;
};

enum kymo_count_status {
	KYMO_COUNTED,
	KYMO_NOT_COUNTED, /* it was stopped, the target slept, or others had the hardware */
	KYMO_NOT_SUPPORTED, /* by this machine */
	KYMO_NOT_PERMITTED /* it needs kernel mode, which this user lacks */
};

struct kymo_count {
	const char *event;
	enum kymo_count_status status;
	bool excludes_kernel; /* as it was asked to, or because this user may not count it */
	/* If the event had to share the hardware, this is scaled up from `running_ns`. */
	uint64_t value;
	uint64_t enabled_ns;
	uint64_t running_ns;
	double scale; /* the value times this is in `unit`s; usually 1 */
	const char *unit; /* such as "Joules"; usually "". The clocks count nanoseconds */
};

/*
 * `events` is as for `kymo stat -e`, such as "{cycles,instructions},page-faults". They start out
 * stopped. One that cannot be counted here is no error: its status tells.
 */
KYMO_MAY_FAIL struct kymo_error *kymo_counters_open(const char *events,
						    const struct kymo_counters_options *options,
						    struct kymo_counters **counters);
KYMO_API void kymo_counters_close(struct kymo_counters *counters);

KYMO_API void kymo_counters_start(struct kymo_counters *counters);
KYMO_API void kymo_counters_stop(struct kymo_counters *counters);

/* Sets each count to what was counted since the last read. The counters need not be stopped. */
KYMO_MAY_FAIL struct kymo_error *kymo_counters_read(struct kymo_counters *counters);
/*
 * The counts are in the order of `events`, with one for each match of a wildcard. Past the last,
 * it gives NULL. A count stays at its address until the counters are closed.
 */
KYMO_API const struct kymo_count *kymo_counters_get(const struct kymo_counters *counters,
						    size_t index);

#ifdef __cplusplus
}
#endif

#endif
