#include "tracepoint/print_guard.h"

#include "base/text.h"

#include <stdlib.h>

struct printed {
	struct tep_event *format;
	struct bytes data;
};

static bool read_field(const struct printed *printed, const struct tep_format_field *field,
		       uint64_t *value)
{
	if (field)
		*value = tep_read_number(printed->format->tep, printed->data.data + field->offset,
					 field->size);
	return field;
}

static bool calculate(const char *operation, uint64_t left, uint64_t right, uint64_t *value)
{
	struct slice name = slice_of(operation);

	if (slice_equals(name, "+"))
		*value = left + right;
	else if (slice_equals(name, "-"))
		*value = left - right;
	else if (slice_equals(name, "*"))
		*value = left * right;
	else if (slice_equals(name, "/") && right)
		*value = left / right;
	else if (slice_equals(name, "<<") && right < 64)
		*value = left << right;
	else if (slice_equals(name, "&"))
		*value = left & right;
	else if (slice_equals(name, "<"))
		*value = left < right;
	else if (slice_equals(name, ">"))
		*value = left > right;
	else
		return false;
	return true;
}

static bool evaluate(const struct printed *printed, const struct tep_print_arg *arg,
		     uint64_t *value)
{
	uint64_t left;
	uint64_t right;

	switch (arg ? arg->type : TEP_PRINT_NULL) {
	case TEP_PRINT_ATOM:
		*value = strtoull(arg->atom.atom, NULL, 0);
		return true;
	case TEP_PRINT_FIELD:
		return read_field(printed, arg->field.field, value);
	case TEP_PRINT_DYNAMIC_ARRAY_LEN:
		if (!read_field(printed, arg->dynarray.field, value))
			return false;
		*value >>= 16;
		return true;
	case TEP_PRINT_OP:
		if (!evaluate(printed, arg->op.left, &left))
			return false;
		if (strcmp(arg->op.op, "?") == 0)
			return evaluate(printed,
					left ? arg->op.right->op.left : arg->op.right->op.right,
					value);
		return evaluate(printed, arg->op.right, &right) &&
		       calculate(arg->op.op, left, right, value);
	default:
		return false;
	}
}

static bool is_safe(const struct printed *printed, const struct tep_print_arg *arg);

static bool is_small(const struct printed *printed, const struct tep_print_arg *arg)
{
	uint64_t value;

	return is_safe(printed, arg) && evaluate(printed, arg, &value) &&
	       value <= PRINT_COUNT_LIMIT;
}

/* The branch that is not taken does no harm, as in "count ? sum / count : 0". */
static bool choice_is_safe(const struct printed *printed, const struct tep_print_arg_op *choice)
{
	const struct tep_print_arg *branches = choice->right;
	uint64_t condition;

	if (!branches || branches->type != TEP_PRINT_OP || !is_safe(printed, choice->left))
		return false;

	bool first = is_safe(printed, branches->op.left);
	bool second = is_safe(printed, branches->op.right);

	return (first && second) ||
	       (evaluate(printed, choice->left, &condition) && (condition ? first : second));
}

static bool operation_is_safe(const struct printed *printed, const struct tep_print_arg_op *op)
{
	uint64_t divisor;

	if (op->op[0] == '?')
		return choice_is_safe(printed, op);
	if (op->op[0] == '[')
		return is_safe(printed, op->left) && is_small(printed, op->right);
	if (!is_safe(printed, op->left) || !is_safe(printed, op->right))
		return false;
	if (op->op[0] == '/' || op->op[0] == '%')
		return evaluate(printed, op->right, &divisor) && divisor;
	return true;
}

/* For an empty mask, or one outside the data, the library asks for gigabytes. */
static bool has_cpu_mask(const struct printed *printed, const char *name)
{
	const struct tep_format_field *field = tep_find_any_field(printed->format, name);
	uint64_t place;

	if (!read_field(printed, field, &place))
		return false;

	uint64_t size = place >> 16;
	uint64_t base = field->flags & TEP_FIELD_IS_RELATIVE ? field->offset + field->size : 0;

	return size && base + (uint16_t)place + size <= printed->data.size;
}

static bool is_array(const struct tep_print_arg *arg)
{
	return arg && (arg->type == TEP_PRINT_DYNAMIC_ARRAY ||
		       (arg->type == TEP_PRINT_FIELD && arg->field.field));
}

static bool is_safe(const struct printed *printed, const struct tep_print_arg *arg)
{
	if (!arg)
		return false;
	switch (arg->type) {
	case TEP_PRINT_OP:
		return operation_is_safe(printed, &arg->op);
	case TEP_PRINT_TYPE:
		return is_safe(printed, arg->typecast.item);
	case TEP_PRINT_FLAGS:
		return is_safe(printed, arg->flags.field);
	case TEP_PRINT_SYMBOL:
		return is_safe(printed, arg->symbol.field);
	case TEP_PRINT_DYNAMIC_ARRAY_LEN: /* for a relative one, 1.7 follows a null pointer */
		return arg->dynarray.field && !(arg->dynarray.field->flags & TEP_FIELD_IS_RELATIVE);
	case TEP_PRINT_CPUMASK:
		return has_cpu_mask(printed, arg->bitmask.bitmask);
	case TEP_PRINT_HEX:
	case TEP_PRINT_HEX_STR:
		return is_array(arg->hex.field) && is_small(printed, arg->hex.size);
	case TEP_PRINT_INT_ARRAY:
		return is_array(arg->int_array.field) && is_small(printed, arg->int_array.count) &&
		       is_small(printed, arg->int_array.el_size);
	default:
		return true;
	}
}

bool print_is_safe(struct tep_event *format, uint64_t widths, struct bytes data)
{
	struct printed printed = { format, data };

	for (const struct tep_print_arg *arg = format->print_fmt.args; arg;
	     arg = arg->next, widths >>= 1) {
		if (!is_safe(&printed, arg) || ((widths & 1) && !is_small(&printed, arg)))
			return false;
	}
	return true;
}
