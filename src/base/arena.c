#include "base/arena.h"

#include "base/util.h"

#include <stdlib.h>
#include <string.h>

#define FIRST_CHUNK_SIZE KIB
#define LARGEST_CHUNK_SIZE MIB

struct arena_chunk {
	struct arena_chunk *older;
	size_t size;
	uint8_t data[];
};

void arena_deinit(struct arena *arena)
{
	while (arena->chunk) {
		struct arena_chunk *older = arena->chunk->older;

		free(arena->chunk);
		arena->chunk = older;
	}
	arena->used = 0;
}

void *arena_alloc(struct arena *arena, size_t size)
{
	struct arena_chunk *chunk = arena->chunk;

	size = align_up(size, 8);
	if (!chunk || chunk->size - arena->used < size) {
		size_t usual = chunk ? MIN(chunk->size * 2, LARGEST_CHUNK_SIZE) : FIRST_CHUNK_SIZE;
		size_t chunk_size = MAX(size, usual);

		chunk = malloc(sizeof(*chunk) + chunk_size);
		if (!chunk)
			return NULL;
		chunk->older = arena->chunk;
		chunk->size = chunk_size;
		*arena = (struct arena){ .chunk = chunk };
	}
	arena->used += size;
	return chunk->data + arena->used - size;
}

void *arena_copy(struct arena *arena, const void *data, size_t size)
{
	char *copy = arena_alloc(arena, size + 1);

	if (!copy)
		return NULL;
	if (size)
		memcpy(copy, data, size);
	copy[size] = '\0';
	return copy;
}
