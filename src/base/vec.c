#include "base/vec.h"

#include "base/util.h"

struct error *vec_grow(void *items, size_t *capacity, size_t count, size_t extra, size_t item_size)
{
	size_t needed;
	void *memory;

	if (__builtin_add_overflow(count, extra, &needed))
		return error_no_memory();

	size_t grown = MAX(needed, MAX(*capacity * 2, 8));

	memcpy(&memory, items, sizeof(memory));
	TRY_ALLOC(memory = reallocarray(memory, grown, item_size));
	memcpy(items, &memory, sizeof(memory));
	*capacity = grown;
	return NULL;
}
