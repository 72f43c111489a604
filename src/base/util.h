/* Arithmetic and memory helpers that belong to no one module. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/param.h> /* MIN, MAX */

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define CONTAINER_OF(pointer, type, member) \
	((type *)(void *)((char *)(pointer)-offsetof(type, member)))
/* -1, 0 or 1, as qsort() wants it. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
#define SWAP(a, b) \
	do { \
		typeof(a) swapped_ = (a); \
		(a) = (b); \
		(b) = swapped_; \
	} while (0)
#define BIT(n) (UINT64_C(1) << (n))

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)
#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_SECOND UINT64_C(1000000000)

/* Files put their words at any offset. */
typedef uint64_t __attribute__((aligned(1), may_alias)) unaligned_u64;
typedef uint32_t __attribute__((aligned(1), may_alias)) unaligned_u32;
typedef uint16_t __attribute__((aligned(1), may_alias)) unaligned_u16;

/* Bytes that something else owns. */
struct bytes {
	const uint8_t *data;
	size_t size;
};

static inline uint64_t load_u64(const void *at)
{
	return *(const unaligned_u64 *)at;
}

static inline uint32_t load_u32(const void *at)
{
	return *(const unaligned_u32 *)at;
}

static inline uint16_t load_u16(const void *at)
{
	return *(const unaligned_u16 *)at;
}

/* `alignment` is a power of two. */
static inline uint64_t align_up(uint64_t value, uint64_t alignment)
{
	return (value + alignment - 1) & ~(alignment - 1);
}

static inline uint64_t saturating_add(uint64_t a, uint64_t b)
{
	return a > UINT64_MAX - b ? UINT64_MAX : a + b;
}

/* Spreads every input bit over the upper half of the result. */
static inline uint64_t hash_u64(uint64_t value)
{
	return (value ^ (value >> 32)) * UINT64_C(0x9e3779b97f4a7c15);
}

/* In an array sorted by `member`: the number of items whose `member` is at most `key`. */
#define COUNT_AT_MOST(items, count, member, key) \
	({ \
		size_t low_ = 0; \
		size_t high_ = (count); \
		while (low_ < high_) { \
			size_t middle_ = low_ + (high_ - low_) / 2; \
			if ((items)[middle_].member <= (key)) \
				low_ = middle_ + 1; \
			else \
				high_ = middle_; \
		} \
		low_; \
	})

#define CACHE_LINE 64

/* Asks for memory that will soon be read. The address need not be valid. */
static inline void prefetch(const void *start, size_t offset, size_t size)
{
	for (size_t end = offset + size; offset < end; offset += CACHE_LINE)
		__builtin_prefetch((const void *)((uintptr_t)start + offset));
}
