#include "hwtrace/history.h"

#include "abi/aux.h"

#define ERAS_AHEAD_MAX 16

struct turn {
	uint64_t start;
	struct task_id task;
};

typedef VEC(struct era) era_list;
typedef VEC(struct turn) turn_list;

void history_deinit(struct history *history)
{
	for (size_t i = 0; i < history->eras_by_pid.capacity; i++) {
		AUTO_FREE era_list *eras = (void *)(uintptr_t)history->eras_by_pid.slots[i].value;

		if (!eras)
			continue;
		vec_for_each(era, eras)
			address_space_release(era->space);
		vec_deinit(eras);
	}
	for (size_t i = 0; i < history->turns_by_cpu.capacity; i++) {
		AUTO_FREE turn_list *turns =
			(void *)(uintptr_t)history->turns_by_cpu.slots[i].value;

		if (turns)
			vec_deinit(turns);
	}
	map_deinit(&history->eras_by_pid);
	map_deinit(&history->turns_by_cpu);
	map_deinit(&history->pid_by_tid);
	machine_deinit(&history->machine);
}

/* Sees to it that the key has a list, of `size` bytes. */
static struct error *ensure_list(struct map *map, uint64_t key, size_t size)
{
	if (map_get(map, key))
		return NULL;

	void *list = calloc(1, size);

	TRY_ALLOC(list);

	struct error *error = map_put_pointer(map, key, list);

	if (error)
		free(list);
	return error;
}

static struct error *note_task(struct history *history, struct task_id task)
{
	return task.pid == NO_ID ? NULL : map_put(&history->pid_by_tid, task.tid, task.pid + 1ULL);
}

static struct error *add_era(struct history *history, struct task_id task, uint64_t time,
			     bool goes_on)
{
	TRY(note_task(history, task));
	TRY(ensure_list(&history->eras_by_pid, task.pid, sizeof(era_list)));

	era_list *eras = map_get_pointer(&history->eras_by_pid, task.pid);
	struct address_space *space = machine_space(&history->machine, task.pid);

	if (eras->count && vec_last(eras)->space == space)
		return NULL;
	if (eras->count)
		vec_last(eras)->is_last = !goes_on;
	TRY(vec_push(eras, (struct era){ time, space, true }));
	address_space_retain(space);
	return NULL;
}

static struct error *apply_change(struct history *history, const struct record *record)
{
	uint32_t type = record_type(record->bytes);
	struct cursor body = record_body(record->bytes);
	struct task_id task = { .pid = cursor_u32(&body) };

	if (type == PERF_RECORD_FORK)
		cursor_u32(&body); /* the parent's */
	task.tid = cursor_u32(&body);
	TRY(machine_apply(&history->machine, record));
	return add_era(history, task, record->time,
		       type == PERF_RECORD_MMAP || type == PERF_RECORD_MMAP2);
}

static struct error *add_turn(struct history *history, const struct record *record)
{
	uint32_t type = record_type(record->bytes);
	bool is_out = type != PERF_RECORD_ITRACE_START &&
		      (record_misc(record->bytes) & PERF_RECORD_MISC_SWITCH_OUT);
	struct cursor body = record_body(record->bytes);
	struct record_stamp stamp;

	if (!record->event || !stamp_decode(&record->event->attr, record->bytes, &stamp))
		return NULL;

	struct task_id task = { stamp.pid, stamp.tid };

	TRY(ensure_list(&history->turns_by_cpu, stamp.cpu, sizeof(turn_list)));

	turn_list *turns = map_get_pointer(&history->turns_by_cpu, stamp.cpu);

	if (is_out && !turns->count)
		TRY(vec_push(turns, (struct turn){ 0, task }));
	if (is_out && type == PERF_RECORD_SWITCH) /* it does not say who comes next */
		return NULL;
	if (is_out || type == PERF_RECORD_ITRACE_START) {
		task.pid = cursor_u32(&body);
		task.tid = cursor_u32(&body);
	}
	TRY(note_task(history, task));
	return vec_push(turns, (struct turn){ record->time, task });
}

struct error *history_build(struct history *history, const record_list *records,
			    const struct recording_info *info, struct binary_set *binaries)
{
	history->machine = (struct machine){ .binaries = binaries, .info = info };
	vec_for_each(record, records) {
		switch (record_type(record->bytes)) {
		case PERF_RECORD_MMAP:
		case PERF_RECORD_MMAP2:
		case PERF_RECORD_COMM:
		case PERF_RECORD_FORK:
			TRY(apply_change(history, record));
			break;
		case PERF_RECORD_ITRACE_START:
		case PERF_RECORD_SWITCH:
		case PERF_RECORD_SWITCH_CPU_WIDE:
			TRY(add_turn(history, record));
			break;
		default:
			break;
		}
	}
	return NULL;
}

bool history_task_on(const struct history *history, uint32_t cpu, uint64_t time,
		     struct task_id *task)
{
	const turn_list *turns = map_get_pointer(&history->turns_by_cpu, cpu);

	if (!turns || !turns->count)
		return false;

	size_t begun = COUNT_AT_MOST(turns->items, turns->count, start, time);

	*task = turns->items[begun - !!begun].task;
	return true;
}

struct task_id history_task(const struct history *history, uint32_t tid)
{
	uint64_t known = map_get(&history->pid_by_tid, tid);

	return (struct task_id){ known ? (uint32_t)(known - 1) : tid, tid };
}

const struct era *history_era(const struct history *history, uint32_t pid, uint64_t time)
{
	const era_list *eras = map_get_pointer(&history->eras_by_pid, pid);

	if (!eras || !eras->count)
		return NULL;

	size_t begun = COUNT_AT_MOST(eras->items, eras->count, start, time);

	return &eras->items[begun - !!begun];
}

struct mapping era_mapping(const struct era *era, uint64_t address)
{
	for (size_t ahead = 0; era && ahead < ERAS_AHEAD_MAX; ahead++) {
		struct mapping mapping = address_space_find(era[ahead].space, address).mapping;

		if (mapping.binary && mapping.executable)
			return mapping;
		if (era[ahead].is_last)
			break;
	}
	return (struct mapping){ 0 };
}
