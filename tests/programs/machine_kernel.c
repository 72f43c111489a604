/*
 * Preloaded into kymo, this puts a modelled machine in place of the host. It decides nothing: it
 * asks tests/helpers/machines/model.py about each event, and opens the software event that the
 * answer names. No event for a whole CPU or a cgroup is passed on, whatever the answer.
 *
 *     MACHINE_SOCKET    the abstract address at which the model listens
 *     MACHINE_FOLDER    has sysfs/, for the PMUs' folder, and files/, for other files of the kernel
 *     MACHINE_RELEASE   for uname()
 *     MACHINE_EUID      for geteuid()
 */
#define _GNU_SOURCE
#include "preload.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/utsname.h>

#define REQUIRE(condition) \
	((condition) ? (void)0 : (fprintf(stderr, "machine model: not %s\n", #condition), abort()))

enum request { OPEN, CONTROL, READ, CLOSE, WITHDRAW };

/* A request, which the answer overwrites. model.py has the same layout. */
struct message {
	int request;
	int event; /* the model's number for it, from 1; a request to open has the leader's */
	int thread;
	int cpu;
	int flags;
	int error;
	char data[4096]; /* an attr, or what read() gave */
};

static struct {
	int number;
	pid_t opener;
} events[MAX_FDS];

static int event_of(int fd)
{
	return fd >= 0 && fd < MAX_FDS ? events[fd].number : 0;
}

/* Each request has its own connection, so that threads and forked children need no lock. */
static void ask(struct message *message, size_t data_size)
{
	struct sockaddr_un address = { AF_UNIX };
	int length = sprintf(address.sun_path + 1, "%.100s", getenv("MACHINE_SOCKET"));
	int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
	socklen_t address_size = offsetof(struct sockaddr_un, sun_path) + 1 + length;
	size_t size = offsetof(struct message, data) + data_size;

	REQUIRE(TEMP_FAILURE_RETRY(connect(fd, (void *)&address, address_size)) == 0);
	REQUIRE(TEMP_FAILURE_RETRY(send(fd, message, size, 0)) > 0);
	REQUIRE(TEMP_FAILURE_RETRY(recv(fd, message, sizeof(*message), 0)) > 0);
	REAL(close)(fd);
}

static void tell(enum request request, int event)
{
	ask(&(struct message){ request, event }, 0);
}

static int open_event(const struct perf_event_attr *attr, int thread, int cpu, int leader_fd,
		      int flags)
{
	struct message message = { OPEN, event_of(leader_fd), thread, cpu, flags };

	REQUIRE(attr->size <= sizeof(message.data));
	memcpy(message.data, attr, attr->size);
	ask(&message, attr->size);
	if (message.error)
		return refuse(message.error);
	REQUIRE(thread >= 0 && !(flags & PERF_FLAG_PID_CGROUP));

	int fd = REAL(syscall)(SYS_perf_event_open, message.data, thread, message.cpu, leader_fd,
			       flags);

	if (fd < 0) {
		message.request = WITHDRAW;
		message.error = errno;
		ask(&message, 0);
		return refuse(message.error);
	}
	REQUIRE(fd < MAX_FDS);
	events[fd].number = message.event;
	events[fd].opener = getpid();
	return fd;
}

int ioctl(int fd, unsigned long request, ...)
{
	va_list rest;

	va_start(rest, request);
	void *argument = va_arg(rest, void *);
	va_end(rest);
	if (event_of(fd))
		tell(CONTROL, event_of(fd));
	return REAL(ioctl)(fd, request, argument);
}

ssize_t read(int fd, void *data, size_t room)
{
	ssize_t size = REAL(read)(fd, data, room);

	if (size <= 0 || !event_of(fd))
		return size;

	struct message message = { READ, event_of(fd) };

	REQUIRE((size_t)size <= sizeof(message.data));
	memcpy(message.data, data, size);
	ask(&message, size);
	memcpy(data, message.data, size);
	return size;
}

int close(int fd)
{
	if (event_of(fd) && events[fd].opener == getpid())
		tell(CLOSE, event_of(fd));
	if (event_of(fd))
		events[fd].number = 0;
	return REAL(close)(fd);
}

static bool is_in(const char *path, const char *folder)
{
	return strncmp(path, folder, strlen(folder)) == 0;
}

static const char *redirect(const char *path)
{
	static __thread char moved[4096];
	const char *folder = getenv("MACHINE_FOLDER");
	struct stat64 status;

	if (is_in(path, PMU_DIRECTORY)) {
		snprintf(moved, sizeof(moved), "%s/sysfs%s", folder, path + strlen(PMU_DIRECTORY));
		return moved;
	}
	if (!is_in(path, "/sys/") && !is_in(path, "/proc/"))
		return path;
	snprintf(moved, sizeof(moved), "%s/files%s", folder, path);
	return REAL(stat64)(moved, &status) == 0 && S_ISREG(status.st_mode) ? moved : path;
}

FILE *fopen64(const char *path, const char *mode)
{
	return REAL(fopen64)(redirect(path), mode);
}

FILE *fopen(const char *path, const char *mode) __attribute__((alias("fopen64")));

int access(const char *path, int mode)
{
	return REAL(access)(redirect(path), mode);
}

int stat64(const char *path, struct stat64 *status)
{
	return REAL(stat64)(redirect(path), status);
}

int uname(struct utsname *names)
{
	int result = REAL(uname)(names);

	snprintf(names->release, sizeof(names->release), "%s", getenv("MACHINE_RELEASE"));
	return result;
}

uid_t geteuid(void)
{
	return atoi(getenv("MACHINE_EUID"));
}
