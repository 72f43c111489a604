#include "stream/record.h"

#include "abi/sideband.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <unistd.h>

#define STORE_BLOCK_SIZE (512 * KIB)

struct error *block_create(size_t size, struct block **block)
{
	TRY_ALLOC(*block = malloc(sizeof(**block) + size));
	**block = (struct block){ .references = 1, .data = (uint8_t *)(*block + 1), .size = size };
	return NULL;
}

struct error *block_map_file(int fd, size_t size, struct block **block)
{
	TRY(block_create(0, block));
	if (!size)
		return NULL;

	void *data = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);

	if (data == MAP_FAILED) {
		struct error *error = error_system(errno, "cannot map %zu bytes", size);

		free(*block);
		*block = NULL;
		return error;
	}
	**block = (struct block){ .references = 1, .data = data, .size = size, .is_mapping = true };
	return NULL;
}

struct error *block_create_window(struct block *mapping, size_t offset, size_t size,
				  struct block **block)
{
	TRY(block_create(0, block));
	**block = (struct block){
		.references = 1,
		.data = mapping->data + offset,
		.size = size,
		.input_offset = offset,
		.mapping = mapping,
	};
	block_retain(mapping, 1);
	return NULL;
}

void block_retain(struct block *block, size_t count)
{
	atomic_fetch_add_explicit(&block->references, count, memory_order_relaxed);
}

/* A neighbour that shares the first page merely faults it in again. */
static void drop_pages(const struct block *window)
{
	size_t page_size = (size_t)sysconf(_SC_PAGESIZE);
	size_t start = window->input_offset & ~(page_size - 1);
	size_t end = (window->input_offset + window->size) & ~(page_size - 1);

	if (start < end)
		madvise(window->mapping->data + start, end - start, MADV_DONTNEED);
}

void block_release(struct block *block, size_t count)
{
	while (block && atomic_fetch_sub_explicit(&block->references, count,
						  memory_order_acq_rel) == count) {
		struct block *mapping = block->mapping;

		if (mapping)
			drop_pages(block);
		if (block->is_mapping)
			munmap(block->data, block->size);
		free(block);
		block = mapping;
		count = 1;
	}
}

void record_list_release(record_list *list)
{
	for (size_t first = 0, end; first < list->count; first = end) {
		struct block *block = list->items[first].block;

		for (end = first + 1; end < list->count && list->items[end].block == block; end++)
			;
		block_release(block, end - first);
	}
	list->count = 0;
}

void record_list_deinit(record_list *list)
{
	record_list_release(list);
	vec_deinit(list);
}

uint64_t record_input_offset(const struct record *record)
{
	const struct block *block = record->block;

	return block->input_offset +
	       (block->is_unpacked ? 0 : (uint64_t)(record->bytes - block->data));
}

struct error *record_damaged(const struct record *record)
{
	return error_failed("the %s record at offset %#" PRIx64
			    " is damaged: its fields do not fit "
			    "in its %u bytes",
			    record_type_name(record_type(record->bytes)) ?: "unknown",
			    record_input_offset(record), record_size(record->bytes));
}

void record_store_deinit(struct record_store *store)
{
	block_release(store->block, 1);
	*store = (struct record_store){ 0 };
}

struct error *record_store_begin(struct record_store *store, struct buffer **out)
{
	if (store->room.capacity - store->room.size < RECORD_MAX_SIZE) {
		record_store_deinit(store);
		TRY(block_create(STORE_BLOCK_SIZE, &store->block));
		store->room =
			(struct buffer){ .data = store->block->data, .capacity = STORE_BLOCK_SIZE };
	}
	store->start = store->room.size;
	*out = &store->room;
	return NULL;
}

struct record record_store_end(struct record_store *store)
{
	block_retain(store->block, 1);
	return (struct record){ .bytes = store->room.data + store->start, .block = store->block };
}
