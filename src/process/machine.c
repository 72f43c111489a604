#include "process/machine.h"

#include "abi/guest_sides.h"
#include "process/mappings.h"
#include "process/runtime_names.h"

#include <stdio.h>

struct thread {
	uint32_t tid;
	uint32_t sweeps_gone; /* how many in a row have found that it no longer exists */
	const char *comm;
	bool is_named; /* by a record, and not by its id */
	struct thread *leader; /* the main thread, which stands for the process; may be itself */
	struct process_image image; /* of a leader */
};

void machine_deinit(struct machine *machine)
{
	vec_for_each(thread, &machine->all_threads)
		address_space_release((*thread)->image.space);
	address_space_release(machine->kernel);
	vec_deinit(&machine->all_threads);
	vec_deinit(&machine->jit.feeds);
	map_deinit(&machine->threads);
	map_deinit(&machine->cgroups);
	interner_deinit(&machine->names);
	arena_deinit(&machine->storage);
}

struct error *machine_name_by_id(struct machine *machine, uint32_t tid, const char **name)
{
	char text[16];

	snprintf(text, sizeof(text), ":%d", (int)tid);
	return intern_string(&machine->names, tid ? text : "swapper", name);
}

static struct error *find_or_add(struct machine *machine, uint32_t tid, struct thread **thread)
{
	*thread = map_get_pointer(&machine->threads, tid);
	if (*thread)
		return NULL;
	TRY_ALLOC(*thread = arena_alloc(&machine->storage, sizeof(**thread)));
	**thread = (struct thread){ .tid = tid, .leader = *thread, .is_named = !tid };
	TRY(machine_name_by_id(machine, tid, &(*thread)->comm));
	TRY(vec_push(&machine->all_threads, *thread));
	return map_put_pointer(&machine->threads, tid, *thread);
}

static struct error *find_thread(struct machine *machine, uint32_t pid, uint32_t tid,
				 struct thread **thread)
{
	TRY(find_or_add(machine, tid, thread));
	if ((*thread)->leader->tid != pid && pid != NO_ID)
		TRY(find_or_add(machine, pid, &(*thread)->leader));
	return NULL;
}

static void replace_space(struct thread *leader, struct address_space *space)
{
	address_space_retain(space);
	address_space_release(leader->image.space);
	leader->image.space = space;
}

static struct error *apply_comm(struct machine *machine, const struct comm_record *comm,
				uint64_t time)
{
	struct thread *thread;

	TRY(find_thread(machine, comm->pid, comm->tid, &thread));
	if (comm->is_exec) {
		replace_space(thread->leader, NULL);
		thread->leader->image.program = NULL;
		thread->leader->image.jit_owner =
			(struct jit_owner){ thread->leader->image.jit_owner.began ?: time };
		jit_schedule_drop(&machine->jit, comm->pid);
	}
	thread->is_named = true;
	return intern_string(&machine->names, comm->name, &thread->comm);
}

static struct error *apply_fork(struct machine *machine, const struct task_record *task,
				uint64_t time)
{
	struct thread *parent;
	struct thread *child;

	TRY(find_thread(machine, task->parent_pid, task->parent_tid, &parent));
	TRY(find_thread(machine, task->pid, task->tid, &child));
	child->sweeps_gone = 0; /* the id may have been another thread's */
	if (parent->is_named)
		child->comm = parent->comm;
	else if (!child->is_named && parent->leader->is_named)
		child->comm = parent->leader->comm; /* the parent left before /proc was read */
	child->is_named |= parent->is_named || parent->leader->is_named;
	if (task->pid == task->tid && task->pid != task->parent_pid) {
		replace_space(child, task->from_snapshot ? NULL : parent->leader->image.space);
		child->image.program = task->from_snapshot ? NULL : parent->leader->image.program;
		child->image.jit_owner =
			(struct jit_owner){ time,
					    .runtime = parent->leader->image.jit_owner.runtime };
		if (task->from_snapshot)
			child->image.jit_owner = (struct jit_owner){ 0 };
	}
	return NULL;
}

