#include "stream/record.h"

#include "abi/sideband.h"
#include "base/cleanup.h"
#include "base/file.h"
#include "stream/block_pool.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define STORE_BLOCK_SIZE POOL_BLOCK_SIZE
#define SHORT_LIST 4096
/* A page fault maps the cached pages around it too, but only within one page table. */
#define PAGE_TABLE_SPAN (2 * MIB)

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

	AUTO_CLOSE int own = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	void *data = own < 0 ? MAP_FAILED : mmap(NULL, size, PROT_READ, MAP_PRIVATE, own, 0);

	if (data == MAP_FAILED) {
		struct error *error = error_system(errno, "cannot map %zu bytes", size);

		free(*block);
		*block = NULL;
		return error;
	}
	**block = (struct block){
		.references = 1, .data = data, .size = size, .is_mapping = true, .fd = take_fd(&own)
	};
	return NULL;
}

struct error *block_check_size(const struct block *block)
{
	struct stat status;

	if (!block || !block->is_mapping || fstat(block->fd, &status) < 0 ||
	    (uint64_t)status.st_size >= block->size)
		return NULL;
	return error_failed(
		"the file shrank while it was read; try again when nothing writes to it");
}

static struct error *copy_window(const struct block *mapping, size_t offset, size_t size,
				 struct block **block)
{
	TRY(block_create(size, block));
	(*block)->input_offset = offset;
	if (file_read_at(mapping->fd, offset, (*block)->data, size))
		return NULL;
	block_release(TAKE(*block), 1);
	return block_check_size(mapping) ?: error_failed("cannot read at offset %#zx", offset);
}

struct error *block_create_window(struct block *mapping, size_t offset, size_t size,
				  struct block **block)
{
	if (mapping->copies)
		return copy_window(mapping, offset, size, block);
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

struct bytes block_fault_range(const struct block *mapping, struct bytes bytes)
{
	size_t start = (size_t)(bytes.data - mapping->data);
	size_t end = start + bytes.size;

	start -= MIN(start, (uintptr_t)bytes.data % PAGE_TABLE_SPAN);
	end += MIN(mapping->size - end, -(uintptr_t)(bytes.data + bytes.size) % PAGE_TABLE_SPAN);
	return (struct bytes){ mapping->data + start, end - start };
}

/*
 * The pages after its end are left to the next window. An earlier window that is still in use
 * merely faults its last pages in again.
 */
static void drop_pages(const struct block *window)
{
	const struct block *mapping = window->mapping;
	size_t page_size = (size_t)sysconf(_SC_PAGESIZE);
	struct bytes range =
		block_fault_range(mapping, (struct bytes){ window->data, window->size });
	size_t start = (size_t)(range.data - mapping->data);
	size_t end = (window->input_offset + window->size) & ~(page_size - 1);

	if (mapping->is_mapping && start < end)
		madvise(mapping->data + start, end - start, MADV_DONTNEED);
}

void block_release(struct block *block, size_t count)
{
	while (block && atomic_fetch_sub_explicit(&block->references, count,
						  memory_order_acq_rel) == count) {
		struct block *mapping = block->mapping;

		if (mapping)
			drop_pages(block);
		if (block->is_mapping) {
			munmap(block->data, block->size);
			close(block->fd);
		}
		if (block->pool)
			block_pool_return(block);
		else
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

void record_list_trim(record_list *list, size_t expected)
{
	size_t kept = 2 * MAX(MAX(expected, list->count), SHORT_LIST);
	struct record *items =
		list->capacity > 4 * kept ? reallocarray(list->items, kept, sizeof(*items)) : NULL;

	if (items)
		*list = (record_list){ items, list->count, kept };
}

uint64_t record_input_offset(const struct record *record)
{
	const struct block *block = record->block;

	return block->input_offset +
	       (block->is_unpacked ? 0 : (uint64_t)(record->bytes - block->data));
}

static const uint8_t *end_of_record(const struct record *record)
{
	return record->bytes + record_size(record->bytes);
}

/* The records lie side by side in one block, and so do their copies. */
static struct error *copy_run(const struct record *first, size_t count, record_list *copies)
{
	size_t size = (size_t)(end_of_record(&first[count - 1]) - first->bytes);
	struct block *block;

	TRY(vec_reserve(copies, count));
	TRY(block_create(size, &block));
	block_retain(block, count - 1);
	block->input_offset = record_input_offset(first);
	block->is_unpacked = first->block->is_unpacked;
	memcpy(block->data, first->bytes, size);
	for (const struct record *record = first; record < first + count; record++) {
		copies->items[copies->count++] =
			(struct record){ block->data + (record->bytes - first->bytes), record->time,
					 record->event, block };
	}
	return NULL;
}

struct error *record_list_copy(const record_list *list,
			       bool (*is_wanted)(const struct record *record), record_list *copies)
{
	const struct record *records = list->items;

	for (size_t first = 0, end; first < list->count; first = end) {
		end = first + 1;
		if (!is_wanted(&records[first]))
			continue;
		while (end < list->count && records[end].block == records[first].block &&
		       records[end].bytes == end_of_record(&records[end - 1]) &&
		       is_wanted(&records[end]))
			end++;
		TRY(copy_run(&records[first], end - first, copies));
	}
	return NULL;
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
	*store = (struct record_store){ store->pool };
}

struct error *record_store_begin(struct record_store *store, struct buffer **out)
{
	if (store->room.capacity - store->room.size < RECORD_MAX_SIZE) {
		record_store_deinit(store);
		TRY(store->pool ? block_pool_take(store->pool, &store->block) :
				  block_create(STORE_BLOCK_SIZE, &store->block));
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

void record_store_replace(struct record_store *store, struct record *record)
{
	struct record written = record_store_end(store);

	block_release(record->block, 1);
	record->block = written.block;
	record->bytes = written.bytes;
}
