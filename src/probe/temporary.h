/* Probes for one run. They go in a group named after our process, so runs cannot clash. */
#pragma once

#include "events/event_spec.h"
#include "probe/definition.h"

/*
 * Adds the probes, after removing those of runs that were killed, and appends an event for each
 * under its usual name. The definitions are renamed, and are to be given to the next function.
 */
MUST_USE struct error *temporary_probes_add(probe_definitions *definitions,
					    event_spec_list *events);
/* Their events must have been closed. */
MUST_USE struct error *temporary_probes_remove(const probe_definitions *definitions);