struct error *machine_advance(struct machine *machine, uint64_t time)
{
	const struct jit_placement *code;
	struct thread *leader;
	struct jit_feed feed;

	while (jit_schedule_is_due(&machine->jit, time) &&
	       (code = jit_schedule_take(&machine->jit, time, &feed))) {
		TRY(find_thread(machine, feed.pid, feed.pid, &leader));
		TRY(mappings_add_logged_code(machine, &leader->image, feed.log, code));
	}
	return NULL;
}

struct error *machine_make_unannounced_kernel(struct machine *machine,
					      struct address_space **kernel)
{
	*kernel = TAKE(machine->kernel);

	struct error *error = mappings_assume_kernel(machine);

	SWAP(*kernel, machine->kernel);
	return error;
}

static struct error *apply_mmap(struct machine *machine, const struct mmap_record *mmap)
{
	struct thread *thread;

	if (mmap->in_kernel)
		return mappings_add_kernel(machine, mmap);
	TRY(find_thread(machine, mmap->pid, mmap->tid, &thread));
	return mappings_add_user(machine, &thread->leader->image, mmap);
}

static struct error *apply_cgroup(struct machine *machine, const struct record *record)
{
	struct cursor body = record_body(record->bytes);
	uint64_t id = cursor_u64(&body);
	const char *path;

	TRY(intern_string(&machine->names, cursor_string(&body), &path));
	return body.failed ? record_damaged(record) : map_put_pointer(&machine->cgroups, id, path);
}

bool machine_heeds(const struct record *record)
{
	uint32_t type = record_type(record->bytes);

	return type == PERF_RECORD_MMAP || type == PERF_RECORD_MMAP2 || type == PERF_RECORD_COMM ||
	       type == PERF_RECORD_FORK || type == PERF_RECORD_CGROUP ||
	       type == PERF_RECORD_KSYMBOL;
}

void machine_record_subject(const struct record *record, uint32_t *pid, uint32_t *tid)
{
	struct cursor body = record_body(record->bytes);

	*pid = cursor_u32(&body);
	if (record_type(record->bytes) == PERF_RECORD_FORK)
		cursor_u32(&body); /* the parent's pid */
	*tid = cursor_u32(&body);
}

struct error *machine_apply(struct machine *machine, const struct record *record)
{
	struct mmap_record mmap;
	struct comm_record comm;
	struct task_record task;
	struct ksymbol_record ksymbol;

	switch (record_type(record->bytes)) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		if (!mmap_decode(record->bytes, &mmap))
			return record_damaged(record);
		if (misc_is_of_guest(record_misc(record->bytes)) || !machine->binaries)
			return NULL;
		return mmap_carries_runtime_name(&mmap) ?
			       runtime_name_learn(machine->binaries, record->bytes, &mmap) :
			       apply_mmap(machine, &mmap);
	case PERF_RECORD_COMM:
		return comm_decode(record->bytes, &comm) ?
			       apply_comm(machine, &comm, record->time) :
			       record_damaged(record);
	case PERF_RECORD_FORK:
		return task_decode(record->bytes, &task) ?
			       apply_fork(machine, &task, record->time) :
			       record_damaged(record);
	case PERF_RECORD_KSYMBOL:
		if (!ksymbol_decode(record->bytes, &ksymbol))
			return record_damaged(record);
		/* A recorder that may not see addresses writes zeros. */
		return machine->binaries && ksymbol.start && ksymbol.size ?
			       mappings_apply_ksymbol(machine, &ksymbol) :
			       NULL;
	case PERF_RECORD_CGROUP:
		return apply_cgroup(machine, record);
	default:
		return NULL;
	}
}

struct address_space *machine_space(const struct machine *machine, uint32_t pid)
{
	const struct thread *thread = map_get_pointer(&machine->threads, pid);

	return thread ? thread->leader->image.space : NULL;
}

