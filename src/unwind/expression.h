/* DWARF expressions, as far as call frame information uses them: PLT stubs, signal frames and
 * realigned stacks. */
#pragma once

#include "unwind/stack_view.h"

#include <elfutils/libdw.h>

struct expression {
	const Dwarf_Op *operations;
	size_t count;
};

/* False if it needs what the copy lacks, or an operation that we do not have. */
bool expression_evaluate(struct expression expression, const struct registers *registers,
			 struct stack_copy *stack, uint64_t frame_address, uint64_t *result);
