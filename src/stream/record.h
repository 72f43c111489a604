/*
 * Whoever queues a record owns its bytes. They lie in a counted block: a window on a mapped file,
 * or heap memory into which they were copied from a ring, a pipe or a decompressor. Each `struct
 * record` holds one reference, so it stays valid wherever it is queued until it is released.
 */
#pragma once

#include "abi/event_table.h"
#include "base/buffer.h"
#include "base/vec.h"

#include <stdatomic.h>

struct block_pool;

struct block {
	atomic_size_t references;
	uint8_t *data;
	size_t size;
	uint64_t input_offset; /* of `data`, or of what it was unpacked from */
	bool is_unpacked;
	struct block *mapping; /* the whole file, if this is a window on it */
	struct block_pool *pool; /* to which it returns, if it came from one */
	bool is_mapping;
	bool copies; /* a mapping's windows are copies in the heap */
	int fd; /* of a mapping's file */
};

/* Each starts with one reference. */
MUST_USE struct error *block_create(size_t size, struct block **block);
MUST_USE struct error *block_map_file(int fd, size_t size, struct block **block);
/* Releasing a window gives its pages back, so that a large file never fills our memory. */
MUST_USE struct error *block_create_window(struct block *mapping, size_t offset, size_t size,
					   struct block **block);
/* Fails if this is a mapping whose file has shrunk. Accepts NULL. */
MUST_USE struct error *block_check_size(const struct block *block);
/* All of `mapping` that may become resident when these bytes of it are read. */
struct bytes block_fault_range(const struct block *mapping, struct bytes bytes);
void block_retain(struct block *block, size_t count);
/* Accepts NULL. */
void block_release(struct block *block, size_t count);

struct record {
	const uint8_t
		*bytes; /* in the host's byte order; the size in the header has been checked */
	uint64_t time; /* 0 if it has none */
	const struct event *event; /* NULL unless it came from the kernel */
	struct block *block;
};

typedef VEC(struct record) record_list;

/* Gives up the records' references and empties the list. */
void record_list_release(record_list *list);
void record_list_deinit(record_list *list);
/* Gives memory back if the list has room for many times the `expected` number of records. */
void record_list_trim(record_list *list, size_t expected);
/*
 * Appends copies of the wanted records, which keep their offsets in the input. This is for records
 * that are few and are kept for long, and would otherwise each hold on to a large block.
 */
MUST_USE struct error *record_list_copy(const record_list *list,
					bool (*is_wanted)(const struct record *record),
					record_list *copies);

/* The trace that follows an AUXTRACE record of a stored recording; less, if that is cut off. */
static inline struct bytes record_trace(const struct record *record)
{
	size_t size = record_size(record->bytes);

	return (struct bytes){ record->bytes + size, record->block->size - size };
}

/* Where the record, or the one that it was packed in, lies in its file. */
uint64_t record_input_offset(const struct record *record);
MAKES_ERROR struct error *record_damaged(const struct record *record);

/* Copies records into blocks of its own. A zeroed store is empty. */
struct record_store {
	struct block_pool *pool; /* where it gets them, if this is set; not owned */
	struct block *block;
	struct buffer room; /* over the block; it never has to grow */
	size_t start; /* of the record being written */
};

void record_store_deinit(struct record_store *store);

/* Gives a buffer to which one record is to be appended. */
MUST_USE struct error *record_store_begin(struct record_store *store, struct buffer **out);
/* Takes that record. Its time and event are left for the caller. */
struct record record_store_end(struct record_store *store);
/* Or puts its bytes in place of those of `record`, which keeps its time and event. */
void record_store_replace(struct record_store *store, struct record *record);