bool machine_has_thread(const struct machine *machine, uint32_t tid)
{
	return map_get(&machine->threads, tid);
}

const char *machine_thread_name(const struct machine *machine, uint32_t tid)
{
	const struct thread *thread = map_get_pointer(&machine->threads, tid);

	return thread && thread->is_named ? thread->comm : NULL;
}

static struct known_thread describe(const struct thread *thread)
{
	return (struct known_thread){ thread->leader->tid, thread->tid,
				      thread->is_named ? thread->comm : NULL,
				      thread->leader == thread ? thread->image.space : NULL };
}

struct known_thread machine_thread_at(const struct machine *machine, size_t index)
{
	return describe(machine->all_threads.items[index]);
}

bool machine_find_thread(const struct machine *machine, uint32_t tid, struct known_thread *thread)
{
	const struct thread *found = map_get_pointer(&machine->threads, tid);

	if (!found)
		return false;
	*thread = describe(found);
	/* Even if a record has put it in another process by mistake. */
	thread->space = found->image.space;
	return true;
}

struct error *machine_view(struct machine *machine, uint32_t pid, uint32_t tid,
			   struct thread_view *view)
{
	struct thread *thread;

	TRY(find_thread(machine, pid, tid, &thread));
	if (!machine->kernel && machine->binaries)
		TRY(mappings_assume_kernel(machine));
	*view = (struct thread_view){
		.comm = thread->comm,
		.process_comm = thread->leader->comm,
		.user = address_space_retain(thread->leader->image.space),
		.kernel = address_space_retain(machine->kernel),
		.user_version = address_space_version(thread->leader->image.space),
		.kernel_version = address_space_version(machine->kernel),
	};
	return NULL;
}

void thread_view_release(struct thread_view *view)
{
	address_space_release(view->user);
	address_space_release(view->kernel);
}

static void keep_binaries(struct binary_set *binaries, const struct address_space *space)
{
	for (; space; space = space->above) {
		keep_binaries(binaries, space->below);
		if (space->mapping.binary)
			binary_set_keep(binaries, space->mapping.binary);
	}
}

static struct error *copy_thread(struct machine *to, const struct thread *thread)
{
	struct thread *copy;

	TRY(find_thread(to, thread->leader->tid, thread->tid, &copy));
	copy->sweeps_gone = thread->sweeps_gone;
	copy->is_named = thread->is_named;
	copy->image.jit_owner = thread->image.jit_owner;
	copy->image.program = thread->image.program;
	replace_space(copy, thread->image.space);
	keep_binaries(to->binaries, thread->image.space);
	return intern_string(&to->names, thread->comm, &copy->comm);
}

static struct error *copy_cgroups(struct machine *to, const struct map *cgroups)
{
	const char *path;

	for (size_t i = 0; i < cgroups->capacity; i++) {
		uint64_t id = cgroups->slots[i].key;

		if (!cgroups->slots[i].value)
			continue;
		TRY(intern_string(&to->names, map_get_pointer(cgroups, id), &path));
		TRY(map_put_pointer(&to->cgroups, id, path));
	}
	return NULL;
}

/* Tables and arenas cannot shrink, so what stays moves to a new machine. */
struct error *machine_sweep(struct machine *machine, bool (*exists)(uint32_t tid),
			    unsigned patience)
{
	AUTO(machine_deinit)
	struct machine kept = { .binaries = machine->binaries,
				.info = machine->info,
				.kernel = address_space_retain(machine->kernel),
				.last_version = machine->last_version };

	vec_for_each(item, &machine->all_threads) {
		struct thread *thread = *item;

		thread->sweeps_gone = exists(thread->tid) ? 0 : thread->sweeps_gone + 1;
		if (thread->sweeps_gone <= patience)
			TRY(copy_thread(&kept, thread));
	}
	keep_binaries(kept.binaries, kept.kernel);
	TRY(copy_cgroups(&kept, &machine->cgroups));
	SWAP(*machine, kept);
	return NULL;
}
