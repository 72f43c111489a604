#include "analysis/profile.h"

/* Each worker counts into a profile of its own. They are added up at the end. */
struct partial {
	struct profile profile;
	u32_vec key; /* a struct stack */
	struct stack_context recent_context;
	uint32_t recent_context_id;
	char padding[64]; /* keeps the workers out of each other's cache lines */
};

struct collection {
	unsigned details;
	VEC(struct partial) partials;
};

void profile_deinit(struct profile *profile)
{
	interner_deinit(&profile->contexts);
	interner_deinit(&profile->stacks);
	vec_deinit(&profile->tallies);
}

static void collection_deinit(struct collection *collection)
{
	vec_for_each(partial, &collection->partials) {
		profile_deinit(&partial->profile);
		vec_deinit(&partial->key);
	}
	vec_deinit(&collection->partials);
}

static struct error *count_stack(struct profile *profile, const u32_vec *key, struct tally tally)
{
	uint32_t id;

	TRY(intern(&profile->stacks, key->items, key->count * sizeof(uint32_t), &id));
	TRY(vec_extend_to(&profile->tallies, (size_t)id + 1));
	tally_add(&profile->tallies.items[id], tally);
	return NULL;
}

static struct error *find_context(struct partial *partial, unsigned details,
				  const struct sample *sample)
{
	struct stack_context context = {
		.comm = details & (KEEP_COMM | KEEP_THREAD) ? sample->thread->comm : NULL,
		.process_comm = details & KEEP_PROCESS ? sample->thread->process_comm : NULL,
		.event = sample->event->index,
		.pid = details & KEEP_PROCESS ? sample->fields.pid : 0,
		.tid = details & KEEP_THREAD ? sample->fields.tid : 0,
		.cpu = details & KEEP_CPU ? sample->fields.cpu : 0,
	};

	if (interner_count(&partial->profile.contexts) &&
	    memcmp(&context, &partial->recent_context, sizeof(context)) == 0)
		return NULL;
	partial->recent_context = context;
	return intern(&partial->profile.contexts, &context, sizeof(context),
		      &partial->recent_context_id);
}

/*
 * The sample's own address is the innermost frame. A chain normally starts with it, but that of a
 * precise event starts a little later, and one without kernel frames starts in user code.
 */
static size_t frames_replaced_by_ip(const struct frame_table *frames, const struct sample *sample)
{
	if (!sample->depth)
		return 0;
	return sample->stack[0] == sample->frame ||
	       frame_table_get(frames, sample->stack[0])->level ==
		       frame_table_get(frames, sample->frame)->level;
}

static struct error *take_sample(void *context, unsigned worker, struct resolver *resolver,
				 const struct sample *sample)
{
	const struct collection *collection = context;
	struct partial *partial = &collection->partials.items[worker];
	size_t replaced = frames_replaced_by_ip(&resolver->frames, sample);

	TRY(find_context(partial, collection->details, sample));
	partial->key.count = 0;
	TRY(vec_push(&partial->key, partial->recent_context_id));
	TRY(vec_push(&partial->key, sample->frame));
	if (sample->depth > replaced)
		TRY(vec_append(&partial->key, sample->stack + replaced, sample->depth - replaced));
	return count_stack(&partial->profile, &partial->key,
			   (struct tally){ 1, sample->fields.period });
}

/* Gives, for each number in `from`, the number of the same bytes in `to`. */
static struct error *renumber(const struct interner *from, struct interner *to, u32_vec *numbers)
{
	TRY(vec_extend_to(numbers, interner_count(from)));
	for (uint32_t id = 0; id < numbers->count; id++)
		TRY(intern(to, interner_data(from, id), interner_size(from, id),
			   &numbers->items[id]));
	return NULL;
}

static struct error *merge(struct profile *profile, const struct profile *other, u32_vec *key)
{
	AUTO_FREE u32_vec frames = { 0 };
	AUTO_FREE u32_vec contexts = { 0 };

	TRY(renumber(&other->frames->frames, &profile->frames->frames, &frames));
	TRY(renumber(&other->contexts, &profile->contexts, &contexts));
	for (uint32_t id = 0; id < profile_stack_count(other); id++) {
		const struct stack *stack = profile_stack(other, id);
		size_t depth = profile_stack_depth(other, id);

		key->count = 0;
		TRY(vec_extend_to(key, 1 + depth));
		key->items[0] = contexts.items[stack->context];
		for (size_t i = 0; i < depth; i++)
			key->items[1 + i] = frames.items[stack->frames[i]];
		TRY(count_stack(profile, key, other->tallies.items[id]));
	}
	return NULL;
}

struct error *profile_collect(struct profile *profile, struct session *session, unsigned details)
{
	AUTO(collection_deinit) struct collection collection = { .details = details };
	struct sample_consumer consumer = { .take = take_sample, .context = &collection };

	TRY(vec_extend_to(&collection.partials, (size_t)session_workers(session)));
	for (unsigned i = 0; i < collection.partials.count; i++)
		collection.partials.items[i].profile.frames = session_frames(session, i);
	TRY(session_read(session, &consumer));

	*profile = collection.partials.items[0].profile;
	collection.partials.items[0].profile = (struct profile){ 0 };
	for (size_t i = 1; i < collection.partials.count; i++) {
		struct partial *partial = &collection.partials.items[i];

		TRY(merge(profile, &partial->profile, &partial->key));
		profile_deinit(&partial->profile);
	}
	return NULL;
}
