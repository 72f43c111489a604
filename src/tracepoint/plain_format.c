#include "tracepoint/plain_format.h"

#include "base/cleanup.h"
#include "base/text.h"

#include <ctype.h>

#define WIDEST 64

enum step_kind { STEP_END, STEP_SIGNED, STEP_UNSIGNED, STEP_HEX, STEP_STRING, STEP_DYNAMIC_STRING };

struct print_step {
	struct slice text; /* comes first */
	enum step_kind kind;
	size_t offset;
	size_t size;
	size_t width;
	char pad;
	bool is_long;
};

void plain_format_deinit(struct plain_format *format)
{
	vec_deinit(&format->steps);
}

/* `*rest` is just after the '%'. */
static bool parse_conversion(const char **rest, struct print_step *step)
{
	const char *at = *rest;

	step->pad = *at == '0' ? '0' : ' ';
	for (; isdigit((uint8_t)*at) && step->width <= WIDEST; at++)
		step->width = step->width * 10 + (size_t)(*at - '0');
	step->is_long = *at == 'l';
	at += step->is_long ? 1 + (at[1] == 'l') : 0;
	*rest = at + 1;
	step->kind = *at == 'd' ? STEP_SIGNED :
		     *at == 'u' ? STEP_UNSIGNED :
		     *at == 'x' ? STEP_HEX :
		     *at == 's' ? STEP_STRING :
				  STEP_END;
	if (step->kind == STEP_SIGNED || step->kind == STEP_STRING)
		return !step->width && (step->kind == STEP_SIGNED || !step->is_long);
	return step->kind != STEP_END && step->width <= WIDEST;
}

static const struct tep_format_field *find_field(const struct tep_event *event, const char *name)
{
	const struct tep_format_field *field =
		name ? tep_find_any_field((struct tep_event *)event, name) : NULL;

	return field && field->offset >= 0 && field->size > 0 &&
			       !(field->flags & TEP_FIELD_IS_RELATIVE) ?
		       field :
		       NULL;
}

static bool bind_string(const struct tep_event *event, const struct tep_print_arg *argument,
			struct print_step *step)
{
	bool is_dynamic = argument->type == TEP_PRINT_STRING;
	const struct tep_format_field *field =
		find_field(event, is_dynamic			    ? argument->string.string :
				  argument->type == TEP_PRINT_FIELD ? argument->field.name :
								      NULL);

	if (!field || !(field->flags & TEP_FIELD_IS_STRING) ||
	    is_dynamic != !!(field->flags & TEP_FIELD_IS_DYNAMIC))
		return false;
	step->kind = is_dynamic ? STEP_DYNAMIC_STRING : STEP_STRING;
	step->offset = (size_t)field->offset;
	step->size = (size_t)field->size;
	return !is_dynamic || step->size == sizeof(uint32_t);
}

/* A field, or an element of one at a constant index. */
static bool bind_number(const struct tep_event *event, const struct tep_print_arg *argument,
			struct print_step *step)
{
	uint64_t index = 0;

	if (argument->type == TEP_PRINT_TYPE && argument->typecast.item &&
	    strcmp(argument->typecast.type, "unsigned long") == 0)
		argument = argument->typecast.item;

	bool is_element = argument->type == TEP_PRINT_OP && strcmp(argument->op.op, "[") == 0;

	if (is_element) {
		const struct tep_print_arg *right = argument->op.right;

		if (!argument->op.left || !right || right->type != TEP_PRINT_ATOM ||
		    (right->atom.atom[0] == '0' && right->atom.atom[1]) ||
		    !parse_decimal(slice_of(right->atom.atom), &index))
			return false;
		argument = argument->op.left;
	}

	const struct tep_format_field *field =
		find_field(event, argument->type == TEP_PRINT_FIELD ? argument->field.name : NULL);

	if (!field || (field->flags & TEP_FIELD_IS_DYNAMIC) ||
	    is_element != !!(field->flags & TEP_FIELD_IS_ARRAY) ||
	    (is_element && index >= field->arraylen))
		return false;
	step->size = is_element ? field->elementsize : (size_t)field->size;
	step->offset = (size_t)field->offset + index * step->size;
	return step->size == 1 || step->size == 2 || step->size == 4 || step->size == 8;
}

struct error *plain_format_compile(const struct tep_event *event, struct plain_format *format)
{
	AUTO(plain_format_deinit) struct plain_format compiled = { 0 };
	const struct tep_print_arg *argument = event->print_fmt.args;
	const char *rest = event->print_fmt.format;

	if (!rest || strchr(rest, '\\'))
		return NULL;
	for (;; argument = argument->next) {
		struct print_step step = { .text = { rest, strcspn(rest, "%") } };

		rest += step.text.size;
		if (!*rest++) {
			TRY(vec_push(&compiled.steps, step));
			SWAP(*format, compiled);
			return NULL;
		}
		if (!argument || !parse_conversion(&rest, &step) ||
		    !(step.kind == STEP_STRING ? bind_string : bind_number)(event, argument, &step))
			return NULL;
		compiled.least_size = MAX(compiled.least_size, step.offset + step.size);
		TRY(vec_push(&compiled.steps, step));
	}
}

static void put_number(const struct print_step *step, const uint8_t *field, struct buffer *out)
{
	uint64_t value = step->size == 8 ? load_u64(field) :
			 step->size == 4 ? load_u32(field) :
			 step->size == 2 ? load_u16(field) :
					   *field;

	if (!step->is_long)
		value = step->kind == STEP_SIGNED ? (uint64_t)(int64_t)(int32_t)value :
						    (uint32_t)value;
	if (step->kind == STEP_SIGNED && (int64_t)value < 0) {
		buffer_putc(out, '-');
		value = -value;
	}
	if (step->kind == STEP_HEX)
		buffer_put_hex(out, value, step->width, step->pad);
	else
		buffer_put_decimal(out, value, step->width, step->pad);
}

static bool put_string(const struct print_step *step, struct bytes data, struct buffer *out)
{
	size_t offset = step->offset;
	size_t size = step->size;

	if (step->kind == STEP_DYNAMIC_STRING) {
		uint32_t place = load_u32(data.data + offset);

		offset = place & UINT16_MAX;
		size = place >> 16;
		if (offset + size > data.size || !memchr(data.data + offset, 0, size))
			return false;
	}
	buffer_put(out, data.data + offset, strnlen((const char *)data.data + offset, size));
	return true;
}

bool plain_format_print(const struct plain_format *format, struct bytes data, struct buffer *out)
{
	if (!format->steps.count || data.size < format->least_size)
		return false;
	vec_for_each(step, &format->steps) {
		buffer_put(out, step->text.data, step->text.size);
		if (step->kind >= STEP_STRING && !put_string(step, data, out))
			return false;
		if (step->kind != STEP_END && step->kind < STEP_STRING)
			put_number(step, data.data + step->offset, out);
	}
	return true;
}
