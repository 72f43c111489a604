/*
 * perf's event syntax:
 *
 *     list   = item { "," item }
 *     item   = event | "{" event { "," event } "}" [ ":" modifiers ]
 *     event  = name [ ":" modifiers ] | ( name | pmu ) "/" terms "/" [ modifiers ]
 *     | a watchpoint, as in breakpoint.h
 *     name   = a hardware, software or cache event | "r" hex | an event of some PMU
 *            | system ":" tracepoint, both of which may have shell wildcards
 *            | failing all those, an event that libpfm4 knows
 */
#pragma once

#include "events/event_spec.h"

/* Appends the events. `pmu_directory` is PMU_DIRECTORY outside tests. */
MUST_USE struct error *events_parse(const char *text, const char *pmu_directory,
				    event_spec_list *specs);
