/*
 * The half of trace_model.h that is preloaded into the recorder. It puts $TRACE_MODEL/sysfs in
 * place of the PMUs' folder, and takes the calls for its PMUs. All other events are real.
 *
 *     TRACE_MODEL_LOCKED    the bytes that one event's rings may take
 *     TRACE_MODEL_NO_TIME   the kernel does not trust the time stamp counter
 */
#define _GNU_SOURCE
#include "preload.h"
#include "trace_model.h"

#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

static struct model_event *event_by_fd[MAX_FDS];

__attribute__((constructor)) static void start(void)
{
	pthread_mutexattr_t shared;

	unsetenv("LD_PRELOAD");
	model_attach();
	pthread_mutexattr_init(&shared);
	pthread_mutexattr_setpshared(&shared, PTHREAD_PROCESS_SHARED);
	pthread_mutex_init(&model->lock, &shared);
}

static struct model_event *event_of(int fd)
{
	return fd >= 0 && fd < MAX_FDS ? event_by_fd[fd] : NULL;
}

static const char *redirect(const char *path)
{
	static __thread char moved[4096];

	if (strncmp(path, PMU_DIRECTORY, strlen(PMU_DIRECTORY)) != 0)
		return path;
	snprintf(moved, sizeof(moved), "%s/sysfs%s", getenv("TRACE_MODEL"),
		 path + strlen(PMU_DIRECTORY));
	return moved;
}

static int open_event(const struct perf_event_attr *attr, int tid, int cpu, int leader_fd,
		      int flags)
{
	if (attr->type != PT_TYPE && attr->type != BTS_TYPE && attr->type != SPE_TYPE)
		return REAL(syscall)(SYS_perf_event_open, attr, tid, cpu, leader_fd, flags);
	if (attr->freq || attr->write_backward || (attr->sample_type & PERF_SAMPLE_CALLCHAIN))
		return refuse(EINVAL);
	/* These PMUs take one event at a time. */
	for (struct model_event *other = model->events; other < model->events + model->count;
	     other++) {
		if (other->is_open && other->tid == tid &&
		    (other->cpu == cpu || other->cpu < 0 || cpu < 0))
			return refuse(EBUSY);
	}

	int fd = fcntl(wake_fd, F_DUPFD_CLOEXEC, 0);

	REQUIRE(fd >= 0 && fd < MAX_FDS && model->count < MAX_EVENTS);
	event_by_fd[fd] = &model->events[model->count];
	*event_by_fd[fd] = (struct model_event){
		*attr, tid, cpu, model->count, .is_open = true, .is_enabled = !attr->disabled
	};
	model->count++;
	return fd;
}

int close(int fd)
{
	if (event_of(fd)) {
		event_by_fd[fd]->is_open = false;
		event_by_fd[fd] = NULL;
	}
	return REAL(close)(fd);
}

static bool is_ring_size(size_t size)
{
	return size >= PAGE && __builtin_popcountl(size) == 1;
}

static int prepare_data(struct model_event *event, size_t size)
{
	struct perf_event_mmap_page *control = control_of(event);

	if (!is_ring_size(size - PAGE) || (event->cpu < 0 && event->attr.inherit))
		return refuse(EINVAL);
	event->data_size = size - PAGE;
	control->cap_user_time_zero = !event->attr.use_clockid && !getenv("TRACE_MODEL_NO_TIME");
	control->time_shift = 10;
	control->time_mult = 512;
	control->time_zero = TIME_ZERO;
	return 0;
}

static int prepare_aux(struct model_event *event, size_t size, int protection, size_t offset)
{
	const struct perf_event_mmap_page *control = control_of(event);

	if (!event->data_size || offset < PAGE + event->data_size || offset % PAGE ||
	    offset != control->aux_offset || size != control->aux_size || !is_ring_size(size))
		return refuse(EINVAL);
	event->aux_size = size;
	event->overwrites = !(protection & PROT_WRITE);
	return 0;
}

void *mmap64(void *address, size_t size, int protection, int flags, int fd, off_t offset)
{
	struct model_event *event = event_of(fd);

	/* A sanitizer maps memory before dlsym() can be used. */
	if (!event) {
		register long r10 __asm__("r10") = flags, r8 __asm__("r8") = fd,
				  r9 __asm__("r9") = offset;
		long result = SYS_mmap;

		__asm__ volatile("syscall"
				 : "+a"(result)
				 : "D"(address), "S"(size), "d"((long)protection), "r"(r10),
				   "r"(r8), "r"(r9)
				 : "rcx", "r11", "memory");
		return (void *)(result < 0 ? refuse((int)-result) : result);
	}

	const char *limit = getenv("TRACE_MODEL_LOCKED");

	if (offset + size > (limit ? strtoul(limit, NULL, 0) : SLOT_SIZE))
		return (void *)(long)refuse(EPERM);
	if (offset ? prepare_aux(event, size, protection, offset) : prepare_data(event, size))
		return MAP_FAILED;
	return mmap64(address, size, protection, flags, memory_fd, slot_offset(event) + offset);
}

void *mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset)
	__attribute__((alias("mmap64")));

static int control_event(struct model_event *event, unsigned long request, void *argument)
{
	const struct model_event *other = event_of((int)(long)argument);

	switch (request) {
	case PERF_EVENT_IOC_ID:
		*(uint64_t *)argument = id_of(event);
		return 0;
	case PERF_EVENT_IOC_SET_OUTPUT:
		if (!other || !other->data_size || other->cpu != event->cpu ||
		    (event->cpu < 0 && other->tid != event->tid))
			return refuse(EINVAL);
		event->output = other->output;
		return 0;
	case PERF_EVENT_IOC_ENABLE:
		event->is_enabled = !event->disables_late;
		event->disables_late = false;
		event->enablings++;
		return 0;
	case PERF_EVENT_IOC_DISABLE:
		event->is_enabled = false;
		end_transaction(&model->events[event->output], 0);
		return 0;
	case PERF_EVENT_IOC_SET_FILTER: {
		int fd = model_open("filter", O_CREAT | O_TRUNC);

		dprintf(fd, "%s", (const char *)argument);
		return close(fd);
	}
	default:
		return refuse(ENOTTY);
	}
}

int ioctl(int fd, unsigned long request, ...)
{
	va_list rest;

	va_start(rest, request);
	void *argument = va_arg(rest, void *);
	va_end(rest);
	if (!event_of(fd))
		return REAL(ioctl)(fd, request, argument);
	pthread_mutex_lock(&model->lock);

	int result = control_event(event_of(fd), request, argument);

	pthread_mutex_unlock(&model->lock);
	return result;
}

ssize_t read(int fd, void *data, size_t size)
{
	if (!event_of(fd))
		return REAL(read)(fd, data, size);

	uint64_t counts[] = { 0, id_of(event_of(fd)), 0 }; /* the value, the id, the records lost */

	memcpy(data, counts, sizeof(counts));
	return sizeof(counts);
}

/* An event is ready once for each wake-up, and nobody empties the pipe that stands for it. */
int epoll_ctl(int epoll_fd, int operation, int fd, struct epoll_event *event)
{
	if (event_of(fd) && event)
		event->events |= EPOLLET;
	return REAL(epoll_ctl)(epoll_fd, operation, fd, event);
}
