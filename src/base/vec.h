/* Typed growable arrays. A zeroed one is empty; release with vec_deinit() or AUTO_FREE. */
#pragma once

#include "base/error.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define VEC(type) \
	struct { \
		type *items; /* NOLINT(bugprone-macro-parentheses): a type */ \
		size_t count; \
		size_t capacity; \
	}

typedef VEC(uint32_t) u32_vec;
typedef VEC(uint64_t) u64_vec;

/* Behind vec_reserve(). `items` is the address of the vector's pointer. */
MUST_USE struct error *vec_grow(void *items, size_t *capacity, size_t count, size_t extra,
				size_t item_size);

#define vec_item_size(vec) sizeof(typeof((vec)->items[0]))

/* Makes room for `extra` more items. */
#define vec_reserve(vec, extra) \
	((vec)->capacity - (vec)->count >= (size_t)(extra) ? \
		 NULL : \
		 vec_grow(&(vec)->items, &(vec)->capacity, (vec)->count, extra, \
			  vec_item_size(vec)))

#define vec_push(vec, ...) \
	({ \
		struct error *push_error_ = vec_reserve(vec, 1); \
		if (!push_error_) { \
			(vec)->items[(vec)->count] = (__VA_ARGS__); \
			(vec)->count++; \
		} \
		push_error_; \
	})

#define vec_append(vec, source, added) \
	({ \
		size_t append_count_ = (added); \
		struct error *append_error_ = vec_reserve(vec, append_count_); \
		if (!append_error_ && append_count_) { \
			memcpy((vec)->items + (vec)->count, source, \
			       vec_item_size(vec) * append_count_); \
			(vec)->count += append_count_; \
		} \
		append_error_; \
	})

/* Adds zeroed items until there are at least `wanted`. */
#define vec_extend_to(vec, wanted) \
	({ \
		size_t extend_count_ = (wanted) > (vec)->count ? (wanted) - (vec)->count : 0; \
		struct error *extend_error_ = vec_reserve(vec, extend_count_); \
		if (!extend_error_ && extend_count_) { \
			memset((vec)->items + (vec)->count, 0, \
			       vec_item_size(vec) * extend_count_); \
			(vec)->count += extend_count_; \
		} \
		extend_error_; \
	})

#define vec_drop_front(vec, dropped) \
	do { \
		size_t drop_count_ = (dropped); \
		(vec)->count -= drop_count_; \
		if (drop_count_) \
			memmove((vec)->items, (vec)->items + drop_count_, \
				vec_item_size(vec) * (vec)->count); \
	} while (0)

#define vec_sort(vec, compare) \
	do { \
		if ((vec)->count > 1) \
			qsort((vec)->items, (vec)->count, vec_item_size(vec), compare); \
	} while (0)

#define vec_last(vec) (&(vec)->items[(vec)->count - 1])

/* `item` points at each element in turn. */
#define vec_for_each(item, vec) \
	for (typeof((vec)->items + 0)(item) = (vec)->items; \
	     (item) && (item) < (vec)->items + (vec)->count; (item)++)

#define vec_deinit(vec) \
	do { \
		free((vec)->items); \
		memset(vec, 0, sizeof(*(vec))); \
	} while (0)
