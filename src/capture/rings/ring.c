#include "capture/rings/ring.h"

#include "base/cleanup.h"
#include "base/vec.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define LARGE_RECORD (4 * KIB)
#define PREFETCHED_BYTES (1 * KIB)

static size_t control_size(void)
{
	return (size_t)sysconf(_SC_PAGESIZE);
}

struct error *ring_map(struct ring *ring, int fd, size_t size, bool overwrites)
{
	uint8_t *memory = mmap(NULL, control_size() + size,
			       overwrites ? PROT_READ : PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (memory == MAP_FAILED)
		return error_system(errno, "cannot map a ring of %zu KB", size / KIB);
	*ring = (struct ring){ (void *)memory, memory + control_size(), size,
			       .overwrites = overwrites };
	return NULL;
}

void ring_unmap(struct ring *ring)
{
	if (ring->control)
		munmap(ring->control, control_size() + ring->size);
	*ring = (struct ring){ 0 };
}

/* Records are aligned to 8 bytes, so a header never wraps. */
static size_t size_at(const struct ring *ring, uint64_t position)
{
	return record_size(ring->data + (position & (ring->size - 1)));
}

static struct error *visit_at(const struct ring *ring, uint64_t position, ring_visitor *visit,
			      void *context)
{
	size_t start = position & (ring->size - 1);
	size_t size = size_at(ring, position);
	size_t before_end = ring->size - start;

	if (size <= before_end)
		return visit(context, ring->data + start);

	/* Not on the stack: with -a this thread is sampled too, and would have to copy it all. */
	AUTO_FREE uint8_t *joined = malloc(size);

	TRY_ALLOC(joined);
	memcpy(joined, ring->data + start, before_end);
	memcpy(joined + before_end, ring->data, size - before_end);
	return visit(context, joined);
}

/*
 * A record with a stack is mostly unwritten, and on pages of its own: the processor cannot guess
 * where the next one's data lies. It is at the start, and in the last word, the size in use.
 */
static void prefetch_large_record(const struct ring *ring, uint64_t position, size_t size)
{
	prefetch(ring->data, position & (ring->size - 1), PREFETCHED_BYTES);
	prefetch(ring->data, (position + size - 1) & (ring->size - 1), 1);
}

struct error *ring_drain(struct ring *ring, ring_visitor *visit, void *context)
{
	uint64_t head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
	uint64_t tail = ring->control->data_tail;
	size_t drained = head - tail;

	if (tail == head)
		return NULL;
	for (size_t size; tail != head; tail += size) {
		size = size_at(ring, tail);
		if (size < RECORD_HEADER_SIZE || size > head - tail)
			return error_failed("the kernel's ring holds a record of %zu bytes", size);
		if (size > LARGE_RECORD && size < head - tail)
			prefetch_large_record(ring, tail + size, size);
		TRY(visit_at(ring, tail, visit, context));
	}
	__atomic_store_n(&ring->control->data_tail, tail, __ATOMIC_RELEASE);
	ring->peak = drained + ring_used(ring);
	ring->highest_peak = MAX(ring->highest_peak, ring->peak);
	return NULL;
}

struct error *ring_read_survivors(const struct ring *ring, ring_visitor *visit, void *context)
{
	uint64_t head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
	uint64_t written = MIN(-head, ring->size); /* the head counts down from 0 */
	AUTO_FREE u64_vec positions = { 0 };

	for (uint64_t at = 0, size; at < written; at += size) {
		size = size_at(ring, head + at);
		if (size < RECORD_HEADER_SIZE ||
		    size > written - at) /* the oldest is partly overwritten */
			break;
		TRY(vec_push(&positions, head + at));
	}
	while (positions.count)
		TRY(visit_at(ring, positions.items[--positions.count], visit, context));
	return NULL;
}
