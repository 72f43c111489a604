/* Part of walk.bpf.c: the state of a walk, and reading the process in ways the verifier accepts. */
#pragma once

#include "capture/bpf/side_message.h"
#include "runtimes/python/protocol.h"

#include <linux/bpf.h>
#include <stdbool.h>
#include <stddef.h>

#include <bpf/bpf_helpers.h>

#define SMALLEST_PAGE 4096
#define FRAME_WINDOW 1024 /* bytes before a frame that are read with it */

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

/* NOLINTBEGIN(bugprone-macro-parentheses): names and types */
#define MAP(name, kind, count, item) \
	struct { \
		__uint(type, BPF_MAP_TYPE_##kind); \
		__uint(max_entries, count); \
		__uint(key_size, sizeof(__u32)); \
		__uint(value_size, sizeof(item)); \
	} name SEC(".maps")
/* NOLINTEND(bugprone-macro-parentheses) */

MAP(walkers, PERCPU_ARRAY, SIDE_LANES, struct walker);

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
