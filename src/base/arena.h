/* Many small allocations that never move and are freed together. A zeroed arena is empty. */
#pragma once

#include <stddef.h>

struct arena {
	struct arena_chunk *chunk;
	size_t used; /* of the newest chunk */
};

void arena_deinit(struct arena *arena);

/* Both return memory aligned to 8 bytes, or NULL when there is none. */
void *arena_alloc(struct arena *arena, size_t size);
/* The copy is followed by a NUL, so it serves for strings too. */
void *arena_copy(struct arena *arena, const void *data, size_t size);
