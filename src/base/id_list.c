#include "base/id_list.h"

#include "base/cleanup.h"
#include "base/file.h"

#define LONGEST_RANGE 65536

static int compare_ids(const void *a, const void *b)
{
	return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

void id_list_normalise(u32_vec *ids)
{
	size_t kept = 0;

	vec_sort(ids, compare_ids);
	for (size_t i = 0; i < ids->count; i++) {
		if (!kept || ids->items[kept - 1] != ids->items[i])
			ids->items[kept++] = ids->items[i];
	}
	ids->count = kept;
}

struct error *id_list_parse(struct slice text, u32_vec *ids)
{
	for (struct slice item; slice_next(&text, ',', &item);) {
		struct slice rest = slice_trim(item);
		struct slice start;
		uint64_t first = 0;
		uint64_t last = 0;

		if (!slice_next(&rest, '-', &start) || !parse_decimal(start, &first) ||
		    !parse_decimal(rest.data ? rest : start, &last) || last > INT32_MAX ||
		    last - first >= LONGEST_RANGE)
			return error_usage("'%.*s' is not a number, or a range such as 0-3",
					   SLICE_ARGS(item));
		for (uint64_t id = first; id <= last; id++)
			TRY(vec_push(ids, (uint32_t)id));
	}
	id_list_normalise(ids);
	return NULL;
}

struct error *id_list_read_directory(const char *path, u32_vec *ids)
{
	AUTO(directory_deinit) struct directory directory = { 0 };
	uint64_t id;

	TRY(directory_read(path, &directory));
	vec_for_each(name, &directory.names) {
		if (parse_decimal(slice_of(*name), &id))
			TRY(vec_push(ids, (uint32_t)id));
	}
	id_list_normalise(ids);
	return NULL;
}

bool id_list_contains(const u32_vec *ids, uint32_t id)
{
	return ids->count && bsearch(&id, ids->items, ids->count, sizeof(id), compare_ids);
}
