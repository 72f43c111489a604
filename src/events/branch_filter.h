#pragma once

#include "base/error.h"

#include <stdint.h>

/* Turns perf's list of branch kinds, such as "any_call,u", into a branch_sample_type. */
MUST_USE struct error *branch_filter_parse(const char *text, uint64_t *type);
