/* The events by which this machine samples loads and stores. */
#pragma once

#include "events/event_spec.h"

#define DEFAULT_LEAST_LATENCY 30

struct memory_request {
	bool loads;
	bool stores;
	uint64_t least_latency; /* of the loads that count, in cycles */
	const char *modes; /* "u", "k" or "" */
};

/* Appends them. Fails, and says why, on a machine that has none. */
MUST_USE struct error *memory_events_add(const struct memory_request *request,
					 const char *pmu_directory, event_spec_list *specs);
