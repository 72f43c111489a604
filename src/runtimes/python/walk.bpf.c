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
#include "capture/bpf/side_message.h"
#include "runtimes/python/protocol.h"

#include <linux/bpf.h>
#include <stdbool.h>
#include <stddef.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#define MAX_NAMESPACE_DEPTH 8
#define PF_FORKNOEXEC 0x40
/* The thread pointer is the pthread_t on x86-64, and lies just past its struct on arm64. */
#define MAX_PTHREAD_SIZE 4096
#define FIRST_SHIM_OWNER 3
#define REFERENCE_TAG_BITS 3ULL
#define MAX_NEW_CODES 256 /* in one walk */
#define BATCH 64 /* a batch of batches is the most steps between two new code objects */
#define SENT_TABLES 4
#define SENT_PAIRS 2048
#define THREAD_SLOTS 2048
#define SMALLEST_PAGE 4096
#define FRAME_WINDOW 1024 /* bytes before a frame that are read with it */
#define HASHED_BYTES 192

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

struct walker {
	__u64 owner; /* a uprobe's program can be preempted by another thread's */
	struct python_process process;
	__u64 epoch;
	__u64 thread_pointer;
	__u64 interpreter;
	__u64 thread;
	__u64 frame;
	__u64 cframe;
	/* Neighbouring frames often have the same code object, or at least the same file. */
	__u64 code;
	__u64 code_hash;
	__u64 file;
	__u64 file_hash;
	__u64 window_start; /* the address that `window` is a copy of */
	__u64 window_end; /* a frame that starts before this address is in it whole */
	__u8 window[FRAME_WINDOW + PYTHON_MAX_STRUCT + 8];
	__u8 code_bytes[PYTHON_MAX_STRUCT + 8];
	__u8 other_bytes[PYTHON_MAX_STRUCT + 8];

	struct side_header header;
	struct python_walk walk;
	struct python_frame frames[PYTHON_MAX_FRAMES];
};

struct description {
	struct side_header header;
	struct python_code code;
	__u8 data[2 * PYTHON_MAX_TEXT + PYTHON_MAX_LINE_TABLE];
};

/* The hashes of the code objects that a CPU has described, as a two-way cache. */
struct sent_codes {
	__u64 pairs[SENT_PAIRS][2];
};

