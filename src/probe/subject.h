/* A binary or kernel to be probed, with its cache. The cache is asked first, and only then DWARF.
 */
#pragma once

#include "base/file.h"
#include "probe/cache.h"
#include "probe/finder.h"

/* Zero it and set the first two members. It must not move once it is open. */
struct probe_subject {
	struct probe_target target;
	struct finder_options options;

	struct path path;
	struct probe_finder *finder;
	struct build_id id;
	probe_cache cache;
	bool is_in_use;
};

/* The target's path may be relative. One that is open already is opened anew. */
MUST_USE struct error *probe_subject_open(struct probe_subject *subject);
void probe_subject_close(struct probe_subject *subject);

/* What the store calls it. */
const char *probe_subject_origin(const struct probe_subject *subject);

/*
 * Appends the definitions. If `entries` is not NULL, it gets an entry for them too. If the running
 * kernel is first asked for a loaded module's function, the subject becomes that module.
 */
MUST_USE struct error *probe_subject_resolve(struct probe_subject *subject,
					     const char *specification,
					     probe_definitions *definitions, probe_cache *entries);
/* Adds the entries to the store, for this build and at the binary's present path. */
MUST_USE struct error *probe_subject_store(struct probe_subject *subject, probe_cache *entries);
/* For a reference that is not the kernel's: the path of a binary in the store that defines it, or
 * "". */
MUST_USE struct error *probe_find_owner(const char *store, const char *reference,
					struct path *path);
