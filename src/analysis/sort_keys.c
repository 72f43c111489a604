#include "analysis/sort_keys.h"

#include "base/file.h"
#include "base/suggest.h"

#include <inttypes.h>

static void format_comm(const struct stack_context *context, struct cell_text *cell)
{
	buffer_puts(&cell->shown, context->comm);
}

static void format_task(uint32_t id, const char *comm, struct cell_text *cell)
{
	buffer_printf(&cell->shown, "%7d:%s", (int)id, comm);
	buffer_printf(&cell->value, "%d", (int)id);
}

static void format_pid(const struct stack_context *context, struct cell_text *cell)
{
	format_task(context->pid, context->process_comm, cell);
}

static void format_tid(const struct stack_context *context, struct cell_text *cell)
{
	format_task(context->tid, context->comm, cell);
}

static void format_cpu(const struct stack_context *context, struct cell_text *cell)
{
	buffer_printf(&cell->shown, "%.3d", (int)context->cpu);
	buffer_printf(&cell->value, "%d", (int)context->cpu);
}

static void format_dso(const struct site *site, struct cell_text *cell)
{
	buffer_puts(&cell->shown, frame_binary_name(site->frame));
}

static void format_symbol(const struct site *site, struct cell_text *cell)
{
	const struct frame *frame = site->frame;

	if (site->function)
		buffer_printf(&cell->value, "%s%s", site->function,
			      site->is_inlined ? " (inlined)" : "");
	else
		buffer_printf(&cell->value, "0x%016" PRIx64, frame->offset);
	buffer_printf(&cell->shown, "[%c] %s", frame_level_letter(frame),
		      buffer_text(&cell->value));
	buffer_put_u32(&cell->identity, frame->binary ? frame->binary->id : NO_ID);
	buffer_put_u64(&cell->identity, site->symbol_start);
}

static void format_source_file(const struct site *site, struct cell_text *cell)
{
	buffer_puts(&cell->shown, site->file ? path_base_name(site->file) : UNKNOWN_NAME);
	if (site->file) { /* two files may share a name */
		buffer_put_u32(&cell->identity, site->frame->binary->id);
		buffer_puts(&cell->identity, site->file);
	}
}

/* Code without line information is grouped by function. */
static void format_source_line(const struct site *site, struct cell_text *cell)
{
	if (site->file) {
		format_source_file(site, cell);
		buffer_printf(&cell->shown, ":%u", site->line);
	} else if (site->function) {
		buffer_puts(&cell->shown, site->function);
	} else {
		buffer_printf(&cell->shown, "%s[%" PRIx64 "]", frame_binary_name(site->frame),
			      site->frame->offset);
	}
}

static const struct sort_key known_keys[] = {
	{ "comm", .header = "Command", .of_context = format_comm, .profile_details = KEEP_COMM },
	{ "pid", "tgid", "    Pid:Command", format_pid, .profile_details = KEEP_PROCESS,
	  .is_number = true },
	{ "tid", NULL, "    Tid:Command", format_tid, .profile_details = KEEP_THREAD,
	  .is_number = true },
	{ "cpu", NULL, "CPU", format_cpu, .profile_details = KEEP_CPU, .is_number = true },
	{ "dso", .header = "Shared Object", .of_site = format_dso },
	{ "symbol", "sym", "Symbol", .of_site = format_symbol, .needs_symbols = true },
	{ "srcline", .header = "Source:Line", .of_site = format_source_line,
	  .frame_detail = DETAIL_LINES, .needs_symbols = true },
	{ "srcfile", .header = "Source File", .of_site = format_source_file,
	  .frame_detail = DETAIL_LINES, .needs_symbols = true },
};

static struct error *unknown_key(struct slice name)
{
	AUTO(buffer_deinit) struct buffer names = { 0 };
	struct suggestion suggestion = { .typed = name };

	for (size_t i = 0; i < ARRAY_SIZE(known_keys); i++) {
		buffer_printf(&names, "%s%s", i ? ", " : "", known_keys[i].name);
		suggestion_offer(&suggestion, known_keys[i].name);
	}
	return error_usage("there is no sort key '%.*s' (there are %s)%s", SLICE_ARGS(name),
			   buffer_text(&names), suggestion_text(&suggestion));
}

static struct error *add_key(struct slice name, sort_key_list *keys)
{
	for (size_t i = 0; i < ARRAY_SIZE(known_keys); i++) {
		const struct sort_key *key = &known_keys[i];

		if (!slice_equals(name, key->name) &&
		    !(key->alias && slice_equals(name, key->alias)))
			continue;
		vec_for_each(present, keys) {
			if (present->name == key->name)
				return NULL;
		}
		return vec_push(keys, *key);
	}
	return unknown_key(name);
}

struct error *sort_keys_parse(const char *text, sort_key_list *keys)
{
	struct slice rest = slice_of(text);

	if (slice_eat(&rest, "+"))
		TRY(sort_keys_parse(DEFAULT_SORT_KEYS, keys));
	for (struct slice name; slice_next(&rest, ',', &name);)
		TRY(add_key(slice_trim(name), keys));
	return NULL;
}
