#include "aggregate/metrics/expand.h"

#include "aggregate/counts/formula.h"
#include "aggregate/metrics/tsc.h"
#include "base/cleanup.h"
#include "base/id_list.h"
#include "base/real.h"
#include "events/pmu.h"

#include <ctype.h>
#include <inttypes.h>
#include <strings.h>

#define CPU_DIRECTORY "/sys/devices/system/cpu"
#define MAX_DEPTH 32
#define MAX_SIZE (1 << 20)

struct expander {
	const struct metric_table *table;
	bool is_system_wide;
	struct expansion *out;
	const struct metric_definition *open[MAX_DEPTH]; /* those being expanded */
	size_t depth;
	uint64_t tsc_hertz; /* 0 until it is needed */
};

void expansion_deinit(struct expansion *expansion)
{
	vec_for_each(event, &expansion->events)
		free(*event);
	vec_deinit(&expansion->events);
	buffer_deinit(&expansion->text);
}

/* How many CPUs are the first in a list of their topology, such as the CPUs of their core. */
static struct error *count_parts(const char *list, int64_t *count)
{
	AUTO(buffer_deinit) struct buffer text = { 0 };
	AUTO_FREE u32_vec cpus = { 0 };
	struct path path;

	TRY(file_read(CPU_DIRECTORY "/online", &text));
	TRY(id_list_parse(slice_trim(slice_of(buffer_text(&text))), &cpus));
	*count = list ? 0 : (int64_t)cpus.count;
	for (size_t i = 0; list && i < cpus.count; i++) {
		TRY(file_read(
			path_format(&path, CPU_DIRECTORY "/cpu%u/topology/%s", cpus.items[i], list),
			&text));
		*count += strtoul(buffer_text(&text), NULL, 10) == cpus.items[i];
	}
	return NULL;
}

static struct error *put_fact(struct expander *expander, const char *name)
{
	static const char *const parts[][2] = { { "num_cpus_online", NULL },
						{ "num_cores", "thread_siblings_list" },
						{ "num_dies", "die_cpus_list" },
						{ "num_packages", "core_siblings_list" } };
	const struct core_pmu *core = expander->table->core;
	int64_t value = -1;
	struct path path;
	char line[32];
	uint64_t slots;

	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		if (strcasecmp(name, parts[i][0]) == 0)
			TRY(count_parts(parts[i][1], &value));
	}
	if (strcasecmp(name, "num_cpus") == 0)
		value = sysconf(_SC_NPROCESSORS_CONF);
	if (strcasecmp(name, "SMT_on") == 0)
		value = file_read_number(CPU_DIRECTORY "/smt/active", 0);
	if (strcasecmp(name, "core_wide") == 0)
		value = expander->is_system_wide ||
			!file_read_number(CPU_DIRECTORY "/smt/active", 0);
	if (strcasecmp(name, "slots") == 0 && core &&
	    file_read_line(path_format(&path, "%s/%s/caps/slots", PMU_DIRECTORY, core->name), line,
			   sizeof(line)) &&
	    parse_number(slice_of(line), &slots) && slots)
		value = (int64_t)slots;
	if (strcasecmp(name, "SYSTEM_TSC_FREQ") == 0) {
		expander->tsc_hertz = expander->tsc_hertz ?: tsc_measure_hertz();
		value = (int64_t)expander->tsc_hertz ?: -1;
	}
	if (value < 0)
		return error_failed("the value of #%s is not known here", name);
	buffer_printf(&expander->out->text, "%" PRId64, value);
	return NULL;
}

static struct error *put_event(struct expansion *out, const char *name)
{
	size_t number = 0;

	while (number < out->events.count && strcmp(out->events.items[number], name) != 0)
		number++;
	if (number == out->events.count) {
		TRY(vec_push(&out->events, NULL));
		TRY_ALLOC(*vec_last(&out->events) = strdup(name));
	}
	buffer_printf(&out->text, "$%zu", number);
	return NULL;
}

static const char *take_name(const char *at, struct buffer *name)
{
	name->size = 0;
	for (; isalnum((uint8_t)*at) || (*at && strchr("_.:@\\", *at)); at++) {
		if (*at == '\\' && at[1])
			buffer_putc(name, *++at);
		else
			buffer_putc(name, (char)(*at == '@' ? '/' : *at));
	}
	return at;
}

static struct error *put_metric(struct expander *expander,
				const struct metric_definition *definition);

/* `rest` is what follows the name. */
static struct error *put_name(struct expander *expander, const char *name, const char *rest)
{
	const struct metric_definition *other = metric_table_find(expander->table, slice_of(name));

	if (formula_reserves(slice_of(name))) {
		buffer_printf(&expander->out->text, " %s ", name);
		return NULL;
	}
	if (rest[strspn(rest, " ")] == '(')
		return error_failed("kymo has no function %s()", name);
	/* A metric may have the name of the event that it is made of. */
	if (other && other != expander->open[expander->depth - 1])
		return put_metric(expander, other);
	return put_event(expander->out, name);
}

static struct error *put_metric(struct expander *expander,
				const struct metric_definition *definition)
{
	AUTO(buffer_deinit) struct buffer name = { 0 };
	struct buffer *text = &expander->out->text;

	for (size_t i = 0; i < expander->depth; i++) {
		if (expander->open[i] == definition)
			return error_failed("%s is defined by itself", definition->name);
	}
	if (expander->depth == MAX_DEPTH || text->size > MAX_SIZE)
		return error_failed("it is made of too many other metrics");
	expander->open[expander->depth++] = definition;
	buffer_putc(text, '(');
	for (const char *at = definition->formula, *end; *at; at = end) {
		end = at + 1;
		if (isdigit((uint8_t)at[*at == '.'])) {
			real_parse(at, &end);
			buffer_put(text, at, (size_t)(end - at));
			buffer_putc(text, ' ');
		} else if (*at == '#') {
			end = take_name(at + 1, &name);
			buffer_putc(text, ' ');
			TRY(put_fact(expander, buffer_text(&name)));
		} else if (isalpha((uint8_t)*at) || *at == '_' || *at == '\\') {
			end = take_name(at, &name);
			TRY(put_name(expander, buffer_text(&name), end));
		} else if (*at == '$') {
			return error_failed("'$' has no meaning in a formula");
		} else {
			buffer_putc(text, *at);
		}
	}
	buffer_putc(text, ')');
	expander->depth--;
	return buffer_check(&name);
}

const char *metric_unit_of(const struct metric_definition *definition)
{
	const char *unit = definition->scale_unit;

	if (isdigit((uint8_t)unit[*unit == '.']))
		real_parse(unit, &unit);
	return unit;
}

struct error *metric_expand(const struct metric_table *table,
			    const struct metric_definition *definition, bool is_system_wide,
			    struct expansion *expansion)
{
	struct expander expander = { table, is_system_wide, expansion };
	size_t factor_size = (size_t)(metric_unit_of(definition) - definition->scale_unit);

	buffer_put(&expansion->text, definition->scale_unit, factor_size);
	buffer_puts(&expansion->text, factor_size ? "*" : "");
	TRY(put_metric(&expander, definition));
	return buffer_check(&expansion->text);
}
