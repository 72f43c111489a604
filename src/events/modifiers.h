/* The letters after an event's or a group's colon, as in "cycles:upp". */
#pragma once

#include "events/event_spec.h"

/* Whether the text could be nothing but modifiers. */
bool modifiers_are_valid(struct slice letters);
/* A group's modifiers add to those of its members. */
MUST_USE struct error *modifiers_apply(struct slice letters, bool is_leader,
				       struct event_spec *spec);
