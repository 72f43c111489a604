#include "capture/target/programs.h"

#include "capture/procfs/process_maps.h"
#include "symbols/linkage.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>

void path_list_deinit(path_list *paths)
{
	vec_for_each(path, paths)
		free(*path);
	vec_deinit(paths);
}

static struct error *add_path(path_list *paths, const char *path)
{
	vec_for_each(known, paths) {
		if (file_is_same(*known, path))
			return NULL;
	}
	TRY(vec_reserve(paths, 1));
	TRY_ALLOC(paths->items[paths->count] = strdup(path));
	paths->count++;
	return NULL;
}

/* `mode` is that of access(). */
static const char *find_file(const char *command, int mode, struct path *path)
{
	struct path candidate;
	struct stat status;

	if (strchr(command, '/'))
		return realpath(command, path->text);
	for (struct slice rest = slice_of(getenv("PATH") ?: "/bin:/usr/bin"), folder;
	     slice_next(&rest, ':', &folder);) {
		path_format(&candidate, "%.*s%s%s", SLICE_ARGS(folder), folder.size ? "/" : "",
			    command);
		if (access(candidate.text, mode) == 0 && stat(candidate.text, &status) == 0 &&
		    S_ISREG(status.st_mode))
			return realpath(candidate.text, path->text);
	}
	return NULL;
}

const char *program_find(const char *command, struct path *path)
{
	return find_file(command, X_OK, path);
}

bool program_exists(const char *command)
{
	struct path path;

	return find_file(command, F_OK, &path);
}

static struct error *ask_loader(char *loader, char *program, struct buffer *answer)
{
	posix_spawn_file_actions_t actions;
	char piece[4 * KIB];
	int ends[2];
	pid_t pid;

	if (pipe2(ends, O_CLOEXEC) < 0)
		return error_system(errno, "cannot make a pipe");
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);

	int errnum = posix_spawn(&pid, loader, &actions, NULL,
				 (char *[]){ loader, "--list", program, NULL }, environ);

	posix_spawn_file_actions_destroy(&actions);
	close(ends[1]);
	for (ssize_t size; (size = TEMP_FAILURE_RETRY(read(ends[0], piece, sizeof(piece)))) > 0;)
		buffer_put(answer, piece, (size_t)size);
	close(ends[0]);
	if (errnum)
		return error_system(errnum, "cannot run %s", loader);
	TEMP_FAILURE_RETRY(waitpid(pid, NULL, 0));
	return buffer_check(answer);
}

/*
 * Nothing for a script. The loader is asked to list the libraries, as ldd does, which runs none of
 * their code.
 */
static struct error *program_list_files(const char *command, path_list *paths)
{
	AUTO(buffer_deinit) struct buffer answer = { 0 };
	OWNED(elf_file) *file = NULL;
	struct path program;
	struct path other;

	if (!program_find(command, &program))
		return error_system(ENOENT, "cannot run '%s': command not found", command);
	TRY(error_tolerate(elf_file_open(program.text, &file)));
	if (!file)
		return NULL;
	TRY(add_path(paths, program.text));
	if (linkage_interpreter(file, &other))
		TRY(ask_loader(other.text, program.text, &answer));
	/* "[NAME =>] PATH (ADDRESS)" */
	for (struct slice rest = slice_of_bytes(buffer_bytes(&answer)), line;
	     slice_next_line(&rest, &line);) {
		const char *arrow = memmem(line.data, line.size, " => ", 4);
		const char *start = arrow ? arrow + 4 : line.data;
		const char *end = memrchr(line.data, '(', line.size);

		if (end && end > start &&
		    realpath(path_format(&other, "%.*s", (int)(end - 1 - start), start),
			     program.text))
			TRY(add_path(paths, program.text));
	}
	return NULL;
}

/* By paths that reach into its container. */
static struct error *process_list_files(uint32_t pid, path_list *paths)
{
	AUTO(buffer_deinit) struct buffer text = { 0 };
	struct mmap_record mmap = { 0 };
	struct path name;
	struct path path;

	TRY(error_context(file_read(path_format(&path, "/proc/%u/maps", pid), &text),
			  "cannot look into process %u", pid));
	for (struct slice rest = slice_of_bytes(buffer_bytes(&text));
	     process_maps_next(&rest, &mmap, &name);) {
		if (!mmap.executable || !mmap.inode)
			continue;
		/* A program that has been rebuilt since it started can still be reached. */
		if (!paths->count && ends_with(mmap.path, " (deleted)"))
			TRY(add_path(paths, path_format(&path, "/proc/%u/exe", pid)));
		else if (access(path_format(&path, "/proc/%u/root%s", pid, mmap.path), R_OK) == 0)
			TRY(add_path(paths,
				     file_is_same(path.text, mmap.path) ? mmap.path : path.text));
	}
	return NULL;
}

struct error *target_list_files(const struct target *target, const char *command, path_list *paths)
{
	uint32_t pid = NO_ID;

	if (target_is_workload(target))
		return program_list_files(command, paths);
	if (target_is_attached(target))
		TRY(target_sole_process(target, &pid));
	return pid == NO_ID ? NULL : process_list_files(pid, paths);
}
