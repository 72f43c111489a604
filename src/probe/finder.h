/*
 * Turns probes in perf's syntax into definitions for the kernel, through a binary's DWARF, its
 * symbol table or its SDT notes. It touches neither the cache nor tracefs, and needs no privileges.
 */
#pragma once

#include "abi/build_id.h"
#include "base/cleanup.h"
#include "base/notice.h"
#include "probe/definition.h"
#include "symbols/search_paths.h"

#define DEFAULT_MAX_PROBES 128

/* What is probed: a program or library, a module, or with neither the kernel. */
struct probe_target {
	const char *path; /* a real, absolute one */
	const char *module; /* a name, or the path of its file */
	struct search_paths search; /* with the `vmlinux` that the user named, if any */
};

struct finder_options {
	size_t max_probes; /* sites for one specification; 0 for the default */
	bool skips_inlines;
	struct notice_sink notices;
	bool times_calls; /* see timed_sites.h */
};

struct probe_finder;

/* Opens nothing until it is asked. Both arguments must outlive it. */
MUST_USE struct error *probe_finder_create(const struct probe_target *target,
					   const struct finder_options *options,
					   struct probe_finder **finder);
void probe_finder_destroy(struct probe_finder *finder);

/* Of the binary, the module, the named vmlinux or else the running kernel. It opens no DWARF. */
MUST_USE struct error *probe_finder_build_id(struct probe_finder *finder, struct build_id *id);

/* Appends a definition for each site, with perf's names. The sites of one event share its name. */
MUST_USE struct error *probe_finder_resolve(struct probe_finder *finder, const char *specification,
					    probe_definitions *definitions);

/*
 * Takes the inlined copies out of definitions that `specification` once gave. It needs the symbols,
 * but no DWARF.
 */
MUST_USE struct error *probe_finder_drop_inlines(struct probe_finder *finder,
						 const char *specification,
						 probe_definitions *definitions);
/* The error for more places than `limit`; otherwise NULL. */
MUST_USE struct error *probe_check_count(const struct finder_options *options, size_t count,
					 size_t limit);

/* Appends where a definition is, as `perf probe -l` shows it: "work:3@src/app.c", or "work+12". */
MUST_USE struct error *probe_finder_describe(struct probe_finder *finder,
					     const struct probe_definition *definition,
					     struct buffer *out);

/* Checks the syntax, and appends the specification as perf spells it in its cache. */
MUST_USE struct error *probe_specification_normalise(const char *specification, struct buffer *out);
