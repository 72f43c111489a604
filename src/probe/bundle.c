#include "probe/bundle.h"

#define MAGIC "kymo-probes "
#define VERSION "1"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

void probe_bundle_deinit(struct probe_bundle *bundle)
{
	probe_cache_deinit(&bundle->entries);
}

struct error *probe_bundle_format(const struct probe_subject *subject, const probe_cache *entries,
				  struct buffer *out)
{
	const struct probe_target *target = &subject->target;

	if (!subject->id.size)
		return error_failed(
			"saved probes go by build id, and %s has none; link it with --build-id",
			probe_subject_origin(subject));
	buffer_printf(out, MAGIC VERSION "\nbuild-id %s\n", build_id_format(&subject->id).hex);
	if (target->path || target->module)
		buffer_printf(out, "%s %s\n", target->path ? "binary" : "module",
			      target->path ?: target->module);
	else
		buffer_puts(out, "kernel\n");
	probe_cache_format(entries, out);
	buffer_puts(out, "end\n");
	return buffer_check(out);
}

static struct error *parse(struct slice text, struct probe_bundle *bundle)
{
	struct slice rest = text;
	struct slice line;
	size_t number = 1;

	slice_eat(&rest, BYTE_ORDER_MARK);
	if (!slice_next_line(&rest, &line) || !slice_eat(&line, MAGIC))
		return error_failed(
			"it is not from 'kymo probe --output': it does not start with " MAGIC
				VERSION);
	if (!slice_equals(slice_trim(line), VERSION))
		return error_failed("it is of version %.*s, which needs a newer kymo",
				    SLICE_ARGS(line));
	if (!slice_next_line(&rest, &line) || !slice_eat(&line, "build-id ") ||
	    !build_id_parse(slice_trim(line), &bundle->id))
		return error_failed("its second line must give a build id");
	if (!slice_next_line(&rest, &line) || !rest.data)
		return error_failed("it ends before its first probe");
	if (slice_eat(&line, "binary "))
		path_format(&bundle->path, "%.*s", SLICE_ARGS(line));
	else if (slice_eat(&line, "module "))
		path_format(&bundle->module, "%.*s", SLICE_ARGS(line));
	else if (!slice_equals(line, "kernel"))
		return error_failed("its third line must name a binary, a module or the kernel");
	for (const char *at = text.data; at < rest.data; at++)
		number += *at == '\n';
	rest.size = (size_t)(slice_trim(rest).data - rest.data) + slice_trim(rest).size;
	if (!slice_eat_suffix(&rest, "\nend"))
		return error_failed(
			"its last line is not 'end', so it may be cut off; copy it again");
	return probe_cache_parse(&bundle->entries, rest, number);
}

struct error *probe_bundle_read(const char *file, struct probe_bundle *bundle)
{
	AUTO(buffer_deinit) struct buffer text = { 0 };

	TRY(file_read(file, &text));
	return error_context(parse(slice_of_bytes(buffer_bytes(&text)), bundle), "%s", file);
}
