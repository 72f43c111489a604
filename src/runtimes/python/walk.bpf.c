/*
 * Runs in the kernel at each sample, and walks the Python frames of the interrupted thread. It also
 * copies out the names and line tables, because by the time that the recorder could read them the
 * process may have exited, or freed them. It only reads the process, and trusts nothing in it.
 *
 * The verifier checks a global function once, and not at each call. So the steps of the loops are
 * global functions, and they keep their state in a map.
 *
 * Nearly all the time goes to calls that read the process. Each costs about the same whatever its
 * size, so the program makes few and large ones: usually three to five for a frame.
 */
#include "runtimes/python/code_objects.bpf.h"

#include <bpf/bpf_core_read.h>

#define MAX_NAMESPACE_DEPTH 8
#define PF_FORKNOEXEC 0x40
/* The thread pointer is the pthread_t on x86-64, and lies just past its struct on arm64. */
#define MAX_PTHREAD_SIZE 4096
#define FIRST_SHIM_OWNER 3
#define REFERENCE_TAG_BITS 3ULL
#define MAX_NEW_CODES 256 /* in one walk */
#define BATCH 64 /* a batch of batches is the most steps between two new code objects */
#define THREAD_SLOTS 2048

/* The kernel lets only programs with a licence like its own read memory. */
char licence[] SEC("license") = "Dual MIT/GPL";

/* The members that we need. libbpf finds their offsets in the running kernel. */
#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
struct ns_common {
	unsigned inum;
};
struct pid_namespace {
	struct ns_common ns;
};
struct upid {
	int nr;
	struct pid_namespace *ns;
};
struct pid {
	unsigned level;
	struct upid numbers[1];
};
struct thread_struct {
	unsigned long fsbase; /* x86-64 */
	struct {
		unsigned long tp_value;
	} uw; /* arm64 */
};
struct task_struct {
	unsigned flags;
	struct task_struct *real_parent;
	struct task_struct *group_leader;
	int tgid;
	struct pid *thread_pid;
	struct thread_struct thread;
};
#pragma clang attribute pop

enum step { STEP_ON, STEP_DONE, STEP_NEW_CODE };

MAP(settings, ARRAY, 1, struct python_settings);
MAP(processes, HASH, PYTHON_MAX_PROCESSES, struct python_process);
MAP(outputs, PERF_EVENT_ARRAY, 0, __u32);
MAP(thread_states, ARRAY, THREAD_SLOTS, __u64); /* where each thread's was last found */

/*
 * Returns a copy of the frame, or NULL. From 3.11, a frame usually lies just after its caller's, so
 * one read gets several.
 */
static __always_inline const __u8 *load_frame(struct walker *walker, __u64 frame)
{
	const struct python_layout *layout = &walker->process.layout;
	__u64 size = at_most(larger(layout->frame_instruction, layout->frame_mark & ~7),
			     PYTHON_MAX_STRUCT) +
		     8;

	if (frame < walker->window_start || frame >= walker->window_end) {
		__u64 before = layout->entries == ENTRIES_ALL ?
				       0 :
				       at_most(frame % SMALLEST_PAGE, FRAME_WINDOW);

		if (!read_user(walker->window, before + size, frame - before))
			return NULL;
		walker->window_start = frame - before;
		walker->window_end = frame + 1;
	}
	return walker->window + at_most(frame - walker->window_start, FRAME_WINDOW);
}

static __always_inline __s64 find_instruction(struct walker *walker, const __u8 *frame_bytes)
{
	const struct python_layout *layout = &walker->process.layout;
	__u64 first = walker->code + layout->code_instructions;

	if (!layout->code_instructions)
		return (__s64)MEMBER(__s32, frame_bytes, layout->frame_instruction) *
		       (layout->minor_version < 10 ? 1 : 2);
	if (layout->frame_copy)
		first = read_word(MEMBER(__u64, walker->code_bytes, layout->code_copies) + 8 +
				  8ULL * MEMBER(__u32, frame_bytes, layout->frame_copy));
	return (__s64)(MEMBER(__u64, frame_bytes, layout->frame_instruction) - first);
}

/* In 3.10 and 3.11, each call of the interpreter has a cframe among its local variables. */
static __always_inline __u64 take_entry_address(struct walker *walker)
{
	__u64 cframe = walker->cframe;

	if (!cframe)
		return ENTRY_WITHOUT_ADDRESS;
	walker->cframe = read_word(cframe + walker->process.layout.cframe_previous);
	return cframe;
}

