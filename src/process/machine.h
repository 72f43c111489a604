/* The threads and processes of a recording, as the records seen so far describe them. */
#pragma once

#include "process/address_space.h"
#include "process/jit_schedule.h"
#include "stream/record.h"
#include "stream/recording_info.h"
#include "symbols/binary_set.h"

/* Zero it and set the first three members. */
struct machine {
	struct binary_set *binaries; /* NULL if mappings are not wanted */
	const struct recording_info *info;
	bool reads_jitdumps; /* not while they are being written */

	struct map threads; /* by tid. They stay after their exit, which samples can follow */
	VEC(struct thread *) all_threads;
	struct address_space *kernel;
	struct map cgroups; /* id -> path */
	uint32_t last_version;
	struct jit_schedule jit;
	uint64_t untimed_jitdumps; /* they went by another clock, and were applied all at once */
	struct interner names;
	struct arena storage;
};

void machine_deinit(struct machine *machine);

/* Whether the record is of a type that changes a thread or a mapping. */
bool machine_heeds(const struct record *record);
/* The thread that a MMAP, MMAP2, COMM or FORK record changes: of a FORK, the child. */
void machine_record_subject(const struct record *record, uint32_t *pid, uint32_t *tid);
/* Applies a record that changes a thread or a mapping, and ignores any other. */
MUST_USE struct error *machine_apply(struct machine *machine, const struct record *record);

/* Maps the generated code that was in place by then. Call it before each sample's view. */
MUST_USE struct error *machine_advance(struct machine *machine, uint64_t time);

/* What a process has mapped now. The reference stays the machine's. */
struct address_space *machine_space(const struct machine *machine, uint32_t pid);

bool machine_has_thread(const struct machine *machine, uint32_t tid);
/* NULL if no record has named it. It lives until the next sweep. */
const char *machine_thread_name(const struct machine *machine, uint32_t tid);

struct known_thread {
	uint32_t pid;
	uint32_t tid;
	const char *comm; /* NULL if no record has named it */
	struct address_space *space; /* NULL but for a main thread */
};

bool machine_find_thread(const struct machine *machine, uint32_t tid, struct known_thread *thread);
/* What a thread is called until a record names it. */
MUST_USE struct error *machine_name_by_id(struct machine *machine, uint32_t tid, const char **name);
/* What stands for the kernel until a record maps it. The reference is the caller's. */
MUST_USE struct error *machine_make_unannounced_kernel(struct machine *machine,
						       struct address_space **kernel);
/* `index` is below the count of `all_threads`. */
struct known_thread machine_thread_at(const struct machine *machine, size_t index);

/* A thread at one moment. Equal names are equal pointers, which live as long as the machine. */
struct thread_view {
	const char *comm;
	const char *process_comm;
	struct address_space *user;
	struct address_space *kernel;
	/* Copies, since the roots' cache lines are busy with their counts of references. */
	uint32_t user_version;
	uint32_t kernel_version;
};

MUST_USE struct error *machine_view(struct machine *machine, uint32_t pid, uint32_t tid,
				    struct thread_view *view);
/* Like the machine's own functions, it must not run at the same time as any of them. */
void thread_view_release(struct thread_view *view);

/*
 * For runs without an end: forgets the threads that were already gone `patience` sweeps ago, and
 * tells the set which binaries the others have mapped. The names in earlier views become invalid.
 */
MUST_USE struct error *machine_sweep(struct machine *machine, bool (*exists)(uint32_t tid),
				     unsigned patience);
