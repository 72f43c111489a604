#include "events/modifiers.h"

#define KNOWN_MODIFIERS "ukhIGHpPSDe"
#define MAX_PRECISION 3

bool modifiers_are_valid(struct slice letters)
{
	for (size_t i = 0; i < letters.size; i++) {
		if (!strchr(KNOWN_MODIFIERS, letters.data[i]))
			return false;
	}
	return letters.size > 0;
}

/* Naming any mode excludes those that are not named. */
static void allow_mode(char letter, struct event_spec *spec)
{
	struct perf_event_attr *attr = &spec->attr;

	if (!spec->modes_given)
		attr->exclude_user = attr->exclude_kernel = attr->exclude_hv = 1;
	spec->modes_given = true;
	attr->exclude_user &= letter != 'u';
	attr->exclude_kernel &= letter != 'k';
	attr->exclude_hv &= letter != 'h';
}

static void allow_machine(char letter, struct event_spec *spec)
{
	struct perf_event_attr *attr = &spec->attr;

	if (!spec->guest_given)
		attr->exclude_guest = attr->exclude_host = 1;
	spec->guest_given = true;
	attr->exclude_guest &= letter != 'G';
	attr->exclude_host &= letter != 'H';
}

struct error *modifiers_apply(struct slice letters, bool is_leader, struct event_spec *spec)
{
	struct perf_event_attr *attr = &spec->attr;

	for (size_t i = 0; i < letters.size; i++) {
		switch (letters.data[i]) {
		case 'u':
		case 'k':
		case 'h':
			allow_mode(letters.data[i], spec);
			break;
		case 'G':
		case 'H':
			allow_machine(letters.data[i], spec);
			break;
		case 'I':
			attr->exclude_idle = 1;
			break;
		case 'p':
			if (attr->precise_ip == MAX_PRECISION)
				return error_usage("there is no precision above ppp");
			attr->precise_ip++;
			break;
		case 'P':
			spec->most_precise = true;
			attr->precise_ip = MAX_PRECISION;
			break;
		case 'S':
			spec->reads_group = true;
			break;
		case 'D': /* the kernel takes these two from leaders only */
			attr->pinned = is_leader;
			break;
		case 'e':
			attr->exclusive = is_leader;
			break;
		default:
			return error_usage("'%c' is not a modifier; they are " KNOWN_MODIFIERS,
					   letters.data[i]);
		}
	}
	return NULL;
}
