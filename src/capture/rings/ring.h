/*
 * The ring buffer through which the kernel hands over records. It writes at the head, and may
 * overwrite everything behind the tail the instant that the tail moves.
 */
#pragma once

#include "abi/perf_abi.h"
#include "base/error.h"

struct ring {
	struct perf_event_mmap_page *control; /* NULL if it is not mapped */
	const uint8_t *data;
	size_t size; /* a power of two */
	size_t peak; /* the most that it can have held before the last ring_drain() made room */
	size_t highest_peak;
	bool overwrites; /* the kernel writes backwards, over the oldest records, and there is no
			    tail */
};

/* Keeps the system's error number in the error. */
MUST_USE struct error *ring_map(struct ring *ring, int fd, size_t size, bool overwrites);
void ring_unmap(struct ring *ring);

static inline size_t ring_used(const struct ring *ring)
{
	return __atomic_load_n(&ring->control->data_head, __ATOMIC_RELAXED) -
	       ring->control->data_tail;
}

/* Whether it has always had room for a record of any size. */
static inline bool ring_has_had_room(const struct ring *ring)
{
	return !ring->overwrites &&
	       MAX(ring->highest_peak, ring_used(ring)) + UINT16_MAX < ring->size;
}

/* Must copy what it wants to keep: `record` is good only until it returns. */
typedef struct error *ring_visitor(void *context, const uint8_t *record);

/* Visits every record that is there, in one piece even if it wraps, and then moves the tail. */
MUST_USE struct error *ring_drain(struct ring *ring, ring_visitor *visit, void *context);
/* For a ring that overwrites, whose events must be disabled: visits what is left, oldest first. */
MUST_USE struct error *ring_read_survivors(const struct ring *ring, ring_visitor *visit,
					   void *context);
