#include "commands/c2c/cells.h"

#include <inttypes.h>
#include <math.h>

#define MOST_THREADS_NAMED 2

static const char *const sharing_names[] = { "unknown", "false", "true", "both" };

void group_deinit(struct group *group)
{
	keyed_deinit(&group->threads);
	vec_deinit(&group->pids);
	vec_deinit(&group->cpus);
}

static struct error *add_id(u32_vec *ids, uint32_t id)
{
	if (id == NO_ID || id_list_contains(ids, id))
		return NULL;
	TRY(vec_push(ids, id));
	id_list_normalise(ids);
	return NULL;
}

struct error *group_add(struct group *group, const struct c2c_report *report,
			const struct line_access *access)
{
	const struct accessor *who = access->accessor;
	const char **name;

	access_counts_add(&group->counts, access->classes);
	if (access->classes & report->accesses->options.contended) {
		group->contended++;
		group->latency += access->latency;
	}
	TRY(keyed_get(&group->threads, who->tid, &name));
	/* A thread may have had several names. The choice must not depend on the workers. */
	if (!*name || (*name != who->comm && strcmp(who->comm, *name) > 0))
		*name = who->comm;
	return add_id(&group->pids, who->pid) ?: add_id(&group->cpus, who->cpu);
}

struct error *cells_add_buffer(struct table *table, struct buffer *text)
{
	const char *kept = table_keep(table, "%s", buffer_text(text));

	text->size = 0;
	return buffer_check(text) ?: table_add_text(table, kept, kept);
}

static const char *keep_ids(struct table *table, const u32_vec *ids)
{
	AUTO(buffer_deinit) struct buffer text = { 0 };

	for (size_t first = 0, last; first < ids->count; first = last + 1) {
		for (last = first;
		     last + 1 < ids->count && ids->items[last + 1] == ids->items[last] + 1;)
			last++;
		buffer_printf(&text, "%s%u", first ? "," : "", ids->items[first]);
		if (last > first)
			buffer_printf(&text, "-%u", ids->items[last]);
	}
	return text.failed ? NULL : table_keep(table, "%s", buffer_text(&text));
}

static struct error *add_ids(struct table *table, const u32_vec *ids)
{
	const char *text = keep_ids(table, ids);

	return table_add_text(table, text, text);
}

static struct error *add_threads(struct table *table, const struct group *group)
{
	AUTO(buffer_deinit) struct buffer names = { 0 };
	AUTO_FREE u32_vec tids = { 0 };

	vec_for_each(tid, &group->threads.index.keys)
		TRY(vec_push(&tids, (uint32_t)*tid));
	id_list_normalise(&tids);
	if (tids.count > MOST_THREADS_NAMED)
		buffer_printf(&names, "%zu threads", tids.count);
	for (size_t i = 0; tids.count <= MOST_THREADS_NAMED && i < tids.count; i++)
		buffer_printf(&names, "%s%u:%s", i ? ", " : "", tids.items[i],
			      *keyed_find(&group->threads, tids.items[i]));
	return table_add_text(table, table_keep(table, "%s", buffer_text(&names)),
			      keep_ids(table, &tids));
}

struct error *cells_declare_group(const struct c2c_report *report, struct table *table,
				  bool shows_pids)
{
	const struct access_counts *totals = &report->lines->totals;
	const struct table_column columns[] = {
		{ "Contended", "contended", COLUMN_NUMBER },
		{ "Remote", "remote", COLUMN_NUMBER,
		  .is_hidden = !access_counts_sum(totals, CONTENDED_REMOTE) },
		{ "Latency", "latency", COLUMN_NUMBER },
		{ "Loads", "loads", COLUMN_NUMBER },
		{ "Atomic", "atomic", COLUMN_NUMBER, .is_hidden = !totals->of[ACCESS_LOCKED] },
		{ "Stores", "stores", COLUMN_NUMBER },
		{ "CPUs", "cpus", COLUMN_TEXT },
		{ "Pid", "pids", COLUMN_TEXT, .is_hidden = !shows_pids },
		{ "Threads", "tids", COLUMN_TEXT },
	};

	return table_add_columns(table, columns, ARRAY_SIZE(columns));
}

struct error *cells_add_group(struct table *table, const struct group *group)
{
	TRY(table_add_number(table, group->contended));
	TRY(table_add_number(table, access_counts_sum(&group->counts, CONTENDED_REMOTE)));
	TRY(table_add_real(table,
			   group->latency ? (double)group->latency / (double)group->contended : NAN,
			   0));
	TRY(table_add_number(table, group->counts.of[LOAD_ANY]));
	TRY(table_add_number(table, group->counts.of[ACCESS_LOCKED]));
	TRY(table_add_number(table, group->counts.of[STORE_ANY]));
	TRY(add_ids(table, &group->cpus));
	TRY(add_ids(table, &group->pids));
	return add_threads(table, group);
}

struct error *cells_add_line(struct table *table, const struct c2c_report *report, size_t index)
{
	const struct cache_line *line = &report->lines->list.items[index];
	const char *address = table_keep(table, "0x%" PRIx64, line->address);
	const char *sharing = sharing_names[line->verdict.sharing];

	TRY(table_add_number(table, index));
	TRY(table_add_text(table, address, address));
	return table_add_text(table, sharing, sharing);
}

struct error *cells_declare_line(struct table *table, bool is_hidden)
{
	const struct table_column columns[] = {
		{ "Line", "line", COLUMN_NUMBER, .is_hidden = is_hidden },
		{ "Address", "address", COLUMN_VERBATIM, .is_hidden = is_hidden },
		{ "Sharing", "sharing", COLUMN_VERBATIM, .is_hidden = is_hidden },
	};

	return table_add_columns(table, columns, ARRAY_SIZE(columns));
}
