#include "tracepoint/trace_printer.h"

#include <endian.h>
#include <event-parse.h>

/*
 * libtraceevent trusts the offsets in formats and in raw data. We check the first kind; the second
 * has 16 bits for an offset and for a length, so the data is copied to where it cannot be overrun.
 */
#define ARENA_SIZE (256 * KIB)
#define FIELD_LIMIT (64 * KIB)

struct trace_printer {
	const struct tracing_data *data;
	struct tep_handle *tep;
	struct trace_seq sequence;
	VEC(struct parsed_format {
		struct tep_event *event;
		bool was_tried;
	}) parsed; /* for each format */
	kernel_namer *namer;
	void *context;
	struct buffer text;
	size_t used; /* of `arena`; the rest is zero */
	uint8_t arena[ARENA_SIZE];
};

static char *resolve_function(void *context, unsigned long long *address, char **module)
{
	const struct trace_printer *printer = context;
	uint64_t start = *address;
	const char *name = printer->namer ? printer->namer(printer->context, &start) : NULL;

	*address = start;
	*module = NULL;
	return (char *)name;
}

/* Each line is: 0xADDRESS : "STRING" */
static void register_strings(struct trace_printer *printer)
{
	struct path text;
	uint64_t address;

	for (struct slice rest = printer->data->strings, line; slice_next_line(&rest, &line);) {
		if (parse_hex(slice_word(&line), &address) && slice_eat(&line, " : ") &&
		    line.size > strlen("\"\\n\""))
			tep_register_print_string(printer->tep,
						  path_format(&text, "%.*s", SLICE_ARGS(line)),
						  address);
	}
}

struct error *trace_printer_create(const struct tracing_data *data, kernel_namer *namer,
				   void *context, struct trace_printer **printer)
{
	OWNED(trace_printer) *created = calloc(1, sizeof(*created));

	TRY_ALLOC(created);
	created->data = data;
	created->namer = namer;
	created->context = context;
	trace_seq_init(&created->sequence);
	TRY_ALLOC(created->tep = tep_alloc());
	TRY(vec_extend_to(&created->parsed, data->formats.count));
	tep_set_loglevel(TEP_LOG_NONE);
	tep_set_file_bigendian(created->tep,
			       data->is_big_endian ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN);
	tep_set_local_bigendian(created->tep,
				BYTE_ORDER == BIG_ENDIAN ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN);
	tep_set_long_size(created->tep, data->long_size == sizeof(uint32_t) ? sizeof(uint32_t) :
									      sizeof(uint64_t));
	tep_set_function_resolver(created->tep, resolve_function, created);
	register_strings(created);
	*printer = TAKE(created);
	return NULL;
}

void trace_printer_destroy(struct trace_printer *printer)
{
	if (!printer)
		return;
	if (printer->tep) {
		tep_reset_function_resolver(printer->tep);
		tep_free(printer->tep);
	}
	trace_seq_destroy(&printer->sequence);
	vec_deinit(&printer->parsed);
	buffer_deinit(&printer->text);
	free(printer);
}

static bool fields_are_sane(const struct tep_format_field *field)
{
	for (; field; field = field->next) {
		if ((unsigned)field->offset > FIELD_LIMIT || (unsigned)field->size > FIELD_LIMIT)
			return false;
	}
	return true;
}

/* NULL if there is no format, or it makes no sense. */
static struct tep_event *parse(struct trace_printer *printer, const struct event *event)
{
	const struct tracepoint_format *format = tracing_data_format(printer->data, event);
	struct parsed_format *parsed =
		format ? &printer->parsed.items[format - printer->data->formats.items] : NULL;

	if (parsed && !parsed->was_tried) {
		struct tep_event *result = NULL;

		parsed->was_tried = true;
		if (tep_parse_format(printer->tep, &result, format->text.data, format->text.size,
				     format->system) == 0 &&
		    result && fields_are_sane(result->format.common_fields) &&
		    fields_are_sane(result->format.fields))
			parsed->event = result;
	}
	return parsed ? parsed->event : NULL;
}

static struct tep_record load(struct trace_printer *printer, struct bytes raw)
{
	memset(printer->arena, 0, printer->used);
	printer->used = MIN(raw.size, FIELD_LIMIT);
	if (printer->used)
		memcpy(printer->arena, raw.data, printer->used);
	trace_seq_reset(&printer->sequence);
	return (struct tep_record){ .data = printer->arena, .size = (int)printer->used };
}

static struct error *finish(struct trace_printer *printer, const char **text)
{
	trace_seq_terminate(&printer->sequence);
	*text = printer->sequence.buffer;
	return printer->sequence.state == TRACE_SEQ__GOOD ? NULL : error_no_memory();
}

struct error *trace_print(struct trace_printer *printer, const struct event *event,
			  struct bytes raw, const char **text)
{
	struct tep_event *format = parse(printer, event);

	*text = event->attr.type == PERF_TYPE_TRACEPOINT ? "[no format]" : "";
	if (!format)
		return NULL;

	struct tep_record record = load(printer, raw);

	/* The library finds the format again by the number at the start of the data. */
	if (tep_find_event_by_record(printer->tep, &record) != format ||
	    (format->flags & TEP_EVENT_FL_FAILED))
		tep_print_fields(&printer->sequence, record.data, record.size, format);
	else
		tep_print_event(printer->tep, &printer->sequence, &record, "%s", TEP_PRINT_INFO);
	return finish(printer, text);
}

/* Finds "NAME=VALUE" among the words of a printed event. */
static bool find_printed_value(const char *printed, const char *name, struct slice *value)
{
	for (struct slice rest = slice_of(printed); (*value = slice_word(&rest)).size;) {
		if (slice_eat(value, name) && slice_eat(value, "=")) {
			slice_eat_suffix(value, ",");
			return true;
		}
	}
	return false;
}

struct error *trace_print_field(struct trace_printer *printer, const struct event *event,
				struct bytes raw, const char *name, const char **text)
{
	struct tep_event *format = parse(printer, event);
	struct tep_format_field *field = format ? tep_find_any_field(format, name) : NULL;
	struct slice value;

	*text = NULL;
	if (!field)
		return NULL;
	/* The format may spell a number out, as flags or a function. A string could hold blanks. */
	if (!(field->flags & TEP_FIELD_IS_STRING)) {
		TRY(trace_print(printer, event, raw, text));
		if (find_printed_value(*text, name, &value)) {
			printer->text.size = 0;
			buffer_put(&printer->text, value.data, value.size);
			*text = buffer_text(&printer->text);
			return buffer_check(&printer->text);
		}
	}

	struct tep_record record = load(printer, raw);

	tep_print_field_content(&printer->sequence, record.data, record.size, field);
	return finish(printer, text);
}

struct error *trace_list_fields(struct trace_printer *printer, const struct event *event,
				struct buffer *out)
{
	const struct tep_event *format = parse(printer, event);

	for (const struct tep_format_field *field = format ? format->format.fields : NULL; field;
	     field = field->next)
		buffer_printf(out, "%s,", field->name);
	return buffer_check(out);
}
