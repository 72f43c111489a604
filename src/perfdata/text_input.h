/* Tells text from a recording, for the commands that take either. */
#pragma once

#include "base/buffer.h"

/*
 * Reads the whole of a file, or of standard input for "-", if it starts like text. Otherwise `text`
 * stays empty and the input untouched, for input_open() to read or to refuse.
 */
MUST_USE struct error *input_read_if_text(const char *path, struct buffer *text);
