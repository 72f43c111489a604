#include "probe/definition.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdio.h>

void probe_definitions_deinit(probe_definitions *definitions)
{
	vec_for_each(definition, definitions) {
		free(definition->path);
		free(definition->place);
		free(definition->arguments);
	}
	vec_deinit(definitions);
}

/* A `path` with NULL data stays NULL. */
static struct error *add(probe_definitions *definitions, struct probe_definition definition,
			 struct slice path, struct slice place, struct slice arguments)
{
	TRY(vec_reserve(definitions, 1));
	definition.path = path.data ? strndup(path.data, path.size) : NULL;
	definition.place = strndup(place.data, place.size);
	definition.arguments = strndup(arguments.data, arguments.size);
	definitions->items[definitions->count++] = definition;
	TRY_ALLOC((definition.path || !path.data) && definition.place && definition.arguments);
	return NULL;
}

struct error *probe_definitions_add(probe_definitions *definitions,
				    const struct probe_definition *definition)
{
	return add(definitions, *definition,
		   definition->path ? slice_of(definition->path) : (struct slice){ 0 },
		   slice_of(definition->place), slice_of(definition->arguments ?: ""));
}

static bool take_name(struct slice text, char name[PROBE_NAME_SIZE])
{
	for (size_t i = 0; i < text.size; i++) {
		if (!isalnum((uint8_t)text.data[i]) && text.data[i] != '_' && text.data[i] != '-')
			return false;
	}
	return text.size &&
	       (size_t)snprintf(name, PROBE_NAME_SIZE, "%.*s", SLICE_ARGS(text)) < PROBE_NAME_SIZE;
}

static bool has_control_character(struct slice text)
{
	for (size_t i = 0; i < text.size; i++) {
		if (iscntrl((uint8_t)text.data[i]) && text.data[i] != '\t')
			return true;
	}
	return false;
}

struct error *probe_definitions_parse(probe_definitions *definitions, struct slice line)
{
	struct probe_definition definition = { 0 };
	struct slice rest = line;
	struct slice event = slice_word(&rest);
	struct slice kind;
	struct slice group;
	struct slice path = { 0 };

	rest = slice_trim(rest);

	/* A path may have blanks in it, so it goes up to its offset. */
	const char *offset =
		rest.size && rest.data[0] == '/' ? memmem(rest.data, rest.size, ":0x", 3) : NULL;

	if (offset) {
		path = (struct slice){ rest.data, (size_t)(offset - rest.data) };
		rest = slice_from(rest, path.size + 1);
	}

	struct slice place = slice_word(&rest);

	/* The kernel lists a return probe with the number of its instances, as in "r16:". */
	if (!slice_next(&event, ':', &kind) || !slice_next(&event, '/', &group) || !kind.size ||
	    !strchr("pr", kind.data[0]) || !take_name(group, definition.group) ||
	    !take_name(event, definition.event) || !place.size || has_control_character(line))
		return error_failed("'%.*s' is not a probe's definition", (int)MIN(line.size, 200),
				    line.data);
	definition.is_return = kind.data[0] == 'r';
	return add(definitions, definition, path, place, slice_trim(rest));
}

void probe_definition_format(const struct probe_definition *definition, struct buffer *out)
{
	buffer_printf(out, "%c:%s/%s %s%s%s%s%s\n", definition->is_return ? 'r' : 'p',
		      definition->group, definition->event, definition->path ?: "",
		      definition->path ? ":" : "", definition->place,
		      definition->arguments[0] ? " " : "", definition->arguments);
}

bool probe_name_matches(const struct probe_definition *definition, const char *pattern)
{
	char name[2 * PROBE_NAME_SIZE];

	snprintf(name, sizeof(name), "%s:%s", definition->group, definition->event);
	return fnmatch(pattern, strchr(pattern, ':') ? name : definition->event, 0) == 0;
}
