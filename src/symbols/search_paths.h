/* Where binaries and their debug information are looked for. */
#pragma once

#include <stdbool.h>

#define DEFAULT_DEBUG_DIRECTORY "/usr/lib/debug"

/* Zeroed, it describes this machine. The strings must outlive whatever is given the struct. */
struct search_paths {
	const char *debug_directory; /* instead of DEFAULT_DEBUG_DIRECTORY */
	bool other_kernel; /* addresses come from a kernel release other than the running one */
};
