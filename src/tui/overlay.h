/*
 * What is drawn over a view: a prompt, or the help. Neither waits, so the view goes on changing
 * underneath. Offer each key to the overlay first, and draw it last.
 */
#pragma once

#include "tui/screen.h"

#define PROMPT_SIZE 128

/* A table ends with a zeroed entry. */
struct key_help {
	const char *keys;
	const char *action;
};

/* Zero it and set `help`. */
struct overlay {
	const struct key_help *help;
	bool shows_help;
	const char *question; /* NULL unless the prompt is open */
	char answer[PROMPT_SIZE];
};

enum overlay_outcome {
	OVERLAY_PASSED, /* the key is the view's */
	OVERLAY_TOOK,
	OVERLAY_ANSWERED, /* see `answer` */
};

/* Opens the prompt on the last line. Enter answers, and Esc cancels. */
void overlay_ask(struct overlay *overlay, const char *question);
/* Takes whatever screen_wait() returned. '?' opens the help, and any key closes it. */
enum overlay_outcome overlay_key(struct overlay *overlay, int key);
void overlay_draw(const struct overlay *overlay, struct screen *screen);
