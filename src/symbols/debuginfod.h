/* Fetches files by build id from the servers in $DEBUGINFOD_URLS, into libdebuginfod's cache. */
#pragma once

#include "abi/build_id.h"
#include "base/file.h"

enum debuginfod_kind { DEBUGINFOD_EXECUTABLE, DEBUGINFOD_DEBUG_FILE };

/* Fails if the library is not installed. */
MUST_USE struct error *debuginfod_check(void);
/* Returns `path->text`, which is empty if no server has the file. */
const char *debuginfod_fetch(enum debuginfod_kind kind, const struct build_id *id,
			     struct path *path);
