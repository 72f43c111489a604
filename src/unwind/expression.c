#include "unwind/expression.h"

#include <dwarf.h>

#define MAX_DEPTH 16

struct machine {
	const struct registers *registers;
	struct stack_copy *stack;
	uint64_t frame_address;
	uint64_t values[MAX_DEPTH];
	size_t depth;
};

static bool push(struct machine *machine, uint64_t value)
{
	if (machine->depth == MAX_DEPTH)
		return false;
	machine->values[machine->depth++] = value;
	return true;
}

static bool pop(struct machine *machine, uint64_t *value)
{
	if (!machine->depth)
		return false;
	*value = machine->values[--machine->depth];
	return true;
}

static bool push_register(struct machine *machine, uint64_t number, uint64_t offset)
{
	uint64_t value;

	return registers_get(machine->registers, number, &value) && push(machine, value + offset);
}

static bool apply_binary(struct machine *machine, unsigned atom)
{
	uint64_t a;
	uint64_t b;

	if (!pop(machine, &b) || !pop(machine, &a))
		return false;
	switch (atom) {
	case DW_OP_plus:
		return push(machine, a + b);
	case DW_OP_minus:
		return push(machine, a - b);
	case DW_OP_mul:
		return push(machine, a * b);
	case DW_OP_and:
		return push(machine, a & b);
	case DW_OP_or:
		return push(machine, a | b);
	case DW_OP_xor:
		return push(machine, a ^ b);
	case DW_OP_shl:
		return push(machine, b < 64 ? a << b : 0);
	case DW_OP_shr:
		return push(machine, b < 64 ? a >> b : 0);
	case DW_OP_eq:
		return push(machine, a == b);
	case DW_OP_ne:
		return push(machine, a != b);
	case DW_OP_ge:
		return push(machine, (int64_t)a >= (int64_t)b);
	case DW_OP_gt:
		return push(machine, (int64_t)a > (int64_t)b);
	case DW_OP_le:
		return push(machine, (int64_t)a <= (int64_t)b);
	case DW_OP_lt:
		return push(machine, (int64_t)a < (int64_t)b);
	case DW_OP_swap:
		return push(machine, b) && push(machine, a);
	case DW_OP_over:
		return push(machine, a) && push(machine, b) && push(machine, a);
	default:
		return false;
	}
}

static bool apply(struct machine *machine, const Dwarf_Op *operation)
{
	uint64_t value;

	switch (operation->atom) {
	case DW_OP_lit0 ... DW_OP_lit31:
		return push(machine, operation->atom - DW_OP_lit0);
	case DW_OP_const1u ... DW_OP_consts: /* libdw has extended their signs */
		return push(machine, operation->number);
	case DW_OP_breg0 ... DW_OP_breg31:
		return push_register(machine, operation->atom - DW_OP_breg0, operation->number);
	case DW_OP_bregx:
		return push_register(machine, operation->number, operation->number2);
	case DW_OP_regx:
		return push_register(machine, operation->number, 0);
	case DW_OP_call_frame_cfa:
		return push(machine, machine->frame_address);
	case DW_OP_plus_uconst:
		return pop(machine, &value) && push(machine, value + operation->number);
	case DW_OP_deref:
		return pop(machine, &value) && stack_copy_read(machine->stack, value, &value) &&
		       push(machine, value);
	case DW_OP_dup:
		return pop(machine, &value) && push(machine, value) && push(machine, value);
	case DW_OP_drop:
		return pop(machine, &value);
	case DW_OP_nop:
	case DW_OP_stack_value:
		return true;
	default:
		return apply_binary(machine, operation->atom);
	}
}

bool expression_evaluate(struct expression expression, const struct registers *registers,
			 struct stack_copy *stack, uint64_t frame_address, uint64_t *result)
{
	struct machine machine = { .registers = registers,
				   .stack = stack,
				   .frame_address = frame_address };

	for (size_t i = 0; i < expression.count; i++) {
		if (!apply(&machine, &expression.operations[i]))
			return false;
	}
	return pop(&machine, result);
}
