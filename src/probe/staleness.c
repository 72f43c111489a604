#include "probe/staleness.h"

#include "symbols/elf_file.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>

#define NOTES "/run/kymo/probes"

/* A note is these three words, and then the path. */
struct file_state {
	char event[24]; /* its id, which tells it from an earlier one of the same name */
	char file[48];
	char contents[48];
};

static struct file_state state_now(const struct tracefs *tracefs, struct slice name,
				   const char *binary)
{
	struct file_state state = { .file = "none", .contents = "none" };
	OWNED(elf_file) *file = NULL;
	struct slice group;
	struct path path;

	slice_next(&name, ':', &group);
	path_format(&path, "%s/events/%.*s/%.*s/id", tracefs->root.text, SLICE_ARGS(group),
		    SLICE_ARGS(name));
	snprintf(state.event, sizeof(state.event), "%" PRId64, file_read_number(path.text, -1));
	error_destroy(elf_file_open(binary, &file));
	if (!file)
		return state;
	snprintf(state.file, sizeof(state.file), "%jx:%jx", (uintmax_t)file->status.st_dev,
		 (uintmax_t)file->status.st_ino);
	if (file->build_id.size)
		snprintf(state.contents, sizeof(state.contents), "%s",
			 build_id_format(&file->build_id).hex);
	else
		snprintf(state.contents, sizeof(state.contents), "%" PRIx64 ":%" PRIx64,
			 elf_file_stamp(file).size, elf_file_stamp(file).modified);
	return state;
}

static const char *note_path(const struct probe_definition *definition, struct path *path)
{
	return path_format(path, NOTES "/%s:%s", definition->group, definition->event);
}

void staleness_note(const struct tracefs *tracefs, const struct probe_definition *definition)
{
	struct path path;

	if (!definition->path)
		return;
	error_destroy(directory_make(NOTES));

	struct file_state state = state_now(
		tracefs, slice_of(path_base_name(note_path(definition, &path))), definition->path);
	AUTO_CLOSE int fd =
		open(path.text, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, S_IRUSR | S_IWUSR);

	if (fd >= 0)
		dprintf(fd, "%s %s %s %s\n", state.event, state.file, state.contents,
			definition->path);
}

void staleness_forget(const struct probe_definition *definition)
{
	struct path path;

	unlink(note_path(definition, &path));
}

enum staleness staleness_of(const struct tracefs *tracefs, const char *name, struct path *path)
{
	char text[2 * PATH_MAX];

	if (!file_read_line(path_format(path, NOTES "/%s", name), text, sizeof(text)))
		return PROBE_FRESH;

	struct slice line = slice_of(text);
	struct slice event = slice_word(&line);
	struct slice file = slice_word(&line);
	struct slice contents = slice_word(&line);
	struct file_state state = state_now(
		tracefs, slice_of(name), path_format(path, "%.*s", SLICE_ARGS(slice_trim(line))));

	if (!slice_equals(event, state.event))
		return PROBE_FRESH;
	if (!slice_equals(file, state.file))
		return PROBE_REPLACED;
	return slice_equals(contents, state.contents) ? PROBE_FRESH : PROBE_OVERWRITTEN;
}
