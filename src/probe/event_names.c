#include "probe/event_names.h"

#include "base/file.h"
#include "probe/names.h"

#include <ctype.h>
#include <stdio.h>

void event_namer_deinit(struct event_namer *namer)
{
	interner_deinit(&namer->names);
	vec_deinit(&namer->clashes);
	interner_deinit(&namer->events);
	vec_deinit(&namer->given);
}

static void name_group(const struct site_search *search, char group[PROBE_NAME_SIZE])
{
	const char *path = search->image->target->path;
	const char *file = path ? path_base_name(path) : "";
	int size = 0;

	while (isalnum((uint8_t)file[size]) || file[size] == '_')
		size++;
	if (search->specification->group)
		snprintf(group, PROBE_NAME_SIZE, "%s", search->specification->group);
	else
		snprintf(group, PROBE_NAME_SIZE, "probe%s%.*s", path ? "_" : "", size, file);
}

static void name_event(const struct specification *specification, const struct site *site,
		       uint32_t number, char event[PROBE_NAME_SIZE])
{
	const char *name = specification->event ?: site->function;
	char stem[4 * PROBE_NAME_SIZE];
	char suffix[PROBE_NAME_SIZE / 2] = "";
	int size = 0;

	snprintf(stem, sizeof(stem), "%.*s", (int)strcspn(name, ".@"), name);
	if (!specification->event && specification->is_return)
		size = snprintf(suffix, sizeof(suffix), "__return");
	else if (!specification->event && specification->function && specification->line)
		size = snprintf(suffix, sizeof(suffix), "_L%u", specification->line);
	if (number)
		snprintf(suffix + size, sizeof(suffix) - (size_t)size, "_%u", number);
	name_for_tracefs("", stem, suffix, event);
}

/* The arguments without the places that they are fetched from. */
static void put_fields(const char *arguments, struct buffer *out)
{
	for (struct slice rest = slice_of(arguments), word; (word = slice_word(&rest)).size;) {
		const char *equals = memchr(word.data, '=', word.size);
		struct slice fetch;

		buffer_putc(out, ' ');
		buffer_put(out, word.data, equals ? (size_t)(equals - word.data) + 1 : 0);
		slice_next(&word, ':', &fetch);
		buffer_put(out, word.data, word.data ? word.size : 0);
	}
}

static struct error *give_name(struct event_namer *namer, const struct specification *specification,
			       const struct site *site, char event[PROBE_NAME_SIZE])
{
	size_t known = interner_count(&namer->names);
	uint32_t wanted;

	name_event(specification, site, 0, event);
	TRY(intern(&namer->names, event, strlen(event), &wanted));
	TRY(vec_extend_to(&namer->clashes, wanted + 1));

	uint32_t given = wanted;

	while (given < known) {
		name_event(specification, site, ++namer->clashes.items[wanted], event);
		TRY(intern(&namer->names, event, strlen(event), &given));
	}
	return vec_push(&namer->given, given);
}

static struct error *name_site(struct event_namer *namer, const struct specification *specification,
			       const struct site *site, struct probe_definition *definition)
{
	AUTO(buffer_deinit) struct buffer key = { 0 };
	const char *name = specification->event ?: site->function;
	uint32_t event;

	buffer_put(&key, name, strcspn(name, ".@"));
	put_fields(definition->arguments, &key);
	TRY(buffer_check(&key));
	TRY(intern(&namer->events, key.data, key.size, &event));
	if (event == namer->given.count)
		return give_name(namer, specification, site, definition->event);
	snprintf(definition->event, PROBE_NAME_SIZE, "%s",
		 (const char *)interner_data(&namer->names, namer->given.items[event]));
	return NULL;
}

struct error *event_namer_name(struct event_namer *namer, const struct site_search *search,
			       const struct site *site, struct probe_definition *definition)
{
	name_group(search, definition->group);
	return name_site(namer, search->specification, site, definition);
}

struct error *event_names_separate(probe_definitions *markers)
{
	AUTO(event_namer_deinit) struct event_namer namer = { 0 };

	vec_for_each(marker, markers) {
		char wanted[PROBE_NAME_SIZE];

		memcpy(wanted, marker->event, sizeof(wanted));
		TRY(name_site(&namer, &(struct specification){ .event = wanted },
			      &(struct site){ 0 }, marker));
	}
	return NULL;
}
