/*
 * The kernel ties a user probe to a file and an offset, and does not notice when the program is
 * rebuilt. So what each probe's file was is noted in /run, which lasts as long as the probes do.
 */
#pragma once

#include "probe/definition.h"
#include "tracepoint/tracefs.h"

enum staleness {
	PROBE_FRESH, /* or not added by kymo */
	PROBE_REPLACED, /* it fires only in processes that still run the old file */
	PROBE_OVERWRITTEN, /* its offset is now in other code */
};

/* Without a note a probe merely counts as fresh, so these two cannot fail. */
void staleness_note(const struct tracefs *tracefs, const struct probe_definition *definition);
void staleness_forget(const struct probe_definition *definition);

/* For "GROUP:EVENT". If it is stale, `path` gets its binary's. */
enum staleness staleness_of(const struct tracefs *tracefs, const char *name, struct path *path);
