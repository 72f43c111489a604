#include "cli/progress.h"

#include "base/workers.h"

#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <sys/stat.h>

#define PATIENCE_MS 1000
#define REFRESH_MS 250
#define CLEAR_LINE "\r\033[K"

static struct reading_progress progress;
static pthread_t thread;
static atomic_int stop_fd = -1;

static void draw(unsigned seconds)
{
	uint64_t read = progress.bytes_read;
	uint64_t all = progress.bytes_in_all;

	if (!all)
		fprintf(stderr, CLEAR_LINE "kymo: read %" PRIu64 " MB (%u s)", read / MIB, seconds);
	else if (read < all)
		fprintf(stderr, CLEAR_LINE "kymo: read %" PRIu64 "%% (%u s)", read * 100 / all,
			seconds);
	else
		fprintf(stderr, CLEAR_LINE "kymo: read it all, and still at work (%u s)", seconds);
}

static void *keep_drawing(void *fd)
{
	struct pollfd stop = { (int)(intptr_t)fd, POLLIN };
	unsigned elapsed_ms = PATIENCE_MS;

	if (poll(&stop, 1, PATIENCE_MS) != 0)
		return NULL;
	do {
		draw(elapsed_ms / 1000);
		elapsed_ms += REFRESH_MS;
	} while (poll(&stop, 1, REFRESH_MS) == 0);
	fputs(CLEAR_LINE, stderr);
	return NULL;
}

/* Whatever reads from a pipe may be using the terminal itself. */
static bool has_terminal(void)
{
	struct stat output;

	return tcgetpgrp(STDERR_FILENO) == getpgrp() &&
	       strcmp(getenv("TERM") ?: "dumb", "dumb") != 0 &&
	       fstat(STDOUT_FILENO, &output) == 0 && !S_ISFIFO(output.st_mode);
}

struct reading_progress *progress_start(void)
{
	if (stop_fd < 0 && has_terminal()) {
		AUTO_CLOSE int fd = eventfd(0, EFD_CLOEXEC);

		if (fd >= 0 && thread_start(&thread, keep_drawing, (void *)(intptr_t)fd) == 0)
			stop_fd = take_fd(&fd);
	}
	return stop_fd < 0 ? NULL : &progress;
}

void progress_stop(void)
{
	AUTO_CLOSE int fd = atomic_exchange(&stop_fd, -1);

	if (fd >= 0 && eventfd_write(fd, 1) == 0)
		pthread_join(thread, NULL);
}
