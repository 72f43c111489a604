#include "base/file.h"

#include "base/cleanup.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

const char *path_format(struct path *path, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	int length = vsnprintf(path->text, sizeof(path->text), format, args);
	va_end(args);

	if (length < 0 || (size_t)length >= sizeof(path->text))
		path->text[0] = '\0';
	return path->text;
}

const char *path_base_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

struct error *file_open_regular(const char *path, int *fd)
{
	AUTO_CLOSE int opened = -1;
	struct stat status;

	if (stat(path, &status) < 0)
		return error_system(errno, "%s", path);
	if (S_ISREG(status.st_mode)) {
		/* The name may point elsewhere by now, so do not block, and look again. */
		opened = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
		if (opened < 0 || fstat(opened, &status) < 0)
			return error_system(errno, "%s", path);
	}
	if (!S_ISREG(status.st_mode))
		return error_failed("%s: not a regular file", path);
	*fd = take_fd(&opened);
	return NULL;
}

struct error *file_read(const char *path, struct buffer *contents)
{
	AUTO_CLOSE int fd = -1;

	TRY(file_open_regular(path, &fd));
	contents->size = 0;
	for (;;) {
		TRY_ALLOC(buffer_reserve(contents, 16 * KIB));

		ssize_t got = read(fd, contents->data + contents->size,
				   contents->capacity - contents->size);

		if (got == 0)
			return NULL;
		if (got > 0)
			contents->size += (size_t)got;
		else if (errno != EINTR)
			return error_system(errno, "%s", path);
	}
}

bool file_read_line(const char *path, char *line, size_t size)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t got = fd < 0 ? -1 : read(fd, line, size - 1);

	if (got < 0)
		return false;
	line[got] = '\0';
	line[strcspn(line, "\n")] = '\0';
	return true;
}

int64_t file_read_number(const char *path, int64_t fallback)
{
	char line[32];
	char *end;

	if (!file_read_line(path, line, sizeof(line)))
		return fallback;

	int64_t value = strtoll(line, &end, 10);

	return end == line ? fallback : value;
}

bool file_read_at(int fd, uint64_t offset, void *data, size_t size)
{
	return offset <= INT64_MAX && pread(fd, data, size, (off_t)offset) == (ssize_t)size;
}

struct error *file_write(int fd, struct bytes bytes)
{
	for (size_t done = 0; done < bytes.size;) {
		ssize_t written = write(fd, bytes.data + done, bytes.size - done);

		if (written >= 0)
			done += (size_t)written;
		else if (errno != EINTR)
			return error_system(errno, "cannot write");
	}
	return NULL;
}

uint64_t file_modification_time(const char *path)
{
	struct stat status;

	if (stat(path, &status) < 0 || !S_ISREG(status.st_mode))
		return 0;
	return (uint64_t)status.st_mtim.tv_sec * NS_PER_SECOND + (uint64_t)status.st_mtim.tv_nsec;
}

bool file_is_same(const char *a, const char *b)
{
	struct stat first;
	struct stat second;

	return stat(a, &first) == 0 && stat(b, &second) == 0 && S_ISREG(first.st_mode) &&
	       first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

struct error *file_copy(int from, uint64_t size, int to)
{
	for (off_t offset = 0; (uint64_t)offset < size;) {
		ssize_t sent = sendfile(to, from, &offset, size - (uint64_t)offset);

		if (sent == 0)
			return error_failed("cannot copy: the file has shrunk");
		if (sent < 0 && errno != EINTR)
			return error_system(errno, "cannot copy");
	}
	return NULL;
}

struct error *directory_make(const char *path)
{
	struct path parent;

	for (size_t end = 0; path[end];) {
		end += 1 + strcspn(path + end + 1, "/");
		if (mkdir(path_format(&parent, "%.*s", (int)end, path), S_IRWXU) < 0 &&
		    errno != EEXIST)
			return error_system(errno, "cannot create %s", parent.text);
	}
	return NULL;
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

static struct error *read_names(DIR *stream, struct directory *directory)
{
	for (struct dirent *entry; (entry = readdir(stream));) {
		if (entry->d_name[0] == '.')
			continue;
		TRY(vec_push(&directory->names, NULL));
		TRY_ALLOC(*vec_last(&directory->names) = strdup(entry->d_name));
	}
	vec_sort(&directory->names, compare_names);
	return NULL;
}

struct error *directory_read(const char *path, struct directory *directory)
{
	DIR *stream = opendir(path);

	if (!stream)
		return error_system(errno, "%s", path);

	struct error *error = read_names(stream, directory);

	closedir(stream);
	return error;
}

void directory_deinit(struct directory *directory)
{
	vec_for_each(name, &directory->names)
		free(*name);
	vec_deinit(&directory->names);
}
