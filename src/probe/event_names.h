/* Gives the sites of one specification their groups and events, as perf names them. */
#pragma once

#include "base/intern.h"
#include "probe/sites.h"

/* A zeroed one has given no names yet. */
struct event_namer {
	struct interner names; /* that were wanted or given */
	u32_vec clashes; /* for each name */
	struct interner events; /* a function, with the fields of its event */
	u32_vec given; /* for each event: its name */
};

void event_namer_deinit(struct event_namer *namer);

/*
 * Sites of one function share an event if their arguments have the same names and types, which
 * the kernel insists on. Others get _1, _2 and so on. `definition` has its arguments already.
 */
MUST_USE struct error *event_namer_name(struct event_namer *namer, const struct site_search *search,
					const struct site *site,
					struct probe_definition *definition);

/* The same for the sites of markers, which are named already. */
MUST_USE struct error *event_names_separate(probe_definitions *markers);
