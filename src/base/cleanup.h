/*
 * Scope guards. A guarded variable is released on every path out of its block, so functions need no
 * `goto` chains. TAKE() marks the point where ownership moves elsewhere.
 */
#pragma once

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Calls `release(&variable)`: for init/deinit types that live on the stack. */
#define AUTO(release) __attribute__((cleanup(release)))
/* For a pointer from malloc(), or a VEC. */
#define AUTO_FREE AUTO(free_guarded)
#define AUTO_CLOSE AUTO(close_guarded)

/* Lets `OWNED(type) *name` declare a guarded pointer to a create/destroy type. */
#define DEFINE_OWNED(type) \
	static inline void type##_destroy_guarded(struct type **object) \
	{ \
		type##_destroy(*object); \
	} \
	struct type
#define OWNED(type) AUTO(type##_destroy_guarded) struct type

#define TAKE(pointer) \
	({ \
		typeof(pointer) taken_ = (pointer); \
		(pointer) = NULL; \
		taken_; \
	})

/* Holds `mutex` until the end of the block. */
#define LOCK_SCOPE(mutex) \
	AUTO(unlock_guarded) \
	__attribute__((unused)) pthread_mutex_t *scope_lock_ = lock_mutex(mutex)

static inline void free_guarded(void *variable)
{
	void *pointer;

	memcpy(&pointer, variable, sizeof(pointer));
	free(pointer);
}

static inline int take_fd(int *fd)
{
	int taken = *fd;

	*fd = -1;
	return taken;
}

static inline void close_guarded(int *fd)
{
	if (*fd >= 0)
		close(take_fd(fd));
}

static inline pthread_mutex_t *lock_mutex(pthread_mutex_t *mutex)
{
	pthread_mutex_lock(mutex);
	return mutex;
}

static inline void unlock_guarded(pthread_mutex_t **mutex)
{
	pthread_mutex_unlock(*mutex);
}
