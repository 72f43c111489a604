#include "stream/deferred_chains.h"

#include "abi/sample.h"
#include "abi/sideband.h"
#include "base/cleanup.h"

#include <endian.h>

#define FLAG_DEFER_CALLCHAIN 38
#define WORD sizeof(uint64_t)

bool event_defers_chains(const struct event *event)
{
	uint64_t flags = load_u64((const uint8_t *)&event->attr.read_format + WORD);

	return flags &
	       BIT(BYTE_ORDER == LITTLE_ENDIAN ? FLAG_DEFER_CALLCHAIN : 63 - FLAG_DEFER_CALLCHAIN);
}

void deferred_chains_deinit(struct deferred_chains *deferred)
{
	vec_for_each(samples, &deferred->waiting)
		record_list_deinit(samples);
	vec_deinit(&deferred->waiting);
	map_deinit(&deferred->by_thread);
	record_store_deinit(&deferred->store);
}

static bool ends_in_cookie(struct call_chain chain)
{
	return chain.count >= 2 && chain.entries[chain.count - 2] == CONTEXT_USER_DEFERRED;
}

struct error *deferred_chains_hold(struct deferred_chains *deferred, const struct record *sample,
				   bool *is_held)
{
	struct sample_fields fields;

	*is_held = sample_decode(&sample->event->attr, sample->bytes, &fields) &&
		   ends_in_cookie(fields.chain);
	if (!*is_held)
		return NULL;
	if (!map_get(&deferred->by_thread, fields.tid)) {
		TRY(vec_push(&deferred->waiting, (record_list){ 0 }));
		TRY(map_put(&deferred->by_thread, fields.tid, deferred->waiting.count));
	}

	record_list *samples =
		&deferred->waiting.items[map_get(&deferred->by_thread, fields.tid) - 1];

	TRY(vec_push(samples, *sample));
	block_retain(sample->block, 1);
	deferred->count++;
	return NULL;
}

/* Replaces the sample by one with the whole chain, if the cookie is its own and there is room. */
static struct error *complete(struct deferred_chains *deferred, uint64_t cookie, struct bytes user,
			      struct record *sample)
{
	AUTO_FREE u64_vec chain = { 0 };
	struct sample_fields fields;
	struct buffer *out;

	if (!sample_decode(&sample->event->attr, sample->bytes, &fields) ||
	    fields.chain.entries[fields.chain.count - 1] != cookie ||
	    record_size(sample->bytes) + user.size > RECORD_MAX_SIZE)
		return NULL;
	TRY(vec_append(&chain, fields.chain.entries, fields.chain.count - 2));
	TRY(vec_push(&chain, (uint64_t)PERF_CONTEXT_USER));
	TRY(vec_append(&chain, (const unaligned_u64 *)user.data, user.size / WORD));
	fields.chain = (struct call_chain){ chain.items, chain.count };
	TRY(record_store_begin(&deferred->store, &out));
	sample_encode(&sample->event->attr, &fields, out);

	struct record whole = record_store_end(&deferred->store);

	block_release(sample->block, 1);
	sample->block = whole.block;
	sample->bytes = whole.bytes;
	return NULL;
}

static struct error *release(struct deferred_chains *deferred, record_list *samples,
			     record_list *ready)
{
	TRY(vec_append(ready, samples->items, samples->count));
	deferred->count -= samples->count;
	samples->count = 0;
	return NULL;
}

struct error *deferred_chains_apply(struct deferred_chains *deferred, const struct record *record,
				    record_list *ready)
{
	uint32_t type = record_type(record->bytes);
	struct cursor body = record_body(record->bytes);
	struct record_stamp stamp;

	if (!deferred->count || !record->event ||
	    (type != RECORD_CALLCHAIN_DEFERRED && type != PERF_RECORD_EXIT) ||
	    !stamp_decode(&record->event->attr, record->bytes, &stamp) ||
	    !map_get(&deferred->by_thread, stamp.tid))
		return NULL;

	record_list *samples =
		&deferred->waiting.items[map_get(&deferred->by_thread, stamp.tid) - 1];

	if (type == RECORD_CALLCHAIN_DEFERRED) {
		uint64_t cookie = cursor_u64(&body);
		struct bytes user = cursor_array(&body, cursor_u64(&body), WORD);

		if (body.failed)
			return record_damaged(record);
		vec_for_each(sample, samples)
			TRY(complete(deferred, cookie, user, sample));
	}
	return release(deferred, samples, ready);
}

struct error *deferred_chains_flush(struct deferred_chains *deferred, record_list *ready)
{
	for (size_t i = 0; deferred->count && i < deferred->waiting.count; i++)
		TRY(release(deferred, &deferred->waiting.items[i], ready));
	return NULL;
}