/* NOLINTBEGIN(bugprone-macro-parentheses): names and types */
#define MAP(name, kind, count, item) \
	struct { \
		__uint(type, BPF_MAP_TYPE_##kind); \
		__uint(max_entries, count); \
		__uint(key_size, sizeof(__u32)); \
		__uint(value_size, sizeof(item)); \
	} name SEC(".maps")
/* NOLINTEND(bugprone-macro-parentheses) */

MAP(settings, ARRAY, 1, struct python_settings);
MAP(processes, HASH, PYTHON_MAX_PROCESSES, struct python_process);
MAP(outputs, PERF_EVENT_ARRAY, 0, __u32);
MAP(walkers, PERCPU_ARRAY, SIDE_LANES, struct walker);
MAP(descriptions, PERCPU_ARRAY, SIDE_LANES, struct description);
MAP(sent, PERCPU_ARRAY, SENT_TABLES, struct sent_codes);
MAP(thread_states, ARRAY, THREAD_SLOTS, __u64); /* where each thread's was last found */

static __always_inline void *item_of(void *map, __u32 key)
{
	return bpf_map_lookup_elem(map, &key);
}

/* The compiler must not move the check away from the use, or the verifier would not see it. */
static __always_inline __u64 at_most(__u64 value, const __u64 limit)
{
	asm volatile("if %0 <= %1 goto +1; %0 = %1" : "+r"(value) : "i"(limit));
	return value;
}

#define MEMBER(type, bytes, offset) (*(type *)((bytes) + at_most(offset, PYTHON_MAX_STRUCT)))

/* Leaves zeros if it fails. */
static __always_inline bool read_user(void *to, __u64 size, __u64 address)
{
	return bpf_probe_read_user(to, size, (const void *)address) == 0;
}

static __always_inline __u64 read_word(__u64 address)
{
	__u64 word;

	read_user(&word, sizeof(word), address);
	return word;
}

/* Reads as far as the member at `last`, since the next page may not be there. */
static __always_inline bool read_struct(__u8 *to, __u64 address, __u64 last)
{
	return read_user(to, at_most(last, PYTHON_MAX_STRUCT) + 8, address);
}

static __always_inline __u64 larger(__u64 a, __u64 b)
{
	return a > b ? a : b;
}

static __always_inline __u64 mix(__u64 hash, __u64 value)
{
	hash = (hash ^ value) * 0x9e3779b97f4a7c15ULL;
	return hash ^ hash >> 29;
}

/* The characters of a str. */
struct extent {
	__u64 start;
	__u64 size;
	__u64 character_size;
};

/* Leaves the object's header in `other_bytes`. */
static __always_inline struct extent find_text(struct walker *walker, __u64 str)
{
	const struct python_layout *layout = &walker->process.layout;

	read_struct(walker->other_bytes, str, layout->str_state);

	__u32 state = MEMBER(__u32, walker->other_bytes, layout->str_state) >> layout->str_kind_bit;
	__u64 length = MEMBER(__u64, walker->other_bytes, layout->object_length);
	__u64 wide_extra = layout->minor_version < 12 ? 24 : 16;
	struct extent text = { str + layout->str_ascii_data + (state & 16 ? 0 : wide_extra),
			       length * (state & 7), state & 7 };

	if (!(state & 8)) /* an instance of a subclass has a pointer there */
		text.start = read_word(str + layout->str_ascii_data + wide_extra);
	return text;
}

/*
 * Hashes all of short contents, and the size, the start and the end of long ones. Their start has
 * been copied to that offset of `other_bytes`.
 */
__noinline __u64 hash_contents(__u32 lane, __u64 offset, __u64 start, __u64 size)
{
	struct walker *walker = item_of(&walkers, lane);
	__u64 hash = mix(0, size);
	__u64 tail[3];

	if (!walker)
		return 0;
	for (__u64 done = 0; done < HASHED_BYTES; done += 8) {
		__u64 word = MEMBER(__u64, walker->other_bytes, offset + done);

		if (size - done < 8) /* what follows belongs to another object */
			return mix(hash, word & ((1ULL << 8 * (size - done)) - 1));
		hash = mix(hash, word);
	}
	read_user(tail, sizeof(tail), start + size - sizeof(tail));
	return mix(mix(mix(hash, tail[0]), tail[1]), tail[2]);
}

static __always_inline __u64 hash_line_table(struct walker *walker, __u32 lane, __u64 table)
{
	const struct python_layout *layout = &walker->process.layout;

	/* If the next page is not there, the table ends before it. */
	if (!read_struct(walker->other_bytes, table, layout->bytes_data + HASHED_BYTES - 8))
		read_struct(walker->other_bytes, table, SMALLEST_PAGE - 8 - table % SMALLEST_PAGE);
	return hash_contents(lane, layout->bytes_data, table + layout->bytes_data,
			     MEMBER(__u64, walker->other_bytes, layout->object_length));
}

static __always_inline __u64 hash_str(struct walker *walker, __u32 lane, __u64 str)
{
	struct extent text = find_text(walker, str);
	__u64 own = MEMBER(__u64, walker->other_bytes, walker->process.layout.object_length + 8);

	if (own != ~0ULL) /* Python has hashed it already */
		return own;
	read_user(walker->other_bytes, at_most(text.size, HASHED_BYTES), text.start);
	return hash_contents(lane, 0, text.start, text.size);
}

/* A new code object often gets the address of a freed one, and so do its strings. */
static __always_inline __u64 hash_code(struct walker *walker, __u32 lane)
{
	const struct python_layout *layout = &walker->process.layout;
	__u64 file = MEMBER(__u64, walker->code_bytes, layout->code_file);
	__u64 table = MEMBER(__u64, walker->code_bytes, layout->code_line_table);
	__u64 hash = mix(mix(walker->epoch, 0), walker->code);

	if (file != walker->file)
		walker->file_hash = hash_str(walker, lane, file);
	walker->file = file;
	hash = mix(hash, walker->file_hash);
	hash = mix(hash, MEMBER(__u32, walker->code_bytes, layout->code_first_line));
	hash = mix(hash,
		   hash_str(walker, lane, MEMBER(__u64, walker->code_bytes, layout->code_name)));
	return mix(hash, hash_line_table(walker, lane, table)) | 1;
}

static __always_inline __u64 *find_sent_pair(__u64 hash)
{
	struct sent_codes *codes = item_of(&sent, (hash >> 48) % SENT_TABLES);

	return codes ? codes->pairs[(hash >> 32) % SENT_PAIRS] : NULL;
}

static __always_inline struct python_text copy_text(struct walker *walker, __u16 member, __u8 *to)
{
	struct extent text = find_text(walker, MEMBER(__u64, walker->code_bytes, member));
	__u64 size = at_most(text.size, PYTHON_MAX_TEXT);

	return (struct python_text){ read_user(to, size, text.start) ? size : 0,
				     text.character_size };
}

/* Describes the walker's latest code object, and returns the size of the data. */
__noinline int describe_code(__u32 lane)
{
	struct walker *walker = item_of(&walkers, lane);
	struct description *out = item_of(&descriptions, lane);

	if (!walker || !out)
		return 0;

	const struct python_layout *layout = &walker->process.layout;
	__u64 table = MEMBER(__u64, walker->code_bytes, layout->code_line_table);
	__u64 table_size = at_most(read_word(table + layout->object_length), PYTHON_MAX_LINE_TABLE);

	out->header = walker->header;
	out->code.head = (struct python_message){ MESSAGE_CODE, layout->minor_version };
	out->code.code = walker->code_hash;
	out->code.first_line = MEMBER(__s32, walker->code_bytes, layout->code_first_line);
	out->code.name = copy_text(walker, layout->code_name, out->data);
	out->code.file = copy_text(walker, layout->code_file,
				   out->data + at_most(out->code.name.size, PYTHON_MAX_TEXT));

	__u64 used = at_most(out->code.name.size + out->code.file.size, 2 * PYTHON_MAX_TEXT);

	out->code.line_table_size =
		read_user(out->data + used, table_size, table + layout->bytes_data) ? table_size :
										      0;
	return (int)(used + out->code.line_table_size);
}

/* A program that embeds Python may have its own copy of PyCode_Type, which its name reveals. */
static __always_inline bool is_code_type(struct walker *walker, __u64 type)
{
	char name[5];

	if (type == walker->process.code_type)
		return true;
	read_user(name, sizeof(name), read_word(type + walker->process.layout.object_length + 8));
	if (name[0] != 'c' || name[1] != 'o' || name[2] != 'd' || name[3] != 'e' || name[4])
		return false;
	walker->process.code_type = type;
	return true;
}

static __always_inline bool load_code(struct walker *walker, __u64 code)
{
	const struct python_layout *layout = &walker->process.layout;

	walker->code = code;
	read_struct(walker->code_bytes, code, larger(layout->code_line_table, layout->code_copies));
	return is_code_type(walker, MEMBER(__u64, walker->code_bytes, layout->object_type));
}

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

__noinline int note_sent(__u64 hash)
{
	__u64 *pair = find_sent_pair(hash);

	if (pair) {
		pair[1] = pair[0];
		pair[0] = hash;
	}
	return 0;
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
