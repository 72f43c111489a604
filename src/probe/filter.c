#include "probe/filter.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

#define LONGEST_FILTER 1024

struct evaluation {
	const char *at;
	const char *name;
	bool failed;
};

static bool any_of(struct evaluation *evaluation);

static bool eat(struct evaluation *evaluation, char mark)
{
	evaluation->at += strspn(evaluation->at, " ");
	if (*evaluation->at != mark)
		return false;
	evaluation->at += mark != '\0';
	return true;
}

static bool term(struct evaluation *evaluation)
{
	char glob[LONGEST_FILTER];

	if (eat(evaluation, '!'))
		return !term(evaluation);
	if (eat(evaluation, '(')) {
		bool value = any_of(evaluation);

		evaluation->failed |= !eat(evaluation, ')');
		return value;
	}

	size_t size = strcspn(evaluation->at, " &|()");

	snprintf(glob, sizeof(glob), "%.*s", (int)size, evaluation->at);
	evaluation->at += size;
	evaluation->failed |= !size;
	return fnmatch(glob, evaluation->name, 0) == 0;
}

static bool all_of(struct evaluation *evaluation)
{
	bool value = term(evaluation);

	while (eat(evaluation, '&'))
		value &= term(evaluation);
	return value;
}

static bool any_of(struct evaluation *evaluation)
{
	bool value = all_of(evaluation);

	while (eat(evaluation, '|'))
		value |= all_of(evaluation);
	return value;
}

struct error *filter_check(const char *filter)
{
	struct evaluation evaluation = { filter, "" };

	if (!filter)
		return NULL;
	if (strlen(filter) >= LONGEST_FILTER)
		return error_usage("a filter has at most %d characters", LONGEST_FILTER - 1);
	any_of(&evaluation);
	if (evaluation.failed || !eat(&evaluation, '\0'))
		return error_usage("'%s' is not a filter; join patterns with !, & and |, as in "
				   "'vfs_* & !*_at'",
				   filter);
	return NULL;
}

bool filter_accepts(const char *filter, const char *name)
{
	return !filter || any_of(&(struct evaluation){ filter, name });
}
