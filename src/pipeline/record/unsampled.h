/*
 * Closes the books of a file. It notes each event's totals, and where the samples explain too
 * little of one, how much went unsampled, in which commands, and why.
 */
#pragma once

#include "capture/rings/live_source.h"
#include "pipeline/record/accounts.h"

struct unsampled_case {
	struct accounts *accounts;
	struct source *source; /* from live_open() */
	const struct target *target;
	const struct sampling *sampling;
	bool is_whole_run; /* and not one file of a series */
	double stolen_share; /* of the time that a clock counts, which the hypervisor took away */
	bool is_live_view; /* which never gives a command a cgroup of its own */
};

/* Adds to the file's late notes, and to the source's ledger. */
MUST_USE struct error *unsampled_note(const struct unsampled_case *facts,
				      struct recording_info *file);
