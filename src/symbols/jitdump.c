#include "symbols/jitdump.h"

#include "base/cleanup.h"
#include "base/cursor.h"
#include "base/file.h"
#include "base/map.h"

#define MAGIC 0x4a695444
#define FLAG_PROCESSOR_CLOCK 1
#define RECORD_PREFIX_SIZE 16

enum { CODE_LOAD, CODE_MOVE };

struct log {
	const uint8_t *start;
	struct cursor records;
	uint64_t start_time;
	uint64_t flags;
};

bool jitdump_is_named(const char *path)
{
	return starts_with(path_base_name(path), "jit-") && ends_with(path, ".dump");
}

static bool read_header(struct bytes bytes, struct log *log)
{
	struct cursor header = cursor_over(bytes.data, bytes.size);
	uint32_t magic = cursor_u32(&header);

	header.swap = magic != MAGIC;
	*log = (struct log){ .start = bytes.data, .records = cursor_over(bytes.data, bytes.size) };
	log->records.swap = header.swap;
	cursor_u32(&header); /* the version */
	cursor_skip(&log->records, cursor_u32(&header));
	cursor_skip(&header, 3 * sizeof(uint32_t)); /* the machine, padding and the pid */
	log->start_time = cursor_u64(&header);
	log->flags = cursor_u64(&header);
	return !header.failed && (magic == MAGIC || magic == __builtin_bswap32(MAGIC));
}

uint64_t jitdump_start_time(struct bytes bytes)
{
	struct log log;

	return read_header(bytes, &log) ? log.start_time ?: 1 : 0;
}

static struct error *read_load(const struct log *log, struct cursor *body, struct map *offsets,
			       struct symbol_table *table, struct jit_placement *placement)
{
	placement->address = cursor_u64(body);
	placement->size = cursor_u64(body);

	uint64_t index = cursor_u64(body);
	const char *name = cursor_string(body);

	placement->offset = (uint64_t)(cursor_bytes(body, placement->size).data - log->start);
	if (body->failed || !placement->size)
		return NULL;
	TRY(map_put(offsets, index, placement->offset));
	return symbol_table_add_named(
		table, (struct symbol){ .start = placement->offset, .size = placement->size },
		slice_of(name));
}

static void read_move(struct cursor *body, const struct map *offsets,
		      struct jit_placement *placement)
{
	cursor_u64(body); /* the old address */
	placement->address = cursor_u64(body);
	placement->size = cursor_u64(body);
	placement->offset = map_get(offsets, cursor_u64(body));
}

/* Threads that compile at the same time may write out of order. */
static int compare_placements(const void *left, const void *right)
{
	const struct jit_placement *a = left;
	const struct jit_placement *b = right;

	return COMPARE(a->time, b->time) ?: COMPARE(a->offset, b->offset);
}

struct error *jitdump_parse(struct bytes bytes, struct symbol_table *table,
			    jit_placements *placements)
{
	AUTO(map_deinit)
	struct map offsets = { 0 }; /* by the index that the compiler gave the code */
	struct log log;

	if (!read_header(bytes, &log))
		return NULL;
	while (cursor_left(&log.records)) {
		uint32_t kind = cursor_u32(&log.records);
		uint32_t size = cursor_u32(&log.records);
		struct jit_placement placement = { .time = cursor_u64(&log.records) };
		struct cursor body =
			cursor_slice(&log.records, (uint64_t)size - RECORD_PREFIX_SIZE);

		cursor_skip(&body, 2 * sizeof(uint32_t) + sizeof(uint64_t)); /* pid, tid and vma */
		if (kind == CODE_LOAD)
			TRY(read_load(&log, &body, &offsets, table, &placement));
		else if (kind == CODE_MOVE)
			read_move(&body, &offsets, &placement);
		if (log.flags & FLAG_PROCESSOR_CLOCK)
			placement.time = 0;
		if (!body.failed && placement.offset && placement.size)
			TRY(vec_push(placements, placement));
	}
	symbol_table_finish(table);
	vec_sort(placements, compare_placements);
	return NULL;
}
