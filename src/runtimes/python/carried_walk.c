#include "runtimes/python/carried_walk.h"

#include "abi/carried_words.h"
#include "stream/block_pool.h"

#define WORD sizeof(uint64_t)

enum { EVALUATOR_START, EVALUATOR_SIZE, IS_WHOLE, HEAD_WORDS };

void walk_carrier_deinit(struct walk_carrier *carrier)
{
	vec_deinit(&carrier->chain);
	record_store_deinit(&carrier->store);
	block_pool_destroy(TAKE(carrier->store.pool));
}

struct error *walk_carrier_add(struct walk_carrier *carrier, struct carried_walk walk,
			       struct record *sample)
{
	const uint64_t head[HEAD_WORDS] = { walk.evaluator.start, walk.evaluator.size,
					    walk.is_whole };
	const uint64_t tail[CARRIED_TAIL_WORDS] = { HEAD_WORDS + walk.words.count,
						    CONTEXT_CARRIED };
	size_t size =
		record_size(sample->bytes) + sizeof(head) + walk.words.count * WORD + sizeof(tail);
	size_t excess = size > RECORD_MAX_SIZE ? align_up(size - RECORD_MAX_SIZE, WORD) : 0;
	u64_vec *chain = &carrier->chain;
	struct sample_fields fields;
	struct buffer *out;

	if (!sample_decode(&sample->event->attr, sample->bytes, &fields) ||
	    excess > fields.stack.size)
		return NULL;
	chain->count = 0;
	TRY(vec_append(chain, fields.chain.entries, fields.chain.count));
	TRY(vec_append(chain, head, ARRAY_SIZE(head)));
	TRY(vec_append(chain, walk.words.entries, walk.words.count));
	TRY(vec_append(chain, tail, ARRAY_SIZE(tail)));
	fields.chain = (struct call_chain){ chain->items, chain->count };
	fields.stack.size -= excess;
	if (!carrier->store.pool)
		TRY(block_pool_create(&carrier->store.pool));
	TRY(record_store_begin(&carrier->store, &out));
	sample_encode(&sample->event->attr, &fields, out);
	record_store_replace(&carrier->store, sample);
	return NULL;
}

bool carried_walk_decode(struct call_chain carried, struct carried_walk *walk)
{
	if (carried.count < HEAD_WORDS)
		return false;
	*walk = (struct carried_walk){
		{ carried.entries[EVALUATOR_START], carried.entries[EVALUATOR_SIZE] },
		carried.entries[IS_WHOLE],
		{ carried.entries + HEAD_WORDS, carried.count - HEAD_WORDS },
	};
	return true;
}
