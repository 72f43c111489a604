#include "stream/group_deltas.h"

#include "abi/sideband.h"

struct counter_key {
	uint64_t id; /* which is for one CPU already */
	uint32_t tid;
	uint32_t incarnation;
};

void group_deltas_deinit(struct group_deltas *deltas)
{
	interner_deinit(&deltas->counters);
	vec_deinit(&deltas->highest);
	map_deinit(&deltas->incarnations);
}

struct error *group_deltas_fork(struct group_deltas *deltas, const struct record *fork)
{
	struct task_record task;

	if (!deltas->highest.count || !task_decode(fork->bytes, &task))
		return NULL;
	return map_put(&deltas->incarnations, task.tid,
		       map_get(&deltas->incarnations, task.tid) + 1);
}

struct error *group_deltas_read(struct group_deltas *deltas, const struct event_table *events,
				const struct record *sample, struct ledger *ledger,
				member_deltas *members)
{
	const struct perf_event_attr *attr = &sample->event->attr;
	struct counter_key key = { 0 };
	struct sample_fields fields;

	members->count = 0;
	if (!sample_decode(attr, sample->bytes, &fields))
		return record_damaged(sample);
	/* Inherited counters count for each thread apart, but all go by their ancestor's id. */
	if (attr->inherit && event_has(sample->event, PERF_SAMPLE_TID)) {
		key.tid = fields.tid;
		key.incarnation = (uint32_t)map_get(&deltas->incarnations, fields.tid);
	}
	for (size_t i = 0; i < read_count(attr->read_format, fields.read); i++) {
		struct counter_value counter = read_counter(attr->read_format, fields.read, i);
		const struct event *event = map_get_pointer(&events->by_id, counter.id);
		uint32_t number;

		if (!event) {
			ledger->counts[LOSS_UNOWNED_SAMPLES]++;
			continue;
		}
		key.id = counter.id;
		TRY(intern(&deltas->counters, &key, sizeof(key), &number));
		TRY(vec_extend_to(&deltas->highest, number + 1));

		uint64_t *highest = &deltas->highest.items[number];

		ledger->counts[LOSS_BACKWARD_COUNTERS] += counter.value < *highest;
		if (counter.value > *highest) {
			TRY(vec_push(members,
				     (struct member_delta){ event, counter.value - *highest }));
			*highest = counter.value;
		}
	}
	return NULL;
}
