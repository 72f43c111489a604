#include "events/breakpoint.h"

#include "base/cleanup.h"

#include <ctype.h>
#include <inttypes.h>
#include <linux/hw_breakpoint.h>

#if defined(__x86_64__) || defined(__i386__)
#define IS_X86 true
#else
#define IS_X86 false
#endif

#define DEFAULT_LENGTH 4
#define INSTRUCTION_LENGTH (IS_X86 ? sizeof(long) : 4)

struct error *breakpoint_aim(struct perf_event_attr *attr, uint64_t address, bool is_code)
{
	attr->bp_addr = address;
	attr->bp_type = attr->bp_type ?: is_code ? HW_BREAKPOINT_X : HW_BREAKPOINT_RW;
	if (attr->bp_type == HW_BREAKPOINT_X) {
		attr->bp_len = INSTRUCTION_LENGTH;
		return NULL;
	}
	attr->bp_len = attr->bp_len ?: DEFAULT_LENGTH;
	if (IS_X86 && address % attr->bp_len)
		return error_usage("the CPU watches %" PRIu64
				   " bytes only at a multiple of that, and the address is %#" PRIx64
				   "; give a smaller /LENGTH",
				   (uint64_t)attr->bp_len, address);
	return NULL;
}

static struct slice take_while(struct slice *text, size_t size)
{
	struct slice taken = { text->data, size };

	*text = slice_from(*text, size);
	return taken;
}

/* A C++ name has colons of its own, but in pairs. */
static struct slice take_subject(struct slice *text)
{
	size_t size = 0;

	for (; size < text->size && text->data[size] != '/'; size++) {
		if (text->data[size] != ':')
			continue;
		if (size + 1 == text->size || text->data[size + 1] != ':')
			break;
		size++;
	}
	return take_while(text, size);
}

static struct error *take_length(struct slice *text, struct perf_event_attr *attr)
{
	uint64_t length;
	size_t size = 0;

	if (text->size < 2 || text->data[0] != '/' || !isdigit((uint8_t)text->data[1]))
		return NULL;
	slice_eat(text, "/");
	while (size < text->size && isalnum((uint8_t)text->data[size]))
		size++;
	if (!parse_number(take_while(text, size), &length) || __builtin_popcountll(length) != 1)
		return error_usage("the length must be 1, 2, 4 or 8");
	attr->bp_len = length;
	return NULL;
}

static struct error *take_access(struct slice *text, struct perf_event_attr *attr)
{
	for (slice_eat(text, ":");;) {
		if (slice_eat(text, "r"))
			attr->bp_type |= HW_BREAKPOINT_R;
		else if (slice_eat(text, "w"))
			attr->bp_type |= HW_BREAKPOINT_W;
		else if (slice_eat(text, "x"))
			attr->bp_type |= HW_BREAKPOINT_X;
		else
			break;
	}
	slice_eat(text, ":");
	if ((attr->bp_type & HW_BREAKPOINT_X) && attr->bp_type != HW_BREAKPOINT_X)
		return error_usage("x goes with neither r nor w");
	if (IS_X86 && attr->bp_type == HW_BREAKPOINT_R)
		return error_usage(
			"an x86 CPU cannot watch reads alone; use :rw, and count :w beside it");
	return NULL;
}

struct error *breakpoint_parse(struct slice text, struct event_spec *spec, struct slice *terms,
			       struct slice *modifiers)
{
	struct slice subject = take_subject(&text);
	uint64_t address;

	spec->attr.type = PERF_TYPE_BREAKPOINT;
	TRY(take_length(&text, &spec->attr));
	TRY(take_access(&text, &spec->attr));
	*terms = (struct slice){ 0 };
	if (slice_eat(&text, "/") && (!slice_next(&text, '/', terms) || !text.data))
		return error_usage("it must look like mem:NAME[/LENGTH][:rwx][/TERMS/]");
	*modifiers = text;
	if (subject.size && !isdigit((uint8_t)subject.data[0])) {
		TRY_ALLOC(spec->variable = strndup(subject.data, subject.size));
		return NULL;
	}
	if (!parse_number(subject, &address))
		return error_usage("'%.*s' is neither a name nor an address", SLICE_ARGS(subject));
	return breakpoint_aim(&spec->attr, address, false);
}
