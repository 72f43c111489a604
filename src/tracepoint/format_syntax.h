/*
 * libtraceevent expects the formats that kernels write, and can crash on others. So it is shown
 * only those that keep to this grammar and name no field that they lack:
 *
 *     format  = "name: " word  "ID: " number  "format:"  { field }  "print fmt: " print
 *     field   = "field:" declaration ";" "offset:" number ";" "size:" number ";" [ "signed:" ... ]
 *     print   = string { "," expression }
 *
 * Expressions are C's, over constants, REC->FIELD and the helpers that the library knows.
 */
#pragma once

#include "base/text.h"

/* No field starts beyond this, or is longer. */
#define FORMAT_FIELD_LIMIT (64 * KIB)

struct format_verdict {
	size_t fields_size; /* of the text before "print fmt:"; 0 if that part is unsound */
	bool can_print; /* the rest is sound too */
	uint64_t widths; /* a bit for each argument that is the width of a "%*s" or the like */
};

struct format_verdict format_check(struct slice text);
