/* The running kernel's tracepoints. */
#pragma once

#include "base/file.h"

#define TRACEFS_ROOT "/sys/kernel/tracing"

struct tracefs {
	struct path root;
	int mount_fd; /* of a mount of our own, or -1 */
};

/* Where tracefs is not mounted, this makes a mount that no other process sees. */
MUST_USE struct error *tracefs_open(struct tracefs *tracefs);
void tracefs_close(struct tracefs *tracefs);

struct tracepoint {
	char *name; /* "system:event" */
	uint64_t id;
};

typedef VEC(struct tracepoint) tracepoint_list;

void tracepoint_list_deinit(tracepoint_list *tracepoints);

/* Appends, in order of name, those that match two shell patterns. There may be none. */
MUST_USE struct error *tracefs_find(const struct tracefs *tracefs, const char *system,
				    const char *event, tracepoint_list *found);
