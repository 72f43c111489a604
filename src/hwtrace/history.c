#include "hwtrace/history.h"

#include "stream/order.h"
#include "symbols/kernel_code.h"

#define ERAS_AHEAD_MAX 16

struct turn {
	uint64_t start;
	struct task_id task;
};

/* What a SWITCH, SWITCH_CPU_WIDE or ITRACE_START record says. */
struct context_switch {
	uint64_t time;
	size_t arrival; /* how many came before it in the recording */
	uint32_t cpu;
	struct task_id leaving;
	struct task_id entering;
	bool has_leaving;
	bool has_entering;
};

void history_deinit(struct history *history)
{
	vec_for_each(eras, &history->eras_by_pid) {
		vec_for_each(era, eras)
			address_space_release(era->space);
		vec_deinit(eras);
	}
	vec_for_each(turns, &history->turns_by_cpu)
		vec_deinit(turns);
	keyed_deinit(&history->eras_by_pid);
	keyed_deinit(&history->turns_by_cpu);
	map_deinit(&history->pid_by_tid);
	vec_deinit(&history->thread_starts);
	source_batch_deinit(&history->changes);
	vec_deinit(&history->switches);
	kernel_code_destroy(history->kernel);
	machine_deinit(&history->machine);
}

static struct error *note_task(struct history *history, struct task_id task)
{
	return task.pid == NO_ID ? NULL : map_put(&history->pid_by_tid, task.tid, task.pid + 1ULL);
}

static struct error *add_era(struct history *history, struct task_id task, uint64_t time,
			     bool goes_on)
{
	struct address_space *space = machine_space(&history->machine, task.pid);
	era_list *eras;

	TRY(note_task(history, task));
	TRY(keyed_get(&history->eras_by_pid, task.pid, &eras));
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
	struct comm_record comm;
	struct task_id task;

	machine_record_subject(record, &task.pid, &task.tid);
	TRY(machine_apply(&history->machine, record));
	if (type == PERF_RECORD_FORK ||
	    (type == PERF_RECORD_COMM && comm_decode(record->bytes, &comm) && comm.is_exec))
		TRY(vec_push(&history->thread_starts,
			     (struct thread_start){ record->time, task.tid }));
	return add_era(history, task, record->time,
		       type == PERF_RECORD_MMAP || type == PERF_RECORD_MMAP2);
}

static struct error *add_turn(struct history *history, const struct context_switch *change)
{
	turn_list *turns;

	TRY(keyed_get(&history->turns_by_cpu, change->cpu, &turns));
	if (change->has_leaving && !turns->count)
		TRY(vec_push(turns, (struct turn){ 0, change->leaving }));
	if (!change->has_entering)
		return NULL;
	TRY(note_task(history, change->entering));
	return vec_push(turns, (struct turn){ change->time, change->entering });
}

static struct error *add_switch(struct history *history, const struct record *record)
{
	uint32_t type = record_type(record->bytes);
	bool is_out = type != PERF_RECORD_ITRACE_START &&
		      (record_misc(record->bytes) & PERF_RECORD_MISC_SWITCH_OUT);
	struct cursor body = record_body(record->bytes);
	struct record_stamp stamp;

	if (!record->event || !stamp_decode(&record->event->attr, record->bytes, &stamp))
		return NULL;

	struct context_switch added = {
		.time = record->time,
		.arrival = history->switches.count,
		.cpu = stamp.cpu,
		.leaving = { stamp.pid, stamp.tid },
		.entering = { stamp.pid, stamp.tid },
		.has_leaving = is_out,
		/* A thread's own record does not say who comes next. */
		.has_entering = !(is_out && type == PERF_RECORD_SWITCH),
	};

	if (added.has_entering && (is_out || type == PERF_RECORD_ITRACE_START)) {
		added.entering.pid = cursor_u32(&body);
		added.entering.tid = cursor_u32(&body);
	}
	return vec_push(&history->switches, added);
}

static bool changes_a_process(const struct record *record)
{
	uint32_t type = record_type(record->bytes);

	return type == PERF_RECORD_MMAP || type == PERF_RECORD_MMAP2 || type == PERF_RECORD_COMM ||
	       type == PERF_RECORD_FORK;
}

struct error *history_add(struct history *history, const record_list *records)
{
	vec_for_each(record, records) {
		uint32_t type = record_type(record->bytes);

		if (type == PERF_RECORD_SWITCH || type == PERF_RECORD_SWITCH_CPU_WIDE)
			history->switch_source =
				type == PERF_RECORD_SWITCH ? SWITCHES_OF_TASKS : SWITCHES_CPU_WIDE;
		if (type == PERF_RECORD_ITRACE_START || type == PERF_RECORD_SWITCH ||
		    type == PERF_RECORD_SWITCH_CPU_WIDE)
			TRY(add_switch(history, record));
	}
	return record_list_copy(records, changes_a_process, &history->changes.records);
}

static int compare_switches(const void *a, const void *b)
{
	const struct context_switch *left = a;
	const struct context_switch *right = b;

	return COMPARE(left->time, right->time) ?: COMPARE(left->arrival, right->arrival);
}

static struct error *apply_changes_until(struct history *history, struct order_queue *changes,
					 uint64_t time)
{
	for (const struct record *next; (next = order_peek(changes)) && next->time <= time;) {
		TRY(apply_change(history, next));
		block_release(order_take(changes)->block, 1);
	}
	return NULL;
}

/* Switches and changes are applied together, since both say which process a reused tid is in. */
struct error *history_build(struct history *history, const struct recording_info *info,
			    struct binary_set *binaries)
{
	AUTO(order_deinit) struct order_queue changes = { .memory_limit = ORDER_DEFAULT_LIMIT };
	const char *kernel_copy = binaries ? binary_set_search(binaries)->kernel_copy : NULL;

	history->machine = (struct machine){ .binaries = binaries, .info = info };
	if (kernel_copy)
		TRY(kernel_code_open(kernel_copy, &history->kernel));
	history->changes.is_last = true;
	TRY(order_add(&changes, &history->changes));
	source_batch_deinit(&history->changes);
	vec_sort(&history->switches, compare_switches);
	vec_for_each(next, &history->switches) {
		TRY(apply_changes_until(history, &changes, next->time));
		TRY(add_turn(history, next));
	}
	vec_deinit(&history->switches);
	return apply_changes_until(history, &changes, UINT64_MAX);
}

bool history_task_on(const struct history *history, uint32_t cpu, uint64_t time,
		     struct task_id *task)
{
	const turn_list *turns = keyed_find(&history->turns_by_cpu, cpu);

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
	const era_list *eras = keyed_find(&history->eras_by_pid, pid);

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
