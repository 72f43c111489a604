#include "events/parse.h"

#include "abi/event_names.h"
#include "base/cleanup.h"
#include "events/modifiers.h"
#include "events/pmu.h"

struct parser {
	const char *pmu_directory;
	event_spec_list *specs;
};

/* Takes the text up to the next comma that is neither in a group nor among terms. */
static bool next_item(struct slice *rest, struct slice *item)
{
	bool in_terms = false;
	bool in_group = false;
	size_t size = 0;

	if (!rest->data)
		return false;
	for (; size < rest->size && (rest->data[size] != ',' || in_terms || in_group); size++) {
		in_terms ^= rest->data[size] == '/';
		in_group = rest->data[size] == '{' || (in_group && rest->data[size] != '}');
	}
	*item = slice_trim((struct slice){ rest->data, size });
	*rest = size < rest->size ? slice_from(*rest, size + 1) : (struct slice){ 0 };
	return true;
}

static bool lookup_generic(struct slice name, struct perf_event_attr *attr)
{
	uint64_t code;

	if (event_name_lookup(name, attr))
		return true;
	if (!slice_eat(&name, "r") || !parse_hex(name, &code))
		return false;
	attr->type = PERF_TYPE_RAW;
	attr->config = code;
	return true;
}

static struct error *parse_name(const struct parser *parser, struct slice name,
				struct event_spec *spec)
{
	struct suggestion suggestion = { .typed = name };
	bool found;

	if (lookup_generic(name, &spec->attr))
		return NULL;
	event_name_suggest(&suggestion);
	TRY(pmu_find_event(parser->pmu_directory, name, spec, &suggestion, &found));
	return found ? NULL : error_usage("there is no such event%s", suggestion_text(&suggestion));
}

/* Leaves the modifiers in `*rest`, which starts after the first slash. */
static struct error *parse_with_terms(const struct parser *parser, struct slice name,
				      struct slice *rest, struct event_spec *spec)
{
	struct slice terms;
	struct pmu pmu;

	slice_next(rest, '/', &terms);
	if (!rest->data)
		return error_usage("the terms must end with a '/', as in cpu/event=0x3c/");
	slice_eat(rest, ":");
	if (lookup_generic(name, &spec->attr))
		return pmu_apply_terms(NULL, terms, spec);
	TRY(pmu_open(parser->pmu_directory, name, &pmu, spec));
	return pmu_apply_terms(&pmu, terms, spec);
}

static struct error *parse_event(const struct parser *parser, struct slice text, size_t leader)
{
	struct slice rest = text;
	struct slice name;

	if (!text.size)
		return error_usage("a name is missing");
	if (memchr(text.data, '}', text.size) || memchr(text.data, '{', text.size))
		return error_usage(
			"its braces do not match; a group looks like {cycles,instructions}");
	TRY(vec_push(parser->specs, (struct event_spec){ .leader = leader }));

	struct event_spec *spec = vec_last(parser->specs);

	TRY(event_spec_rename(spec, text, ""));
	slice_next(&rest, '/', &name);
	if (rest.data) {
		TRY(parse_with_terms(parser, name, &rest, spec));
	} else {
		rest = text;
		slice_next(&rest, ':', &name);
		TRY(parse_name(parser, name, spec));
	}
	return modifiers_apply(rest, leader == parser->specs->count - 1, spec);
}

static struct error *parse_group(const struct parser *parser, struct slice text)
{
	size_t leader = parser->specs->count;
	struct slice members;

	slice_next(&text, '}', &members);
	if (!text.data || (text.size && !slice_eat(&text, ":")))
		return error_usage(
			"its braces do not match; a group looks like {cycles,instructions}:u");
	for (struct slice member; next_item(&members, &member);)
		TRY(error_context(parse_event(parser, member, leader), "'%.*s'",
				  SLICE_ARGS(member)));
	for (size_t i = leader; i < parser->specs->count; i++)
		TRY(modifiers_apply(text, i == leader, &parser->specs->items[i]));
	return NULL;
}

struct error *events_parse(const char *text, const char *pmu_directory, event_spec_list *specs)
{
	struct parser parser = { pmu_directory, specs };

	for (struct slice rest = slice_of(text), item; next_item(&rest, &item);) {
		struct slice group = item;

		TRY(error_context(slice_eat(&group, "{") ? parse_group(&parser, group) :
							   parse_event(&parser, item, specs->count),
				  "bad event '%.*s'",
				  SLICE_ARGS(item.size ? item : slice_of(text))));
	}
	return NULL;
}
