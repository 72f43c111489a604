/* Finds the valid name nearest to a mistyped one. */
#pragma once

#include "base/text.h"

#define SUGGESTION_MAX 64

/* Start with `{ .typed = NAME }`, offer every valid name, then append suggestion_text(). */
struct suggestion {
	struct slice typed;
	size_t distance;
	char text[SUGGESTION_MAX + 32];
};

void suggestion_offer(struct suggestion *suggestion, const char *candidate);

/* "; did you mean 'NAME'?", or "" if nothing was near. */
static inline const char *suggestion_text(const struct suggestion *suggestion)
{
	return suggestion->text;
}
