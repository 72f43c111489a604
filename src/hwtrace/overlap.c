#include "hwtrace/overlap.h"

#include "abi/aux.h"
#include "hwtrace/formats.h"

/* A loop makes many places look alike. These bound the work that it can cause. */
#define QUICK_CHECK_SIZE 64
#define FULL_CHECKS_MAX 256

struct bytes without_padding(struct bytes piece)
{
	for (size_t i = 1; i < AUXTRACE_ALIGNMENT && piece.size && !piece.data[piece.size - 1]; i++)
		piece.size--;
	return piece;
}

size_t snapshot_overlap(uint32_t auxtrace_kind, struct bytes previous, struct bytes next)
{
	/* What comes before PT's first sync point is of no use, and may be stale. */
	bool is_pt = auxtrace_kind == AUXTRACE_INTEL_PT;
	const uint8_t *anchor = is_pt ? pt_find_sync(next) : next.data;
	size_t anchor_size = is_pt ? PT_SYNC_SIZE : BTS_RECORD_SIZE;
	size_t room = anchor ? next.size - (size_t)(anchor - next.data) : 0;
	const uint8_t *end = previous.data + previous.size;
	const uint8_t *at = end - MIN(previous.size, room);

	for (size_t checks = 0; room >= anchor_size && checks < FULL_CHECKS_MAX; at++) {
		at = memmem(at, (size_t)(end - at), anchor, anchor_size);
		if (!at)
			break;

		size_t size = (size_t)(end - at);
		size_t tail = MIN(size, QUICK_CHECK_SIZE);

		if (memcmp(end - tail, anchor + size - tail, tail) != 0)
			continue;
		if (memcmp(at, anchor, size) == 0)
			return (size_t)(anchor - next.data) + size;
		checks++;
	}
	return 0;
}
