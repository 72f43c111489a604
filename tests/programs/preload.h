/* What the preloaded models of the kernel share. Each defines the two functions declared here. */
#pragma once

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <sys/syscall.h>
#include <unistd.h>

#define PMU_DIRECTORY "/sys/bus/event_source/devices"
#define MAX_FDS 65536
#define REAL(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))

/* Stands for perf_event_open(). */
static int open_event(const struct perf_event_attr *attr, int thread, int cpu, int leader_fd,
		      int flags);
/* The path of the model's file in place of the kernel's, or else `path`. */
static const char *redirect(const char *path);

static int refuse(int errnum)
{
	errno = errnum;
	return -1;
}

long syscall(long number, ...)
{
	long word[6];
	va_list rest;

	va_start(rest, number);
	for (int i = 0; i < 6; i++)
		word[i] = va_arg(rest, long);
	va_end(rest);
	if (number == SYS_perf_event_open)
		return open_event((void *)word[0], word[1], word[2], word[3], word[4]);
	return REAL(syscall)(number, word[0], word[1], word[2], word[3], word[4], word[5]);
}

int open64(const char *path, int flags, ...)
{
	va_list rest;

	va_start(rest, flags);
	mode_t mode = va_arg(rest, mode_t);
	va_end(rest);
	return REAL(open64)(redirect(path), flags, mode);
}

int open(const char *path, int flags, ...) __attribute__((alias("open64")));

DIR *opendir(const char *path)
{
	return REAL(opendir)(redirect(path));
}
