/*
 * The log in which a JIT compiler says what code it put where, and when. An address may hold one
 * function after another, but each function's copy in the log has a place of its own. So symbols go
 * by offset in the log, as if it were a library, and *placements* say when each was mapped.
 */
#pragma once

#include "symbols/symbol_table.h"

struct jit_placement {
	uint64_t time; /* of the monotonic clock; 0 if the log has another */
	uint64_t address;
	uint64_t offset;
	uint64_t size;
};

typedef VEC(struct jit_placement) jit_placements;

/* Its writer maps it, so that recordings learn of it. */
bool jitdump_is_named(const char *path);
/* When the log was begun, which tells it from another of the same name; 0 if it is not one. */
uint64_t jitdump_start_time(struct bytes bytes);
/* Appends in order of time. A log may end in the middle of a record, since it is still being
 * written. */
MUST_USE struct error *jitdump_parse(struct bytes bytes, struct symbol_table *table,
				     jit_placements *placements);
