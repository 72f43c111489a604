/* Opens a file or the running kernel for look-ups by name or address, with no recording. */
#pragma once

#include "base/file.h"
#include "symbols/binary.h"

/* Zero it and set `search`. It must not move once it is open. */
struct lookup {
	struct search_paths search;
	struct binary *binary;
	uint64_t shift; /* from an address in `binary` to the running kernel's; 0 for a file */
};

/* Without a `path`, it opens the kernel. Fails, and says why, if there would be no symbols. */
MUST_USE struct error *lookup_open(struct lookup *lookup, const char *path);
void lookup_close(struct lookup *lookup);

/* Appends what has this name, or else the static variables of functions, which gcc calls NAME.1. */
MUST_USE struct error *lookup_by_name(struct lookup *lookup, const char *name,
				      symbol_matches *matches);

/* Without CONFIG_KALLSYMS_ALL, a kernel lists only its functions. */
MUST_USE struct error *lookup_lacks_variables(struct lookup *lookup, bool *lacks);
#define NO_KERNEL_VARIABLES \
	"this kernel lists no variables in /proc/kallsyms (it lacks CONFIG_KALLSYMS_ALL); give " \
	"its image with --vmlinux"
