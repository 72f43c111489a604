#include "tui/held_output.h"

#include "base/buffer.h"
#include "base/workers.h"
#include "cli/terminal.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>

#define KEPT_BYTES (64 * KIB)
#define STREAMS 3

struct held_output {
	int saved[STREAMS]; /* our own, while they are diverted */
	int channel;
	int stop_fd;
	pthread_t thread;
	bool has_thread;
	struct buffer kept;
	size_t dropped_bytes;
};

static void restore_streams(struct held_output *held)
{
	for (int fd = 0; fd < STREAMS; fd++) {
		if (held->saved[fd] >= 0)
			dup2(held->saved[fd], fd);
		close_guarded(&held->saved[fd]);
	}
}

struct error *held_output_divert(struct held_output **held)
{
	OWNED(held_output) *created = malloc(sizeof(*created));
	AUTO_CLOSE int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
	int ends[2];

	TRY_ALLOC(created);
	*created = (struct held_output){ .saved = { -1, -1, -1 }, .channel = -1, .stop_fd = -1 };
	created->stop_fd = eventfd(0, EFD_CLOEXEC);
	if (nothing < 0 || created->stop_fd < 0 || pipe2(ends, O_CLOEXEC) < 0)
		return error_system(errno, "cannot divert the command's output");

	AUTO_CLOSE int theirs = ends[1];

	created->channel = ends[0];
	for (int fd = 0; fd < STREAMS; fd++) {
		if (!isatty(fd))
			continue;
		created->saved[fd] = fcntl(fd, F_DUPFD_CLOEXEC, STREAMS);
		if (created->saved[fd] < 0 || dup2(fd == STDIN_FILENO ? nothing : theirs, fd) < 0)
			return error_system(errno, "cannot divert the command's output");
	}
	*held = TAKE(created);
	return NULL;
}

static void *collect(void *context)
{
	struct held_output *held = context;
	struct buffer *kept = &held->kept;
	struct pollfd watched[] = { { held->channel, POLLIN }, { held->stop_fd, POLLIN } };
	char chunk[KEPT_BYTES]; /* a whole pipeful, so one read after the stop gets the rest */

	while (!watched[1].revents && TEMP_FAILURE_RETRY(poll(watched, 2, -1)) > 0 &&
	       watched[0].revents) {
		ssize_t size = read(held->channel, chunk, sizeof(chunk));

		if (size <= 0)
			break;
		buffer_put(kept, chunk, (size_t)size);
		if (kept->size > 2 * KEPT_BYTES) {
			held->dropped_bytes += kept->size - KEPT_BYTES;
			memmove(kept->data, kept->data + kept->size - KEPT_BYTES, KEPT_BYTES);
			kept->size = KEPT_BYTES;
		}
	}
	return NULL;
}

struct error *held_output_collect(struct held_output *held)
{
	restore_streams(held);

	int errnum = thread_start(&held->thread, collect, held);

	held->has_thread = !errnum;
	return errnum ? error_system(errnum, "cannot start a thread") : NULL;
}

void held_output_destroy(struct held_output *held)
{
	if (!held)
		return;
	restore_streams(held);
	if (held->has_thread) {
		eventfd_write(held->stop_fd, 1);
		pthread_join(held->thread, NULL);
	}
	if (held->dropped_bytes)
		say("left out the first %zu bytes of the command's output; redirect it to keep all",
		    held->dropped_bytes);
	if (held->kept.size && held->kept.data[held->kept.size - 1] != '\n')
		buffer_putc(&held->kept, '\n');
	error_destroy(buffer_flush(&held->kept, STDERR_FILENO));
	buffer_deinit(&held->kept);
	close_guarded(&held->channel);
	close_guarded(&held->stop_fd);
	free(held);
}
