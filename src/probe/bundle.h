/*
 * The file of `probe --output`, which takes cache entries to another machine:
 *
 *     kymo-probes 1
 *     build-id 6d229d2dce41...
 *     binary /opt/app              or "module NAME", or "kernel"
 *     #work n                      and so on, as in the cache
 */
#pragma once

#include "probe/subject.h"

/* A zeroed one is empty. */
struct probe_bundle {
	struct build_id id;
	struct path path; /* both are empty for the kernel */
	struct path module;
	probe_cache entries;
};

void probe_bundle_deinit(struct probe_bundle *bundle);
MUST_USE struct error *probe_bundle_read(const char *file, struct probe_bundle *bundle);
MUST_USE struct error *probe_bundle_format(const struct probe_subject *subject,
					   const probe_cache *entries, struct buffer *out);
