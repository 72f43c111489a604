/*
 * The records around the samples, decoded and encoded: mappings, names, forks and losses.
 *
 * Decoders return false for a record that is too short; strings point into the record. Encoders
 * append one whole record, ending with the trailer that the attr's sample_id_all asks for.
 */
#pragma once

#include "abi/build_id.h"
#include "abi/perf_abi.h"
#include "base/buffer.h"
#include "base/cursor.h"

/* The kernel's own mapping is named this, followed by the symbol whose address is its `offset`. */
#define KERNEL_MAP_NAME "[kernel.kallsyms]"

/* What the trailer says: who, when and where. */
struct record_stamp {
	uint32_t pid;
	uint32_t tid;
	uint64_t time;
	uint64_t id;
	uint32_t cpu;
};

/* MMAP and MMAP2. */
struct mmap_record {
	bool in_kernel;
	bool executable;
	uint32_t pid;
	uint32_t tid;
	uint64_t start;
	uint64_t size;
	uint64_t offset;
	struct build_id build_id; /* a record has this, or the next four, or neither */
	uint32_t major;
	uint32_t minor;
	uint64_t inode;
	uint64_t generation;
	uint32_t protection; /* as given to mmap(); the encoder goes by `executable` */
	uint32_t flags;
	const char *path;
};

struct comm_record {
	uint32_t pid;
	uint32_t tid;
	bool is_exec;
	const char *name;
};

/* FORK and EXIT. */
struct task_record {
	uint32_t pid;
	uint32_t parent_pid;
	uint32_t tid;
	uint32_t parent_tid;
	bool from_snapshot; /* the task was already running, and its own mappings follow */
};

/* Code that the kernel has generated: a function of a BPF program, or a trampoline. */
struct ksymbol_record {
	uint64_t start;
	uint32_t size;
	uint16_t type;
	bool is_removed;
	const char *name;
};

bool mmap_decode(const uint8_t *record, struct mmap_record *mmap);
bool comm_decode(const uint8_t *record, struct comm_record *comm);
bool task_decode(const uint8_t *record, struct task_record *task);
bool ksymbol_decode(const uint8_t *record, struct ksymbol_record *ksymbol);
/* LOST and LOST_SAMPLES. */
bool lost_decode(const uint8_t *record, uint64_t *count);
bool stamp_decode(const struct perf_event_attr *attr, const uint8_t *record,
		  struct record_stamp *stamp);

void mmap_encode(const struct perf_event_attr *attr, const struct record_stamp *stamp,
		 const struct mmap_record *mmap, struct buffer *out);
/* All of it but the trailer. It returns the `start` that record_end_stamped() wants. */
size_t mmap_begin(const struct mmap_record *mmap, struct buffer *out);
void comm_encode(const struct perf_event_attr *attr, const struct record_stamp *stamp,
		 const struct comm_record *comm, struct buffer *out);
void ksymbol_encode(const struct perf_event_attr *attr, const struct record_stamp *stamp,
		    const struct ksymbol_record *ksymbol, struct buffer *out);
void lost_samples_encode(const struct perf_event_attr *attr, const struct record_stamp *stamp,
			 uint64_t count, bool had_room, struct buffer *out);

size_t stamp_size(const struct perf_event_attr *attr);
/* As `perf report --stats` spells it; NULL for a type that we do not know. */
const char *record_type_name(uint32_t type);

/* The record's size must be at least that of its header. */
static inline struct cursor record_body(const uint8_t *record)
{
	return cursor_over(record + RECORD_HEADER_SIZE, record_size(record) - RECORD_HEADER_SIZE);
}

/* Brackets the body of any record. The first returns the `start` that the second wants. */
size_t record_begin(struct buffer *out, uint32_t type, uint16_t misc);
void record_end(struct buffer *out, size_t start);
/* Ends one of the kernel's records, with its trailer. */
void record_end_stamped(const struct perf_event_attr *attr, const struct record_stamp *stamp,
			struct buffer *out, size_t start);
/* Appends a string and its NUL, padded with more to a multiple of `alignment`. */
void put_padded_string(struct buffer *out, const char *text, size_t alignment);
