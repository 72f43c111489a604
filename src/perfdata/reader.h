/* A stored recording as a source: a file, a pipe, or the directory of `perf record --threads`. */
#pragma once

#include "stream/source.h"

/* "-" is standard input. Errors do not name the path. */
MUST_USE struct error *perfdata_open(const char *path, struct source **source);
