#pragma once

#include "arch/arch.h"
#include "stream/recording_info.h"

/* Fills in what a recording says about the machine that it was made on. */
MUST_USE struct error *host_describe(struct recording_info *info);
/* Notes the time of day beside that of the events' clock, if they name a clock. */
MUST_USE struct error *host_describe_clock(struct recording_info *info);
/* NULL if we cannot walk its stacks. */
const struct arch *host_arch(void);

/* Since the machine started, over all its CPUs, in ticks. */
struct host_times {
	uint64_t busy;
	uint64_t stolen; /* by a hypervisor */
};

struct host_times host_times_read(void);

/* Of the time that a clock counted between two readings, the share that a hypervisor took. */
static inline double host_stolen_share(struct host_times before, struct host_times after)
{
	uint64_t stolen = after.stolen - before.stolen;

	return (double)stolen / (double)MAX(stolen + after.busy - before.busy, 1);
}