static __always_inline enum step end_walk(struct walker *walker, enum python_outcome outcome)
{
	walker->walk.outcome = outcome;
	return STEP_DONE;
}

__noinline int step_frame(__u32 lane)
{
	struct walker *walker = item_of(&walkers, lane);

	if (!walker)
		return STEP_DONE;

	const struct python_layout *layout = &walker->process.layout;
	__u64 frame = walker->frame;
	__u64 count = walker->walk.count;

	if (!frame || count >= PYTHON_MAX_FRAMES)
		return end_walk(walker, frame ? WALK_TOO_DEEP : WALK_COMPLETE);

	const __u8 *frame_bytes = load_frame(walker, frame);

	if (!frame_bytes)
		return end_walk(walker, WALK_BROKEN);
	walker->frame = MEMBER(__u64, frame_bytes, layout->frame_previous);

	__u8 mark = MEMBER(__u8, frame_bytes, layout->frame_mark);

	if (layout->entries == ENTRIES_SHIMS && mark >= FIRST_SHIM_OWNER) {
		struct python_frame *callee =
			&walker->frames[at_most(count - 1, PYTHON_MAX_FRAMES - 1)];

		callee->entry = callee->entry ?: frame;
		return STEP_ON;
	}

	__u64 code = MEMBER(__u64, frame_bytes, layout->frame_code) & ~REFERENCE_TAG_BITS;
	bool is_entry =
		layout->entries == ENTRIES_ALL || (layout->entries == ENTRIES_FLAGGED && mark);

	if (code != walker->code || !count) {
		if (!load_code(walker, code))
			return end_walk(walker, WALK_BROKEN);
		walker->code_hash = hash_code(walker, lane);
	}

	struct python_frame *out = &walker->frames[at_most(count, PYTHON_MAX_FRAMES - 1)];
	const __u64 *pair = find_sent_pair(walker->code_hash);

	out->code = walker->code_hash;
	out->entry = is_entry ? take_entry_address(walker) : 0;
	out->instruction = find_instruction(walker, frame_bytes);
	walker->walk.count = count + 1;
	return pair && pair[0] != out->code && pair[1] != out->code ? STEP_NEW_CODE : STEP_ON;
}

/* Whether that state is the running thread's, and has frames. Leaves it in `other_bytes`. */
static __always_inline bool try_thread(struct walker *walker, __u64 thread)
{
	const struct python_layout *layout = &walker->process.layout;
	const __u8 *bytes = walker->other_bytes;

	read_struct(walker->other_bytes, thread, layout->thread_id);
	if (walker->thread_pointer - MEMBER(__u64, bytes, layout->thread_id) >= MAX_PTHREAD_SIZE)
		return false;
	walker->cframe = layout->thread_cframe ? MEMBER(__u64, bytes, layout->thread_cframe) : 0;
	walker->frame = layout->thread_frame ? MEMBER(__u64, bytes, layout->thread_frame) :
					       read_word(walker->cframe + layout->cframe_frame);
	return walker->frame != 0;
}

/* Goes through the threads of all interpreters, the newest first. */
__noinline int step_thread(__u32 lane)
{
	struct walker *walker = item_of(&walkers, lane);

	if (!walker)
		return STEP_DONE;

	const struct python_layout *layout = &walker->process.layout;

	if (walker->thread) {
		if (try_thread(walker, walker->thread))
			return STEP_DONE;
		walker->thread = MEMBER(__u64, walker->other_bytes, layout->thread_next);
		return STEP_ON;
	}
	if (!walker->interpreter)
		return STEP_DONE;
	walker->thread = read_word(walker->interpreter + layout->interpreter_threads);
	walker->interpreter = read_word(walker->interpreter + layout->interpreter_next);
	return STEP_ON;
}

#define DEFINE_BATCH(name, step) \
	__noinline int name(__u32 lane) \
	{ \
		int result = STEP_ON; \
		_Pragma("nounroll") for (int i = 0; i < BATCH && result == STEP_ON; i++) result = \
			step(lane); \
		return result; \
	}

DEFINE_BATCH(step_some_frames, step_frame)
DEFINE_BATCH(step_frames, step_some_frames)
DEFINE_BATCH(step_some_threads, step_thread)
DEFINE_BATCH(step_threads, step_some_threads)

