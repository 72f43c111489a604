#include "stream/recording_info.h"

#define SEVERAL_BUILDS UINT64_MAX

void recording_info_deinit(struct recording_info *info)
{
	event_table_deinit(&info->events);
	vec_deinit(&info->command_line);
	vec_deinit(&info->binaries);
	map_deinit(&info->binary_by_path);
	interner_deinit(&info->strings);
}

struct error *recording_info_add_binary(struct recording_info *info, struct listed_binary binary)
{
	uint32_t path;

	TRY(intern(&info->strings, binary.path, strlen(binary.path), &path));
	binary.path = interner_data(&info->strings, path);

	uint64_t known = map_get(&info->binary_by_path, path);

	if (known && known != SEVERAL_BUILDS &&
	    build_id_equals(&info->binaries.items[known - 1].build_id, &binary.build_id))
		return NULL;
	TRY(vec_push(&info->binaries, binary));
	return map_put(&info->binary_by_path, path, known ? SEVERAL_BUILDS : info->binaries.count);
}

struct build_id recording_info_build_id(const struct recording_info *info, const char *path)
{
	uint32_t id;
	uint64_t known = interner_find(&info->strings, path, strlen(path), &id) ?
				 map_get(&info->binary_by_path, id) :
				 0;

	if (!known || known == SEVERAL_BUILDS)
		return (struct build_id){ 0 };
	return info->binaries.items[known - 1].build_id;
}
