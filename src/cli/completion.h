/* Completes command lines from the same tables as --help. The shell's part only passes them on. */
#pragma once

#include "cli/options.h"

/*
 * `line` is what stands before the cursor. Appends, a line each, the words that its last one may
 * become. Where that is a file, or cannot be told, it appends none.
 */
MUST_USE struct error *complete_line(struct command_list commands, const char *line,
				     struct buffer *out);