/* Sets `frame`, which is 0 if the thread runs no Python. False if the search was given up. */
static __always_inline bool find_innermost_frame(struct walker *walker, __u32 lane)
{
	const struct python_layout *layout = &walker->process.layout;
	__u64 *known = item_of(&thread_states, (__u32)walker->owner % THREAD_SLOTS);

	walker->frame = walker->thread = 0;
	walker->interpreter = read_word(walker->process.runtime + layout->runtime_interpreters);
	/* With several interpreters, a thread may have entered a newer one since. */
	if (!known || (!read_word(walker->interpreter + layout->interpreter_next) &&
		       try_thread(walker, *known)))
		return true;
	if (step_threads(lane) != STEP_DONE)
		return false;
	*known = walker->thread;
	return true;
}

/* The process's id as the recorder sees it, or 0. */
static __always_inline __u32 pid_of(struct task_struct *leader, __u32 namespace)
{
	if (namespace == INITIAL_PID_NAMESPACE)
		return BPF_CORE_READ(leader, tgid);

	struct pid *pid = BPF_CORE_READ(leader, thread_pid);
	__u32 level = BPF_CORE_READ(pid, level);
	char *numbers = (char *)&pid->numbers;

	for (__u32 i = 0; i < MAX_NAMESPACE_DEPTH && i <= level; i++) {
		struct upid *number = (void *)(numbers + i * bpf_core_type_size(struct upid));

		if (BPF_CORE_READ(number, ns, ns.inum) == namespace)
			return BPF_CORE_READ(number, nr);
	}
	return 0;
}

/* Readies the walker, if the running thread is in a process that has an interpreter. */
__noinline int begin_walk(__u32 lane)
{
	struct task_struct *task = (void *)bpf_get_current_task();
	struct task_struct *leader = BPF_CORE_READ(task, group_leader);
	const struct python_settings *own = item_of(&settings, 0);
	struct walker *walker = item_of(&walkers, lane);

	if (!own || !walker)
		return false;

	const struct python_process *process =
		item_of(&processes, pid_of(leader, own->pid_namespace));

	/* The recorder may not have heard of a fork yet. */
	if (!process && BPF_CORE_READ(leader, flags) & PF_FORKNOEXEC)
		process =
			item_of(&processes, pid_of(BPF_CORE_READ(leader, real_parent, group_leader),
						   own->pid_namespace));
	if (!process)
		return false;
	walker->owner = bpf_get_current_pid_tgid();
	walker->process = *process;
	walker->thread_pointer = bpf_core_field_exists(task->thread.fsbase) ?
					 BPF_CORE_READ(task, thread.fsbase) :
					 BPF_CORE_READ(task, thread.uw.tp_value);
	walker->epoch = own->epoch;
	walker->file = walker->window_end = 0;
	walker->header = (struct side_header){ 0, SIDE_MESSAGE_MAGIC, lane };
	walker->walk.head = (struct python_message){ MESSAGE_WALK, process->layout.minor_version };
	walker->walk.outcome = WALK_TOO_DEEP;
	walker->walk.count = 0;
	return find_innermost_frame(walker, lane);
}

static __always_inline bool send(void *context, struct side_header *header, __u64 size)
{
	return bpf_perf_event_output(context, &outputs, BPF_F_CURRENT_CPU, &header->magic,
				     sizeof(*header) - sizeof(header->size) + size) == 0;
}

/* Always returns 1: with 0, the kernel would drop the sample. */
static __always_inline int walk(void *context, enum side_lane lane)
{
	struct walker *walker = item_of(&walkers, lane);
	struct description *out = item_of(&descriptions, lane);
	__u64 self = bpf_get_current_pid_tgid();

	if (!walker || !out || !begin_walk(lane))
		return 1;
#pragma nounroll
	for (int i = 0; i < MAX_NEW_CODES && step_frames(lane) == STEP_NEW_CODE; i++) {
		__u64 size = sizeof(out->code) + at_most(describe_code(lane), sizeof(out->data));

		if (walker->owner != self || !send(context, &out->header, size))
			goto done;
		note_sent(out->code.code);
	}
	if (walker->owner == self)
		send(context, &walker->header,
		     sizeof(walker->walk) + at_most(walker->walk.count, PYTHON_MAX_FRAMES) *
						    sizeof(walker->frames[0]));
done:
	walker->owner = 0;
	return 1;
}

SEC("perf_event")
int at_overflow(void *context)
{
	return walk(context, LANE_OVERFLOW);
}

SEC("tracepoint")
int at_tracepoint(void *context)
{
	return walk(context, LANE_TRACING);
}

SEC("kprobe")
int at_probe(void *context)
{
	return walk(context, LANE_TRACING);
}
