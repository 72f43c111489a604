/* PERF_RECORD_SAMPLE, decoded and encoded. Which fields a sample has is up to its event's attr. */
#pragma once

#include "abi/perf_abi.h"
#include "base/buffer.h"

struct call_chain {
	const unaligned_u64 *entries; /* addresses, innermost first, and PERF_CONTEXT_ markers */
	size_t count;
};

struct sample_registers {
	uint64_t abi; /* PERF_SAMPLE_REGS_ABI_NONE if there are none */
	uint64_t mask; /* there is one value for each bit that is set */
	const unaligned_u64 *values;
};

struct branch_stack {
	uint64_t hardware_index;
	const unaligned_u64 *words; /* three to a branch: from, to, flags; the newest comes first */
	size_t count;
	struct bytes counters;
};

#define WORDS_PER_BRANCH 3

static inline uint64_t branch_from(const struct branch_stack *branches, size_t index)
{
	return branches->words[WORDS_PER_BRANCH * index];
}

static inline uint64_t branch_to(const struct branch_stack *branches, size_t index)
{
	return branches->words[WORDS_PER_BRANCH * index + 1];
}

/* The kernel's own description of the entry, in our byte order. */
static inline struct perf_branch_entry branch_entry(const struct branch_stack *branches,
						    size_t index)
{
	struct perf_branch_entry entry;

	memcpy(&entry, branches->words + WORDS_PER_BRANCH * index, sizeof(entry));
	return entry;
}

/* Pointers lead into the record. Absent fields are zero, or NO_ID for pid, tid and cpu. */
struct sample_fields {
	uint16_t misc;
	uint32_t pid;
	uint32_t tid;
	uint32_t cpu;
	uint64_t id;
	uint64_t ip;
	uint64_t time;
	uint64_t addr;
	uint64_t stream_id;
	uint64_t period; /* the attr's own, if the sample has none */
	struct bytes read; /* counter values, laid out by the attr's read_format */
	struct call_chain chain;
	struct bytes raw;
	struct branch_stack branches;
	struct sample_registers user_registers;
	struct bytes stack; /* the part of the copy that the kernel filled */
	uint64_t weight;
	uint64_t data_source;
	uint64_t transaction;
	struct sample_registers interrupt_registers;
	uint64_t physical_address;
	uint64_t cgroup;
	uint64_t data_page_size;
	uint64_t code_page_size;
	struct bytes aux;
};

/* False if the record is too short for its fields. */
bool sample_decode(const struct perf_event_attr *attr, const uint8_t *record,
		   struct sample_fields *sample);
/* Appends a record, which must fit in RECORD_MAX_SIZE. A stack takes only the room it needs. */
void sample_encode(const struct perf_event_attr *attr, const struct sample_fields *sample,
		   struct buffer *out);

static inline bool chain_entry_is_marker(uint64_t entry)
{
	return entry >= (uint64_t)PERF_CONTEXT_MAX;
}

/* The shape of counter values under a read_format. */

static inline size_t read_time_words(uint64_t format)
{
	return !!(format & PERF_FORMAT_TOTAL_TIME_ENABLED) +
	       !!(format & PERF_FORMAT_TOTAL_TIME_RUNNING);
}

static inline size_t read_words_per_counter(uint64_t format)
{
	return 1 + !!(format & PERF_FORMAT_ID) + !!(format & PERF_FORMAT_LOST);
}

struct counter_value {
	uint64_t value;
	uint64_t id;
	uint64_t lost;
};

/* `block` is a sample's `read`, or what read() gives for an event. */
size_t read_count(uint64_t format, struct bytes block);
/* Where in the block a counter's value lies, in bytes. */
static inline size_t read_value_offset(uint64_t format, size_t index)
{
	size_t words = 1 + read_time_words(format) + index * read_words_per_counter(format);

	return format & PERF_FORMAT_GROUP ? words * sizeof(uint64_t) : 0;
}
struct counter_value read_counter(uint64_t format, struct bytes block, size_t index);

/* The first of the three parts of a structured weight, or else the whole. */
static inline uint64_t sample_weight(const struct perf_event_attr *attr,
				     const struct sample_fields *sample)
{
	return attr->sample_type & PERF_SAMPLE_WEIGHT_STRUCT ? (uint32_t)sample->weight :
							       sample->weight;
}

static inline uint64_t sample_instruction_latency(const struct perf_event_attr *attr,
						  const struct sample_fields *sample)
{
	return attr->sample_type & PERF_SAMPLE_WEIGHT_STRUCT ? (uint16_t)(sample->weight >> 32) : 0;
}
