#include "base/suggest.h"

#include <ctype.h>
#include <stdio.h>

/* Edits that turn `a` into `b`; swapping two neighbours is one edit, and case is free. */
static size_t edit_distance(struct slice a, struct slice b)
{
	size_t rows[3][SUGGESTION_MAX + 1] = { 0 };

	for (size_t j = 0; j <= b.size; j++)
		rows[0][j] = j;
	for (size_t i = 1; i <= a.size; i++) {
		size_t *row = rows[i % 3];
		const size_t *above = rows[(i + 2) % 3];
		const size_t *two_above = rows[(i + 1) % 3];

		row[0] = i;
		for (size_t j = 1; j <= b.size; j++) {
			bool differ =
				tolower((uint8_t)a.data[i - 1]) != tolower((uint8_t)b.data[j - 1]);

			row[j] = MIN(above[j - 1] + differ, MIN(above[j], row[j - 1]) + 1);
			if (i > 1 && j > 1 && a.data[i - 1] == b.data[j - 2] &&
			    a.data[i - 2] == b.data[j - 1])
				row[j] = MIN(row[j], two_above[j - 2] + 1);
		}
	}
	return rows[a.size % 3][b.size];
}

void suggestion_offer(struct suggestion *suggestion, const char *candidate)
{
	struct slice typed = suggestion->typed;
	struct slice offered = slice_of(candidate);

	if (typed.size > SUGGESTION_MAX || offered.size > SUGGESTION_MAX)
		return;

	size_t distance = edit_distance(typed, offered);
	size_t limit = 1 + typed.size / 5;

	if (typed.size >= 4 && strncmp(typed.data, candidate, typed.size) == 0)
		distance = MIN(distance, limit); /* an abbreviation */
	if (distance > limit || (suggestion->text[0] && distance >= suggestion->distance))
		return;
	suggestion->distance = distance;
	snprintf(suggestion->text, sizeof(suggestion->text), "; did you mean '%s'?", candidate);
}
