/* The event "mem:WHAT[/LENGTH][:ACCESS][:MODIFIERS]", where WHAT is an address or a name. */
#pragma once

#include "events/event_spec.h"

#define BREAKPOINT_PREFIX "mem:"

/* `text` follows the prefix. Gives what is left for the caller to apply; either may be empty. */
MUST_USE struct error *breakpoint_parse(struct slice text, struct event_spec *spec,
					struct slice *terms, struct slice *modifiers);

/* Sets the address, fills in what the user left out, and checks that the CPU can watch it. */
MUST_USE struct error *breakpoint_aim(struct perf_event_attr *attr, uint64_t address, bool is_code);
