/*
 * What all of libkymo has in common.
 *
 * Errors. A function that can fail returns an error, which the caller destroys, or NULL for
 * success. Results come through the last parameter, and are NULL after a failure. The library never
 * prints, exits or handles a signal.
 *
 * Options. NULL, like a member that is zero, gives the default. Zero the whole struct and set
 * `size` to its sizeof. A later library then knows which members you lack, and an earlier one
 * refuses those that you use and it lacks. What you pass is copied, and need not outlive the call.
 *
 * Results. They belong to the object that gave them, and each function says for how long. Later
 * versions may add members to their ends, and values to any enum.
 *
 * Threads. An object may be used by any thread, but by one at a time; the only exception is
 * kymo_samples_stop(). Different objects share nothing. None may be used in a child after fork().
 */
#ifndef KYMO_COMMON_H
#define KYMO_COMMON_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define KYMO_API __attribute__((visibility("default")))
#define KYMO_MAY_FAIL KYMO_API __attribute__((warn_unused_result))

#ifdef __cplusplus
extern "C" {
#endif

/* Of the library that is running, such as "0.1.0". */
KYMO_API const char *kymo_version(void);

struct kymo_error;

enum kymo_cause {
	KYMO_FAILED, /* the request was sound, but could not be carried out */
	KYMO_BAD_REQUEST, /* such as a mistyped event */
	KYMO_NO_MEMORY
};

/* One line for people, with the cure if there is one. It lasts as long as the error. */
KYMO_API const char *kymo_error_message(const struct kymo_error *error);
KYMO_API enum kymo_cause kymo_error_cause(const struct kymo_error *error);
/* The system's error number, or 0 if the system did not refuse anything. */
KYMO_API int kymo_error_errno(const struct kymo_error *error);
/* Accepts NULL, as does every function that closes an object. */
KYMO_API void kymo_error_destroy(struct kymo_error *error);

/* What to count or sample. It goes with an id. */
enum kymo_scope {
	KYMO_THREAD, /* one thread alone; 0 is the caller */
	KYMO_PROCESS, /* a process, with its future threads and children; 0 is the caller's */
	KYMO_SYSTEM /* everything, on every CPU; the id must be 0 */
};

/*
 * Is told, in a line for people, of each thing that had to be given up, such as kernel mode. It is
 * called only from within the function that was given it.
 */
typedef void kymo_notice_fn(void *context, const char *text);

#ifdef __cplusplus
}
#endif

#endif
