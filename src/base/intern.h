/*
 * Stores each distinct run of bytes once and numbers them from 0, in order of arrival. Strings,
 * frames, stacks and histogram keys all become integers this way; what belongs to a number goes in
 * a vector beside the table. Keys that are structs must have no padding. A zeroed table is empty.
 */
#pragma once

#include "base/arena.h"
#include "base/util.h"
#include "base/vec.h"

struct interner {
	VEC(struct bytes) entries;
	struct intern_slot *slots;
	size_t capacity; /* of `slots`: 0 or a power of two */
	struct arena storage;
};

void interner_deinit(struct interner *table);

MUST_USE struct error *intern(struct interner *table, const void *data, size_t size, uint32_t *id);
/* The same in two steps. The first starts to fetch what the second needs, so do something between
 * them. */
uint32_t intern_begin(const struct interner *table, const void *data, size_t size);
MUST_USE struct error *intern_finish(struct interner *table, const void *data, size_t size,
				     uint32_t hash, uint32_t *id);
bool interner_find(const struct interner *table, const void *data, size_t size, uint32_t *id);
/* Equal strings give equal pointers, which live as long as the table. */
MUST_USE struct error *intern_string(struct interner *table, const char *text, const char **stored);

static inline size_t interner_count(const struct interner *table)
{
	return table->entries.count;
}

/* The stored copy never moves, is aligned to 8 bytes and is followed by a NUL. */
static inline const void *interner_data(const struct interner *table, uint32_t id)
{
	return table->entries.items[id].data;
}

static inline size_t interner_size(const struct interner *table, uint32_t id)
{
	return table->entries.items[id].size;
}
