/*
 * Runs a full-screen view of a live analysis. The analysis has a thread of its own, and the
 * terminal is never read or written under the lock between the two, so a slow or stopped terminal
 * holds up nothing.
 *
 *     analysis   gather ........ |update| gather ........ |update| gather ...
 *     terminal   wait ... |key|draw| show, wait ...              |draw| show, wait ...
 *
 * It sees to the keys that all such views have: help, pause and quit.
 */
#pragma once

#include "stream/ledger.h"
#include "tui/overlay.h"
#include "tui/table_view.h"

/* The end of a view's table of keys. */
/* clang-format off */
#define LIVE_SCREEN_HELP \
	{ "Up, Down, j, k", "move; also PgUp, PgDn, Home and End" }, \
	{ "Space, f", "pause, or go on" }, \
	{ "q, Ctrl-C", "quit" }, \
	{ 0 }
/* clang-format on */

/* Zero it and set the first group, and `overlay.help`. All but `gather` are called locked. */
struct live_screen {
	/* Waits for records. It must not touch what the others use. */
	struct error *(*gather)(struct live_screen *live);
	/* Sets `has_changed` if there is something new to draw, and `is_over` at the end. */
	struct error *(*update)(struct live_screen *live);
	struct error *(*draw)(struct live_screen *live, struct screen *screen);
	/* Gets the other keys. */
	struct error *(*press)(struct live_screen *live, int key);
	/* Gets what was typed at the overlay's prompt. NULL if the view asks nothing. */
	struct error *(*answer)(struct live_screen *live, const char *text);
	const struct ledger *ledger;
	int stop_fd; /* an eventfd that ends the source */

	struct overlay overlay;
	struct table_view position;
	struct buffer losses;
	bool is_paused;
	bool has_changed;
	bool is_over;
};

/* Returns when the source has ended, and its last records have been through `update`. */
MUST_USE struct error *live_screen_run(struct live_screen *live);
/* For `draw`: adds the losses, and the mark of a pause, to the captions. */
MUST_USE struct error *live_screen_draw_table(struct live_screen *live, struct screen *screen,
					      const struct table *table,
					      struct table_captions captions);
