#include "symbols/source_files.h"

#include "base/file.h"

void source_files_deinit(struct source_files *files)
{
	vec_for_each(file, &files->files) {
		buffer_deinit(&(*file)->text);
		vec_deinit(&(*file)->lines);
		free(*file);
	}
	vec_deinit(&files->files);
	interner_deinit(&files->paths);
}

static void locate(const struct source_files *files, const struct source_location *location,
		   struct path *path)
{
	struct path whole;
	const char *rest = path_format(&whole, "%s%s%s", location->directory ?: "",
				       location->directory ? "/" : "", location->file);

	for (uint64_t left = files->stripped; left && *rest && strchr(rest + 1, '/'); left--)
		rest = strchr(rest + 1, '/');
	path_format(path, "%s%s%s", files->prefix ?: "", files->prefix && *rest != '/' ? "/" : "",
		    rest);
}

static struct error *read_lines(struct source_file *file)
{
	TRY(error_tolerate(file_read(file->path, &file->text)));
	if (!file->text.size)
		return NULL;

	struct slice rest = slice_of_bytes(buffer_bytes(&file->text));

	file->modified = file_modification_time(file->path) ?: 1;
	slice_eat(&rest, "\xef\xbb\xbf"); /* a byte-order mark */
	for (struct slice line; slice_next(&rest, '\n', &line);)
		TRY(vec_push(&file->lines, slice_trim(line)));
	return NULL;
}

struct error *source_files_get(struct source_files *files, const struct source_location *location,
			       const struct source_file **file)
{
	struct source_file *added;
	struct path path;
	uint32_t id;

	locate(files, location, &path);
	if (interner_find(&files->paths, path.text, strlen(path.text), &id)) {
		*file = files->files.items[id];
		return NULL;
	}
	TRY(vec_reserve(&files->files, 1));
	TRY_ALLOC(*file = added = calloc(1, sizeof(*added)));
	files->files.items[files->files.count++] = added;
	TRY(intern_string(&files->paths, path.text, &added->path));
	return read_lines(added);
}
