#include "api/sample_queue.h"

_Static_assert(KYMO_NO_ID == NO_ID, "ids are passed on as they are");

void sample_queue_deinit(struct sample_queue *queue)
{
	vec_deinit(&queue->samples);
	vec_deinit(&queue->stacks);
	vec_deinit(&queue->names);
	arena_deinit(&queue->storage);
	frame_description_deinit(&queue->description);
}

void sample_queue_forget_frames(struct sample_queue *queue)
{
	queue->names.count = 0;
	arena_deinit(&queue->storage);
}

static struct error *name_frame(struct sample_queue *queue, const struct frame *frame,
				struct named_frame *named)
{
	const source_stack *locations = &queue->description.locations;
	struct kymo_frame place = {
		.binary = frame->binary ? frame_binary_path(frame) : NULL,
		.offset = frame->offset,
		.is_kernel = frame->level == LEVEL_KERNEL || frame->level == LEVEL_GUEST_KERNEL,
	};
	struct kymo_frame *frames;

	if (frame->binary && frame->binary->identity.build_id.size) {
		struct build_id_text id = build_id_format(&frame->binary->identity.build_id);

		TRY_ALLOC(place.build_id = arena_copy(&queue->storage, id.hex, strlen(id.hex)));
	}
	TRY(frame_describe(frame, queue->detail, &queue->description));
	TRY_ALLOC(frames = arena_alloc(&queue->storage, locations->count * sizeof(*frames)));
	*named = (struct named_frame){ frames, locations->count };
	vec_for_each(location, locations) {
		place.function = location->inlined_function ?: queue->description.symbol.name;
		place.is_inlined = location->inlined_function;
		if (queue->detail & DETAIL_LINES) {
			place.source_file = location->file;
			place.line = location->line;
		}
		*frames++ = place;
	}
	return NULL;
}

static struct error *add_frame(struct sample_queue *queue, const struct frame_table *table,
			       uint32_t id)
{
	const struct frame *frame = frame_table_get(table, id);

	if (frame->level >= LEVEL_TRUNCATED) /* the sample itself tells what the marks do */
		return NULL;
	TRY(vec_extend_to(&queue->names, (size_t)id + 1));

	struct named_frame *named = &queue->names.items[id];

	if (!named->count)
		TRY(name_frame(queue, frame, named));
	for (size_t i = 0; i < named->count; i++)
		TRY(vec_push(&queue->stacks, &named->frames[i]));
	return NULL;
}

struct error *sample_queue_add(void *context, unsigned worker, struct resolver *resolver,
			       const struct sample *sample)
{
	static const enum kymo_state states[] = { [WAIT_NONE] = KYMO_RUNNING,
						  [WAIT_BLOCKED] = KYMO_BLOCKED,
						  [WAIT_PREEMPTED] = KYMO_PREEMPTED };
	const struct sample_fields *fields = &sample->fields;
	struct sample_queue *queue = context;

	(void)worker;
	if (sample_queue_is_empty(queue))
		queue->samples.count = queue->stacks.count = queue->samples_taken =
			queue->frames_taken = 0;

	size_t first = queue->stacks.count;

	TRY(add_frame(queue, &resolver->frames, sample->frame));
	for (size_t i = frames_replaced_by_ip(&resolver->frames, sample); i < sample->depth; i++)
		TRY(add_frame(queue, &resolver->frames, sample->stack[i]));

	struct kymo_sample added = {
		.event = sample->event->name,
		.time_ns = fields->time,
		.period = fields->period,
		.address = sample->wait ? 0 : fields->ip,
		.data_address = fields->addr,
		.pid = fields->pid,
		.tid = fields->tid,
		.cpu = fields->cpu,
		.state = states[sample->wait],
		.thread_name = sample->thread->comm,
		.depth = queue->stacks.count - first,
		.is_truncated = sample->is_truncated,
	};

	return vec_push(&queue->samples, added);
}

const struct kymo_sample *sample_queue_take(struct sample_queue *queue)
{
	if (sample_queue_is_empty(queue))
		return NULL;

	struct kymo_sample *sample = &queue->samples.items[queue->samples_taken++];

	/* Only now, since the stacks may move while they are added. */
	sample->frames = sample->depth ? queue->stacks.items + queue->frames_taken : NULL;
	queue->frames_taken += sample->depth;
	return sample;
}
