#include "pipeline/stages/deferred_chains.h"

#include "abi/sample.h"
#include "abi/sideband.h"
#include "base/cleanup.h"

#include <endian.h>

#define FLAG_DEFER_CALLCHAIN 38
#define WORD sizeof(uint64_t)
/* Past this many, all go on without their user stacks. */
#define MOST_WAITING_SAMPLES (1024 * KIB)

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
	keyed_deinit(&deferred->waiting);
	record_store_deinit(&deferred->store);
}

static bool ends_in_cookie(struct call_chain chain)
{
	return chain.count >= 2 && chain.entries[chain.count - 2] == CONTEXT_USER_DEFERRED;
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
	record_store_replace(&deferred->store, sample);
	return NULL;
}

static struct error *release(struct deferred_chains *deferred, record_list *samples)
{
	vec_for_each(sample, samples) {
		struct sequence_item item = sequence_item_of(sample);

		TRY(stage_pass_held(&deferred->stage, &item));
	}
	deferred->count -= samples->count;
	record_list_release(samples);
	return NULL;
}

static struct error *release_all(struct deferred_chains *deferred)
{
	vec_for_each(samples, &deferred->waiting)
		TRY(release(deferred, samples));
	return NULL;
}

static struct error *apply_sample(struct deferred_chains *deferred,
				  const struct sequence_item *item)
{
	struct sample_fields fields;
	record_list *samples;

	if (!event_defers_chains(item->record.event) || item->wait ||
	    !sample_decode(&item->record.event->attr, item->record.bytes, &fields) ||
	    !ends_in_cookie(fields.chain))
		return stage_pass(&deferred->stage, item);
	TRY(keyed_get(&deferred->waiting, fields.tid, &samples));
	TRY(vec_push(samples, item->record));
	block_retain(item->record.block, 1);
	return ++deferred->count > MOST_WAITING_SAMPLES ? release_all(deferred) : NULL;
}

/* A thread's samples go on when their chain comes, or else when the thread exits. */
static struct error *release_thread(struct deferred_chains *deferred, const struct record *record)
{
	uint32_t type = record_type(record->bytes);
	struct cursor body = record_body(record->bytes);
	struct record_stamp stamp;

	if (!record->event || (type != RECORD_CALLCHAIN_DEFERRED && type != PERF_RECORD_EXIT) ||
	    !stamp_decode(&record->event->attr, record->bytes, &stamp))
		return NULL;

	record_list *samples = keyed_find(&deferred->waiting, stamp.tid);

	if (!samples)
		return NULL;
	if (type == RECORD_CALLCHAIN_DEFERRED) {
		uint64_t cookie = cursor_u64(&body);
		struct bytes user = cursor_array(&body, cursor_u64(&body), WORD);

		if (body.failed)
			return record_damaged(record);
		vec_for_each(sample, samples)
			TRY(complete(deferred, cookie, user, sample));
	}
	TRY(release(deferred, samples));
	vec_deinit(samples);
	keyed_remove(&deferred->waiting, samples);
	return NULL;
}

static struct error *apply(struct stage *stage, const struct sequence_item *item)
{
	struct deferred_chains *deferred = CONTAINER_OF(stage, struct deferred_chains, stage);

	if (item->event)
		return apply_sample(deferred, item);
	TRY(release_thread(deferred, &item->record));
	return stage_pass(stage, item);
}

static struct error *flush(struct stage *stage, uint64_t now)
{
	return now == END_OF_STREAM ?
		       release_all(CONTAINER_OF(stage, struct deferred_chains, stage)) :
		       NULL;
}

void deferred_chains_init(struct deferred_chains *deferred)
{
	*deferred = (struct deferred_chains){ .stage = { apply, .flush = flush } };
}
